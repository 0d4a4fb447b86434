"""Scores of rows under models that were fitted without them."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, Self, cast

import numpy as np

from minrisk.decision.docstrings import documented
from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.decision.policy import Policy
from minrisk.decision.scores import Scores
from minrisk.decision.tally import Tally
from minrisk.evaluation.calibration import BinnedPosteriors
from minrisk.evaluation.evaluate import Evaluation, priced_policy
from minrisk.evaluation.roc import Roc, roc
from minrisk.inputs.labels import Label, Priors, position
from minrisk.inputs.sample import Sample
from minrisk.numerics import Array
from minrisk.numerics.blocks import spans

MOST_LISTED = 1_000
# The usual sway is the median over this many first rows, so that a stream needs no more.
_USUAL_ROWS = 10_000
# Findings on many classes are added up over pieces of this many scores, to bound their memory.
_MOST_SCORES, _FEWEST_PIECED_CLASSES = 2**20, 16


@dataclass(frozen=True, repr=False)
class HeldOut:
    """Each row of `sample`, scored by a model that did not see it.

    `model` is fitted on all rows, and `logs` (K, n) are the held-out log densities. Where priors
    are estimated, `shift` (K, n) is how the logs of each row's fold differ from the model's;
    it is (n,) if only the row's own class differs. `places` says where the rows stand in the
    whole, if they are only some of it.
    """

    model: BayesModel
    sample: Sample
    logs: Array
    shift: Array | None
    method: str
    places: Array | None = None

    @classmethod
    def joined(cls, parts: Sequence["HeldOut"], whole: Sample) -> "HeldOut":
        """The folds of one round over `whole`, with the rows back in their order."""
        order, first = np.full(len(whole), -1), parts[0]
        tested = np.concatenate([cast(Array, part.places) for part in parts])
        order[tested] = np.arange(len(tested))
        order = order[places := np.flatnonzero(order >= 0)]

        def in_order(arrays: Sequence[Any]) -> Array:
            return np.hstack(arrays).take(order, axis=-1)

        logs = in_order([part.logs for part in parts])
        shift = None if first.shift is None else in_order([part.shift for part in parts])
        rows = whole if len(places) == len(whole) else whole.rows(places)
        return replace(first, sample=rows, logs=logs, shift=shift, places=places)

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.model.classes

    @documented("HeldOut")
    def with_priors(self, priors: Priors) -> Self:
        """The same rows as if these priors had been given; nothing is refitted."""
        return replace(
            self, model=self.model.with_priors(priors), shift=self.shift if priors is None else None
        )

    @cached_property
    def _refitted(self) -> Array:
        if self.shift is None or self.shift.ndim == 2:
            return self.logs if self.shift is None else self.logs + self.shift
        logs = self.logs.copy()
        logs[self.sample.y.codes, np.arange(len(self.shift))] += self.shift
        return logs

    def _piece(self, rows: slice) -> Self:
        places = np.arange(len(self.sample)) if self.places is None else self.places
        shift = None if self.shift is None else self.shift[..., rows]
        sample, logs = self.sample.rows(rows), self.logs[:, rows]
        return replace(self, sample=sample, logs=logs, shift=shift, places=places[rows])

    def _pieces(self) -> Iterator[Self]:
        K, n = self.logs.shape
        if K < _FEWEST_PIECED_CLASSES or K * n <= _MOST_SCORES:
            return iter([self])
        return map(self._piece, spans(n, _MOST_SCORES // K))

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
            self.logs if policy.cut else self._refitted,
            self.sample.y.codes,
            self.sample.weights,
            self.sample.X.amounts,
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

    @cached_property
    def _binned(self) -> BinnedPosteriors:
        rows = self.sample
        return BinnedPosteriors.of(self.classes, self.posterior, rows.y.codes, rows.weights)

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
        return Evaluation.of(self.tally(loss), self.method, priors, positive, level, self._binned)

    @cached_property
    def _most_probable(self) -> Array:
        return Scores(self._refitted).choose(self.model.policy().plain)

    @cached_property
    def wrong(self) -> Array:
        """The rows (from 0) whose most probable class is not their own."""
        wrong = self._most_probable != self.sample.y.codes
        return np.flatnonzero(wrong) if self.places is None else self.places[wrong]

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

    def findings(self, loss: Loss | None = None) -> "Findings":
        """What a command or a study reports."""
        return reduce(operator.add, (piece._findings(loss) for piece in self._pieces()))

    def _findings(self, loss: Loss | None) -> "Findings":
        held = self.tally(loss)
        training = Tally.of(self.training_scores, held.policy)
        return Findings(
            self.method, held, self._binned, training, self.wrong[:MOST_LISTED], self._swaying()
        )

    def _swaying(self) -> "Swaying | None":
        return None


def roc_of(model: BayesModel, sample: Sample, log_odds: Array, positive: Label) -> Roc:
    """The curve of labelled rows, from their log odds under the priors of `model`."""
    prior = float(model.priors[position(positive, model.classes, "positive")])
    known = prior if 0 < prior < 1 else None
    return roc(sample.y, log_odds, positive=positive, score_prior=known, weights=sample.weights)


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
    posteriors: BinnedPosteriors
    training: Tally
    wrong: Array
    swaying: Swaying | None

    def __add__(self, other: "Findings") -> "Findings":
        wrong = np.union1d(self.wrong, other.wrong)[:MOST_LISTED]
        swaying = self.swaying + other.swaying if self.swaying and other.swaying else None
        return Findings(
            self.method,
            self.held + other.held,
            self.posteriors + other.posteriors,
            self.training + other.training,
            wrong,
            swaying,
        )

    def evaluation(self, priors: Priors = None, positive: Label = None) -> Evaluation:
        """The held-out result, with the training error and the rows to look at."""
        training = Evaluation.of(self.training, "training", priors)
        return replace(
            Evaluation.of(self.held, self.method, priors, positive, posteriors=self.posteriors),
            training_error=training.error,
            training_errors=training.errors,
            wrong_rows=self.wrong + 1,
            influential_rows=self.swaying.influential()[:MOST_LISTED] + 1 if self.swaying else None,
        )
