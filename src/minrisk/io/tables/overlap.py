"""Read the next batch, and write the last, while this one is worked on.

Each keeps one batch in hand, so memory stays flat, and errors come in the order of the rows.
"""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from functools import partial
from typing import TypeVar

T = TypeVar("T")


def ahead(batches: Generator[T, None, None]) -> Generator[T, None, None]:
    """The `batches`, each after the first made on another thread."""
    context = copy_context()  # It holds the language of messages.
    with closing(batches), ThreadPoolExecutor(1) as thread:
        batch = next(batches, None)
        while batch is not None:
            coming = thread.submit(partial(context.run, lambda: next(batches, None)))
            yield batch
            batch = coming.result()


def behind(work: Callable[[T], object], batches: Iterable[T]) -> None:
    """Call `work` on each batch in turn, on another thread."""
    context = copy_context()
    with ThreadPoolExecutor(1) as thread:
        # A future that stayed here would tie its error in a cycle, and keep `batches` open.
        pending: list[Future[object]] = []
        try:
            for batch in batches:
                if pending:
                    pending.pop().result()
                pending.append(thread.submit(partial(context.run, work, batch)))
        finally:
            if pending:
                pending.pop().result()
