"""Groups, time and copies govern every split."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from commands import run

import minrisk as mr
from minrisk.inputs.sample import Sample
from minrisk.io import read_labelled
from minrisk.methods.copies import copy_groups
from minrisk.methods.folds import InnerFolds, splits

LOSS = mr.Loss.binary(positive=1, negative=0, miss=1, false_alarm=1)


def patients(count=80, visits=4):
    """Pure noise, in which a patient's visits look alike."""
    random = np.random.default_rng(0)
    X = np.repeat(random.normal(size=(count, 4)), visits, axis=0)
    X += 0.01 * random.normal(size=X.shape)
    return X, np.repeat(np.arange(count) % 2, visits), np.repeat(np.arange(count), visits)


def reversing(n=400):
    """The first column points to class 1, but in the last fifth of the rows to class 0."""
    random = np.random.default_rng(0)
    y, X = random.integers(2, size=n), random.normal(size=(n, 2))
    X[:, 0] += np.where(np.arange(n) < 0.8 * n, 4, -4) * (y - 0.5)
    return X, y


@pytest.mark.parametrize("share", [None, 0.3])
def test_no_split_parts_a_group(share):
    X, y, groups = patients()
    for split in splits(Sample.of(X, y, groups=groups), 5, 2, 0, share):
        assert not set(groups[split.train]) & set(groups[split.test])
        assert y[split.test].mean() == 0.5


def test_only_later_rows_are_tested_even_with_tied_times_and_groups():
    X, y, groups = patients()
    order = np.random.default_rng(0).integers(12, size=len(y))
    for split in InnerFolds.of(Sample.of(X, y, groups=groups, order=order), 1000).splits:
        assert order[split.train].max() < order[split.test].min()
        assert not set(groups[split.train]) & set(groups[split.test])


def test_groups_reach_the_outer_and_the_inner_splits():
    X, y, groups = patients()
    assert mr.cross_validate(X, y, "knn", neighbours=1).error < 0.05
    assert mr.cross_validate(X, y, "knn", neighbours=1, groups=groups).error > 0.35
    assert mr.fit(X, y, loss=LOSS).posterior(X).max(axis=1).mean() > 0.85
    assert mr.fit(X, y, loss=LOSS, groups=groups).posterior(X).max(axis=1).mean() < 0.7


def test_tripled_rows_do_not_make_noise_look_predictable():
    random = np.random.default_rng(0)
    X, y = np.tile(random.normal(size=(200, 3)), (3, 1)), np.tile(np.arange(200) % 2, 3)
    assert mr.compare(X, y, ["parzen", "knn"]).best.error > 0.42


@pytest.mark.parametrize("step", [1, 0.25])
def test_chance_ties_are_not_copies(step):
    random = np.random.default_rng(0)
    X = np.round(random.normal(size=(600, 2)) / step) * step
    assert copy_groups(Sample.of(X, np.arange(600) % 2)) is None


@pytest.mark.parametrize(
    "form", ["{0.year}/{0.month}/{0.day}", "{0.year}年{0.month}月{0.day}日", "{}"]
)
def test_time_in_a_file_equals_order_in_the_library(form, tmp_path):
    X, y = reversing()
    days = [form.format(date(2023, 1, 1) + timedelta(i)) for i in range(len(y))]
    frame = pl.DataFrame({"day": days, "a": X[:, 0], "b": X[:, 1], "label": y})
    frame.sample(fraction=1, shuffle=True, seed=0).write_csv(tmp_path / "rows.csv")
    found = run("evaluate", tmp_path / "rows.csv", "--time", "day", "--json").json
    assert (found["method"], found["rows"]) == ("later rows", 200)
    assert found["error"] == pytest.approx(mr.cross_validate(X, y, order=range(400)).error)
    assert found["error"] > 0.35 > 0.25 > mr.cross_validate(X, y).error


def test_a_group_column_is_no_feature(tmp_path):
    X, y, groups = patients()
    frame = pl.DataFrame(X).with_columns(patient=groups % 40 * 7, label=y)
    frame.write_csv(path := tmp_path / "rows.csv")
    assert read_labelled(path, group="patient").X.shape == X.shape
    options = ("--density", "knn", "--neighbours", "1", "--group", "patient", "--json")
    assert run("evaluate", path, *options).json["error"] > 0.35


@pytest.mark.parametrize(("cell", "cause"), [("03/04/2024", "2024-03-09"), ("", "is empty")])
def test_a_time_that_cannot_be_ordered_is_refused_with_its_line(cell, cause, tmp_path):
    rows = [f"{cell if i == 2 else f'2024-03-{i + 1}'},{i % 7}.5,{'ab'[i % 2]}" for i in range(20)]
    (path := tmp_path / "rows.csv").write_text("\n".join(["day,x,label", *rows]))
    with pytest.raises(mr.InputError, match=f"line 4.*{cause}"):
        read_labelled(path, time="day")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"groups": [1, 2]}, "one value per row"),
        ({"groups": [None, *"abcde"]}, "no value in row 1"),
        ({"groups": [1] * 6}, "too few rows, groups or times"),
        ({"order": list("abcdef")}, "not a date"),
    ],
)
def test_slips_are_named(given, cause):
    with pytest.raises(mr.InputError, match=cause):
        mr.cross_validate([1.0, 2, 3, 7, 8, 9], list("aaabbb"), **given)
