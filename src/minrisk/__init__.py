"""Bayes decisions: class densities and priors give posteriors, and losses give actions."""

import lazy_loader

__version__ = "0.2.0"
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
# A star import must not load the modules that need extras.
__all__ = sorted(set(_names) - {"commands", "estimators", "io", "lab", "language", "plots"})
