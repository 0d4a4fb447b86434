"""Stages that change the columns before a source sees them."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from minrisk.decision.source import Source
from minrisk.densities.base import standard_grid
from minrisk.inputs.matrix import Encoded
from minrisk.inputs.sample import Sample
from minrisk.messages import InputError, Notice, NoticeKind
from minrisk.methods.folds import INNER_FOLDS
from minrisk.methods.statistics import MAX_FEATURES
from minrisk.numerics import Array
from minrisk.storage import Storable

_KNOTS = 200
_NORMAL_LIMIT = 3.0
# Probabilities closer than this to 0 or 1 are taken as this close.
CERTAIN = 1e-7
_NO_LOGARITHM = NoticeKind(
    "no-logarithm", "Column {names} has negative values, so it is left without a logarithm."
)


class Transform(Storable, ABC):
    """Turns a block of rows into the columns of another."""

    @abstractmethod
    def __call__(self, block: Array) -> Array:
        """The new columns of a float64 block. An infinite cell has no value in them."""

    @abstractmethod
    def landmarks(self) -> Array:
        """One feature: points that follow its training rows."""


@dataclass(frozen=True)
class Transformed(Source, kind="transformed"):
    """A source behind a transform of rows that have `size` features."""

    transform: Transform
    inner: Source
    size: int

    @property
    def step(self) -> int:
        return min(self.inner.step, super().step)

    def exact(self, block: Array) -> Array:
        rows = self.transform(block.astype(np.float64, copy=False))
        unscorable = np.isinf(block).any(axis=1) | np.isinf(rows).any(axis=1)
        rows[unscorable] = np.nan
        scores = self.inner.exact(rows)
        if self.inner.silent_outside:
            scores[:, np.isneginf(scores).all(axis=0)] = 0
        # Filled in, an empty row would pass for a typical one.
        scores[:, np.isnan(block).all(axis=1)] = 0
        scores[:, unscorable] = -np.inf
        return scores

    def landmarks(self) -> Array:
        return self.transform.landmarks()

    def unusual(self, block: Array, level: float, counts: Array) -> Array:
        return self.inner.unusual(self.transform(block), level, counts)


def transformed(sample: Sample, transform: Transform) -> Sample:
    """A sample under a transform that keeps its columns apart."""
    return replace(sample, X=Encoded(transform(sample.X.array()), sample.schema))


@dataclass(frozen=True)
class NormalScores(Transform, kind="normal-scores"):
    """Each numeric column by its rank, on the scale of a standard normal cut off at ±3.

    The `columns` are interpolated between `knots`, which have the `scores`.
    """

    columns: tuple[int, ...]
    knots: tuple[Array, ...]
    scores: tuple[Array, ...]

    @classmethod
    def of(cls, sample: Sample) -> Self:
        from scipy.special import ndtri

        X, weights, found = sample.X.array(), sample.row_weights, []
        marks = np.linspace(-_NORMAL_LIMIT, _NORMAL_LIMIT, _KNOTS)
        for j in sample.schema.numeric:
            if (seen := ~np.isnan(X[:, j])).any():
                values, places = np.unique(X[seen, j], return_inverse=True)
                counts = np.bincount(places, weights[seen])
                scores = ndtri((counts.cumsum() - counts / 2) / counts.sum())
                kept = np.unique(np.minimum(scores.searchsorted(marks), len(values) - 1))
                found.append((j, values[kept], scores[kept].clip(-_NORMAL_LIMIT, _NORMAL_LIMIT)))
        return cls(*zip(*found, strict=True)) if found else cls((), (), ())

    def __call__(self, block: Array) -> Array:
        rows = np.array(block, order="F")
        for j, knots, scores in zip(self.columns, self.knots, self.scores, strict=True):
            rows[:, j] = np.where(
                np.isnan(block[:, j]), np.nan, np.interp(block[:, j], knots, scores)
            )
        return rows

    def landmarks(self) -> Array:
        knots = self.knots[0]
        return np.concatenate([knots, knots.mean() + (np.ptp(knots) or 1) * standard_grid() / 6])


@dataclass(frozen=True)
class Logarithms(Transform, kind="logarithms"):
    """log(x + shift) of the `columns`. One with zeros is shifted by half its least other value."""

    columns: Array
    shifts: Array
    typical: Array

    @classmethod
    def of(cls, sample: Sample) -> tuple[Self, list[Notice]]:
        X = sample.X.array()
        numeric = np.isin(np.arange(X.shape[1]), sample.schema.numeric)
        negative = numeric & (X < 0).any(axis=0)
        X = X[:, columns := np.flatnonzero(numeric & ~negative & (X > 0).any(axis=0))]
        least = np.where(X > 0, X, np.inf).min(axis=0)
        notices = [_NO_LOGARITHM(names=sample.schema.quote(negative))] * int(negative.any())
        return cls(columns, least / 2 * (X == 0).any(axis=0), np.nanmean(X, axis=0)), notices

    def __call__(self, block: Array) -> Array:
        rows = block.copy()
        with np.errstate(divide="ignore"):
            rows[:, self.columns] = np.log(np.maximum(block[:, self.columns] + self.shifts, 0))
        return rows

    def landmarks(self) -> Array:
        return (
            self.typical[0] * np.geomspace(1e-9, 1e9, 4_000)
            if len(self.columns)
            else standard_grid()
        )


@dataclass(frozen=True)
class LogOdds(Transform, kind="log-odds"):
    """Probabilities as log odds. A value outside 0 to 1 has none."""

    def __call__(self, block: Array) -> Array:
        p = block.clip(CERTAIN, 1 - CERTAIN)
        return np.where(np.abs(block - 0.5) > 0.5 + 1e-6, np.inf, np.log(p / (1 - p)))

    def landmarks(self) -> Array:
        return 1 / (1 + np.exp(np.linspace(-20, 20, 2_000)))


@dataclass(frozen=True)
class Design(Transform, kind="design"):
    """Complete, centred numbers for a linear model or trees, one from each of `columns`.

    A number is (x - centre) / scale, or 0 in a gap. Where its entry in `levels` is not `NUMBER`,
    the value is 1 or 0 first: whether the cell is that category, or for `GAP` is missing.
    """

    NUMBER: ClassVar[int] = -1
    GAP: ClassVar[int] = -2
    _MOST_LEVELS: ClassVar[int] = 250
    _FLAG_SCALE: ClassVar[float] = 2 / 3

    columns: Array
    levels: Array
    centres: Array
    scales: Array

    @classmethod
    def of(cls, sample: Sample, least_scale: float = 0) -> Self:
        X, weights, terms = sample.X.array(), sample.row_weights, []
        sample.schema.refuse_infinity(X)
        seen = ~np.isnan(X)
        # A column that some class never had is no evidence, and nor is its absence.
        known = np.all(
            [seen[sample.y.codes == k].any(axis=0) for k in range(len(sample.classes))], axis=0
        )
        for j in np.flatnonzero(known | (seen.sum(axis=0) > len(X) - 2 * INNER_FOLDS)).tolist():
            x, w = X[seen[:, j], j], weights[seen[:, j]]
            if j in sample.schema.categories:
                shares = np.bincount(x.astype(np.intp), w) / w.sum()
                common = np.argsort(-shares, kind="stable")[: cls._MOST_LEVELS]
                terms += [
                    (j, level, shares[level], cls._FLAG_SCALE)
                    for level in np.sort(common)
                    if 0 < shares[level] < 1
                ]
            elif len(x) and np.ptp(x) > 0:
                centre = x[0] + w @ (x - x[0]) / w.sum()
                scale = math.sqrt(w @ np.square(x - centre) / w.sum())
                terms.append((j, cls.NUMBER, centre, max(scale, least_scale)))
            if weights[~seen[:, j]].sum() >= INNER_FOLDS:
                terms.append((j, cls.GAP, 1 - w.sum() / weights.sum(), 1.0))
        if len(terms) > MAX_FEATURES:
            raise InputError(
                "The columns, categories and gaps make {count:,} inputs; the limit is {limit:,}.",
                "Leave some columns out, or use the density 'naive'.",
                count=len(terms),
                limit=MAX_FEATURES,
            )
        columns, levels, centres, scales = np.array(terms or [(0, cls.NUMBER, 0, np.inf)]).T
        return cls(columns.astype(np.intp), levels.astype(np.intp), centres, scales)

    def __call__(self, block: Array) -> Array:
        rows = block[:, self.columns]
        gaps = np.isnan(rows)
        if (flags := self.levels != self.NUMBER).any():
            levels = self.levels[flags]
            rows[:, flags] = np.where(levels == self.GAP, gaps[:, flags], rows[:, flags] == levels)
        rows -= self.centres
        rows /= self.scales
        rows[gaps & (self.levels != self.GAP)] = 0
        return rows

    def landmarks(self) -> Array:
        return self.centres[0] + min(self.scales[0], 1e100) * standard_grid()
