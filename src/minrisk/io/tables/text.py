"""Tables in text files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import BinaryIO

import polars as pl

from minrisk.io.tables.arrays import arrays_table
from minrisk.io.tables.cells import (
    MISSING,
    decimal_marks,
    has_commas,
    is_number,
    straddles_thousand,
)
from minrisk.io.tables.chunks import chunks
from minrisk.io.tables.dialect import Dialect, find_dialect
from minrisk.io.tables.layout import Layout, Row, filled, find_layout
from minrisk.io.tables.pasted import pasted_arrays
from minrisk.io.tables.table import FileOptions, FileTable, numbered
from minrisk.messages import InputError

_COMMENT = r"^\s*(#|%|//|```)"
_BLANK = r"^[\s,;，；|\x1a\"\p{Cf}]*$"


def read_text(stream: BinaryIO, source: str, reading: FileOptions) -> Iterator[FileTable]:
    """The rows of a text file, a chunk at a time."""
    pieces = chunks(stream, source, reading.encoding)
    first = next(pieces, b"")
    head = _decoded(first[: first.find(b"\n", 2**18) + 1 or None])
    if arrays := pasted_arrays(head, source, reading, lambda: _decoded(first + b"".join(pieces))):
        yield arrays_table(arrays, source, reading)
        return
    if reading.sheet is not None:
        raise InputError(
            "{source} is a plain table with no sheets or arrays.",
            "Leave `sheet` out.",
            source=source,
        )
    form, line = _Form.of(head, source, reading), 1
    for chunk in chain([first], pieces):
        if line < form.first_line:
            chunk, line = _after(chunk, form.first_line - 1), form.first_line
        table, count = form.parse(chunk, line)
        form, line = form.after(table), line + count
        if len(table):
            yield table


def _decoded(chunk: bytes) -> str:
    return chunk.decode().replace("\r\n", "\n").replace("\r", "")


def _after(chunk: bytes, lines: int) -> bytes:
    at = 0
    for _ in range(lines):
        at = chunk.find(b"\n", at) + 1
    return chunk[at:]


def _records(text: str, dialect: Dialect, first: int, blanks: bool = False) -> pl.DataFrame:
    """The records, if wanted even `blanks`, with their line numbers and cells."""
    frame = dialect.records(text).to_frame("text")
    spanned = pl.col("text").str.count_matches("\n", literal=True) + 1
    frame = frame.with_columns(line=(spanned.cum_sum() - spanned + first).cast(pl.UInt32))
    frame = frame if blanks else frame.filter(~pl.col("text").str.contains(_BLANK))
    return frame.with_columns(cells=dialect.split(frame["text"]))


@dataclass(frozen=True)
class _Form:
    """All that the first lines tell about a file. `typed` columns go straight into numbers."""

    source: str
    dialect: Dialect
    layout: Layout
    decimal_comma: bool
    typed: list[bool]
    first_line: int
    every_row: bool

    @classmethod
    def of(cls, head: str, source: str, reading: FileOptions) -> "_Form":
        dialect, every = _first_rows(head, source)
        rows = [row for row in every if any(row[1]) and not _is_comment(row[1], dialect)]
        if not rows:
            raise InputError(
                "{source} has only separators.", "Give a file with rows of data.", source=source
            )
        layout = find_layout(rows, source, reading.header, dialect.spaced)
        if not (layout.named or dialect.spaced or reading.header is False):
            line = layout.first_line - 1
            if names := _commented_names(dict(every).get(line, [""]), len(layout.names)):
                rows.insert(0, (line, names))
                layout = find_layout(rows, source, True)
        body = [row for line, row in rows if line >= layout.first_line]
        # The points in one column mean something else if another has decimal commas.
        commas = [cell for row in body for cell in row[:200] if "," in cell and is_number(cell)]
        typed = [
            number and not (reading.keep_text or commas or _spelling_matters(body, j))
            for j, number in enumerate(layout.numeric)
        ]
        first = layout.first_line
        if reading.every_row and layout.named:
            first = 1 + max((line for line, _ in rows if line < first), default=first - 1)
        shown, doubtful = decimal_marks(pl.Series(commas, dtype=pl.String))
        decimal_comma = "." not in shown and bool(shown or (len(doubtful) and ";" in dialect.marks))
        return cls(source, dialect, layout, decimal_comma, typed, first, reading.every_row)

    def after(self, table: FileTable) -> "_Form":
        """Once a number has had a comma, those that follow are left as they are written."""
        names = (name for name, typed in zip(self.layout.names, self.typed, strict=True) if typed)
        if any(has_commas(table[name]) for name in names if name):
            return replace(self, typed=[False] * len(self.typed))
        return self

    def parse(self, chunk: bytes, line: int) -> tuple[FileTable, int]:
        """The rows of a chunk that starts at `line`, and its number of lines."""
        if (frame := self._clean(chunk)) is not None:
            lines, count = numbered(frame, line), frame.height
        else:
            frame, lines = self._untidy(_decoded(chunk), line)
            count = chunk.count(b"\n")
        layout, columns = self.layout, []
        for column, name in zip(frame.iter_columns(), layout.names, strict=True):
            if name:
                columns.append(column.alias(name))
            elif column.null_count() < len(column):
                raise InputError(
                    "{source}, line {line} has a cell in a column that is empty at the top.",
                    "Give the column a name, or clear the cell.",
                    source=self.source,
                    line=lines.filter(column.is_not_null())[0],
                )
        frame = pl.DataFrame(columns)
        table = FileTable(
            frame, self.source, lines, layout.named, self.decimal_comma, notes=layout.notes
        )
        return replace(table, apostrophes=b"'" in chunk), count

    def _clean(self, chunk: bytes) -> pl.DataFrame | None:
        """Polars' own reader, if every line is a complete row that it can read as it stands."""
        mark = self.dialect.marks or " "
        if len(mark) > 1 or chunk[:1] in b"\r\n":
            return None
        typed = self.typed
        schema = {str(j): pl.Float64 if number else pl.String for j, number in enumerate(typed)}
        # Looking for gaps and quotes slows the reader, so it is done only where there may be some.
        gaps = list(MISSING) if any(typed) and (b"?" in chunk or b"N" in chunk) else None
        quote = '"' if b'"' in chunk else None
        read = partial(pl.read_csv, chunk, has_header=False, separator=mark, quote_char=quote)
        try:
            frame = read(schema=schema, null_values=gaps)
            # Among words, NA can be a value.
            texts = [j for j, number in enumerate(typed) if not number and frame[:, j].has_nulls()]
            if gaps and texts:
                written = read(schema=dict.fromkeys(schema, pl.String))
                frame = frame.with_columns(written[:, j] for j in texts)
        except pl.exceptions.PolarsError:
            return None
        return frame if self._has_whole_rows(frame, chunk, mark) else None

    def _has_whole_rows(self, frame: pl.DataFrame, chunk: bytes, mark: str) -> bool:
        """Whether each line of `chunk` became one row, with no cell made up or shifted."""
        quoted, first = b'"' in chunk, frame[:, 0]
        if quoted and chunk.rstrip().count(b"\n") != frame.height - 1:
            return False
        if first.dtype == pl.String and first.str.contains(f"{_COMMENT}|^\\s*$").any():
            return False
        if self.dialect.spaced:  # Here a null may be only a second space.
            return b"\t" not in chunk and not any(frame.null_count().row(0))
        if not frame[:, -1].null_count():
            return True
        # A short or blank row reads as nulls; the count of separators tells it from a gap.
        if quoted or frame.select(pl.all_horizontal(pl.all().is_null()).any()).item():
            return False
        return chunk.count(mark.encode()) == frame.height * (frame.width - 1)

    def _untidy(self, text: str, line: int) -> tuple[pl.DataFrame, pl.Series]:
        width = len(self.layout.names)
        lone = self.every_row and self.layout.named and width == 1
        records = _records(text, self.dialect, line, blanks=lone and bool(text))
        cells = pl.col("cells")
        fits = (cells.list.len() >= width) & (cells.list.slice(width).list.join("") == "")
        spaced = pl.col("text").str.contains(r"^\s*[#%/]+\s")
        # A lone cell always fits, so only its column's kind tells it from a remark.
        rows_first = self.every_row and (width > 1 or not self.layout.numeric[0])
        remark = pl.col("text").str.contains(_COMMENT) & (~fits | (spaced & (not rows_first)))
        records = records.filter(~remark)
        for row in records.filter(~fits).head(1).iter_rows(named=True):
            raise InputError(
                "{source}, line {line} has {count} cells where the other rows have {width}: "
                "{text!r}.",
                "Correct the line; write ? for a missing value, and put # before a remark.",
                source=self.source,
                line=row["line"],
                count=filled(row["cells"]),
                width=width,
                text=row["text"][:80],
            )
        columns = (cells.list.get(j).replace("", None).alias(str(j)) for j in range(width))
        return records.select(columns), records["line"]


def _spelling_matters(rows: list[list[str]], j: int) -> bool:
    """Whether a column's points may mark thousands, or codes among which 1.1 and 1.10 differ."""
    seen = {row[j] for row in rows if j < len(row)}
    if not any("." in cell for cell in seen):
        return False
    few = len(seen) <= max(12, len(rows) // 8)
    return few or (any(map(str.isdecimal, seen)) and straddles_thousand(pl.Series(list(seen))))


def _first_rows(head: str, source: str) -> tuple[Dialect, list[Row]]:
    """A file's dialect, and its first rows with the comments among them."""
    lines = head.split("\n")
    if re.fullmatch(r"sep=[,;\t|]", lines[0]):  # Excel's own note of the separator.
        lines[0] = ""
    plain = [i for i, line in enumerate(lines) if line.strip() and not re.match(_COMMENT, line)]
    if not plain:
        raise InputError("{source} is empty.", "Give a file with rows of data.", source=source)
    count = max(20, min(200, 40_000 // len(lines[plain[-1]])))
    top = plain[:count]
    # Lines from further down show separators that change part-way, but may cut a quoted cell.
    further = [] if '"' in head else plain[count :: 1 + len(plain) // count]
    dialect = find_dialect("\n".join(lines[i] for i in top + further), source)
    records = _records("\n".join(lines[: top[-1] + 1]), dialect, 1)
    return dialect, records.select("line", "cells").rows()


def _commented_names(cells: list[str], width: int) -> list[str] | None:
    """The names in a comment, which is how numpy.savetxt writes a header."""
    first, *rest = cells
    if re.match(_COMMENT, first) and 1 < filled(cells) == width and not any(map(is_number, rest)):
        return [first.lstrip("#%/ "), *rest]
    return None


def _is_comment(cells: list[str], dialect: Dialect) -> bool:
    # #12, #DIV/0! and #b can begin a row of data.
    first, *rest = cells
    glued = bool(rest) and not dialect.spaced and re.match(r"#\w", first)
    data = glued and (re.match(r"#(\d|[A-Z/0]+[A!?]$)", first) or any(map(is_number, rest)))
    return bool(re.match(_COMMENT, first) and not data)
