"""The command `density`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from minrisk.commands.arguments import (
    labelled_rows,
    need_files,
    refuse_beside,
    refuse_models,
    save_figures,
)
from minrisk.files import PathLike
from minrisk.inputs.labels import Label, position
from minrisk.inputs.values import finite_array
from minrisk.io.tables.datasets import TrainingFiles
from minrisk.io.tables.labelled import selection_of
from minrisk.io.tables.layout import LABEL_NAMES
from minrisk.io.tables.reader import names_of
from minrisk.io.tables.roles import ColumnSelection
from minrisk.io.tables.table import FileTable, name_key
from minrisk.messages import InputError, Message, listed, one_of
from minrisk.methods import single_class
from minrisk.methods.option_lists import option_values
from minrisk.numerics import Array
from minrisk.progress import tell
from minrisk.study.density_summary import DensitySummary


def density(
    *paths: PathLike,
    method: str | None = None,
    of_class: Label = None,
    values: Any = None,
    bandwidth: Any = None,
    window: str | None = None,
    neighbours: int | Sequence[int] | None = None,
    prior_mean: Any = None,
    prior_var: Any = None,
    var: Any = None,
    figures: PathLike | None = None,
    **options: Any,
) -> DensitySummary:
    """Estimate the density of one class: by maximum likelihood, Bayes, Parzen windows or k / nV.

    Parameters
    ----------
    *paths : files of rows
    of_class : label, optional
        The class to take, if the rows are labelled.
    values : (m, d) array, optional
        Points at which to give each density.
    method, bandwidth, window, neighbours, prior_mean, prior_var, var, figures, **options
        The other options of ``minrisk density``, as keywords.

    Returns
    -------
    DensitySummary
    """
    settings: dict[str, dict[str, Any]] = {
        "ml": {},
        "bayes": {"prior_mean": prior_mean, "prior_var": prior_var, "var": var},
        "parzen": {"bandwidth": bandwidth, "window": window},
        "knn": {"neighbours": neighbours},
    }
    implied = [name for name, own in settings.items() if any(v is not None for v in own.values())]
    names = method.replace(",", " ").split() if method else implied or ["ml", "parzen", "knn"]
    for name in names:
        one_of(name, settings, "method")
    for name in (name for name in implied if name not in names):
        refuse_beside(Message("`method={method}`", method=method), **settings[name])
    X, features = _one_class(need_files(paths), selection_of(**options), of_class)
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
        values = _points(values, d)
        found = [replace(each, densities=each.pdf(values)) for each in found]
    save_figures(figures, lambda draw: draw.estimate_figure(found, X, features))
    return DensitySummary(features, len(X), found, values)


def _points(values: Any, d: int) -> Array:
    points = finite_array(values, "values")
    points = points.reshape(-1, 1) if d == 1 else np.atleast_2d(points)
    if points.shape[1:] != (d,):
        raise InputError(
            "`values` needs {size} numbers in each row.", "Put ; between the rows.", size=d
        )
    return points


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
    paths: Sequence[PathLike], selection: ColumnSelection, label: Label
) -> tuple[Array, list[str]]:
    """The complete rows of the class `label`, or else of whole files, and the columns' names."""
    if label is None and selection.label:
        raise InputError("`label` marks several classes.", "Choose one with `of_class`.")
    if label is None:
        refuse_models(paths)
        files = _UnlabelledFiles(paths, selection)
        X = np.vstack([np.column_stack(batch.columns) for batch in files.batches()])
        features, categories = list(files.roles.features), list(files.categories)
        tell(*files.notes, *files.notation.notes())
    else:
        data = labelled_rows(paths, selection)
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
