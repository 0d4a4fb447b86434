"""A text file as runs of whole lines in UTF-8."""

import codecs
import re
from collections.abc import Iterator
from io import BytesIO
from typing import BinaryIO

from minrisk import language
from minrisk.messages import InputError

CHUNK_BYTES = 2**23
MAX_LINE_BYTES = 2**26

_QUOTE_REACH = 2**16
_SAMPLE_BYTES = 2**18
# No detector is reliable on a table of numbers, so each has as few candidates as will serve.
_ENCODINGS = {"en": ["utf_8", "utf_16", "gb18030", "cp1252"], "zh": ["utf_8", "utf_16", "gb18030"]}


def encoding_of(stream: BinaryIO, source: str, given: str | None = None) -> str:
    """Python's name for the encoding that was `given`, or else for the likeliest."""
    if given is not None:
        try:
            "".encode(given)  # Unlike a lookup, this refuses codecs that are not for text.
        except (LookupError, ValueError):
            raise InputError(
                "There is no encoding called {name!r}.",
                "Set `encoding` to a name such as utf-8, gb18030, big5 or cp1252.",
                name=given,
            ) from None
        return codecs.lookup(given).name
    # ASCII is the same in all the candidates, and gives no hint of which it is.
    pieces = iter(lambda: stream.read(_SAMPLE_BYTES) + stream.readline(MAX_LINE_BYTES), b"")
    sample = next((raw for raw in pieces if not raw.isascii() or b"\0" in raw), None)
    stream.seek(0)
    return "utf-8" if sample is None else codecs.lookup(_detected(sample, source)).name


def _detected(raw: bytes, source: str) -> str:
    from charset_normalizer import from_bytes

    if b"\0" in raw:
        raw = raw[:_SAMPLE_BYTES]  # UTF-16 cannot be cut after the byte for a line end.
    candidates = _ENCODINGS[language.chosen() or language.of_locale()]
    # A table of numbers and signs looks too messy to be text, so none is ruled out for that.
    matches = from_bytes(raw, cp_isolation=candidates, threshold=100)
    # They are ranked as prose, which a table is not; valid UTF-8 is hardly ever an accident.
    best = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if best is None or re.search(r"[\x00-\x08\x0e-\x19]", str(best)):
        raise InputError(
            "{source} is binary, or text in an encoding that was not recognised.",
            "Save it as CSV (UTF-8), xlsx, Parquet or .mat, or name its encoding with `encoding`.",
            source=source,
        )
    return best.encoding


def _utf8(stream: BinaryIO, source: str, encoding: str | None) -> Iterator[bytes]:
    encoding = encoding_of(stream, source, encoding)
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        while raw := stream.read(CHUNK_BYTES) + stream.readline(MAX_LINE_BYTES):
            plain = encoding == "utf-8" and raw.isascii()
            yield raw if plain else decoder.decode(raw).removeprefix("\ufeff").encode()
        decoder.decode(b"", final=True)
    except UnicodeError:
        raise InputError(
            "{source} is not text in {encoding} throughout.",
            "Save it as CSV (UTF-8), or name its encoding with `encoding`.",
            source=source,
            encoding=encoding.upper(),
        ) from None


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


def chunks(stream: BinaryIO, source: str, encoding: str | None = None) -> Iterator[bytes]:
    """Runs of lines, cut outside quotes."""
    held = b""
    for piece in _utf8(stream, source, encoding):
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
    return b"".join(_utf8(BytesIO(raw), source, None)).decode()
