"""How each column writes its numbers: settled once, from its own cells wherever they show it."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
import polars as pl

from minrisk.io.tables import cells
from minrisk.messages import InputError, Message, listed

_FIRST_ROWS = 5_000
_SENTINELS = {-99, *(sign * (10**digits - 1) for sign in (1, -1) for digits in range(3, 9))}


class Cells(Protocol):
    """Columns of a file, with the line of each row."""

    @property
    def source(self) -> str: ...
    @property
    def lines(self) -> pl.Series: ...
    @property
    def columns(self) -> list[str]: ...
    def __getitem__(self, name: str) -> pl.Series: ...


class Notation:
    """Reads the numbers of one file, batch after batch.

    `decimal` and `missing` are the user's word. `trained` has the decimal marks that training
    settled, if this is a later file.
    """

    def __init__(
        self,
        decimal: str | None = None,
        missing: Sequence[str] = (),
        trained: Mapping[str, str] | None = None,
    ) -> None:
        self.decimal, self.missing, self.trained = decimal, missing, trained
        self.marks: dict[str, str] = {}
        self.with_commas: dict[str, str] = {}
        # Whether a column of the batch last read was text with nothing but bare numbers.
        self.plain: dict[str, bool] = {}

    def numbers(self, table: Cells, name: str) -> pl.Series:
        """A column as Float64. A typo or an infinity is refused with its line."""
        column = table[name]
        if name not in self.marks and (mark := self._mark(table, name)):
            self.marks[name] = mark
        mark = self.marks.get(name)
        values, odd, bad = cells.numbers(column, mark == "," if mark else None, self.missing)
        self.plain[name] = column.dtype == pl.String and odd.is_empty()
        if mark and (mark == "," or (len(odd) and cells.has_commas(column.gather(odd)))):
            self.with_commas[name] = mark
        if all_read := bad.is_empty():
            bad = pl.Series(np.flatnonzero(np.isinf(values.to_numpy())))
        if bad.is_empty():
            return values
        cell = str(column[bad[0]])
        problem = Message("which is infinite") if all_read else Message("which is not a number")
        if mark and not all_read and cells.is_number(cell):
            problem = Message("which is not written like the column's other numbers")
        raise InputError(
            "{source}, line {line}, column {name!r} holds {cell!r}, {problem}.",
            "Correct it. If it stands for a missing value, name it with `missing`; if the column "
            "holds categories, say so with `categorical`.",
            source=table.source,
            line=table.lines[bad[0]],
            name=name,
            cell=cell[:60],
            problem=problem,
        )

    def _mark(self, table: Cells, name: str) -> str | None:
        """The column's decimal mark, or None while it has only whole numbers."""
        if (column := table[name]).dtype != pl.String:
            return "." if column.dtype.is_float() and (column != column.round()).any() else None
        if self.decimal:
            return self.decimal
        if (marked := column.filter(column.str.contains_any([*".,，．"]))).is_empty():
            return None
        shown, doubtful = cells.decimal_marks(marked.gather_every(1 + len(marked) // _FIRST_ROWS))
        written = set(doubtful.str.slice(-4, 1))
        if shown:
            mark, count = shown.most_common(1)[0]
            # One stray cell must not turn all the others into thousands.
            if written <= {mark} or 4 * count >= len(doubtful):
                return mark
        elif not written:
            return None
        elif len(written) == 1 and (found := self._borrowed(table, name, *written)):
            return found
        raise InputError(
            "{source}, column {name!r} holds {cell!r}, whose mark could stand for decimals or "
            "thousands.",
            "Give the decimal mark with `decimal=.` or `decimal=,`.",
            source=table.source,
            name=name,
            cell=doubtful[0],
        )

    def _borrowed(self, table: Cells, name: str, written: str) -> str | None:
        """The mark on which training and the other columns agree, if they are convincing."""
        columns = [table[other].head(_FIRST_ROWS) for other in table.columns[:200]]
        firm, seen = set[str](), set[str]()
        for column in columns:
            if column.dtype == pl.String and cells.holds_numbers(column):
                shown = cells.decimal_marks(column)[0]
                seen.update(shown)
                firm.update(mark for mark in shown if 4 * shown[mark] >= column.count())
        if known := (self.trained or {}).get(name):
            return known if seen <= {known} else None
        if written == "." and "," not in seen:
            return "." if firm or not cells.straddles_thousand(table[name]) else None
        # A later file alone cannot make thousands of what training took for decimals.
        allowed = {".", ","} if self.trained is None else {written}
        return firm.pop() if len(seen) == 1 and firm & allowed else None

    def notes(self) -> list[Message]:
        """Say how commas were read."""
        commas, points = ([n for n, m in self.with_commas.items() if m == mark] for mark in ",.")
        decimals = Message("In {names}, a comma marks decimals.", names=listed(commas))
        thousands = Message("In {names}, a comma marks thousands.", names=listed(points))
        return [decimals] * bool(commas) + [thousands] * bool(points)


def refuse_sentinel(values: pl.Series, name: str, source: str) -> None:
    """Ask about a number such as -999 that lies far from all the others."""
    for end in _SENTINELS.intersection((values.min(), values.max())):
        rest = values.filter(values != end).drop_nans().to_numpy()
        if len(rest) > 2 and abs(rest - end).min() > 2 * (rest.max() - rest.min()):
            raise InputError(
                "{source}, column {name!r} holds {value}, far from its other values.",
                "Pass `missing={value}` if it stands for a missing value, or give `missing` an "
                "empty text if it is a measurement.",
                source=source,
                name=name,
                value=int(end),
            )
