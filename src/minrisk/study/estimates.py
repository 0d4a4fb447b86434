"""Estimate the density of one class from its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from minrisk.inputs.labels import Label, position
from minrisk.inputs.values import finite_array, refuse_beside, typed_points
from minrisk.io.tables.datasets import TrainingFiles, read_training
from minrisk.io.tables.labelled import selection_of
from minrisk.io.tables.layout import LABEL_NAMES
from minrisk.io.tables.reader import TableSource, names_of
from minrisk.io.tables.roles import ColumnSelection
from minrisk.io.tables.table import FileTable, name_key
from minrisk.language import tr
from minrisk.messages import InputError, Message, listed, one_of
from minrisk.methods import single_class
from minrisk.methods.option_lists import option_values
from minrisk.methods.single_class import DensityEstimate
from minrisk.numerics import Array
from minrisk.progress import tell
from minrisk.results import hidden


@dataclass(frozen=True)
class DensitySummary:
    """The `estimates` from the `rows` of `X`. Each has its densities at the (m, d) `values`."""

    title: str
    features: list[str]
    rows: int
    estimates: list[DensityEstimate]
    values: Array | None = None
    X: Array = hidden()


def estimate(
    sources: Sequence[TableSource],
    *,
    title: str | None = None,
    method: str | Sequence[str] | None = None,
    of_class: Label = None,
    values: Any = None,
    bandwidth: Any = None,
    window: str | None = None,
    neighbours: int | Sequence[int] | None = None,
    prior_mean: Any = None,
    prior_var: Any = None,
    var: Any = None,
    **reading: Any,
) -> DensitySummary:
    """By each `method`; by default those whose options are given, or else all that need none."""
    settings: dict[str, dict[str, Any]] = {
        "ml": {},
        "bayes": {"prior_mean": prior_mean, "prior_var": prior_var, "var": var},
        "parzen": {"bandwidth": bandwidth, "window": window},
        "knn": {"neighbours": neighbours},
    }
    implied = [name for name, own in settings.items() if any(v is not None for v in own.values())]
    asked = method.replace(",", " ").split() if isinstance(method, str) else method
    names = asked or implied or ["ml", "parzen", "knn"]
    for name in names:
        one_of(name, settings, "method")
    for name in (name for name in implied if name not in names):
        refuse_beside(Message("`method={method}`", method=",".join(names)), **settings[name])
    X, features = _one_class(sources, selection_of(**reading), of_class)
    found, d = [], len(features)
    if "ml" in names:
        found.append(single_class.maximum_likelihood(X))
    if "bayes" in names:
        found.append(single_class.bayesian(X, **settings["bayes"]))
    if "parzen" in names:
        widths = option_values("bandwidth", bandwidth, d)
        found += [single_class.parzen(X, width, window or "gaussian") for width in widths]
    if "knn" in names:
        counts = option_values("neighbours", neighbours, d)
        found += [single_class.nearest_neighbours(X, k) for k in counts]
    if values is not None:
        values = typed_points(finite_array(values, "values"), d)
        found = [replace(each, densities=each.pdf(values)) for each in found]
    return DensitySummary(title or tr("Density estimation"), features, len(X), found, values, X)


class _UnlabelledFiles(TrainingFiles):
    """Files of one class, in which no column is taken for the label."""

    def _start(self, table: FileTable) -> None:
        ignored = table.several(self.selection.ignore, "ignore")
        for name in (name for name in table.columns if name not in ignored):
            if name_key(name) in LABEL_NAMES and table[name].n_unique() > 1:
                raise InputError(
                    "Column {name!r} marks several classes.",
                    "Choose one with `of_class`, or pool them with `ignore={name}`.",
                    name=name,
                )
        self.per_file = True
        super()._start(table)


def _one_class(
    paths: Sequence[TableSource], selection: ColumnSelection, label: Label
) -> tuple[Array, list[str]]:
    """The complete rows of the class `label`, or else of whole files, and the columns' names."""
    if label is None and selection.label:
        raise InputError("`label` marks several classes.", "Choose one with `of_class`.")
    if label is None:
        files = _UnlabelledFiles(paths, selection)
        X = np.vstack([np.column_stack(batch.columns) for batch in files.batches()])
        features, categories = list(files.roles.features), list(files.categories)
        tell(*files.notes, *files.notation.notes())
    else:
        data = read_training(paths, selection)
        tell(*data.notes)
        X = data.X.array()[data.y.codes == position(label, data.y.classes, "of_class")]
        features, categories = list(data.X.schema.features), list(data.X.schema.categories)
    if categories:
        raise InputError(
            "Column {names} does not hold numbers.",
            "Leave it out with `ignore`; or if it is the label, choose a class with `of_class`.",
            names=listed(features[j] for j in categories),
        )
    if not len(complete := X[~np.isnan(X).any(axis=1)]):
        raise InputError("No row is complete.", "Leave out the columns with gaps, with `ignore`.")
    tell(
        Message(
            "{files}: estimating from {rows:,} complete rows of {total:,}, in {features}.",
            files=names_of(paths),
            rows=len(complete),
            total=len(X),
            features=listed(features),
        )
    )
    return complete.astype(np.float64), features
