"""Write tables as CSV, xlsx or Parquet, with text that stays text."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from minrisk.files import PathLike, replacing
from minrisk.io.tables import cells
from minrisk.io.tables.table import narrowed
from minrisk.messages import InputError

MAX_SHEET_ROWS = 1_048_575
MAX_SHEET_COLUMNS = 16_384

_SEPARATORS = {".csv": ",", ".txt": ",", ".tsv": "\t", "": ","}
_FORMULA = r"^(\s*[=+\-@].|[\t\r])"


def _defused(column: pl.Series) -> pl.Series:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if column.dtype.is_numeric() or column.dtype.is_temporal() or column.dtype == pl.Boolean:
        return column
    if column.dtype.is_nested() or column.dtype == pl.Binary:
        raise InputError(
            "Column {name!r} is not text or numbers.", "Write Parquet instead.", name=column.name
        )
    text = column.cast(pl.String)
    suspects = text.filter(text.cast(pl.Float64, strict=False).is_null())
    if not suspects.str.contains(_FORMULA).any():
        return text
    risky = text.str.contains(_FORMULA) & ~text.str.contains(
        r"^\s*[-+][\d.,]+([eE][-+]?\d+)?%?\s*$"
    )
    return ("'" + text).zip_with(risky.fill_null(False), text).alias(column.name)


def csv_chunks(frames: Iterable[pl.DataFrame], separator: str = ",") -> Iterator[str]:
    """The frames as one CSV text, a frame at a time."""
    for i, frame in enumerate(frames):
        yield "".join(
            part.write_csv(include_header=False, separator=separator)
            for part in _safe_parts(frame, header=not i)
        )


def _safe_parts(frame: pl.DataFrame, header: bool) -> list[pl.DataFrame]:
    safe = pl.DataFrame([_defused(column) for column in frame.iter_columns()])
    return [_defused(pl.Series(frame.columns)).to_frame().transpose(), safe] if header else [safe]


def _write_csv(frames: Iterable[pl.DataFrame], draft: Path, separator: str) -> None:
    with draft.open("wb") as file:
        # Without the byte-order mark, Excel reads UTF-8 as the local code page.
        file.write(BOM_UTF8)
        for i, frame in enumerate(frames):
            for part in _safe_parts(frame, header=not i):
                part.write_csv(text := BytesIO(), include_header=False, separator=separator)
                file.write(text.getbuffer())


def _as_numbers(column: pl.Series) -> pl.Series:
    """Text that is all numbers, as numbers; codes such as 007 and long identifiers stay text."""
    if column.dtype != pl.String or not cells.holds_numbers(column):
        return column
    if column.str.contains(rf"{cells.CODE}|^\s*\+").any():
        return column
    values, bad = cells.numbers(column)
    return values.fill_nan(None) if bad.is_empty() and values.is_finite().any() else column


def _write_sheet(frames: Iterable[pl.DataFrame], draft: Path) -> None:
    from xlsxwriter import Workbook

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
        kept.append(frame)
    whole = pl.concat(kept, how="vertical_relaxed")
    options = {"constant_memory": True, "nan_inf_to_errors": True, "remove_timezone": True}
    with Workbook(draft, options | {"default_date_format": "yyyy-mm-dd hh:mm:ss"}) as book:
        sheet = book.add_worksheet()
        # write() would turn text that looks like a formula or an address into one.
        sheet.add_write_handler(str, lambda to, *cell: to.write_string(*cell))
        sheet.set_column(0, whole.width - 1, 18)
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, whole.columns, book.add_format({"bold": True}))
        typed = pl.DataFrame([_as_numbers(column) for column in whole.iter_columns()])
        for i, row in enumerate(typed.iter_rows(), start=1):
            sheet.write_row(i, 0, row)


def _write_parquet(frames: Iterable[pl.DataFrame], draft: Path) -> None:
    # A column's type is known only after the last batch, so the batches wait on disk.
    with TemporaryDirectory(dir=draft.parent, prefix=".minrisk-") as folder:
        parts, types = [], []
        for i, frame in enumerate(frames):
            typed = [_as_numbers(column) for column in frame.iter_columns()]
            typed = [
                narrowed(new) if new.dtype != old else new
                for new, old in zip(typed, frame.dtypes, strict=True)
            ]
            types.append(pl.DataFrame(typed).clear())
            parts.append(Path(folder, f"{i}.parquet"))
            frame.write_parquet(parts[-1], compression="lz4", row_group_size=2**16)
        schema = pl.concat(types, how="vertical_relaxed").schema

        def convert(batch: pl.DataFrame) -> pl.DataFrame:
            return pl.DataFrame(
                (cells.numbers(c)[0] if c.dtype == pl.String != schema[c.name] else c).cast(
                    schema[c.name]
                )
                for c in batch.iter_columns()
            )

        for part in (p for p in parts if pl.scan_parquet(p, glob=False).collect_schema() != schema):
            convert(pl.read_parquet(part.read_bytes())).write_parquet(
                part, compression="lz4", row_group_size=2**16
            )
        pl.scan_parquet(parts, glob=False).sink_parquet(
            draft, compression="snappy", row_group_size=2**16
        )


def check_format(path: PathLike) -> str:
    """The extension of a table to write, if it is one that can be written."""
    suffix = Path(path).suffix.lower()
    if suffix not in (*_SEPARATORS, ".xlsx", ".parquet"):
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
    suffix = check_format(path)
    batches = [frames] if isinstance(frames, pl.DataFrame) else frames
    with replacing(path) as draft:
        if suffix == ".xlsx":
            _write_sheet(batches, draft)
        elif suffix == ".parquet":
            _write_parquet(batches, draft)
        else:
            _write_csv(batches, draft, _SEPARATORS[suffix])
