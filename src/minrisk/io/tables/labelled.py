"""Read files in Python as the command line does."""

from collections.abc import Mapping, Sequence
from typing import Any

from minrisk.decision.model import BayesModel
from minrisk.inputs.matrix import Encoded
from minrisk.io.tables.datasets import Dataset, read_training
from minrisk.io.tables.queries import read_queries, read_test
from minrisk.io.tables.reader import TableSource
from minrisk.io.tables.roles import Selection
from minrisk.io.tables.spellings import Case
from minrisk.io.tables.table import Reading

Column = str | int


def selection_of(
    label: Column | None = None,
    ignore: Column | Sequence[Column] = (),
    features: Column | Sequence[Column] = (),
    map: Mapping[Any, Any] | None = None,
    case: Case | None = None,
    sheet: Column | None = None,
    header: bool | None = None,
    transpose: bool | None = None,
) -> Selection:
    """The reader's keywords, which are also the keys of a study file."""
    left, picked = (
        [str(c) for c in ([v] if isinstance(v, Column) else v)] for v in (ignore, features)
    )
    renames = {str(old): str(new) for old, new in (map or {}).items()}
    column = None if label is None else str(label)
    return Selection(column, left, picked, case, renames, Reading(sheet, header, transpose))


def read_labelled(
    *sources: TableSource, model: BayesModel | None = None, **keywords: Any
) -> Dataset:
    """Read rows and labels; pass the result's `X` and `y` to `fit` or `evaluate`.

    The keywords are the command line's options: `label`, `ignore`, `features`, `map`, `case`,
    `sheet`, `header` and `transpose`. Columns go by name, or by position from 1. Several files
    and no `label` mean one class each. With a `model`, the rows are matched to its columns and
    classes.
    """
    selection = selection_of(**keywords)
    return read_test(sources, model, selection) if model else read_training(sources, selection)


def read_rows(*sources: TableSource, model: BayesModel, **keywords: Any) -> Encoded:
    """Read rows for `model` to decide; see `read_labelled`."""
    return read_queries(sources, model, selection_of(**keywords))[0]
