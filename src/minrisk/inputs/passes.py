"""Rows that can be gone through again and again, a batch at a time, wherever they lie."""

import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import IO, Any, Generic, TypeVar

from minrisk.progress import track

B = TypeVar("B")
C = TypeVar("C")
T = TypeVar("T")

# Batches that are kept go to disk only past this size.
HELD_BYTES = 2**24


def added(a: Any, b: Any) -> Any:
    """The sum of two results. None adds nothing, and tuples add item by item."""
    if a is None or b is None:
        return b if a is None else a
    return tuple(map(added, a, b)) if isinstance(a, tuple) else a + b


def add_up(work: Callable[[B, T | None], T], batches: Iterable[B], first: T | None = None) -> T:
    """The sum of `work(batch, first)`, where `first` is the first result unless it is given."""
    total: Any = None
    for batch in batches:
        total = added(total, work(batch, first))
        first = total if first is None else first
    return total


class Passes(ABC, Generic[B]):
    """Batches of rows. Work that is written as a sum over them runs in memory, files or Dask."""

    @abstractmethod
    def seeded(self, work: Callable[[B, T | None], T]) -> T:
        """One pass: the sum of `work(batch, first)`, with `first` as in `add_up`."""

    @abstractmethod
    def map(self, change: Callable[[B], C]) -> "Passes[C]":
        """What `change` makes of each batch."""

    def summed(self, work: Callable[[B], T]) -> T:
        """One pass: the sum of `work(batch)`."""
        return self.seeded(lambda batch, _: work(batch))

    @contextmanager
    def kept(self) -> Iterator["Passes[B]"]:
        """The same batches, made quick to go through many times."""
        yield self


@dataclass(frozen=True)
class Held(Passes[B]):
    """Batches in memory."""

    batches: Sequence[B]

    def seeded(self, work: Callable[[B, T | None], T]) -> T:
        return add_up(work, self.batches)

    def map(self, change: Callable[[B], C]) -> Passes[C]:
        return Held([change(batch) for batch in self.batches])


@dataclass(frozen=True)
class Reread(Passes[B]):
    """Batches that this process has to `read` anew for each pass."""

    read: Callable[[], Iterable[B]]

    def seeded(self, work: Callable[[B, T | None], T]) -> T:
        return add_up(work, self.read())

    def map(self, change: Callable[[B], C]) -> Passes[C]:
        return Reread(lambda: map(change, self.read()))

    @contextmanager
    def kept(self) -> Iterator[Passes[B]]:
        """A temporary file takes what memory should not. It goes even if the process is killed."""
        from tempfile import TemporaryFile

        held, places, size = list[B](), list[int](), 0
        file: IO[bytes] | None = None

        def read() -> Iterator[B]:
            yield from held
            for place in track(places, len(places)):
                assert file is not None
                file.seek(place)
                yield pickle.load(file)

        with ExitStack() as stack:
            for batch in self.read():
                data = pickle.dumps(batch, pickle.HIGHEST_PROTOCOL)
                if (size := size + len(data)) <= HELD_BYTES:
                    held.append(batch)
                else:
                    file = file or stack.enter_context(TemporaryFile())
                    places.append(file.tell())
                    file.write(data)
            yield Reread(read)


@dataclass(frozen=True)
class Remote(Passes[B]):
    """Batches that lie with workers.

    `total` adds up some work over all of them, and `first` does it on the first alone.
    """

    total: Callable[[Callable[[B], Any]], Any]
    first: Callable[[Callable[[B], Any]], Any]

    def summed(self, work: Callable[[B], T]) -> T:
        return self.total(work)

    def seeded(self, work: Callable[[B, T | None], T]) -> T:
        first = self.first(lambda batch: work(batch, None))
        return self.total(lambda batch: work(batch, first))

    def map(self, change: Callable[[B], C]) -> Passes[C]:
        def after(work: Callable[[C], Any]) -> Callable[[B], Any]:
            return lambda batch: work(change(batch))

        return Remote(lambda work: self.total(after(work)), lambda work: self.first(after(work)))
