"""Rows that have been scored, and all that follows from their scores."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np

from minrisk.decision.loss import gains, least_risk
from minrisk.decision.policy import Policy
from minrisk.inputs.labels import find
from minrisk.language import tr
from minrisk.messages import InputError
from minrisk.numerics import Array
from minrisk.numerics.blocks import block_rows, each_block
from minrisk.numerics.logs import log_odds, log_softmax, softmax


@dataclass(frozen=True)
class Comparison:
    """The `rows` (from 0) that flip, with their decisions `before` and `after`, out of `total`."""

    rows: Array
    before: Array
    after: Array
    total: int

    @classmethod
    def of(cls, before: Any, after: Any) -> Self:
        """Compare two lists of decisions, from any rules.

        Parameters
        ----------
        before, after : (n,) arrays of decisions

        Returns
        -------
        Comparison
        """
        before, after = np.asarray(before), np.asarray(after)
        if before.ndim != 1 or before.shape != after.shape:
            raise InputError(
                "The two lists of decisions do not match in shape.",
                "Compare two lists of decisions on the same rows.",
            )
        rows = np.flatnonzero(before != after)
        return cls(rows, before[rows], after[rows], len(before))

    def __add__(self, later: "Comparison") -> "Comparison":
        pairs = [
            (self.rows, later.rows + self.total),
            (self.before, later.before),
            (self.after, later.after),
        ]
        rows, before, after = map(np.concatenate, pairs)
        return Comparison(rows, before, after, self.total + later.total)

    def __len__(self) -> int:
        return len(self.rows)

    def __str__(self) -> str:
        lines = [tr("{flips} of {total} rows flip.", flips=len(self), total=self.total)]
        lines += [
            tr("Row {row}: {before} → {after}", row=row + 1, before=before, after=after)
            for row, before, after in zip(self.rows[:20], self.before, self.after, strict=False)
        ]
        return "\n".join(lines + ["..."] * (len(self) > 20))


@dataclass(frozen=True)
class Scores:
    """One batch of rows under every class: (K, n) `logs` of p(x | class), up to a constant a row.

    Priors and losses come with a `Policy`, so changing them scores nothing again. `truth` holds
    each row's class as an index, if it is known, and `amounts` the costs that differ by row.
    """

    logs: Array
    truth: Array | None = None
    weights: Array | None = None
    amounts: Mapping[Any, Array] = field(default_factory=dict)

    def __len__(self) -> int:
        return int(self.logs.shape[1])

    def __getitem__(self, rows: Any) -> "Scores":
        truth, weights = (None if a is None else a[rows] for a in (self.truth, self.weights))
        amounts = {name: values[rows] for name, values in self.amounts.items()}
        return Scores(self.logs[:, rows], truth, weights, amounts)

    def costs(self, policy: Policy) -> Array:
        """Each row's own loss table, as (A, K, n)."""
        if policy.loss and policy.by_row:
            return policy.loss.tables(policy.classes, self.amounts, len(self))
        return np.broadcast_to(policy.costs[..., None], (*policy.costs.shape, len(self)))

    def incurred(self, policy: Policy) -> Array:
        """(A, n): what each action would cost on each row, given its true class."""
        return self.costs(policy)[:, self.truth, np.arange(len(self))]

    def _filled(self, out: Array, bias: Array, finish: Callable[[Array, Array], object]) -> Array:
        step = block_rows(2 * len(self.logs))
        each_block(lambda span: finish(self.logs[:, span] + bias, out[..., span]), len(self), step)
        return out.T

    def posterior(self, policy: Policy) -> Array:
        """P(class | x), as (n, K)."""
        return self._filled(np.empty(self.logs.shape), policy.log_priors, softmax)

    def log_posterior(self, policy: Policy) -> Array:
        """log P(class | x), as (n, K)."""
        return self._filled(np.empty(self.logs.shape), policy.log_priors, log_softmax)

    def log_odds(self, policy: Policy, k: int) -> Array:
        """The log odds of class `k` against the rest, as (n,)."""
        return self._filled(np.empty(len(self)), policy.log_priors, partial(log_odds, k))

    def risk(self, policy: Policy) -> Array:
        """The conditional risk of each action, as (n, A)."""
        if policy.by_row:
            return (self.costs(policy) * self.posterior(policy).T).sum(axis=1).T
        return self._filled(
            np.empty((len(policy.actions), len(self))), policy.log_priors, policy.risks
        )

    def choose(self, policy: Policy) -> Array:
        """The index of each row's action."""
        if policy.by_row and not policy.cut:
            return least_risk(gains(self.costs(policy)), self.posterior(policy).T)
        out = np.empty(len(self), dtype=np.intp)
        return self._filled(out, policy.bias, lambda s, out: np.copyto(out, policy.choose_joint(s)))

    def flips(self, policy: Policy, baseline: Policy | None = None) -> Comparison:
        """The rows that `policy` decides otherwise than `baseline`, by default minimum error.

        A class, such as "bad", stands for the action that suits it, such as "scrap".
        """
        baseline = baseline or policy.plain
        before, after = self.choose(baseline), self.choose(policy)
        same = np.zeros((len(baseline.actions), len(policy.actions)), dtype=bool)
        for b, action in enumerate(baseline.actions):
            if (a := find(action, policy.actions)) is not None:
                same[b, a] = True
        for b, a in zip(baseline.suited, policy.suited, strict=True):
            same[b, a] |= baseline.right[:, b].any() or policy.right[:, a].any()
        rows = np.flatnonzero(~same[before, after])
        return Comparison(rows, baseline.names[before[rows]], policy.names[after[rows]], len(self))
