"""A positive-definite covariance with its whitening."""

from functools import cached_property
from typing import Any, Self

import numpy as np

from minrisk.numerics import Array, frozen
from minrisk.numerics.rank import inverse_factor
from minrisk.storage import Storable


class Covariance(Storable, kind="covariance"):
    """A full (d, d) or diagonal (d,) covariance.

    Only the `used` columns enter a density; the others are constant or redundant. Classes
    that hold the same instance are scored by a linear rule.
    """

    def __init__(self, values: Array, used: Array | None = None) -> None:
        self.values = frozen(values)
        self.used = np.ones(len(values), dtype=bool) if used is None else used
        self.diagonal = self.values.ndim == 1
        self.rank = int(np.count_nonzero(self.used))

    def state(self) -> dict[str, Any]:
        return {"values": self.values, "unused": np.flatnonzero(~self.used).tolist()}

    @classmethod
    def restore(cls, values: Any, unused: Any = ()) -> Self:
        used = np.ones(len(values := frozen(values)), dtype=bool)
        used[list(unused)] = False
        covariance = cls(values, used)
        symmetric = np.allclose(values, values.T, rtol=1e-6, atol=1e-9 * np.abs(values).max())
        positive = symmetric and (covariance.variances[used] > 0).all()
        if not (positive and np.isfinite(covariance.log_det)):
            raise ValueError("covariance")
        return covariance

    @classmethod
    def each(cls, stack: Array, used: Array) -> list["Covariance"]:
        """One for each matrix of a stack. Small ones are far quicker to factor together."""
        result = [cls(values, used) for values in stack]
        if stack.ndim == 3 and used.all():
            factors = inverse_factor(stack)
            log_dets = -2 * np.log(factors.diagonal(0, 1, 2)).sum(axis=1)
            for one, factor, log_det in zip(result, factors, log_dets.tolist(), strict=True):
                vars(one).update(whitening=factor, log_det=log_det)
        return result

    @property
    def matrix(self) -> Array:
        """The covariance as (d, d)."""
        return np.diag(self.values) if self.diagonal else self.values

    @property
    def variances(self) -> Array:
        """The diagonal."""
        return self.values if self.diagonal else self.values.diagonal()

    @cached_property
    def whitening(self) -> Array:
        """A with A Σ Aᵀ = I, in the shape of `values`, and zero in unused columns."""
        result = np.zeros_like(self.values)
        if self.diagonal:
            result[self.used] = self.values[self.used] ** -0.5
        elif self.rank == len(result) > 0:
            return inverse_factor(self.values)
        elif self.rank:
            block = np.ix_(self.used, self.used)
            result[block] = inverse_factor(self.values[block])
        return result

    @cached_property
    def precision(self) -> Array:
        """Σ⁻¹ as (d, d), zero in unused columns."""
        A = self.whitening
        return np.diag(A * A) if self.diagonal else A.T @ A

    @cached_property
    def log_det(self) -> float:
        """log |Σ| over the used columns."""
        pivots = self.whitening if self.diagonal else self.whitening.diagonal()
        return float(-2 * np.log(pivots[self.used]).sum())

    def whiten(self, residuals: Array) -> Array:
        """Rows of residuals, turned into rows of unit covariance."""
        return residuals * self.whitening if self.diagonal else residuals @ self.whitening.T

    def solve(self, rows: Array) -> Array:
        """Σ⁻¹ times each row."""
        white = self.whiten(rows)
        return white * self.whitening if self.diagonal else white @ self.whitening

    def colour(self, white: Array) -> Array:
        """The inverse of `whiten`. Redundant columns follow the ones that they repeat."""
        if self.diagonal:
            return white * np.sqrt(self.values)
        return white @ (self.whitening @ self.values)
