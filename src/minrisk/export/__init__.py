"""A model as a program in another language."""

from minrisk.export.write import write_rule

__all__ = ["write_rule"]
