"""Rows of a file, with the line that each came from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from minrisk.io.tables import cells
from minrisk.io.tables.notation import Notation
from minrisk.messages import InputError, Message, listed, suggestion
from minrisk.numerics import Array

MAX_COLUMNS = 100_000


@dataclass(frozen=True)
class FileOptions:
    """What the user says about a file where it cannot speak for itself.

    `sheet` names a worksheet, or the arrays of a MAT file or pasted text. `header` is detected
    if None. `one_feature` lets a wrapped list of numbers be one column, and `keep_text` leaves
    numbers as they were written. With `every_row`, a line under the header that has a row's
    cells is a row, even if it starts like a comment.
    """

    sheet: str | int | None = None
    header: bool | None = None
    transpose: bool | None = None
    one_feature: bool = False
    keep_text: bool = False
    encoding: str | None = None
    every_row: bool = False


@dataclass(frozen=True)
class FileTable:
    """A polars `frame` from the file `source`.

    If the file has no header, `named` is false and the columns are x1, x2, ... `lines` has each
    row's line number. `label` is the column that the file's own layout marks as the class.
    If types are `declared`, as in Parquet, a column of text is not one of numbers. Text may stand
    in single quotes, unless the file is known to have no `apostrophes` here.
    """

    frame: pl.DataFrame
    source: str
    lines: pl.Series
    named: bool = True
    decimal_comma: bool = False
    label: str | None = None
    notes: tuple[Message, ...] = ()
    declared: bool = False
    apostrophes: bool = True

    @classmethod
    def of(cls, values: Array, names: Sequence[str], source: str) -> "FileTable":
        """Numbers that are already in memory, as (n, d)."""
        frame = pl.DataFrame(values, list(names), orient="row")
        return cls(frame, source, numbered(frame))

    @property
    def columns(self) -> list[str]:
        return self.frame.columns

    def __len__(self) -> int:
        return self.frame.height

    def __getitem__(self, name: str) -> pl.Series:
        # Nameless, as Polars takes a name such as ^a$ for a pattern.
        return self.frame.get_column(name).alias("")

    def filter(self, rows: pl.Series) -> "FileTable":
        """The marked rows."""
        return replace(self, frame=self.frame.filter(rows), lines=self.lines.filter(rows))

    def find(self, name: str) -> str | None:
        """The column of this name, in any letter case or spacing if none is exact."""
        if name in self.frame:
            return name
        alike = [column for column in self.columns if name_key(column) == name_key(name)]
        return alike[0] if len(alike) == 1 else None

    def column(self, name: str, option: str) -> str:
        """The column that `option` gives by name, or by position from 1."""
        found = self.find(name)
        if found is None and name.isdecimal() and 0 < int(name) <= self.frame.width:
            found = self.columns[int(name) - 1]
        if found is None:
            raise InputError(
                "`{option}`: {source} has no column {name!r}.",
                "Give one of {columns}, or a position from 1 to {width}.",
                hint=suggestion(name, self.columns),
                option=option,
                source=self.source,
                name=name,
                columns=listed(self.columns, 12),
                width=self.frame.width,
            )
        return found

    def several(self, names: Sequence[str], option: str) -> list[str]:
        """Columns given by names, positions, lists with commas, or ranges such as 2-5."""
        found: list[str] = []
        for name in names:
            parts = [name] if self.find(name) else name.replace("，", ",").split(",")
            for part in map(str.strip, parts):
                ends = part.split("-") if not self.find(part) else []
                if (
                    len(ends) == 2
                    and all(map(str.isdecimal, ends))
                    and int(ends[0]) <= int(ends[1])
                ):
                    found += [
                        self.column(str(j), option) for j in range(int(ends[0]), int(ends[1]) + 1)
                    ]
                else:
                    found.append(self.column(part, option))
        return list(dict.fromkeys(found))

    def numbers(self, name: str) -> pl.Series:
        """A column as Float64. A typo or an infinity is refused with its line."""
        return Notation().numbers(self, name).alias(name)

    def typed(self) -> pl.DataFrame:
        """The frame with numbers as numbers, text cleaned, and gaps as null."""
        return pl.DataFrame([self._typed(name).alias(name) for name in self.columns])

    def _typed(self, name: str) -> pl.Series:
        if (column := self[name]).dtype != pl.String and not column.dtype.is_float():
            return column
        if not cells.holds_numbers(column, declared=self.declared):
            return cells.words(column)
        return narrowed(Notation().numbers(self, name).fill_nan(None))


def narrowed(values: pl.Series) -> pl.Series:
    """Whole numbers as integers."""
    whole = ((values == values.round()) & (values.abs() < 2**53)).all()
    return values.cast(pl.Int64) if whole else values


def name_key(name: str) -> str:
    """A column's name without its letter case and spacing."""
    return "".join(cells.plain_text(name).casefold().split())


def numbered(frame: pl.DataFrame, first: int = 1) -> pl.Series:
    """Line numbers for rows that follow one another."""
    return pl.int_range(first, first + frame.height, dtype=pl.UInt32, eager=True)


def check_width(width: int, source: str) -> None:
    """Refuse a table too wide to be rows of observations."""
    if width > MAX_COLUMNS:
        raise InputError(
            "{source} has {width:,} columns; the limit is {limit:,}.",
            "Check that each line is one observation.",
            source=source,
            width=width,
            limit=MAX_COLUMNS,
        )
