"""What the printers of Python, C and MATLAB share."""

import math
import re
from collections.abc import Callable, Iterable
from importlib.resources import files
from string import Template
from textwrap import indent, wrap

from minrisk.export.program import Named, Step
from minrisk.numerics import Array

WIDTH = 96


def literal(term: Named | float, nan: str) -> str:
    """A name, or the shortest digits that give the same number back."""
    return nan if isinstance(term, float) and math.isnan(term) else str(term)


def number_lines(values: Array) -> list[list[str]]:
    """Each row of a vector or matrix, as lines of numbers between commas."""
    rows = values.tolist() if values.ndim == 2 else [values.tolist()]
    return [wrap(", ".join(map(repr, row)), WIDTH - 4, break_on_hyphens=False) for row in rows]


def commented(lines: Iterable[str], mark: str) -> str:
    """Lines as a comment."""
    return "\n".join(f"{mark} {line}".rstrip() for line in lines)


def body(steps: Iterable[Step], statement: Callable[[Step], str], mark: str) -> str:
    """The statements of a function, each under its note."""
    lines = (f"\n{mark} {s.note}\n" * bool(s.note) + statement(s) for s in steps)
    return indent("\n".join(lines).strip(), "    ")


def filled(template: str, called: Iterable[str], **fields: object) -> str:
    """A file of `templates`, keeping only those of its routines that are `called`.

    A routine lies between a line "@ NAME" and a line "@", and is called by no earlier one.
    """
    text = (files(__package__) / "templates" / template).read_text("utf-8")
    routine, needed = re.compile(r"^@ (\w+)\n(.*?)^@\n", re.MULTILINE | re.DOTALL), set(called)
    for name, code in reversed(routine.findall(text)):
        if name in needed:
            needed.update(re.findall(r"(\w+)\(", code))
    kept = routine.sub(lambda match: match[2] if match[1] in needed else "", text)
    return Template(kept).substitute(fields).rstrip() + "\n"
