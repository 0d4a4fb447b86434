import os
import time

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from commands import run
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

import minrisk as mr

RANDOM = np.random.default_rng(2)
Y = np.repeat(["c", "a", "b"], 1_000)  # Sorted, so that partitions lack classes.
X = RANDOM.normal(size=(3_000, 4)) * np.where(Y == "a", 2, 1)[:, None] + (Y == "b")[:, None] + 50
FRAME = pd.DataFrame(X, columns=list("pqrs")).assign(kind=Y)


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    private = {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False}}
    with LocalCluster(host="127.0.0.1", **options, **private) as cluster, Client(cluster) as client:
        yield client


def same(model, expected):
    assert model.classes == expected.classes
    assert_allclose(model.posterior(X), expected.posterior(X), atol=1e-10, rtol=0)


@pytest.mark.parametrize("density", ["qda", "lda", "naive"])
def test_arrays_give_the_local_fit(client, density):
    weights = RANDOM.integers(0, 4, len(Y))
    lazy = da.from_array(X, chunks=(170, 2)), da.from_array(Y, chunks=999)
    same(mr.fit(*lazy, density, weights=weights), mr.fit(X, Y, density, weights=weights))


def test_frames_give_the_local_fit_even_with_empty_partitions(client):
    frame = dd.from_pandas(FRAME, npartitions=12)
    frame, kept = frame[frame.index.to_series() >= 600], FRAME[600:]
    rows = frame[list("pqrs")]
    same(mr.fit(rows, frame["kind"]), mr.fit(X[600:], Y[600:]))
    same(mr.fit(rows, kept["kind"]), mr.fit(X[600:], Y[600:]))
    assert_allclose(
        mr.fisher(rows, frame["kind"]).directions, mr.fisher(X[600:], Y[600:]).directions
    )


def test_predictions_are_lazy(client):
    model = mr.fit(FRAME[list("pqrs")], Y)
    loss = mr.Loss.zero_one(model.classes).with_reject(0.3)
    for lazy in (da.from_array(X, chunks=(700, 3)), dd.from_pandas(FRAME[list("srqp")], 4)):
        posterior, decisions = model.posterior(lazy), model.decide(lazy, loss)
        assert dask.is_dask_collection(posterior)
        assert dask.is_dask_collection(decisions)
        assert_allclose(posterior.compute(), model.posterior(X), atol=1e-12)
        assert_array_equal(decisions.compute(), model.decide(X, loss))


def test_what_cannot_be_distributed_is_refused_by_name(client):
    lazy = da.from_array(X, chunks=500)
    with pytest.raises(mr.InputError, match="'parzen' with these options cannot be distributed"):
        mr.fit(lazy, Y, "parzen")
    with pytest.raises(mr.InputError, match="would collect"):
        mr.leave_one_out(lazy, Y)
    with pytest.raises(mr.InputError, match="missing values cannot be distributed"):
        mr.fit(da.where(lazy > 55, np.nan, lazy), Y)


def test_the_command_line_takes_a_scheduler(client, tmp_path):
    for i in range(4):
        part = FRAME[750 * i : 750 * (i + 1)]
        part.assign(copy=part["kind"].map(ord)).to_csv(tmp_path / f"{i}.csv", index=False)
    args = ["fit", tmp_path / "*.csv", "--label", "kind", "--scheduler", client.scheduler.address]
    result = run(*args, "-o", tmp_path / "m.json")
    assert "a copy of the label" in result.err
    same(mr.load(tmp_path / "m.json"), mr.fit(X, Y))
    assert run(*args, "--density", "knn").refused("'knn' with these options cannot be distributed")


def test_a_fit_survives_a_stopped_worker(client, tmp_path):
    mark = tmp_path / "stopped"

    def stop_once(block, block_id=None):
        time.sleep(0.02)
        if block_id[0] == 9 and not mark.exists():
            mark.touch()
            os._exit(1)
        return block

    lazy = da.from_array(X, chunks=(150, 4)).map_blocks(stop_once, meta=X[:0])
    same(mr.fit(lazy, Y), mr.fit(X, Y))
    assert mark.exists()
