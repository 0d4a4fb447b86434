"""The `priors` command: the real class shares, from unlabelled rows."""

from collections.abc import Mapping
from typing import Any

from minrisk.commands.arguments import (
    check_model_path,
    grouped,
    refuse_models,
    save_figures,
    save_model,
    under_priors,
)
from minrisk.commands.evaluating import SAVED
from minrisk.evaluation.priors import PriorEstimate, estimate_priors, priors_from_confusion
from minrisk.evaluation.sensitivity import prior_sensitivity
from minrisk.files import PathLike
from minrisk.inputs.labels import Label, by_class, position
from minrisk.inputs.values import refuse_beside
from minrisk.io.model_file import load
from minrisk.io.tables.loss_file import read_crossed
from minrisk.io.tables.queries import read_queries
from minrisk.messages import InputError
from minrisk.progress import tell
from minrisk.study.costs import Costs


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
    refuse_beside(SAVED, **fitting)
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
