"""A small language of vectors, in which each model is described once.

A program computes one row. Its steps are either arithmetic, entry by entry, or one of the routines
that each printer supplies. NaN is a gap, and it spreads through arithmetic. A spreadsheet cannot
compare a gap, so a step asks `gap` first wherever it means to go on.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from minrisk.numerics import Array

IMPOSSIBLE = -1e300
"""Stands for log 0, since SQL and spreadsheets have no infinity. Sums of it stay finite."""

_BINDING = {"<": 0, "<=": 0, ">": 0, ">=": 0, "==": 0, "+": 1, "-": 1, "*": 2, "/": 2}


@dataclass(frozen=True, eq=False)
class Vector:
    """`size` numbers: the result of `operation` on `parts`. One number goes with any size."""

    size: int
    operation: str = ""
    parts: tuple["Term", ...] = ()

    def __add__(self, other: "Term") -> "Vector":
        return apply("+", self, other)

    def __sub__(self, other: "Term") -> "Vector":
        return apply("-", self, other)

    def __rsub__(self, other: "Term") -> "Vector":
        return apply("-", other, self)

    def __mul__(self, other: "Term") -> "Vector":
        return apply("*", self, other)

    def __truediv__(self, other: "Term") -> "Vector":
        return apply("/", self, other)

    def __lt__(self, other: "Term") -> "Vector":
        return apply("<", self, other)

    def __le__(self, other: "Term") -> "Vector":
        return apply("<=", self, other)

    def __gt__(self, other: "Term") -> "Vector":
        return apply(">", self, other)

    def __ge__(self, other: "Term") -> "Vector":
        return apply(">=", self, other)


Term = Vector | float


@dataclass(frozen=True, eq=False, kw_only=True)
class Named(Vector):
    """An input, a constant or a step."""

    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, eq=False, kw_only=True)
class Constant(Named):
    """A vector or a matrix, whose `size` is its length. Positions in it count from 0."""

    values: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Step(Named):
    """The value of its one part or, if it has an `operation`, of that routine on its `parts`."""

    note: str


def apply(operation: str, *parts: Term) -> Vector:
    """An operator, or a function such as exp, on each entry."""
    return Vector(max(part.size for part in parts if isinstance(part, Vector)), operation, parts)


def where(condition: Vector, then: Term, otherwise: Term) -> Vector:
    """One of two values, for each entry."""
    return apply("where", condition, then, otherwise)


def gap(x: Vector) -> Vector:
    """Whether each entry is missing."""
    return apply("gap", x)


def observed(x: Vector, value: Term) -> Vector:
    """`value`, but 0 where `x` has a gap."""
    return where(gap(x), 0, value)


def at_least(x: Vector, low: float) -> Vector:
    """The larger of the two. Languages disagree on the maximum of a gap, and this keeps it."""
    return where(x < low, low, x)


@dataclass
class Program:
    """Constants and steps, in order. The step after `say` carries its note."""

    constants: list[Constant] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    faults: list[Named] = field(default_factory=list)
    _uses: Counter[str] = field(default_factory=Counter)
    _note: str = ""

    def _fresh(self, name: str) -> str:
        self._uses[name] += 1
        return name if self._uses[name] == 1 else f"{name}{self._uses[name]}"

    def say(self, note: str) -> None:
        """Explain the steps that follow."""
        self._note = note

    def constant(self, name: str, values: Any) -> Constant:
        """Numbers that the model holds."""
        array = np.atleast_1d(values)
        if array.dtype.kind == "f":
            array = np.nan_to_num(array, nan=np.nan, neginf=IMPOSSIBLE, posinf=-IMPOSSIBLE)
        self.constants.append(Constant(len(array), name=self._fresh(name.upper()), values=array))
        return self.constants[-1]

    def call(self, name: str, size: int, routine: str, *parts: Term) -> Named:
        """A step that gives `size` numbers by a routine."""
        self.steps.append(Step(size, routine, parts, name=self._fresh(name), note=self._note))
        self._note = ""
        return self.steps[-1]

    def let(self, name: str, value: Vector) -> Named:
        """Give a value a name, unless it has one."""
        return value if isinstance(value, Named) else self.call(name, value.size, "", value)

    def take(self, name: str, x: Named, places: Any) -> Named:
        """The entries at `places`."""
        if list(places) == list(range(x.size)):
            return x
        return self.call(name, len(places), "take", x, self.constant("places", places))

    def join(self, name: str, parts: Sequence[Named]) -> Named:
        """Vectors end to end."""
        if len(parts) == 1:
            return parts[0]
        return self.call(name, sum(part.size for part in parts), "join", *parts)

    def product(self, name: str, matrix: Constant, x: Vector) -> Named:
        """A matrix times a vector."""
        return self.call(name, matrix.size, "product", matrix, self.let("terms", x))

    def lookup(self, name: str, table: Constant, code: Named) -> Named:
        """The row of `table` that `code` counts to; zeros for a gap."""
        return self.call(name, table.values.shape[1], "lookup", table, code)

    def total(self, name: str, x: Vector) -> Named:
        """The sum of the entries."""
        return self._reduced(name, "total", x)

    def largest(self, name: str, x: Vector) -> Named:
        """The largest entry; anything if there is a gap."""
        return self._reduced(name, "largest", x)

    def _reduced(self, name: str, routine: str, x: Vector) -> Named:
        if x.size == 1:
            return self.let(name, x)
        return self.call(name, 1, routine, self.let("terms", x))

    def refuse(self, x: Vector, condition: Vector) -> None:
        """Leave a row unanswered if `condition` holds for an entry that `x` has."""
        self.faults.append(self.total("fault", observed(x, where(condition, 1, 0))))


def written(term: Term, forms: Mapping[str, str], leaf: Callable[[Named | float], str]) -> str:
    """An expression in a language that has these `forms` for functions and unusual operators."""
    if isinstance(term, Named) or not isinstance(term, Vector):
        return leaf(term)
    texts = [written(part, forms, leaf) for part in term.parts]
    if term.operation not in _BINDING:
        return forms[term.operation].format(*texts)
    for side, part in enumerate(term.parts):
        inner = _BINDING.get(getattr(part, "operation", ""), 3)
        # Rounding depends on the order, so even a + (b + c) keeps its brackets.
        if inner < _BINDING[term.operation] + side:
            texts[side] = f"({texts[side]})"
    return f" {forms.get(term.operation, term.operation)} ".join(texts)
