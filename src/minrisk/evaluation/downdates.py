"""Gaussian log densities of each row under the fit without it, in closed form.

Taking a row of weight w and residual r out of a class of weight n moves the class mean so
that the residual grows by g = n / (n - w), and takes w g r rᵀ out of the scatter.
"""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from minrisk.densities.gaussian import LOG_2PI, Gaussian
from minrisk.methods.covariances import CovariancePlan, divisors, shrink
from minrisk.numerics import Array
from minrisk.numerics.blocks import block_rows, spans
from minrisk.numerics.moments import Moments, repeats, weight_squares
from minrisk.numerics.rank import inverse_factor

# The share of a determinant that must be left for an update to keep ten digits. Where all
# classes are updated, their differences must survive too, which takes more.
LEFT_ALONE = 1e-3
_LEFT_SHARED = 0.02
_MOST_KEPT = 2**22


def without_one(moments: Moments, classes: list[int]) -> Moments:
    """The moments with one row fewer counted in each of `classes`, and all else the same."""
    lost = np.bincount(classes, minlength=len(moments.count))
    squares = moments.weight_squares - lost
    return replace(
        moments, count=moments.count - lost, rows=moments.rows - lost, weight_squares=squares
    )


def rank_one(distance: Array, dot: Array, leverage: Array, drop: Array) -> tuple[Array, Array]:
    """Under Σ - drop · r rᵀ: the squared distance, and the share of |Σ| that is left."""
    left = 1 - drop * leverage
    return distance + drop * dot * dot / left, left


class _Fold(NamedTuple):
    """The `classes` whose covariance a row enters, before the row's own term is taken out.

    That term is `drop` · r rᵀ. The matrices cover the used columns, and LDA has only one.
    """

    classes: Array
    drop: Array
    matrices: Array
    whitening: Array
    peaks: Array
    least_left: Array


class Downdater:
    """Scores blocks of training rows, and marks those for which the update is unsafe."""

    def __init__(self, moments: Moments, plan: CovariancePlan) -> None:
        self.moments, self.plan = moments, plan
        parts = plan.gaussians(moments)
        self.scorer, self.peaks = Gaussian.scorer(parts), np.array([[g.log_peak] for g in parts])
        self.step = min(self.scorer.step, block_rows(4 * len(moments.count)))
        blended = plan.shape != "lda" and (plan.pooling or plan.singular.any())
        self.plain = not (blended or plan.shrinkage or plan.roles.flat.any())
        # A class with one row more than columns has no estimate of its own without that row.
        alone = plan.shape == "qda" and not (plan.pooling or plan.shrinkage)
        self.barely = alone & (moments.rows == plan.roles.varying.sum() + 1)
        self._folds: dict[int, _Fold] = {}
        self._naive_folds: dict[int, tuple[Array, Array, Array]] = {}
        if plan.shape == "lda":
            self.apart = 2 * (self.peaks - self.scorer.absolute(moments.mean))

    def __call__(
        self, block: Array, own: Array, weights: Array | None
    ) -> tuple[Array, Array, Array]:
        """(K, m) held-out log densities, how much each row raises its own, and which are unsafe."""
        moments, plan = self.moments, self.plan
        block = block.astype(np.float64, copy=False)
        scores = self.scorer.absolute(block)
        at = own.astype(np.intp) * len(own) + np.arange(len(own))
        fitted = scores.take(at)
        w = 1.0 if weights is None else weights
        count = moments.count.take(own)
        unsafe = moments.rows.take(own) - repeats(w) < 2
        unsafe |= self._divisor_without(own, w) < LEFT_ALONE * count
        grow = count / (count - w)
        safe, one_by_one = np.zeros(len(own), dtype=bool), ~unsafe
        if self.plain:
            plain = self._plain_naive if plan.shape == "naive" else self._plain
            safe = plain(scores, own, at, block, w, grow)
            one_by_one &= self.barely.take(own)
        if weights is None and one_by_one.any() and not plan.pooled_singular:
            method = self._naive if plan.shape == "naive" else self._blended
            for k in np.unique(own[one_by_one]).tolist():
                part = scores[:, rows := np.flatnonzero(own == k)]
                safe[rows] = method(part, k, block[rows])
                scores[:, rows] = part
        unsafe |= ~safe | plan.pooled_singular
        return scores, fitted - scores.take(at), unsafe | ~np.isfinite(scores).all(axis=0)

    def _divisor_without(self, own: Array | int, w: Array | float) -> Array:
        """The divisor of a class's scatter once a row of weight `w` has left it."""
        count = self.moments.count.take(own) - w
        squares = self.moments.weight_squares.take(own) - weight_squares(w)
        return count - self.plan.ddof * squares / count

    def _plain(
        self, scores: Array, own: Array, at: Array, _: Array, w: Array | float, grow: Array
    ) -> Array:
        """One scatter matrix over one divisor: the fitted model's distances are all it takes."""
        separate, pooled = divisors(self.moments, self.plan.ddof)
        peaks, rank = self.peaks, self.plan.roles.used.sum()
        peak = peaks.take(own)
        leverage = 2 * (peak - scores.take(at))
        divisor = pooled if self.plan.shape == "lda" else separate.take(own)
        lost = separate.take(own) - self._divisor_without(own, w)
        drop, shrunk = w * grow / divisor, 1 - lost / divisor
        distance, left = rank_one(grow * grow * leverage, grow * leverage, leverage, drop)
        peak += (rank * np.log(shrunk) - np.log(left)) / 2
        if self.plan.shape == "lda":
            distances = 2 * (peaks - scores)
            dot = (leverage + distances - self.apart.take(own, axis=1)) / 2
            scores[:] = peak - rank_one(distances, dot, leverage, drop)[0] * (shrunk / 2)
        scores.put(at, peak - distance * shrunk / 2)
        return left > (_LEFT_SHARED if self.plan.shape == "lda" else LEFT_ALONE)

    def _plain_naive(
        self, scores: Array, own: Array, at: Array, block: Array, w: Array | float, grow: Array
    ) -> Array:
        """Only the row's own class changes."""
        residuals = block - self.moments.mean.take(own, axis=0)
        squares = self.moments.squares.take(own, axis=0)
        removed = np.square(residuals) * (w * grow)[:, None] * self.plan.roles.varying
        variances = (squares - removed) / self._divisor_without(own, w)[:, None]
        scores.put(at, self._independent(residuals * grow[:, None], variances))
        return self._keeps_columns(residuals, removed, squares)

    def _naive(self, scores: Array, k: int, rows: Array) -> Array:
        """Every class that borrows from the pooled variances loses a part of the row."""
        moments, plan = self.moments, self.plan
        grow, residuals = moments.count[k] / (moments.count[k] - 1), rows - moments.mean[k]
        removed = np.square(residuals) * (grow * plan.roles.varying)
        if (found := self._naive_folds.get(k)) is None:
            fold = without_one(moments, [k])
            base, (own, pooled) = plan.matrices(fold), plan.shares(fold)
            classes = np.union1d(np.flatnonzero(pooled.any(axis=1)), [k])
            drop = pooled[classes] + own[classes] * (classes == k)[:, None]
            found = classes, base[classes, None], drop[:, None]
            if drop.size * len(self._naive_folds) < _MOST_KEPT:
                self._naive_folds[k] = found
        classes, base, drop = found
        is_own = (classes == k)[:, None, None]
        gaps = np.where(is_own, residuals * grow, rows - moments.mean[classes, None])
        scores[classes] = self._independent(gaps, base - removed * drop)
        # A column must keep varying in its class, or where it borrows, in all classes.
        squares = np.where(plan.singular[k], moments.squares.sum(axis=0), moments.squares[k])
        return self._keeps_columns(residuals, removed, squares)

    def _independent(self, gaps: Array, variances: Array) -> Array:
        """The log density of independent columns, which run along the last axis."""
        terms, used = (
            np.square(gaps) / variances + np.log(variances) + LOG_2PI,
            self.plan.roles.used,
        )
        return (terms if used.all() else terms[..., used]) @ np.full(used.sum(), -0.5)

    def _keeps_columns(self, residuals: Array, removed: Array, squares: Array) -> Array:
        safe = np.asarray((removed <= (1 - LEFT_ALONE) * squares).all(axis=1))
        checked = self.moments.kind != "diagonal"
        return safe & self._keeps_rank(residuals, removed) if checked else safe

    def _fold(self, k: int) -> _Fold:
        if (fold := self._folds.get(k)) is None:
            moments, used = without_one(self.moments, [k]), self.plan.roles.used
            is_own = np.arange(len(moments.count)) == k
            plan = replace(self.plan, singular=self.plan.singular | (is_own & self.barely))
            own, pooled = plan.shares(moments)
            drop = pooled + own * is_own
            classes, matrices = np.flatnonzero(drop), plan.matrices(moments)
            least = np.where(pooled[classes, None] + plan.shrinkage, _LEFT_SHARED, LEFT_ALONE)
            matrices = (matrices if self.plan.shape == "lda" else matrices[classes])[:, used][
                ..., used
            ]
            whitening = inverse_factor(matrices)
            peaks = np.log(whitening.diagonal(0, 1, 2)).sum(axis=1) - used.sum() * LOG_2PI / 2
            fold = _Fold(classes, drop[classes, None], matrices, whitening, peaks[:, None], least)
            if matrices.size * len(self._folds) < _MOST_KEPT:
                self._folds[k] = fold
        return fold

    def _blended(self, scores: Array, k: int, rows: Array) -> Array:
        """Every class that borrows from the pooled scatter loses a part of the row."""
        fold, means, roles = self._fold(k), self.moments.mean, self.plan.roles
        grow, residuals = self.moments.count[k] / (self.moments.count[k] - 1), rows - means[k]
        r, drop = (residuals * roles.varying)[:, roles.used], fold.drop * grow
        apart = (means[k] - means[fold.classes])[:, roles.used, None]
        stretch = np.where(fold.classes == k, grow, 1)[:, None, None]
        if self.plan.shrinkage:
            matrices = np.broadcast_to(fold.matrices, (len(drop), *fold.matrices.shape[1:]))
            each = zip(matrices, r.T * stretch + apart, drop[:, 0], strict=True)
            distances, left = np.stack([self._shrunk(m, r, x.T, s) for m, x, s in each], axis=1)
        else:
            white = fold.whitening @ r.T
            gaps = white * stretch + fold.whitening @ apart
            pairs = (gaps, gaps), (gaps, white), (white, white)
            distances, dot, leverage = (np.einsum("kdm,kdm->km", *pair) for pair in pairs)
            distances, left = rank_one(distances, dot, leverage, drop)
        scores[fold.classes] = fold.peaks - (distances + np.log(left)) / 2
        safe = (left > fold.least_left).all(axis=0)
        if self.plan.shrinkage:
            safe &= self._keeps_rank(residuals, grow * np.square(residuals))
        return np.asarray(safe)

    def _shrunk(
        self, matrix: Array, residuals: Array, gaps: Array, drop: float
    ) -> tuple[Array, Array]:
        """Shrinking to the diagonal spoils the rank-one form, so each fold is solved whole."""
        scale = np.sqrt(matrix.diagonal())
        matrix, r, x = matrix / np.outer(scale, scale), residuals / scale, gaps / scale
        distance, left = np.empty((2, len(r)))
        for span in spans(len(r), block_rows(matrix.size, least=1)):
            folds = matrix - shrink(drop * r[span, :, None] * r[span, None, :], self.plan.shrinkage)
            sign, log_det = np.linalg.slogdet(folds)
            left[span] = sign * np.exp(log_det - np.linalg.slogdet(matrix)[1])
            folds[left[span] <= _LEFT_SHARED] = matrix
            distance[span] = (np.linalg.solve(folds, x[span, :, None])[..., 0] * x[span]).sum(
                axis=1
            )
        return distance, left

    @cached_property
    def _raw_inverse(self) -> tuple[Array, Array, float]:
        """1 / diag(W), 0 for idle columns; the inverse of W scaled by it; that inverse's norm."""
        within, varying = self.moments.scatter.sum(axis=0), self.plan.roles.varying
        units = varying / np.where(varying, within.diagonal(), 1)
        inverse = np.linalg.pinv(within * np.outer(*[np.sqrt(units)] * 2), hermitian=True)
        return units, inverse, float(np.linalg.norm(inverse, 2))

    def _keeps_rank(self, residuals: Array, removed: Array) -> Array:
        """A diagonal hides a fold in which a column turns redundant, so look at the raw scatter.

        `removed` is what each row takes from the scatter's diagonal.
        """
        units, inverse, norm = self._raw_inverse
        leverage = removed @ units * norm
        # That upper bound clears nearly every row of large data.
        close = leverage > 0.5
        r = np.copysign(np.sqrt(removed[close] * units), residuals[close])
        leverage[close] = (r @ inverse * r).sum(axis=1)
        return leverage < 1 - 1e-6
