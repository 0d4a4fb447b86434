"""Workbooks, Parquet and MAT files."""

import io
import re
import zipfile
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from itertools import product
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any, BinaryIO, Literal

import numpy as np
import polars as pl

from minrisk.io.tables.arrays import arrays_table
from minrisk.io.tables.cells import holds_numbers
from minrisk.io.tables.layout import find_layout
from minrisk.io.tables.table import FileOptions, FileTable, check_width, numbered
from minrisk.messages import InputError, Message, listed, suggestion
from minrisk.numerics import Array

if TYPE_CHECKING:
    from fastexcel import ExcelReader

MAX_UNPACKED_BYTES = 2**30
MAX_CELLS = 200_000_000
BATCH_CELLS = 2**20
MAX_GROUP_BYTES = 2**25


@contextmanager
def _damage(source: str, kind: str) -> Iterator[None]:
    """These readers raise many types, and all of them mean the same to the user."""
    try:
        yield
    except InputError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0][:120]
        raise InputError(
            "{source} cannot be read as {kind} ({cause}).",
            "It may be damaged, protected or another kind of file; save it again, or export "
            "it as CSV.",
            source=source,
            kind=kind,
            cause=cause,
        ) from error


def _too_large(source: str, limit: Message) -> InputError:
    return InputError(
        "{source} holds more than the limit of {limit}.",
        "Save just the data as CSV or Parquet, which have no limit.",
        source=source,
        limit=limit,
    )


def _check_archive(content: bytes, source: str) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise _too_large(source, Message("1 GB when unpacked"))
        for name in (name for name in archive.namelist() if "worksheets/sheet" in name):
            with archive.open(name) as sheet:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
            # The reader fills the whole rectangle, however few cells are in use.
            width = sum((c - 64) * 26**i for i, c in enumerate(corner[1][::-1])) if corner else 0
            if corner and width * int(corner[2]) > MAX_CELLS:
                raise _too_large(source, Message("{n:,} cells", n=MAX_CELLS))


def _empty(source: str) -> InputError:
    return InputError(
        "{source} is empty.", "Give a workbook or a `sheet` with rows of data.", source=source
    )


def _load(book: "ExcelReader", sheet: str, kind: Literal["string", "float"]) -> pl.DataFrame:
    cells = book.load_sheet(sheet, header_row=None, skip_rows=0, schema_sample_rows=1, dtypes=kind)
    return cells.to_polars()


def _first_table(book: "ExcelReader", sheets: list[str]) -> tuple[str, pl.DataFrame]:
    """The first sheet that is more than a column of remarks, or else the first with cells."""
    first = sheets[0], pl.DataFrame()
    for sheet in sheets:
        if (text := _load(book, sheet, "string")).is_empty():
            continue
        if text.height > 1 and (text.width > 1 or holds_numbers(text[:, 0])):
            return sheet, text
        if first[1].is_empty():
            first = sheet, text
    return first


def read_workbook(stream: BinaryIO, source: str, reading: FileOptions) -> Iterator[FileTable]:
    """One sheet of an xlsx, xls or ods file: the one named, or the first that has a table."""
    import fastexcel

    content = stream.read()
    with _damage(source, Message("a workbook")):
        if content.startswith(b"PK"):
            _check_archive(content, source)
        book = fastexcel.read_excel(content)
        sheet, text = _first_table(book, _sheets(book.sheet_names, reading.sheet, source))
        if text.is_empty():
            raise _empty(source)
        values = _load(book, sheet, "float")
    # As text the reader rounds numbers, so those that it changed come from the second reading.
    cells = pl.DataFrame(
        exact.cast(pl.String).zip_with(
            (shown.cast(pl.Float64, strict=False) != exact).fill_null(False), shown
        )
        for shown, exact in zip(text.iter_columns(), values.iter_columns(), strict=True)
    ).select(pl.all().str.strip_chars().replace("", None))
    filled = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    cells, lines = cells.filter(filled), numbered(cells).filter(filled)
    if cells.is_empty():
        raise _empty(source)
    rows = list(zip(lines, map(list, cells.head(200).fill_null("").rows()), strict=False))
    layout = find_layout(rows, source, reading.header)
    frame = pl.DataFrame(cells[:, j].alias(name) for j, name in enumerate(layout.names) if name)
    notes = layout.notes
    if len(book.sheet_names) > 1:
        names = listed(book.sheet_names)
        notes += (Message("Read sheet {sheet} of {names}.", sheet=repr(sheet), names=names),)
    yield FileTable(frame, source, lines, layout.named, notes=notes).filter(
        lines >= layout.first_line
    )


def _sheets(names: list[str], wanted: str | int | None, source: str) -> list[str]:
    if wanted is None:
        return names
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
    return [places[str(wanted)]]


def read_parquet(stream: BinaryIO, source: str, reading: FileOptions) -> Iterator[FileTable]:
    """A Parquet file, some rows at a time."""
    with _damage(source, "Parquet"):
        group_bytes = _column_group_bytes(stream)
        scan = pl.scan_parquet(stream)
        schema, height = scan.collect_schema(), scan.select(pl.len()).collect().item()
    check_width(len(schema), source)
    if not height:
        raise InputError("{source} is empty.", "Give a file with rows of data.", source=source)
    step = max(1_000, BATCH_CELLS // len(schema))
    starts = range(0, height, step)
    frames = (scan.slice(start, step).collect() for start in starts)
    if len(starts) > 1 and group_bytes * len(schema) > MAX_GROUP_BYTES:
        frames = _through_disk(scan, starts)
    with closing(frames):
        for start in starts:
            with _damage(source, "Parquet"):
                frame = next(frames)
            yield FileTable(frame, source, numbered(frame, start + 1))


def _column_group_bytes(stream: BinaryIO) -> float:
    """About the size of one column of one row group, each of which adds 100 bytes to the footer."""
    size = stream.seek(-8, io.SEEK_END)
    footer = int.from_bytes(stream.read(4), "little")
    stream.seek(0)
    return size / max(1, footer / 100)


def _through_disk(scan: pl.LazyFrame, starts: range) -> Generator[pl.DataFrame, None, None]:
    """Batches cut a column at a time, since Polars loads a whole row group for any slice of it."""
    places: list[list[tuple[int, int]]] = [[] for _ in starts]
    width = len(scan.collect_schema())
    with TemporaryFile() as spool:
        for j, first in product(range(width), range(0, len(starts), width)):
            column = scan.select(pl.nth(j)).slice(starts[first], width * starts.step).collect()
            for i, piece in enumerate(column.iter_slices(starts.step), first):
                places[i].append((spool.tell(), spool.write(piece.write_ipc(None).getbuffer())))

        def read(offset: int, size: int) -> pl.Series:
            spool.seek(offset)
            return pl.read_ipc(spool.read(size)).to_series()

        for pieces in places:
            yield pl.DataFrame([read(*piece) for piece in pieces])


def read_mat(stream: BinaryIO, source: str, reading: FileOptions) -> Iterator[FileTable]:
    """The arrays of a MATLAB file."""
    from scipy.io import loadmat, whosmat

    if stream.read(10) == b"MATLAB 7.3":
        raise InputError(
            "{source} is a version 7.3 MAT file.", "In MATLAB, save it with '-v7'.", source=source
        )
    stream.seek(0)
    with _damage(source, Message("a MAT file")):
        if sum(np.prod(shape, dtype=float) for _, shape, _ in whosmat(stream)) > MAX_CELLS:
            raise _too_large(source, Message("{n:,} numbers", n=MAX_CELLS))
        variables = loadmat(stream, simplify_cells=True)
    yield arrays_table(dict(_mat_arrays(variables)), source, reading)


def _mat_arrays(variables: dict[str, Any]) -> Iterator[tuple[str, Array]]:
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _mat_arrays(value)
        elif isinstance(value, np.ndarray) and value.size and value.ndim in (1, 2):
            if value.dtype.kind in "fiub":
                yield name, np.atleast_2d(value).astype(np.float64)
            elif value.ndim == 1 and all(isinstance(cell, str) for cell in value):
                yield name, np.atleast_2d(value.astype(str))
