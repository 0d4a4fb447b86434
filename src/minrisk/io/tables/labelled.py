"""Read files in Python as the command line does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minrisk.decision.model import BayesModel
from minrisk.inputs.named_rows import NamedRows
from minrisk.io.tables.datasets import read_training
from minrisk.io.tables.queries import read_queries, read_test
from minrisk.io.tables.reader import TableSource
from minrisk.io.tables.roles import ColumnSelection
from minrisk.io.tables.spellings import LetterCase
from minrisk.io.tables.table import FileOptions
from minrisk.messages import Message, one_of
from minrisk.numerics import Array

Column = str | int


def selection_of(
    label: Column | None = None,
    ignore: Column | Sequence[Column] = (),
    features: Column | Sequence[Column] = (),
    map: Mapping[Any, Any] | None = None,
    case: LetterCase | None = None,
    sheet: Column | None = None,
    header: bool | None = None,
    transpose: bool | None = None,
    categorical: Column | Sequence[Column] = (),
    missing: str | float | Sequence[str | float] = (),
    decimal: str | None = None,
    encoding: str | None = None,
    group: Column | None = None,
    time: Column | None = None,
) -> ColumnSelection:
    """The reader's keywords, which are also the keys of a study file."""
    left, picked, codes, gaps = (
        [str(c) for c in ([v] if isinstance(v, str | int | float) else v)]
        for v in (ignore, features, categorical, missing)
    )
    if decimal is not None:
        one_of(decimal, ".,", "decimal")
    renames = {str(old): str(new) for old, new in (map or {}).items()}
    column, groups, times = (None if c is None else str(c) for c in (label, group, time))
    reading = FileOptions(sheet, header, transpose, encoding=encoding)
    return ColumnSelection(
        column, left, picked, case, renames, reading, codes, gaps, decimal, groups, times
    )


def for_other_files(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords of the training rows that also hold for rows to test on or to decide.

    The others name columns of the training file, or were settled there and kept in the model.
    """
    return {key: keywords[key] for key in ("map", "case", "encoding") if keywords.get(key)}


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """Rows `X` and labels `y`, the `label` column's name, and `notes` on what was understood.

    `groups` and `order` are there for `fit` if `group` and `time` named their columns.
    """

    X: NamedRows
    y: Array
    label: str | None
    notes: tuple[Message, ...]
    groups: Array | None = None
    order: Array | None = None


def read_labelled(
    *sources: TableSource, model: BayesModel | None = None, **keywords: Any
) -> LabelledRows:
    """Read rows and their labels.

    Parameters
    ----------
    *sources : path
        Several files and no `label` mean one class each.
    model : BayesModel, optional
        Read its columns and classes alone.
    **keywords
        The command line's options `label`, `ignore`, `features`, `categorical`, `missing`,
        `decimal`, `map`, `case`, `sheet`, `header`, `transpose`, `encoding`, `group` and `time`.
        Columns go by name, or by position from 1.

    Returns
    -------
    LabelledRows
        `y` is an (n,) array. `X` acts as an (n, d) array that also takes names, as in
        ``X["height"]``, and any model finds its columns in it by name.
    """
    selection = selection_of(**keywords)
    data = read_test(sources, model, selection) if model else read_training(sources, selection)
    X = NamedRows(data.X.rows, data.X.schema)
    return LabelledRows(X, np.asarray(data.y), data.label, data.notes, data.groups, data.order)


def read_rows(*sources: TableSource, model: BayesModel, **keywords: Any) -> NamedRows:
    """Read rows for a model to decide.

    Parameters
    ----------
    *sources, model, **keywords
        As in `read_labelled`.

    Returns
    -------
    NamedRows, (n, d)
    """
    X, _ = read_queries(sources, model, selection_of(**keywords))
    return NamedRows(X.rows, X.schema)
