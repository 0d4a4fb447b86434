"""The command that measures a rule: `evaluate`."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any, cast

import numpy as np

from minrisk.commands.arguments import (
    grouped,
    labelled_rows,
    methods_of,
    model_and_files,
    save_figures,
)
from minrisk.commands.records import far_off_notices
from minrisk.commands.scheduler import Client, connect, not_distributable
from minrisk.commands.streaming import scan_test, scan_training
from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.decision.policy import Policy
from minrisk.evaluation.batch_folds import fold_batches
from minrisk.evaluation.cross_validation import CrossValidation, cross_validate_sample
from minrisk.evaluation.evaluate import Evaluation, TestedRows, overlap_notes, priced_policy
from minrisk.evaluation.file_errors import FileError, file_errors
from minrisk.evaluation.held_out import Findings, HeldOut
from minrisk.evaluation.leave_one_out import leave_out_batches
from minrisk.evaluation.validation import Splitting, candidate_names, compare_learners, hold_out
from minrisk.files import PathLike
from minrisk.inputs.labels import Label, Priors
from minrisk.inputs.sample import Sample
from minrisk.inputs.values import refuse_beside, whole
from minrisk.io.tables.labelled import for_other_files, selection_of
from minrisk.io.tables.queries import read_test
from minrisk.io.tables.reader import name_of, total_bytes
from minrisk.io.tables.roles import ColumnSelection
from minrisk.io.tables.table import FileTable
from minrisk.messages import InputError, Message, warn
from minrisk.methods.base import Learner
from minrisk.methods.batches import gathered
from minrisk.methods.option_lists import each_setting, has_lists
from minrisk.methods.registry import learner_of
from minrisk.progress import tell
from minrisk.study.costs import Costs
from minrisk.study.run import assumption_of
from minrisk.study.summaries import Assessment, FixedAction

# Smaller files are held in memory, which also allows the check of the Gaussian assumption.
STREAM_BYTES = 2**25
# With gaps each fold takes its own EM, and on so many rows more folds would change little.
_EM_FOLDS = 3
# Rows are a model's own if they share this much with its training rows, either way.
_OWN_SHARE = 0.85
SAVED = Message("a saved model")


def evaluate(
    *paths: PathLike,
    priors: Priors = None,
    folds: int | None = None,
    test_share: float | None = None,
    repeats: int | None = None,
    seed: int = 0,
    subset: Sequence[str] = (),
    test: Sequence[PathLike] = (),
    figures: PathLike | None = None,
    stream: bool | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Assessment:
    """Measure a saved model on test rows, or a density on held-out rows.

    Parameters
    ----------
    *paths : files of labelled rows, after any model file
    stream : bool, optional
        Whether to read the rows in batches.
    priors, folds, test_share, repeats, seed, subset, test, figures, scheduler, **options
        The options of ``minrisk evaluate``, as keywords.

    Returns
    -------
    Assessment
    """
    costs, selection, fitting = grouped(options)
    how = Splitting(folds, test_share, repeats, seed)
    splitting = how.is_repeated or folds is not None
    model, files = model_and_files(paths, priors)
    refuse_beside(SAVED, **(fitting | {"test": test or None}) if model else {})
    selection = costs.reading(selection, model)
    with connect(scheduler) as client:
        if total_bytes(files) > STREAM_BYTES if stream is None else stream:
            plain = not (how.is_repeated or subset or test or figures or has_lists(fitting))
            if plain and (
                streamed := _streamed(model, files, priors, costs, selection, fitting, how, client)
            ):
                return streamed
            if client:
                raise not_distributable()
            tell(Message("This needs all rows at once, so they are read into memory."))
        elif client:
            tell(Message("The files are small, so they are evaluated here and not on the cluster."))
    data = labelled_rows(files, selection, model)
    sample, loss = data.sample, costs.table(data.y.classes)
    tested, own = (
        tested_on(model, [sample], loss, priors, costs.positive) if model else (None, None)
    )
    if own:
        learners = [own]
    elif model is None:
        named = partial(methods_of, priced=costs.stated)
        methods = each_setting(named, fitting, len(sample.schema.numeric))
        learners = [Learner(method, priors, loss) for method in methods]
    elif splitting or subset:
        raise _no_refit()
    else:
        save_figures(
            figures,
            lambda draw: (
                draw.reject_figure(data.y, model.posterior(data.X), model.classes, costs.reject)
                | draw.reliability_figure(tested and tested.calibration)
                | draw.model_figures(model, loss, data.X, data.y)
            ),
        )
        if len(files) == 1 or data.label is None:
            return Assessment(tested)
        each = {name_of(file): read_test([file], model, selection).sample for file in files}
        return Assessment(tested, tests=file_errors({name_of(paths[0]): model}, each, loss))

    def on_tests(models: Mapping[str, BayesModel]) -> list[FileError] | None:
        if not test:
            return None
        full = (learners[0].fit(sample) if subset else next(iter(models.values()))).with_label(
            data.label
        )
        codes = selection_of(**for_other_files(options))
        reading = costs.reading(codes, full)
        each = {name_of(file): labelled_rows([file], reading, full).sample for file in test}
        return file_errors(models, each, loss)

    if len(learners) > 1 or subset:
        features = FileTable.of(
            np.empty((0, sample.schema.size)), sample.schema.features, str(files[0])
        )
        subsets = [
            sample.schema.positions(features.several([str(names)], "subset")) for names in subset
        ]
        learners = [replace(learner, loss=loss or learner.loss) for learner in learners]
        ranking = compare_learners(sample, learners, subsets, folds, test_share, repeats, seed)
        found = ranking.candidates
        tests = on_tests(dict(zip(candidate_names(found), (c.model for c in found), strict=True)))
        save_figures(figures, lambda draw: draw.comparison_figure(found))
        return Assessment(comparison=found, tests=tests)
    learner, splits, result = learners[0], None, None
    if splitting:
        priced = replace(learner, loss=loss or learner.loss)
        splits = cross_validate_sample(
            sample,
            priced,
            learner.method.folds if folds is None else folds,
            test_share,
            repeats,
            seed,
            cut=model.threshold if model else None,
        )
    if held := splits.held_out if splits else hold_out(sample, learner, seed=seed):
        tell(*held.model.notices)
        result = replace(
            _findings(held, model, loss).evaluation(priors, costs.positive),
            overlap=tested.overlap if tested else None,
        )
        tell(*far_off_notices(learner, result.calibration))
        save_figures(
            figures,
            lambda draw: (
                draw.reject_figure(data.y, held.posterior, held.classes, costs.reject)
                | draw.reliability_figure(result.calibration)
                | draw.model_figures(held.model, loss, data.X, data.y)
            ),
        )
    if check := assumption_of(sample, learner):
        save_figures(figures, lambda draw: draw.assumption_figures(check))
    shares = Policy(sample.classes, sample.counts / sample.counts.sum(), loss or learner.loss)
    fixed = None if result else FixedAction.of(shares)
    tests = on_tests({learner.method.name: (splits or cast(HeldOut, held)).model})
    return Assessment(result, splits, check.classes if check else None, None, fixed, tests)


def _no_refit() -> InputError:
    return InputError("Splits and subsets refit the model.", "Give the training file alone.")


def tested_on(
    model: BayesModel,
    batches: Iterable[Sample],
    loss: Loss | None,
    priors: Priors,
    positive: Label = None,  # noqa: PT028 (the name only looks like a test's)
) -> tuple[Evaluation, Learner | None]:
    """The model's record on these rows, and if they are its own, what would fit it again."""
    tested = reduce(operator.add, map(partial(_tested, model, loss), batches))
    return _judged(model, tested, priors, positive)


def _tested(model: BayesModel, loss: Loss | None, batch: Sample) -> TestedRows:
    return TestedRows.of(model, priced_policy(model, loss), batch.X, batch.y)


def _judged(
    model: BayesModel, tested: TestedRows, priors: Priors, positive: Label
) -> tuple[Evaluation, Learner | None]:
    training = model.training
    result, learner = tested.evaluation(model, priors, positive), learner_of(model)
    overlap = result.overlap or 0
    if learner and training:
        fitted = (training.sketch.rows if training.sketch else training.counts).sum()
        if overlap * result.rows >= _OWN_SHARE * max(result.rows, fitted):
            tell(
                Message(
                    "These are the model's own training rows (overlap about {share:.0%}), so each"
                    " is scored without itself.",
                    share=overlap,
                )
            )
            if model.threshold:
                tell(
                    Message(
                        "The tuned threshold may have been chosen on these rows, which flatters it."
                    )
                )
            return result, replace(learner, priors=priors or learner.priors)
    warn(overlap_notes(overlap))
    return result, None


def _findings(held: HeldOut, saved: BayesModel | None, loss: Loss | None) -> Findings:
    """The held-out record of the rule that a `saved` model decides by."""
    return replace(held, model=held.model.with_cut(saved.threshold if saved else None)).findings(
        loss
    )


def _streamed(
    model: BayesModel | None,
    files: Sequence[PathLike],
    priors: Priors,
    costs: Costs,
    selection: ColumnSelection,
    fitting: Mapping[str, Any],
    how: Splitting,
    client: Client,
) -> Assessment | None:
    """A test, leave-one-out or k-fold in batches; None if that needs all rows at once."""
    if model:
        work = partial(_tested, model, costs.table(model.classes))
        tested, rows = scan_test(files, selection, model, work, client)
        test, learner = _judged(model, tested, priors, costs.positive)
        if learner is None:
            if how.folds is not None:
                raise _no_refit()
            return Assessment(test)
        every_class = tested.tally.counts.any(axis=1).all()
        if selection.needs_all_rows or not ((method := learner.mergeable) and every_class):
            return None
        statistics, overlap = gathered(method, rows.samples()), test.overlap
    else:
        first, *others = methods_of(fitting, costs.stated)
        learner, overlap = Learner(first, priors), None
        if others or not (method := learner.mergeable):
            return None
        if not (found := scan_training(files, selection, method, client)):
            return None
        statistics, _, rows = found
    loss = costs.table(statistics.classes)
    report = partial(_findings, saved=model, loss=loss)
    fitted = replace(learner, loss=loss or learner.loss).fit_statistics(statistics)
    tell(*fitted.notices)
    closed = method.has_closed_form and not (statistics.gaps or statistics.categories)
    if closed and how.folds is None:
        parts = [leave_out_batches(rows.placed(), statistics, learner, report)]
    else:
        usual = _EM_FOLDS if statistics.gaps else method.folds
        folds = usual if how.folds is None else whole(how.folds, "folds", 2)
        tell(Message("The rows are held out in {folds} folds, batch by batch.", folds=folds))
        kind = statistics.moments.kind
        parts = fold_batches(rows.placed(), kind, learner, fitted, folds, how.seed, report)
    result = reduce(operator.add, parts).evaluation(priors, costs.positive)
    tell(*far_off_notices(learner, result.calibration))
    splits = CrossValidation.of([part.held for part in parts], None, fitted) if how.folds else None
    return Assessment(replace(result, overlap=overlap), splits)
