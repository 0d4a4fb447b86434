"""Gaussian marginals and conditional means of rows with missing values."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from minrisk.numerics import Array
from minrisk.numerics.blocks import block_rows, spans
from minrisk.numerics.covariance import Covariance


class Marginal(NamedTuple):
    """Per row, over the observed columns: squared distance, log |Σ| and their number."""

    distance: Array
    log_det: Array | float
    observed: Array | int


class Gaps:
    """Where a block of rows has missing values, grouped by pattern.

    Patterns with the same number of gaps are solved as one stack, so that a table in which
    every row has its own pattern costs no Python loop over rows.
    """

    def __init__(self, missing: Array) -> None:
        self.missing = missing

    @cached_property
    def groups(self) -> list[tuple[Array, Array, Array]]:
        """For each stack: its rows, the columns of each pattern, and each row's pattern."""
        missing, groups = self.missing, []
        sizes = missing.sum(axis=1)
        for size in np.unique(sizes[sizes > 0]):
            alike = np.flatnonzero(sizes == size)
            for span in spans(len(alike), block_rows(size * size, least=1)):
                rows = alike[span]
                packed = np.ascontiguousarray(np.packbits(missing[rows], axis=1))
                keys = packed.view(f"S{packed.shape[1]}").ravel()
                _, first, pattern = np.unique(keys, return_index=True, return_inverse=True)
                columns = missing[rows[first]].nonzero()[1].reshape(len(first), size)
                groups.append((rows, columns, pattern))
        return groups

    @classmethod
    def of(cls, block: Array) -> "Gaps | None":
        """The gaps of `block`, or None if it is complete."""
        missing = np.isnan(block)
        return cls(missing) if missing.any() else None

    def conditionals(self, cov: Covariance) -> Iterator[Array]:
        """For each group, the covariance of each pattern's gaps given the other columns."""
        if cov.diagonal:
            return
        # An unused column gets precision 1, which adds nothing to any log determinant.
        precision = cov.precision + np.diag(~cov.used)
        for _, columns, _ in self.groups:
            yield np.linalg.inv(precision.take(self._pairs(columns)))

    def _pairs(self, columns: Array) -> Array:
        """The flat places, in a (d, d) matrix, of each pattern's block."""
        return columns[:, :, None] * self.missing.shape[1] + columns[:, None, :]

    def fill(
        self, residuals: Array, cov: Covariance, conditionals: Iterable[Array] | None = None
    ) -> Array:
        """Put conditional means in the gaps, and return each row's marginal log |Σ|."""
        residuals[self.missing] = 0
        log_det = np.full(len(residuals), cov.log_det)
        if cov.diagonal:
            return log_det - self.missing @ np.log(np.where(cov.used, cov.values, 1))
        pull, spreads = residuals @ cov.precision, conditionals or self.conditionals(cov)
        for (rows, columns, pattern), spread in zip(self.groups, spreads, strict=True):
            at = rows[:, None], columns[pattern]
            residuals[at] = -np.einsum("nij,nj->ni", spread[pattern], pull[at])
            log_det[rows] -= np.linalg.slogdet(spread)[1][pattern]
        return log_det

    def hidden_scatter(self, cov: Covariance, conditionals: list[Array], weights: Array) -> Array:
        """The weighted sum of the gaps' `conditionals`, shaped like `cov.values`."""
        if cov.diagonal:
            return weights @ self.missing * cov.values * cov.used
        total = np.zeros(cov.values.size)
        for (rows, columns, pattern), spread in zip(self.groups, conditionals, strict=True):
            spread = spread * np.bincount(pattern, weights[rows])[:, None, None]
            np.add.at(total, self._pairs(columns).ravel(), spread.ravel())
        return total.reshape(cov.values.shape) * np.outer(cov.used, cov.used)


def marginal(
    residuals: Array, cov: Covariance, gaps: Gaps | None, conditionals: list[Array] | None = None
) -> Marginal:
    """Measure rows of residuals on their observed columns. Their gaps are filled in."""
    log_det: Array | float = cov.log_det
    observed: Array | int = cov.rank
    if gaps is not None:
        # The distance of the completed row is that of its observed part.
        observed = cov.rank - (gaps.missing & cov.used).sum(axis=1)
        log_det = np.where(observed, gaps.fill(residuals, cov, conditionals), 0.0)
    white = cov.whiten(residuals)
    return Marginal(np.einsum("nd,nd->n", white, white), log_det, observed)
