"""A rule's record on labelled rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np

from minrisk.decision.loss import Loss, amounts_in
from minrisk.decision.model import BayesModel, bayes_model
from minrisk.decision.policy import Policy
from minrisk.decision.tally import Tally
from minrisk.decision.training import Baseline, Training
from minrisk.evaluation.calibration import FEW_EVENTS, BinnedPosteriors, Calibration
from minrisk.evaluation.intervals import Interval, mean_cost, z_value
from minrisk.inputs.amounts import refuse_arrays
from minrisk.inputs.cluster import is_lazy, summed
from minrisk.inputs.labels import Label, Priors, encode, prior_array
from minrisk.messages import InputError, Message, listed, warn
from minrisk.methods.weights import checked_weights
from minrisk.numerics import Array
from minrisk.numerics.moments import Moments, class_moments
from minrisk.numerics.sketch import RowAngles, RowSketch

# Only this many of the cheapest fixed actions are compared with a rule.
_MOST_RIVALS = 8


@dataclass(frozen=True, repr=False)
class Evaluation:
    """What a rule decided on labelled rows, and what that cost.

    Attributes
    ----------
    confusion : (K, A) array
        Counts, with the true `classes` in rows and the `actions` in columns: those that
        name classes first, in the same order.
    priors : (K,) array
        The class shares under which `error` and `mean_loss` are averaged.
    error, mean_loss : float
        An action that is not a class, such as reject, is no error. Their confidence intervals are
        `error_interval` and `mean_loss_interval`.
    baseline : Baseline
        The best fixed `action`, its `cost`, and the rule's `saving` with a `saving_interval`.
    calibration : Calibration
        How far the posteriors can be trusted.
    class_errors : (K,) array
        The error rate within each class, with `class_error_intervals` as (K, 2).
    miss_rate, false_alarm_rate : float or None
        Two classes: the errors on the `positive` one and on the other. Each has an `_interval`.
    rows, errors : int
    method : str
        "test", "leave-one-out", "k-fold" or "later rows"; "overlapping" if the model was fitted
        on some of the rows, which makes it look better than it is.
    overlap : float or None
        The share of the rows that the model was fitted on, if there are any.
    training_error, training_errors, wrong_rows, influential_rows
        Filled in only by commands and studies that hold rows out. Rows count from 1.
    priced : bool
        Whether `mean_loss` comes from a loss table, and is not just the error rate.
    """

    classes: tuple[Label, ...]
    actions: tuple[Label, ...]
    confusion: Array
    priors: Array
    level: float
    error: float
    error_interval: Interval
    mean_loss: float
    mean_loss_interval: Interval
    class_errors: Array
    class_error_intervals: Array
    rows: int
    errors: int
    priced: bool
    method: str
    baseline: Baseline
    calibration: Calibration | None = None
    positive: Label = None
    miss_rate: float | None = None
    miss_rate_interval: Interval | None = None
    false_alarm_rate: float | None = None
    false_alarm_rate_interval: Interval | None = None
    overlap: float | None = None
    training_error: float | None = None
    training_errors: int | None = None
    wrong_rows: Array | None = None
    influential_rows: Array | None = None

    @classmethod
    def of(
        cls,
        tally: Tally,
        method: str,
        priors: Priors = None,
        positive: Label = None,
        level: float = 0.95,
        posteriors: BinnedPosteriors | None = None,
    ) -> Self:
        """The rates of a tally, averaged under `priors` if they are given."""
        confusion, policy = tally.counts, tally.policy
        totals = confusion.sum(axis=1)
        shares = prior_array(priors, policy.classes, totals)
        if absent := [policy.classes[k] for k in np.flatnonzero((totals == 0) & (shares > 0))]:
            raise InputError(
                "No row has the class {absent}, so its errors cannot be weighted by its prior.",
                "Add such rows, or leave the priors out.",
                absent=listed(absent),
            )

        # Without priors, the class sizes are as random as the errors.
        strata = (
            _Strata(confusion.reshape(1, -1), np.ones(1))
            if priors is None
            else _Strata(confusion, shares)
        )
        price = _by_row if policy.by_row else _fixed
        mean_loss, interval, baseline = price(tally, strata, shares, level)
        each = [
            mean_cost(row[None], wrong[None], np.ones(1), level)
            for row, wrong in zip(confusion, policy.wrong, strict=True)
        ]
        by_side: tuple[Any, ...] = ()
        if (k := policy.positive(positive)) is not None:
            by_side = (policy.classes[k], *each[k], *each[1 - k])
        side = None if k is None else policy.classes[k]
        # Columns follow the classes, so that the diagonal holds the right decisions.
        places = np.where(policy.right.any(axis=0), policy.right.argmax(axis=0), len(totals))
        order = places.argsort(kind="stable")
        return cls(
            policy.classes,
            tuple(policy.actions[a] for a in order),
            confusion[:, order],
            shares,
            level,
            *strata.mean(policy.wrong, level),
            mean_loss,
            interval,
            np.array([rate for rate, _ in each]),
            np.array([interval for _, interval in each]),
            totals.sum().item(),
            round((confusion * policy.wrong).sum()),
            policy.loss is not None,
            method,
            baseline,
            posteriors.calibration(priors, side, level) if posteriors else None,
            *by_side,
        )

    @property
    def rates(self) -> Array:
        """P(action | class): `confusion` with each row scaled to sum to 1."""
        with np.errstate(invalid="ignore"):
            return self.confusion / self.confusion.sum(axis=1, keepdims=True)

    def __repr__(self) -> str:
        cells = [["truth \\ decision", *self.actions]]
        cells += [[c, *row] for c, row in zip(self.classes, self.confusion.tolist(), strict=True)]
        widths = [max(len(str(cell)) for cell in column) for column in zip(*cells, strict=True)]
        lines = ["  ".join(str(c).rjust(w) for c, w in zip(r, widths, strict=True)) for r in cells]
        for name in ("error", *["mean_loss"] * self.priced, "miss_rate", "false_alarm_rate"):
            if (value := getattr(self, name)) is not None:
                low, high = getattr(self, f"{name}_interval")
                lines.append(f"{name} {value:.4g} ({self.level:.0%}: {low:.4g} to {high:.4g})")
        fixed, (low, high) = self.baseline, self.baseline.saving_interval
        lines.append(
            f"always {fixed.action!r} costs {fixed.cost:.4g}; "
            f"saving {fixed.saving:.4g} ({self.level:.0%}: {low:.4g} to {high:.4g})"
        )
        return "\n".join(lines)


@dataclass(frozen=True)
class _Strata:
    """`counts` of outcomes in independent samples, one a row, which are mixed by `shares`."""

    counts: Array
    shares: Array

    @cached_property
    def _seen(self) -> tuple[Array, ...]:
        return self.counts.nonzero()

    def mean(self, values: Array, level: float) -> tuple[float, Interval]:
        """The mean of the outcomes' `values`."""
        return mean_cost(self.counts, values.reshape(self.counts.shape), self.shares, level)

    def wide_mean(self, values: Array, level: float) -> tuple[float, Interval]:
        """`mean`, with an interval that holds the normal one too.

        Wilson's limits alone lean too far towards a costly outcome that was seen once, and miss
        that gains and losses exclude each other.
        """
        mean, (low, high) = self.mean(values, level)
        values, (stratum, outcome) = values.reshape(self.counts.shape), self._seen
        totals, seen = self.counts.sum(axis=1)[stratum], values[stratum, outcome]
        rates = self.counts[stratum, outcome] / totals
        centred = seen - np.bincount(stratum, rates * seen)[stratum]
        half = z_value(level) * np.sqrt(
            np.square(self.shares[stratum] * centred) @ (rates / totals)
        )
        values = values if self.shares.all() else values[self.shares > 0]
        ends = np.clip([min(low, mean - half), max(high, mean + half)], values.min(), values.max())
        return mean, (float(ends[0]), float(ends[1]))


def _fixed(
    tally: Tally, strata: _Strata, shares: Array, level: float
) -> tuple[float, Interval, Baseline]:
    """The mean loss, its interval and the best fixed action, under one loss table."""
    policy, costs = tally.policy, tally.policy.costs.T
    scarce = policy.loss and tally.counts[costs == costs.max()].sum() < FEW_EVENTS
    mean = strata.wide_mean if scarce else strata.mean
    return *mean(costs, level), _baseline(strata, policy, shares, level)


def _by_row(
    tally: Tally, strata: _Strata, shares: Array, level: float
) -> tuple[float, Interval, Baseline]:
    """`_fixed` for costs that differ by row.

    As in Wilson's interval, each class is given a few errors more than were seen.
    """
    z, sums, used = z_value(level), cast(Array, tally.sums), shares > 0
    rows, shares = tally.counts.sum(axis=1)[used, None], shares[used]
    means, squares, stakes = sums[used].transpose(1, 0, 2) / rows
    mean = shares @ means
    centre = mean if len(strata.shares) == 1 else means  # Class sizes are random, or given.
    spread = np.maximum(squares - 2 * centre * means + centre**2, 0) + z * z * stakes / rows
    half = z * np.sqrt(np.square(shares) @ (spread / rows))
    low, high, best = mean - half, mean + half, int(mean[:-1].argmin())
    if not (tally.policy.fixed_costs < 0).any() and mean[-1] >= 0:
        low[-1] = max(low[-1], 0)
    saving = float(mean[best]), (float(low[:-1].min()), float(high[best]))
    baseline = Baseline(tally.policy.actions[best], float(mean[best] + mean[-1]), *saving)
    return float(mean[-1]), (float(low[-1]), float(high[-1])), baseline


def _baseline(strata: _Strata, policy: Policy, shares: Array, level: float) -> Baseline:
    """The true saving is the least over the fixed actions, and so are the ends of its interval."""
    costs, fixed = np.asfortranarray(policy.costs), policy.costs @ shares
    rivals = fixed.argsort(kind="stable")[:_MOST_RIVALS]
    found = [strata.wide_mean(costs[a][:, None] - costs.T, level) for a in rivals]
    best, (saving, (_, high)) = rivals[0], found[0]
    lows = np.array([interval[0] for _, interval in found])
    # The best of several close actions looks cheaper than it is, so they share the chance to err.
    if (close := int((lows <= high).sum())) > 1:
        close = len(fixed) if close == _MOST_RIVALS else close
        high = strata.wide_mean(costs[best][:, None] - costs.T, 1 - (1 - level) / close)[1][1]
    return Baseline(policy.actions[best], float(fixed[best]), saving, (float(lows.min()), high))


def priced_policy(model: BayesModel, loss: Loss | None) -> Policy:
    """The rule that `model` decides new rows by, priced by `loss`.

    A tuned threshold stays, unless the loss offers more actions than it can choose between.
    """
    policy = model.policy(loss)
    if model.threshold is None or len(policy.actions) != 2:
        return policy
    return Policy(model.classes, model.priors, policy.loss, model.threshold)


@dataclass(frozen=True)
class TestedRows:
    """A model's `tally` on labelled rows, with what tells whether it has seen them. Two add."""

    tally: Tally
    posteriors: BinnedPosteriors
    resemblance: RowAngles | Moments | None

    @classmethod
    def of(
        cls,
        model: BayesModel,
        policy: Policy,
        X: Any,
        y: Any,
        weights: Any = None,
        lazy: bool = False,
    ) -> Self:
        """One batch."""
        rows = model.encoded(X, policy)
        truth, weights = (
            encode(y, len(rows)).codes_in(model.classes),
            checked_weights(weights, len(rows), partition=lazy),
        )
        scores, training, K = model.scores(rows, truth, weights), model.training, len(model.classes)
        seen: RowAngles | Moments | None = None
        if training and training.sketch:
            seen = RowAngles.of(rows.rows, truth, K, training.sketch.units)
        elif training:
            seen = class_moments(rows.rows, truth, K, "diagonal", weights)
        binned = BinnedPosteriors.of(model.classes, scores.posterior(policy), truth, weights)
        return cls(Tally.of(scores, policy), binned, seen)

    def __add__(self, other: "TestedRows") -> "TestedRows":
        seen: Any = self.resemblance
        return TestedRows(
            self.tally + other.tally,
            self.posteriors + other.posteriors,
            seen and seen + other.resemblance,
        )

    def overlap(self, training: Training | None) -> float:
        """The share of these rows that were training rows."""
        if training is None or (seen := self.resemblance) is None:
            return 0.0
        if isinstance(seen, RowAngles):
            return seen.overlap(cast(RowSketch, training.sketch))
        # With no sketch, only the very same counts and means tell.
        known = np.isfinite(seen.mean) & np.isfinite(training.means)
        scale = np.abs(seen.mean) + np.ptp(seen.mean, axis=0)
        alike = np.abs(seen.mean - training.means)[known] <= 1e-9 * scale[known]
        return float(known.any() and alike.all() and np.array_equal(seen.count, training.counts))

    def evaluation(
        self, model: BayesModel, priors: Priors = None, positive: Label = None, level: float = 0.95
    ) -> Evaluation:
        """The result, which is not called a test if the model has seen some of the rows."""
        overlap = self.overlap(model.training)
        result = Evaluation.of(
            self.tally,
            "overlapping" if overlap else "test",
            priors,
            positive,
            level,
            self.posteriors,
        )
        return replace(result, overlap=overlap or None)


def overlap_notes(overlap: float | None) -> list[Message]:
    """Say so if some rows are no test."""
    note = Message(
        "About {share:.0%} of these rows are among the model's training rows, so this is no test,"
        " and its figures flatter the model.",
        "Test on new rows, or validate on the training file alone.",
        share=overlap or 0,
    )
    return [note] if overlap else []


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    loss: Loss | None = None,
    *,
    priors: Priors = None,
    positive: Label = None,
    weights: Any = None,
    level: float = 0.95,
) -> Evaluation:
    """Count a rule's decisions on labelled rows that it was not fitted on.

    Parameters
    ----------
    model : BayesModel, or the result of `fisher`, `neyman_pearson` or `minimax`
    X, y : (n, d) rows and (n,) labels
    loss : Loss, optional
        Prices the decisions, and makes them unless the model has a tuned threshold. By default
        the model's own; with none, every error costs 1.
    priors : mapping of label to probability, optional
        Average under these class shares instead of the sample's. The decisions stay the same.
    positive : label, optional
        The class that can be missed; by default the loss's, the tuned one or the rarer.
    weights : (n,) array, optional
    level : float
        The confidence of the intervals.

    Returns
    -------
    Evaluation
    """
    model = bayes_model(model)
    policy = priced_policy(model, loss)
    if lazy := is_lazy(X):
        refuse_arrays(amounts_in(policy.loss))
    tested = summed(lambda X, y, w, _: TestedRows.of(model, policy, X, y, w, lazy), X, y, weights)
    result = tested.evaluation(model, priors, positive, level)
    warn(overlap_notes(result.overlap))
    return result
