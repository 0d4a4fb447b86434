"""Compare a problem's models, and find what picking the best of them really costs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np

from minrisk.decision.loss import Loss
from minrisk.evaluation.evaluate import Evaluation
from minrisk.evaluation.held_out import HeldOut
from minrisk.evaluation.validation import Candidate
from minrisk.inputs.labels import Label, Priors
from minrisk.inputs.sample import Sample
from minrisk.messages import InputError
from minrisk.methods.base import Learner
from minrisk.methods.folds import splits
from minrisk.numerics import Array
from minrisk.progress import track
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
        samples, limits = list(map(sample.select, problem.subsets)) or [sample], problem.limits
        trials = [(rows, learner) for rows in samples for learner in problem.learners]
        held = [problem.splitting.hold_out(*trial) for trial in track(trials, len(trials))]
        found = [
            _candidate(each, trial[1], limits) for each, trial in zip(held, trials, strict=True)
        ]
        best = int(np.argmin([candidate.mean_loss for candidate in found]))
        return cls([replace(c, best=i == best) for i, c in enumerate(found)], held, best, limits)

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
        logs, shift = np.zeros((2, *winner.logs.shape))
        for i, held in enumerate(self.held):
            own = picks == i
            # Fisher's rule may have priors of its own, and its decisions must stay the same.
            same = held.model.priors == winner.model.priors
            moved = np.log(
                np.divide(held.model.priors, winner.model.priors, np.ones(len(same)), where=~same)
            )
            logs[:, own] = held.logs[:, own] + moved[:, None]
            shift[:, own] = 0 if held.shift is None else held.shift[:, own]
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
    scores = held.scores(policy := held.model.policy(loss))
    weights = row_weights(scores, shares)
    chosen = (
        limits.ration(policy, scores.risk(policy), weights)[0] if limits else scores.choose(policy)
    )
    return scores.incurred(policy)[chosen, np.arange(len(chosen))] * weights


def _picks(costs: Array, rows: Sample) -> Array:
    """For each row, the cheapest candidate on other rows; the first where there are none."""
    picks = np.zeros(len(rows), np.intp)
    with suppress(InputError):  # The rows are all of one group or time.
        for train, test in splits(rows, _FOLDS):
            picks[test] = costs[:, train].sum(axis=1).argmin()
    return picks
