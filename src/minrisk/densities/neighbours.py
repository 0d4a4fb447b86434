"""The k-nearest-neighbour rule, as class densities k_c / (n_c V)."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from minrisk.densities.base import Scorer, pick, standard_grid
from minrisk.densities.kept_rows import KeptRowsDensity, Points
from minrisk.inputs.values import whole
from minrisk.numerics import Array
from minrisk.numerics.blocks import spans
from minrisk.storage import Storable

# A tree beats the full table of distances up to about this many columns.
_TREE_WIDTH = 6
_SINGLE_EPSILON = 2.0**-23
# Up to here, squares fit in single precision.
_FARTHEST = 1e15


def _highest(values: Array, count: int) -> Array:
    """The columns of the `count` highest values in each row, in any order."""
    m, n = values.shape
    size = int(np.sqrt(n / count))
    if size < 3:
        return values.argpartition(n - count, axis=1)[:, n - count :]
    # The winners lie in the groups with the highest maxima, and maxima are cheap to take.
    groups = n // size
    best = values[:, : size * groups].reshape(m, size, groups).max(axis=1)
    best = best.argpartition(groups - count, axis=1)[:, groups - count :]
    members = (best[:, None, :] + groups * np.arange(size)[:, None]).reshape(m, -1)
    members = np.hstack([members, np.tile(np.arange(size * groups, n), (m, 1))])
    kept = values.take(members + n * np.arange(m)[:, None]).argpartition(-count, axis=1)
    return np.take_along_axis(members, kept[:, -count:], axis=1)


def _nearest_first(squares: Array, nearest: Array) -> tuple[Array, Array]:
    order = squares.argsort(axis=1)
    return np.take_along_axis(squares, order, axis=1), np.take_along_axis(nearest, order, axis=1)


class Neighbourhood(Storable, kind="neighbourhood"):
    """The rows of all classes, with their class `codes`. Rows that tie for place `k` all count."""

    def __init__(self, points: Points, codes: Array, k: int) -> None:
        self.points, self.codes, self.k = points, np.array(codes), whole(k, "neighbours", 1)
        self.counts = np.bincount(codes, points.weights)

    def state(self) -> dict[str, Any]:
        return {"points": self.points, "codes": self.codes, "k": self.k}

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.points.scaled)

    @cached_property
    def _screen(self) -> Array:
        factors = np.vstack([self.points.scaled.T, -self.points.sizes / 2])
        return factors.astype(np.float32, order="C")

    def scores(self, block: Array, without: Array | None = None) -> Array:
        """(K, m) log densities; `without` gives, for each row, a training row to leave out."""
        from scipy.special import gammaln

        points, scaled = self.points, self.points.scale(block)
        skip = np.full(len(block), -1) if without is None else without
        votes, radius = np.zeros((len(self.counts), len(block))), np.full(len(block), np.inf)
        reach = min(self.k + 1 + (without is not None), len(points.rows))
        if 0 < points.sizes.max() < _FARTHEST**2:
            rows = np.flatnonzero((np.abs(scaled) < _FARTHEST).all(axis=1))
            search = self._by_tree if scaled.shape[1] <= _TREE_WIDTH else self._by_screening
            votes[:, rows], radius[rows] = self._vote(*search(scaled[rows], reach), skip[rows])
        while len(todo := np.flatnonzero(np.isinf(radius))) and reach < 4 * len(points.rows):
            for rows in (todo[span] for span in spans(len(todo), points.step)):
                closeness = points.closeness(scaled[rows])
                nearest = _highest(closeness, min(reach, len(points.rows)))
                squares = np.maximum(-2 * np.take_along_axis(closeness, nearest, axis=1), 0)
                found = *_nearest_first(squares, nearest), squares.max(axis=1)
                votes[:, rows], radius[rows] = self._vote(*found, skip[rows])
            reach *= 4
        counts = np.repeat(self.counts[:, None], len(block), axis=1)
        if without is not None:
            counts[self.codes[without], np.arange(len(block))] -= points.weights[without]
        seen = ~np.isnan(scaled)
        d = seen.sum(axis=1)
        volume = d / 2 * np.log(np.pi * np.maximum(radius, 1e-18)) - gammaln(d / 2 + 1)
        return (
            np.log(votes / np.maximum(counts, 1e-300))
            - volume
            - seen @ np.log(points.unit[points.used])
        )

    def _by_tree(self, scaled: Array, reach: int) -> tuple[Array, Array, Array]:
        distances, nearest = self._tree.query(scaled, reach)
        return (squares := np.square(distances)), nearest, squares[:, -1]

    def _by_screening(self, scaled: Array, reach: int) -> tuple[Array, Array, Array]:
        """Candidates are picked in single precision, at twice the speed, and measured in double."""
        points, (m, d) = self.points, scaled.shape
        queries = np.column_stack([scaled, np.ones(m)]).astype(np.float32)
        nearest = np.empty((m, reach), np.intp)
        for span in spans(m, points.step):
            nearest[span] = _highest(queries[span] @ self._screen, reach)
        offsets = points.scaled.take(nearest, axis=0) - scaled[:, None]
        squares = np.einsum("mkd,mkd->mk", offsets, offsets)
        # A row that was passed over can be nearer than a candidate only by the rounding error.
        farthest, length = squares.max(axis=1), np.sqrt(np.square(scaled).sum(axis=1))
        error = 2 * (d + 3) * _SINGLE_EPSILON * np.square(2 * length + np.sqrt(farthest))
        return *_nearest_first(squares, nearest), farthest - error

    def _vote(
        self, squares: Array, nearest: Array, clear: Array, skip: Array
    ) -> tuple[Array, Array]:
        """Votes among sorted candidates, and the squared radius; inf if more may be inside it.

        No other row has a squared distance below `clear`.
        """
        weights = self.points.weights[nearest] * (nearest != skip[:, None])
        last = np.minimum(
            (weights.cumsum(axis=1) < self.k - 1e-9).sum(axis=1), squares.shape[1] - 1
        )
        radius = squares[np.arange(len(last)), last]
        inside = squares <= (rim := radius * (1 + 1e-9) + 1e-10)[:, None]
        cells = self.codes[nearest].astype(np.intp) * len(last) + np.arange(len(last))[:, None]
        votes = np.bincount(cells.ravel(), (weights * inside).ravel(), len(self.counts) * len(last))
        open_ended = (clear <= rim) & (squares.shape[1] < len(self.codes))
        return votes.reshape(len(self.counts), -1), np.where(open_ended, np.inf, radius)


class Neighbours(KeptRowsDensity, kind="knn"):
    """One class's share of a `Neighbourhood`.

    This estimate does not integrate to 1, so sampling and risk use the class's own rows.
    """

    silent_outside = True

    def __init__(self, neighbourhood: Neighbourhood, code: int) -> None:
        self.neighbourhood, self.code, self.points = neighbourhood, code, neighbourhood.points
        if not (own := neighbourhood.codes == code).any():
            raise ValueError("code")
        self.rows, self.weights = self.points.rows[own], self.points.weights[own]
        self.size = self.rows.shape[1]

    def state(self) -> dict[str, Any]:
        return {"neighbourhood": self.neighbourhood, "code": self.code}

    def score(self, block: Array) -> Array:
        return self.neighbourhood.scores(block)[self.code]

    @property
    def step(self) -> int:
        return max(16, 2**16 // (self.neighbourhood.k + 2 + self.size))

    @property
    def _blur(self) -> Array:
        return self.points.unit / 4

    @property
    def draws(self) -> int:
        return 1

    def from_uniform(self, uniform: Array) -> Array:
        return self.rows[pick(self.weights, uniform[:, 0])]

    def mass(self, edges: Array) -> Array:
        cells = edges.searchsorted(self.rows[:, 0]) - 1
        return np.bincount(cells, self.weights, len(edges) - 1) / self.weights.sum()

    def landmarks(self) -> Array:
        # The neighbours change half-way between rows that are k places apart.
        x, k = np.sort(self.points.rows[:, 0]), self.neighbourhood.k
        changes = np.unique(np.concatenate([x, (x[k:] + x[: max(0, len(x) - k)]) / 2]))
        tails = x.mean() + (np.ptp(x) or 1) * standard_grid()[[0, -1]]
        return np.concatenate([(changes[1:] + changes[:-1]) / 2, tails])

    @classmethod
    def scorer(cls, densities: Sequence[Self]) -> Scorer:
        shared = all(d.neighbourhood is densities[0].neighbourhood for d in densities)
        return _OneSearch(densities) if shared else Scorer(densities)

    def __repr__(self) -> str:
        return f"<Neighbours: k = {self.neighbourhood.k}, {len(self.rows)} rows of this class>"


class _OneSearch(Scorer):
    def __init__(self, parts: Sequence[Neighbours]) -> None:
        super().__init__(parts)
        self.neighbourhood, self.codes = parts[0].neighbourhood, [part.code for part in parts]

    def exact(self, block: Array) -> Array:
        scores = self.neighbourhood.scores(block.astype(np.float64, copy=False))[self.codes]
        return np.where(np.isinf(block).any(axis=1), np.nan, scores)
