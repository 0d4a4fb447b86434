"""What `fit` learns about its model from held-out rows, and keeps in it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, cast

import numpy as np

from minrisk.decision.model import BayesModel
from minrisk.decision.scores import Scores
from minrisk.decision.training import FAR_OFF, Record, Training
from minrisk.evaluation.calibration import BinnedPosteriors, Calibration
from minrisk.evaluation.held_out import HeldOut
from minrisk.evaluation.validation import hold_out
from minrisk.evaluation.wide_downdates import downdater_for
from minrisk.inputs.labels import Label, named
from minrisk.inputs.sample import Sample
from minrisk.messages import InputError, Message, Notice
from minrisk.methods.base import Learner
from minrisk.methods.statistics import ClassStatistics
from minrisk.numerics import Array
from minrisk.progress import tell

MOST_VALIDATED = 20_000
# The check of the posteriors is unasked for, so it reads and scores little.
_MOST_READ_CELLS, _MOST_CHECKED_CELLS, _MOST_CHECKED = 2_000_000, 200_000, 5_000
_CHECK_FOLDS, _WIDEST_REFITTED = 3, 50
_GAUSSIAN = ("qda", "lda", "naive")


def is_gaussian(learner: Learner) -> bool:
    """Whether it fits plain Gaussian classes."""
    return learner.mergeable is not None and learner.method.name in _GAUSSIAN


def fit_rows(learner: Learner, sample: Sample) -> BayesModel:
    """The model of rows in memory, with what held-out rows say of it."""
    if learner.loss and len(sample) <= MOST_VALIDATED:
        held = _validated(learner, sample)
        return recorded(held.model, learner, held) if held else learner.fit(sample)
    model = learner.fit(sample)
    if learner.loss:
        return _sample_recorded(model, learner, _thinned(sample, sample.counts, MOST_VALIDATED))
    if not is_gaussian(learner):
        return model
    return _checked_by_folds(model, learner, _thinned(sample, sample.counts, _most_checked(model)))


def fit_batches(
    learner: Learner, statistics: ClassStatistics, batches: Iterable[Sample]
) -> BayesModel:
    """The model of `statistics`, with what their `batches`, read once more, say of it."""
    model = learner.fit_statistics(statistics)
    counts = cast(Training, model.training).counts
    if learner.loss:
        parts = [_thinned(b, counts, MOST_VALIDATED, seed) for seed, b in enumerate(batches)]
        return _sample_recorded(model, learner, Sample.joined(parts))
    if not is_gaussian(learner):
        return model
    head = list(_first_batches(batches))
    counts = np.sum([batch.counts for batch in head], axis=0)
    most = _most_checked(model)
    rows = Sample.joined([_thinned(b, counts, most, seed) for seed, b in enumerate(head)])
    if not rows.counts.all():
        return model
    if statistics.gaps or statistics.categories:
        return _checked_by_folds(model, learner, rows)
    downdater = downdater_for(statistics.moments, learner.distributable().plan(statistics))
    with np.errstate(all="ignore"):  # The unsafe rows, which are dropped.
        logs, _, unsafe = downdater(rows.X.array(), rows.y.codes, None)
    if not (rows := rows.rows(~unsafe)).counts.all():
        return model
    posterior = Scores(logs[:, ~unsafe]).posterior(model.policy())
    binned = BinnedPosteriors.of(model.classes, posterior, rows.y.codes)
    return _checked(model, binned.calibration(_priors(model)))


def _most_checked(model: BayesModel) -> int:
    return min(_MOST_CHECKED, _MOST_CHECKED_CELLS // model.schema.size)


def _checked_by_folds(model: BayesModel, learner: Learner, rows: Sample) -> BayesModel:
    """Where no closed form serves. Refits of wide rows are slow, and overconfident on a sample."""
    if len(rows.schema.numeric) > _WIDEST_REFITTED:
        return model
    try:
        held = hold_out(rows, replace(learner, priors=_priors(model)), _CHECK_FOLDS)
        return _checked(model, held.evaluate(priors=_priors(model)).calibration)
    except InputError:  # Too few rows to hold any out are too few to show anything.
        return model


def far_off_notices(learner: Learner, calibration: Calibration | None) -> list[Notice]:
    """Say so if the held-out posteriors of a Gaussian model are far off."""
    return _far_off(calibration) if is_gaussian(learner) else []


def _far_off(calibration: Calibration | None) -> list[Notice]:
    if calibration is None or (worst := calibration.worst_bin) is None:
        return []
    predicted, observed = calibration.predicted[worst], calibration.observed[worst]
    return [FAR_OFF(predicted=f"{predicted:.1%}", observed=f"{observed:.1%}")]


def _first_batches(batches: Iterable[Sample]) -> Iterator[Sample]:
    cells = 0
    for batch in batches:
        yield batch
        if (cells := cells + len(batch) * batch.schema.size) > _MOST_READ_CELLS:
            return


def _thinned(batch: Sample, counts: Array, most: int, seed: int = 0) -> Sample:
    """A batch's part of a sample of at most about `most` rows, which keeps rare classes whole."""
    if counts.sum() <= most:
        return batch
    draws = np.random.default_rng(seed).random(len(batch))
    return batch.rows(draws * counts[batch.y.codes] < most / len(counts))


def _priors(model: BayesModel) -> dict[Label, float]:
    return named(model.classes, model.priors)


def _validated(learner: Learner, sample: Sample) -> HeldOut | None:
    """None if the rows cannot be held out; a fit that is itself at fault then says why."""
    try:
        held = hold_out(sample, learner)
        held.evaluate(priors=learner.priors)
    except InputError:
        return None
    return held


def _sample_recorded(model: BayesModel, learner: Learner, rows: Sample) -> BayesModel:
    total = cast(Training, model.training).counts.sum()
    if len(rows) < total:
        note = Message(
            "The cost is validated on a sample of {rows:,} of the {total:,.0f} rows, with rare"
            " classes kept whole and the classes weighted by their priors.",
            "'minrisk evaluate' uses every row.",
            rows=len(rows),
            total=total,
        )
        tell(note)
        learner = replace(learner, priors=_priors(model))
    held = _validated(learner, rows)
    return recorded(model, learner, held) if held else model


def recorded(model: BayesModel, learner: Learner, held: HeldOut) -> BayesModel:
    """The model with its cost on the `held` rows, and any warning about its posteriors."""
    found, policy = held.evaluate(priors=learner.priors), model.policy()
    measures = (found.level, found.mean_loss, found.mean_loss_interval, found.baseline)
    confusion = found.confusion[:, [found.actions.index(action) for action in policy.actions]]
    record = Record(
        found.method, found.rows, *measures, policy.priors, policy.fixed_costs, confusion
    )
    model = _remembering(model, record=record)
    return _checked(model, found.calibration) if is_gaussian(learner) else model


def _checked(model: BayesModel, calibration: Calibration | None) -> BayesModel:
    return _remembering(model, notices=(*model.notices, *_far_off(calibration)))


def _remembering(model: BayesModel, **facts: Any) -> BayesModel:
    training = replace(cast(Training, model.training), **facts)
    return BayesModel.of(model.source, model.schema, model.policy(), training)
