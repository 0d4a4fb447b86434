"""Compare a problem's models, and find what picking the best of them really costs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np

from minrisk.decision.loss import Loss
from minrisk.evaluation.evaluate import Evaluation
from minrisk.evaluation.held_out import HeldOut
from minrisk.evaluation.validation import Candidate, Ranking, each_trial
from minrisk.inputs.labels import Label, Priors
from minrisk.inputs.sample import Sample
from minrisk.messages import InputError
from minrisk.methods.base import Learner
from minrisk.methods.folds import splits
from minrisk.numerics import Array
from minrisk.study.limits import Limits, row_weights
from minrisk.study.problem import Problem

_FOLDS = 10


@dataclass(frozen=True)
class Selection:
    """The `candidates`, each one's `held`-out rows, and the place of the `best`."""

    candidates: Sequence[Candidate]
    held: Sequence[HeldOut]
    best: int
    limits: Limits | None

    @classmethod
    def of(cls, problem: Problem, sample: Sample) -> Self:
        """Validate every learner on every subset of the features."""
        held, found = [], []
        for rows, learner in each_trial(sample, problem.learners, problem.subsets):
            held.append(problem.splitting.hold_out(rows, learner))
            found.append(_candidate(held[-1], learner, problem.limits))
        ranking = Ranking.of(found).candidates
        return cls(ranking, held, [c.best for c in ranking].index(True), problem.limits)

    def unflattered(self, loss: Loss | None) -> HeldOut:
        """The best model's held-out rows, each scored by the candidate that other rows pick.

        The least of several noisy costs is too low, because the rows that judge also chose.
        """
        winner = self.held[self.best]
        rows, shares = winner.sample, self.candidates[self.best].evaluation.priors
        costs = [_row_costs(held, loss, shares, self.limits) for held in self.held]
        picks = _picks(np.array(costs), rows)
        if (picks == self.best).all():
            return winner
        shifts = [held.shift for held in self.held if held.shift is not None]
        logs, own_class = np.zeros(winner.logs.shape), (rows.y.codes, np.arange(len(rows)))
        shift = np.zeros(max((each.shape for each in shifts), key=len, default=len(rows)))
        for i, held in enumerate(self.held):
            own = picks == i
            # Fisher's rule may have priors of its own, and its decisions must stay the same.
            same = held.model.priors == winner.model.priors
            moved = np.log(
                np.divide(held.model.priors, winner.model.priors, np.ones(len(same)), where=~same)
            )
            np.add(held.logs, moved[:, None], out=logs, where=own)
            if held.shift is not None and held.shift.ndim == shift.ndim:
                np.copyto(shift, held.shift, where=own)
            elif held.shift is not None:
                shift[own_class] += np.where(own, held.shift, 0)
        return HeldOut(winner.model, rows, logs, shift, winner.method, winner.places)


def held_evaluation(
    held: HeldOut, loss: Loss | None, priors: Priors, limits: Limits | None, positive: Label = None
) -> Evaluation:
    """The record of held-out rows, within the `limits` if there are any."""
    found, policy = held.findings(loss).evaluation(priors, positive), held.model.policy(loss)
    return limits.evaluation(found, held.scores(policy), policy, priors) if limits else found


def _candidate(held: HeldOut, learner: Learner, limits: Limits | None) -> Candidate:
    result = held_evaluation(held, None, learner.priors, limits)
    training = held.training_error if limits else cast(float, result.training_error)
    return Candidate.of(learner, held.model, result, training)


def _row_costs(held: HeldOut, loss: Loss | None, shares: Array, limits: Limits | None) -> Array:
    """Each row's part of the mean loss."""
    scores = replace(held).scores(policy := held.model.policy(loss))  # Cache nothing on `held`.
    weights = row_weights(scores, shares)
    chosen = (
        limits.ration(policy, scores.risk(policy), weights)[0] if limits else scores.choose(policy)
    )
    return scores.costs(policy)[chosen, scores.truth, np.arange(len(chosen))] * weights


def _picks(costs: Array, rows: Sample) -> Array:
    """For each row, the cheapest candidate on other rows; the first where there are none."""
    picks = np.zeros(len(rows), np.intp)
    with suppress(InputError):  # The rows are all of one group or time.
        for train, test in splits(rows, _FOLDS):
            picks[test] = costs[:, train].sum(axis=1).argmin()
    return picks
