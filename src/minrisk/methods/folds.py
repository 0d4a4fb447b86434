"""Split rows into folds, and score the rows that a fold held out."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise, zip_longest
from typing import NamedTuple, Self, cast

import numpy as np

from minrisk.decision.model import BayesModel
from minrisk.decision.policy import Policy
from minrisk.decision.scores import Scores
from minrisk.decision.source import Source
from minrisk.decision.tally import Tally
from minrisk.decision.training import Trial
from minrisk.inputs.labels import Label
from minrisk.inputs.matrix import Encoded
from minrisk.inputs.sample import Sample
from minrisk.messages import InputError, Notice, NoticeKind
from minrisk.methods.base import Fit, Learner, Method
from minrisk.methods.copies import copy_groups
from minrisk.methods.statistics import ClassStatistics
from minrisk.methods.weights import are_counts
from minrisk.numerics import Array
from minrisk.numerics.logs import log_softmax

INNER_FOLDS = 5
_SAMPLED = NoticeKind(
    "sampled", "It was trained on {rows} of the {total} rows; rare classes were kept whole."
)
# With an order, this share of the rows is only ever trained on, so that no fit is starved.
_HEAD_START = 0.5


class Split(NamedTuple):
    """Masks of the rows to fit on, and of those to score."""

    train: Array
    test: Array


def splits(
    sample: Sample, folds: int, repeats: int = 1, seed: int = 0, share: float | None = None
) -> list[Split]:
    """`folds` splits that test on each row once; or with a `share`, one that tests on that.

    Groups, or else copies of a row, are never parted. With an order, only later rows are tested.
    """
    groups = copy_groups(sample) if sample.groups is None else sample.groups
    if sample.order is None:
        found = [
            Split(~test, test) for test in _stratified(sample, groups, folds, repeats, seed, share)
        ]
    else:
        found = list(_forward(sample.order, groups, folds, share))
    if not (found := [split for split in found if split.train.any() and split.test.any()]):
        raise InputError(
            "No rows can be held out: there are too few rows, groups or times.",
            "Add rows, or check `groups` and `order`.",
        )
    return found


def fold_numbers(batch: Sample, folds: int, seed: int) -> Array:
    """For each row, which of the `splits` of this batch alone holds it out."""
    numbers = np.zeros(len(batch), np.min_scalar_type(folds))
    for fold, test in enumerate(_stratified(batch, copy_groups(batch), folds, 1, seed, None)):
        numbers[test] = fold
    return numbers


def rows_stand_alone(sample: Sample) -> bool:
    """Whether any one row may be held out: there are no groups, no order and no copies."""
    return sample.groups is None and sample.order is None and copy_groups(sample) is None


def _stratified(
    sample: Sample, groups: Array | None, folds: int, repeats: int, seed: int, share: float | None
) -> Iterator[Array]:
    """The held-out rows of each split, with every class spread evenly over the splits."""
    codes, unit, random = sample.y.codes, np.arange(len(sample)), np.random.default_rng(seed)
    if groups is not None:
        # A group counts for the rarest class in it.
        rare_first = sample.y.counts[codes].argsort(kind="stable")
        _, first, place = np.unique(groups[rare_first], return_index=True, return_inverse=True)
        codes, unit[rare_first] = codes[rare_first[first]], place
    counts = np.bincount(codes)
    for _ in range(repeats):
        order = random.permutation(len(codes))
        order = order[codes[order].argsort(kind="stable")]
        rank = np.empty_like(order)
        rank[order] = np.arange(len(order))
        if share is None:
            turn = (rank % folds).astype(np.min_scalar_type(folds))[unit]
            yield from (turn == fold for fold in range(min(folds, len(codes))))
        else:
            quota = np.clip(np.rint(share * counts), counts > 1, np.maximum(counts - 1, 0))
            yield (rank < (counts.cumsum() - counts + quota)[codes])[unit]


def _forward(
    order: Array, groups: Array | None, folds: int, share: float | None
) -> Iterator[Split]:
    shares = np.linspace(_HEAD_START, 1, folds + 1)[:-1] if share is None else [1 - share]
    starts = np.quantile(order, shares, method="higher")
    if len(later := order[order > order.min()]):
        starts = np.maximum(starts, later.min())
    for start, end in pairwise([*np.unique(starts), np.inf]):
        train, test = order < start, (order >= start) & (order < end)
        yield Split(train if groups is None else train & ~np.isin(groups, groups[test]), test)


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


def each_split(
    sample: Sample, learner: Learner, chosen: Sequence[Split]
) -> Iterator[tuple[Array, Sample, Array]]:
    """For each split: the places of its test rows, those rows, and their (K, m) scores."""
    for splits in _rounds(chosen, len(sample)):
        places = [np.flatnonzero(split.test) for split in splits]
        parts = [sample.rows(rows) for rows in places]
        merged = _other_parts(sample, learner, parts) if len(parts) > 1 else []
        for split, rows, part, rest in zip_longest(splits, places, parts, merged):
            rest = rest or sample[split.train]
            fold = fit_fold(learner, rest, sample.classes)
            yield rows, part, fold_scores(fold, rest.classes, part.X, sample.classes)


def _rounds(chosen: Sequence[Split], n: int) -> Iterator[Sequence[Split]]:
    """Runs of splits that test on every row once and train on the rest; any others one by one."""
    start, tested = 0, np.zeros(n, dtype=bool)
    for end, split in enumerate(chosen, 1):
        if (tested & split.test).any() or (split.train == split.test).any():
            break
        tested |= split.test
        if tested.all():
            yield chosen[start:end]
            start, tested[:] = end, False
    yield from ([split] for split in chosen[start:])


def _other_parts(
    sample: Sample, learner: Learner, parts: Sequence[Sample]
) -> list[ClassStatistics | None]:
    """For parts that share the rows out: the merged moments of all but each, where they serve."""
    method, K, d = learner.mergeable, len(sample.classes), sample.schema.size
    small = len(parts) * K * d <= len(sample)
    if not (method and small and are_counts(sample.weights)):
        return []
    each = [ClassStatistics.of(part, method.kind_for(part)) for part in parts]
    if any(statistics.gaps for statistics in each):
        return []
    return [rest if rest.moments.count.all() else None for rest in all_but_each(each)]


def all_but_each(parts: Sequence[ClassStatistics]) -> list[ClassStatistics]:
    """For each of two or more parts, the sum of the others."""
    before, after = list(accumulate(parts[:-1])), list(accumulate(parts[:0:-1]))[::-1]
    return [after[0], *map(operator.add, before[:-1], after[1:]), before[-1]]


@dataclass(frozen=True)
class InnerFolds:
    """The splits on which a method judges its own choices, over a sample of bounded size."""

    sample: Sample
    splits: list[Split]

    @classmethod
    def of(cls, sample: Sample, most: int) -> Self:
        """Above `most` rows, the largest classes are thinned at random; rare ones stay whole."""
        if len(sample) > most:
            sizes = np.sort(counts := sample.y.counts)
            shares = (most - (sizes.cumsum() - sizes)) / np.arange(len(sizes), 0, -1)
            chance = (max(shares[shares < sizes][0], 2 * INNER_FOLDS) / counts)[sample.y.codes]
            sample = sample[np.random.default_rng(1).random(len(sample)) < chance]
        return cls(sample := sample[:], splits(sample, INNER_FOLDS))

    @cached_property
    def tested(self) -> Array:
        """The mask of the rows that some split holds out."""
        return np.any([split.test for split in self.splits], axis=0)

    @cached_property
    def log_shares(self) -> Array:
        """(K,): the logs of the class shares."""
        return np.log(self.sample.counts / self.sample.counts.sum())

    def scores(self, logs: Array) -> Scores:
        """The held-out rows of (K, n) `logs`, with their truth."""
        sample = self.sample
        return Scores(logs, sample.y.codes, sample.row_weights, sample.X.amounts)[self.tested]

    def held_out(self, method: Method) -> Array:
        """(K, n) scores by `method`, each from the split that holds the row out."""
        logs = np.zeros((len(self.sample.classes), len(self.sample)))
        for rows, _, scores in each_split(self.sample, Learner(method, "equal"), self.splits):
            logs[:, rows] = scores
        logs[:, np.isneginf(logs).all(axis=0)] = 0
        return logs

    def log_losses(self, logs: Array) -> Array:
        """Minus the log posterior of each held-out row's class, under the class shares."""
        scores = self.scores(logs)
        posterior = log_softmax(scores.logs + self.log_shares[:, None])
        return -posterior[scores.truth, np.arange(len(scores))]

    def trial(self, name: str, logs: Array, policy: Policy) -> Trial:
        """The held-out error rate, mean loss and Brier score, weighted by the policy's priors."""
        tally = Tally.of(scores := self.scores(logs), policy)
        truth, totals = cast(Array, scores.truth), tally.counts.sum(axis=1)
        shares = policy.priors * (totals > 0) / policy.priors[totals > 0].sum()
        misfit = np.square(scores.posterior(policy) - (truth[:, None] == np.arange(len(logs))))
        weights = scores.weights * shares[truth] / totals[truth]
        error, cost = tally.mean(policy.wrong, shares), tally.cost(shares)
        return Trial(name, error, cost, float(np.nansum(weights * misfit.sum(axis=1))))

    def fit(self, sample: Sample, source: Source, *notices: Notice) -> Fit:
        """The fit of a source that was learnt on these folds of `sample`."""
        if len(self.sample) < len(sample):
            notices = (*notices, _SAMPLED(rows=f"{len(self.sample):,}", total=f"{len(sample):,}"))
        return Fit(source, sample.counts, class_means(sample), notices)


def class_means(sample: Sample) -> Array:
    """(K, d) means of the observed values; NaN for a categorical column."""
    X, codes, K = sample.X.array(), sample.y.codes, len(sample.classes)
    means = np.full((K, X.shape[1]), np.nan)
    for j in sample.schema.numeric:
        weights = sample.row_weights * ~np.isnan(X[:, j])
        with np.errstate(invalid="ignore"):
            means[:, j] = np.bincount(codes, weights * np.nan_to_num(X[:, j]), K) / np.bincount(
                codes, weights, K
            )
    return means
