"""The numbers that may rightly be called a rule's error rate, or its mean loss."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from minrisk.decision.policy import Policy
from minrisk.decision.scores import Scores
from minrisk.evaluation.leave_one_out import leave_one_out_sample
from minrisk.grading.headings import Basis
from minrisk.grading.mistakes import Attempt
from minrisk.inputs.sample import Sample
from minrisk.messages import InputError
from minrisk.numerics import Array


def rates(attempt: Attempt, priced: bool, basis: Basis | None) -> Iterator[tuple[float, float]]:
    """Each value with its numerical error, on `basis` or on any. `priced` gives the mean loss."""
    part, model = attempt.part, attempt.model
    policy = model.policy(attempt.loss)
    # A rule that ignores the priors, as the midpoint does, is still weighted by the study's.
    fisher = part.discriminant() if part.only_fisher else None
    priors = fisher.priors if fisher and not fisher.method.uses_priors else policy.priors
    for name, sample in (("test", part.test), ("training", part.sample)):
        if sample and basis in (None, name):
            yield from _counted(model.scores(sample.X), sample, policy, priced, priors)
    # Not every model can be left out row by row, or integrated.
    if part.sample and basis in (None, "leave_one_out") and not attempt.mistakes:
        with suppress(InputError):
            held_out = leave_one_out_sample(part.sample, part.learners[0])
            scores = held_out.with_priors(model.stated_priors).scores(policy)
            yield from _counted(scores, held_out.sample, policy, priced, priors)
    if basis in (None, "densities"):
        with suppress(InputError):
            exact = model.bayes_risk(attempt.loss)
            yield exact.risk if priced else exact.error, exact.tolerance


def _counted(
    scores: Scores, sample: Sample, policy: Policy, priced: bool, priors: Array
) -> Iterator[tuple[float, float]]:
    """The mean over the rows, and then with the classes weighted to the priors."""
    truth = np.array([policy.classes.index(label) for label in sample.classes])[sample.y.codes]
    chosen = scores.choose(policy)
    costs = policy.costs[chosen, truth] if priced else policy.wrong[truth, chosen]
    for weights in (None, priors[truth] / np.bincount(truth)[truth]):
        yield float(np.average(costs, weights=weights)), 0
