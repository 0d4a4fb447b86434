"""Tables in, decisions out, and model and study files. Nothing here fits."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
