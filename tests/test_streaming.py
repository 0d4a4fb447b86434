import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from commands import run
from mixed import KINDS, mixed_rows
from numpy.testing import assert_allclose

import minrisk as mr
from minrisk.commands import evaluating
from minrisk.estimators import BayesClassifier
from minrisk.inputs import passes
from minrisk.io.tables import binary, chunks


@pytest.fixture(autouse=True)
def tiny_batches(monkeypatch, tmp_path):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 2**14)
    monkeypatch.setattr(binary, "BATCH_CELLS", 1)
    monkeypatch.setattr(evaluating, "STREAM_BYTES", 0)
    monkeypatch.setattr(passes, "HELD_BYTES", 2**13)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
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


def write_mixed(kind, n=3_000):
    frame, y = mixed_rows(*KINDS[kind], n)
    frame.assign(kind=y).to_csv("rows.csv", index=False)
    return frame, y


@pytest.mark.parametrize("density", ["qda", "lda", "naive", "nearest-mean"])
@pytest.mark.parametrize("kind", KINDS)
def test_text_and_gaps_give_the_fit_in_memory(density, kind, tmp_path):
    frame, y = write_mixed(kind)
    assert run("fit", "rows.csv", "--density", density, "-o", "m.json").status == 0
    model, expected = mr.load("m.json"), mr.fit(frame, y, density)
    assert_allclose(model.posterior(frame), expected.posterior(frame), atol=1e-9)
    assert set(expected.notices) <= set(model.notices)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.json", "rows.csv"]
    assert model.drift(frame).checked
    assert model.drift(frame).columns == []
    with pytest.warns(mr.DataWarning, match="training rows"):
        assert mr.evaluate(model, frame, y).overlap == pytest.approx(1, abs=0.01)


def test_text_alone_is_counted_under_its_commonest_spelling():
    colours = ["Red"] * 10 + ["red"] * 3_000 + ["blue", "red", "blue"] * 1_000
    pl.DataFrame({"colour": colours, "kind": ["a", "b"] * 3_005}).write_csv("rows.csv")
    assert run("fit", "rows.csv", "--smoothing", 0, "-o", "m.json").status == 0
    model = mr.load("m.json")
    assert model.schema.categories == {0: ("blue", "red")}
    assert_allclose(model.densities["a"].probabilities[0], [1_000 / 3_005, 2_005 / 3_005])


@pytest.mark.parametrize("density", ["qda", "lda", "naive"])
def test_partial_fit_meets_categories_in_any_order(density):
    frame, y = mixed_rows(gaps=False)
    frame.loc[500:999, "site"] = None
    stream = BayesClassifier(density).fit(frame[900:1_200], y[900:1_200])
    for part in (slice(500), slice(500, 900), slice(2_000, None), slice(1_200, 2_000)):
        stream.partial_fit(frame[part], y[part])
    expected = mr.fit(frame, y, density).posterior(frame)
    assert_allclose(stream.predict_proba(frame), expected, atol=1e-10)


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_streamed_folds_equal_refits_without_each_fold(kind, saved, monkeypatch):
    frame, y = write_mixed(kind)
    # Three rows in turn, whatever the batches: folds that the test can name.
    frame["a"] = frame["a"].fillna(0).round(3) + np.arange(len(y)) % 3 * 1e-4 + 100
    frame.assign(kind=y).to_csv("rows.csv", index=False)
    monkeypatch.setattr(
        "minrisk.evaluation.batch_folds.fold_numbers",
        lambda batch, folds, seed: np.rint(batch.X.column(0) * 1e4).astype(int) % 10,
    )
    run("fit", "rows.csv", "-o", "m.json")
    result = run("evaluate", *["m.json"] * saved, "rows.csv", "--folds", 3, "--json")
    assert "into memory" not in result.err
    decided, folds = y.copy(), np.arange(len(y)) % 3
    for held in (folds == fold for fold in range(3)):
        decided[held] = mr.fit(frame[~held], y[~held]).decide(frame[held])
    assert result.json["method"] == "k-fold"
    assert result.json["wrong_rows"] == (np.flatnonzero(decided != y)[:1_000] + 1).tolist()
    assert result.json["errors"] == (decided != y).sum()
    assert result.json["training_errors"] == (mr.fit(frame, y).decide(frame) != y).sum()


@pytest.mark.parametrize("kind", KINDS)
def test_the_folds_of_one_batch_are_those_in_memory(kind, monkeypatch):
    write_mixed(kind, 600)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 2**20)
    options = {"folds": 4, "seed": 3, "reject": 0.3, "prior_smoothing": 50, "density": "qda"}
    streamed, whole = (mr.commands.evaluate("rows.csv", stream=s, **options) for s in (True, False))
    assert streamed.assumption is None  # Only rows in memory get that check.
    assert streamed.confusion.tolist() == whole.confusion.tolist()
    assert_allclose(streamed.splits.losses, whole.splits.losses)
    assert streamed.calibration.log_loss == pytest.approx(whole.calibration.log_loss)


@pytest.mark.parametrize(("kind", "folds"), [("text", 10), ("gaps", 3)])
def test_evaluate_names_the_folds_that_it_chose(kind, folds):
    write_mixed(kind)
    with Path("rows.csv").open("a") as file:  # A class that one fold's model never sees.
        file.write("1,red,2,3,east,odd\n" if kind == "text" else "1,2,,odd\n")
    result = run("evaluate", "rows.csv", "--json")
    assert f"in {folds} folds" in result.err
    assert (result.json["method"], result.json["rows"]) == ("k-fold", 3_001)
    assert result.json["class_errors"][result.json["classes"].index("odd")] == 1


@pytest.mark.parametrize("command", ["fit", "evaluate"])
def test_text_and_gaps_keep_no_rows_in_memory(command, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 2**18)
    monkeypatch.setattr("minrisk.commands.records._MOST_READ_CELLS", 1)
    monkeypatch.setattr("minrisk.io.tables.datasets._KEPT_CELLS", 1)

    def peak(n):
        write_mixed("both", n)
        tracemalloc.start()
        assert run(command, "rows.csv", "--density", "naive").status == 0
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    peak(3_000)  # The imports.
    assert peak(75_000) < peak(30_000) + 45_000 * 8


def test_a_column_of_categories_may_be_empty():
    frame, y = mixed_rows(gaps=False, n=90)
    frame.assign(note=None, kind=y).to_csv("rows.csv", index=False)
    options = ["--categorical", "note", "--features", "1-6", "-o", "m.json"]
    assert run("fit", "rows.csv", *options).status == 0
    found = mr.load("m.json").posterior(frame.assign(note=None))
    assert_allclose(found, mr.fit(frame, y).posterior(frame), atol=1e-9)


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
