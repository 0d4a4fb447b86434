"""Gaussian log densities of each row under the fit without it, in closed form.

Taking a row of weight w and residual r out of a class of weight n moves the class mean so
that the residual grows by g = n / (n - w), and takes w g r rᵀ out of the scatter.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from minrisk.densities.base import Scorer
from minrisk.densities.gaussian import LOG_2PI, Gaussian
from minrisk.methods.covariances import CovariancePlan, divisors, shrink
from minrisk.numerics import Array
from minrisk.numerics.blocks import block_rows, spans
from minrisk.numerics.moments import Moments, class_rows, repeats, weight_squares

# The share of a determinant that must be left for an update to keep ten digits. Where all
# classes are updated, their differences must survive too, which takes more.
_LEFT_ALONE = 1e-3
_LEFT_SHARED = 0.02


def without_one(moments: Moments, classes: list[int]) -> Moments:
    """The moments with one row fewer counted in each of `classes`, and all else the same."""
    lost = np.bincount(classes, minlength=len(moments.count))
    squares = moments.weight_squares - lost
    return replace(
        moments, count=moments.count - lost, rows=moments.rows - lost, weight_squares=squares
    )


def _rank_one(distance: Array, dot: Array, leverage: Array, drop: Array) -> tuple[Array, Array]:
    """Under Σ - drop · r rᵀ: the squared distance, and the share of |Σ| that is left."""
    left = 1 - drop * leverage
    return distance + drop * dot * dot / left, left


class _Measured:
    """Squared distances from Gaussians, by their fastest scorer."""

    def __init__(self, parts: list[Gaussian]) -> None:
        self.parts = parts
        self.scorer: Scorer = Gaussian.scorer(parts)
        self.peaks = np.array([[g.log_peak] for g in parts])

    def distances(self, block: Array) -> Array:
        return 2 * (self.peaks - self.scorer.absolute(block))


class Downdater:
    """Scores blocks of training rows, and marks those for which the update is unsafe."""

    def __init__(self, moments: Moments, plan: CovariancePlan) -> None:
        self.moments, self.plan = moments, plan
        self.full = _Measured(plan.gaussians(moments))
        self.step = min(self.full.scorer.step, block_rows(4 * len(moments.count)))
        blended = plan.shape != "lda" and (plan.pooling or plan.singular.any())
        self.plain = not (blended or plan.shrinkage or plan.roles.flat.any())
        self._folds: dict[int, tuple[_Measured, _Measured]] = {}
        if plan.shape == "lda":
            self.apart = self.full.distances(moments.mean)

    def __call__(
        self, block: Array, own: Array, weights: Array | None
    ) -> tuple[Array, Array, Array]:
        """(K, m) held-out log densities, how much each row raises its own, and which are unsafe."""
        moments, plan = self.moments, self.plan
        block = block.astype(np.float64, copy=False)
        scores = self.full.scorer.absolute(block)
        at = own.astype(np.intp) * len(own) + np.arange(len(own))
        fitted = scores.take(at)
        w = 1.0 if weights is None else weights
        count = moments.count.take(own)
        unsafe = moments.rows.take(own) - repeats(w) < 2
        unsafe |= self._divisor_without(own, w) < _LEFT_ALONE * count
        grow = count / (count - w)
        if plan.pooled_singular or not (self.plain or weights is None):
            unsafe[:] = True
        elif self.plain and plan.shape != "naive":
            unsafe |= ~self._plain(scores, own, at, w, grow)
        else:
            for k, rows in enumerate(class_rows(own, len(moments.count))):
                if len(rows) and not unsafe[rows].all():
                    method = self._naive if plan.shape == "naive" else self._blended
                    part = scores[:, rows]
                    unsafe[rows] |= ~method(
                        part, k, block[rows], w if weights is None else weights[rows]
                    )
                    scores[:, rows] = part
        return scores, fitted - scores.take(at), unsafe | ~np.isfinite(scores).all(axis=0)

    def _divisor_without(self, own: Array | int, w: Array | float) -> Array:
        """The divisor of a class's scatter once a row of weight `w` has left it."""
        count = self.moments.count.take(own) - w
        squares = self.moments.weight_squares.take(own) - weight_squares(w)
        return count - self.plan.ddof * squares / count

    def _plain(self, scores: Array, own: Array, at: Array, w: Array | float, grow: Array) -> Array:
        """One scatter matrix over one divisor: the fitted model's distances are all it takes."""
        separate, pooled = divisors(self.moments, self.plan.ddof)
        peaks, rank = self.full.peaks, self.full.parts[0].covariance.rank
        peak = peaks.take(own)
        leverage = 2 * (peak - scores.take(at))
        divisor = pooled if self.plan.shape == "lda" else separate.take(own)
        lost = separate.take(own) - self._divisor_without(own, w)
        drop, shrunk = w * grow / divisor, 1 - lost / divisor
        distance, left = _rank_one(grow * grow * leverage, grow * leverage, leverage, drop)
        peak += (rank * np.log(shrunk) - np.log(left)) / 2
        if self.plan.shape == "lda":
            distances = 2 * (peaks - scores)
            dot = (leverage + distances - self.apart.take(own, axis=1)) / 2
            scores[:] = peak - _rank_one(distances, dot, leverage, drop)[0] * (shrunk / 2)
        scores.put(at, peak - distance * shrunk / 2)
        return left > (_LEFT_SHARED if self.plan.shape == "lda" else _LEFT_ALONE)

    def _naive(self, scores: Array, k: int, rows: Array, w: Array | float) -> Array:
        moments, plan = self.moments, self.plan
        used, varying = plan.roles.used, plan.roles.varying
        weight = np.reshape(w, (-1, 1))
        grow = moments.count[k] / (moments.count[k] - weight)
        residuals = rows - moments.mean[k]
        removed = np.square(residuals) * (weight * grow * varying)
        # A column must keep varying in its class, or where it borrows, in all classes.
        scatter = np.where(plan.singular[k], moments.squares.sum(axis=0), moments.squares[k])
        safe = (removed <= (1 - _LEFT_ALONE) * scatter).all(axis=1)
        if moments.kind != "diagonal":
            safe &= self._keeps_rank(residuals, removed)
        fold = without_one(moments, [k])
        base, (own, pooled) = plan.matrices(fold), plan.shares(fold)
        for j in {k, *np.flatnonzero(pooled.any(axis=1)).tolist()}:
            if self.plain:
                variances = (moments.squares[k] - removed) / self._divisor_without(k, weight)
            else:
                variances = base[j] - removed * (pooled[j] + own[j] * (j == k))
            gaps = residuals * grow if j == k else rows - moments.mean[j]
            terms = np.square(gaps) / variances + np.log(variances) + LOG_2PI
            scores[j] = (terms if used.all() else terms[:, used]) @ np.full(used.sum(), -0.5)
        return np.asarray(safe)

    def _fold(self, k: int) -> tuple[_Measured, _Measured]:
        """The classes before the row's own term is taken out, and the same moved to mean k."""
        if (fold := self._folds.get(k)) is None:
            parts = self.plan.gaussians(without_one(self.moments, [k]))
            moved = [Gaussian.of(self.moments.mean[k], g.covariance) for g in parts]
            fold = _Measured(parts), _Measured(moved)
            if len(parts) * parts[0].covariance.values.size * len(self._folds) < 2**22:
                self._folds[k] = fold
        return fold

    def _blended(self, scores: Array, k: int, rows: Array, _: Array | float) -> Array:
        """Every class that borrows from the pooled scatter loses a part of the row."""
        base, moved = self._fold(k)
        mean, n = self.moments.mean[k], self.moments.count[k]
        own, pooled = self.plan.shares(without_one(self.moments, [k]))
        grow = n / (n - 1)
        drop = (grow * (pooled + own * (np.arange(len(own)) == k)))[:, None]
        distances, leverage = base.distances(rows), moved.distances(rows)
        dot = (leverage + distances - base.distances(mean[None])) / 2
        distances[k], dot[k] = grow * grow * leverage[k], grow * leverage[k]
        if self.plan.shrinkage:
            left = np.ones_like(distances)
            for j in np.flatnonzero(drop):
                gaps = (rows - mean) * grow if j == k else rows - base.parts[j].mean
                distances[j], left[j] = self._shrunk(base.parts[j], rows - mean, gaps, drop[j, 0])
        else:
            distances, left = _rank_one(distances, dot, leverage, drop)
        scores[:] = base.peaks - (distances + np.log(left)) / 2
        safe = (left > _LEFT_SHARED).all(axis=0)
        if self.plan.shrinkage:
            safe &= self._keeps_rank(rows - mean, grow * np.square(rows - mean))
        return np.asarray(safe)

    def _shrunk(
        self, base: Gaussian, residuals: Array, gaps: Array, drop: float
    ) -> tuple[Array, Array]:
        """Shrinking to the diagonal spoils the rank-one form, so each fold is solved whole."""
        used = base.covariance.used
        scale = base.sd[used]
        matrix = base.cov[np.ix_(used, used)] / np.outer(scale, scale)
        r, x = (residuals * self.plan.roles.varying)[:, used] / scale, gaps[:, used] / scale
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
