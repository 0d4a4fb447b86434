"""Workbooks: xlsx, xls and ods."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time
from itertools import groupby
from typing import TYPE_CHECKING, Any, BinaryIO
from zipfile import ZipFile, is_zipfile

import polars as pl

from minrisk.io.tables.cells import is_number
from minrisk.io.tables.guards import check_cells, check_unpacked, read_as
from minrisk.io.tables.layout import find_layout
from minrisk.io.tables.table import FileOptions, FileTable, narrowed
from minrisk.messages import InputError, Message, listed, suggestion

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

Rows = dict[int, list[Any]]
"""The rows that are not blank, by their numbers. An empty cell is ""."""

_SAMPLE_ROWS = 200


def read_workbook(stream: BinaryIO, source: str, reading: FileOptions) -> Iterator[FileTable]:
    """The sheet that is named, or the only visible one that has a table."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with read_as(Message("a workbook"), source):
        if is_zipfile(stream):
            _check_size(stream, source)
        stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
        names = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
        if reading.sheet is not None:
            names = [_named(book.sheet_names, reading.sheet, source)]
        name, rows = _choice({name: _rows(book, name) for name in names}, source)
    rows, notes = _without_remarks(rows)
    top = list(rows.items())[:_SAMPLE_ROWS]
    layout = find_layout([(n, list(map(_text, row))) for n, row in top], source, reading.header)
    body = {line: row for line, row in rows.items() if line >= layout.first_line}
    columns = zip(layout.names, zip(*body.values(), strict=True), strict=False)
    frame = pl.DataFrame([_column(cells).alias(heading) for heading, cells in columns if heading])
    if len(book.sheet_names) > 1:
        every = listed(book.sheet_names)
        notes += (Message("Read sheet {sheet} of {names}.", sheet=repr(name), names=every),)
    lines = pl.Series(list(body), dtype=pl.UInt32)
    yield FileTable(frame, source, lines, layout.named, notes=layout.notes + notes)


def _check_size(stream: BinaryIO, source: str) -> None:
    with ZipFile(stream) as archive:
        check_unpacked(archive, source)
        for name in (name for name in archive.namelist() if "worksheets/sheet" in name):
            with archive.open(name) as sheet:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
            if corner:  # The library fills the whole rectangle, however few cells are in use.
                width = sum((c - 64) * 26**i for i, c in enumerate(corner[1][::-1]))
                check_cells(width * int(corner[2]), source)


def _named(names: list[str], wanted: str | int, source: str) -> str:
    places = {str(i + 1): name for i, name in enumerate(names)} | {name: name for name in names}
    if str(wanted) not in places:
        raise InputError(
            "{source} has no sheet {wanted!r}.",
            "Its sheets are {names}.",
            hint=suggestion(wanted, names),
            source=source,
            wanted=wanted,
            names=listed(names),
        )
    return places[str(wanted)]


def _rows(book: "CalamineWorkbook", name: str) -> Rows:
    """A sheet's rows, in each of which a cell that is merged downward has its value."""
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    grid = sheet.to_python(skip_empty_area=False)
    rows: Rows = {i + 1: row for i, row in enumerate(grid) if any(map(_text, row))}
    for (top, left), (bottom, _) in merged:
        for i in range(top + 1, min(bottom + 1, len(grid))):
            if left < len(grid[i]):
                grid[i][left] = grid[top][left]
    return rows


def _choice(sheets: dict[str, Rows], source: str) -> tuple[str, Rows]:
    used = [name for name, rows in sheets.items() if rows]
    tables = [name for name in used if _is_table(sheets[name])] or used
    if not tables:
        raise InputError(
            "{source} is empty.", "Give a workbook or a `sheet` with rows of data.", source=source
        )
    if len(tables) > 1:
        raise InputError(
            "The data in {source} could be on any of the sheets {names}.",
            "Choose one with `sheet`.",
            source=source,
            names=listed(tables),
        )
    return tables[0], sheets[tables[0]]


def _is_table(rows: Rows) -> bool:
    """Whether some column is mostly numbers or recurring values, as none is in a page of notes."""
    sample = list(rows.values())[-_SAMPLE_ROWS:]
    for column in zip(*sample, strict=True):
        cells = list(filter(None, map(_text, column)))
        if 2 * max(sum(map(is_number, cells)), len(cells) - len(set(cells))) >= len(sample):
            return True
    return False


def _without_remarks(rows: Rows) -> tuple[Rows, tuple[Message, ...]]:
    """Leave out what stands beyond an empty column and is under half as long as the table."""
    columns = list(zip(*rows.values(), strict=True))
    counts = [len(column) - column.count("") for column in columns]
    blocks = [
        list(run) for used, run in groupby(range(len(counts)), lambda j: counts[j] > 0) if used
    ]
    short = [block for block in blocks if 2 * max(counts[j] for j in block) < max(counts)]
    kept = [j for block in blocks if block not in short for j in block]
    narrow = ((line, [row[j] for j in kept]) for line, row in rows.items())
    starts = listed(next(filter(None, map(_text, columns[block[0]])), "")[:40] for block in short)
    note = Message("Left out the remarks beside the table: {starts}.", starts=starts)
    return {line: row for line, row in narrow if any(map(_text, row))}, (note,) if short else ()


def _text(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def _column(cells: Sequence[Any]) -> pl.Series:
    """Cells of one type keep it; a mixture is text."""
    values = [None if cell == "" else cell for cell in cells]
    kinds = set(map(type, values)) - {type(None)}
    if kinds and kinds <= {int, float}:
        return narrowed(pl.Series(values, dtype=pl.Float64))
    if kinds == {date, datetime}:  # Midnight comes as a date.
        return pl.Series([datetime.combine(v, time()) if type(v) is date else v for v in values])
    if len(kinds) == 1 and str not in kinds:
        return pl.Series(values)
    return pl.Series([_text(cell) or None for cell in cells], dtype=pl.String)
