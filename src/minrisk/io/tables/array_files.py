"""Files of named arrays: MATLAB's and NumPy's."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from minrisk.io.tables.arrays import arrays_table, unreadable
from minrisk.io.tables.guards import check_cells, check_rows, check_unpacked, read_as
from minrisk.io.tables.table import FileOptions, FileTable, numbered
from minrisk.messages import InputError, Message
from minrisk.numerics import Array


def read_mat(stream: BinaryIO, source: str, reading: FileOptions) -> Iterator[FileTable]:
    """A MAT file of version 4 to 7."""
    from scipy.io import loadmat, whosmat

    with read_as(Message("a MAT file"), source):
        check_cells(sum(np.prod(shape, dtype=float) for _, shape, _ in whosmat(stream)), source)
        arrays = dict(_arrays(loadmat(stream, simplify_cells=True), "", source))
    yield arrays_table(arrays, source, reading)


def read_mat_73(stream: BinaryIO, source: str, reading: FileOptions) -> Iterator[FileTable]:
    """A MAT file of version 7.3, which is HDF5."""
    with read_as(Message("a MAT file"), source), TemporaryDirectory() as folder:
        import pymatreader

        (path := Path(folder, "data.mat")).write_bytes(stream.read())  # It takes only a path.
        arrays = dict(_arrays(pymatreader.read_mat(path), "", source))
    # The library gives a struct's fields in an order that changes from run to run.
    yield arrays_table({name: arrays[name] for name in sorted(arrays)}, source, reading)


def read_npy(stream: BinaryIO, source: str, reading: FileOptions) -> Iterator[FileTable]:
    """One NumPy array. Objects are refused, since unpickling them can run any code."""
    with read_as("NumPy", source):
        array = np.load(stream, allow_pickle=False)
        check_rows(array.size, source)
        records = pl.DataFrame(array) if array.dtype.names else None
    if records is None:
        yield arrays_table(dict(_arrays(array, "x", source)), source, reading)
    else:
        yield FileTable(records, source, numbered(records), declared=True)


def read_npz(stream: BinaryIO, source: str, reading: FileOptions) -> Iterator[FileTable]:
    """An archive of NumPy arrays, of which none is unpickled."""
    arrays: dict[str, Array | InputError] = {}
    with read_as("NumPy", source), np.load(stream, allow_pickle=False) as archive:
        check_unpacked(archive.zip, source)
        for name in archive:
            try:
                arrays.update(_arrays(archive[name], name, source))
            except ValueError:
                arrays[name] = unreadable(name, source)
    yield arrays_table(arrays, source, reading)


def _arrays(value: Any, name: str, source: str) -> Iterator[tuple[str, Array | InputError]]:
    """The matrices in a value. The parts of structs and cells are called train.X and folds.1."""
    if hasattr(value, "toarray"):
        check_cells(np.prod(value.shape, dtype=float), source)
        value = value.toarray()
    if isinstance(value, list) or (np.ndim(value) > 0 and value.dtype == object):
        if all(map(np.isscalar, value)):
            value = np.array(list(value))
        else:
            value = {str(i + 1): part for i, part in enumerate(value)}
    if isinstance(value, dict):
        for key, part in value.items():
            if not key.startswith("__"):
                yield from _arrays(part, f"{name}.{key}" if name else key, source)
        return
    array = np.atleast_2d(value)
    if array.ndim > 2 or array.dtype.kind not in "fiubSU":
        yield name, unreadable(name, source)
    elif array.dtype.kind in "SU":
        yield name, np.char.strip(array.astype(str))  # MATLAB pads the rows of a text matrix.
    else:
        yield name, array.astype({"f": "f8", "u": "u8"}.get(array.dtype.kind, "i8"))
