"""Batches stay small whatever the file's row groups or the number of classes."""

import numpy as np
import polars as pl

import minrisk as mr
from minrisk.io.tables import binary
from minrisk.io.tables.queries import QueryFiles
from minrisk.io.tables.roles import ColumnSelection


def test_large_row_group_is_read_by_column(tmp_path, monkeypatch):
    monkeypatch.setattr(binary, "BATCH_CELLS", 1)
    monkeypatch.setattr(binary, "MAX_GROUP_BYTES", 0)
    frame = pl.DataFrame({"h": np.arange(4_500) + 0.5, "c": ["a", "b", None] * 1_500})
    frame.write_parquet(path := tmp_path / "rows.parquet")
    assert mr.io.read_table(path).frame.equals(frame)


def test_many_classes_shorten_the_batches(tmp_path):
    model = mr.BayesModel({k: mr.Gaussian(k, var=1) for k in range(200)})
    x = np.arange(20_000) + 0.5
    pl.DataFrame({"x1": x}).write_csv(path := tmp_path / "rows.csv")
    batches = list(QueryFiles([path], model, ColumnSelection()))
    assert max(len(batch.table) for batch in batches) * 200 < 10**6
    assert np.array_equal(np.concatenate([batch.X.array()[:, 0] for batch in batches]), x)
    assert [n for batch in batches for n in batch.table.lines] == list(range(2, 20_002))
