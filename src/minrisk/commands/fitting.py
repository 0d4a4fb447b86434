"""The commands that fit: `fit` and `fisher`."""

from dataclasses import replace
from typing import Any, cast

from minrisk.commands.arguments import (
    check_model_path,
    grouped,
    labelled_rows,
    method_of,
    need_files,
    refuse_models,
    save_figures,
    save_model,
)
from minrisk.commands.records import fit_batches, fit_rows
from minrisk.commands.scheduler import connect
from minrisk.commands.streaming import scan_training
from minrisk.files import PathLike
from minrisk.inputs.labels import Priors
from minrisk.io.tables.labelled import for_other_files, selection_of
from minrisk.io.tables.queries import read_queries
from minrisk.messages import Message
from minrisk.methods.base import Learner
from minrisk.methods.fisher import FisherMethod
from minrisk.methods.fit import statistics_of
from minrisk.methods.registry import method_named
from minrisk.progress import tell
from minrisk.study.summaries import FisherSummary, ModelSummary
from minrisk.study.working import Working


def fit(
    *paths: PathLike,
    output: PathLike | None = None,
    priors: Priors = None,
    scheduler: str | None = None,
    working: bool = False,
    **options: Any,
) -> ModelSummary:
    """Estimate class densities from files of labelled rows, in batches where the density allows.

    With costs, the whole way of fitting is validated too, and the result is its `record`.

    Parameters
    ----------
    *paths : files of labelled rows
    output, priors, scheduler, working, **options
        The options of ``minrisk fit``, as keywords.

    Returns
    -------
    ModelSummary
    """
    costs, selection, fitting = grouped(options)
    check_model_path(output, [*need_files(paths), costs.file])
    refuse_models(paths)
    learner = Learner(method_of(fitting, costs.stated), priors)
    method = learner.distributable() if scheduler else learner.mergeable
    with connect(scheduler) as client:
        if found := method and scan_training(paths, selection, method, client):
            statistics, settled, batches = found
            learner = replace(learner, loss=costs.table(settled.classes))
            model = fit_batches(learner, statistics, batches).with_label(settled.label)
            first = next(iter(batches)) if working else None
        else:
            data = labelled_rows(paths, selection)
            learner = replace(learner, loss=costs.table(data.y.classes))
            model = fit_rows(learner, data.sample).with_label(data.label)
            first = data.sample
    tell(*model.notices)
    summary = ModelSummary.of(model)
    if working and first:
        summary = replace(summary, working=Working.of(model, first.X[:1]))
    if learner.loss and not summary.record:
        tell(Message("Too few rows can be held out, so the rule's cost on new rows is unknown."))
    save_model(model, output)
    return summary


def fisher(
    *paths: PathLike,
    rows: PathLike | None = None,
    output: PathLike | None = None,
    priors: Priors = None,
    figures: PathLike | None = None,
    **options: Any,
) -> FisherSummary:
    """Find Fisher's direction and its thresholds, and decide the file of `rows`.

    Parameters
    ----------
    *paths : files of labelled rows
    rows, output, priors, figures, **options
        The options of ``minrisk fisher``, as keywords.

    Returns
    -------
    FisherSummary
    """
    _, selection, fitting = grouped(options)
    check_model_path(output, [*need_files(paths), rows])
    refuse_models([rows] if rows else [])
    method = cast(FisherMethod, method_named(FisherMethod.name, **fitting))
    data, queries = labelled_rows(paths, selection), None
    result = method.discriminant(statistics_of(method, data.X, data.y, None), priors)
    tell(*result.notices)
    model = result.model.with_label(data.label)
    if rows:
        queries, notes = read_queries([rows], model, selection_of(**for_other_files(options)))
        tell(*notes)
    summary = FisherSummary.of(result, queries)
    save_model(model, output)
    save_figures(figures, lambda draw: draw.fisher_figures(result, data.X, data.y, queries))
    return summary
