"""Draw random rows from a model."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import polars as pl

from minrisk.decision.model import BayesModel
from minrisk.densities.gaussian import Gaussian
from minrisk.inputs.labels import Label, Priors, texts
from minrisk.inputs.matrix import Schema
from minrisk.inputs.values import refuse_beside, whole
from minrisk.messages import Message, setting
from minrisk.numerics import Array
from minrisk.results import hidden


@dataclass(frozen=True)
class Draw:
    """The `rows` that a study draws for a `file`, from `gaussians` or else a saved `model`.

    `counts` has the rows of each class, and `content` is the file's.
    """

    file: str
    rows: int
    seed: int
    counts: dict[str, int]
    model: str | None = None
    gaussians: Mapping[str, Gaussian] = hidden()
    content: bytes = hidden()


def drawn_rows(
    source: BayesModel | Mapping[Label, Any], count: int, per_class: bool, priors: Priors, seed: int
) -> pl.DataFrame:
    """Rows of a model or of class densities. Several classes are named in the last column."""
    count, seed = whole(count, "count", 1), whole(seed, "seed")
    if per_class:
        refuse_beside(setting("per_class"), priors=priors)
    if isinstance(source, Mapping) and len(source) == 1:
        refuse_beside(Message("a single class"), priors=priors)
        [only] = source.values()
        return _frame(only.sample(count, seed=seed), Schema(only.size))
    model = BayesModel(source) if isinstance(source, Mapping) else source
    return _labelled(model.with_priors(priors) if priors else model, count, per_class, seed)


def rounded(rows: pl.DataFrame) -> pl.DataFrame:
    """Each column to five digits of its spread, so that a program can list the rows."""
    spreads = {c.name: cast(float, c.std()) for c in rows.iter_columns() if c.dtype.is_float()}
    return rows.with_columns(
        pl.col(name).round(max(0, 4 - math.floor(math.log10(spread))))
        for name, spread in spreads.items()
        if spread
    )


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
