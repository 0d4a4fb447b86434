"""Columns that do not arrive as plain numbers."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from minrisk.inputs.distinct import Distinct
from minrisk.inputs.labels import is_missing, label_text, plain
from minrisk.messages import InputError, Message, listed
from minrisk.numerics import Array

MAX_CATEGORIES = 1_000
_MOST_GRADES = 12


def _as_number(cell: Any) -> float | None:
    try:
        return np.nan if is_missing(plain(cell)) else float(cell)
    except (TypeError, ValueError):
        return None


def distinct(column: Any, name: str) -> Distinct:
    """`Distinct.of`, refusing cells that are not single values."""
    try:
        return Distinct.of(column)
    except TypeError:
        raise InputError(
            "Column {name!r} holds lists or other containers, not values.",
            "Leave it out.",
            name=name,
        ) from None


def is_text(column: Any) -> bool:
    """Whether a column may hold words: it is a series of text, or an array of objects."""
    return not isinstance(column, np.ndarray) or column.dtype.kind in "OUT"


def numbers(column: Any, name: str) -> Array:
    """A column as real numbers, with NaN for missing cells."""
    kind = "O" if is_text(column) else column.dtype.kind
    if kind in "fiub":
        return column
    if kind in "cmM":
        raise InputError(
            "Column {name!r} holds {dtype} values.",
            "Turn it into real numbers or drop it.",
            name=name,
            dtype=column.dtype,
        )
    cells = distinct(column, name)
    values = list(map(_as_number, cells.values))
    if None in values:
        row = int(cells.spread([value is None for value in values]).argmax())
        raise InputError(
            "Row {row}, column {name!r} holds {cell!r}, which is not a number.",
            "Correct it, or write NaN for a missing value.",
            row=row + 1,
            name=name,
            cell=cells.values[cells.places[row]],
        )
    return cells.spread(values)


def are_categories(words: Mapping[Any, int], figures: Mapping[float, int], text: bool) -> bool:
    """Whether a column with these counts of words and of numbers is categorical.

    One that is mostly numbers is not, so that a typo is an error. But a few whole numbers beside
    words that recur are grades, such as 2, 3, 4 and 5more. In a column whose type is `text`,
    only a word among fractions is taken for a typo.
    """
    if sum(words.values()) > sum(figures.values()):
        return True
    whole = all(figure % 1 == 0 for figure in figures)
    few = len(words) + len(figures) <= _MOST_GRADES
    if text:
        return not words or (whole and few)
    return whole and few and min(words.values(), default=0) > 1


def categories_of(
    cells: Distinct, name: str, declared: bool = False, text: bool = False
) -> tuple[str, ...]:
    """The sorted values of a categorical column, or nothing if it is a column of numbers.

    It may be `declared` categorical, or have the type `text`.
    """
    counts = zip(cells.values, np.bincount(cells.places).tolist(), strict=True)
    present = {cell: count for cell, count in counts if not is_missing(plain(cell))}
    if not declared:
        words, figures = Counter[str](), Counter[float]()
        for cell, count in present.items():
            if (value := _as_number(cell)) is not None:
                figures[value] += count
            elif isinstance(cell, str):
                words[cell] = count
        if not are_categories(words, figures, text):
            return ()
    refuse_many_categories(name, len(present))
    return tuple(sorted({label_text(cell) for cell in present}))


def refuse_many_categories(name: str, count: int) -> None:
    """Refuse a column with so many different texts that they are no categories."""
    if count > MAX_CATEGORIES:
        raise InputError(
            "Column {name!r} has {count:,} different texts; the limit is {limit:,} categories.",
            "Leave it out if it names or describes the rows.",
            name=name,
            count=count,
            limit=MAX_CATEGORIES,
        )


def category_codes(
    column: Any, name: str, categories: tuple[str, ...], notices: list[Message] | None
) -> Array:
    """Each cell's index in `categories`; NaN if it is missing or was never seen."""
    cells = distinct(column, name)
    present = [cell for cell in cells.values if not is_missing(plain(cell))]
    index = {text: float(code) for code, text in enumerate(categories)}
    # Each format spells its truth values in its own way.
    index = {t.title(): code for t, code in index.items() if t.lower() in ("true", "false")} | index
    known = {cell: index[label_text(cell)] for cell in present if label_text(cell) in index}
    if notices is not None and (unseen := [cell for cell in present if cell not in known]):
        notices.append(unseen_notice(name, unseen))
    return cells.spread([known.get(cell) for cell in cells.values])


def unseen_notice(column: str, values: list[Any]) -> Message:
    """Say that a categorical column holds values that the model has never met."""
    return Message(
        "Column {column} holds {values}, not seen in training; treated as missing.",
        column=repr(column),
        values=listed(values),
    )
