"""Leave-one-out scores of Gaussians that were fitted on more columns than rows.

Each covariance is then a diagonal plus Fᵀ F, where F has no more rows than the data. By Woodbury's
identity a fold costs n² d, where a refit costs d³.
"""

from functools import partial

import numpy as np

from minrisk.densities.gaussian import LOG_2PI
from minrisk.evaluation.downdates import LEFT_ALONE, Downdater, rank_one, without_one
from minrisk.methods.covariances import CovariancePlan
from minrisk.numerics import Array
from minrisk.numerics.blocks import each_block, spans
from minrisk.numerics.moments import Moments
from minrisk.numerics.rank import full_rank_factor, resolution
from minrisk.progress import track

# A row holds one of few directions, so little of a determinant is left without it.
_LEFT = 1e-5
_ROWS_A_TURN = 32


def downdater_for(moments: Moments, plan: CovariancePlan) -> "Downdater | WideDowndater":
    """What scores training rows under the fit without each, by the closed form that suits."""
    wide = moments.rows.sum() - len(moments.rows) < plan.roles.varying.sum()
    suits = wide and plan.shape != "naive" and (plan.pooled_singular or plan.shrinkage)
    return WideDowndater(moments, plan) if suits else Downdater(moments, plan)


def _factor(scatter: Array) -> Array:
    """F with Fᵀ F = `scatter`, and as few rows as its rank."""
    from scipy.linalg import lapack

    scale = np.sqrt(np.where(scatter.diagonal() > 0, scatter.diagonal(), 1))
    upper, order, rank, _ = lapack.dpstrf((scatter / scale / scale[:, None]).T, overwrite_a=True)
    return np.triu(upper[:rank])[:, order.argsort()] * scale


class WideDowndater:
    """Scores blocks of training rows, and marks those for which the update is unsafe."""

    step = 2**12  # A row is work enough for a thread, so a block shares out its own rows.

    def __init__(self, moments: Moments, plan: CovariancePlan) -> None:
        self.moments, self.plan, self.live = moments, plan, plan.roles.varying
        scatters = moments.scatter if plan.shape == "qda" else [moments.scatter.sum(axis=0)]
        factors = [_factor(scatter[np.ix_(self.live, self.live)]) for scatter in scatters]
        self.factor = np.vstack(factors)
        self.owner = np.repeat(np.arange(len(factors)), list(map(len, factors)))
        self.squares = np.array([scatter.diagonal()[self.live] for scatter in scatters])
        self.structure = _Structure(moments, plan.roles.used, len(self.factor))

    def __call__(
        self, block: Array, own: Array, weights: Array | None
    ) -> tuple[Array, Array, Array]:
        """(K, m) held-out log densities, how much each row raises its own, and which are unsafe."""
        block, m = block.astype(np.float64), len(own)
        scores = np.full((len(self.moments.count), m), np.nan)
        if weights is not None:
            return scores, scores[0], np.ones(m, dtype=bool)

        def leave_out(first: int, span: slice) -> None:
            for i in range(first + span.start, first + span.stop):
                if self.moments.rows[own[i]] > 2 and self.structure.survives(block[i]):
                    scores[:, i] = self._scores(block[i : i + 1], own[i])[:, 0]

        for some in track(turns := spans(m, _ROWS_A_TURN), len(turns)):
            each_block(partial(leave_out, some.start), len(own[some]), 1)
        sway = (self._scores(block) - scores)[own, np.arange(m)]
        return scores, sway, ~np.isfinite(scores).all(axis=0)

    def _scores(self, rows: Array, k: int | None = None) -> Array:
        """(K, m) log densities of `rows`; given its class `k`, those of one row without itself."""
        from scipy.linalg import solve_triangular

        plan, live, moments = self.plan, self.live, self.moments
        gaps, squares = rows - moments.mean[:, None], self.squares.copy()
        lost, holder = np.zeros(live.sum()), 0 if k is None or plan.shape == "lda" else k
        if k is not None:
            grow = moments.count[k] / (moments.count[k] - 1)
            lost, moments = gaps[k, 0, live] * np.sqrt(grow), without_one(moments, [k])
            gaps[k] *= grow
            squares[holder] -= np.square(lost)
            # The plan changes if a column stops varying: in all classes, or with shrinkage in one.
            now, before = (
                s[holder] if plan.shrinkage else s.sum(0) for s in (squares, self.squares)
            )
            if (now < LEFT_ALONE * before).any():
                return np.full(gaps.shape[:2], np.nan)
        (own, pooled), repair = plan.shares(moments), plan.pooled_repair(moments)
        variance = plan.roles.flat_variance[flat := plan.roles.flat]
        terms = (np.square(gaps[..., flat]) / variance + np.log(variance)).sum(axis=2)
        groups = np.arange(len(own)).reshape(len(squares), -1)  # The classes of each covariance.
        for j, members in enumerate(groups):
            shares = own[j] * (np.arange(len(squares)) == j) + pooled[j] * (1 - repair)
            diagonal = (plan.shrinkage * shares + pooled[j] * repair) @ squares
            shares *= 1 - plan.shrinkage
            if j == 0 or plan.shrinkage:  # Otherwise the diagonals differ by a factor alone.
                unit, first = self.factor * diagonal**-0.5, diagonal[0]
                gram = unit @ unit.T
            root = np.sqrt(shares[self.owner] * first / diagonal[0])
            lower = np.linalg.cholesky(gram * root * root[:, None] + np.eye(len(gram)))
            x = np.vstack([lost, *gaps[members][..., live]]) / np.sqrt(diagonal)
            inside = solve_triangular(lower, root[:, None] * (unit @ x.T), lower=True)
            lengths = np.square(x).sum(axis=1) - np.square(inside).sum(axis=0)
            dots = x[1:] @ x[0] - inside[:, 0] @ inside[:, 1:]
            distances, left = rank_one(lengths[1:], dots, lengths[0], shares[holder])
            log_det = np.log(diagonal).sum() + 2 * np.log(lower.diagonal()).sum()
            terms[members] += distances.reshape(len(members), -1) + log_det
            terms[members] += np.log(left) if left > _LEFT else np.nan
        return -(terms + plan.roles.used.sum() * LOG_2PI) / 2


class _Structure:
    """Whether the same columns are redundant without a row, by the tests of `column_roles`."""

    def __init__(self, moments: Moments, used: Array, rank: int) -> None:
        total = moments.scatter.sum(axis=0) + moments.between
        n, self.centre, self.used = round(moments.count.sum()), moments.centre, used
        self.grow, self.squares = n / (n - 1), total.diagonal()[used]
        # By the `rank` of the scatter within the classes, only so many rows are distinct.
        n = min(n, rank + len(moments.count))
        # A fold judges combinations among its first n - 2 columns, and past them only copies.
        first = np.flatnonzero(used)[: n - 1]
        self.first = first[: n - 2]
        noise = n * resolution(self.centre[self.first])
        self.whitening = full_rank_factor(total[np.ix_(self.first, self.first)], noise)
        if len(first) == n - 1 and not used[first[max(n - 3, 0)] : first[-1]].all():
            self.whitening = None  # A column that is redundant here lies past a fold's reach.
        self.probe = np.random.default_rng(0).normal(size=used.sum()) / np.sqrt(self.squares)
        self.echo = total[np.ix_(used, used)] @ self.probe

    def survives(self, row: Array) -> bool:
        """Whether the first columns stay independent, and no two columns become copies."""
        lost = (row - self.centre) * np.sqrt(self.grow)
        if self.whitening is None or np.square(self.whitening @ lost[self.first]).sum() > 1 - 1e-10:
            return False
        lost = lost[self.used]
        # Once scaled, copies have the same covariance with any mixture of the columns.
        echo = (self.echo - lost * (lost @ self.probe)) / np.sqrt(self.squares - np.square(lost))
        sizes = np.sort(np.abs(echo))
        return bool((np.diff(sizes) > 1e-12 * sizes[-1]).all())
