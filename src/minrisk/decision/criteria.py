"""Rules that need no priors: Neyman-Pearson and minimax."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from minrisk.decision.docstrings import documented
from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel, bayes_model
from minrisk.decision.policy import Policy, TunedCut, positive_index
from minrisk.decision.regions import Region
from minrisk.decision.risk import risk_function
from minrisk.decision.rule import Rule
from minrisk.decision.tally import Tally
from minrisk.inputs.labels import Label, named
from minrisk.inputs.values import number
from minrisk.messages import InputError, Message, warn
from minrisk.numerics import Array
from minrisk.numerics.logs import softmax

_UNCHECKED = Message(
    "This false-alarm rate holds only if the fitted densities are true; on real rows it can be "
    "several times as high.",
    "For a cap that holds on new rows, use tune_threshold or 'minrisk roc'.",
)


@dataclass(frozen=True)
class _Criterion:
    model: BayesModel
    confusion: Array
    tolerance: float

    def decide(self, X: Any) -> Array:
        """The action for each row."""
        return self.model.decide(X)

    def regions(self) -> list[Region]:
        """One feature: the decision intervals."""
        return self.model.regions()

    def rule(self) -> Rule:
        """The rule written out."""
        return self.model.rule()


@dataclass(frozen=True)
class NeymanPearson(_Criterion):
    """The rule that misses least at a given false-alarm rate.

    It decides positive where log p(x | positive) / p(x | other) exceeds `log_ratio`.
    `confusion` is P(decision | class), and `model` carries the threshold and can be saved.
    The rates are those of the densities; `held_out_false_alarm_rate` and `held_out_miss_rate`
    are what the rule did on held-out rows, if it was given any.
    """

    log_ratio: float
    false_alarm_rate: float
    miss_rate: float
    held_out_false_alarm_rate: float | None = None
    held_out_miss_rate: float | None = None


@dataclass(frozen=True)
class Minimax(_Criterion):
    """The rule whose risk under the worst priors is as low as possible.

    Attributes
    ----------
    priors : (K,) array
        The least favourable priors. The rule is the Bayes rule for them.
    risk : float
        The rule's greatest expected loss, whatever the true priors are.
    confusion : (K, A) array
        P(action | class), accurate to within `tolerance`.
    model : BayesModel
        Decides by the rule, and can be saved.
    """

    priors: Array
    risk: float


def neyman_pearson(model: Any, *, positive: Label, false_alarm_rate: float) -> NeymanPearson:
    """The rule with the fewest misses whose false-alarm rate, by the densities, is at most a cap.

    The rule is never randomised, so discrete densities may stay below that rate. Fitted densities
    may be far from the rows: `tune_threshold` gives a cap that holds on new ones.

    Parameters
    ----------
    model : BayesModel, or the result of `leave_one_out`
        A fitted model alone gets a warning. With held-out rows, their rates are given too.
    positive : label
    false_alarm_rate : float

    Returns
    -------
    NeymanPearson
    """
    held, model = model if hasattr(model, "tally") else None, bayes_model(model)
    k = positive_index(model.classes, positive, "false_alarm_rate")
    cap = number(false_alarm_rate, "false_alarm_rate", 0, 1, ends=False)
    if not model.source.densities:
        raise InputError(
            "The Neyman-Pearson rule needs class densities, and this model has none.",
            "Cap the rate on held-out rows, with tune_threshold or 'minrisk roc'.",
        )
    rates = risk_function(model.source)

    def excess(log_ratio: float) -> float:
        policy = Policy(model.classes, model.priors, None, TunedCut(model.classes[k], log_ratio))
        return float(rates(policy).confusion[1 - k, k] - cap)

    cut = TunedCut(model.classes[k], _falls_to_zero(excess, reach=1e15))
    policy = Policy(model.classes, model.priors, None, cut)
    tuned, exact = BayesModel.of(model.source, model.schema, policy, model.training), rates(policy)
    errors = float(exact.confusion[1 - k, k]), float(exact.confusion[k, 1 - k])
    rule = NeymanPearson(tuned, exact.confusion, exact.tolerance, cut.log_ratio, *errors)
    if held is None:
        if model.training:
            warn([_UNCHECKED])
        return rule
    counts = Tally.of(held.scores(policy), policy).counts
    wrong = ((counts * policy.wrong).sum(axis=1) / counts.sum(axis=1)).tolist()
    return replace(rule, held_out_false_alarm_rate=wrong[1 - k], held_out_miss_rate=wrong[k])


@documented("Minimax")
def minimax(model: BayesModel, loss: Loss | None = None) -> Minimax:
    """The rule whose risk is least under the worst priors."""
    model = bayes_model(model)
    rates, loss = risk_function(model.source), loss or model.loss

    def class_risks(priors: Array) -> Array:
        policy = Policy(model.classes, priors, loss)
        return policy.class_risks(rates(policy).confusion)

    if len(model.classes) == 2:
        priors = _equaliser(class_risks)
    else:
        priors = _least_favourable(class_risks, len(model.classes))
    worst = model.with_priors(named(model.classes, priors)).with_loss(loss)
    exact = rates(worst.policy())
    return Minimax(
        worst, exact.confusion, exact.tolerance, priors, float(class_risks(priors).max())
    )


def _falls_to_zero(f: Callable[[float], float], reach: float) -> float:
    """The first point at which a falling `f`, which may jump, is no longer above 0."""
    from scipy.optimize import brentq

    f, low, high = cache(f), -1.0, 1.0
    while f(low) <= 0 and low > -reach:
        low = max(4 * low, -reach)
    while f(high) > 0 and high < reach:
        high = min(4 * high, reach)
    if f(low) <= 0 or f(high) > 0:
        return low if f(low) <= 0 else high
    root, nudge = brentq(f, low, high, xtol=1e-13, maxiter=300), 1e-11
    while f(root) > 0:
        root, nudge = root + nudge * max(1, abs(root)), 4 * nudge
    return float(root)


def _equaliser(class_risks: Callable[[Array], Array]) -> Array:
    def priors(log_odds: float) -> Array:
        return softmax(np.array([log_odds, 0.0]))

    root = _falls_to_zero(lambda t: float(np.subtract(*class_risks(priors(t)))), reach=700)
    # If the risks jump at the root, the better rule may be on its other side.
    sides = [priors(root), priors(root - 1e-9 * max(1, abs(root)))]
    return min(sides, key=lambda p: class_risks(p).max())


def _least_favourable(class_risks: Callable[[Array], Array], K: int) -> Array:
    """Maximise the concave Bayes risk by cutting planes: each rule bounds it from above."""
    from scipy.optimize import linprog

    tried = [np.full(K, 1 / K)]
    planes = [class_risks(tried[0])]
    scale = np.abs(planes[0]).max() or 1.0
    for _ in range(min(40 * K, 400)):
        solution = linprog(
            np.r_[np.zeros(K), -1],
            A_ub=np.c_[-np.array(planes) / scale, np.ones(len(planes))],
            b_ub=np.zeros(len(planes)),
            A_eq=[np.r_[np.ones(K), 0]],
            b_eq=[1],
            bounds=[(1e-12, 1)] * K + [(-math.inf, math.inf)],
        )
        reached = max(p @ risks for p, risks in zip(tried, planes, strict=True))
        if -solution.fun - reached / scale < 1e-7:
            break
        priors = np.maximum(solution.x[:K], 1e-12)
        tried.append(priors / priors.sum())
        planes.append(class_risks(tried[-1]))
    best = tried[int(np.argmin(list(map(_shortfall, tried, planes))))]
    return min(
        best, _levelled(class_risks, best, scale), key=lambda p: _shortfall(p, class_risks(p))
    )


def _shortfall(priors: Array, risks: Array) -> float:
    """0 only if the rule is minimax and its priors are also the least favourable."""
    return float(risks.max() - priors @ risks)


def _levelled(class_risks: Callable[[Array], Array], priors: Array, scale: float) -> Array:
    """Equalise the risks of the classes in play.

    The Bayes risk is flat at its top, so cutting planes fix the priors to only a few digits.
    """
    from scipy.optimize import least_squares

    active = priors > 1e-6
    # Each step costs a rule per class.
    if not 2 <= active.sum() <= 12:
        return priors

    def moved(logs: Array) -> Array:
        point = priors.copy()
        point[active] *= np.exp(np.r_[0, logs])
        return point / point.sum()

    def gaps(logs: Array) -> Array:
        return np.diff(class_risks(moved(logs))[active]) / scale

    def slopes(logs: Array) -> Array:
        # A wide step, because sampled risks move in small jumps.
        return (
            np.array([gaps(row) for row in logs + 0.02 * np.eye(len(logs))]) - gaps(logs)
        ).T / 0.02

    start = np.zeros(active.sum() - 1)
    return moved(least_squares(gaps, start, slopes, (-5, 5), gtol=1e-12, max_nfev=8).x)
