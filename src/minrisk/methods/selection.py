"""Let held-out rows choose among methods."""

import numpy as np

from minrisk.decision.scores import Scores
from minrisk.decision.tally import Tally
from minrisk.decision.training import Trial
from minrisk.inputs.sample import Sample
from minrisk.methods.base import Learner, Method
from minrisk.methods.folds import split_masks, split_scores

FOLDS = 5
MOST_ROWS = 10_000


class Judge:
    """Scores methods on the same stratified folds, under a learner's priors and loss."""

    def __init__(self, sample: Sample, learner: Learner) -> None:
        self.policy = learner.policy(sample.classes, sample.counts)
        if len(sample) > MOST_ROWS:
            # Small classes stay whole; every score below is weighted by the priors.
            chance = np.minimum(1, MOST_ROWS / len(sample.classes) / sample.y.counts)
            sample = sample[np.random.default_rng(1).random(len(sample)) < chance[sample.y.codes]]
        self.sample = sample[:]
        self.masks = list(split_masks(sample, min(FOLDS, len(sample)), 1, seed=0))

    def trial(self, method: Method) -> Trial:
        """The held-out error rate, mean loss and Brier score of `method`."""
        sample, policy, truth = self.sample, self.policy, self.sample.y.codes
        logs = np.empty((len(sample.classes), len(sample)))
        for mask in self.masks:
            logs[:, mask] = split_scores(sample, Learner(method, "equal"), mask).logs
        logs[:, np.isneginf(logs + policy.log_priors).all(axis=0)] = 0
        tally = Tally.of(scores := Scores(logs, truth, sample.weights), policy)
        misfit = scores.posterior(policy) - (truth[:, None] == np.arange(len(logs)))
        weights = sample.row_weights * (policy.priors / sample.counts)[truth]
        error, cost = (tally.mean(each, policy.priors) for each in (policy.wrong, policy.costs.T))
        return Trial(method.name, error, cost, float(weights @ np.square(misfit).sum(axis=1)))
