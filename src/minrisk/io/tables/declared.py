"""Formats that declare what their columns are: ARFF, libsvm, SPSS and Stata."""

import re
from collections.abc import Iterator
from io import BytesIO, StringIO
from typing import Any, BinaryIO

import polars as pl

from minrisk.io.tables.chunks import chunks
from minrisk.io.tables.guards import check_cells, check_rows, read_as
from minrisk.io.tables.table import FileOptions, FileTable, check_width, numbered
from minrisk.messages import InputError, Message, listed

_DATA = r"(?i:\n\s*@data\b)"


def read_arff(stream: BinaryIO, source: str, reading: FileOptions) -> Iterator[FileTable]:
    """Weka's format, whose nominal attributes are categories."""
    from scipy.io.arff import loadarff

    text = b"".join(chunks(stream, source, reading.encoding)).decode()
    # SciPy holds nominal values as ASCII, so other characters pass through it as &#30007;.
    escaped = text.encode("ascii", "xmlcharrefreplace").decode()
    if "'" in escaped:  # It learns how cells are quoted from the first row alone.
        escaped = re.sub(rf"({_DATA}(?:\s|%.*)*+)([^'\",\n]+),", r"\1'\2',", escaped, count=1)
    with read_as("ARFF", source):
        records, _ = loadarff(StringIO(escaped, newline=None))
        _check_widths(text, len(records.dtype.names), source)
        frame = pl.DataFrame(
            [_attribute(records[name]).alias(_unescaped(name)) for name in records.dtype.names]
        )
    check_rows(frame.height, source)
    yield FileTable(frame, source, numbered(frame), declared=True)


def _check_widths(text: str, width: int, source: str) -> None:
    """SciPy drops a row's extra cells, though a decimal comma may have shifted the others."""
    for row in re.split(_DATA, text)[-1].splitlines():
        if re.sub(r"""'.*?'|".*?"|%.*|,\s*$""", "", row).count(",") >= width:
            raise InputError(
                "{source} has a row with more cells than attributes: {row!r}.",
                "Correct the row.",
                source=source,
                row=row[:80],
            )


def _unescaped(text: str) -> str:
    return re.sub(r"&#(\d+);", lambda match: chr(int(match[1])), text)


def _attribute(values: Any) -> pl.Series:
    if values.dtype.kind == "M":
        return pl.Series(values.astype("datetime64[ms]"))
    if values.dtype.kind != "S":
        return pl.Series(values, nan_to_null=True)
    cells = pl.Series(values.astype(str), dtype=pl.String)
    words = {cell: None if cell == "?" else _unescaped(cell) for cell in cells.unique()}
    return cells.replace(words).cast(pl.Categorical)


def read_libsvm(stream: BinaryIO, source: str, reading: FileOptions) -> Iterator[FileTable]:
    """A label and index:value pairs on each line. Index 3 is the column x3 in every file."""
    text = b"".join(chunks(stream, source, reading.encoding))
    with read_as("libsvm", source):
        from sklearn.datasets import load_svmlight_file

        X, y = load_svmlight_file(BytesIO(text), zero_based=True)
    check_width(X.shape[1], source)
    check_cells(X.shape[0] * X.shape[1], source)
    first = 0 if 0 in X.indices else 1
    names = [f"x{j}" for j in range(first, X.shape[1])]
    frame = pl.DataFrame(X[:, first:].toarray(), names, orient="row")
    frame = frame.with_columns(pl.Series("class", y))
    yield FileTable(frame, source, numbered(frame), label="class")


def read_spss(stream: BinaryIO, source: str, reading: FileOptions) -> Iterator[FileTable]:
    """A sav or zsav file."""
    yield _survey("SPSS", "read_sav", stream, source, reading)


def read_stata(stream: BinaryIO, source: str, reading: FileOptions) -> Iterator[FileTable]:
    """A dta file."""
    yield _survey("Stata", "read_dta", stream, source, reading)


def _survey(kind: str, read: str, stream: BinaryIO, source: str, reading: FileOptions) -> FileTable:
    """Missing codes become gaps, and a column whose values all have labels becomes those labels."""
    with read_as(kind, source):
        import pyreadstat

        frame, about = getattr(pyreadstat, read)(
            stream, encoding=reading.encoding, output_format="polars"
        )
    check_rows(frame.height, source)
    frame = frame.with_columns(pl.col(pl.String).replace("", None))
    partly = []
    for name, labels in about.variable_value_labels.items():
        values = set(frame[name].drop_nulls().unique())
        if values <= labels.keys():
            words = pl.Series(name, map(labels.get, frame[name]), pl.String)
            frame = frame.with_columns(words.cast(pl.Categorical))
        elif values & labels.keys():
            partly.append(name)
    note = Message(
        "Only some values of {names} have labels, so the codes were kept.", names=listed(partly)
    )
    notes = (note,) if partly else ()
    return FileTable(frame, source, numbered(frame), notes=notes, declared=True)
