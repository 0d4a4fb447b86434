"""Choose a two-class threshold on held-out scores."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.decision.policy import positive_index
from minrisk.evaluation.held_out import HeldOut
from minrisk.evaluation.intervals import effective_rows
from minrisk.evaluation.roc import OperatingPoint, Roc, roc
from minrisk.evaluation.validation import hold_out
from minrisk.inputs.labels import Label, Priors, position
from minrisk.inputs.matrix import Categorical
from minrisk.inputs.sample import Sample
from minrisk.messages import InputError
from minrisk.methods.auto import Auto
from minrisk.methods.base import Learner
from minrisk.methods.copies import copy_groups
from minrisk.methods.folds import splits
from minrisk.methods.gaussians import Qda
from minrisk.methods.registry import default_density, method_named
from minrisk.methods.weights import weighed
from minrisk.numerics import Array

_FOLDS = 10


@dataclass(frozen=True)
class Tuned:
    """A `model` that decides at `point`, which was chosen on the held-out ROC `curve`."""

    model: BayesModel
    point: OperatingPoint
    curve: Roc


def tuned(model: BayesModel, point: OperatingPoint, log_odds: float, priced: bool) -> BayesModel:
    """`model` cut at `log_odds`. If `priced`, it keeps the costs that `point` was chosen for."""
    sides = {"positive": point.positive, "negative": point.negative}
    if priced:
        positive_index(model.classes, point.positive)
        model = model.with_loss(
            Loss.binary(**sides, miss=point.miss, false_alarm=point.false_alarm)
        )
    return model.with_threshold(log_odds, positive=point.positive)


@dataclass(frozen=True)
class Aim:
    """What chooses a threshold: both costs, or one cap that holds with the confidence `level`."""

    miss: float | None = None
    false_alarm: float | None = None
    false_alarm_rate: float | None = None
    miss_rate: float | None = None
    level: float = 0.95

    def __post_init__(self) -> None:
        costs = 2 - (self.miss, self.false_alarm).count(None)
        caps = 2 - (self.false_alarm_rate, self.miss_rate).count(None)
        if (costs, caps) not in ((2, 0), (0, 1)):
            raise InputError(
                "A threshold is chosen by costs or by a cap.",
                "Give both costs (`miss` and `false_alarm`), or one cap on a rate.",
            )

    def point(
        self, curve: Roc, sample: Sample, scores: Array, prior: float | None
    ) -> OperatingPoint:
        """The best point of the `curve` that these rows and their `scores` make."""
        marked = sample.y.codes == position(curve.positive, sample.classes, "positive")
        if self.miss is not None and self.false_alarm is not None:
            point = curve.best(miss=self.miss, false_alarm=self.false_alarm, prior=prior)
            return replace(point, held_out_risk=_held_out_risk(point, sample, scores, marked))
        groups = copy_groups(sample) if sample.groups is None else sample.groups
        if groups is not None:
            # The rows of a group may all err together, so it counts as one heavy row.
            negatives, positives = (
                effective_rows(np.bincount(groups, sample.row_weights * side))
                for side in (~marked, marked)
            )
            curve = replace(curve, independent=(negatives, positives))
        return curve.capped(
            false_alarm_rate=self.false_alarm_rate,
            miss_rate=self.miss_rate,
            prior=prior,
            level=self.level,
        )


def _held_out_risk(
    point: OperatingPoint, sample: Sample, scores: Array, marked: Array
) -> float | None:
    """The mean loss when each fold is cut where the others would; None if too few rows can say."""
    weights, errors, totals = sample.row_weights, np.zeros(2), np.zeros(2)
    for train, test in splits(sample, _FOLDS):
        if marked[train].all() or not marked[train].any():
            continue
        counted = None if sample.weights is None else weights[train]
        curve = roc(marked[train], scores[train], positive=True, weights=counted)
        cut = curve.best(miss=point.miss, false_alarm=point.false_alarm, prior=point.prior)
        wrong = (scores[test] > cut.threshold) != marked[test]
        errors += np.bincount(marked[test], weights[test] * wrong, 2)
        totals += np.bincount(marked[test], weights[test], 2)
    prices = np.array([(1 - point.prior) * point.false_alarm, point.prior * point.miss])
    return float(prices @ (errors / totals)) if totals.all() else None


def scores_to_tune(sample: Sample, learner: Learner, folds: int | None = None) -> HeldOut:
    """Held-out scores on the scale of the final model.

    Where "auto" keeps the Gaussian model, its folds must too, or the cut would be another's.
    """
    if isinstance(learner.method, Auto):
        model = learner.fit(sample)
        if model.training and model.training.density == Qda.name:
            plain = replace(learner, method=Qda(**learner.method.options()))
            return replace(hold_out(sample, plain, folds), model=model)
    return hold_out(sample, learner, folds)


def tune_threshold(
    X: Any,
    y: Any,
    density: Any = None,
    *,
    positive: Label,
    miss: float | None = None,
    false_alarm: float | None = None,
    false_alarm_rate: float | None = None,
    miss_rate: float | None = None,
    level: float = 0.95,
    priors: Priors = None,
    weights: Any = None,
    categorical: Categorical = None,
    groups: Any = None,
    order: Any = None,
    **options: Any,
) -> Tuned:
    """Fit a two-class model, and choose its threshold on held-out scores.

    The result's `model` decides at that threshold, also after it is saved and loaded.

    Parameters
    ----------
    X, y, density, priors, weights, categorical, groups, order, **options
        As in `fit`. The density is "auto" unless one is named.
    positive : label
    miss, false_alarm : float, optional
        The two costs. `point.held_out_risk` is then the cost to expect.
    false_alarm_rate, miss_rate, level : float, optional
        Or one cap, and the confidence that it holds on new rows, as in `Roc.capped`.

    Returns
    -------
    Tuned
    """
    aim = Aim(miss, false_alarm, false_alarm_rate, miss_rate, level)
    sample = weighed(Sample.of(X, y, weights, categorical, groups, order))
    k = positive_index(sample.classes, positive)
    name = default_density(True, **options) if density is None else density
    held = scores_to_tune(sample, Learner(method_named(name, **options), priors))
    curve = held.roc(positive=positive)
    prior = None if priors is None else float(held.model.priors[k])
    point = aim.point(curve, held.sample, held.log_odds(positive=positive), prior)
    return Tuned(tuned(held.model, point, point.threshold, miss is not None), point, curve)
