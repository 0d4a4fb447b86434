"""The commands that measure a rule: `evaluate`, `roc` and `priors`."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from minrisk.commands.arguments import (
    check_model_path,
    grouped,
    labelled_rows,
    method_of,
    methods_of,
    model_and_files,
    refuse_beside,
    refuse_models,
    save_figures,
    save_model,
    under_priors,
)
from minrisk.commands.streaming import added_up, file_statistics, settled_samples
from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.evaluation.cross_validation import cross_validate_sample
from minrisk.evaluation.evaluate import Evaluation, TestedRows, overlap_notes, priced_policy
from minrisk.evaluation.held_out import Findings, HeldOut, roc_of
from minrisk.evaluation.leave_one_out import leave_out_batches
from minrisk.evaluation.priors import PriorEstimate, estimate_priors, priors_from_confusion
from minrisk.evaluation.roc import roc as roc_curve
from minrisk.evaluation.sensitivity import prior_sensitivity
from minrisk.evaluation.validation import choose_point, compare_learners, hold_out, tuned
from minrisk.files import PathLike
from minrisk.inputs.labels import Label, Priors, by_class, position, prior_array
from minrisk.inputs.sample import Sample
from minrisk.io.model_file import load
from minrisk.io.tables.loss_file import read_crossed
from minrisk.io.tables.queries import QueryFiles, read_queries
from minrisk.io.tables.reader import total_bytes
from minrisk.io.tables.roles import ColumnSelection
from minrisk.io.tables.table import FileTable
from minrisk.messages import InputError, Message, setting, warn
from minrisk.methods.base import Learner
from minrisk.methods.registry import learner_of
from minrisk.progress import tell
from minrisk.study.costs import Costs
from minrisk.study.run import assumption_of
from minrisk.study.summaries import Assessment, RocSummary

# Smaller files are held in memory, which also allows the check of the Gaussian assumption.
STREAM_BYTES = 2**25
# Rows are a model's own if they share this much with its training rows, either way.
_OWN_SHARE = 0.85
_SAVED = Message("a saved model")


def evaluate(
    *paths: PathLike,
    priors: Priors = None,
    folds: int | None = None,
    test_share: float | None = None,
    repeats: int | None = None,
    subset: Sequence[str] = (),
    figures: PathLike | None = None,
    stream: bool | None = None,
    **options: Any,
) -> Assessment:
    """Measure a saved model on test rows, or a density on held-out rows.

    Parameters
    ----------
    *paths : files of labelled rows, after any model file
    stream : bool, optional
        Whether to read the rows in batches.
    priors, folds, test_share, repeats, subset, figures, **options
        The options of ``minrisk evaluate``, as keywords.

    Returns
    -------
    Assessment
    """
    costs, selection, fitting = grouped(options)
    if folds is not None and test_share is not None:
        raise InputError("`folds` and `test_share` are two ways to split the rows.", "Give one.")
    splitting = (folds, test_share, repeats) != (None, None, None)
    model, files = model_and_files(paths, priors)
    refuse_beside(_SAVED, **fitting if model else {})
    if not (splitting or subset or figures) and (
        total_bytes(files) > STREAM_BYTES if stream is None else stream
    ):
        if streamed := _streamed(model, files, priors, costs, selection, fitting):
            return Assessment(streamed)
        tell(Message("This needs all rows at once, so they are read into memory."))
    data = labelled_rows(files, selection, model)
    sample, loss = data.sample, costs.table(data.y.classes)
    test, own = _tested(model, [sample], loss, priors, costs.positive) if model else (None, None)
    if model is None or own:
        learners = (
            [own]
            if own
            else [Learner(method, priors, loss) for method in methods_of(fitting, costs.stated)]
        )
    elif splitting or subset:
        raise InputError("Splits and subsets refit the model.", "Give the training file alone.")
    else:
        save_figures(
            figures,
            lambda draw: (
                draw.reject_figure(data.y, model.posterior(data.X), model.classes, costs.reject)
                | draw.model_figures(model, loss, data.X, data.y)
            ),
        )
        return Assessment(test)
    if len(learners) > 1 or subset:
        if (test_share, repeats, figures) != (None, None, None):
            raise InputError(
                "A comparison takes `folds`, but no other splits and no `figures`.",
                "Leave those out.",
            )
        features = FileTable.of(
            np.empty((0, sample.schema.size)), sample.schema.features, str(files[0])
        )
        subsets = [
            sample.schema.positions(features.several([str(names)], "subset")) for names in subset
        ]
        learners = [replace(learner, loss=loss or learner.loss) for learner in learners]
        return Assessment(comparison=compare_learners(sample, learners, subsets, folds).candidates)
    learner, splits, result = learners[0], None, None
    if splitting:
        priced = replace(learner, loss=loss or learner.loss)
        splits = cross_validate_sample(
            sample,
            priced,
            learner.method.folds if folds is None else folds,
            test_share,
            repeats,
            cut=model.threshold if model else None,
        )
    if held := splits.held_out if splits else hold_out(sample, learner):
        tell(*held.model.notices)
        result = replace(
            _findings(held, model, loss).evaluation(priors, costs.positive),
            overlap=test.overlap if test else None,
        )
        save_figures(
            figures,
            lambda draw: (
                draw.reject_figure(data.y, held.posterior, held.classes, costs.reject)
                | draw.model_figures(held.model, loss, data.X, data.y)
            ),
        )
    if check := assumption_of(sample, learner):
        save_figures(figures, lambda draw: draw.assumption_figures(check))
    return Assessment(result, splits, check.classes if check else None)


def _tested(
    model: BayesModel,
    batches: Iterable[Sample],
    loss: Loss | None,
    priors: Priors,
    positive: Label = None,
) -> tuple[Evaluation, Learner | None]:
    """The model's record on these rows, and if they are its own, what would fit it again."""
    policy, training = priced_policy(model, loss), model.training
    tested = reduce(
        operator.add, (TestedRows.of(model, policy, batch.X, batch.y) for batch in batches)
    )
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
) -> Evaluation | None:
    """A test or leave-one-out in batches; None if that needs all rows at once."""
    batches: Callable[[], Iterable[Sample]]
    if model:
        rows = QueryFiles(files, model, selection, labelled=True)

        def told() -> Iterator[Sample]:
            yield from rows.samples()
            tell(*rows.notes())

        test, learner = _tested(model, told(), costs.table(model.classes), priors, costs.positive)
        if learner is None:
            return test
        batches, overlap = rows.samples, test.overlap
    else:
        method, *others = methods_of(fitting, costs.stated)
        if others:
            return None
        learner, overlap = Learner(method, priors), None
    if not ((moments := learner.mergeable) and moments.has_closed_form):
        return None
    statistics = added_up(batches(), moments) if model else None
    if not model and (found := file_statistics(files, selection, moments)):
        statistics, batches = found[0], partial(settled_samples, files, selection, found[1])
        tell(*found[1].notes)
    if statistics is None or statistics.gaps or not statistics.moments.count.all():
        return None
    tell(*learner.fit_statistics(statistics).notices)
    loss, pieces = costs.table(statistics.classes), leave_out_batches(batches, statistics, learner)
    findings = (_findings(held, model, loss) for held in pieces)
    return replace(
        reduce(operator.add, findings).evaluation(priors, costs.positive), overlap=overlap
    )


def roc(
    *paths: PathLike,
    false_alarm_rate: float | None = None,
    miss_rate: float | None = None,
    threshold: float | None = None,
    scores: str | None = None,
    output: PathLike | None = None,
    priors: Priors = None,
    folds: int | None = None,
    figures: PathLike | None = None,
    **options: Any,
) -> RocSummary:
    """Choose a threshold from costs or a cap, or find the costs of a `threshold`.

    Parameters
    ----------
    *paths : files of labelled rows, after any model file
    false_alarm_rate, miss_rate : float, optional
        The most that is allowed.
    threshold, scores, output, priors, folds, figures, **options
        The other options of ``minrisk roc``, as keywords.

    Returns
    -------
    RocSummary
    """
    costs, selection, fitting = grouped(options)
    if (positive := costs.positive) is None:
        raise InputError("A ROC curve needs the class to detect.", "Name it with `positive`.")
    check_model_path(output, paths)
    model, files = model_and_files(paths, priors)
    if scores:
        refuse_beside(setting("scores"), **fitting, folds=folds, output=output)
        if model:
            raise InputError(
                "`scores` come from another classifier, so there is no model to use.",
                "Leave one of them out.",
            )
        data = labelled_rows(files, replace(selection, features=[scores]))
        if data.X.schema.categories:
            raise InputError("Column {name!r} holds text.", "Name a column of scores.", name=scores)
        curve, method = roc_curve(data.y, data.X.array()[:, 0], positive=positive), "scores"
    else:
        refuse_beside(_SAVED, **fitting if model else {})
        data = labelled_rows(files, selection, model)
        test, own = (
            _tested(model, [data.sample], None, None)
            if model
            else (None, Learner(method_of(fitting, costs.stated)))
        )
        if own:
            held = hold_out(data.sample, replace(own, priors=priors or own.priors), folds)
            tell(*held.model.notices)
            curve, method, model = (
                held.roc(positive=positive),
                held.method,
                model or held.model.with_label(data.label),
            )
        else:
            assert model
            assert test
            refuse_beside(Message("test rows"), folds=folds)
            curve, method = (
                roc_of(model, data.sample, model.log_odds(data.X, positive=positive), positive),
                test.method,
            )
    # Priors that were given, now or when the model was fitted, are the real ones.
    real, classes = (
        priors or (model.stated_priors if model and model.training else None),
        data.y.classes,
    )
    prior = (
        float(prior_array(real, classes)[position(positive, classes, "positive")]) if real else None
    )
    aims, point = (costs.miss, costs.false_alarm, false_alarm_rate, miss_rate), None
    aimed = any(aim is not None for aim in aims)
    if threshold is not None and aimed:
        raise InputError(
            "`threshold`, costs and caps are three ways to choose a point.",
            "Give only one of them.",
        )
    if threshold is not None:
        point = curve.at(threshold, prior=prior)
    elif output or aimed:
        point = choose_point(curve, *aims, prior)
    if output and model and point:
        save_model(
            tuned(model, point, point.threshold if threshold is None else threshold, costs.stated),
            output,
        )
    save_figures(figures, lambda draw: draw.roc_figures(curve, point))
    return RocSummary.of(curve, point, method)


def priors(
    *paths: PathLike,
    confusion: PathLike | None = None,
    counts: Mapping[Label, float] | None = None,
    output: PathLike | None = None,
    figures: PathLike | None = None,
    **options: Any,
) -> PriorEstimate:
    """Estimate the real priors from a model and unlabelled rows, or from decided counts.

    Parameters
    ----------
    *paths : a model file, then files of rows
    confusion, counts, output, figures, **options
        The options of ``minrisk priors``, as keywords.

    Returns
    -------
    PriorEstimate
    """
    costs, selection, fitting = grouped(options)
    refuse_beside(_SAVED, **fitting)
    check_model_path(output, [*paths, confusion, costs.file])
    refuse_models(paths[1:])
    model = load(paths[0]) if paths else None
    if (output or figures) and not model:
        raise InputError("`output` and `figures` need a model file.", "Name it first.")
    if costs != Costs() and not figures:
        raise InputError("Costs and `positive` only shape the figures.", "Add `figures`.")
    if confusion and counts and len(paths) < 2:
        actions, truths, table = read_crossed(confusion, model.classes if model else ())
        estimate = priors_from_confusion(
            table.T, by_class(counts, actions, "counts"), classes=truths
        )
    elif model and len(paths) > 1 and not (confusion or counts):
        X, notes = read_queries(paths[1:], model, selection)
        tell(*notes)
        estimate = estimate_priors(model, X)
    else:
        raise InputError(
            "There is nothing to estimate the priors from.",
            "Give a model and a file of rows, or `confusion` and `counts`.",
        )
    if model and output:
        save_model(under_priors(model, dict(estimate.items())), output)
    if model and figures:
        policy = model.policy(costs.table(model.classes))
        k = (
            policy.positive()
            if costs.positive is None
            else position(costs.positive, model.classes, "positive")
        )
        sensitivity = prior_sensitivity(
            model, policy.loss, positive=model.classes[policy.rarest if k is None else k]
        )
        save_figures(figures, lambda draw: draw.prior_figures(sensitivity))
    return estimate
