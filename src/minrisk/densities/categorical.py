"""Categorical columns beside numeric ones."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from minrisk.densities.base import Density, Scorer, pick, scorer_for
from minrisk.messages import InputError
from minrisk.numerics import Array, frozen


class Categorical(Density, kind="categorical"):
    """Independent categorical columns, times a `numeric` density over the other columns.

    `probabilities` maps a column's position to the probability of each of its categories, which
    rows hold as 0, 1, 2, ... in the order of the model's `schema.categories`.
    """

    def __init__(self, probabilities: Mapping[int, Array], numeric: Density | None) -> None:
        self.probabilities = {j: frozen(p) for j, p in probabilities.items()}
        self.numeric, self.discrete = numeric, numeric is None
        self.size = len(probabilities) + (numeric.size if numeric else 0)
        self.others = [j for j in range(self.size) if j not in probabilities]
        self.silent_outside = bool(numeric and numeric.silent_outside)

    def state(self) -> dict[str, Any]:
        return {"probabilities": self.probabilities, "numeric": self.numeric}

    @classmethod
    def restore(cls, probabilities: Mapping[str, Any], numeric: Density | None = None) -> Self:
        density = cls({int(j): p for j, p in probabilities.items()}, numeric)
        for j, p in density.probabilities.items():
            if not (0 <= j < density.size and (p >= 0).all() and abs(p.sum() - 1) <= 1e-6):
                raise ValueError("probabilities")
        return density

    def score(self, block: Array) -> Array:
        rest = self.numeric.score(block[:, self.others]) if self.numeric else 0
        return CategoryLogs([self])(block)[0] + rest

    def unusual(self, block: Array, level: float, count: float) -> Array:
        if self.numeric is None:
            return super().unusual(block, level, count)
        return self.numeric.unusual(block[:, self.others], level, count)

    @property
    def step(self) -> int:
        return min(super().step, self.numeric.step) if self.numeric else super().step

    @property
    def draws(self) -> int:
        return len(self.probabilities) + (self.numeric.draws if self.numeric else 0)

    def from_uniform(self, uniform: Array) -> Array:
        rows = np.empty((len(uniform), self.size))
        for (j, p), column in zip(self.probabilities.items(), uniform.T, strict=False):
            rows[:, j] = pick(p, column)
        if self.numeric:
            rows[:, self.others] = self.numeric.from_uniform(uniform[:, len(self.probabilities) :])
        return rows

    def mass(self, edges: Array) -> Array:
        cells = edges.searchsorted(self.landmarks()) - 1
        return np.bincount(cells, self.probabilities[0], len(edges) - 1)

    def landmarks(self) -> Array:
        return np.arange(float(len(self.probabilities[0])))

    @classmethod
    def scorer(cls, densities: Sequence[Self]) -> Scorer:
        return _Split(densities)

    def __repr__(self) -> str:
        rest = f" and {self.numeric!r}" if self.numeric else ""
        return f"<{len(self.probabilities)} categorical feature(s){rest}>"


class CategoryLogs:
    """The (K, m) log probabilities of rows' categories under several classes; a gap counts as 1."""

    def __init__(self, parts: Sequence[Categorical]) -> None:
        # Around the categories stand a gap, and codes that are too low or too high.
        with np.errstate(divide="ignore"):
            self.tables = {
                j: np.log([np.r_[1, 0, part.probabilities[j], 0] for part in parts]).T.copy()
                for j in parts[0].probabilities
            }
        self.classes = len(parts)

    def __call__(self, block: Array) -> Array:
        total = np.zeros((len(block), self.classes))
        for j, table in self.tables.items():
            places = np.fmax(np.clip(block[:, j], -1, len(table) - 3) + 2, 0).astype(np.intp)
            total += table.take(places, axis=0)
        return np.ascontiguousarray(total.T)


def refuse_uncounted(densities: Sequence[Density], block: Array, rows: Array) -> None:
    """Refuse a row of `block`, placed by `rows`, that zero counts rule out in every class."""
    parts = [d for d in densities if isinstance(d, Categorical) and not d.silent_outside]
    if not parts:
        return
    ruled_out = np.isneginf(CategoryLogs(parts)(block)).all(axis=0)
    for row in rows[ruled_out][:1]:
        raise InputError(
            "Row {row} has no posterior: every class has a count of 0 for one of its categories, "
            "and `smoothing=0` makes that impossible.",
            "Fit with `smoothing=1`, or any value above 0.",
            row=row + 1,
        )


class _Split(Scorer):
    """All classes look their categories up together, and numbers keep their own fast path."""

    def __init__(self, parts: Sequence[Categorical]) -> None:
        super().__init__(parts)
        self.first, self.categories = parts[0], CategoryLogs(parts)
        numeric = [part.numeric for part in parts if part.numeric]
        self.inner = scorer_for(numeric) if numeric else None
        self.step = min(self.step, (self.inner or self).step)

    def __call__(self, block: Array) -> Array:
        scores = self.categories(block)
        return scores + self.inner(block[:, self.first.others]) if self.inner else scores

    def exact(self, block: Array) -> Array:
        if self.inner is None:
            return self.categories(block)
        numeric = self.inner.exact(block[:, self.first.others])
        if self.first.silent_outside:
            numeric[:, np.isneginf(numeric).all(axis=0)] = 0  # The categories can still decide.
        return numeric + self.categories(block)
