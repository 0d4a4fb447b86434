"""Densities that keep their training rows."""

from functools import cached_property
from typing import Any

import numpy as np

from minrisk.densities.base import Density
from minrisk.densities.gaussian import Gaussian
from minrisk.inputs.values import finite_array, row_weights
from minrisk.messages import InputError
from minrisk.numerics import LARGEST_TERM, Array
from minrisk.numerics.blocks import block_rows
from minrisk.numerics.covariance import Covariance
from minrisk.storage import Storable


def column_units(unit: Any, d: int, name: str) -> Array:
    """The setting `name` as one unit for each of `d` columns."""
    unit = finite_array(unit, name)
    if unit.shape not in {(), (1,), (d,)} or (unit < 0).any():
        raise InputError(
            "`{name}` must be above 0, and match the features.",
            "Give one number, or one for each of {d} features.",
            name=name,
            d=d,
        )
    return np.broadcast_to(unit, d)


class Points(Storable, kind="points"):
    """Weighted `rows`, with a `unit` for each column; a unit of 0 leaves the column out."""

    def __init__(self, rows: Any, unit: Any, weights: Any = None, name: str = "bandwidth") -> None:
        rows = finite_array(rows, "rows")
        self.rows = rows[:, None] if rows.ndim == 1 else rows
        if self.rows.ndim != 2 or not self.rows.size:
            raise InputError(
                "The rows must be a table with at least one observation.",
                "Give an array of shape (n, d).",
            )
        n, d = self.rows.shape
        self.unit = column_units(unit, d, name)
        given = row_weights(weights, n)
        self.weights = np.ones(n) if given is None else given
        if not self.weights.all():
            raise InputError("A row has weight 0.", "Leave it out.")
        self.used = self.unit > 0
        self.centre = np.median(self.rows, axis=0)
        self.scaled = self.scale(self.rows)
        self.sizes = np.square(self.scaled).sum(axis=1)
        self.step = block_rows(max(n // 2, d), least=4)

    def state(self) -> dict[str, Any]:
        weights = None if (self.weights == 1).all() else self.weights
        return {"rows": self.rows, "unit": self.unit, "weights": weights}

    def scale(self, block: Array) -> Array:
        """The used columns of `block`, centred and in their units."""
        return (block - self.centre)[:, self.used] / self.unit[self.used]

    @cached_property
    def _factors(self) -> Array:
        return np.vstack([self.scaled.T, -self.sizes / 2, np.ones(len(self.rows))])

    def closeness(self, scaled: Array) -> Array:
        """Minus half the squared distance of `scaled` rows from all points, skipping gaps."""
        missing = np.isnan(scaled)
        if self.sizes.max() > LARGEST_TERM:
            total = np.zeros((len(scaled), len(self.rows)))
            for query, column in zip(scaled.T, self.scaled.T, strict=True):
                total -= np.nan_to_num(np.square(query[:, None] - column) / 2, posinf=np.inf)
            return total
        scaled = np.where(missing, 0, scaled)
        own = -np.square(scaled).sum(axis=1) / 2
        total = np.column_stack([scaled, np.ones(len(own)), own]) @ self._factors
        if missing.any():
            total += missing @ np.square(self.scaled.T) / 2
        return total


class KeptRowsDensity(Density):
    """A density built on the `rows` of one class, each counting `weights` times."""

    rows: Array
    weights: Array
    points: Points

    @property
    def step(self) -> int:
        return self.points.step

    @property
    def mean(self) -> Array:
        """The mean of the rows, as (d,)."""
        return np.average(self.rows, axis=0, weights=self.weights)

    @cached_property
    def _envelope(self) -> Gaussian:
        residuals = self.rows - self.mean
        spread = residuals.T * self.weights @ residuals / self.weights.sum()
        return Gaussian.of(self.mean, Covariance(spread + np.diag(self._blur**2), self.points.used))

    @property
    def _blur(self) -> Array:
        return self.points.unit

    def unusual(self, block: Array, level: float, count: float) -> Array:
        outside = self._envelope.unusual(block, level, count)
        # A row beside a training row is not new, however skewed the class.
        outside[outside] = self.points.closeness(self.points.scale(block[outside])).max(axis=1) < -2
        return outside
