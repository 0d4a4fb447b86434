"""Open files with clear errors, and write them whole or not at all."""

import errno
import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from minrisk.messages import InputError, Message, listed, suggestion

PathLike = str | os.PathLike[str]

_REASONS: dict[int | None, Message] = {
    errno.ENOENT: Message("No such file or directory"),
    errno.EACCES: Message("Permission denied"),
    errno.ENOSPC: Message("No space left on device"),
}


def reason(error: OSError) -> str:
    """What the system said, for a message."""
    return _REASONS.get(error.errno) or error.strerror or str(error)


def real(path: PathLike) -> Path:
    """The file that writing to `path` would replace, however the path is spelled."""
    return Path(os.path.realpath(path))


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a draft beside `path`, which takes its place if the block ends without error."""
    target = real(path)
    try:
        if target.exists() and not target.is_file():
            raise InputError(
                "Cannot write {path}: it is a folder or a device.", "Name a file.", path=path
            )
        draft = target.parent / f".minrisk-{os.urandom(6).hex()}{target.suffix}"
        new_folders = [folder for folder in target.parents if not folder.exists()]
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            draft.touch()
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(target)
        except BaseException:
            for remove in (draft.unlink, *(folder.rmdir for folder in new_folders)):
                with suppress(OSError):
                    remove()
            raise
    except OSError as error:
        raise InputError(
            "Cannot write {path}: {reason}.",
            "Close it if another program has it open, or choose another place.",
            path=path,
            reason=reason(error),
        ) from error


def _fingerprint(path: Path) -> int:
    """A digest of the content, as nanoseconds in the steps of 100 that Windows keeps."""
    with path.open("rb") as file:
        return int(hashlib.file_digest(file, "sha256").hexdigest(), 16) % 10**7 * 100


def seal(*paths: Path) -> None:
    """Mark files whose names the user did not choose, so that a later run may replace them.

    The mark is the content's fingerprint, as the fraction of a second in the file's time: a CSV
    file has no room for one inside. An edit breaks it, and a disk that drops it costs a new name.
    """
    for path in map(real, paths):
        with suppress(OSError):
            moment = (int(path.stat().st_mtime) - 1) * 10**9 + _fingerprint(path)
            os.utime(path, ns=(moment, moment))


def _is_sealed(path: Path) -> bool:
    with suppress(OSError):
        plain = path.is_file() and not path.is_symlink()
        return plain and path.stat().st_mtime_ns % 10**9 == _fingerprint(path)
    return False


def spare(path: Path) -> Path:
    """The first of `path`, "NAME (2)", ... that is free, or is sealed and unchanged."""
    names = (path.with_stem(f"{path.stem} ({n})") if n > 1 else path for n in count(1))
    places = ((name, real(name.parent) / name.name) for name in names)
    return next(name for name, at in places if not os.path.lexists(at) or _is_sealed(at))


def write_bytes(path: PathLike, content: bytes) -> None:
    """Write `content` through a draft."""
    with replacing(path) as draft:
        draft.write_bytes(content)


def locked_by(path: PathLike) -> Path | None:
    """The document whose lock file this is, by its name: Office keeps ~$a.xlsx beside a.xlsx."""
    name = Path(path).name
    return Path(path).parent / name[2:] if name.startswith("~$") else None


def _near(path: Path) -> Message | None:
    """The file that may be meant. Explorer hides suffixes, and a shell cuts names at a space."""
    with suppress(OSError):
        names = sorted({file.name for file in path.parent.iterdir()} - {path.name})
        if longer := [
            name for name in names if name.startswith((f"{path.name}.", f"{path.name} "))
        ]:
            return Message("Did you mean {word}?", word=listed(longer[:1]))
        return suggestion(path.name, names)
    return None


@contextmanager
def opened(path: PathLike) -> Iterator[BinaryIO]:
    """A file open for reading, or an `InputError` that says why it cannot be read."""
    try:
        if Path(path).is_dir():
            raise InputError("{path} is a folder.", "Name a file inside it.", path=path)
        if (document := locked_by(path)) and document.is_file():
            raise InputError(
                "{path} is the lock file that Excel keeps beside an open workbook.",
                "Name {document} instead.",
                path=path,
                document=document,
            )
        # On Windows, a lock on part of a file shows only when that part is read.
        with Path(path).open("rb") as stream:
            yield stream
    except PermissionError as error:
        raise InputError(
            "Cannot read {path}: another program has locked it, or permission is denied.",
            "Close it in Excel or wherever it is open, or check who may read it.",
            path=path,
        ) from error
    except OSError as error:
        raise InputError(
            "Cannot read {path}: {reason}.",
            "Check the path.",
            path=path,
            reason=reason(error),
            hint=_near(Path(path)),
        ) from error


def read_bytes(path: PathLike) -> bytes:
    """A file's content."""
    with opened(path) as stream:
        return stream.read()
