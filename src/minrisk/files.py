"""Open files with clear errors, and write them whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from minrisk.messages import InputError, Message

PathLike = str | os.PathLike[str]

_REASONS: dict[int | None, Message] = {
    errno.ENOENT: Message("No such file or directory"),
    errno.EACCES: Message("Permission denied"),
    errno.ENOSPC: Message("No space left on device"),
}


def _reason(error: OSError) -> str:
    return _REASONS.get(error.errno) or error.strerror or str(error)


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a draft beside `path`, which takes its place if the block ends without error."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(
            "Cannot write {path}: it is a folder or a device.", "Name a file.", path=path
        )
    draft = target.with_name(f".minrisk-{os.urandom(6).hex()}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.touch()
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            "Cannot write {path}: {reason}.",
            "Close it if another program has it open, or choose another place.",
            path=path,
            reason=_reason(error),
        ) from error


def write_bytes(path: PathLike, content: bytes) -> None:
    """Write `content` through a draft."""
    with replacing(path) as draft:
        draft.write_bytes(content)


def opened(path: PathLike) -> BinaryIO:
    """A file open for reading, or an `InputError` that says why it cannot be."""
    if Path(path).is_dir():
        raise InputError("{path} is a folder.", "Name a file inside it.", path=path)
    try:
        return Path(path).open("rb")
    except OSError as error:
        raise InputError(
            "Cannot read {path}: {reason}.", "Check the path.", path=path, reason=_reason(error)
        ) from error


def read_bytes(path: PathLike) -> bytes:
    """A file's content."""
    with opened(path) as stream:
        return stream.read()
