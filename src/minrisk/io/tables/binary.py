"""Parquet files, in batches of bounded size."""

import io
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from tempfile import TemporaryFile
from typing import BinaryIO

import polars as pl

from minrisk.files import opened
from minrisk.io.tables.guards import check_rows, read_as
from minrisk.io.tables.overlap import ahead
from minrisk.io.tables.table import FileOptions, FileTable, check_width, numbered
from minrisk.messages import InputError

BATCH_CELLS = 2**20
MAX_GROUP_BYTES = 2**25


def read_parquet(stream: BinaryIO, source: str, reading: FileOptions) -> Iterator[FileTable]:
    """A Parquet file, some rows at a time."""
    with read_as("Parquet", source):
        group_bytes = _column_group_bytes(stream)
        scan = pl.scan_parquet(stream)
        width, starts = _batching(scan)
    check_width(width, source)
    check_rows(starts.stop, source)
    frames = (scan.slice(start, starts.step).collect() for start in starts)
    if len(starts) > 1 and group_bytes * width > MAX_GROUP_BYTES:
        frames = _through_disk(scan, starts)
    with closing(frames := ahead(frames)):
        for start in starts:
            with read_as("Parquet", source):
                frame = next(frames)
            yield FileTable(frame, source, numbered(frame, start + 1), declared=True)


def _batching(scan: pl.LazyFrame) -> tuple[int, range]:
    """The number of columns, and the first row of each batch."""
    width, height = len(scan.collect_schema()), scan.select(pl.len()).collect().item()
    return width, range(0, height, max(1_000, BATCH_CELLS // max(1, width)))


def parquet_batch_count(path: str) -> int:
    """How many batches a file makes. What is wrong with it is for reading to say."""
    with suppress(InputError), opened(path) as stream, read_as("Parquet", path):
        return len(_batching(pl.scan_parquet(stream))[1])
    return 1


def _column_group_bytes(stream: BinaryIO) -> float:
    """About the size of one column of one row group, each of which adds 100 bytes to the footer."""
    size = stream.seek(-8, io.SEEK_END)
    footer = int.from_bytes(stream.read(4), "little")
    stream.seek(0)
    return size / max(1, footer / 100)


def _through_disk(scan: pl.LazyFrame, starts: range) -> Generator[pl.DataFrame, None, None]:
    """Batches cut a column at a time, since Polars loads a whole row group for any slice of it."""
    width = len(scan.collect_schema())
    with TemporaryFile() as spool:

        def write(piece: pl.DataFrame) -> tuple[int, int]:
            return spool.tell(), spool.write(piece.write_ipc(None).getbuffer())

        def read(offset: int, size: int) -> pl.Series:
            spool.seek(offset)
            return pl.read_ipc(spool.read(size)).to_series()

        # One column of this many batches is as large as one batch.
        for start in starts[::width]:
            spool.seek(0)
            rows = scan.slice(start, width * starts.step)
            columns = (rows.select(pl.nth(j)).collect() for j in range(width))
            places = [list(map(write, column.iter_slices(starts.step))) for column in columns]
            for pieces in zip(*places, strict=True):
                yield pl.DataFrame([read(*piece) for piece in pieces])
