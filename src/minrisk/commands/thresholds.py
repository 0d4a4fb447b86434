"""The `roc` command: a threshold from costs or a cap."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

from minrisk.commands.arguments import (
    check_model_path,
    grouped,
    labelled_rows,
    method_of,
    model_and_files,
    save_figures,
    save_model,
)
from minrisk.commands.evaluating import SAVED, tested_on
from minrisk.evaluation.held_out import roc_of
from minrisk.evaluation.roc import OperatingPoint
from minrisk.evaluation.roc import roc as roc_curve
from minrisk.evaluation.tuning import Aim, scores_to_tune, tuned
from minrisk.files import PathLike
from minrisk.inputs.labels import Priors, position, prior_array
from minrisk.inputs.values import refuse_beside
from minrisk.messages import InputError, Message, setting
from minrisk.methods.base import Learner
from minrisk.progress import tell
from minrisk.study.summaries import RocSummary


def roc(
    *paths: PathLike,
    false_alarm_rate: float | None = None,
    miss_rate: float | None = None,
    level: float | None = None,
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
    level, threshold, scores, output, priors, folds, figures, **options
        The other options of ``minrisk roc``, as keywords.

    Returns
    -------
    RocSummary
    """
    costs, selection, fitting = grouped(options)
    if (positive := costs.positive) is None:
        raise InputError("A ROC curve needs the class to detect.", "Name it with `positive`.")
    if selection.amounts:
        raise InputError(
            "Costs that differ by row give each row a rule of its own.",
            "For a single rule, its figures or its export, give fixed costs.",
        )
    check_model_path(output, paths)
    aims = (
        cast(float | None, costs.miss),
        cast(float | None, costs.false_alarm),
        false_alarm_rate,
        miss_rate,
    )
    aimed = any(each is not None for each in aims)
    if threshold is not None and aimed:
        raise InputError(
            "`threshold`, costs and caps are three ways to choose a point.",
            "Give only one of them.",
        )
    if false_alarm_rate is None and miss_rate is None:
        refuse_beside(Message("a threshold without a cap"), level=level)
    chooses = aimed or (output and threshold is None)
    aim = Aim(*aims, Aim.level if level is None else level) if chooses else None
    model, files = model_and_files(paths, priors)
    if model and model.policy().by_row:  # A curve ranks rows by their scores alone.
        model = model.with_loss(None)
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
        sample, values, method = data.sample, data.X.array()[:, 0], "scores"
        curve = roc_curve(data.y, values, positive=positive, weights=sample.weights)
    else:
        refuse_beside(SAVED, **fitting if model else {})
        data = labelled_rows(files, selection, model)
        test, own = (
            tested_on(model, [data.sample], None, None)
            if model
            else (None, Learner(method_of(fitting, aimed)))
        )
        if own:
            held = scores_to_tune(data.sample, replace(own, priors=priors or own.priors), folds)
            tell(*held.model.notices)
            sample, values, method = held.sample, held.log_odds(positive=positive), held.method
            curve, model = held.roc(positive=positive), model or held.model.with_label(data.label)
        else:
            assert model
            assert test
            refuse_beside(Message("test rows"), folds=folds)
            sample, values = data.sample, model.log_odds(data.X, positive=positive)
            curve, method = roc_of(model, sample, values, positive), test.method
    # Priors that were given, now or when the model was fitted, are the real ones.
    real, classes = (
        priors or (model.stated_priors if model and model.training else None),
        data.y.classes,
    )
    prior = (
        float(prior_array(real, classes)[position(positive, classes, "positive")]) if real else None
    )
    point = None if threshold is None else curve.at(threshold, prior=prior)
    if aim:
        point = aim.point(curve, sample, values, prior)
        tell(*_against_fixed_action(point))
    if output and model and point:
        save_model(
            tuned(model, point, point.threshold if threshold is None else threshold, costs.stated),
            output,
        )
    save_figures(figures, lambda draw: draw.roc_figures(curve, point))
    return RocSummary.of(curve, point, method)


def _against_fixed_action(point: OperatingPoint) -> Iterator[Message]:
    if (cost := point.held_out_risk) is None:
        return
    fixed = min(point.prior * point.miss, (1 - point.prior) * point.false_alarm)
    if cost < fixed:
        yield Message(
            "On rows that had no part in choosing it, the threshold costs {cost:.3g} a row, "
            "against {fixed:.3g} for the best fixed action.",
            cost=cost,
            fixed=fixed,
        )
    else:
        yield Message(
            "The threshold saves nothing: on rows that had no part in choosing it, it costs "
            "{cost:.3g} a row, against {fixed:.3g} for the best fixed action.",
            "Use more rows or better features.",
            cost=cost,
            fixed=fixed,
        )
