"""Columns that do not arrive as plain numbers."""

from typing import Any

import numpy as np

from minrisk.inputs.labels import is_missing, label_text, plain
from minrisk.messages import InputError, Message, listed
from minrisk.numerics import Array

MAX_CATEGORIES = 1_000


def _as_number(cell: Any) -> float | None:
    try:
        return np.nan if is_missing(plain(cell)) else float(cell)
    except (TypeError, ValueError):
        return None


def _distinct(column: Array, name: str) -> tuple[list[Any], list[Any]]:
    """The cells, and their distinct values other than gaps."""
    cells = column.tolist()
    try:
        return cells, [cell for cell in dict.fromkeys(cells) if not is_missing(plain(cell))]
    except TypeError:
        raise InputError(
            "Column {name!r} holds lists or other containers, not values.",
            "Leave it out.",
            name=name,
        ) from None


def numbers(column: Array, name: str) -> Array:
    """A column as real numbers, with NaN for missing cells."""
    if column.dtype.kind in "fiub":
        return column
    if column.dtype.kind in "cmM":
        raise InputError(
            "Column {name!r} holds {dtype} values.",
            "Turn it into real numbers or drop it.",
            name=name,
            dtype=column.dtype,
        )
    cells = column.tolist()
    values = list(map(_as_number, cells))
    if None in values:
        row = values.index(None)
        raise InputError(
            "Row {row}, column {name!r} holds {cell!r}, which is not a number.",
            "Correct it, or write NaN for a missing value.",
            row=row + 1,
            name=name,
            cell=cells[row],
        )
    return np.array(values, dtype=np.float64)


def categories_of(column: Array, name: str) -> tuple[str, ...]:
    """The sorted values of a text column, or nothing if it is a column of numbers.

    A column that is mostly numbers stays one, so that a typo is an error and not a category.
    """
    if column.dtype.kind not in "OUT":
        return ()
    cells, present = _distinct(column, name)
    words = {cell for cell in present if isinstance(cell, str) and _as_number(cell) is None}
    filled = sum(map(set(present).__contains__, cells))
    if 2 * sum(map(words.__contains__, cells)) <= filled:
        return ()
    if len(present) > MAX_CATEGORIES:
        raise InputError(
            "Column {name!r} has {count:,} different texts; the limit is {limit:,} categories.",
            "Leave it out if it names or describes the rows.",
            name=name,
            count=len(present),
            limit=MAX_CATEGORIES,
        )
    return tuple(sorted({label_text(cell) for cell in present}))


def category_codes(
    column: Array, name: str, categories: tuple[str, ...], notices: list[Message] | None
) -> Array:
    """Each cell's index in `categories`; NaN if it is missing or was never seen."""
    cells, present = _distinct(column, name)
    index = {text: float(code) for code, text in enumerate(categories)}
    known = {cell: index[label_text(cell)] for cell in present if label_text(cell) in index}
    if notices is not None and (unseen := [cell for cell in present if cell not in known]):
        notices.append(unseen_notice(name, unseen))
    return np.array(list(map(known.get, cells)), dtype=np.float64)


def unseen_notice(column: str, values: list[Any]) -> Message:
    """Say that a categorical column holds values that the model has never met."""
    return Message(
        "Column {column} holds {values}, not seen in training; treated as missing.",
        column=repr(column),
        values=listed(values),
    )
