"""The one way from a file to a table. The content decides the format, not the extension."""

import io
import re
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import BinaryIO

import polars as pl

from minrisk.files import PathLike, opened
from minrisk.io.tables import chunks
from minrisk.io.tables.array_files import read_mat, read_mat_73, read_npy, read_npz
from minrisk.io.tables.binary import parquet_batch_count, read_parquet
from minrisk.io.tables.declared import read_arff, read_libsvm, read_spss, read_stata
from minrisk.io.tables.dialect import unquoted
from minrisk.io.tables.overlap import ahead
from minrisk.io.tables.table import FileOptions, FileTable
from minrisk.io.tables.text import read_text
from minrisk.io.tables.workbook import read_workbook
from minrisk.messages import Message

_HEAD_BYTES = 2**16
# How each format begins; the first that matches is taken.
_BINARY = {
    rb"PK\x03\x04.{26}[^\0]{1,200}?\.npy": read_npz,
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": read_workbook,
    rb"PAR1\x15": read_parquet,
    rb"\x93NUMPY": read_npy,
    rb"MATLAB 7\.3 MAT": read_mat_73,
    rb"MATLAB 5\.0 MAT": read_mat,
    # Version 4 has no mark, only five integers and a name.
    rb"(.\0\0\0.{8}[\0\x01]\0{3}.\0{3}|\0\0[\x03\x04].{9}\0{3}[\0\x01]\0{3}.)[A-Za-z]": read_mat,
    rb"\$FL[23]@": read_spss,
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": read_stata,
}
_PAIRS = r"(?!\s+\d\d?:[0-5]\d\s*\n)([ \t]+(qid|0|[1-9]\d*):[-+.\deE]+)+"  # But not 12:30 alone.
_TEXT = {
    r"(?i)(\s|%.*\n)*+@relation\s": read_arff,
    rf"(\s|#.*\n|[-+]?\d+ *\r?\n)*+[-+]?[\d.]+{_PAIRS}[ \t]*([#\r\n]|$)": read_libsvm,
}


@dataclass(frozen=True)
class MemoryFile:
    """A file that is already in memory, such as an upload or pasted text."""

    name: str
    data: bytes


TableSource = PathLike | MemoryFile | FileTable


def name_of(source: TableSource) -> str:
    """What messages call a source."""
    if isinstance(source, MemoryFile | FileTable):
        return source.name if isinstance(source, MemoryFile) else source.source
    return Message("standard input") if str(source) == "-" else str(source)


def names_of(sources: Sequence[TableSource]) -> str:
    """What messages call several sources."""
    names = [*map(name_of, sources[:3]), *["..."] * (len(sources) > 3)]
    return names[0] if len(names) == 1 else ", ".join(names)


def stem_of(source: TableSource) -> str:
    """A source's name without folder or extension."""
    return Path(name_of(source)).stem


@cache
def _piped(stream: BinaryIO) -> bytes:
    # A pipe can be read only once, and some jobs take two passes.
    return stream.read()


@contextmanager
def _stream(source: PathLike | MemoryFile) -> Iterator[BinaryIO]:
    if isinstance(source, MemoryFile):
        yield io.BytesIO(source.data)
    elif str(source) == "-":
        yield io.BytesIO(_piped(sys.stdin.buffer))
    else:
        with opened(source) as stream:
            yield stream if stream.seekable() else io.BytesIO(stream.read())


def read_batches(source: TableSource, reading: FileOptions) -> Iterator[FileTable]:
    """A file's rows in tables of bounded size, with cells not yet checked."""
    if isinstance(source, FileTable):
        yield source
        return
    with _stream(source) as stream:
        start = stream.read(_HEAD_BYTES)
        stream.seek(0)
        readers = (read for mark, read in _BINARY.items() if re.match(mark, start, re.DOTALL))
        if read := next(readers, None):
            yield from read(stream, name_of(source), reading)
        else:
            yield from ahead(_read_encoded(stream, name_of(source), reading))


def _read_encoded(
    stream: BinaryIO, source: str, reading: FileOptions
) -> Generator[FileTable, None, None]:
    """The tables of a text file, which name any encoding but UTF-8."""
    encoding = chunks.encoding_of(stream, source, reading.encoding)
    note = Message(
        "Read the text as {encoding}.",
        "If it looks garbled, set `encoding`.",
        encoding=encoding.upper(),
    )
    notes = () if encoding.startswith("utf-8") else (note,)
    start = stream.read(_HEAD_BYTES).decode(encoding, "ignore").removeprefix("\ufeff")
    stream.seek(0)
    read = next((read for mark, read in _TEXT.items() if re.match(mark, start)), read_text)
    for table in read(stream, source, replace(reading, encoding=encoding)):
        frame = unquoted(table.frame, table.apostrophes)
        yield replace(table, frame=frame, notes=notes + table.notes)


def total_bytes(sources: Sequence[TableSource]) -> int:
    """The size of those sources that are files on disk."""
    paths = (Path(source) for source in sources if not isinstance(source, MemoryFile | FileTable))
    return sum(path.stat().st_size for path in paths if path.is_file())


def batch_count(sources: Sequence[TableSource]) -> int:
    """About how many batches the sources make, for a progress bar."""

    def count(source: TableSource) -> int:
        size = total_bytes([source])
        if size and Path(str(source)).suffix == ".parquet":  # Its size says little of its rows.
            return parquet_batch_count(str(source))
        return size // chunks.CHUNK_BYTES + 1

    return sum(map(count, sources))


def read_table(
    source: TableSource,
    *,
    sheet: str | int | None = None,
    header: bool | None = None,
    transpose: bool | None = None,
) -> FileTable:
    """Read a table in any of the formats, which its content decides.

    Parameters
    ----------
    source : path
        "-" is standard input.
    sheet : str or int, optional
        A worksheet by name or position from 1, or arrays by name, as in "X,y".
    header : bool, optional
        Whether the first row names the columns. Detected if left out.
    transpose : bool, optional
        Whether a lone array has its samples in columns. Detected if left out.

    Returns
    -------
    FileTable
        Its `frame` is a polars DataFrame with numbers as numbers and gaps as null.
    """
    tables = list(read_batches(source, FileOptions(sheet, header, transpose)))
    frame = pl.concat([table.frame for table in tables], how="vertical_relaxed")
    whole = replace(tables[0], frame=frame, lines=pl.concat([table.lines for table in tables]))
    return replace(whole, frame=whole.typed(), decimal_comma=False)
