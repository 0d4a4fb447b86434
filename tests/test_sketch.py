"""The row sketch finds shared rows, ignores chance, and hides single rows."""

import json
import pickle
from dataclasses import asdict
from functools import reduce
from operator import add

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import minrisk as mr
from minrisk.numerics.sketch import RowAngles, RowSketch

POPULATIONS = {
    "normal": lambda rng, n: rng.normal(size=(n, 4)),
    "one column": lambda rng, n: rng.normal(size=(n, 1)).astype(np.float32),
    "wide": lambda rng, n: rng.normal(size=(n, 300)),
    "gaps": lambda rng, n: np.where(rng.random((n, 4)) < 0.3, np.nan, rng.normal(size=(n, 4))),
    "categories": lambda rng, n: rng.integers(0, 3, (n, 3)),
    "heavy tails": lambda rng, n: rng.standard_cauchy((n, 3)),
    "redundant": lambda rng, n: rng.normal(size=(n, 1)) * [1, -1, 0] + 5,
}
TIED = {
    "yes or no": lambda rng, n: rng.integers(0, 2, (n, 1)),
    "ratings": lambda rng, n: rng.binomial(4, 0.7, (n, 1)),
    "rare flags": lambda rng, n: (rng.random((n, 6)) < 2 / n).astype(int),
    "duplicates": lambda rng, n: rng.normal(size=(n, 2)) * (rng.random((n, 1)) < 0.2),
    "constant": lambda rng, n: np.ones((n, 2)),
}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def halves(n):
    return (np.arange(n) % 2).astype(np.uint8)


def overlap(sketch, X, y):
    return RowAngles.of(X, y, len(sketch.rows), sketch.units).overlap(sketch)


def sketch_of(X, y, classes):
    return RowAngles.of(X, y, classes).sketch()


@pytest.mark.parametrize("n", [30, 150, 2000])
@pytest.mark.parametrize("name", POPULATIONS)
def test_the_training_rows_are_found_shuffled_less_one_or_rounded(rng, name, n):
    X, y = POPULATIONS[name](rng, n), halves(n)
    sketch, order = sketch_of(X, y, 2), rng.permutation(n)
    assert overlap(sketch, X[order], y[order]) == pytest.approx(1, abs=1e-3)
    assert overlap(sketch, X[1:], y[1:]) > 0.9
    assert overlap(sketch, X.round(2), y) > 0.8


@pytest.mark.parametrize("d", [1, 3])
def test_a_million_rounded_rows_are_found_and_a_million_new_ones_are_not(rng, d):
    X, y = rng.normal(size=(10**6, d)), halves(10**6)
    sketch = sketch_of(X, y, 2)
    assert overlap(sketch, X.round(2), y) > 0.7
    assert overlap(sketch, rng.normal(size=X.shape), y) == 0


def test_a_partial_overlap_is_measured(rng):
    X, y = rng.normal(size=(3000, 4)), halves(2000)
    sketch = sketch_of(X[:2000], y, 2)
    assert overlap(sketch, X[1000:], y) == pytest.approx(0.5, abs=0.12)
    assert overlap(sketch, X[:1000], y[:1000]) > 0.85
    assert overlap(sketch, X[:2000:2], y[::2]) > 0.99
    assert overlap(sketch, X, halves(3000)) == pytest.approx(2 / 3, abs=0.07)


@pytest.mark.parametrize("draw", (POPULATIONS | TIED).values(), ids=POPULATIONS | TIED)
def test_independent_samples_with_equal_class_counts_do_not_overlap(rng, draw):
    found = [
        overlap(sketch_of(draw(rng, n), halves(n), 2), draw(rng, n), halves(n)) > 0
        for n in [12, 20, 60] * 50
    ]
    assert sum(found) <= 1


@pytest.mark.parametrize("name", ["normal", "gaps", "categories"])
def test_other_labels_shares_or_places_are_no_overlap(rng, name):
    X, new = POPULATIONS[name](rng, 400), POPULATIONS[name](rng, 400)
    y = halves(400)
    sketch = sketch_of(X, y, 2)
    assert overlap(sketch, X, 1 - y) == 0
    assert overlap(sketch, new + 1, y) == 0
    assert overlap(sketch, new, (np.arange(400) < 40).astype(int)) == 0


def test_units_and_offsets_do_not_matter(rng):
    X, y = rng.normal(size=(1500, 3)), halves(1000)
    units, offsets = np.array([1e-30, 1, 1e30]), np.array([0, 1e8, 0])
    sketch = sketch_of(X[:1000] * units + offsets, y, 2)
    assert overlap(sketch, X[500:].round(2) * units + offsets, y) == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("first", [1, 5, 1000])
@pytest.mark.parametrize("by", ["class", "value"])
def test_batches_of_a_sorted_file_add_up(rng, by, first):
    X, y = rng.normal(size=(6000, 3)), halves(6000)
    order = (y if by == "class" else X[:, 0]).argsort()
    batches = np.split(order, [first, 3000, 3000, 5998])
    units = RowAngles.of(X[batches[0]], y[batches[0]], 2).units
    probe = reduce(add, [RowAngles.of(X[at], y[at], 2, units) for at in batches])
    sketch = probe.sketch()
    assert probe.overlap(sketch) == overlap(sketch, X, y) > 0.99
    assert overlap(sketch, X.round(2), y) > 0.5
    assert overlap(sketch, rng.normal(size=X.shape), y) == 0


def test_classes_can_be_reordered_and_added(rng):
    X, y = rng.normal(size=(300, 2)), halves(300)
    sketch = RowAngles.of(X[:200], y[:200], 2).take(np.array([1, -1, 0])).sketch()
    codes = np.r_[2 - 2 * y[:200], np.ones(100, dtype=int)]
    assert sketch.rows.tolist() == [100, 0, 100]
    assert overlap(sketch, X, codes) == pytest.approx(2 / 3, abs=1e-3)


@pytest.mark.parametrize(("d", "classes"), [(3, 3), (2000, 2), (5, 50)])
def test_a_sketch_is_a_few_kilobytes_of_json(rng, d, classes):
    X, y = rng.normal(size=(1500, d)), np.arange(1500) % classes
    fields = asdict(sketch_of(X, y, classes))
    text = json.dumps({name: values.tolist() for name, values in fields.items()}, allow_nan=False)
    loaded = RowSketch(**{name: np.array(values) for name, values in json.loads(text).items()})
    assert len(text) < 8000
    assert overlap(loaded, X, y) > 0.99


def test_a_lone_row_leaves_only_its_magnitude():
    sketch = sketch_of(np.array([[171.5, 63.2]]), halves(1), 2)
    assert sketch.units.tolist() == [256, 64]
    assert not sketch.sums.any()


def test_copies_of_one_row_earn_no_more_sums(rng):
    X = np.r_[np.zeros((1000, 2)), rng.normal(size=(10, 2))]
    assert np.count_nonzero(sketch_of(X, np.zeros(1010, dtype=int), 1).sums) <= 4


@pytest.mark.parametrize(("n", "most"), [(12, 0.7), (150, 0.7), (2000, 0.6)])
def test_one_row_cannot_be_told_from_the_sketch(rng, n, most):
    # The sums are nearly uncorrelated and normal, so the likelihood ratio of a row is its
    # terms' product with them. For w sums its AUC is Φ(√(w / 2n)): 0.66 at one for three rows.
    member, one_class, areas = np.arange(2 * n) < n, np.zeros(2 * n, dtype=int), []
    for _ in range(1 + 3000 // n):
        X = rng.normal(size=(2 * n, 4))
        sketch = sketch_of(X[member], one_class[member], 1)
        angles = [RowAngles.of(row[None], one_class[:1], 1, sketch.units).bins[0] for row in X]
        terms = np.fft.rfft(angles).view(float)[:, 2 : 2 + sketch.sums.size]
        areas.append(roc_auc_score(member, terms @ sketch.sums[0]))
    assert 0.52 < np.mean(areas) < most


def test_a_sketch_that_waits_is_of_the_rows_as_they_were_and_pickles_none():
    X, y = np.random.default_rng(0).normal(size=(200, 3)), np.arange(200) % 2
    model, rows = mr.fit(X, y), X.copy()
    X[:] = 0
    kept = pickle.dumps(model)
    assert rows[0, 0].tobytes() not in kept
    for each in (model, pickle.loads(kept)):
        assert mr.evaluate(each, rows, y).overlap > 0.9
        assert each.drift(rows).columns == []
