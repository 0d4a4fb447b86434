import multiprocessing
import os
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest
import threadpoolctl
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

import minrisk as mr
from minrisk.numerics import blocks

RANDOM = np.random.default_rng(3)
Y = RANDOM.integers(3, size=120_000)
X = RANDOM.normal(size=(len(Y), 8)) + Y[:, None]


def lanes():
    return len(blocks.map_lanes(lambda spans: list(spans), 1_000, 1))


def blas_threads():
    return [blas["num_threads"] for blas in threadpool_info() if blas["user_api"] == "blas"]


class FakeBlas:
    """A controller whose limit is per thread, as MKL's is, or else process-wide."""

    def __init__(self, per_thread, default=8):
        self.filepath, self.default = f"fake-{per_thread}", default
        self.state = threading.local() if per_thread else SimpleNamespace()

    @property
    def num_threads(self):
        return getattr(self.state, "limit", self.default)

    def set_num_threads(self, limit):
        self.state.limit = limit


@pytest.fixture
def loaded(monkeypatch):
    """The list of fake libraries that stands for the real ones."""
    libraries = []
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(blocks, "_libraries", lambda: libraries)
    monkeypatch.setattr(blocks, "_shared", blocks._Shared())
    return libraries


@pytest.fixture
def two_blas_threads():
    with threadpool_limits(2):
        if set(blas_threads()) != {2}:
            pytest.skip("no threaded BLAS here")
        yield blas_threads()


class Caller:
    """A thread that lives on between calls, and takes each step only when told to."""

    def __init__(self, thread):
        self.thread, self.stack = thread, ExitStack()

    def do(self, step, *args):
        return self.thread.submit(step, *args).result(30)

    def start(self):
        return self.do(self.stack.enter_context, blocks.single_threaded_blas())

    def finish(self):
        self.do(self.stack.close)


@contextmanager
def callers(count):
    with ExitStack() as stack:
        made = [Caller(stack.enter_context(ThreadPoolExecutor(1))) for _ in range(count)]
        for caller in made:
            stack.callback(caller.finish)
        yield made


def overlap(group, order):
    """Start each caller at its first turn and finish it at its second; yield those running."""
    running = set()
    for turn in order:
        caller = group[turn]
        caller.finish() if caller in running else caller.start()
        running ^= {caller}
        yield running


def test_the_usual_limits_are_honoured(monkeypatch):
    lanes()  # This makes the BLAS of NumPy's Windows wheel known.
    with threadpool_limits(1):
        assert lanes() == 1
    with blocks.serial():
        assert lanes() == 1
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert lanes() == 1


def test_cpu_affinity_is_honoured(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0}, raising=False)
    assert lanes() == 1


def test_results_do_not_depend_on_the_thread_count(monkeypatch):
    results = []
    for threads in (1, 2, 7):
        monkeypatch.setattr(blocks, "_allowed_threads", lambda threads=threads: threads)
        results.append(mr.fit(X, Y).log_posterior(X))
    assert_allclose(results[1:], [results[0]] * 2, atol=1e-11)


def test_threads_share_a_model_and_leave_blas_as_it_was():
    model, before = mr.fit(X, Y), blas_threads()
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(model.posterior, [X] * 12))
    assert_allclose(results, [model.posterior(X)] * 12, atol=1e-13)
    assert blas_threads() == before


def decide_all():
    return mr.fit(X, Y).decide(X)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork here")
def test_a_forked_child_still_works():
    expected = decide_all()  # Starts the pool, whose threads the child will not have.
    with (
        warnings.catch_warnings(action="ignore"),
        multiprocessing.get_context("fork").Pool(1) as pool,
    ):
        assert_array_equal(pool.apply_async(decide_all).get(60), expected)


def test_an_interrupt_stops_every_lane(monkeypatch):
    monkeypatch.setattr(blocks, "_allowed_threads", lambda: 2)
    done, caller, before = [], threading.current_thread(), blas_threads()

    def work(span):
        if threading.current_thread() is caller:
            raise KeyboardInterrupt
        done.append(span)
        threading.Event().wait(0.01)

    with pytest.raises(KeyboardInterrupt):
        blocks.each_block(work, 10_000, 1)
    threading.Event().wait(0.1)
    seen = len(done)
    threading.Event().wait(0.1)
    assert len(done) == seen < 10_000
    assert blas_threads() == before


@pytest.mark.parametrize("order", sorted(set(permutations([0, 0, 1, 1]))), ids=str)
def test_overlapping_callers_leave_the_real_blas_as_it_was(order):
    original = blas_threads()
    with callers(2) as group:
        before = [caller.do(blas_threads) for caller in group]
        for running in overlap(group, order):
            assert all(set(caller.do(blas_threads)) <= {1} for caller in running)
        assert [caller.do(blas_threads) for caller in group] == before
        assert blas_threads() == original
        with threadpool_limits(1):  # No caller has kept OpenBLAS to itself.
            assert set(blas_threads()) <= {1}


def test_every_order_gives_each_caller_its_own_limit_back(loaded):
    loaded += [local := FakeBlas(per_thread=True), wide := FakeBlas(per_thread=False)]
    own = [3, 1, 5]
    with callers(3) as group:
        for caller, limit in zip(group, own, strict=True):
            caller.do(local.set_num_threads, limit)
        for order in sorted(set(permutations([0, 0, 1, 1, 2, 2]))):
            for running in overlap(group, order):
                assert wide.num_threads == (1 if running else 8)
                for caller, limit in zip(group, own, strict=True):
                    seen = caller.do(lambda: local.num_threads)
                    assert seen == (1 if caller in running else limit)


@pytest.mark.parametrize("default", [8, 1])
def test_a_per_thread_limit_reaches_every_lane(loaded, default):
    loaded.append(local := FakeBlas(per_thread=True, default=default))
    local.set_num_threads(2)
    together = threading.Barrier(2, timeout=30)

    def lane(_):
        together.wait()
        return local.num_threads

    assert blocks.map_lanes(lane, 10, 1) == [1, 1]
    assert local.num_threads == 2


@pytest.mark.parametrize(("limit", "share"), [(8, 4), (4, 2), (1, 1)])
def test_a_later_caller_shares_the_threads_within_its_own_limit(loaded, limit, share):
    loaded += [local := FakeBlas(per_thread=True), FakeBlas(per_thread=False)]
    with callers(2) as (first, second):
        second.do(local.set_num_threads, limit)
        assert (first.start(), second.start()) == (8, share)


def test_a_users_limit_survives_a_call_that_another_thread_outlasts(two_blas_threads):
    with callers(1) as (other,), threadpool_limits(3):
        before = blas_threads()
        with blocks.single_threaded_blas():
            other.start()
        other.finish()
        assert blas_threads() == before
    assert blas_threads() == two_blas_threads


def test_a_users_limit_that_ends_during_a_call_is_not_brought_back(two_blas_threads):
    with callers(2) as (first, second):
        with threadpool_limits(3):
            first.start()
        second.start()
        first.finish()
        second.finish()
    assert blas_threads() == two_blas_threads


def test_a_library_loaded_during_a_call_is_held_by_the_next(loaded):
    with callers(2) as (first, second):
        first.start()
        loaded.append(wide := FakeBlas(per_thread=False))
        second.start()
        assert wide.num_threads == 1
    assert wide.num_threads == 8


LATE_IMPORT = """
from threadpoolctl import threadpool_info
from minrisk.numerics import blocks
with blocks.single_threaded_blas():
    pass
import scipy.linalg
before = threadpool_info()
with blocks.single_threaded_blas():
    assert all(i["num_threads"] == 1 for i in threadpool_info() if i["user_api"] == "blas")
assert threadpool_info() == before
"""


def test_scipys_blas_is_held_though_imported_after_the_first_call():
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", LATE_IMPORT], env=environment, check=True, timeout=60)


def test_libraries_are_not_scanned_on_every_call(monkeypatch):
    before = [lanes(), lanes()]  # The first call imports modules of its own.
    monkeypatch.delattr(threadpoolctl, "ThreadpoolController")
    assert [lanes(), lanes()] == before


def test_one_block_leaves_blas_alone(monkeypatch):
    monkeypatch.delattr(blocks, "_libraries")
    assert blocks.map_lanes(list, 5, 5) == [[slice(0, 5)]]


@pytest.mark.parametrize("step", range(6))
def test_an_interrupt_while_limits_are_lowered_restores_them(loaded, monkeypatch, step):
    loaded += [FakeBlas(per_thread=True), FakeBlas(per_thread=False)]
    set_limit, steps = blocks._set_limit, iter(range(100))

    def interrupted(library, limit):
        set_limit(library, limit)
        if next(steps) == step:
            raise KeyboardInterrupt

    monkeypatch.setattr(blocks, "_set_limit", interrupted)
    with pytest.raises(KeyboardInterrupt):
        lanes()
    assert [library.num_threads for library in loaded] == [8, 8]
    assert lanes() == 8


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork here")
def test_a_child_forked_during_a_call_gets_its_blas_back(two_blas_threads):
    with callers(1) as (other,), warnings.catch_warnings(action="ignore"):
        other.start()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(blas_threads).get(60) == two_blas_threads
