"""Reading ahead and writing behind change nothing but the time."""

import threading
from contextvars import ContextVar, copy_context

import numpy as np
import polars as pl
import pytest

import minrisk as mr
from minrisk import commands, progress
from minrisk.io.tables import binary, chunks, datasets
from minrisk.io.tables.overlap import ahead, behind
from minrisk.io.tables.roles import ColumnSelection

MODEL = mr.BayesModel({"a": mr.Gaussian(0, var=1), "b": mr.Gaussian(2, var=1)}, features=["x"])


def failing_at(n):
    yield from range(n)
    raise KeyError(n)


def test_ahead_gives_every_batch_before_a_later_error():
    seen = []
    with pytest.raises(KeyError):
        seen.extend(ahead(failing_at(3)))
    assert seen == [0, 1, 2]


def test_ahead_reads_one_batch_further_and_leaves_no_thread():
    made, before = [], set(threading.enumerate())
    batches = ahead(made.append(i) or i for i in range(9))
    assert next(batches) == 0
    batches.close()
    assert made == [0, 1]
    assert set(threading.enumerate()) <= before


def test_other_threads_see_the_callers_settings():
    setting, seen = ContextVar("setting"), []
    setting.set("zh")
    behind(lambda batch: seen.append(batch + setting.get()), ahead(setting.get() for _ in "ab"))
    assert seen == ["zhzh", "zhzh"]


def test_behind_raises_the_error_of_the_earlier_batch():
    with pytest.raises(ZeroDivisionError):
        behind(lambda batch: 1 / batch, failing_at(1))


@pytest.fixture
def model_file(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 200)
    MODEL.save(path := tmp_path / "model.json")
    return path


def test_a_feature_that_was_bare_numbers_is_still_defused_later(tmp_path, model_file):
    (rows := tmp_path / "rows.csv").write_text("x\n" + "-1.5\n" * 100 + "-$2.5\n")
    commands.decide(model_file, rows, output=(out := tmp_path / "out.csv"))
    assert pl.read_csv(out, infer_schema=False)["x"].to_list() == ["-1.5"] * 100 + ["'-$2.5"]


def test_capacity_scores_each_row_once(tmp_path, model_file, monkeypatch):
    x = np.random.default_rng(0).normal(2, 1, 300)
    pl.DataFrame({"x": x}).write_csv(rows := tmp_path / "rows.csv")
    scored, scores = [], mr.BayesModel.scores
    monkeypatch.setattr(mr.BayesModel, "scores", lambda m, X: scored.append(len(X)) or scores(m, X))
    found = pl.DataFrame(commands.decide(model_file, rows, capacity={"b": 20}).rows)
    assert sum(scored) == 300
    assert np.array_equal(found["decision"] == "b", x >= np.sort(x)[-20])
    assert np.allclose(found["posterior_b"], 1 / (1 + np.exp(2 - 2 * x)))


def test_parquet_shows_the_progress_of_reading_and_of_writing(tmp_path, model_file, monkeypatch):
    monkeypatch.setattr(binary, "BATCH_CELLS", 1)
    pl.DataFrame({"x": np.linspace(-1, 3, 3_500)}).write_parquet(rows := tmp_path / "rows.parquet")
    bars, context = [], copy_context()

    def show(steps, total):
        bars.append((len(steps := list(steps)), total))
        return steps

    context.run(progress.display.set, show)
    context.run(commands.decide, model_file, rows, output=tmp_path / "out.parquet")
    assert bars == [(4, 4), (4, 4)]


@pytest.mark.parametrize("kept", [50, 10**6])
def test_a_second_pass_gives_each_row_once(tmp_path, monkeypatch, kept):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 200)
    monkeypatch.setattr(datasets, "_KEPT_CELLS", kept)
    x = np.random.default_rng(0).normal(size=300)
    pl.DataFrame({"x": x, "class": ["a", "b"] * 150}).write_csv(path := tmp_path / "rows.csv")
    files = datasets.TrainingFiles([path], ColumnSelection())
    for _ in range(2):
        assert np.array_equal(np.concatenate([b.columns[0] for b in files.batches()]), x)


def test_a_feature_of_durations_is_written_as_text(tmp_path, model_file):
    spans = pl.Series("x", [2_000]).cast(pl.Duration("ms"))
    spans.to_frame().write_parquet(rows := tmp_path / "rows.parquet")
    commands.decide(model_file, rows, output=(out := tmp_path / "out.csv"))
    assert pl.read_csv(out).row(0)[:2] == ("PT2S", "b")
