"""A slow fit on a thread of its own, so that the page stays in use meanwhile."""

import time
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextvars import copy_context
from threading import Thread
from typing import Any

from minrisk import progress
from minrisk.explore.given import Given
from minrisk.explore.state import State
from minrisk.language import tr


class BackgroundFit:
    """Starts at once, and gives up at its next step once it is `stopped`."""

    def __init__(self, given: Given) -> None:
        self.given, self.stopped = given, False
        self._started, self._stage, self._share = time.monotonic(), 0, 0.0
        self.outcome: Future[State] = Future()
        # Ctrl-C does not wait for a daemon.
        Thread(target=copy_context().run, args=[self._run], daemon=True).start()

    def progress(self) -> str:
        """How far it is. Each loop is a stage, and their number is not known beforehand."""
        return tr(
            "stage {stage}, {share:.0%}; {seconds:.0f} s",
            stage=max(self._stage, 1),
            share=self._share,
            seconds=time.monotonic() - self._started,
        )

    def _run(self) -> None:
        progress.display.set(self._counted)
        try:
            self.outcome.set_result(State.of(self.given))
        except Exception as error:
            self.outcome.set_exception(error)

    def _counted(self, steps: Iterable[Any], total: int | None) -> Iterator[Any]:
        progress.display.set(self._until_stopped)  # Inner loops show nothing, but stop too.
        self._stage, self._share = self._stage + 1, 0.0
        for done, step in enumerate(self._until_stopped(steps, total), 1):
            yield step
            self._share = min(done / total, 1) if total else 0

    def _until_stopped(self, steps: Iterable[Any], _: int | None) -> Iterator[Any]:
        for step in steps:
            if self.stopped:
                raise CancelledError
            yield step
