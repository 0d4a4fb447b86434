"""What a rule decided on labelled rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from minrisk.decision.policy import Policy
from minrisk.decision.scores import Scores
from minrisk.numerics import Array


@dataclass(frozen=True)
class Tally:
    """(K, A) `counts` of each true class and action under a `policy`. Two of them add.

    Where costs differ by row, `sums` (K, 3, A + 1) has, for each class, the totals of a value,
    of its square, and of the square of the most that it could have been. The values are what each
    fixed action would have cost more than the rule, and last the rule's own cost.
    """

    policy: Policy
    counts: Array
    sums: Array | None = None

    @classmethod
    def of(cls, scores: Scores, policy: Policy) -> Self:
        """Decide scored rows, whose truth is known, and count them."""
        assert scores.truth is not None
        K, A = len(policy.classes), len(policy.actions)
        pairs = scores.truth.astype(np.intp) * A + (chosen := scores.choose(policy))
        counts = np.bincount(pairs, scores.weights, K * A).reshape(K, A)
        if not policy.by_row:
            return cls(policy, counts)
        each = scores.incurred(policy)
        own = each[chosen, np.arange(len(chosen))]
        values = np.vstack([each - own, own])
        stakes = np.broadcast_to(np.ptp(each, axis=0), values.shape)
        members = (scores.truth == np.arange(K)[:, None]) * (
            1.0 if scores.weights is None else scores.weights
        )
        return cls(policy, counts, np.tensordot(members, [values, values**2, stakes**2], (1, 2)))

    def __add__(self, other: "Tally") -> "Tally":
        sums = None if self.sums is None else self.sums + other.sums
        return Tally(self.policy, self.counts + other.counts, sums)

    def cost(self, shares: Array | None = None) -> float:
        """The mean loss over the rows, or over classes with these `shares`."""
        if self.sums is None:
            return self.mean(self.policy.costs.T, shares)
        return self.mean(
            self.sums[:, 0, -1:] / np.maximum(self.counts.sum(axis=1), 1e-300)[:, None], shares
        )

    @property
    def rates(self) -> Array:
        """P(action | class), in the order of the policy's actions."""
        with np.errstate(invalid="ignore"):
            return self.counts / self.counts.sum(axis=1, keepdims=True)

    def mean(self, values: Array, shares: Array | None = None) -> float:
        """The mean of (K, A) `values` over the rows, or over classes with these `shares`."""
        if shares is None:
            return float((self.counts * values).sum() / self.counts.sum())
        return float(shares[shares > 0] @ (self.rates * values).sum(axis=1)[shares > 0])
