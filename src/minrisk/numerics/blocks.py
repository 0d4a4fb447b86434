"""Map work over row blocks on a shared thread pool, with BLAS held to one thread."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from itertools import takewhile
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

T = TypeVar("T")

# Smaller blocks fit the cache better, but spend longer queueing for the interpreter lock,
# and the more so the more threads there are.
BLOCK_NUMBERS = 2**19


# BLAS libraries held to one thread, by path: the controller, and the limit to give back.
_Held = dict[str, tuple[Any, int]]


class _Shared:
    """Process-wide state. A process-wide BLAS limit is lifted by the last caller to leave."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.callers: set[object] = set()
        self.held: _Held = {}
        self.per_thread: dict[str, bool] = {}
        self.pool: ThreadPoolExecutor | None = None


_shared = _Shared()
_local = threading.local()


def _after_fork() -> None:
    # The child inherits the pool, the lock and the BLAS limit, but none of the threads.
    global _shared
    _restore(_shared.held)
    _shared = _Shared()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


@cache
def _threadpoolctl() -> Any:
    import threadpoolctl

    class Renamed(threadpoolctl.OpenBLASController):  # type: ignore[misc]
        """NumPy 2.6 for Windows gives its OpenBLAS a name that threadpoolctl 3.8 does not know."""

        filename_prefixes = ("scipy_openblas",)

    threadpoolctl.register(Renamed)
    return threadpoolctl


@lru_cache(maxsize=1)
def _scan(_modules: int) -> Any:
    return _threadpoolctl().ThreadpoolController().select(user_api="blas").lib_controllers


def _libraries() -> Any:
    """The loaded BLAS libraries. A scan is slow, and only an import brings a new one."""
    return _scan(len(sys.modules))


def _set_limit(library: Any, threads: int) -> None:
    # threadpoolctl 3.8 gives OpenBLAS to the first thread that sets it, and ignores the others.
    # Here one thread lowers it and another restores it, and neither may lock the user out.
    release = getattr(library, "clear_controlling_thread", lambda force: None)
    release(force=True)
    library.set_num_threads(threads)
    release(force=True)


def _restore(held: _Held) -> None:
    for library, threads in held.values():
        if library.num_threads == 1:  # Anything else is a newer setting of the user's.
            _set_limit(library, threads)
    held.clear()


def _is_per_thread(library: Any) -> bool:
    """Whether lowering the limit, now above one, goes unseen by other threads.

    That depends on the build, the system and threadpoolctl's version, so it is tried once.
    """

    def seen_elsewhere() -> list[int]:
        seen: list[int] = []
        reader = threading.Thread(target=lambda: seen.append(library.num_threads))
        reader.start()
        reader.join()
        return seen

    if library.filepath not in _shared.per_thread:
        threads, before = library.num_threads, seen_elsewhere()
        try:
            _set_limit(library, 1)
            _shared.per_thread[library.filepath] = seen_elsewhere() == before
        finally:
            _set_limit(library, threads)
    return _shared.per_thread[library.filepath]


def _allowed_threads() -> int:
    """The tightest of CPU affinity, OMP_NUM_THREADS and the user's limits on BLAS."""
    affinity = getattr(os, "sched_getaffinity", None)
    limits = [len(affinity(0)) if affinity else os.cpu_count() or 1]
    for library in _libraries():
        _, before = _shared.held.get(library.filepath, (library, 1))
        limits.append(library.num_threads if library.num_threads > 1 else before)
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min([*limits, int(asked)] if asked.isdecimal() else limits))


@contextmanager
def single_threaded_blas() -> Iterator[int]:
    """Hold BLAS to one thread, and yield this caller's share of the threads."""
    shared, caller = _shared, object()
    own: _Held = {}
    try:
        with shared.lock:
            shared.callers.add(caller)
            share = max(1, _allowed_threads() // len(shared.callers))
            threaded = [library for library in _libraries() if library.num_threads > 1]
            for library in threaded:
                # One that is held and yet threaded was set by the user since: keep both limits.
                alone = _is_per_thread(library) or library.filepath in shared.held
                (own if alone else shared.held)[library.filepath] = library, library.num_threads
            for library in threaded:
                _set_limit(library, 1)
        yield share
    finally:
        with shared.lock:
            shared.callers.discard(caller)
            _restore(own)
            if not shared.callers:
                _restore(shared.held)


def _limit_pool_thread() -> None:
    """Lower the limits that a caller cannot reach. The thread is ours, so they stay low."""
    with _shared.lock:
        for library in _libraries():
            if library.num_threads > 1 and _is_per_thread(library):
                _set_limit(library, 1)


@contextmanager
def serial() -> Iterator[None]:
    """Keep block work on the calling thread, where something else already runs in parallel."""
    before = getattr(_local, "serial", False)
    _local.serial = True
    try:
        yield
    finally:
        _local.serial = before


def _pool() -> "ThreadPoolExecutor":
    from concurrent.futures import ThreadPoolExecutor

    with _shared.lock:
        if _shared.pool is None:
            _shared.pool = ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="minrisk")
        return _shared.pool


def block_rows(width: int, least: int = 256) -> int:
    """Rows in a block when each row takes `width` numbers of working memory."""
    return max(least, BLOCK_NUMBERS // max(1, width))


def spans(n: int, step: int) -> list[slice]:
    """Cut `n` rows into runs of `step`."""
    return [slice(start, min(start + step, n)) for start in range(0, n, step)]


@np.errstate(all="ignore")
def _quietly(work: Callable[[Any], T], rows: Any) -> T:
    return work(rows)


def map_lanes(
    lane: Callable[[Iterable[slice]], T], n: int, step: int, *, repeatable: bool = True
) -> list[T]:
    """Call `lane` once per thread with that thread's blocks, and return the results.

    A repeatable split deals the blocks out in advance, so sums round the same way on every
    run. Otherwise a free thread takes the next block. Floating-point warnings are off:
    callers check their results instead.
    """
    if n <= step:
        return [_quietly(lane, [slice(0, n)])]
    stop = threading.Event()

    def run(blocks: Iterable[slice]) -> T:
        try:
            with serial():
                return _quietly(lane, takewhile(lambda _: not stop.is_set(), blocks))
        except BaseException:
            stop.set()
            raise

    def run_in_pool(blocks: Iterable[slice]) -> T:
        _limit_pool_thread()
        return run(blocks)

    with single_threaded_blas() as threads:
        threads = 1 if getattr(_local, "serial", False) else min(threads, -(-n // step))
        step *= 1 + (threads >= 8)
        rounds = -(-n // (step * threads))  # Equal blocks, so that no thread is left waiting.
        blocks = spans(n, -(-n // (rounds * threads)))
        queue = iter(blocks)
        shares = [blocks[i::threads] if repeatable else queue for i in range(threads)]
        try:
            futures = [_pool().submit(run_in_pool, share) for share in shares[1:]]
            results = [run(shares[0])]
            for future, share in zip(futures, shares[1:], strict=True):
                # A lane still queued behind another caller's work is quicker done here.
                results.append(run(share) if future.cancel() else future.result())
        finally:
            stop.set()
        return results


def each_block(work: Callable[[slice], object], n: int, step: int) -> None:
    """Call `work` on every block of rows, in any order."""
    if n <= step:
        _quietly(work, slice(0, n))
        return

    def lane(blocks: Iterable[slice]) -> None:
        for block in blocks:
            work(block)

    map_lanes(lane, n, step, repeatable=False)
