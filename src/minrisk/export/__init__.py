"""A model as a program in another language."""

import lazy_loader  # type: ignore[import-untyped]

# Reports use the lab's programs, and should not wait for the printers of rules.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs={"write": ["write_rule"]})
