"""Gaussian marginals of rows with a few gaps each, under all classes at once.

With zeros in its gaps, a row of residuals r has the form q = r P r in the precision P. Sweeping
the gaps out of [[P_gg, (P r)_g], [·, q]] leaves the distance of the observed part in the corner,
and the pivots multiply to |Σ_observed| / |Σ|. A sweep is a few array operations over all rows.
"""

from collections.abc import Sequence

import numpy as np

from minrisk.numerics import Array
from minrisk.numerics.covariance import Covariance
from minrisk.numerics.gaps import Marginal

# A sweep costs the cube of a row's gaps, so past this many it pays to share work by pattern.
_MOST_GAPS = 12
# The subtraction loses as many digits as the largest variance inflation factor has.
_MOST_INFLATION = 1e4


class FewGaps:
    """Measures rows under Gaussians with these `means` and `covariances`."""

    def __init__(self, means: Sequence[Array], covariances: Sequence[Covariance]) -> None:
        self.means, self.covariances = means, covariances
        self.used = covariances[0].used
        self.log_dets = np.array([[cov.log_det] for cov in covariances])

    @staticmethod
    def suits(covariances: Sequence[Covariance]) -> bool:
        """Whether the sweep is accurate for these classes."""
        return all(
            not cov.diagonal
            and np.array_equal(cov.used, covariances[0].used)
            and (cov.precision.diagonal() * cov.variances).max() < _MOST_INFLATION
            for cov in covariances
        )

    def __call__(self, block: Array) -> Marginal:
        """(K, m) measures. The distance is NaN for a row with too many gaps, or nothing else."""
        (m, d), K, rank = block.shape, len(self.means), self.covariances[0].rank
        filled = np.array(block, dtype=np.float64, order="C")
        places = np.flatnonzero(np.isnan(filled))
        gaps = places[self.used[places % d]]
        rows, columns = np.divmod(gaps, d)
        sizes = np.bincount(rows, minlength=m)
        starts, residuals = sizes.cumsum() - sizes, np.empty_like(filled)
        forms, pulls = np.empty((K, m)), np.empty((K, len(gaps)))
        for k, (mean, cov) in enumerate(zip(self.means, self.covariances, strict=True)):
            np.subtract(filled, mean, out=residuals).put(places, 0)
            pull = residuals @ cov.precision
            forms[k], pulls[k] = np.einsum("nd,nd->n", pull, residuals), pull.take(gaps)
        log_dets, most = np.repeat(self.log_dets, m, axis=1), min(_MOST_GAPS, rank - 1)
        forms[:, sizes > most] = np.nan
        for size in range(1, min(most, sizes.max(initial=0)) + 1):
            alike = np.flatnonzero(sizes == size)
            at = starts[alike] + np.arange(size)[:, None]
            pairs = columns[at][:, None] * d + columns[at]
            blocks = np.array([cov.precision.take(pairs) for cov in self.covariances])
            explained, log_pivots = _sweep(blocks, pulls.take(at, axis=1))
            forms[:, alike] -= explained
            log_dets[:, alike] += log_pivots
        return Marginal(forms, log_dets, rank - sizes)


def _sweep(A: Array, b: Array) -> tuple[Array, Array]:
    """bᵀ A⁻¹ b and log |A| as (K, n), for A (K, s, s, n) and b (K, s, n). Both are overwritten."""
    for i in range(b.shape[1] - 1):
        factors = A[:, i + 1 :, i] / A[:, i, i, None]
        b[:, i + 1 :] -= factors * b[:, i, None]
        A[:, i + 1 :, i + 1 :] -= factors[:, :, None] * A[:, i, None, i + 1 :]
    pivots = np.einsum("kiin->kin", A)
    return (b * b / pivots).sum(axis=1), np.log(pivots).sum(axis=1)
