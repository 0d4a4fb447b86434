"""What a rule decided on labelled rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from minrisk.decision.policy import Policy
from minrisk.decision.scores import Scores
from minrisk.numerics import Array


@dataclass(frozen=True)
class Tally:
    """(K, A) `counts` of each true class and action under a `policy`. Two of them add."""

    policy: Policy
    counts: Array

    @classmethod
    def of(cls, scores: Scores, policy: Policy) -> Self:
        """Decide scored rows, whose truth is known, and count them."""
        assert scores.truth is not None
        K, A = len(policy.classes), len(policy.actions)
        pairs = scores.truth.astype(np.intp) * A + scores.choose(policy)
        return cls(policy, np.bincount(pairs, scores.weights, K * A).reshape(K, A))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.policy, self.counts + other.counts)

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
