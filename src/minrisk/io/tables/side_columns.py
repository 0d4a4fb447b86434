"""Columns beside the features: groups, times, and costs that differ by row."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from minrisk.io.tables import cells
from minrisk.io.tables.notation import Notation
from minrisk.io.tables.roles import ColumnSelection
from minrisk.io.tables.table import FileTable
from minrisk.messages import InputError
from minrisk.numerics import Array

# Year first, since 03/04/2024 is March to some and April to others.
_MOMENT = (
    r"^(\d{4})[-/.年](\d{1,2})(?:[-/.月](\d{1,2})?日?)?"
    r"(?:[T ]\s*(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))?Z?)?$"
)


class SplitColumns:
    """Gathers the `group` and `time` columns of a selection, batch by batch."""

    def __init__(self, selection: ColumnSelection) -> None:
        self.selection = selection
        self.groups: list[Array] = []
        self.times: list[Array] = []

    def add(self, table: FileTable) -> None:
        """Keep the values of these rows."""
        group, time = self.selection.split_names(table)
        if group:
            self.groups.append(_filled(table, group, cells.words(table[group])).astype(str))
        if time:
            self.times.append(_filled(table, time, _moments(table, time)))

    def gathered(self) -> dict[str, Any]:
        """The `groups` and `order` of all rows."""
        parts = {"groups": self.groups, "order": self.times}
        return {key: np.concatenate(each) if each else None for key, each in parts.items()}


def _filled(table: FileTable, name: str, values: pl.Series) -> Array:
    for row in values.is_null().arg_true().head(1):
        raise InputError(
            "{source}, line {line}: column {name!r} is empty, so the row has no place in a split.",
            "Fill it in, or leave the row out.",
            source=table.source,
            line=table.lines[row],
            name=name,
        )
    return values.to_numpy()


def _moments(table: FileTable, name: str) -> pl.Series:
    """Numbers that rise with time."""
    if table[name].dtype.is_temporal():
        return table[name].to_physical().cast(pl.Float64)
    if cells.holds_numbers(table[name]):
        return table.numbers(name).fill_nan(None)
    text = cells.words(table[name])
    for row in (~text.str.contains(_MOMENT)).arg_true().head(1):
        raise InputError(
            "{source}, line {line}: {cell!r} in column {name!r} is not a time that can be ordered.",
            "Give numbers, or dates such as 2024-03-09.",
            source=table.source,
            line=table.lines[row],
            cell=text[row],
            name=name,
        )
    parts = text.str.extract_groups(_MOMENT).struct.unnest().cast(pl.Float64).fill_null(0)
    return pl.Series(parts.to_numpy() @ 100.0 ** np.arange(5, -1, -1)).set(text.is_null(), None)


def read_amounts(
    table: FileTable, columns: Mapping[str, str], notation: Notation
) -> dict[str, Array]:
    """The values of each cost, from its column."""
    amounts = {name: notation.numbers(table, column).to_numpy() for name, column in columns.items()}
    for name, values in amounts.items():
        for row in np.flatnonzero(~np.isfinite(values))[:1]:
            raise InputError(
                "{source}, line {line}: the cost {name!r} is missing.",
                "Fill it in, or leave the row out.",
                source=table.source,
                line=table.lines[int(row)],
                name=name,
            )
    return amounts
