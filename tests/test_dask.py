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
from mixed import KINDS, mixed_rows
from numpy.testing import assert_allclose, assert_array_equal

import minrisk as mr
from minrisk.commands import evaluating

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


def test_a_column_of_costs_is_no_feature():
    frame = pd.DataFrame({"x": [1.0, 7, 2, 8, 3, 9], "amount": [1.0, 2, 3, 5, 8, 13]})
    loss = mr.Loss.binary(positive="b", negative="a", miss="amount", false_alarm=1)
    model = mr.fit(dd.from_pandas(frame, 2), list("ababab"), "qda", loss=loss)
    assert model.features == ("x",)
    # The posteriors are equal at 5, so the costlier error decides.
    assert model.decide({"x": [5, 5], "amount": [0.5, 2]}).tolist() == ["a", "b"]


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


@pytest.mark.parametrize(("density", "kind"), [("qda", "text"), ("lda", "both"), ("naive", "gaps")])
def test_frames_with_text_and_gaps_give_the_local_results(client, density, kind):
    frame, y = mixed_rows(*KINDS[kind])
    if "site" in frame:
        frame.loc[:799, "site"] = None  # The first partition has no text to show.
    lazy, weights = dd.from_pandas(frame, 4), np.arange(len(y)) % 3
    model, expected = (mr.fit(rows, y, density, weights=weights) for rows in (lazy, frame))
    assert model.notices == expected.notices
    assert_allclose(model.posterior(lazy).compute(), expected.posterior(frame), atol=1e-9)
    with pytest.warns(mr.DataWarning, match="training rows"):
        found, local = mr.evaluate(model, lazy, y), mr.evaluate(expected, frame, y)
    assert_array_equal(found.confusion, local.confusion)
    assert found.overlap == pytest.approx(local.overlap, abs=0.1)


def test_arrays_with_codes_text_and_gaps_give_the_local_fit(client):
    frame, y = mixed_rows()
    cells = frame.to_numpy(object)
    codes = frame.assign(colour=frame["colour"].str.len(), site=0).to_numpy(float)[:, :4]
    for rows, options in [(cells, {}), (codes, {"categorical": [1]})]:
        lazy = da.from_array(rows, chunks=(700, 2))
        posterior = mr.fit(lazy, y, **options).posterior(lazy).compute()
        assert_allclose(posterior, mr.fit(rows, y, **options).posterior(rows), atol=1e-9)
    numbers = frame[list("abc")].to_numpy()
    found = mr.fisher(da.from_array(numbers, chunks=700), y)
    assert_allclose(found.directions, mr.fisher(numbers, y).directions)


@pytest.fixture
def parts(request, tmp_path, monkeypatch):
    """Three files, with one row that leave-one-out has to refit."""
    monkeypatch.setattr(evaluating, "STREAM_BYTES", 0)
    frame, y = mixed_rows(*KINDS.get(request.param, (False, False)))
    frame.loc[1_700, "a"] = 1e6 if request.param == "plain" else 1
    for i, rows in enumerate(np.split(np.arange(len(y)), [600, 2_200])):
        frame.assign(kind=y).iloc[rows].to_csv(tmp_path / f"part{i}.csv", index=False)
    mr.fit(frame[::50], y[::50], "knn").save(tmp_path / "other.json")
    return [tmp_path / "part*.csv", "--label", "kind"]


def with_and_without(client, *args):
    before = client.cluster.scheduler.n_tasks
    shared = run(*args, "--scheduler", client.scheduler.address)
    assert client.cluster.scheduler.n_tasks > before, shared.err
    local = run(*args)
    assert (shared.status, shared.err) == (0, local.err)
    return shared, local


@pytest.mark.parametrize("parts", ["plain", "both"], indirect=True)
def test_a_scheduler_changes_no_result(client, parts, tmp_path):
    own, other = tmp_path / "own.json", tmp_path / "other.json"
    shared, local = with_and_without(client, "fit", *parts, "-o", own)
    assert shared.out == local.out
    for model in (["--density", "naive"], [own, "--reject", 0.4], [other]):
        shared, local = with_and_without(client, "evaluate", *model, *parts, "--json")
        for key in ("method", "confusion", "training_errors", "wrong_rows", "influential_rows"):
            assert shared.json.get(key) == local.json.get(key)
    for options in ([own, parts[0], "--explain"], [other, parts[0], "--capacity", "bad=5%"]):
        shared, local = with_and_without(client, "decide", *options, "--flag-unusual", "--json")
        found, expected = (pd.DataFrame(result.json["rows"]) for result in (shared, local))
        pd.testing.assert_frame_equal(found, expected, rtol=1e-9)


@pytest.mark.parametrize("parts", ["both"], indirect=True)
def test_a_scheduler_says_what_it_does_not_do(client, parts, monkeypatch):
    args = [*parts, "--scheduler", client.scheduler.address]
    assert run("evaluate", *args, "--density", "knn").refused("cannot be distributed")
    assert run("fit", *args, "--time", "a").refused("cannot be distributed")
    with parts[0].with_name("part2.csv").open("a") as file:
        file.write("oops,red,1,1,east,bad\n")
    assert run("evaluate", *args).refused("part2.csv, line 802")
    monkeypatch.setattr(evaluating, "STREAM_BYTES", 2**25)
    small = run("evaluate", parts[0].with_name("part1.csv"), *args[1:], "--density", "naive")
    assert (small.status, "evaluated here" in small.err) == (0, True)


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
