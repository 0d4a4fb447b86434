"""A study as a standalone program, of the kind that a lab asks its students to write."""

from minrisk.export.lab.program import lab_program

__all__ = ["lab_program"]
