"""Choose a two-class threshold on held-out scores."""

from dataclasses import dataclass
from typing import Any

from minrisk.decision.docstrings import documented
from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.decision.policy import positive_index
from minrisk.evaluation.roc import OperatingPoint, Roc
from minrisk.evaluation.validation import hold_out
from minrisk.inputs.labels import Label, Priors
from minrisk.inputs.matrix import Categorical
from minrisk.inputs.sample import Sample
from minrisk.messages import InputError
from minrisk.methods.base import Learner
from minrisk.methods.registry import default_density, method_named
from minrisk.methods.weights import weighed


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


def choose_point(
    curve: Roc,
    miss: float | None = None,
    false_alarm: float | None = None,
    false_alarm_rate: float | None = None,
    miss_rate: float | None = None,
    prior: float | None = None,
) -> OperatingPoint:
    """The best point for a pair of costs, or under one cap."""
    capped = (false_alarm_rate, miss_rate) != (None, None)
    if capped and (miss, false_alarm) == (None, None):
        return curve.capped(false_alarm_rate=false_alarm_rate, miss_rate=miss_rate, prior=prior)
    if capped or miss is None or false_alarm is None:
        raise InputError(
            "A threshold is chosen by costs or by a cap.",
            "Give both costs (`miss` and `false_alarm`), or one cap on a rate.",
        )
    return curve.best(miss=miss, false_alarm=false_alarm, prior=prior)


@documented("Tuned")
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
    priors: Priors = None,
    weights: Any = None,
    categorical: Categorical = None,
    groups: Any = None,
    order: Any = None,
    **options: Any,
) -> Tuned:
    """Fit a two-class model, and choose its threshold on held-out scores.

    Give the costs `miss` and `false_alarm`, or cap `false_alarm_rate` or `miss_rate`. The other
    parameters are those of `fit`. The result's `model` decides at that threshold, also after it
    is saved and loaded.
    """
    sample = weighed(Sample.of(X, y, weights, categorical, groups, order))
    k = positive_index(sample.classes, positive)
    name = default_density(miss is not None, **options) if density is None else density
    result = hold_out(sample, Learner(method_named(name, **options), priors))
    curve = result.roc(positive=positive)
    prior = None if priors is None else float(result.model.priors[k])
    point = choose_point(curve, miss, false_alarm, false_alarm_rate, miss_rate, prior)
    return Tuned(tuned(result.model, point, point.threshold, miss is not None), point, curve)
