"""Gaussian classes from rows with gaps, by EM. Each round is one pass over those rows."""

import operator
from dataclasses import replace
from functools import partial, reduce
from typing import cast

import numpy as np

from minrisk.densities.gaussian import Gaussian
from minrisk.inputs.labels import Label, Labels
from minrisk.inputs.matrix import Schema
from minrisk.inputs.passes import Passes
from minrisk.inputs.sample import Sample
from minrisk.messages import Notice, NoticeKind
from minrisk.methods.acceleration import Accelerator
from minrisk.methods.columns import column_roles, unmeasured_notices
from minrisk.methods.covariances import CovariancePlan, Shape, plan_covariances
from minrisk.methods.em import ClassRows, expect, settled
from minrisk.methods.statistics import ClassStatistics, out_of_range
from minrisk.numerics import Array
from minrisk.numerics.blocks import single_threaded_blas
from minrisk.numerics.moments import MomentKind, Moments, class_moments, class_rows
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


def _incomplete(classes: tuple[Label, ...], batch: Sample) -> list[ClassRows]:
    """For each of `classes`, the numeric columns of its rows that have gaps in them."""
    X = batch.numeric().X if batch.schema.categories else batch.X
    X, y = replace(X, rows=X.array()), Labels(classes, batch.y.codes_in(classes))
    return rows_by_class(Sample(X, y, batch.weights).rows(np.isnan(X.array()).any(axis=1)))


def expected_moments(
    statistics: ClassStatistics, shape: Shape
) -> tuple[ClassStatistics, CovariancePlan, list[Notice]]:
    """The moments that the rows would be expected to have, and the repairs that they need."""
    classes, schema, complete = statistics.classes, statistics.schema, statistics.moments
    incomplete = cast(Passes[Sample], statistics.rows).map(partial(_incomplete, classes))
    # BLAS threads cost far more than they save on so many small calls.
    with incomplete.kept() as gaps, single_threaded_blas():
        observed, hidden, cells, together = gaps.summed(partial(_survey, shape != "naive"))
        moments, unseen = _from_columns(gaps, complete, observed, hidden, schema)
        unmeasured = unseen.max(axis=0)
        plan = _first_plan(moments, complete, schema, shape, unmeasured, together)
        moments, plan, converged = _iterate(gaps, complete, moments, plan)
    notices = [_GAPS(cells=f"{cells:,}", rows=f"{statistics.gaps:,}")]
    notices += unmeasured_notices(unseen, classes, schema)
    if not converged:
        notices.append(_UNSETTLED(n=MAX_ROUNDS))
    filled = replace(statistics, moments=moments, gaps=0, rows=None, unmeasured=unmeasured)
    return filled, plan, notices


def _survey(
    pairs: bool, classes: list[ClassRows]
) -> tuple[tuple[Moments, ...], Array, int, Array | None]:
    """What a batch has and lacks.

    That is each class's `_observed`, the (K, d) weight of its gaps, their number in all, and
    for `pairs` of columns the (K, d, d) number of rows that have both.
    """
    missing = [np.isnan(rows.X) for rows in classes]
    hidden = np.array([rows.weights @ mask for rows, mask in zip(classes, missing, strict=True)])
    seen = ((~mask).astype(np.float32) for mask in missing)
    together = np.array([mask.T @ mask for mask in seen], dtype=np.float64) if pairs else None
    return tuple(map(_observed, classes)), hidden, sum(map(np.count_nonzero, missing)), together


def _first_plan(
    start: Moments,
    complete: Moments,
    schema: Schema,
    shape: Shape,
    unmeasured: Array,
    together: Array | None,
) -> CovariancePlan:
    """The columns to use, and the repairs that are needed from the start."""
    K = len(start.count)
    plan = plan_covariances(start, schema, shape, ddof=0, unmeasured=unmeasured)
    if complete.kind == "full" and complete.rows.sum() > 2 * (schema.size + K):
        # Filled-in gaps hide a column that repeats others; the complete rows still show it.
        present = complete.take(np.flatnonzero(complete.count))
        found, roles = column_roles(present, schema, unmeasured).redundant, plan.roles
        roles = replace(roles, redundant=found & ~roles.constant, flat=roles.flat & ~found)
        plan = replace(plan, roles=roles)
    if together is None:
        return plan
    live = plan.roles.varying
    together, d = together[:, live][:, :, live] + complete.rows[:, None, None], live.sum()
    # Too few rows observe some pair of columns for its covariance to be estimated.
    thin = together.min(axis=(1, 2), initial=np.inf) <= d
    return _repaired(plan, thin, bool(together.sum(axis=0).min(initial=np.inf) < d + K))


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
    gaps: Passes[list[ClassRows]],
    complete: Moments,
    observed: tuple[Moments, ...],
    hidden: Array,
    schema: Schema,
) -> tuple[Moments, Array]:
    """A start from each column alone, and the columns that a class never has."""
    columns = []
    for seen, n, mean, squares in zip(
        observed, complete.count, complete.mean, complete.squares, strict=True
    ):
        counts = np.full(len(mean), n)
        whole = Moments("diagonal", counts, counts, counts, mean[:, None], squares[:, None])
        columns.append(whole + seen)
    overall = reduce(operator.add, columns)
    unseen = np.array([c.count == 0 for c in columns])
    means = np.where(unseen, overall.mean[:, 0], [c.mean[:, 0] for c in columns])
    spreads = [m.scatter[:, 0] / np.maximum(m.count, 1e-300) for m in (overall, *columns)]
    variances = np.where(unseen, spreads[0], spreads[1:])
    moments = complete + gaps.summed(partial(_filled, means, complete.kind))
    if not (finite := np.isfinite(moments.squares).all(axis=0)).all():
        raise out_of_range(schema, np.asarray(~finite))
    hidden = hidden * variances
    hidden = hidden[:, :, None] * np.eye(schema.size) if complete.kind == "full" else hidden
    return replace(moments, scatter=moments.scatter + hidden), unseen


def _filled(means: Array, kind: MomentKind, classes: list[ClassRows]) -> Moments:
    """The moments of a batch with these means in its gaps."""
    codes = np.repeat(np.arange(len(classes)), list(map(len, classes)))
    X, weights = (np.concatenate([getattr(rows, f) for rows in classes]) for f in ("X", "weights"))
    return class_moments(np.where(np.isnan(X), means[codes], X), codes, len(classes), kind, weights)


def _expected(parts: list[Gaussian], classes: list[ClassRows]) -> tuple[Moments, ...]:
    """The E step on one batch."""
    return tuple(expect(rows, [g]).moments for rows, g in zip(classes, parts, strict=True))


def _iterate(
    gaps: Passes[list[ClassRows]], complete: Moments, start: Moments, plan: CovariancePlan
) -> tuple[Moments, CovariancePlan, bool]:
    if plan.shape == "naive":
        return start, plan, True  # Independent columns: the start is the answer.
    moments, parts, live = start, plan.gaussians(start), plan.roles.varying
    accelerator = Accelerator(start, live)
    for turn in track(range(MAX_ROUNDS)):
        expected = gaps.summed(partial(_expected, parts))
        steps = [complete.take(np.array([k])) + each for k, each in enumerate(expected)]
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
                gaps, complete, start, _repaired(plan, collapsing, bool(collapsing.all()))
            )
        if settled(before, parts, 1e-7 if turn < _PATIENCE else 1e-4):
            return moments, plan, True
        if turn < MAX_ROUNDS - 1:
            moments = accelerator.ahead(guess, moments, plan)
            parts = plan.gaussians(moments)
    return moments, plan, settled(before, parts, 1e-3)
