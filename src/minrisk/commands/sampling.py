"""The command `sample`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from minrisk.commands.arguments import protect_inputs, refuse_beside, wrote
from minrisk.decision.model import BayesModel
from minrisk.files import PathLike
from minrisk.inputs.labels import Label, Priors, texts
from minrisk.inputs.matrix import Schema
from minrisk.inputs.values import whole
from minrisk.io.model_file import load
from minrisk.io.tables.writing import write_table
from minrisk.messages import InputError, Message, setting
from minrisk.numerics import Array


def sample(
    path: PathLike | None = None,
    *,
    gaussian: Mapping[Label, Any] | None = None,
    count: int = 100,
    per_class: bool = False,
    priors: Priors = None,
    seed: int = 0,
    output: PathLike | None = None,
) -> pl.DataFrame:
    """Draw rows from a model, with their classes in the last column.

    Parameters
    ----------
    path : a model file, optional
    gaussian : mapping by class, optional
        In place of a model file. The rows of a single class have no class column.
    count, per_class, priors, seed, output
        The other options of ``minrisk sample``, as keywords.

    Returns
    -------
    polars.DataFrame
    """
    count, seed = whole(count, "count", 1), whole(seed, "seed")
    protect_inputs([output], [path])
    if bool(path) == bool(gaussian):
        raise InputError("Drawing rows needs one model.", "Name a model file, or give `gaussian`.")
    if per_class:
        refuse_beside(setting("per_class"), priors=priors)
    if gaussian and len(gaussian) == 1:
        refuse_beside(Message("a single class"), priors=priors)
        [only] = gaussian.values()
        rows = _frame(only.sample(count, seed=seed), Schema(only.size))
    else:
        model = load(path) if path else BayesModel(gaussian or {})
        rows = _labelled(model.with_priors(priors) if priors else model, count, per_class, seed)
    if output:
        write_table(rows, output)
        wrote(output)
    return rows


def _labelled(model: BayesModel, count: int, per_class: bool, seed: int) -> pl.DataFrame:
    models, classes = [model], model.classes
    if per_class:
        models = [model.with_priors({c: float(c == own) for c in classes}) for own in classes]
    drawn = [each.sample(count, seed=seed * len(models) + k) for k, each in enumerate(models)]
    X, y = map(np.concatenate, zip(*drawn, strict=True))
    name = (model.training and model.training.label) or "class"
    while name in model.features:
        name += "_"
    return _frame(X, model.schema).with_columns(pl.Series(name, texts(y.tolist())))


def _frame(X: Array, schema: Schema) -> pl.DataFrame:
    return pl.DataFrame({name: X[:, j].tolist() for j, name in enumerate(schema.features)})
