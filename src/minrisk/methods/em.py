"""The E step shared by gaps, mixtures and the t density."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from minrisk.densities.gaussian import LOG_2PI, Gaussian, gaussian_log_density
from minrisk.numerics import Array
from minrisk.numerics.blocks import block_rows, map_lanes, spans
from minrisk.numerics.gaps import Gaps, Marginal, marginal
from minrisk.numerics.moments import MomentKind, Moments, Sums

_FEW_NUMBERS = 2**15


class ClassRows:
    """The rows of one class in blocks, complete rows first, with their gaps found once."""

    def __init__(self, X: Array, weights: Array | None = None) -> None:
        self.X, self.weights = X, np.ones(len(X)) if weights is None else weights
        self.count = float(self.weights.sum())
        incomplete = np.isnan(X).any(axis=1)
        step = block_rows(4 * X.shape[1] + 8)
        groups = (np.flatnonzero(~incomplete), np.flatnonzero(incomplete))
        self.places = [rows[span] for rows in groups for span in spans(len(rows), step)]
        # Column-major blocks let each row's weight run along NumPy's inner loop.
        self.blocks = [np.asfortranarray(X[rows]) for rows in self.places]
        self.gaps = [Gaps.of(block) for block in self.blocks]
        self.block_weights = [self.weights[rows] for rows in self.places]
        self.small = len(X) <= step

    def __reduce__(self) -> tuple[Any, ...]:
        return ClassRows, (self.X, self.weights)

    def __len__(self) -> int:
        return len(self.X)

    def thinned(self, most: int) -> "ClassRows":
        """A seeded sample of at most `most` rows."""
        if len(self) <= most:
            return self
        rows = np.sort(np.random.default_rng(1).choice(len(self), most, replace=False))
        return ClassRows(self.X[rows], self.weights[rows])

    def completed(self, gaussian: Gaussian) -> Array:
        """The rows with conditional means in their gaps."""
        result = self.X.copy()
        for rows, block, gaps in zip(self.places, self.blocks, self.gaps, strict=True):
            if gaps:
                gaps.fill(residuals := block - gaussian.mean, gaussian.covariance)
                result[rows] = np.where(gaps.missing, residuals + gaussian.mean, block)
        return result


@dataclass(frozen=True)
class Expectation:
    """Each component's expected moments, and the mixture's log likelihood.

    With `dof`, rows are weighted as the t density asks, and `measured` keeps their distances.
    """

    moments: Moments
    log_likelihood: float
    measured: list[tuple[Marginal, Array]]


def expect(
    rows: ClassRows,
    parts: Sequence[Gaussian],
    shares: Array | None = None,
    dof: float | None = None,
) -> Expectation:
    """One pass over `rows` under a mixture of `parts`, or under one t density."""
    kind: MomentKind = "diagonal" if parts[0].covariance.diagonal else "full"
    means = np.array([g.mean for g in parts])
    log_shares = np.zeros((1, 1)) if shares is None else np.log(shares)[:, None]
    few = len(rows.blocks) == 1 and len(parts) * rows.X.size <= _FEW_NUMBERS
    if few and kind == "full" and dof is None and rows.gaps[0] is None:
        return _expect_together(rows, parts, means, log_shares)

    def lane(tasks: Iterable[slice]) -> Expectation:
        sums, total, kept = Sums(kind, len(means), means.shape[1], means), 0.0, []
        for i in (i for task in tasks for i in range(len(rows.blocks))[task]):
            block, gaps, weights = rows.blocks[i], rows.gaps[i], rows.block_weights[i]
            residuals = [block - mean for mean in means]
            hidden = [list(gaps.conditionals(g.covariance)) if gaps else [] for g in parts]
            measured = [
                marginal(r, g.covariance, gaps, h)
                for r, g, h in zip(residuals, parts, hidden, strict=True)
            ]
            scores = np.array([gaussian_log_density(m) for m in measured]) + log_shares
            belong, height = _share_out(scores, weights)
            total += height
            for c, (g, m) in enumerate(zip(parts, measured, strict=True)):
                if gaps:
                    sums.second[c] += gaps.hidden_scatter(g.covariance, hidden[c], belong[c])
                if dof is not None:
                    belong[c] *= (dof + m.observed) / (dof + m.distance)
                    kept.append((m, weights))
                sums.add_centred(c, residuals[c], belong[c])
        return Expectation(sums.moments(), float(total), kept)

    lanes = map_lanes(lane, len(rows.blocks), max(1, len(rows.blocks)) if rows.small else 1)
    moments = reduce(operator.add, (part.moments for part in lanes))
    return Expectation(
        replace(moments, rows=moments.count),
        sum(part.log_likelihood for part in lanes),
        [item for part in lanes for item in part.measured],
    )


def _share_out(scores: Array, weights: Array) -> tuple[Array, float]:
    """Each row's weight split among the components, and the log likelihood; overwrites `scores`."""
    top = scores.max(axis=0)
    belong = np.exp(np.subtract(scores, top, out=scores), out=scores)
    density = belong.sum(axis=0)
    belong *= weights / density
    return belong, float(weights @ (top + np.log(density)))


@np.errstate(all="ignore")
def _expect_together(
    rows: ClassRows, parts: Sequence[Gaussian], means: Array, log_shares: Array
) -> Expectation:
    """`expect` for a few complete rows, where calls for each component would cost the most."""
    spreads = [g.covariance for g in parts]
    residuals = rows.blocks[0].T - means[:, :, None]
    white = np.array([cov.whitening for cov in spreads]) @ residuals
    constants = np.array([[cov.log_det + cov.rank * LOG_2PI] for cov in spreads])
    scores = log_shares - (np.einsum("kdn,kdn->kn", white, white) + constants) / 2
    belong, height = _share_out(scores, rows.block_weights[0])
    sums, weighted = Sums("full", len(parts), means.shape[1], means), residuals * belong[:, None]
    sums.count = sums.rows = belong.sum(axis=1)
    sums.first, sums.second = weighted.sum(axis=2), weighted @ residuals.transpose(0, 2, 1)
    return Expectation(sums.moments(), height, [])


def settled(before: Sequence[Gaussian], after: Sequence[Gaussian], tolerance: float) -> bool:
    """Whether no mean or covariance moved by more than `tolerance` of its own spread."""
    for old, new in zip(before, after, strict=True):
        cov = new.covariance
        change = cov.whiten(cov.whiten(new.cov - old.cov).T)
        if max(np.abs(cov.whiten(new.mean - old.mean)).max(), np.abs(change).max()) > tolerance:
            return False
    return True
