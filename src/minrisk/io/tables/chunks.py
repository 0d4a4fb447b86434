"""A text file as runs of whole lines in UTF-8."""

import codecs
import re
from collections.abc import Iterator
from io import BytesIO
from typing import BinaryIO

from minrisk.messages import InputError

CHUNK_BYTES = 2**23
MAX_LINE_BYTES = 2**26

_QUOTE_REACH = 2**16
_ENCODINGS = ["utf_8", "utf_16", "gbk", "cp1252"]


def _encoding(raw: bytes, source: str) -> str:
    from charset_normalizer import from_bytes

    if len(raw) > 2**18:
        first = re.search(rb"[^\x01-\x7f]", raw)
        raw = raw[raw.rfind(b"\n", 0, first.start() if first else 0) + 1 :][: 2**18]
        raw = raw if b"\0" in raw else raw[: raw.rfind(b"\n") + 1] or raw
    # At the default threshold, numbers between full-width commas look too messy to be text.
    matches = from_bytes(raw, cp_isolation=_ENCODINGS, threshold=0.5)
    # They are ranked as prose, which a table is not; valid UTF-8 is hardly ever an accident.
    best = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if best is None or re.search(r"[\x00-\x08\x0e-\x19]", str(best)):
        raise _not_text(source)
    return best.encoding


def _not_text(source: str) -> InputError:
    return InputError(
        "{source} is binary, or not text in UTF-8, UTF-16, GBK or Windows-1252 throughout.",
        "Save it as CSV (UTF-8), xlsx, Parquet or .mat.",
        source=source,
    )


def _utf8(stream: BinaryIO, source: str) -> Iterator[bytes]:
    decoder = None
    while raw := stream.read(CHUNK_BYTES) + stream.readline(MAX_LINE_BYTES):
        # ASCII is the same in all these encodings, and gives no hint of which it is.
        if decoder is None and (not raw.isascii() or b"\0" in raw):
            decoder = codecs.getincrementaldecoder(_encoding(raw, source))()
        try:
            yield decoder.decode(raw).removeprefix("\ufeff").encode() if decoder else raw
        except UnicodeError:
            raise _not_text(source) from None


def _last_break(text: bytes) -> int:
    """Where the last line ends that is not inside a quoted cell."""
    cut = end = text.rfind(b"\n") + 1
    quotes = text.count(b'"', 0, end) if b'"' in text else 0
    while quotes % 2:
        quote = text.rfind(b'"', 0, cut)
        if end - quote > _QUOTE_REACH:
            return end  # A stray mark, such as that for inches.
        start = text.rfind(b"\n", 0, quote) + 1
        quotes -= text.count(b'"', start, cut)
        cut = start
    return cut


def chunks(stream: BinaryIO, source: str) -> Iterator[bytes]:
    """Runs of lines, cut outside quotes."""
    held = b""
    for piece in _utf8(stream, source):
        if end := _last_break(held):
            yield held[:end]
        held = held[end:] + piece
        if b"\n" not in held:
            held = held.replace(b"\r", b"\n")  # Line ends from an old Mac.
        if len(held) - held.rfind(b"\n") > MAX_LINE_BYTES:
            raise InputError(
                "{source} has a line of over 64 MB.",
                "Put one observation on a line.",
                source=source,
            )
    if held:
        yield held


def decode(raw: bytes, source: str) -> str:
    """A small file's text."""
    return b"".join(_utf8(BytesIO(raw), source)).decode()
