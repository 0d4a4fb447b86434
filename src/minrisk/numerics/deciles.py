"""A small summary of each column by class: the shares of its rows around a few shared edges.

It is taken from a bounded sample, so its cost does not grow with the rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from minrisk.numerics import Array, Rows
from minrisk.numerics.deferred import Deferred
from minrisk.storage import Storable

EDGES = 9
# The places, in the last axis of `shares`, of each edge and of the gaps.
BELOW, UP_TO, GAPS = slice(EDGES), slice(EDGES, 2 * EDGES), 2 * EDGES

_DECILES = np.arange(1, EDGES + 1)[:, None] / (EDGES + 1)
_LOOKED_AT = 2**15
_COUNTED = 2**12
_FOR_EDGES = 2**10
_MOST_NUMBERS = 2**17


@dataclass(frozen=True)
class ColumnSummary(Deferred, Storable, kind="columns"):
    """Where the rows of each class lie in each column, against that column's nine `edges`.

    `shares` is (K, d, 19): the share below each edge, the share up to each, and the share missing.
    `weights` is about the size of each class, and `rows` the size of a simple random sample that
    would tell as much. Batches that have the same edges add.
    """

    edges: Array
    shares: Array
    weights: Array
    rows: Array

    def __post_init__(self) -> None:
        K, d = len(self.weights), len(self.edges)
        shapes = self.edges.shape, self.shares.shape, self.rows.shape
        if shapes != ((d, EDGES), (K, d, GAPS + 1), (K,)):
            raise ValueError("shares")

    @classmethod
    def of(
        cls, rows: Rows, codes: Array, classes: int, weights: Array | None, edges: Array
    ) -> Self:
        """One batch. Each class has an equal part of the sample, so that a rare one is known."""
        looked = _scattered(len(codes), _LOOKED_AT)
        weights = np.ones(len(looked)) if weights is None else weights[looked]
        totals = np.bincount(codes[looked], weights, classes) * (len(codes) / len(looked))
        kept = _each_class(codes[looked], max(_affordable(_COUNTED, rows) // classes, 32))
        looked, weights, codes = looked[kept], weights[kept], codes[looked[kept]]
        parts = weights / np.bincount(codes, weights)[codes]
        shares = _shares(np.asarray(rows[looked], dtype=np.float64), codes, parts, classes, edges)
        return cls(edges, shares, totals, _inverse(np.bincount(codes, parts**2, classes)))

    def __add__(self, other: "ColumnSummary") -> "ColumnSummary":
        weights = self.weights + other.weights
        a, b = (part.weights * _inverse(weights) for part in (self, other))
        shares = a[:, None, None] * self.shares + b[:, None, None] * other.shares
        rows = _inverse(a**2 * _inverse(self.rows) + b**2 * _inverse(other.rows))
        return ColumnSummary(self.edges, shares, weights, rows)

    def take(self, classes: Array) -> "ColumnSummary":
        """These classes in this order; an index of -1 makes an empty class."""
        weights, rows = (each[classes] * (classes >= 0) for each in (self.weights, self.rows))
        return ColumnSummary(self.edges, self.shares[classes], weights, rows)

    def rounded(self) -> Self:
        """Short to write, and as exact as its sample."""
        return replace(self, shares=self.shares.round(3), rows=self.rows.round(1))

    @property
    def pooled(self) -> Array:
        """The (d, 19) shares of all classes together."""
        return np.average(self.shares, axis=0, weights=self.weights)

    def typical(self, categorical: Sequence[int]) -> Array:
        """Each column's median, or for a categorical one its commonest edge."""
        places, pooled = np.full(len(self.edges), EDGES // 2), self.pooled[categorical]
        places[categorical] = (pooled[:, UP_TO] - pooled[:, BELOW]).argmax(axis=1)
        return self.edges[np.arange(len(places)), places]


@np.errstate(all="ignore")
def deciles(rows: Rows, categorical: Sequence[int] = ()) -> Array:
    """(d, 9) edges. Each lies between two values of a sample, so as not to be one row's own."""
    sample = rows[_scattered(rows.shape[0], _affordable(_FOR_EDGES, rows))]
    ordered = np.sort(np.asarray(sample, dtype=np.float64), axis=0)
    last = np.maximum((ordered == ordered).sum(axis=0) - 1, 0)
    low, columns = (_DECILES * last).astype(np.intp), np.arange(len(last))
    edges = ((ordered[low, columns] + ordered[np.minimum(low + 1, last), columns]) / 2).T
    for j in categorical:
        edges[j] = ordered[low[:, j], j]
    return edges


def _inverse(values: Array) -> Array:
    """1 / values, with 0 for an empty class."""
    return 1 / np.where(values > 0, values, np.inf)


def _affordable(most: int, rows: Rows) -> int:
    """Wide rows are sampled more thinly."""
    return min(most, max(_MOST_NUMBERS // rows.shape[1], 128))


def _scattered(n: int, most: int) -> Array:
    """One random place in each of `most` runs. An even stride could keep step with the rows."""
    if n <= most:
        return np.arange(n)
    starts = np.arange(most + 1) * n // most
    return starts[:-1] + (np.random.default_rng(0).random(most) * np.diff(starts)).astype(np.intp)


def _each_class(codes: Array, most: int) -> Array | slice:
    """The places of at most `most` rows of each class."""
    if len(codes) <= most:
        return slice(None)
    classes = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])
    return np.concatenate([places[_scattered(len(places), most)] for places in classes])


def _shares(sample: Array, codes: Array, parts: Array, classes: int, edges: Array) -> Array:
    """The shares of a sample, where `parts` holds each row's share of its class."""
    x, d, bins = np.ascontiguousarray(sample.T), len(edges), EDGES + 2
    gaps, at, weights = np.isnan(x), edges.T[..., None], np.tile(parts, d)
    first = (codes.astype(np.intp) * d + np.arange(d)[:, None]) * bins + gaps * (bins - 1)

    def counted(passed: Array) -> Array:
        """By the number of edges passed, with the gaps last."""
        places = first + passed.view(np.uint8).sum(axis=0, dtype=np.uint8)
        return np.bincount(places.ravel(), weights, classes * d * bins).reshape(classes, d, bins)

    below, up_to = counted(x >= at), counted(x > at)
    running = (counts[..., :EDGES].cumsum(axis=2) for counts in (below, up_to))
    return np.concatenate([*running, below[..., -1:]], axis=2)
