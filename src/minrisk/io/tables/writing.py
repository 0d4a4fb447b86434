"""Write tables as CSV, xlsx or Parquet, with every cell as it was given."""

import re
import traceback
from codecs import BOM_UTF8
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source

from minrisk.files import PathLike, replacing
from minrisk.io.tables.overlap import behind
from minrisk.messages import InputError, Message, listed, warn
from minrisk.numerics import Array
from minrisk.progress import track

MAX_SHEET_ROWS = 1_048_575
MAX_SHEET_COLUMNS = 16_384
MAX_CELL_LENGTH = 32_767

_SEPARATORS = {".csv": ",", ".txt": ",", ".tsv": "\t", "": ","}
_FORMULA = r"^(\s*[=+\-@].|[\t\r])"
_PLAIN_NUMBER = r"^(0|-?[1-9][0-9]*|-?(0|[1-9][0-9]*)\.[0-9]*[1-9])$"
_MOST_DIGITS = 15  # What Excel keeps, and any reader of JSON.


@dataclass(frozen=True)
class OutputBatch:
    """Rows to write: all cells as `written`, and what reading has found out, by column position.

    Some columns have been read as `numbers`, and the `plain` ones hold only bare numbers.
    """

    written: pl.DataFrame
    numbers: Mapping[int, Array] = field(default_factory=dict)
    plain: Collection[int] = ()

    def typed(self) -> pl.DataFrame:
        """The batch for a format that has types, with those numbers as numbers."""
        columns = self.written.get_columns()
        for j, values in self.numbers.items():
            if columns[j].dtype == pl.String:
                columns[j] = pl.Series(columns[j].name, values, nan_to_null=True)
        return pl.DataFrame(columns)


def _by_position(frame: pl.DataFrame) -> pl.DataFrame:
    """Polars takes names such as ^a$ and * for patterns, so the work is done under others."""
    return _named(frame, [str(j) for j in range(frame.width)])


def _named(frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    return pl.DataFrame(map(pl.Series.alias, frame.iter_columns(), names))


def _text(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Duration:
        return column.dt.to_string("iso")
    if column.dtype == pl.Time:
        return column.dt.to_string("%T%.f")
    if isinstance(column.dtype, pl.Datetime):
        return column.dt.to_string("%F %T%.f" + "%:z" * bool(column.dtype.time_zone))
    return column.cast(pl.String)


def _refuse_nested(frame: pl.DataFrame) -> None:
    for name, kind in frame.schema.items():
        if kind.is_nested() or kind == pl.Binary:
            raise InputError(
                "Column {name!r} is not text or numbers.", "Write Parquet instead.", name=name
            )


def _lossless(column: pl.Series) -> pl.Series:
    """Text as numbers, if each cell is the one plain way to write its number: not 007 or 1.10."""
    if column.dtype != pl.String:
        return column
    if column.null_count() == len(column):  # Says nothing of the other batches.
        return pl.Series(column.name, [None] * len(column))
    if not all(part.str.contains(_PLAIN_NUMBER).all() for part in (column.head(100), column)):
        return column
    if (column.str.count_matches("[0-9]") > _MOST_DIGITS).any():
        return column
    return column.cast(pl.Float64 if column.str.contains(".", literal=True).any() else pl.Int64)


def _joined(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(map(_by_position, frames), how="vertical_relaxed")


def records(frames: Sequence[pl.DataFrame], text: str) -> list[dict[str, Any]]:
    """The rows as mappings, typed as Parquet's are. The column named `text` stays text."""
    if not frames:
        return []
    names = frames[0].columns
    columns = [
        (column if name == text else _lossless(column)).to_list()
        for name, column in zip(names, _joined(frames).iter_columns(), strict=True)
    ]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _defused(column: pl.Series) -> pl.Series:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column
    text = _text(column)
    if column.dtype.is_temporal():
        return text
    suspects = text.str.contains(_FORMULA)
    if not suspects.any() or not text.filter(suspects).cast(pl.Float64, strict=False).has_nulls():
        return text
    risky = suspects & ~text.str.contains(r"^\s*[-+][\d.,]+([eE][-+]?\d+)?%?\s*$")
    return ("'" + text).zip_with(risky.fill_null(False), text).alias(column.name)


def csv_chunks(frames: Iterable[pl.DataFrame]) -> Iterator[str]:
    """The frames as one CSV text, a frame at a time."""
    for i, frame in enumerate(frames):
        yield "".join(
            part.write_csv(include_header=False)
            for part in _safe_parts(OutputBatch(frame), header=not i)
        )


def _safe_parts(batch: OutputBatch, header: bool) -> list[pl.DataFrame]:
    _refuse_nested(frame := batch.written)
    columns = enumerate(_by_position(frame).iter_columns())
    safe = pl.DataFrame(column if j in batch.plain else _defused(column) for j, column in columns)
    return [_defused(pl.Series(frame.columns)).to_frame().transpose(), safe] if header else [safe]


@contextmanager
def _disk_errors() -> Iterator[None]:
    """Polars reports a full disk in its own way, with the system's code only in the text."""
    try:
        yield
    except (OSError, pl.exceptions.ComputeError) as error:
        if found := re.search(r"([^:\n]+) \(os error (\d+)\)", str(error)):
            raise OSError(int(found[2]), found[1].strip(), None, int(found[2])) from error
        raise OSError(str(error).partition("\n")[0]) from error


def _write_csv(batches: Iterable[OutputBatch], draft: Path, separator: str) -> None:
    def write(parts: list[pl.DataFrame]) -> None:
        with _disk_errors():
            for part in parts:
                part.write_csv(file, include_header=False, separator=separator)

    with draft.open("wb") as file:
        # Without the byte-order mark, Excel reads UTF-8 as the local code page.
        file.write(BOM_UTF8)
        file.flush()
        behind(write, (_safe_parts(batch, header=not i) for i, batch in enumerate(batches)))


def _for_sheet(column: pl.Series) -> pl.Series:
    """A column in a type that a worksheet holds exactly, or else as text."""
    kind = column.dtype
    if kind in (pl.Float64, pl.Boolean):
        return column
    if kind.is_float():
        return _text(column).cast(pl.Float64)
    if kind == pl.Date or (isinstance(kind, pl.Datetime) and not kind.time_zone):
        fine = kind != pl.Date and (column.dt.nanosecond() % 10**6 > 0).any()
        if column.dt.year().is_between(1901, 9999).all() and not fine:
            return column
    return _lossless(_text(column))


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> int:
    """Left to itself, xlsxwriter takes some text for a formula, an address or its own markup."""
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(row, column, text[0], text[1], text[2:MAX_CELL_LENGTH], *style)
    else:
        sheet.write_string(row, column, text[:MAX_CELL_LENGTH], *style)
    return 0  # Any other status would end the row here.


def _warn_of_cuts(frame: pl.DataFrame, names: Sequence[str]) -> None:
    warn(
        Message(
            "A worksheet's cell holds {limit:,} characters, so column {name!r} is cut short "
            "in row {rows}.",
            "Write CSV or Parquet to keep all of it.",
            limit=MAX_CELL_LENGTH,
            name=name,
            rows=listed(long + 2),
        )
        for name, column in zip(names, frame.iter_columns(), strict=True)
        if column.dtype == pl.String
        and len(long := (column.str.len_chars() > MAX_CELL_LENGTH).arg_true())
    )


def _write_sheet(frames: Iterable[pl.DataFrame], draft: Path, scratch: Path) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    kept, rows = [], 0
    for frame in frames:
        rows += frame.height
        if rows > MAX_SHEET_ROWS or frame.width > MAX_SHEET_COLUMNS:
            raise InputError(
                "A worksheet holds {rows:,} rows and {columns:,} columns at most.",
                "Write CSV or Parquet instead.",
                rows=MAX_SHEET_ROWS,
                columns=MAX_SHEET_COLUMNS,
            )
        _refuse_nested(frame)
        kept.append(frame)
    names, whole = kept[0].columns, pl.DataFrame(map(_for_sheet, _joined(kept).iter_columns()))
    _warn_of_cuts(whole, names)
    options = {"constant_memory": True, "nan_inf_to_errors": True, "tmpdir": scratch}
    try:
        with Workbook(content := BytesIO(), options) as book:
            sheet = book.add_worksheet()
            sheet.add_write_handler(str, _write_text)
            sheet.set_column(0, whole.width - 1, 18)
            sheet.freeze_panes(1, 0)
            sheet.write_row(0, 0, names, book.add_format({"bold": True}))
            dates = {
                pl.Date: book.add_format({"num_format": "yyyy-mm-dd"}),
                pl.Datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
            }
            styles = [dates.get(kind.base_type()) for kind in whole.dtypes]
            for i, row in enumerate(whole.iter_rows(), start=1):
                for j, (cell, style) in enumerate(zip(row, styles, strict=True)):
                    sheet.write(i, j, cell, *[style] * bool(style))
    except FileCreateError as error:
        # An unfinished zip file complains if it is dropped later than its buffer.
        traceback.clear_frames(error.args[0].__traceback__)
        raise error.args[0] from None  # The OSError.
    draft.write_bytes(content.getbuffer())


def _write_parquet(frames: Iterable[pl.DataFrame], draft: Path, scratch: Path) -> None:
    # A column's type is known only after the last batch, so the batches wait on disk.
    parts: list[Path] = []
    types: list[pl.DataFrame] = []
    names: list[str] = []

    def keep(frame: pl.DataFrame) -> None:
        names[:], frame = frame.columns, _by_position(frame)
        types.append(pl.DataFrame(map(_lossless, frame.iter_columns())).clear())
        parts.append(scratch / str(len(parts)))
        with _disk_errors(), parts[-1].open("wb") as file:
            frame.write_ipc(file)

    behind(keep, frames)
    kinds = [pl.String if kind == pl.Null else kind for kind in _joined(types).dtypes]

    def restored(part: Path) -> pl.DataFrame:
        columns = pl.read_ipc(part.read_bytes()).iter_columns()
        part.unlink()
        return _named(pl.DataFrame(map(pl.Series.cast, columns, kinds)), names)

    # A scan of all the parts would read far ahead. Polars asks for these on its own threads.
    step = partial(copy_context().run, next, track(parts, len(parts)), None)
    rows = register_io_source(
        lambda *_: map(restored, iter(step, None)), schema=dict(zip(names, kinds, strict=True))
    )
    with _disk_errors():
        rows.sink_parquet(draft, compression="snappy", row_group_size=2**16)


_TYPED = {".xlsx": _write_sheet, ".parquet": _write_parquet}


def check_format(path: PathLike) -> str:
    """The extension of a table to write, if it is one that can be written."""
    suffix = Path(path).suffix.lower()
    if suffix not in (*_SEPARATORS, *_TYPED):
        raise InputError(
            "Cannot write {path}.", "End the name in .csv, .tsv, .xlsx or .parquet.", path=path
        )
    return suffix


def write_table(frames: pl.DataFrame | Iterable[pl.DataFrame], path: PathLike) -> None:
    """Write a polars frame, or batches of one, in the format that the extension names.

    Parameters
    ----------
    frames : polars.DataFrame, or an iterable of them
    path : path
        Ends in .csv, .tsv, .xlsx or .parquet.
    """
    write_batches(map(OutputBatch, [frames] if isinstance(frames, pl.DataFrame) else frames), path)


def write_batches(batches: Iterable[OutputBatch], path: PathLike) -> None:
    """`write_table` for rows that were read from a file."""
    suffix = check_format(path)
    with replacing(path) as draft:
        if suffix in _TYPED:
            with TemporaryDirectory(
                "", ".minrisk-", draft.parent, ignore_cleanup_errors=True
            ) as scratch:
                _TYPED[suffix](map(OutputBatch.typed, batches), draft, Path(scratch))
        else:
            _write_csv(batches, draft, _SEPARATORS[suffix])
