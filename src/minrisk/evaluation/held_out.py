"""Scores of rows under models that were fitted without them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, cast

import numpy as np

from minrisk.decision.docstrings import documented
from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.decision.policy import Policy
from minrisk.decision.scores import Scores
from minrisk.decision.tally import Tally
from minrisk.decision.training import Training
from minrisk.evaluation.evaluate import Evaluation, priced_policy
from minrisk.evaluation.roc import Roc, roc
from minrisk.inputs.labels import Label, Priors, position
from minrisk.inputs.sample import Sample
from minrisk.numerics import Array

MOST_LISTED = 1_000
# The usual sway is the median over this many first rows, so that a stream needs no more.
_USUAL_ROWS = 10_000


@dataclass(frozen=True, repr=False)
class HeldOut:
    """Each row of `sample`, scored by a model that did not see it.

    `model` is fitted on all rows, and `logs` (K, n) are the held-out log densities. `folds` has
    each row's fold, or is None for leave-one-out. If `reestimated`, each fold's priors are its
    own class shares.
    """

    model: BayesModel
    sample: Sample
    logs: Array
    reestimated: bool
    folds: Array | None = None

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.model.classes

    @property
    def method(self) -> str:
        return "leave-one-out" if self.folds is None else "k-fold"

    @documented("HeldOut")
    def with_priors(self, priors: Priors) -> Self:
        """The same rows as if these priors had been given; nothing is refitted."""
        return replace(self, model=self.model.with_priors(priors), reestimated=priors is None)

    @cached_property
    def _refitted(self) -> Array:
        """`logs`, with the change in each fold's priors."""
        if not self.reestimated:
            return self.logs
        counts, own = cast(Training, self.model.training).counts, self.sample.y.codes
        weights, logs = self.sample.row_weights, self.logs.copy()
        if self.folds is None:
            logs[own, np.arange(len(own))] += prior_change(weights, counts.take(own))
        for fold in () if self.folds is None else range(self.folds.max() + 1):
            held = self.folds == fold
            logs[:, held] += prior_change(
                np.bincount(own[held], weights[held], len(counts)), counts
            )[:, None]
        return logs

    def scores(self, policy: Policy) -> Scores:
        """The scores that `policy` decides on. A tuned threshold takes no account of priors.

        Parameters
        ----------
        policy : Policy

        Returns
        -------
        Scores
        """
        return Scores(
            self.logs if policy.cut else self._refitted, self.sample.y.codes, self.sample.weights
        )

    @cached_property
    def training_scores(self) -> Scores:
        """The scores of `model` on its own rows, which flatter it."""
        return self.model.scores(self.sample.X, self.sample.y.codes, self.sample.weights)

    def tally(self, loss: Loss | None = None) -> Tally:
        """The held-out decisions, counted."""
        return Tally.of(self.scores(policy := priced_policy(self.model, loss)), policy)

    @cached_property
    def posterior(self) -> Array:
        """The held-out P(class | x), as (n, K)."""
        return Scores(self._refitted).posterior(self.model.policy())

    @property
    def log_posterior(self) -> Array:
        """The logarithm of `posterior`, which does not underflow."""
        return Scores(self._refitted).log_posterior(self.model.policy())

    @documented("(n,) array of actions")
    def decide(self, loss: Loss | None = None) -> Array:
        """The held-out decision on each row."""
        policy = self.model.policy(loss)
        return policy.names[self.scores(policy).choose(policy)]

    @documented("Evaluation")
    def evaluate(
        self,
        loss: Loss | None = None,
        *,
        priors: Priors = None,
        positive: Label = None,
        level: float = 0.95,
    ) -> Evaluation:
        """The held-out confusion table, error rate and mean loss; see `minrisk.evaluate`."""
        return Evaluation.of(self.tally(loss), self.method, priors, positive, level)

    @cached_property
    def _most_probable(self) -> Array:
        return Scores(self._refitted).choose(self.model.policy().plain)

    @cached_property
    def wrong(self) -> Array:
        """The rows (from 0) whose most probable class is not their own."""
        return np.flatnonzero(self._most_probable != self.sample.y.codes)

    @property
    def error(self) -> float:
        """The held-out error rate of the model's rule."""
        return self.tally().mean(self.model.policy().wrong)

    @property
    def training_error(self) -> float:
        """The error rate of `model` on its own rows, which flatters it."""
        return Tally.of(self.training_scores, policy := self.model.policy()).mean(policy.wrong)

    @documented("(n,) array")
    def log_odds(self, *, positive: Label) -> Array:
        """The held-out log odds of `positive`, under the priors of `model`."""
        # Each fold's own priors lean away from the row's class, which would bend a ROC curve.
        k = position(positive, self.classes, "positive")
        return np.nan_to_num(
            Scores(self.logs).log_odds(self.model.policy(), k), posinf=np.inf, neginf=-np.inf
        )

    @documented("Roc")
    def roc(self, *, positive: Label) -> Roc:
        """The ROC curve of the held-out log odds, for choosing a threshold."""
        return roc_of(self.model, self.sample, self.log_odds(positive=positive), positive)

    def findings(self, loss: Loss | None = None, rows: Array | None = None) -> "Findings":
        """What a command or a study reports. `rows` places a batch within its file."""
        held = self.tally(loss)
        wrong = self.wrong if rows is None else rows[self.wrong]
        return Findings(
            self.method,
            held,
            Tally.of(self.training_scores, held.policy),
            wrong[:MOST_LISTED],
            self._swaying(rows),
        )

    def _swaying(self, rows: Array | None) -> "Swaying | None":
        return None


def roc_of(model: BayesModel, sample: Sample, log_odds: Array, positive: Label) -> Roc:
    """The curve of labelled rows, from their log odds under the priors of `model`."""
    prior = float(model.priors[position(positive, model.classes, "positive")])
    known = prior if 0 < prior < 1 else None
    return roc(sample.y, log_odds, positive=positive, score_prior=known, weights=sample.weights)


def prior_change(held: Array, counts: Array) -> Array:
    """How the log prior of a class of weight `counts` moves when weight `held` leaves it."""
    with np.errstate(divide="ignore"):
        return np.log1p(-np.minimum(held / counts, 1))


@dataclass(frozen=True)
class Swaying:
    """The `rows` that may be influential, their `sway`, and whether each `flips` its decision."""

    rows: Array
    sway: Array
    flips: Array
    usual: Array

    @classmethod
    def of(cls, rows: Array, sway: Array, flips: Array) -> Self:
        """Keep what can matter of one batch."""
        kept = flips | (sway > 1)
        return cls(rows[kept], sway[kept], flips[kept], sway[rows < _USUAL_ROWS])

    def __add__(self, other: "Swaying") -> "Swaying":
        rows, sway, flips, usual = map(
            np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)
        )
        order = np.lexsort((rows, -sway))
        kept = np.union1d(order[:MOST_LISTED], order[flips[order]][:MOST_LISTED])
        return Swaying(rows[kept], sway[kept], flips[kept], usual)

    def influential(self) -> Array:
        """Rows that flip, or sway by more than 1 and ten times the usual; the strongest first."""
        marked = self.flips | (self.sway > 10 * np.median(self.usual))
        return self.rows[marked][np.lexsort((self.rows[marked], -self.sway[marked]))]


@dataclass(frozen=True)
class Findings:
    """A rule on held-out rows, beside the same rule on its training rows. Batches add."""

    method: str
    held: Tally
    training: Tally
    wrong: Array
    swaying: Swaying | None

    def __add__(self, other: "Findings") -> "Findings":
        wrong = np.union1d(self.wrong, other.wrong)[:MOST_LISTED]
        swaying = self.swaying + other.swaying if self.swaying and other.swaying else None
        return Findings(
            self.method, self.held + other.held, self.training + other.training, wrong, swaying
        )

    def evaluation(self, priors: Priors = None, positive: Label = None) -> Evaluation:
        """The held-out result, with the training error and the rows to look at."""
        training = Evaluation.of(self.training, "training", priors)
        return replace(
            Evaluation.of(self.held, self.method, priors, positive),
            training_error=training.error,
            training_errors=training.errors,
            wrong_rows=self.wrong + 1,
            influential_rows=self.swaying.influential()[:MOST_LISTED] + 1 if self.swaying else None,
        )
