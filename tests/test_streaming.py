import tracemalloc

import numpy as np
import polars as pl
import pytest
from commands import run
from numpy.testing import assert_allclose

import minrisk as mr
from minrisk.commands import evaluating
from minrisk.io.tables import binary, chunks


@pytest.fixture(autouse=True)
def tiny_batches(monkeypatch, tmp_path):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 2**14)
    monkeypatch.setattr(binary, "BATCH_CELLS", 1)
    monkeypatch.setattr(evaluating, "STREAM_BYTES", 0)
    monkeypatch.chdir(tmp_path)


def rows(n=3_000):
    """Sorted by class, against the order of the names, so that most batches lack a class."""
    random = np.random.default_rng(5)
    y = np.repeat(["worn", "good", "bad"], n // 3)
    X = random.normal(size=(n, 3)) * np.where(y == "bad", 2, 1)[:, None] + (y == "good")[:, None]
    return X, y


def write(X, y, name):
    frame = pl.DataFrame(X, list("abc"), orient="row").with_columns(kind=y).fill_nan(None)
    frame.write_parquet(name) if name.endswith("parquet") else frame.write_csv(name)


@pytest.mark.parametrize("density", ["qda", "lda", "naive"])
@pytest.mark.parametrize("name", ["rows.csv", "rows.parquet"])
@pytest.mark.parametrize("gaps", [False, True])
def test_a_streamed_fit_equals_the_fit_in_memory(density, name, gaps):
    X, y = rows()
    if gaps:
        X[1_500::7, 1] = np.nan
    write(X, y, name)
    assert run("fit", name, "--density", density, "-o", "m.json").status == 0
    assert_allclose(mr.load("m.json").posterior(X), mr.fit(X, y, density).posterior(X), atol=1e-10)


def test_a_pattern_names_several_files():
    X, y = rows()
    for i in range(3):
        write(X[i::3], y[i::3], f"part {i}.csv")
    record = run("fit", "part *.csv", "--label", "kind", "--json").json
    assert_allclose(record["means"], [X[y == c].mean(axis=0) for c in record["classes"]])


@pytest.mark.parametrize("density", ["qda", "lda", "naive"])
@pytest.mark.parametrize("saved", [False, True])
def test_streamed_leave_one_out_equals_that_in_memory(density, saved):
    X, y = rows()
    X[1_700] *= 1e5  # Its update is unsafe, so it is refitted at the end.
    write(X, y, "rows.csv")
    run("fit", "rows.csv", "--density", density, "-o", "m.json")
    args = ["m.json", "rows.csv"] if saved else ["rows.csv", "--density", density]
    result = run("evaluate", *args, "--reject", 0.4, "--json")
    assert "into memory" not in result.err
    held = mr.leave_one_out(X, y, density)
    expected = held.evaluate(mr.Loss.zero_one(held.classes).with_reject(0.4))
    assert result.json["confusion"] == expected.confusion.tolist()
    P = held.model.posterior(X)
    wrong = (np.array(held.classes)[P.argmax(axis=1)] != y) & (P.max(axis=1) >= 0.6)
    assert result.json["training_errors"] == wrong.sum()
    assert result.json["training_error"] == pytest.approx(wrong.mean())
    assert result.json["wrong_rows"] == (held.wrong[:1_000] + 1).tolist()
    assert result.json["influential_rows"][0] == 1_701


def test_a_streamed_test_and_decisions_equal_those_in_memory():
    X, y = rows()
    model = mr.fit(dict(zip("abc", X[::2].T, strict=True)), y[::2])
    model.save("m.json")
    write(X, y, "rows.csv")
    record = run("evaluate", "m.json", "rows.csv", "--json").json
    assert record["overlap"] == pytest.approx(0.5, abs=0.1)
    assert record["confusion"] == mr.evaluate(model, X, y).confusion.tolist()
    for name, read in [("out.csv", pl.read_csv), ("out.parquet", pl.read_parquet)]:
        run("decide", "m.json", "rows.csv", "-o", name)
        assert read(name)["decision"].to_list() == model.decide(X).tolist()
        assert_allclose(read(name).select("a", "b", "c"), X)


def test_an_interrupted_run_leaves_no_file(monkeypatch, tmp_path):
    X, y = rows()
    write(X, y, "rows.csv")
    run("fit", "rows.csv", "-o", "m.json")
    calls, scores = iter(range(2)), mr.BayesModel.scores

    def interrupted(model, X):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return scores(model, X)

    monkeypatch.setattr(mr.BayesModel, "scores", interrupted)
    assert run("decide", "m.json", "rows.csv", "-o", "out.csv").status == 130
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.json", "rows.csv"]


@pytest.mark.parametrize("density", ["qda", "lda", "naive"])
def test_working_memory_does_not_grow_with_the_rows(density):
    def extra(n):
        random = np.random.default_rng(0)
        X, y = random.random((n, 16), dtype=np.float32), random.integers(4, size=n)
        tracemalloc.start()
        posterior = mr.fit(X, y, density).posterior(X)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak - posterior.nbytes

    assert extra(800_000) < extra(200_000) + 800_000 * 16
