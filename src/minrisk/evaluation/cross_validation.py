"""Stratified k-fold and repeated random splits."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Self

import numpy as np

from minrisk.decision.loss import Loss, amounts_in
from minrisk.decision.model import BayesModel
from minrisk.decision.policy import TunedCut
from minrisk.decision.tally import Tally
from minrisk.evaluation.held_out import HeldOut
from minrisk.inputs.labels import Priors
from minrisk.inputs.matrix import Categorical
from minrisk.inputs.sample import Sample
from minrisk.inputs.values import number, whole
from minrisk.messages import InputError
from minrisk.methods.base import Learner
from minrisk.methods.folds import each_split, splits
from minrisk.methods.registry import learner_named
from minrisk.methods.weights import weighed
from minrisk.numerics import Array
from minrisk.progress import track
from minrisk.results import hidden


@dataclass(frozen=True, repr=False)
class CrossValidation:
    """The `errors` and `losses` of each split, with their means and standard deviations.

    Splits share training rows, so the spread is not a standard error. `held_out` has every
    row's scores from the first round of k-fold, and is None for random splits. `tally` adds up
    all splits, and `model` is fitted on all rows.
    """

    splits: int
    error: float
    error_sd: float
    mean_loss: float
    loss_sd: float
    errors: Array = hidden()
    losses: Array = hidden()
    held_out: HeldOut | None = hidden()
    tally: Tally = hidden()
    model: BayesModel = hidden()

    @classmethod
    def of(cls, tallies: Sequence[Tally], held_out: HeldOut | None, model: BayesModel) -> Self:
        """From the tally of each split."""
        overall, wrong = reduce(operator.add, tallies), model.policy().wrong
        errors, losses = np.array([(t.mean(wrong), t.cost()) for t in tallies]).T
        means = (overall.mean(wrong), _spread(errors), overall.cost(), _spread(losses))
        return cls(len(tallies), *means, errors, losses, held_out, overall, model)

    def __repr__(self) -> str:
        return (
            f"<CrossValidation: {self.splits} splits, error {self.error:.4g} ± "
            f"{self.error_sd:.2g}, mean loss {self.mean_loss:.4g} ± {self.loss_sd:.2g}>"
        )


def _spread(values: Array) -> float:
    return float(values.std(ddof=1)) if len(values) > 1 else float("nan")


def cross_validate(
    X: Any,
    y: Any,
    density: Any = None,
    *,
    loss: Loss | None = None,
    folds: int = 10,
    test_share: float | None = None,
    repeats: int | None = None,
    seed: int = 0,
    priors: Priors = None,
    weights: Any = None,
    categorical: Categorical = None,
    groups: Any = None,
    order: Any = None,
    **options: Any,
) -> CrossValidation:
    """Estimate the error rate and mean loss by refitting on stratified splits.

    Parameters
    ----------
    X, y, density, loss, priors, weights, categorical, groups, order, **options
        As in `fit`. The density "fisher" takes the options of `fisher`. Priors shape the
        decisions only; to average under them too, use ``held_out.evaluate(priors=...)``.
    folds : int
        The k of k-fold.
    test_share : float, optional
        Use random splits that hold out this share of each class, instead of k-fold.
    repeats : int, optional
        How many rounds of k-fold (by default 1), or how many random splits (by default 20).
    seed : int

    Returns
    -------
    CrossValidation
    """
    learner = learner_named(density, priors, loss, **options)
    sample = weighed(Sample.of(X, y, weights, categorical, groups, order, amounts_in(loss)))
    return cross_validate_sample(sample, learner, folds, test_share, repeats, seed)


def cross_validate_sample(
    sample: Sample,
    learner: Learner,
    folds: int = 10,
    test_share: float | None = None,
    repeats: int | None = None,
    seed: int = 0,
    cut: TunedCut | None = None,
) -> CrossValidation:
    """`cross_validate` on checked input, deciding by a tuned `cut` if there is one."""
    folds = min(whole(folds, "folds", 2), len(sample))
    if test_share is not None:
        folds, test_share = 1, number(test_share, "test_share", 0, 1, ends=False)
        if sample.y.counts.max() < 2:
            raise InputError("Every class has one row, so none can be held out.", "Add rows.")
    repeats = (20 if test_share else 1) if repeats is None else whole(repeats, "repeats", 1)
    seed = whole(seed, "seed")
    model, sample = learner.fit(sample).with_cut(cut), sample[:]
    chosen = splits(sample, folds, repeats, seed, test_share)
    method = "k-fold" if sample.order is None else "later rows"

    counts, parts = sample.counts, []
    scored = zip(chosen, each_split(sample, learner, chosen), strict=True)
    for split, (places, rows, logs) in track(scored, len(chosen)):
        unused = rows if sample.order is None else sample.rows(~split.train)
        shift = prior_shift(learner, counts, unused.counts, len(rows))
        parts.append(HeldOut(model, rows, logs, shift, method, places))
    held = (
        None
        if test_share
        else HeldOut.joined(
            parts if sample.order is not None else parts[: len(parts) // repeats], sample
        )
    )
    return CrossValidation.of([part.tally() for part in parts], held, model)


def prior_shift(learner: Learner, counts: Array, unused: Array, rows: int) -> Array | None:
    """The `shift` of `HeldOut`, for a fit that left `unused` of each class's `counts` out."""
    if not learner.estimates_priors:
        return None
    return np.broadcast_to(log_share_left(learner, counts, unused)[:, None], (len(counts), rows))


def log_share_left(learner: Learner, counts: Array, unused: Array) -> Array:
    """How an estimated log prior moves when `unused` of its class's `counts` are left out."""
    with np.errstate(divide="ignore"):
        return np.log1p(-np.minimum(unused / (counts + learner.added_count), 1))


def auc_within_folds(sample: Sample, learner: Learner) -> float:
    """The AUC over pairs of rows that were held out together, averaged over pairs of classes."""
    K, counts = len(sample.classes), sample.y.counts
    folds = int(np.clip(np.sort(counts)[-2], 2, 10))
    repeats = int(np.clip(2_000 // len(sample), 1, 5)) if learner.mergeable else 1
    won, played = np.zeros((2, K, K))
    chosen = splits(sample := sample[:], folds, repeats)
    for _, rows, scores in track(each_split(sample, learner, chosen), len(chosen)):
        codes, weights = rows.y.codes, rows.row_weights
        sizes = np.bincount(codes, weights, K)
        played += np.triu(np.outer(sizes, sizes), 1)
        for a in range(K - 1):
            won[a, a + 1 :] += _pairs_won(scores, codes, weights, a)
    return float(np.mean(won[played > 0] / played[played > 0])) if played.any() else float("nan")


def _pairs_won(scores: Array, codes: Array, weights: Array, a: int) -> Array:
    """For each later class, the weight of its pairs with class `a` that are in the right order."""
    own, rivals = np.flatnonzero(codes == a), np.flatnonzero(codes > a)
    later = np.arange(a + 1, len(scores))[:, None]

    def keys(rival: Array, rows: Array) -> Array:
        # Complex numbers sort by class and then by log odds, so one sort serves every rival.
        with np.errstate(invalid="ignore"):
            return rival + 1j * np.nan_to_num(scores[a, rows] - scores[rival, rows])

    ladder, queries = keys(codes[rivals], rivals), keys(later, own)
    order = ladder.argsort()
    ladder, below = ladder[order], np.concatenate([[0], weights[rivals][order].cumsum()])
    beaten = below[ladder.searchsorted(queries)] + below[ladder.searchsorted(queries, "right")]
    return (beaten / 2 - below[ladder.real.searchsorted(later)]) @ weights[own]
