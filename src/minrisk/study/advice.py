"""Which rule to use, what it saves, and how far that holds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np

from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.decision.policy import Policy
from minrisk.decision.risk import risk_function
from minrisk.decision.tally import Tally
from minrisk.evaluation.held_out import HeldOut
from minrisk.inputs.labels import label_text, named, texts
from minrisk.numerics import Array

# The advice stands until some other rule is this much cheaper.
TOLERANCE = 0.1
MOST_CLASSES = 6
_FACTORS = 2 ** (np.arange(1, 57) / 8)
MOST_FACTOR = float(_FACTORS[-1])

Rates = Callable[[Policy], Array]


@dataclass(frozen=True)
class AdviceRange:
    """How far one class's prior, or the costs of errors on it, can move before the advice does."""

    class_: str
    prior: float
    prior_range: list[float]
    cost_factor_range: list[float]


@dataclass(frozen=True)
class Advice:
    """Costs per item: of the rule, of minimum error, and of `always` taking each action.

    `fixed_action` is the one to take always, if that is cheaper than the rule.
    """

    cost: float
    minimum_error_cost: float
    always: dict[str, float]
    fixed_action: str | None
    tolerance: float
    ranges: list[AdviceRange]


def advise(model: BayesModel, loss: Loss | None, held: HeldOut | None) -> Advice:
    """Costs per item, held out if there are labelled rows and otherwise exact."""
    exact = None if held else risk_function(model.source)

    def rates(policy: Policy) -> Array:
        return (
            exact(policy).confusion
            if exact
            else Tally.of(cast(HeldOut, held).scores(policy), policy).rates
        )

    policy = model.policy(loss)
    own, always = policy.class_risks(rates(policy)), policy.costs @ model.priors
    by_error = policy.class_risks(rates(policy.plain) @ np.eye(len(always))[policy.suited])
    fixed = int(always.argmin()) if always.min() < model.priors @ own - 1e-12 else None
    advised, actions = own if fixed is None else policy.costs[fixed], texts(policy.actions)
    shown = [k for k, prior in enumerate(model.priors[:MOST_CLASSES]) if 0 < prior < 1]
    return Advice(
        float(model.priors @ own),
        float(model.priors @ by_error),
        named(actions, always),
        None if fixed is None else actions[fixed],
        TOLERANCE,
        [_range(rates, policy, advised, k) for k in shown],
    )


def _range(rates: Rates, policy: Policy, advised: Array, k: int) -> AdviceRange:
    """Scaling a class's costs and scaling its prior odds move the best rule in the same way."""
    floor = policy.costs.min(axis=0)  # What no decision can avoid.

    def priors_at(factor: float) -> Array:
        weights = policy.priors * np.where(np.arange(len(floor)) == k, factor, 1)
        return weights / weights.sum()

    def holds(factor: float) -> bool:
        priors = priors_at(factor)
        remade = policy.class_risks(rates(Policy(policy.classes, priors, policy.loss)))
        best = min(priors @ (remade - floor), ((policy.costs - floor) @ priors).min())
        return bool(best >= (1 - TOLERANCE) * (priors @ (advised - floor)))

    def reach(factors: Array) -> float:
        last = 1.0
        for factor in factors.tolist():
            if not holds(factor):
                break
            last = factor
        return last

    factors = [reach(1 / _FACTORS), reach(_FACTORS)]
    priors = [float(priors_at(factor)[k]) for factor in factors]
    return AdviceRange(label_text(policy.classes[k]), float(policy.priors[k]), priors, factors)
