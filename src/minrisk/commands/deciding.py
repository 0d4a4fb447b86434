"""The command `decide`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import numpy as np
import polars as pl

from minrisk.commands.arguments import (
    grouped,
    protect_inputs,
    refuse_idle_positive,
    refuse_models,
    save_figures,
    under_priors,
    wrote,
)
from minrisk.commands.scheduler import scoring_on
from minrisk.decision.capacity import Allocation, Capacity
from minrisk.decision.likelihoods import Likelihoods
from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.decision.policy import Policy
from minrisk.decision.training import FAR_OFF
from minrisk.files import PathLike
from minrisk.inputs.labels import Label, Priors, texts
from minrisk.inputs.matrix import Encoded
from minrisk.inputs.passes import HELD_BYTES
from minrisk.inputs.values import refuse_beside
from minrisk.io.model_file import load
from minrisk.io.tables.decisions import (
    Extra,
    UnusualRows,
    decided_batches,
    decision_columns,
    reason_columns,
    written_rows,
)
from minrisk.io.tables.queries import QueryBatch, QueryFiles, read_queries, typed_rows
from minrisk.io.tables.reader import TableSource
from minrisk.io.tables.writing import OutputBatch, records, write_batches
from minrisk.messages import InputError, Message
from minrisk.monitoring.drift import DriftCheck
from minrisk.numerics import Array
from minrisk.progress import tell
from minrisk.study.summaries import (
    CapacityUse,
    Decisions,
    LossTable,
    ModelAndRule,
    ModelSummary,
    RuleSummary,
)
from minrisk.study.working import Working

Consumer = Callable[[Iterable[pl.DataFrame]], object]


def decide(
    *paths: PathLike,
    output: PathLike | Consumer | None = None,
    gaussian: Mapping[Label, Any] | None = None,
    likelihoods: Mapping[Label, Any] | None = None,
    values: Any = None,
    priors: Priors = None,
    flag_unusual: bool = False,
    capacity: Capacity | None = None,
    explain: bool = False,
    working: bool = False,
    figures: PathLike | None = None,
    collect: bool = False,
    scheduler: str | None = None,
    **options: Any,
) -> Decisions | ModelAndRule:
    """Decide the rows of files, a batch at a time; with no rows, describe the rule.

    `output` is a file, or a function that takes the batches. Without one, or with `collect`,
    the result holds the rows.

    Parameters
    ----------
    *paths : a model file, then files of rows
    gaussian, likelihoods : mapping by class, optional
        In place of a model file.
    values : (n, d) array, optional
        In place of files of rows.
    output, collect, priors, flag_unusual, capacity, explain, working, figures, scheduler, **options
        The other options of ``minrisk decide``, as keywords.

    Returns
    -------
    Decisions, or with no rows ModelAndRule
    """
    costs, selection, fitting = grouped(options)
    refuse_beside(Message("a saved model"), **fitting)
    file, collect = None if callable(output) else output, collect or output is None
    protect_inputs([file], [*paths, costs.file])
    refuse_idle_positive(costs)
    if likelihoods:
        if (
            paths
            or gaussian
            or values is not None
            or figures
            or flag_unusual
            or capacity
            or explain
        ):
            raise InputError("`likelihoods` stands for the model and the rows.", "Give it alone.")
        known = Likelihoods(likelihoods, priors)
        policy = known.model.policy(costs.table(known.classes))
        decided = OutputBatch(decision_columns(known.model.scores(known.values), policy))
        given = Encoded(known.values, known.model.schema)
        steps = Working.of(known.model, given) if working else None
        return replace(_delivered([decided], policy, output, collect), working=steps)
    if not (paths or gaussian):
        raise InputError(
            "There is no model.", "Name a model file, or give `gaussian` or `likelihoods`."
        )
    refuse_models(files := paths if gaussian else paths[1:])
    model = BayesModel(gaussian, priors) if gaussian else under_priors(load(paths[0]), priors)
    policy = model.policy(loss := costs.table(model.classes))
    selection = costs.reading(selection, model)
    if model.threshold and not policy.cut:
        tell(Message("The losses given take the place of the model's tuned threshold."))
    notices = model.training.notices if model.training else ()
    tell(*(notice for notice in notices if notice.code == FAR_OFF.code))
    if files and values is not None:
        raise InputError("There are rows in files and in `values`.", "Give the rows once.")
    sources: Sequence[TableSource] = files if values is None else [typed_rows(values, model)]
    drawn = figures and not capacity
    X = read_queries(sources, model, selection)[0] if sources and (drawn or working) else None
    steps = Working.of(model, X) if working else None
    result: Decisions | ModelAndRule
    if sources:
        with scoring_on(scheduler, model) as scorer, SpooledTemporaryFile(HELD_BYTES) as spool:
            rows, unusual = (
                written_rows(sources, model, selection),
                UnusualRows(scorer, flag_unusual),
            )
            allocation = _allocated(scorer, loss, rows, capacity, spool) if capacity else None
            check = DriftCheck(model, policy)
            extras: list[Extra] = [unusual, partial(_watched, check, not capacity)]
            if explain:
                extras.append(lambda batch, chosen: reason_columns(model, policy, batch.X, chosen))
            earlier = (allocation.chosen, _reloaded(spool)) if allocation else (None, None)
            batches = decided_batches(scorer, loss, rows, extras, *earlier)
            result = replace(_delivered(batches, policy, output, collect), working=steps)
        tell(*rows.notes(), *unusual.notes())
        if (drift := check.result()).checked:
            result = replace(result, drift=drift.columns)
            tell(*drift.notices)
        if allocation:
            result = replace(result, capacity=(uses := CapacityUse.each(allocation)))
            tell(*(use.note for use in uses))
            save_figures(figures, lambda draw: draw.capacity_figures(allocation))
    elif file or flag_unusual or capacity or explain:
        raise InputError("There are no rows to save or flag.", "Add a file of rows, or `values`.")
    else:
        summary = replace(ModelSummary.of(model, loss), working=steps)
        result = ModelAndRule(summary, RuleSummary.of(model, loss))
    if drawn:
        save_figures(figures, lambda draw: draw.model_figures(model, loss, X))
    return result


def _allocated(
    model: BayesModel, loss: Loss | None, rows: QueryFiles, capacity: Capacity, spool: IO[bytes]
) -> Allocation:
    """A first pass over the rows, which keeps their risks, and their scores in `spool`."""
    policy, risks = model.policy(loss).untuned(), []
    for batch in rows:
        scores = model.scores(batch.X)
        np.save(spool, scores.logs)
        risks.append(scores.risk(policy))
    return Allocation.of(policy.actions, np.concatenate(risks), capacity)


def _reloaded(spool: IO[bytes]) -> Iterator[Array]:
    end = spool.tell()
    spool.seek(0)
    while spool.tell() < end:
        yield np.load(spool)


def _watched(check: DriftCheck, free: bool, batch: QueryBatch, chosen: Array) -> list[pl.Series]:
    """Only decisions that were `free` of a capacity compare with those in training."""
    check.add(batch.X, chosen if free else chosen[:0])
    return []


def _delivered(
    batches: Iterable[OutputBatch],
    policy: Policy,
    output: PathLike | Consumer | None,
    collect: bool,
) -> Decisions:
    batches = list(batches) if collect else batches
    if callable(output):
        output(batch.written for batch in batches)
    elif output:
        write_batches(batches, output)
        wrote(output)
    rows = records([batch.typed() for batch in batches], "decision") if collect else None
    return Decisions(texts(policy.classes), texts(policy.actions), LossTable.of(policy), rows)
