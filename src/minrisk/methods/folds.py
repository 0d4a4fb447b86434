"""Split rows into folds, and score the rows that a fold held out."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from minrisk.decision.model import BayesModel
from minrisk.decision.scores import Scores
from minrisk.inputs.labels import Label
from minrisk.inputs.matrix import Encoded
from minrisk.inputs.sample import Sample
from minrisk.methods.base import Learner
from minrisk.methods.statistics import ClassStatistics
from minrisk.numerics import Array


def split_masks(
    sample: Sample, folds: int, repeats: int, seed: int, share: float | None = None
) -> Iterator[Array]:
    """The held-out rows of each split, with every class spread evenly over the splits."""
    random, counts = np.random.default_rng(seed), sample.y.counts
    for _ in range(repeats):
        order = random.permutation(len(sample))
        order = order[sample.y.codes[order].argsort(kind="stable")]
        rank = np.empty_like(order)
        rank[order] = np.arange(len(order))
        if share is None:
            yield from (rank % folds == fold for fold in range(folds))
        else:
            quota = np.clip(np.rint(share * counts), counts > 1, counts - 1)
            yield rank < (counts.cumsum() - counts + quota)[sample.y.codes]


def fit_fold(
    learner: Learner, rows: Sample | ClassStatistics, classes: tuple[Label, ...]
) -> BayesModel | None:
    """The model of a fold, which may have lost some `classes`; None if only one is left."""
    if len(rows.classes) == 1:
        return None
    if len(rows.classes) < len(classes):
        learner = replace(learner, priors=None, loss=None)
    return (
        learner.fit(rows, sketch=False)
        if isinstance(rows, Sample)
        else learner.fit_statistics(rows)
    )


def fold_scores(
    fold: BayesModel | None, seen: tuple[Label, ...], X: Encoded, classes: tuple[Label, ...]
) -> Array:
    """(K, m) scores of `X` under a fold's model. Only the classes `seen` are possible."""
    scores = np.full((len(classes), len(X)), -np.inf)
    scores[[classes.index(label) for label in seen]] = fold.scores(X).logs if fold else 0
    return scores


def split_scores(sample: Sample, learner: Learner, mask: Array) -> Scores:
    """The marked rows, scored by a fit on the others."""
    rest, held = sample[~mask], sample[mask]
    logs = fold_scores(
        fit_fold(learner, rest, sample.classes), rest.classes, held.X, sample.classes
    )
    return Scores(logs, sample.y.codes[mask], held.weights)
