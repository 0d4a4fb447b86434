"""Parquet files, in batches of bounded size."""

import io
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import product
from tempfile import TemporaryFile
from typing import BinaryIO

import polars as pl

from minrisk.io.tables.guards import check_rows, read_as
from minrisk.io.tables.table import FileOptions, FileTable, check_width, numbered

BATCH_CELLS = 2**20
MAX_GROUP_BYTES = 2**25


def read_parquet(stream: BinaryIO, source: str, reading: FileOptions) -> Iterator[FileTable]:
    """A Parquet file, some rows at a time."""
    with read_as("Parquet", source):
        group_bytes = _column_group_bytes(stream)
        scan = pl.scan_parquet(stream)
        schema, height = scan.collect_schema(), scan.select(pl.len()).collect().item()
    check_width(len(schema), source)
    check_rows(height, source)
    step = max(1_000, BATCH_CELLS // len(schema))
    starts = range(0, height, step)
    frames = (scan.slice(start, step).collect() for start in starts)
    if len(starts) > 1 and group_bytes * len(schema) > MAX_GROUP_BYTES:
        frames = _through_disk(scan, starts)
    with closing(frames):
        for start in starts:
            with read_as("Parquet", source):
                frame = next(frames)
            yield FileTable(frame, source, numbered(frame, start + 1), declared=True)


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
