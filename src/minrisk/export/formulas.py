"""A program as one formula for each number, for languages that have no vectors or loops."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

from minrisk.export.program import Constant, Named, Step, written
from minrisk.export.rule import ExportedRule
from minrisk.messages import InputError, Message

FUNCTIONS = {name: f"{name.upper()}({{}})" for name in ("exp", "asinh", "tanh", "abs")} | {
    "log": "LN({})",
    # Unlike LN(1 + x), this keeps the digits of a small x.
    "log1p": "(2 * ASINH({0} / (2 * SQRT(1 + {0}))))",
    "==": "=",
}
_NEED_LOOPS = {
    "trees": Message("boosted trees"),
    "distances": Message("kernels"),
    "bells": Message("Parzen windows"),
    "boxes": Message("Parzen windows"),
    "nearest": Message("nearest neighbours"),
}


class Formulas(ABC):
    """Turns steps into columns. A subclass says how its language writes the pieces."""

    language: ClassVar[str]
    forms: ClassVar[Mapping[str, str]]
    gap: ClassVar[str]

    @abstractmethod
    def column(self, name: str, formula: str, note: str = "") -> str:
        """Add a column, and return how later formulas refer to it."""

    @abstractmethod
    def number(self, constant: Constant, *place: int) -> str:
        """One entry of a constant."""

    @abstractmethod
    def largest(self, entries: Sequence[str]) -> str: ...

    @abstractmethod
    def lookup(self, table: Constant, code: str, column: int) -> str: ...

    @abstractmethod
    def interpolate(self, x: str, knots: Constant, heights: Constant) -> str: ...

    def literal(self, value: float) -> str:
        return repr(value)

    def too_large(self) -> InputError:
        """The error for a model that passes the language's limits."""
        return InputError(
            "This model needs more columns or longer formulas than {language} allows.",
            "Export it as .py, .c or .m, or fit it on fewer features.",
            language=self.language,
        )

    def compute(self, rule: ExportedRule, x: list[str]) -> tuple[list[str], str]:
        """Add the columns that follow from the inputs `x`; return the posteriors and the action."""
        self._entries: dict[Named, list[str]] = {rule.x: x}
        self._note = ""
        for step in rule.program.steps:
            self._note = step.note or self._note
            self._entries[step] = self._step(step)
        return self._entries[rule.posterior], self._entries[rule.action][0]

    def _step(self, step: Step) -> list[str]:
        parts: Any = step.parts
        entries, each = self._entries, range(step.size)
        match step.operation:
            case "take":
                return [entries[parts[0]][j] for j in parts[1].values]
            case "join":
                return [entry for part in parts for entry in entries[part]]
            case "with_gaps":  # It takes a loop. The gap spreads instead, and leaves no answer.
                return entries[parts[0]]
            case "":
                formulas = [written(parts[0], self.forms, partial(self._entry, i)) for i in each]
            case "product":
                formulas = [self._dot(parts[0], i, entries[parts[1]]) for i in each]
            case "total":
                formulas = [" + ".join(entries[parts[0]])]
            case "largest":
                formulas = [self.largest(entries[parts[0]])]
            case "lookup":
                formulas = [self.lookup(parts[0], entries[parts[1]][0], i) for i in each]
            case "interpolate":
                formulas = [self.interpolate(entries[parts[0]][0], *parts[1:])]
            case routine:
                raise InputError(
                    "This model uses {part}, which {language} formulas cannot express.",
                    "Export it as .py, .c or .m, or fit another `density`, such as 'logistic'.",
                    part=_NEED_LOOPS[routine],
                    language=self.language,
                )
        names = [f"{step}_{i + 1}" for i in each] if step.size > 1 else [step.name]
        notes, self._note = [self._note] + [""] * (step.size - 1), ""
        return list(map(self.column, names, formulas, notes))

    def _entry(self, i: int, leaf: Named | float) -> str:
        if not isinstance(leaf, Named):
            return self.gap if math.isnan(leaf) else self.literal(leaf)
        i = min(i, leaf.size - 1)
        return self.number(leaf, i) if isinstance(leaf, Constant) else self._entries[leaf][i]

    def _dot(self, matrix: Constant, i: int, x: Sequence[str]) -> str:
        terms = (f"{self.number(matrix, i, j)} * {x[j]}" for j in matrix.values[i].nonzero()[0])
        return " + ".join(terms) or self.literal(0.0)
