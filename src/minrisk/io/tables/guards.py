"""What every format that a library reads is guarded against: damage, and too much data."""

from collections.abc import Iterator
from contextlib import contextmanager
from zipfile import ZipFile

import polars as pl

from minrisk.messages import InputError, Message, needs_extra

MAX_UNPACKED_BYTES = 2**30
MAX_CELLS = 200_000_000


@contextmanager
def read_as(kind: str, source: str) -> Iterator[None]:
    """The libraries raise many types, and all of them mean the same to the user."""
    try:
        yield
    except (InputError, PermissionError):  # A locked file is not a damaged one.
        raise
    except ModuleNotFoundError as error:
        what = Message("Reading {source} as {kind}", source=source, kind=kind)
        raise needs_extra(what, "formats") from error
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


def check_cells(count: float, source: str) -> None:
    """Refuse more cells than can be held at once."""
    if count > MAX_CELLS:
        raise _too_large(source, Message("{n:,} cells", n=MAX_CELLS))


def check_unpacked(archive: ZipFile, source: str) -> None:
    """Refuse an archive that would fill the memory."""
    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise _too_large(source, Message("1 GB when unpacked"))


def check_rows(count: int, source: str) -> None:
    """Refuse a file with no rows."""
    if not count:
        raise InputError("{source} is empty.", "Give a file with rows of data.", source=source)
