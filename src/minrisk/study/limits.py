"""What a rule does and saves on labelled rows, when actions have room for only some of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from minrisk.decision.capacity import Allocation, Capacity
from minrisk.decision.policy import Policy
from minrisk.decision.scores import Scores
from minrisk.decision.tally import Tally
from minrisk.decision.training import Baseline
from minrisk.evaluation.evaluate import Evaluation
from minrisk.evaluation.intervals import z_value
from minrisk.inputs.labels import Label, Priors, label_text
from minrisk.language import tr
from minrisk.messages import InputError
from minrisk.numerics import Array

_FINE = 10**6
_LEAST_DRAWS = 10_000


@dataclass(frozen=True)
class Allocated(Scores):
    """Scores whose actions under one `policy` are already `chosen`."""

    policy: Policy = field(kw_only=True)
    chosen: Array = field(kw_only=True)

    def choose(self, policy: Policy) -> Array:
        return self.chosen if policy is self.policy else super().choose(policy)


def class_means(scores: Scores, values: Array) -> Array:
    """(m, n) `values` of labelled rows as (m, K) means; 0 for a class that has no rows."""
    members = np.arange(len(scores.logs))[:, None] == np.asarray(scores.truth)
    return np.asarray(values @ (members.T / np.maximum(members.sum(axis=1), 1)))


def row_weights(scores: Scores, shares: Array) -> Array:
    """The share of all items that each labelled row stands for."""
    truth = np.asarray(scores.truth)
    return shares[truth] / np.bincount(truth)[truth]


@dataclass(frozen=True)
class Limits:
    """A `capacity` as it was stated, and as the `most` share of the items for each action."""

    capacity: Capacity
    most: Mapping[int, float]

    @classmethod
    def of(cls, capacity: Capacity, actions: Sequence[Label], items: int | None) -> Self:
        """A number of places is for so many `items`."""
        most: dict[int, float] = {}
        for action, size in capacity.items():
            n = _FINE if isinstance(size, str) or size < 1 else items
            if n is None:
                raise InputError(
                    "`capacity` is a number of places, but not for how many items.",
                    'Add `rows` or `volume`, or give a share such as "5%".',
                )
            found = Allocation.of(actions, np.empty((n, 0)), {action: size})
            most |= {a: min(places / n, 1) for a, places in found.limits.items()}
        if len(most) == len(actions):
            raise InputError("`capacity` limits every action.", "Leave one action without a limit.")
        return cls(capacity, most)

    def ration(self, policy: Policy, risks: Array, weights: Array) -> tuple[Array, Allocation]:
        """The action of each weighted row, and the allocation of equal items that it rests on.

        The items are drawn evenly by weight. A row that is not drawn pays the going price.
        """
        n = len(risks) if np.ptp(weights) < 1e-12 else max(len(risks), _LEAST_DRAWS)
        drawn = weights.cumsum().searchsorted((np.arange(n) + 0.5) / n)
        places = {a: int(share * n + 1e-9) for a, share in self.most.items()}
        found, chosen = Allocation(policy.actions, risks[drawn], places), np.full(len(risks), -1)
        chosen[drawn] = found.chosen
        if (left := chosen < 0).any():
            chosen[left] = (risks[left] + _prices(found) * (1 + 1e-9)).argmin(axis=1)
        return chosen, found

    def blind(self, policy: Policy, always: Array) -> tuple[str, Array]:
        """The cheapest way to fill the places at random: its name, and each action's share."""
        mix, name = np.zeros(len(always)), ""
        order = always.argsort(kind="stable").tolist()
        for a in order:
            mix[a] = min(self.most.get(a, 1), 1 - mix.sum())
        for a in (a for a in reversed(order) if mix[a] > 1e-12):
            action, share = label_text(policy.actions[a]), f"{100 * mix[a]:.3g}%"
            both = tr(
                "{rest} (but {action} for a random {share})", action=action, share=share, rest=name
            )
            name = both if name else action
        return name, mix

    def evaluation(
        self, free: Evaluation, scores: Scores, policy: Policy, priors: Priors
    ) -> Evaluation:
        """The `free` result again within the limits, which bind the baseline too."""
        weights, each = row_weights(scores, free.priors), scores.incurred(policy)
        chosen, allocation = self.ration(policy, scores.risk(policy), weights)
        tally = Tally.of(Allocated(**vars(scores), policy=policy, chosen=chosen), policy)
        found = Evaluation.of(tally, free.method, priors, free.positive, free.level)
        name, mix = self.blind(policy, each @ weights)
        saving = (cost := float(mix @ each @ weights)) - found.mean_loss
        # A row that takes a place also keeps another out, which the place's price stands for.
        each = each + _prices(allocation)[:, None]
        gains = mix @ each - each[chosen, np.arange(len(chosen))]
        half = _half_width(scores, gains, np.ptp(each, axis=0), weights, priors, free.level)
        baseline = Baseline(name, cost, saving, (saving - half, saving + half))
        return replace(found, baseline=baseline, calibration=free.calibration, overlap=free.overlap)


def _prices(allocation: Allocation) -> Array:
    """What a place is worth, for each action."""
    worth = allocation.next_place
    return np.array([worth.get(action, 0.0) for action in allocation.actions])


def _half_width(
    scores: Scores, gains: Array, stakes: Array, weights: Array, priors: Priors, level: float
) -> float:
    """A normal interval of the mean gain, as if each class had a few more errors than were seen."""
    truth, z = np.asarray(scores.truth), z_value(level)
    # Class sizes are random, unless priors are given.
    centre = weights @ gains if priors is None else class_means(scores, gains)[truth]
    spread = (gains - centre) ** 2 + (z * stakes) ** 2 / np.bincount(truth)[truth]
    return float(z * np.sqrt(weights**2 @ spread))
