"""Rows under the minimum-error and the minimum-risk rule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from minrisk.decision.capacity import Allocation
from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.inputs.labels import texts
from minrisk.inputs.matrix import Encoded
from minrisk.monitoring.reasons import reasons
from minrisk.numerics import Array
from minrisk.study.limits import Allocated

# A result lists this many rows; the decisions file beside a report has them all.
MOST_ROWS = 1_000


@dataclass(frozen=True)
class DecidedRow:
    """One `row`, counted from 1. The one that is worked through has its `likelihoods` too."""

    row: int
    values: list[float | str | None]
    posterior: list[float]
    risk: list[float]
    minimum_error: str
    minimum_risk: str
    likelihoods: list[float] | None = None
    reasons: list[str] | None = None


@dataclass(frozen=True)
class DecidedRows:
    """The first rows, those that flip, and an `example` to work through."""

    total: int
    listed: list[DecidedRow]
    minimum_error_counts: dict[str, int]
    minimum_risk_counts: dict[str, int]
    flip_count: int
    flips: list[DecidedRow]
    example: DecidedRow
    unusual_rows: list[int]

    @classmethod
    def of(
        cls,
        model: BayesModel,
        X: Encoded,
        loss: Loss | None,
        allocation: Allocation | None = None,
        explain: bool = False,
    ) -> Self:
        scores, policy = model.scores(X), model.policy(loss)
        if allocation:
            scores = Allocated(**vars(scores), policy=policy, chosen=allocation.chosen)
        posterior, risks, flips = (
            scores.posterior(policy),
            scores.risk(policy),
            scores.flips(policy).rows,
        )
        by_error, by_risk = scores.choose(policy.plain), scores.choose(policy)
        classes, actions = texts(policy.classes), texts(policy.actions)

        def described(rows: Array) -> list[DecidedRow]:
            cells = X[rows].cells() if model.source.measured else [[]] * len(rows)
            found = [
                DecidedRow(
                    i + 1,
                    values,
                    posterior[i].tolist(),
                    risks[i].tolist(),
                    classes[by_error[i]],
                    actions[by_risk[i]],
                )
                for i, values in zip(rows.tolist(), cells, strict=True)
            ]
            if not (explain and found):
                return found
            why = zip(*reasons(model, policy, X[rows], by_risk[rows]), strict=True)
            return [
                replace(row, reasons=[text for text in each if text])
                for row, each in zip(found, why, strict=True)
            ]

        # A row that flips teaches most; failing that, the closest call.
        example = flips[:1] if len(flips) else posterior.max(axis=1).argmin(keepdims=True)
        with np.errstate(over="ignore"):
            likelihoods = np.exp(model.log_likelihood(X[example])[0]).tolist()
        return cls(
            len(X),
            described(np.arange(min(len(X), MOST_ROWS))),
            counted(by_error, classes),
            counted(by_risk, actions),
            len(flips),
            described(flips[:MOST_ROWS]),
            replace(described(example)[0], likelihoods=likelihoods),
            (np.flatnonzero(model.unusual(X))[:MOST_ROWS] + 1).tolist(),
        )


def counted(chosen: Array, actions: Sequence[str]) -> dict[str, int]:
    """How often each action was taken."""
    return dict(zip(actions, np.bincount(chosen, minlength=len(actions)).tolist(), strict=True))
