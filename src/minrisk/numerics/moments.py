"""Per-class counts, means and scatter matrices that can be merged."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Literal

import numpy as np

from minrisk.numerics import Array, Rows
from minrisk.numerics.blocks import block_rows, map_lanes

MomentKind = Literal["full", "pooled", "diagonal"]

# Sums about a pivot lose this factor in precision at most; past it they are taken again.
_CANCELLATION = 1e3
_TILE = 64


@dataclass(frozen=True)
class Moments:
    """Everything that a Gaussian fit needs from the rows.

    `count` is each class's total weight, `rows` the number of observations that it stands for
    (see `repeats`), and `weight_squares` the sum of their squared weights. `scatter` is the
    centred sum of squares: (K, d, d) if "full", their sum as (1, d, d) if "pooled", and (K, d)
    if "diagonal".
    """

    kind: MomentKind
    count: Array
    rows: Array
    weight_squares: Array
    mean: Array
    scatter: Array

    @property
    def usual_weight(self) -> Array:
        """What estimating a class's mean takes from its count; 1 but for importance weights."""
        return self.weight_squares / np.where(self.count > 0, self.count, 1)

    @property
    def squares(self) -> Array:
        """The diagonals of `scatter`."""
        return self.scatter if self.kind == "diagonal" else self.scatter.diagonal(0, 1, 2)

    @property
    def centre(self) -> Array:
        """The mean of all rows; exact in a constant column."""
        return self.mean[0] + self.count @ (self.mean - self.mean[0]) / self.count.sum()

    @property
    def between(self) -> Array:
        """The scatter of the class means, each weighted by its count."""
        offsets = self.mean - self.centre
        return offsets.T * self.count @ offsets

    def __add__(self, other: "Moments") -> "Moments":
        count = self.count + other.count
        share = other.count / np.where(count > 0, count, 1)
        gap = other.mean - self.mean
        scatter = self.scatter + other.scatter + _outer(self.kind, gap, self.count * share)
        mean = self.mean + gap * share[:, None]
        rows, squares = self.rows + other.rows, self.weight_squares + other.weight_squares
        return Moments(self.kind, count, rows, squares, mean, scatter)

    def take(self, classes: Array) -> "Moments":
        """These classes in this order; an index of -1 makes an empty class."""

        def pick(values: Array) -> Array:
            picked = values[classes]
            picked[classes < 0] = 0
            return picked

        scatter = self.scatter if self.kind == "pooled" else pick(self.scatter)
        sizes = pick(self.count), pick(self.rows), pick(self.weight_squares)
        return Moments(self.kind, *sizes, pick(self.mean), scatter)

    def project(self, basis: Array, origin: Array) -> "Moments":
        """The moments of ``(X - origin) @ basis``."""
        scatter = basis.T @ self.scatter @ basis
        return replace(self, mean=(self.mean - origin) @ basis, scatter=scatter)


def repeats(weights: Array | float) -> Array:
    """How many observations each row stands for: a whole weight is a count, any other is one."""
    return np.where(weights % 1, 1, weights)


def weight_squares(weights: Array | float) -> Array:
    """For each row, the sum of its observations' squared weights."""
    return np.where(weights % 1, np.square(weights), weights)


def _outer(kind: MomentKind, vectors: Array, weights: Array) -> Array:
    """weight · v vᵀ for each class, in the shape of that kind's scatter."""
    weighted = vectors * weights[:, None]
    if kind == "diagonal":
        return weighted * vectors
    if kind == "pooled":
        return (weighted.T @ vectors)[None]
    return weighted[:, :, None] * vectors[:, None, :]


class Sums:
    """Running sums about one pivot per class, for one thread.

    A class without a given pivot takes the mean of its first rows, so that nothing large is
    ever squared and a constant column sums to exactly zero.
    """

    def __init__(self, kind: MomentKind, classes: int, d: int, pivots: Array | None = None) -> None:
        self.kind = kind
        self.pivots = np.zeros((classes, d)) if pivots is None else pivots
        self.placed = [pivots is not None] * classes
        self.count = np.zeros(classes)
        self.rows = np.zeros(classes)
        self.weight_squares = np.zeros(classes)
        self.first = np.zeros((classes, d))
        shape = {"full": (classes, d, d), "pooled": (1, d, d), "diagonal": (classes, d)}
        self.second = np.zeros(shape[kind])
        self._ones = np.ones(0)

    def add(self, k: int, rows: Array, weights: Array | None = None) -> None:
        """Add float64 `rows` to class `k`, overwriting them."""
        m = len(rows)
        if len(self._ones) < m:
            self._ones = np.ones(2 * m)
        if weights is not None and not weights.any():
            return
        if not self.placed[k]:
            head = rows[:1024] if weights is None else rows[weights > 0][:1024]
            self.pivots[k] = head[0] + self._ones[: len(head)] @ (head - head[0]) / len(head)
            self.placed[k] = True
        _subtract(rows, self.pivots[k])
        self.rows[k] += m if weights is None else repeats(weights).sum()
        self.weight_squares[k] += m if weights is None else weight_squares(weights).sum()
        self.add_centred(k, rows, weights)

    def add_centred(self, k: int, rows: Array, weights: Array | None) -> None:
        """`add` for rows from which the pivot is already subtracted."""
        each = self._ones[: len(rows)] if weights is None else weights
        self.count[k] += len(rows) if weights is None else weights.sum()
        self.first[k] += each @ rows
        if self.kind == "diagonal":
            self.second[k] += each @ np.square(rows, out=rows)
            return
        weighted = rows if weights is None else rows * weights[:, None]
        self.second[k if self.kind == "full" else 0] += weighted.T @ rows

    def moments(self) -> Moments:
        """The sums, centred on each class's mean."""
        shift = self.first / np.where(self.count > 0, self.count, 1)[:, None]
        scatter = self.second - _outer(self.kind, shift, self.count)
        if self.kind != "diagonal":
            scatter = (scatter + scatter.transpose(0, 2, 1)) / 2
        sizes = self.count, self.rows, self.weight_squares
        return Moments(self.kind, *sizes, self.pivots + shift, scatter)

    def cancelled(self, moments: Moments) -> bool:
        """Whether a pivot lay so far from its mean that centring cost digits."""
        raw = self.second if self.kind == "diagonal" else self.second.diagonal(0, 1, 2)
        return bool((raw > _CANCELLATION * moments.squares).any())


def _subtract(rows: Array, pivot: Array) -> None:
    # NumPy's inner loop runs along one row, so fold many short rows into a long one.
    whole = len(rows) // _TILE * _TILE
    if whole > 1024 and len(pivot) <= 32 and rows.flags.c_contiguous:
        folded = rows[:whole].reshape(whole // _TILE, -1)
        folded -= np.tile(pivot, _TILE)
        rows = rows[whole:]
    rows -= pivot


def class_rows(codes: Array, classes: int) -> list[Array]:
    """The positions of each class's rows, in their order."""
    if classes <= 3:
        return [(codes == k).nonzero()[0] for k in range(classes)]
    order = codes.argsort(kind="stable")
    return np.split(order, np.bincount(codes, minlength=classes).cumsum()[:-1])


def class_moments(
    X: Rows, codes: Array, classes: int, kind: MomentKind, weights: Array | None = None
) -> Moments:
    """The moments of each class in one blocked pass. NaN and infinity spread to the result."""
    n, d = X.shape
    # Each class costs a few calls per block, so it should get a fair number of rows.
    step = max(block_rows(d + 1), min(512 * classes, 2**21 // d))

    def add_blocks(blocks: Iterable[slice], pivots: Array | None) -> Sums:
        sums = Sums(kind, classes, d, pivots)
        for span in blocks:
            block = X[span]
            by_column = block.strides[0] < block.strides[1]
            block = np.ascontiguousarray(block.T if by_column else block)
            for k, at in enumerate(class_rows(codes[span], classes)):
                if len(at):
                    rows = block.take(at, axis=1).T if by_column else block.take(at, axis=0)
                    share = None if weights is None else weights[span][at]
                    sums.add(k, rows.astype(np.float64, copy=False), share)
        return sums

    def one_pass(pivots: Array | None) -> tuple[Moments, bool]:
        lanes = map_lanes(lambda blocks: add_blocks(blocks, pivots), n, step)
        parts = [sums.moments() for sums in lanes]
        return reduce(operator.add, parts), any(map(Sums.cancelled, lanes, parts))

    with np.errstate(all="ignore"):
        moments, cancelled = one_pass(None)
        return one_pass(moments.mean)[0] if cancelled else moments
