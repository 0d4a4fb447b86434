"""Results to stdout; notices to stderr."""

import re
import sys
import time
from collections.abc import Iterable, Iterator
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Any

from minrisk.language import tr
from minrisk.messages import InputError, Message

if TYPE_CHECKING:
    import polars as pl

    from minrisk.report.blocks import Heading, Table

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


def _printable(text: object) -> str:
    # A label from a file must not be able to drive the terminal.
    return _CONTROL.sub("?", str(text))


def note(message: object) -> None:
    """Tell the user something that is not a result."""
    print(_printable(message.text() if isinstance(message, Message) else message), file=sys.stderr)


def show_warning(message: object, category: object, filename: str, *_: Any, **__: Any) -> None:
    """Show a warning as a note; but stop at the one that polars gives just before it crashes."""
    if Path(filename).match("polars/_cpu_check.py"):
        raise InputError(
            "This processor lacks AVX2 or other instructions that polars, which reads the tables, "
            "is built for.",
            'Run pip install "polars[rtcompat]".',
        )
    note(message)


def show(*blocks: "Table | Heading | str") -> None:
    """Print tables, headings and lines of text."""
    from rich import box
    from rich.console import Console
    from rich.table import Table as Grid
    from rich.text import Text

    from minrisk.report.blocks import Heading, Table

    # A pipe has no width, and a cut number would be a wrong one.
    console = Console(width=None if sys.stdout.isatty() else 400, highlight=False)

    def say(text: str, style: str = "") -> None:
        console.print(Text(_printable(text), style), soft_wrap=True)

    for block in blocks:
        if isinstance(block, Table):
            grid = Grid(box=box.SIMPLE_HEAD, show_edge=False)
            for name, numeric in zip(block.header, block.numeric(), strict=True):
                side: Any = "right" if numeric else "left"
                grid.add_column(Text(_printable(name)), justify=side, overflow="fold")
            for row in block.texts():
                grid.add_row(*(Text(_printable(cell)) for cell in row))
            say(block.caption, "bold")
            console.print(grid)
            if block.note:
                say(block.note)
        elif isinstance(block, Heading):
            say(f"== {block.text} ==", "bold")
        else:
            say(block)
        console.print()


def show_json(result: object) -> None:
    """Print a typed result as JSON, with null for infinity and NaN."""
    import msgspec

    from minrisk.results import as_json

    text = msgspec.json.format(msgspec.json.encode(as_json(result))).decode()
    # PowerShell decodes a pipe by the console's code page. Escapes read the same in all of them.
    print(text if sys.stdout.isatty() else _NOT_ASCII.sub(lambda m: dumps(m[0])[1:-1], text))


def show_result(result: object, json: bool) -> None:
    """Print a command's result as JSON or as tables."""
    if json:
        show_json(result)
    else:
        from minrisk.report.terminal import blocks_of

        if blocks := list(blocks_of(result)):
            show(*blocks)


def show_frames(frames: Iterable["pl.DataFrame"]) -> None:
    """Print batches of rows: as a table on a terminal, and as CSV into a pipe."""
    from minrisk.io.tables.writing import csv_chunks
    from minrisk.report.blocks import Table
    from minrisk.report.tables import cut

    if sys.stdout.isatty():
        first = next(batches := iter(frames))
        table = Table(tr("Decisions"), first.columns, first.head(200).rows())
        show(cut(table, first.height + sum(frame.height for frame in batches), 200))
        return
    encoding = sys.stdout.encoding
    for i, text in enumerate(csv_chunks(frames)):
        try:
            content = text.encode(encoding)
        except UnicodeEncodeError:
            # Replacing the characters that the code page lacks would lose data.
            if i:
                raise InputError(
                    "{encoding} cannot hold these rows.",
                    "Save them with `output`.",
                    encoding=encoding,
                ) from None
            content, encoding = text.encode("utf-8-sig"), "utf-8"
        sys.stdout.buffer.write(content)
    sys.stdout.flush()


def progress(steps: Iterable[Any], total: int | None) -> Iterator[Any]:
    """Show a bar on the terminal, once a loop has run long enough to need one."""
    remaining, start = iter(steps), time.monotonic()
    for done, step in enumerate(remaining, start=1):
        yield step
        if time.monotonic() - start > 0.7:
            from rich.console import Console
            from rich.progress import Progress

            with Progress(
                console=Console(stderr=True), transient=True, redirect_stdout=False
            ) as bar:
                yield from bar.track(remaining, total, done, description=tr("Working"))
