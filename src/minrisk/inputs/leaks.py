"""Columns that flatter a model: they number the rows, or give the label away."""

from dataclasses import dataclass

import numpy as np

from minrisk.inputs.sample import Sample
from minrisk.messages import Notice, NoticeKind, listed
from minrisk.numerics import Array

_NUMBERS_ROWS = NoticeKind(
    "numbers-rows",
    "Column {names} looks like a serial number, an id or a date.",
    "Leave it out unless it is a measurement.",
    serious=True,
)
_GIVES_LABEL = NoticeKind(
    "gives-label",
    "Column {names} gives the label away.",
    "Leave it out unless it is known before the class is.",
    serious=True,
)
# In fewer rows, a real measurement can do all this by chance.
_ENOUGH_ROWS = 20
_ROWS_PER_VALUE = 5
_MOST_CODES = 12
_ROWS_SEEN = 500
# Days in a spreadsheet, and Unix seconds and milliseconds, as (2000, 2040, three years).
_CALENDARS = ((36_526, 51_136, 1_096), (9.4e8, 2.21e9, 9.5e7), (9.4e11, 2.21e12, 9.5e10))


def _is_whole(values: Array) -> bool:
    return bool(np.isfinite(values).all() and (values == np.floor(values)).all())


def is_counter(values: Array) -> bool:
    """Whether a column counts in ones: up, down, again in each group, or shuffled."""
    if len(values) < _ENOUGH_ROWS // 2 or not _is_whole(values):
        return False
    steps, gaps = np.diff(values), np.diff(np.sort(values))
    if len(values) < _ENOUGH_ROWS:
        return bool(values[0] in (0, 1) and (steps == 1).all())
    in_order = max((steps == 1).mean(), (steps == -1).mean()) >= 0.9
    return bool(in_order or (gaps.all() and (gaps == 1).mean() >= 0.7))


def may_be_id_or_date(values: Array) -> bool:
    """Whether numbers fall within a few years of a calendar, or are whole and keep rising."""
    if len(values) < _ENOUGH_ROWS:
        return False
    low, high, steps = values.min(), values.max(), np.diff(values)
    if any(first <= low < high <= min(last, low + span) for first, last, span in _CALENDARS):
        return True
    # A sorted measurement leaps where it parts two classes.
    return _is_whole(values) and bool((steps > 0).all() and 2 * steps.max() < high - low)


@dataclass(frozen=True)
class Giveaways:
    """Columns that fix the label.

    `copies` have one value for each class, and `codes` a few. `flags` are columns of 0 and 1
    that do it together.
    """

    copies: list[int]
    codes: list[int]
    flags: list[int]


def giveaways(X: Array, y: Array, categorical: Array) -> Giveaways:
    """Judge (n, d) rows with class codes `y`; `categorical` marks the columns of categories."""
    counts = np.bincount(y)
    n, K = len(y), np.count_nonzero(counts)
    if K < 2 or n < 3 * K:
        return Giveaways([], [], [])
    X = np.where(np.isnan(X), np.inf, X)  # A gap can tell as much as a value.
    order = X.argsort(axis=0)
    values, classes = np.take_along_axis(X, order, axis=0), y[order]
    same = values[1:] == values[:-1]
    kinds = n - same.sum(axis=0)
    telling = ~(same & (classes[1:] != classes[:-1])).any(axis=0)
    copies = telling & (kinds == K) & np.isfinite(values[-1])
    codes = flags = np.zeros_like(copies)
    if n >= _ENOUGH_ROWS and n - counts.max() >= _ROWS_PER_VALUE:
        coded = (np.floor(X) == X).all(axis=0) & (kinds <= max(_MOST_CODES, 2 * K))
        codes = telling & ~copies & (categorical | coded) & (kinds * _ROWS_PER_VALUE <= n)
        flags = _telling_flags(X, y, (kinds == 2) & ~telling)
    return Giveaways(*(np.flatnonzero(found).tolist() for found in (copies, codes, flags)))


def _telling_flags(X: Array, y: Array, two_valued: Array) -> Array:
    """Flags that are each raised in one class alone, if the rows with none are of one class too."""
    flags, raised = two_valued & ((X == 0) | (X == 1)).all(axis=0), X == 1
    flags &= ~(raised & (y[:, None] != y[raised.argmax(axis=0)])).any(axis=0)
    per_row = raised[:, flags].sum(axis=1)
    # Many rare flags, such as words, cover a class by chance; a block's rows have one each.
    block = flags.sum() * _ROWS_PER_VALUE <= per_row.sum() <= 1.5 * np.count_nonzero(per_row)
    return flags & (block and len(np.unique(y[per_row == 0])) <= 1)


class RowsByClass:
    """A bounded random sample of each class, however the rows are ordered or cut into batches."""

    def __init__(self, width: int) -> None:
        self.X, self.y, self.lots = np.empty((0, width)), np.empty(0, np.intp), np.empty(0)
        self.random = np.random.default_rng(0)

    def add(self, columns: list[Array], y: Array, counts: Array, lots: Array | None = None) -> None:
        """Offer rows; `counts` has each class's rows so far, and `lots` are an earlier draw's."""
        lots = self.random.random(len(y)) if lots is None else lots
        share = np.clip(2**19 // (len(columns) * len(counts)), 10, 2 * _ROWS_SEEN) / counts
        old, new = self.lots < share[self.y], np.flatnonzero(lots < share[y])
        self.X = np.vstack([self.X[old], np.array([column[new] for column in columns]).T])
        self.y, self.lots = np.append(self.y[old], y[new]), np.append(self.lots[old], lots[new])


def leak_notices(sample: Sample) -> list[Notice]:
    """Warn of columns that number the rows or give the label away, judged on a few hundred rows."""
    rows, schema = sample.X.rows, sample.schema
    top = np.asarray(rows[:8], dtype=np.float64)
    # Counters, codes and flags are all whole numbers, which a few rows rule out for most columns.
    suspects = np.flatnonzero(~(np.floor(top) < top).any(axis=0))
    if not len(suspects):
        return []
    most = max(2 * _ENOUGH_ROWS, min(_ROWS_SEEN, 2**18 // schema.size))
    picked: Array | slice = slice(None)
    if len(sample) > most:
        picked = np.random.default_rng(0).choice(len(sample), most, replace=False)
    first, spread = (np.asarray(rows[i], np.float64)[:, suspects] for i in (slice(most), picked))
    categorical = np.isin(suspects, list(schema.categories))
    found = giveaways(spread, sample.y.codes[picked], categorical)
    large = np.flatnonzero(~categorical & (np.fmax.reduce(first) >= _ENOUGH_ROWS // 2 - 1))
    serial = [j for j in large if is_counter(first[:, j]) or may_be_id_or_date(first[:, j])]
    telling = sorted(found.copies + found.codes + found.flags)
    names = schema.features
    return [
        kind(names=listed(names[suspects[j]] for j in columns))
        for kind, columns in ((_NUMBERS_ROWS, serial), (_GIVES_LABEL, telling))
        if columns and schema.size > 1
    ]
