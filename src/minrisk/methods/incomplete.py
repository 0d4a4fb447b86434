"""Gaussian classes from rows with gaps, by EM."""

import operator
from dataclasses import replace
from functools import reduce

import numpy as np

from minrisk.inputs.matrix import Encoded
from minrisk.inputs.sample import Sample
from minrisk.messages import Notice, NoticeKind
from minrisk.methods.acceleration import Accelerator
from minrisk.methods.columns import column_roles, unmeasured_notices
from minrisk.methods.covariances import CovariancePlan, Shape, plan_covariances
from minrisk.methods.em import ClassRows, expect, settled
from minrisk.methods.statistics import ClassStatistics
from minrisk.numerics import Array
from minrisk.numerics.blocks import single_threaded_blas
from minrisk.numerics.moments import Moments, class_rows
from minrisk.progress import track

MAX_ROUNDS = 500
# After this many rounds, a step that is far below the sampling error is small enough.
_PATIENCE = 80

# A column that keeps less than this share of its variance, given the others, is collapsing.
_COLLAPSE = 1e-7
_GAPS = NoticeKind(
    "gaps", "{cells} missing cell(s) in {rows} row(s) are handled by EM; no row is dropped."
)
_UNSETTLED = NoticeKind("unsettled", "EM was still moving after {n} rounds.", serious=True)


def rows_by_class(sample: Sample) -> list[ClassRows]:
    """Each class's rows, ready for EM."""
    X, weights = sample.X.array(), sample.weights
    members = class_rows(sample.y.codes, len(sample.classes))
    return [ClassRows(X[rows], None if weights is None else weights[rows]) for rows in members]


def expected_moments(
    statistics: ClassStatistics, shape: Shape
) -> tuple[ClassStatistics, CovariancePlan, list[Notice]]:
    """The moments that the rows would be expected to have, and the repairs that they need."""
    sample, complete = statistics.incomplete(), statistics.moments
    X, K = sample.X.array(), len(sample.classes)
    missing = np.isnan(X)
    classes = rows_by_class(sample)
    moments, unseen = _from_columns(sample, classes, complete)
    unmeasured = unseen.max(axis=0)
    plan = plan_covariances(moments, sample.schema, shape, ddof=0, unmeasured=unmeasured)
    if complete.kind == "full" and complete.rows.sum() > 2 * (X.shape[1] + K):
        # Filled-in gaps hide a column that repeats others; the complete rows still show it.
        present = complete.take(np.flatnonzero(complete.count))
        found, roles = column_roles(present, sample.schema, unmeasured).redundant, plan.roles
        roles = replace(roles, redundant=found & ~roles.constant, flat=roles.flat & ~found)
        plan = replace(plan, roles=roles)
    if shape != "naive":
        seen = [(~np.isnan(rows.X[:, plan.roles.varying])).astype(np.float32) for rows in classes]
        together = np.array([mask.T @ mask for mask in seen]) + complete.rows[:, None, None]
        d = together.shape[1]
        # Too few rows observe some pair of columns for its covariance to be estimated.
        thin = together.min(axis=(1, 2), initial=np.inf) <= d
        pooled_thin = together.sum(axis=0).min(initial=np.inf) < d + K
        plan = _repaired(plan, thin, bool(pooled_thin))
    with single_threaded_blas():  # Its threads cost far more than they save on so many small calls.
        moments, plan, converged = _iterate(classes, complete, moments, plan)
    notices = [_GAPS(cells=f"{missing.sum():,}", rows=f"{len(X):,}")]
    notices += unmeasured_notices(unseen, sample.classes, sample.schema)
    if not converged:
        notices.append(_UNSETTLED(n=MAX_ROUNDS))
    return replace(statistics, moments=moments, gaps=(), unmeasured=unmeasured), plan, notices


def _repaired(plan: CovariancePlan, classes: Array, pooled: bool) -> CovariancePlan:
    singular = plan.singular | (classes & (plan.shape == "qda"))
    return replace(plan, singular=singular, pooled_singular=plan.pooled_singular or pooled)


def _observed(rows: ClassRows) -> Moments:
    """The moments of each column's observed values, with every column as a class of its own."""
    X, weights = np.vstack([rows.X, np.full(rows.X.shape[1], np.nan)]), np.append(rows.weights, 0)
    seen = ~np.isnan(X)
    count = weights @ seen
    pivot = np.nan_to_num(X[seen.argmax(axis=0), np.arange(X.shape[1])])
    shifted = np.where(seen, X - pivot, 0)
    mean = weights @ shifted / np.where(count > 0, count, 1)
    squares = weights @ np.square((shifted - mean) * seen)
    return Moments("diagonal", count, count, count, (pivot + mean)[:, None], squares[:, None])


def _from_columns(
    sample: Sample, classes: list[ClassRows], complete: Moments
) -> tuple[Moments, Array]:
    """A start from each column alone, and the columns that a class never has."""
    X, columns = sample.X.array(), []
    for rows, n, mean, squares in zip(
        classes, complete.count, complete.mean, complete.squares, strict=True
    ):
        counts = np.full(len(mean), n)
        whole = Moments("diagonal", counts, counts, counts, mean[:, None], squares[:, None])
        columns.append(whole + _observed(rows))
    overall = reduce(operator.add, columns)
    unseen = np.array([c.count == 0 for c in columns])
    means = np.where(unseen, overall.mean[:, 0], [c.mean[:, 0] for c in columns])
    spreads = [m.scatter[:, 0] / np.maximum(m.count, 1e-300) for m in (overall, *columns)]
    variances = np.where(unseen, spreads[0], spreads[1:])
    filled = Encoded(np.where(np.isnan(X), means[sample.y.codes], X), sample.schema)
    moments = complete + ClassStatistics.of(replace(sample, X=filled), complete.kind).moments
    hidden = np.array([rows.weights @ np.isnan(rows.X) for rows in classes]) * variances
    hidden = hidden[:, :, None] * np.eye(X.shape[1]) if complete.kind == "full" else hidden
    return replace(moments, scatter=moments.scatter + hidden), unseen


def _iterate(
    classes: list[ClassRows], complete: Moments, start: Moments, plan: CovariancePlan
) -> tuple[Moments, CovariancePlan, bool]:
    if plan.shape == "naive":
        return start, plan, True  # Independent columns: the start is the answer.
    moments, parts, live = start, plan.gaussians(start), plan.roles.varying
    accelerator = Accelerator(start, live)
    for turn in track(range(MAX_ROUNDS)):
        steps = [
            complete.take(np.array([k])) + expect(rows, [g]).moments
            for k, (rows, g) in enumerate(zip(classes, parts, strict=True))
        ]
        mean, scatter = (
            np.concatenate([getattr(m, f) for m in steps]) for f in ("mean", "scatter")
        )
        # Constant and flat columns are known exactly, so EM has nothing to add to them.
        mean, scatter = (
            np.where(live, mean, start.mean),
            np.where(np.outer(live, live), scatter, start.scatter),
        )
        guess, moments = moments, replace(start, mean=mean, scatter=scatter)
        before, parts = parts, plan.gaussians(moments)
        left = [
            (g.covariance.whitening.diagonal() * g.sd)[live].max(initial=1) ** -2 for g in parts
        ]
        collapsing = np.array(left) < _COLLAPSE
        if turn == _PATIENCE and plan.shape == "qda":
            # With so few complete rows the likelihood has no bound, and EM creeps toward that.
            moving = [not settled([a], [b], 1e-5) for a, b in zip(before, parts, strict=True)]
            collapsing |= moving & (complete.rows <= live.sum())
        collapsing &= ~plan.singular
        if collapsing.any() and not (collapsing.all() and plan.pooled_singular):
            return _iterate(
                classes, complete, start, _repaired(plan, collapsing, bool(collapsing.all()))
            )
        if settled(before, parts, 1e-7 if turn < _PATIENCE else 1e-4):
            return moments, plan, True
        if turn < MAX_ROUNDS - 1:
            moments = accelerator.ahead(guess, moments, plan)
            parts = plan.gaussians(moments)
    return moments, plan, settled(before, parts, 1e-3)
