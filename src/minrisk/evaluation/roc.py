"""The ROC curve, and the way from costs to a threshold and back."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.decision.docstrings import documented
from minrisk.decision.loss import Loss
from minrisk.evaluation.cuts import rates_at_cuts, weighted_rates
from minrisk.evaluation.intervals import (
    Interval,
    allowed_errors,
    effective_rows,
    rows_needed,
    wilson,
    z_value,
)
from minrisk.inputs.labels import Label, encode, position, prior_array
from minrisk.inputs.values import number
from minrisk.messages import InputError, Message, listed, warn
from minrisk.methods.weights import checked_weights
from minrisk.numerics import Array
from minrisk.numerics.logs import first_best

Prior = float | Mapping[Label, float] | None
"""The positive's share, or both classes' priors by label."""


@dataclass(frozen=True)
class OperatingPoint:
    """A cut of the scores: decide `positive` above `threshold`.

    Attributes
    ----------
    threshold : float
        Half-way between the scores on either side of the cut.
    fpr, tpr : float
    risk : float
        The mean loss here, for the costs `miss` and `false_alarm` at the positive's `prior`.
    cost_ratio_range : (float, float) or None
        The values of miss / false_alarm for which no other cut is cheaper. None for a point
        under the convex hull, which no costs choose.
    bayes_threshold, bayes_probability : float
        Where those costs would cut if the scores were true log odds, or probabilities.
    held_out_risk : float or None
        For a tuned threshold: the mean loss on rows that had no part in choosing it. `risk` is
        the least of many cuts, and so too low.
    """

    positive: Label
    negative: Label
    threshold: float
    fpr: float
    tpr: float
    risk: float
    miss: float
    false_alarm: float
    prior: float
    cost_ratio_range: Interval | None
    bayes_threshold: float
    bayes_probability: float
    held_out_risk: float | None = None

    @property
    def expected_risk(self) -> float:
        """The mean loss to expect of new rows."""
        return self.risk if self.held_out_risk is None else self.held_out_risk

    @property
    def loss(self) -> Loss:
        """A loss table for which this point is the best; a false alarm costs 1."""
        if self.cost_ratio_range is None:
            raise InputError(
                "No costs choose this point, because it lies under the ROC convex hull.",
                "Pick a point of curve.hull, or use Loss.from_threshold.",
            )
        miss = _inside(self.cost_ratio_range)
        return Loss.binary(positive=self.positive, negative=self.negative, miss=miss, false_alarm=1)


@dataclass(frozen=True, repr=False)
class Roc:
    """The rates at every cut: a row is decided positive if its score ≥ the threshold.

    The first point, (0, 0), decides no row positive. `score_prior` is the positive's prior
    that is built into the scores, where that is known. `independent` is how many
    independent negatives and positives the rows are worth, if they are weighted or grouped.
    """

    positive: Label
    negative: Label
    thresholds: Array
    fpr: Array
    tpr: Array
    positives: float
    negatives: float
    score_prior: float | None = None
    independent: tuple[float, float] | None = None

    @cached_property
    def auc(self) -> float:
        """The chance that a positive outscores a negative; a tie counts half."""
        widths = np.diff(self.fpr)
        return float(widths @ self.tpr[1:] + widths @ self.tpr[:-1]) / 2

    @documented("Interval")
    def auc_interval(self, level: float = 0.95) -> Interval:
        """Wilson's interval for the AUC, at DeLong's variance. It keeps a width at an AUC of 1."""
        sizes = np.array([self.negatives, self.positives])
        beating = (self.tpr[1:] + self.tpr[:-1]) / 2
        beaten = 1 - (self.fpr[1:] + self.fpr[:-1]) / 2
        spreads = np.array(
            [
                np.diff(self.fpr) @ np.square(beating - self.auc),
                np.diff(self.tpr) @ np.square(beaten - self.auc),
            ]
        )
        # Each class's variance, as a share of the most that it can be. Few rows out of order
        # say little about it, so one more row is counted at that most.
        shares = (sizes * spreads + 1) / (sizes * self.auc * (1 - self.auc) + 1)
        rows = max(1 / (shares / sizes).sum(), sizes.min())
        low, high = np.clip(wilson(np.array(self.auc * rows), rows, z_value(level)), 0, 1)
        return float(min(low, self.auc)), float(max(high, self.auc))

    @cached_property
    def hull(self) -> Array:
        """The indices of the convex hull's corners: the only cuts that costs can choose."""
        # Only where the curve turns right after rising can it have a corner.
        turns = (self.tpr[1:-1] > self.tpr[:-2]) & (self.fpr[2:] > self.fpr[1:-1])
        index = np.concatenate([[0], np.flatnonzero(turns) + 1, [len(self.fpr) - 1]])
        counts = self._counts(index)
        while True:  # Dropping the points that lie below their neighbours' chord bares others.
            run, rise = np.diff(counts)
            bends = np.concatenate([[True], rise[:-1] * run[1:] > rise[1:] * run[:-1], [True]])
            if bends.all():
                return index
            index, counts = index[bends], counts[:, bends]

    def _counts(self, index: Array) -> Array:
        # Whole counts make the tests for points on a straight line exact.
        counts = np.array([self.fpr[index] * self.negatives, self.tpr[index] * self.positives])
        return np.rint(counts) if np.allclose(counts, np.rint(counts), 1e-12, 0) else counts

    @documented("two (m,) arrays")
    def cost_curve(self) -> tuple[Array, Array]:
        """Drummond and Holte's lower envelope: probability cost, and normalised expected cost."""
        fpr, tpr = self.fpr[self.hull], self.tpr[self.hull]
        x = np.diff(fpr) / (np.diff(fpr) + np.diff(tpr))
        x, first = np.unique(np.concatenate([[0], x, [1]]), return_index=True)
        corner = np.minimum(first, len(fpr) - 1)
        return x, x * (1 - tpr[corner]) + (1 - x) * fpr[corner]

    @documented("OperatingPoint")
    def best(self, *, miss: float, false_alarm: float, prior: Prior = None) -> OperatingPoint:
        """The threshold of least mean loss under these two costs."""
        miss, false_alarm = number(miss, "miss", 0), number(false_alarm, "false_alarm", 0)
        if not miss + false_alarm:
            raise InputError(
                "`miss` and `false_alarm` are both 0.", "Give at least one cost above 0."
            )
        share, hull = self._prior(prior), self.hull
        risks = share * miss * (1 - self.tpr[hull]) + (1 - share) * false_alarm * self.fpr[hull]
        index = hull[first_best(-risks[:, None], relative=True)[0]]
        return self.point(int(index), share, (miss, false_alarm))

    def capped(
        self,
        *,
        false_alarm_rate: float | None = None,
        miss_rate: float | None = None,
        prior: Prior = None,
        level: float = 0.95,
    ) -> OperatingPoint:
        """The best cut whose false-alarm rate, or whose miss rate, stays under a cap on new rows.

        If there are too few rows to promise that, it warns, and gives the best cut that makes no
        error of that kind on these rows.

        Parameters
        ----------
        false_alarm_rate, miss_rate : float
            One of them: the most that is allowed, from 0 to 1.
        prior : float, optional
        level : float
            The confidence that the cap holds. With 0, it holds for these rows only.

        Returns
        -------
        OperatingPoint
        """
        if (false_alarm_rate is None) == (miss_rate is None):
            raise InputError(
                "There is no cap, or there are two.",
                "Give one cap: `false_alarm_rate` or `miss_rate`.",
            )
        if miss_rate is None:
            cap = self._safe(number(false_alarm_rate, "false_alarm_rate", 0, 1), 0, level) + 1e-14
            index = self.tpr.searchsorted(self.tpr[self.fpr.searchsorted(cap, "right") - 1])
        else:
            floor = 1 - self._safe(number(miss_rate, "miss_rate", 0, 1), 1, level) - 1e-14
            index = self.fpr.searchsorted(self.fpr[self.tpr.searchsorted(floor)], "right") - 1
        return self.point(int(index), prior)

    def _safe(self, cap: float, side: int, level: float) -> float:
        """The rate on the negatives (`side` 0) or positives that keeps the true one under `cap`."""
        if level == 0 or cap == 1:
            return cap
        level = number(level, "level", 0, 1, ends=False)
        rows = int((self.independent or (self.negatives, self.positives))[side] + 1e-6)
        if (errors := allowed_errors(rows, cap, level)) >= 0:
            return errors / rows
        short = Message(
            "A cap of {cap:g} needs {needed:,} independent rows of {label} to hold on new rows with"
            " {level:.0%} confidence, and there are {rows:,}. The threshold makes no such error on"
            " these rows, which promises only a rate under {reached:.3g}.",
            "Add rows of that class, or raise the cap.",
            cap=cap,
            needed=rows_needed(cap, level) if cap else math.inf,
            label=listed([(self.negative, self.positive)[side]]),
            level=level,
            rows=rows,
            reached=1 - (1 - level) ** (1 / max(rows, 1)),
        )
        warn([short], depth=1)
        return 0.0

    def at(self, threshold: float, *, prior: Prior = None) -> OperatingPoint:
        """The point that deciding positive at scores ≥ `threshold` gives.

        Parameters
        ----------
        threshold : float
        prior : float, optional

        Returns
        -------
        OperatingPoint
        """
        if math.isnan(threshold):
            raise InputError("The threshold is NaN.", "Give a number.")
        return self.point(int(np.count_nonzero(self.thresholds[1:] >= threshold)), prior)

    def nearest(self, *, fpr: float, tpr: float, prior: Prior = None) -> OperatingPoint:
        """The corner of the convex hull nearest to a wanted operating point.

        Parameters
        ----------
        fpr, tpr : float
        prior : float, optional

        Returns
        -------
        OperatingPoint
        """
        fpr, tpr = number(fpr, "fpr", 0, 1), number(tpr, "tpr", 0, 1)
        distances = np.hypot(self.fpr[self.hull] - fpr, self.tpr[self.hull] - tpr)
        return self.point(int(self.hull[distances.argmin()]), prior)

    def point(
        self, index: int, prior: Prior = None, costs: tuple[float, float] | None = None
    ) -> OperatingPoint:
        """The point at `index` on the curve, priced by `costs` or by costs that make it the best.

        Parameters
        ----------
        index : int
        prior : float, optional
        costs : (miss, false_alarm), optional

        Returns
        -------
        OperatingPoint
        """
        share, fpr, tpr = self._prior(prior), float(self.fpr[index]), float(self.tpr[index])
        ratios = self._cost_ratios(index, share)
        miss, false_alarm = costs or (_inside(ratios) if ratios else 1.0, 1.0)
        with np.errstate(divide="ignore"):
            bayes = float(np.log(false_alarm) - np.log(miss))
        bayes += _logit(self.score_prior or self._prior(None)) - _logit(share)
        risk = share * miss * (1 - tpr) + (1 - share) * false_alarm * fpr
        return OperatingPoint(
            *(self.positive, self.negative, self._between(index), fpr, tpr, risk),
            *(miss, false_alarm, share, ratios, bayes, (1 + math.tanh(bayes / 2)) / 2),
        )

    def _prior(self, prior: Prior) -> float:
        if prior is None:
            return self.positives / (self.positives + self.negatives)
        if isinstance(prior, Mapping):
            prior = float(prior_array(prior, (self.positive, self.negative))[0])
        return number(prior, "prior", 0, 1, ends=False)

    def _between(self, index: int) -> float:
        if index in (0, len(self.thresholds) - 1):
            return -math.inf if index else math.inf
        high, low = self.thresholds[index : index + 2].tolist()
        if math.isinf(high) and math.isinf(low):
            return 0.0
        if math.isinf(high) or math.isinf(low):
            return low + 1 + abs(low) if math.isinf(high) else high - 1 - abs(high)
        return min(low / 2 + high / 2, math.nextafter(high, low))

    def _cost_ratios(self, index: int, prior: float) -> Interval | None:
        run, rise = np.diff(self._counts(self.hull))
        with np.errstate(divide="ignore"):
            steps = (1 - prior) / prior * (run / self.negatives) / (rise / self.positives)
        ratios = [0.0, *steps.tolist(), math.inf]
        after = int(self.hull.searchsorted(index))
        if self.hull[after] == index:
            return ratios[after], ratios[after + 1]
        [[across], [up]] = np.diff(self._counts(np.array([index, self.hull[after]])))
        on_edge = across * rise[after - 1] == up * run[after - 1]
        return (ratios[after], ratios[after]) if on_edge else None

    def __repr__(self) -> str:
        sizes = f"{self.positives} {self.positive!r} against {self.negatives} {self.negative!r}"
        return f"<Roc: AUC {self.auc:.6g}, {sizes}>"


def _logit(p: float) -> float:
    return math.log(p / (1 - p))


def _inside(ratios: Interval) -> float:
    low, high = ratios
    if math.isinf(high):
        return min(2 * low, 1e300) or 1.0
    return math.sqrt(low * high) or high / 2


def roc(
    y: Any, scores: Any, *, positive: Label, weights: Any = None, score_prior: float | None = None
) -> Roc:
    """The exact ROC curve of any classifier's scores.

    Parameters
    ----------
    y : (n,) labels
        Every label but `positive` counts as negative.
    scores : (n,) array
        Higher means more likely positive; ±inf is allowed. For a `BayesModel` pass
        ``model.log_odds(X, positive=...)``: posteriors round to 0 and 1, and then tie.
    positive : label
    weights : (n,) array, optional
        How many times each row counts.
    score_prior : float, optional
        The positive's prior in the model that made the scores; by default the sample's share.
        Only the theoretical Bayes threshold uses it.

    Returns
    -------
    Roc

    Examples
    --------
    >>> curve = roc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], positive=1)
    >>> curve.auc, curve.best(miss=5, false_alarm=1).tpr
    (0.75, 1.0)
    """
    try:
        values = np.asarray(scores, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(
            "scores must be numbers, one per row.", "Give the labels first, then the scores."
        ) from None
    values = values[:, 0] if values.shape[1:] == (1,) else values
    if values.ndim != 1:
        raise InputError(
            "scores has shape {shape}.", "Give the positive's column alone.", shape=values.shape
        )
    labels = encode(y, len(values))
    if len(labels.classes) == len(values) > 3:
        raise InputError("Every row has its own label.", "Give the labels first, then the scores.")
    k = position(positive, labels.classes, "positive")
    marked = labels.codes == k
    weights = checked_weights(weights, len(values))
    positives = int(np.count_nonzero(marked))
    sizes = [len(values) - positives, positives]
    if weights is not None:
        sizes = np.bincount(marked, weights, 2).tolist()
    if not all(sizes):
        raise InputError(
            "A ROC curve needs rows of {positive} and of another class.",
            "Add rows of the class that is absent.",
            positive=listed([positive]),
        )
    if np.isnan(values.max()):
        raise InputError(
            "The score of row {row} is NaN.", "Drop the row.", row=np.isnan(values).argmax() + 1
        )
    negative = labels.classes[1 - k] if len(labels.classes) == 2 else f"not {labels.classes[k]}"
    if score_prior is not None:
        number(score_prior, "score_prior", 0, 1, ends=False)
    curve = (
        rates_at_cuts(values, marked)
        if weights is None
        else weighted_rates(values, marked, weights)
    )
    independent = (
        None
        if weights is None
        else (effective_rows(weights[~marked]), effective_rows(weights[marked]))
    )
    return Roc(labels.classes[k], negative, *curve, sizes[1], sizes[0], score_prior, independent)
