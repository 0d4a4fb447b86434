"""Progress and remarks along the way. The library reports them; a front end shows them."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar

from minrisk.messages import Message, Notice, warn

T = TypeVar("T")

Display = Callable[[Iterable[Any], int | None], Iterable[Any]]

display: ContextVar[Display | None] = ContextVar("display", default=None)
listener: ContextVar[Callable[[Message], None] | None] = ContextVar("listener", default=None)


def tell(*messages: Message) -> None:
    """Hand messages to the front end. With none, only serious notices are heard, as warnings."""
    if listen := listener.get():
        for message in messages:
            listen(message)
    else:
        warn(message for message in messages if isinstance(message, Notice))


def track(steps: Iterable[T], total: int | None = None) -> Iterator[T]:
    """Yield `steps` through the current display. Loops inside a tracked loop stay silent."""
    show = display.get()
    if show is None:
        yield from steps
        return
    display.set(None)
    try:
        yield from show(steps, total)
    finally:
        display.set(show)
