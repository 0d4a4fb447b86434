"""Which rule to use, what it saves, and how far that holds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from minrisk.decision.model import BayesModel
from minrisk.decision.policy import Policy
from minrisk.decision.risk import risk_function
from minrisk.decision.scores import Scores
from minrisk.inputs.labels import label_text, named, texts
from minrisk.numerics import Array
from minrisk.study.limits import Limits, class_means, row_weights

# The advice stands until some other rule is this much cheaper.
TOLERANCE = 0.1
MOST_CLASSES = 6
_FACTORS = 2 ** (np.arange(1, 57) / 8)
MOST_FACTOR = float(_FACTORS[-1])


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
    each class, the share of all items that are of that class and get each action. Within a
    capacity, `always` has only the best way to fill the places at random, and `unlimited_cost` is
    the rule's cost with room for all.
    """

    cost: float
    minimum_error_cost: float
    always: dict[str, float]
    fixed_action: str | None
    tolerance: float
    ranges: list[AdviceRange]
    outcome_shares: list[dict[str, float]]
    unlimited_cost: float | None = None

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
        rows = self.outcome_shares
        return {action: sum(row[action] for row in rows) for action in rows[0]}


@dataclass(frozen=True)
class Outcomes:
    """Mean costs in each class: (A, K) of `always` taking an action, and the `floor` under all.

    `of` gives a policy's (K, A) rates and (K,) costs. Those of minimum error are priced as the
    actions that suit its classes.
    """

    always: Array
    floor: Array
    of: Callable[[Policy], tuple[Array, Array]]
    limits: Limits | None = None

    @classmethod
    def exact(cls, model: BayesModel, policy: Policy) -> Self:
        """If the model's densities are true."""
        risk = risk_function(model.source)

        def of(rule: Policy) -> tuple[Array, Array]:
            rates = risk(rule).confusion @ _as_actions(rule, policy)
            return rates, policy.class_risks(rates)

        return cls(policy.costs, policy.costs.min(axis=0), of)

    @classmethod
    def counted(
        cls, scores: Scores, policy: Policy, shares: Array, limits: Limits | None = None
    ) -> Self:
        """On labelled rows, of classes with these `shares`."""
        each = scores.incurred(policy)

        def of(rule: Policy) -> tuple[Array, Array]:
            actions = _as_actions(rule, policy)
            if limits:
                risks = scores.risk(rule) if rule.loss else 1 - scores.posterior(rule) @ actions
                chosen = limits.ration(policy, risks, row_weights(scores, shares))[0]
            else:
                chosen = actions.argmax(axis=1)[scores.choose(rule)]
            taken = chosen == np.arange(len(each))[:, None]
            return class_means(scores, taken).T, class_means(scores, (each * taken).sum(axis=0))

        return cls(class_means(scores, each), class_means(scores, each.min(axis=0)), of, limits)


def _as_actions(rule: Policy, policy: Policy) -> Array:
    """A matrix that turns the actions of `rule` into those of `policy`."""
    same = np.eye(len(policy.actions))
    return same if rule.loss else same[policy.suited]


def advise(policy: Policy, outcomes: Outcomes, shares: Array) -> Advice:
    """Costs per item, where the classes have these `shares`."""
    (rates, own), actions = outcomes.of(policy), texts(policy.actions)
    rivals, names = outcomes.always, actions
    shown = [k for k, share in enumerate(shares[:MOST_CLASSES]) if 0 < share < 1]
    if outcomes.limits:
        name, mix = outcomes.limits.blind(policy, rivals @ shares)
        # A prior then moves the queue as well as the odds, and so has no such range.
        rivals, names, shown = mix[None] @ rivals, [name], []
    always = rivals @ shares
    fixed = int(always.argmin()) if always.min() < shares @ own + 1e-12 else None
    advised = own if fixed is None else rivals[fixed]
    return Advice(
        float(shares @ own),
        float(shares @ outcomes.of(policy.plain)[1]),
        named(names, always),
        None if fixed is None else names[fixed],
        TOLERANCE,
        [_range(outcomes, policy, shares, advised, k) for k in shown],
        [named(actions, row) for row in shares[:, None] * rates],
    )


def _range(
    outcomes: Outcomes, policy: Policy, shares: Array, advised: Array, k: int
) -> AdviceRange:
    """Scaling a class's costs and scaling its prior odds move the best rule in the same way."""
    floor = outcomes.floor

    def scaled(priors: Array, factor: float) -> Array:
        weights = priors * np.where(np.arange(len(floor)) == k, factor, 1)
        return weights / weights.sum()

    def holds(factor: float) -> bool:
        moved = Policy(policy.classes, scaled(policy.priors, factor), policy.loss)
        priors, remade = scaled(shares, factor), outcomes.of(moved)[1]
        best = min(priors @ (remade - floor), ((outcomes.always - floor) @ priors).min())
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
