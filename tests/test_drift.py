import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from commands import run
from numpy.testing import assert_allclose

import minrisk as mr
from minrisk.decision.training import Baseline, Record
from minrisk.inputs.matrix import Encoded
from minrisk.inputs.sample import Sample
from minrisk.methods.statistics import ClassStatistics
from minrisk.monitoring.drift import DriftCheck, drift

pytestmark = pytest.mark.filterwarnings("ignore::minrisk.DataWarning")


def people(n, bad=0.2, seed=0):
    """Normal, skewed, gappy, discrete and text columns, which all differ by class."""
    random = np.random.default_rng(seed)
    y = (random.random(n) < bad).astype(int)
    gaps = random.random(n) < 0.1 + 0.2 * y
    return {
        "age": random.normal(50 - 10 * y, 14),
        "income": np.where(gaps, np.nan, random.lognormal(8 - y, 1)),
        "late": random.poisson(0.1 + y),
        "town": np.array(["Oslo", "Rome", "北京"])[random.binomial(2, 0.3 + 0.3 * y)],
    }, y


@pytest.fixture(scope="module")
def model():
    return mr.fit(*people(6000), "naive")


@pytest.mark.parametrize("trained", [100, 6000])
@pytest.mark.parametrize("bad", [0.2, 0.0, 0.9])
def test_the_same_classes_under_any_priors_raise_no_alarm(trained, bad):
    sizes, alarms = (1, 10, 200, 5000), []
    for seed in range(20):
        fitted = mr.fit(*people(trained, seed=seed), "naive")
        alarms.append([bool(drift(fitted, people(n, bad, 100 + seed)[0]).columns) for n in sizes])
    assert np.mean(alarms, axis=0).max() <= 0.05


def test_a_million_rows_show_no_trifles():
    random = np.random.default_rng(0)
    fitted = mr.fit(random.lognormal(size=(100_000, 2)), np.arange(100_000) % 2)
    assert drift(fitted, 1.01 * random.lognormal(size=(1_000_000, 2))).columns == []


@pytest.mark.parametrize(("n", "bad"), [(300, 0.2), (20_000, 0.2), (2000, 0.8)])
def test_a_shift_and_another_unit_are_named(model, n, bad):
    X, _ = people(n, bad, seed=1)
    found = drift(model, X | {"age": X["age"] + 15, "income": X["income"] / 1000})
    assert found.columns == ["age", "income"]
    assert [move.kind for move in found.moves] == ["values", "unit"]
    assert found.moves[1].factor == pytest.approx(0.001, rel=0.6)
    assert "'income' seems to be in another unit" in str(found)


def test_gaps_and_categories_are_named(model):
    X, _ = people(1000, seed=1)
    assert "100% of these rows have town = Rome" in str(drift(model, X | {"town": ["Rome"] * 1000}))
    for name, value in [("town", "Lima"), ("age", np.nan)]:
        (move,) = drift(model, X | {name: [value] * 1000}).moves
        assert (move.column, move.kind) == (name, "gaps")


def test_a_constant_column_may_move_either_way():
    X, y = people(500)
    fitted = mr.fit(X | {"rate": np.full(500, 5)}, y, "lda")
    found = [drift(fitted, X | {"rate": np.full(500, rate)}).columns for rate in (4, 5, 6)]
    assert found == [["rate"], [], ["rate"]]


def test_batches_give_the_drift_of_all_rows(model):
    X, _ = people(12_000, seed=1)
    X["age"][6000:] += 30
    rows = Encoded(model.schema.rows(X), model.schema)
    check = DriftCheck(model, model.policy())
    assert str(check.result()) == "No drift was found."
    for start in range(0, 12_000, 700):
        check.add(batch := rows[start : start + 700], np.zeros(len(batch), int))
    assert check.result() == drift(model, X)
    assert check.result().columns == ["age"]


def test_summaries_add_up_to_the_weighted_shares_of_all_rows():
    random = np.random.default_rng(0)
    X, y, w = random.poisson(3.0, (300, 2)), np.arange(300) // 100, random.integers(1, 4, 300)
    a, b = (Sample.of(X[rows], y[rows], w[rows]) for rows in (slice(150), slice(150, None)))
    first = ClassStatistics.of(a, "full").sketched(a)
    summary = (first + ClassStatistics.of(b, "full").sketched(b, first)).columns
    x = X[..., None]
    marks = np.concatenate([x < summary.edges, x <= summary.edges, np.isnan(x)], axis=2)
    assert_allclose(summary.shares, [np.average(marks[y == k], 0, w[y == k]) for k in range(3)])
    assert_allclose(summary.rows, np.bincount(y, w) ** 2 / np.bincount(y, w**2))


def test_a_file_holds_the_summary_and_no_training_value(tmp_path):
    X, y = people(200)
    mr.fit(X, y, "lda").save(path := tmp_path / "model.json")
    assert not any(repr(age) in path.read_text("utf-8") for age in X["age"].tolist())
    assert drift(mr.load(path), X | {"age": X["age"] * 12}).columns == ["age"]
    content = json.loads(path.read_text("utf-8"))
    del content["training"]["columns"]
    path.write_text(json.dumps(content))
    found = drift(mr.load(path), X)
    assert (found.checked, found.columns) == (False, [])
    assert "cannot be checked" in str(found)


def test_a_change_in_the_share_of_a_decision_is_reported(model):
    policy, (X, y) = model.policy(), people(6000, seed=2)
    confusion = np.bincount(2 * y + model.decide(X)).reshape(2, 2)
    measures = ("test", 6000, 0.95, 0.1, (0, 1), Baseline(0, 0.2, 0.1, (0, 1)))
    record = Record(*measures, policy.priors, policy.costs, confusion)
    known = mr.BayesModel.of(
        model.source, model.schema, policy, replace(model.training, record=record)
    )
    assert drift(known, people(3000, seed=3)[0]).decisions == {}
    found = drift(known, new := people(3000, 0.5, seed=3)[0])
    assert found.columns == []
    expected = model.decide(X).mean(), model.decide(new).mean()
    assert found.decisions[1] == pytest.approx(expected, abs=0.01)
    assert drift(known.with_priors("equal"), new).decisions == {}


def test_decide_reports_a_changed_share_of_decisions_and_a_moved_column(tmp_path):
    given = mr.BayesModel({"a": mr.Gaussian(10, var=1), "b": mr.Gaussian(13, var=1)})
    for name, prior, unit in [("train", 0.1, 1), ("more", 0.6, 1), ("other", 0.1, 1000)]:
        X, y = given.with_priors({"a": 1 - prior, "b": prior}).sample(600)
        pl.DataFrame({"u": X[:, 0] * unit, "label": y}).write_csv(tmp_path / f"{name}.csv")
    model = tmp_path / "model.json"
    mr.commands.fit(tmp_path / "train.csv", positive="b", miss=2, false_alarm=1, output=model)
    more, other = (run("decide", model, tmp_path / f, "--json") for f in ("more.csv", "other.csv"))
    assert (more.json["drift"], other.json["drift"]) == ([], ["u"])
    assert "The decision 'b' goes to" in more.err
