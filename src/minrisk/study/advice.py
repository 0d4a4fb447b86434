"""Which rule to use, what it saves, and how far that holds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from minrisk.decision.model import BayesModel
from minrisk.decision.policy import Policy
from minrisk.decision.risk import risk_function
from minrisk.decision.scores import Scores
from minrisk.decision.tally import Tally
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

    `fixed_action` is the one to take always, if the rule saves nothing. `outcome_shares` has, for
    each class, the share of all items that are of that class and get each action.
    """

    cost: float
    minimum_error_cost: float
    always: dict[str, float]
    fixed_action: str | None
    tolerance: float
    ranges: list[AdviceRange]
    outcome_shares: list[dict[str, float]]

    @property
    def baseline(self) -> str:
        """The best fixed action."""
        return min(self.always, key=self.always.__getitem__)

    @property
    def class_shares(self) -> list[float]:
        """The share of the items in each class."""
        return [sum(row.values()) for row in self.outcome_shares]

    @property
    def action_shares(self) -> dict[str, float]:
        """The share of the items that get each action."""
        return {action: sum(row[action] for row in self.outcome_shares) for action in self.always}


def exact_rates(model: BayesModel) -> Rates:
    """P(action | class) if the model's densities are true."""
    exact = risk_function(model.source)
    return lambda policy: exact(policy).confusion


def counted_rates(scores: Callable[[Policy], Scores]) -> Rates:
    """P(action | class) on labelled rows; 0 for a class that has none."""
    return lambda policy: np.nan_to_num(Tally.of(scores(policy), policy).rates)


def advise(policy: Policy, rates: Rates, shares: Array) -> Advice:
    """Costs per item, where the classes have these `shares`."""
    outcomes = rates(policy)
    own, always = policy.class_risks(outcomes), policy.costs @ shares
    by_error = policy.class_risks(rates(policy.plain) @ np.eye(len(always))[policy.suited])
    fixed = int(always.argmin()) if always.min() < shares @ own + 1e-12 else None
    advised, actions = own if fixed is None else policy.costs[fixed], texts(policy.actions)
    shown = [k for k, share in enumerate(shares[:MOST_CLASSES]) if 0 < share < 1]
    return Advice(
        float(shares @ own),
        float(shares @ by_error),
        named(actions, always),
        None if fixed is None else actions[fixed],
        TOLERANCE,
        [_range(rates, policy, shares, advised, k) for k in shown],
        [named(actions, row) for row in shares[:, None] * outcomes],
    )


def _range(rates: Rates, policy: Policy, shares: Array, advised: Array, k: int) -> AdviceRange:
    """Scaling a class's costs and scaling its prior odds move the best rule in the same way."""
    floor = policy.costs.min(axis=0)  # What no decision can avoid.

    def scaled(priors: Array, factor: float) -> Array:
        weights = priors * np.where(np.arange(len(floor)) == k, factor, 1)
        return weights / weights.sum()

    def holds(factor: float) -> bool:
        moved = Policy(policy.classes, scaled(policy.priors, factor), policy.loss)
        priors, remade = scaled(shares, factor), policy.class_risks(rates(moved))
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
    priors = [float(scaled(shares, factor)[k]) for factor in factors]
    return AdviceRange(label_text(policy.classes[k]), float(shares[k]), priors, factors)
