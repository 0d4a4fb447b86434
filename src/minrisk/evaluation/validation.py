"""Held-out scores by the best method at hand, and what is chosen from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from minrisk.decision.loss import Loss, amounts_in
from minrisk.decision.model import BayesModel
from minrisk.evaluation.cross_validation import cross_validate_sample
from minrisk.evaluation.evaluate import Evaluation
from minrisk.evaluation.held_out import HeldOut
from minrisk.evaluation.intervals import Interval
from minrisk.evaluation.leave_one_out import complete_statistics, has_shortcut, leave_one_out_sample
from minrisk.inputs.labels import Priors
from minrisk.inputs.matrix import Categorical
from minrisk.inputs.sample import Sample
from minrisk.methods.base import Learner
from minrisk.methods.folds import rows_stand_alone
from minrisk.methods.registry import methods_named
from minrisk.methods.weights import weighed
from minrisk.progress import track
from minrisk.results import hidden


def hold_out(sample: Sample, learner: Learner, folds: int | None = None) -> HeldOut:
    """Leave-one-out where it is cheap and each row stands alone, and otherwise k-fold."""
    if folds is None and rows_stand_alone(sample):
        cheap = learner.mergeable and (learner.mergeable.has_closed_form or len(sample) <= 500)
        statistics = complete_statistics(sample, learner) if cheap else None
        if statistics or has_shortcut(sample, learner):
            return leave_one_out_sample(sample, learner, statistics)
    return cast(
        HeldOut,
        cross_validate_sample(
            sample, learner, learner.method.folds if folds is None else folds
        ).held_out,
    )


@dataclass(frozen=True)
class Candidate:
    """One density on one set of features, with its held-out `evaluation`."""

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


@dataclass(frozen=True, repr=False)
class Ranking:
    """`candidates` in the order tried."""

    candidates: tuple[Candidate, ...]

    @property
    def best(self) -> Candidate:
        """The candidate of least held-out loss; the first of equals."""
        return next(candidate for candidate in self.candidates if candidate.best)

    def __repr__(self) -> str:
        lines = ["density  training error  held-out error  mean loss  features"]
        lines += [
            f"{c.density:8} {c.training_error:14.4f}  {c.error:14.4f}  "
            f"{c.mean_loss:9.4g}  {', '.join(c.features)}"
            for c in self.candidates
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
    categorical: Categorical = None,
    groups: Any = None,
    order: Any = None,
    **options: Any,
) -> Ranking:
    """Validate every density on every set of features.

    Parameters
    ----------
    X, y, priors, weights, categorical, groups, order, **options
        As in `fit`. Given priors also weight the classes' errors.
    densities : sequence of str
        Any of `fit`'s densities, and "fisher".
    features : sequence of sequences, optional
        Each set names columns, or gives their positions from 0. By default all columns.
    loss : Loss, optional
    folds : int, optional
        Use k-fold throughout, instead of leave-one-out wherever that has a closed form.

    Returns
    -------
    Ranking
    """
    learners = [Learner(method, priors, loss) for method in methods_named(densities, **options)]
    sample = weighed(Sample.of(X, y, weights, categorical, groups, order, amounts_in(loss)))
    return compare_learners(
        sample, learners, list(map(sample.schema.positions, features or ())), folds
    )


def compare_learners(
    sample: Sample,
    learners: Sequence[Learner],
    subsets: Sequence[Sequence[int]] = (),
    folds: int | None = None,
) -> Ranking:
    """`compare` on checked input, with `subsets` as positions."""
    trials = [
        (s, learner) for s in [*map(sample.select, subsets)] or [sample] for learner in learners
    ]
    candidates = []
    for rows, learner in track(trials, len(trials)):
        held = hold_out(rows, learner, folds)
        result = held.findings().evaluation(learner.priors)
        about = (
            learner.method.name,
            rows.schema.features,
            held.method,
            cast(float, result.training_error),
        )
        measures = (result.error, result.mean_loss, result.mean_loss_interval)
        candidates.append(Candidate(*about, *measures, False, result, held.model, learner))
    best = min(candidates, key=lambda candidate: candidate.mean_loss)
    return Ranking(tuple(replace(c, best=c is best) for c in candidates))
