"""Held-out scores by the best method at hand, and what is chosen from them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Self, cast

from minrisk.decision.loss import Loss, amounts_in
from minrisk.decision.model import BayesModel
from minrisk.decision.tally import Tally
from minrisk.evaluation.cross_validation import CrossValidation, cross_validate_sample
from minrisk.evaluation.evaluate import Evaluation
from minrisk.evaluation.held_out import HeldOut
from minrisk.evaluation.intervals import Interval
from minrisk.evaluation.leave_one_out import complete_statistics, has_shortcut, leave_one_out_sample
from minrisk.inputs.labels import Priors
from minrisk.inputs.matrix import Categorical
from minrisk.inputs.sample import Sample
from minrisk.inputs.values import number, whole
from minrisk.messages import InputError
from minrisk.methods.base import Learner
from minrisk.methods.folds import rows_stand_alone
from minrisk.methods.option_lists import each_setting
from minrisk.methods.registry import methods_named
from minrisk.methods.weights import weighed
from minrisk.progress import track
from minrisk.results import hidden


@dataclass(frozen=True)
class Splitting:
    """How rows are to be held out, as in `cross_validate`. By default `hold_out` chooses."""

    folds: int | None = None
    test_share: float | None = None
    repeats: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.folds is not None and self.test_share is not None:
            raise InputError(
                "`folds` and `test_share` are two ways to split the rows.", "Give one."
            )
        for name, least in (("folds", 2), ("repeats", 1), ("seed", 0)):
            if (value := getattr(self, name)) is not None:
                whole(value, name, least)
        if self.test_share is not None:
            number(self.test_share, "test_share", 0, 1, ends=False)

    @property
    def is_repeated(self) -> bool:
        """Whether a row may be tested many times, or never."""
        return self.test_share is not None or self.repeats is not None

    def hold_out(self, sample: Sample, learner: Learner) -> HeldOut:
        """One round, which tests each row once."""
        return hold_out(sample, learner, self.folds, self.seed)


def hold_out(sample: Sample, learner: Learner, folds: int | None = None, seed: int = 0) -> HeldOut:
    """Leave-one-out where it is cheap and each row stands alone, and otherwise k-fold."""
    if folds is None and rows_stand_alone(sample):
        cheap = learner.mergeable and (learner.mergeable.has_closed_form or len(sample) <= 500)
        statistics = complete_statistics(sample, learner) if cheap else None
        if statistics or has_shortcut(sample, learner):
            return leave_one_out_sample(sample, learner, statistics)
    return cast(
        HeldOut,
        cross_validate_sample(
            sample, learner, learner.method.folds if folds is None else folds, seed=seed
        ).held_out,
    )


@dataclass(frozen=True)
class Candidate:
    """One density on one set of features, with its held-out `evaluation`.

    Repeated `splits` test a row many times, so they give no interval.
    """

    density: str
    features: tuple[str, ...]
    method: str
    training_error: float
    error: float
    mean_loss: float
    mean_loss_interval: Interval
    best: bool
    evaluation: Evaluation = hidden()
    model: BayesModel = hidden()
    learner: Learner = hidden()
    splits: CrossValidation | None = None
    options: Mapping[str, Any] = field(init=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "options", self.learner.method.options())

    @classmethod
    def of(
        cls,
        learner: Learner,
        model: BayesModel,
        result: Evaluation,
        training_error: float,
        splits: CrossValidation | None = None,
    ) -> Self:
        """A validated model that is not yet ranked."""
        about = (learner.method.name, model.features, result.method)
        errors = (training_error, result.error)
        costs = (result.mean_loss, result.mean_loss_interval)
        return cls(*about, *errors, *costs, False, result, model, learner, splits)


def varied_options(candidates: Sequence[Candidate]) -> list[str]:
    """The options in which candidates of one density differ."""
    first: dict[str, Candidate] = {}
    varied = (
        name
        for c in candidates
        for name, value in c.options.items()
        if repr(first.setdefault(c.density, c).options.get(name)) != repr(value)
    )
    return list(dict.fromkeys(varied))


def candidate_names(candidates: Sequence[Candidate], *, features: bool = True) -> list[str]:
    """Each density with what tells it from the others, as in "knn neighbours=3"."""
    varied = varied_options(candidates)
    features = features and len({c.features for c in candidates}) > 1
    return [
        " ".join(
            [
                c.density,
                *(f"{name}={c.options[name]}" for name in varied if name in c.options),
                *[f"({', '.join(c.features)})"] * features,
            ]
        )
        for c in candidates
    ]


@dataclass(frozen=True, repr=False)
class Ranking:
    """The `candidates` of a comparison, in the order tried. `best` is the one to use."""

    candidates: tuple[Candidate, ...]

    @classmethod
    def of(cls, candidates: Sequence[Candidate]) -> Self:
        """Mark the best of validated models."""
        best = min(candidates, key=lambda candidate: candidate.mean_loss)
        return cls(tuple(replace(c, best=c is best) for c in candidates))

    @property
    def best(self) -> Candidate:
        """The candidate of least held-out loss; the first of equals."""
        return next(candidate for candidate in self.candidates if candidate.best)

    def __repr__(self) -> str:
        names = candidate_names(self.candidates, features=False)
        width = max(8, *map(len, names))
        lines = [f"{'density':{width}} training error  held-out error  mean loss  features"]
        lines += [
            f"{name:{width}} {c.training_error:14.4f}  {c.error:14.4f}  "
            f"{c.mean_loss:9.4g}  {', '.join(c.features)}"
            for name, c in zip(names, self.candidates, strict=True)
        ]
        return "\n".join(lines)


def compare(
    X: Any,
    y: Any,
    densities: Sequence[str] = ("lda", "qda", "naive"),
    *,
    features: Sequence[Sequence[str | int]] | None = None,
    loss: Loss | None = None,
    priors: Priors = None,
    weights: Any = None,
    folds: int | None = None,
    test_share: float | None = None,
    repeats: int | None = None,
    seed: int = 0,
    categorical: Categorical = None,
    groups: Any = None,
    order: Any = None,
    **options: Any,
) -> Ranking:
    """Validate every density on every set of features.

    Parameters
    ----------
    X, y, priors, weights, categorical, groups, order, **options
        As in `fit`. Given priors also weight the classes' errors. Each value in an option's list
        is tried, unless the list is a `bandwidth` or `scale` with a number for each column.
    densities : sequence of str
        Any of `fit`'s densities, and "fisher".
    features : sequence of sequences, optional
        Each set names columns, or gives their positions from 0. By default all columns.
    loss : Loss, optional
    folds : int, optional
        Use k-fold throughout, instead of leave-one-out wherever that has a closed form.
    test_share, repeats, seed
        As in `cross_validate`.

    Returns
    -------
    Ranking
    """
    sample = weighed(Sample.of(X, y, weights, categorical, groups, order, amounts_in(loss)))
    methods = each_setting(
        lambda one: methods_named(densities, **one), options, len(sample.schema.numeric)
    )
    learners = [Learner(method, priors, loss) for method in methods]
    subsets = list(map(sample.schema.positions, features or ()))
    return compare_learners(sample, learners, subsets, folds, test_share, repeats, seed)


def compare_learners(
    sample: Sample,
    learners: Sequence[Learner],
    subsets: Sequence[Sequence[int]] = (),
    folds: int | None = None,
    test_share: float | None = None,
    repeats: int | None = None,
    seed: int = 0,
) -> Ranking:
    """`compare` on checked input, with `subsets` as positions."""
    candidates = []
    for rows, learner in each_trial(sample, learners, subsets):
        if test_share is None and repeats is None:
            held, splits = hold_out(rows, learner, folds, seed), None
            model, result = held.model, held.findings().evaluation(learner.priors)
        else:
            k = learner.method.folds if folds is None else folds
            splits = cross_validate_sample(rows, learner, k, test_share, repeats, seed)
            model, result = splits.model, _over_splits(splits, rows, learner.priors)
        training = cast(float, result.training_error)
        candidates.append(Candidate.of(learner, model, result, training, splits))
    return Ranking.of(candidates)


def each_trial(
    sample: Sample, learners: Sequence[Learner], subsets: Sequence[Sequence[int]]
) -> Iterator[tuple[Sample, Learner]]:
    """Every learner on every subset of the features, with progress."""
    trials = list(product([*map(sample.select, subsets)] or [sample], learners))
    return track(trials, len(trials))


def _over_splits(splits: CrossValidation, rows: Sample, priors: Priors) -> Evaluation:
    scores = splits.model.scores(rows.X, rows.y.codes, rows.weights)
    training = Evaluation.of(Tally.of(scores, splits.tally.policy), "training", priors)
    method = splits.held_out.method if splits.held_out else "random splits"
    unknown = (math.nan, math.nan)
    return replace(
        Evaluation.of(splits.tally, method, priors),
        training_error=training.error,
        error_interval=unknown,
        mean_loss_interval=unknown,
    )
