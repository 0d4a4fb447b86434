"""The priors and costs that a visitor sets."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from minrisk.decision.loss import REJECT, Loss
from minrisk.decision.policy import Policy
from minrisk.inputs.labels import Label
from minrisk.messages import InputError


@dataclass(frozen=True)
class Stakes:
    """`costs` has decisions in rows. Classes go by position, so that stakes outlive a renaming.

    `actions` are None if the decisions are the classes, and `priors` until the visitor sets one.
    """

    costs: tuple[tuple[float, ...], ...]
    positive: int | None
    actions: tuple[Label, ...] | None = None
    priors: tuple[float, ...] | None = None
    reject_cost: float = 0.5
    rejecting: bool = False

    @classmethod
    def of(cls, policy: Policy, positive: Label = None, *, stated: bool = False) -> Self:
        """The costs of `policy`, and its priors if they were `stated`."""
        rows = dict(zip(policy.actions, map(tuple, policy.costs.tolist()), strict=True))
        flat = REJECT not in policy.classes and len(set(rows.get(REJECT, ()))) == 1
        reject_cost = rows.pop(REJECT)[0] if flat else cls.reject_cost
        named = policy.right.any(axis=1).all() and len(rows) == len(policy.classes)
        costs = map(tuple, policy.costs[policy.suited].tolist()) if named else rows.values()
        priors = tuple(policy.priors.tolist()) if stated else None
        actions = None if named else tuple(rows)
        return cls(tuple(costs), policy.positive(positive), actions, priors, reject_cost, flat)

    def named_priors(self, classes: Sequence[Label]) -> dict[Label, float] | None:
        """The priors by class, if they were set."""
        return dict(zip(classes, self.priors, strict=True)) if self.priors else None

    def loss(self, classes: Sequence[Label], reject: str = REJECT) -> Loss:
        """The loss table over these classes, in which rejecting is called `reject`."""
        table: dict[Label, dict[Label, float] | float] = {
            action: dict(zip(classes, row, strict=True))
            for action, row in zip(self.actions or classes, self.costs, strict=True)
        }
        if not self.rejecting:
            return Loss(decide=table)
        for name in {REJECT, reject} & table.keys():
            raise InputError(
                "A class or a decision is called {name!r} already.",
                "Rename it, as with `map`, before you allow reject.",
                name=name,
            )
        return Loss(decide=table | {reject: self.reject_cost})

    def with_cost(self, a: int, k: int, value: float) -> Self:
        """Change the cost of the action `a` on the class `k`."""
        rows = [list(row) for row in self.costs]
        rows[a][k] = value
        return replace(self, costs=tuple(map(tuple, rows)))

    @property
    def regrets(self) -> tuple[float, float]:
        """What a miss and a false alarm cost beyond the right decision."""
        k, costs = self.positive, self.costs
        assert k is not None
        return costs[1 - k][k] - costs[k][k], costs[k][1 - k] - costs[1 - k][1 - k]

    def with_log_cost_ratio(self, log_ratio: float) -> Self:
        """Change the cost of a miss, so that ln(miss / false alarm) is this."""
        k, costs = self.positive, self.costs
        assert k is not None
        false_alarm = max(self.regrets[1], 0) or 1.0
        miss = float(f"{false_alarm * math.exp(log_ratio):.6g}")  # As its field shows it.
        changed = self.with_cost(k, 1 - k, costs[1 - k][1 - k] + false_alarm)
        return changed.with_cost(1 - k, k, costs[k][k] + miss)
