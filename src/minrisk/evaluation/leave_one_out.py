"""Leave-one-out validation, of rows in memory or in batches."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self, TypeVar, cast

import numpy as np

from minrisk.decision.docstrings import documented
from minrisk.decision.loss import Loss, amounts_in
from minrisk.decision.model import BayesModel
from minrisk.decision.training import Training
from minrisk.evaluation.cross_validation import auc_within_folds, log_share_left
from minrisk.evaluation.downdates import Downdater
from minrisk.evaluation.held_out import HeldOut, Swaying
from minrisk.evaluation.pairs import pair_auc
from minrisk.evaluation.wide_downdates import WideDowndater, downdater_for
from minrisk.inputs.labels import Priors
from minrisk.inputs.matrix import Categorical
from minrisk.inputs.passes import Held, Passes, added
from minrisk.inputs.sample import PlacedRows, Sample
from minrisk.messages import InputError, warn
from minrisk.methods.base import Learner
from minrisk.methods.folds import fit_fold, fold_scores
from minrisk.methods.registry import method_named
from minrisk.methods.statistics import ClassStatistics
from minrisk.methods.weights import weighed
from minrisk.numerics import Array
from minrisk.numerics.blocks import each_block
from minrisk.numerics.moments import MomentKind
from minrisk.progress import track

T = TypeVar("T")
# Without a closed form every row costs a whole fit.
MAX_REFITS = 2_000


@dataclass(frozen=True, repr=False, kw_only=True)
class LeaveOneOut(HeldOut):
    """Every row, scored by the model fitted on all the others.

    Attributes
    ----------
    classes : tuple
    posterior : (n, K) array
        Each row's P(class | x) under the model that was fitted without it.
    error, training_error : float
        The error rate on the rows when they are left out, and when they are not.
    wrong, influential : arrays of rows, counted from 0
    sway : (n,) array
        How much higher log p(x | own class) is at each row with that row in the fit than without.
    auc : float
    model : BayesModel
        Fitted on all rows.
    """

    learner: Learner
    statistics: ClassStatistics | None
    sway: Array

    @cached_property
    def influential(self) -> Array:
        """Rows that change their own decision or pull their class far more than is usual.

        "Far more" is a sway above 1 and above ten times the median. The strongest come first.
        """
        return self._swaying().influential()

    def _piece(self, rows: slice) -> Self:
        return replace(super()._piece(rows), sway=self.sway[rows])

    def _swaying(self) -> Swaying:
        flips = self._most_probable != self.training_scores.choose(self.model.policy().plain)
        return Swaying.of(
            np.arange(len(flips)) if self.places is None else self.places, self.sway, flips
        )

    @cached_property
    def auc(self) -> float:
        """The AUC over pairs of rows held out together; for more classes, the mean over pairs.

        Pooling leave-one-out scores would bias it low, since each comes from another model.
        Small data holds out every pair; otherwise the pairs are those within stratified folds.
        """
        exact, method = None, self.learner.mergeable
        if self.statistics and self.sample.weights is None and method and method.has_closed_form:
            exact = pair_auc(self.sample, self.statistics.moments, method.plan(self.statistics))
        return auc_within_folds(self.sample, self.learner) if exact is None else exact

    @classmethod
    def of_scores(
        cls,
        model: BayesModel,
        learner: Learner,
        statistics: ClassStatistics | None,
        places: Array | None,
        sample: Sample,
        logs: Array,
        sway: Array,
    ) -> Self:
        """Scored rows. Where priors are estimated, each row's own class has lost its weight."""
        shift = None
        if learner.estimates_priors:
            counts = cast(Training, model.training).counts.take(sample.y.codes)
            shift = log_share_left(learner, counts, sample.row_weights)
        return cls(
            model,
            sample,
            logs,
            shift,
            "leave-one-out",
            places,
            learner=learner,
            statistics=statistics,
            sway=sway,
        )

    def __repr__(self) -> str:
        return (
            f"<LeaveOneOut: {len(self.wrong)} of {len(self.sample)} wrong, "
            f"error {self.error:.4g}, training error {self.training_error:.4g}>"
        )


@documented("LeaveOneOut")
def leave_one_out(
    X: Any,
    y: Any,
    density: str = "qda",
    *,
    priors: Priors = None,
    weights: Any = None,
    loss: Loss | None = None,
    categorical: Categorical = None,
    **options: Any,
) -> LeaveOneOut:
    """Score each row with the model fitted on the others.

    It takes the options of `fit`, or with the density "fisher" those of `fisher`, and equals
    n refits with them: given priors stay, and estimated ones are estimated again. A row of weight
    3 counts as three equal rows, and all three are left out together.

    On complete rows of numbers, "qda", "lda" and "naive" take about as long as one fit and one
    prediction. So do "parzen" and "knn", whose bandwidth, scale and k stay those chosen on all
    rows. With gaps, text columns or most other densities, the model is refitted for each row, and
    more than 2,000 rows are refused: use `cross_validate` then.

    Examples
    --------
    >>> from minrisk import lab
    >>> leave_one_out(*lab.fisher_samples(), "qda").wrong
    array([39, 68])
    """
    sample = weighed(Sample.of(X, y, weights, categorical, amounts=amounts_in(loss)))
    if weights is not None and len(sample) < np.size(weights):
        raise InputError("Some rows have weight 0 and are in no fit.", "Leave them out first.")
    result = leave_one_out_sample(sample, Learner(method_named(density, **options), priors, loss))
    warn(result.model.notices)
    return result


def leave_one_out_sample(
    sample: Sample, learner: Learner, statistics: ClassStatistics | None = None
) -> LeaveOneOut:
    """`leave_one_out` on checked input, without warnings."""
    if statistics := statistics or complete_statistics(sample, learner):
        pieces = leave_out_batches(Held([PlacedRows(sample)]), statistics, learner, lambda p: [p])
        if len(pieces) == 1:
            return pieces[0]
        order = np.concatenate([cast(Array, piece.places) for piece in pieces]).argsort()
        sway = np.concatenate([piece.sway for piece in pieces])[order]
        return replace(cast(LeaveOneOut, HeldOut.joined(pieces, sample)), sway=sway)
    if not has_shortcut(sample, learner) and len(sample) > MAX_REFITS:
        raise InputError(
            "Leave-one-out has no closed form for this density and data, and would take {count:,}"
            " fits; the limit is {limit:,}.",
            "Use k-fold cross-validation.",
            count=len(sample),
            limit=MAX_REFITS,
        )
    model, everyone = learner.fit(sample), np.arange(len(sample))
    if has_shortcut(sample, learner):
        logs, sway = learner.method.without_self(model.source, sample)
        logs[:, np.isneginf(logs).all(axis=0)] = 0
    else:
        logs, sway = _refit_each(learner, model, sample, (sample[everyone != i] for i in everyone))
    return LeaveOneOut.of_scores(model, learner, None, None, sample, logs, sway)


def has_shortcut(sample: Sample, learner: Learner) -> bool:
    """Whether the model is nothing but these very rows, so that each can be skipped."""
    plain = learner.method.keeps_rows and not sample.schema.categories
    return plain and not np.isnan(sample.X.array()).any()


def complete_statistics(sample: Sample, learner: Learner) -> ClassStatistics | None:
    """The statistics of the sample, if its moments alone give the learner's model."""
    if not (method := learner.mergeable) or sample.schema.categories:
        return None
    statistics = ClassStatistics.of(sample, method.kind_for(sample))
    return None if statistics.gaps else statistics.sketched(sample)


def leave_out_batches(
    batches: Passes[PlacedRows],
    statistics: ClassStatistics,
    learner: Learner,
    report: Callable[[LeaveOneOut], T],
) -> T:
    """The sum of `report` over pieces of the rows that gave `statistics`.

    `batches` are coded by the classes of `statistics`. The few rows whose update is unsafe come
    last, refitted from one more pass over the others.
    """
    method, model = learner.distributable(), learner.fit_statistics(statistics)
    closed, kind = method.has_closed_form, statistics.moments.kind
    downdater = downdater_for(statistics.moments, method.plan(statistics)) if closed else None
    piece = partial(LeaveOneOut.of_scores, model, learner, statistics)

    def updated(batch: PlacedRows) -> tuple[T | None, list[tuple[Array, Sample]]]:
        rows, sample = batch.places, batch.sample
        logs, sway, unsafe = _downdated(downdater, sample)
        if not unsafe.any():
            return report(piece(rows, sample, logs, sway)), []
        safe, risky = ~unsafe, [(rows[unsafe], sample.rows(unsafe))]
        if not safe.any():
            return None, risky
        return report(piece(rows[safe], sample.rows(safe), logs[:, safe], sway[safe])), risky

    total, risky = batches.summed(updated)
    if not risky:
        return cast(T, total)
    rows, sample = np.concatenate([at for at, _ in risky]), Sample.joined([s for _, s in risky])

    def others(batch: PlacedRows) -> ClassStatistics | None:
        safe = np.isin(batch.places, rows, invert=True)
        return ClassStatistics.of(batch.sample[safe], kind) if safe.any() else None

    folds = _without_each(sample[:], batches.summed(others), kind)
    return added(total, report(piece(rows, sample, *_refit_each(learner, model, sample, folds))))


def _downdated(
    downdater: Downdater | WideDowndater | None, batch: Sample
) -> tuple[Array, Array, Array]:
    """(K, n) scores, each row's sway, and the mask of rows that must be refitted instead."""
    n, codes, weights = len(batch), batch.y.codes, batch.weights
    logs, sway, unsafe = np.empty((len(batch.classes), n)), np.empty(n), np.ones(n, dtype=bool)
    if downdater is None:
        return logs, sway, unsafe

    def work(span: slice) -> None:
        some = None if weights is None else weights[span]
        logs[:, span], sway[span], unsafe[span] = downdater(batch.X.rows[span], codes[span], some)

    each_block(work, n, downdater.step)
    return logs, sway, unsafe


def _without_each(
    rows: Sample, rest: ClassStatistics | None, kind: MomentKind
) -> Iterator[ClassStatistics]:
    """For each of `rows` in turn, the moments of the others together with `rest`.

    Halving gets there by merging alone. Subtracting a row would cancel digits in just the
    cases that are sent here.
    """
    if len(rows) == 1 and rest is not None:
        yield rest
        return
    halves = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    for inside, outside in (halves, halves[::-1]):
        others = ClassStatistics.of(outside, kind)
        yield from _without_each(inside, rest + others if rest else others, kind)


def _refit_each(
    learner: Learner, model: BayesModel, rows: Sample, folds: Iterator[Any]
) -> tuple[Array, Array]:
    """(K, m) scores of `rows`, each under its fold, and how much each sways its class."""
    logs, sway = np.empty((len(model.classes), len(rows))), np.full(len(rows), np.inf)
    fitted = model.log_likelihood(rows.X)
    for i, (rest, k) in enumerate(zip(track(folds, len(rows)), rows.y.codes, strict=True)):
        fold, row = fit_fold(learner, rest, model.classes), rows.X[i : i + 1]
        logs[:, i] = fold_scores(fold, rest.classes, row, model.classes)[:, 0]
        if fold and (label := model.classes[k]) in fold.classes:
            sway[i] = fitted[i, k] - fold.log_likelihood(row)[0, fold.classes.index(label)]
    return logs, sway
