"""Cases in which two interfaces once disagreed, each against an independent answer."""

import re
import warnings
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import problems
import pytest
from commands import run
from numpy.testing import assert_allclose, assert_array_equal
from problems import decisions, draw, held_out_posterior, posterior, write_rows, write_study
from scipy.optimize import brentq, minimize_scalar
from scipy.stats import norm

import minrisk as mr

X, Y = draw(1, good=180, bad=120)
NEW_X, NEW_Y = draw(2, good=170, bad=130)
NEW_P = posterior(X, Y, NEW_X)
PLAIN = problems.zero_one(["bad", "good"])
COSTS = {"good": {"good": 0, "bad": 9}, "bad": {"good": 1, "bad": 0}}
COST_OPTIONS = ["--positive", "bad", "--miss", 9, "--false-alarm", 1]
SCRAP = {"pass": COSTS["good"], "scrap": COSTS["bad"]}
HELD_OUT = ("leave-one-out", "k-fold")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows("train.csv", X, Y)
    write_rows("new.csv", NEW_X, NEW_Y)


@pytest.fixture(params=["in memory", "streamed"])
def either_way(request):
    if request.param == "streamed":
        with problems.streaming():
            yield
    else:
        yield


def evaluated(train, test, *fit_options):
    """The JSON of `evaluate` on the rows `test`, for a model of the rows `train`."""
    write_rows("a.csv", *train)
    write_rows("b.csv", *test)
    assert run("fit", "a.csv", "--label", "kind", *fit_options, "-o", "model.json", "--json").json
    return run("evaluate", "model.json", "b.csv", "--json").json


def mean_loss(y, decided, costs):
    return problems.measures(y, decided, costs)["mean_loss"]


@pytest.mark.usefixtures("either_way")
class TestRowsSeenInTraining:
    y = np.repeat(["a", "b"], 200)

    def test_new_rows_with_gaps_and_equal_counts_are_a_test(self):
        def rows(seed, high):
            values = np.random.default_rng(seed).normal(size=(400, 2))
            values += 20 * (self.y == high)[:, None]
            values[::10, 0] = values[5::10, 1] = np.nan
            return pd.DataFrame(values, columns=["u", "v"]), self.y

        # The classes lie far apart and have changed places, so every decision is wrong.
        result = evaluated(rows(0, high="a"), rows(1, high="b"))
        assert (result["method"], result["error"]) == ("test", 1)

    def test_new_rows_of_text_with_equal_counts_are_a_test(self):
        colours = np.repeat(["red", "blue", "red", "blue"], [192, 8, 8, 192])
        result = evaluated(({"colour": colours}, self.y), ({"colour": colours[::-1]}, self.y))
        assert result["method"] == "test"
        assert result["error"] == pytest.approx(384 / 400)

    def test_rows_that_coincide_by_chance_are_no_overlap(self):
        def rows(seed):
            values = np.random.default_rng(seed).choice(["low", "middle", "high"], (400, 2))
            return pd.DataFrame(values, columns=["u", "v"]), self.y

        assert evaluated(rows(0), rows(1))["method"] == "test"

    @pytest.mark.parametrize(
        "change",
        [lambda X, y: (X, y), lambda X, y: (X[1:], y[1:]), lambda X, y: (X.round(3), y)],
        ids=["same", "less one", "rounded"],
    )
    def test_the_training_rows_are_held_out(self, change):
        noise = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 3)), columns=list("uvw"))
        nearest = ["--density", "knn", "--neighbours", 1]
        result = evaluated((noise, self.y), change(noise, self.y), *nearest)
        # No rule beats a coin on noise, but each row is its own nearest neighbour.
        assert result["error"] == pytest.approx(0.5, abs=0.1)
        assert result["method"] in HELD_OUT
        assert result["overlap"] > 0.85

    def test_the_training_rows_less_one_are_refitted(self):
        result = evaluated((X, Y), (X[1:], Y[1:]))
        assert result["method"] == "leave-one-out"
        decided = decisions(held_out_posterior(X[1:], Y[1:]), PLAIN)
        assert result["error"] == pytest.approx(np.mean(decided != Y[1:]))

    def test_a_partial_overlap_is_measured_and_is_no_test(self):
        (X, y), (new_X, new_y) = (draw(seed, good=600, bad=400) for seed in (3, 4))
        half = pd.concat([X[::2], new_X[::2]]), np.concatenate([y[::2], new_y[::2]])
        result = evaluated((X, y), half)
        assert result["method"] == "overlapping"
        assert result["overlap"] == pytest.approx(0.5, abs=0.2)


def test_a_report_says_that_its_test_rows_are_the_training_rows():
    result = run("report", "train.csv", "--test", "train.csv", "--density", "qda", "--json")
    record = result.json["parts"][0]["minimum_error"]["test"]
    assert record["method"] == "overlapping"
    assert record["overlap"] > 0.85
    honest = run("report", "train.csv", "--test", "new.csv", "--density", "qda", "--json")
    assert honest.json["parts"][0]["minimum_error"]["test"]["method"] == "test"
    said = set(result.err.splitlines()) - set(honest.err.splitlines())
    assert re.search("overlap|training", " ".join(said))


def test_the_library_warns_of_training_rows_and_not_of_new_ones():
    model = mr.fit(X, Y)
    with pytest.warns(mr.DataWarning):
        result = mr.evaluate(model, X, Y)
    assert result.overlap > 0.85
    with warnings.catch_warnings(action="error", category=mr.DataWarning):
        mr.evaluate(model, NEW_X, NEW_Y)


class TestRowsReadInPython:
    def test_their_columns_are_matched_by_name(self):
        write_rows("turned.csv", NEW_X[list("wuv")], NEW_Y)
        rows, model = mr.io.read_labelled("turned.csv"), mr.fit(X, Y)
        error = np.mean(decisions(NEW_P, PLAIN) != NEW_Y)
        assert mr.evaluate(model, rows.X, rows.y).error == pytest.approx(error)
        assert_allclose(model.posterior(rows.X), NEW_P, atol=1e-9)

    def test_they_have_a_shape(self):
        rows = mr.io.read_labelled("new.csv")
        assert (rows.X.shape, rows.y.shape) == ((300, 3), (300,))

    def test_a_mask_of_labels_picks_rows(self):
        rows = mr.io.read_labelled("new.csv")
        assert_array_equal(rows.y == "bad", NEW_Y == "bad")
        assert_allclose(np.asarray(rows.X[rows.y == "bad"]), NEW_X[NEW_Y == "bad"])


class TestStreamedTrainingError:
    """It is that of the minimum-risk rule, which the held-out error beside it describes."""

    error = np.mean(decisions(posterior(X, Y, X), COSTS) != Y)

    def test_on_the_command_line(self, either_way):
        result = run("evaluate", "train.csv", *COST_OPTIONS, "--density", "qda", "--json").json
        assert result["training_error"] == pytest.approx(self.error)

    def test_in_python(self):
        from minrisk.commands import evaluate

        options = {"positive": "bad", "miss": 9, "false_alarm": 1, "density": "qda"}
        result = evaluate("train.csv", **options, stream=True)
        assert result.training_error == pytest.approx(self.error)
        held_out = decisions(held_out_posterior(X, Y), COSTS)
        assert result.mean_loss == pytest.approx(mean_loss(Y, held_out, COSTS))


@pytest.mark.parametrize("order", ["reject good bad", "good reject bad", "good bad reject"])
def test_the_reported_share_of_rejects_does_not_depend_on_their_place(order):
    table = PLAIN | {"reject": {"good": 0.3, "bad": 0.3}}
    costs = {action: table[action] for action in order.split()}
    write_study("study.toml", data="train.csv", loss={"decide": costs}, fisher=False)
    result = run("report", "study.toml", "-o", "report.html")
    assert result.status == 0, result.err
    share = re.search(r"rejects\s+([\d.]+)%", Path("report.html").read_text(encoding="utf-8"))
    rejected = decisions(held_out_posterior(X, Y), costs) == "reject"
    assert float(share[1]) == pytest.approx(100 * rejected.mean(), abs=0.06)


@pytest.mark.parametrize(
    "costs", [{"pass": PLAIN["good"], "scrap": PLAIN["bad"]}, SCRAP], ids=["even", "uneven"]
)
def test_a_row_flips_when_its_action_does_not_suit_its_most_probable_class(costs):
    suited = np.where(decisions(NEW_P, PLAIN) == "good", "pass", "scrap")
    flips = np.flatnonzero(decisions(NEW_P, costs) != suited)
    write_study("study.toml", data="train.csv", rows="new.csv", loss={"decide": costs})
    rows = run("report", "study.toml", "--json").json["parts"][0]["rows"]
    assert [row["row"] - 1 for row in rows["flips"]] == flips.tolist()
    assert_array_equal(mr.fit(X, Y).compare(NEW_X, mr.Loss(decide=costs)).rows, flips)


class TestALossIsKept:
    loss = mr.Loss(decide=COSTS)

    @pytest.mark.parametrize("density", ["qda", "lda", "naive"])
    def test_by_a_model_and_its_file(self, density):
        decided = decisions(posterior(X, Y, NEW_X, density), COSTS)
        fitted = mr.fit(X, Y, density, loss=self.loss)
        fitted.save("model.json")
        for model in (fitted, mr.load("model.json")):
            assert_array_equal(model.decide(NEW_X), decided)
            assert_array_equal(model.loss.matrix(["good", "bad"]), [[0, 9], [1, 0]])
            cost = mr.evaluate(model, NEW_X, NEW_Y).mean_loss
            assert cost == pytest.approx(mean_loss(NEW_Y, decided, COSTS))

    def test_by_leave_one_out(self):
        decided = decisions(held_out_posterior(X, Y), COSTS)
        result = mr.leave_one_out(X, Y, "qda", loss=self.loss)
        assert_array_equal(result.decide(), decided)
        assert result.evaluate().mean_loss == pytest.approx(mean_loss(Y, decided, COSTS))

    def test_by_the_minimax_rule_of_a_study(self):
        gaussians = {"good": {"mean": 0, "sd": 1}, "bad": {"mean": 2, "sd": 1}}
        write_study("study.toml", gaussians=gaussians, loss={"decide": COSTS}, minimax=True)
        rule = run("report", "study.toml", "--json").json["parts"][0]["criteria"]["minimax"]
        # At the minimax boundary both classes have the same risk.
        cut = brentq(lambda x: norm.sf(x) - 9 * norm.cdf(x - 2), -5, 5)
        assert rule["regions"][0]["high"] == pytest.approx(cut, abs=1e-6)
        assert rule["class_errors"] == pytest.approx([norm.sf(cut), norm.cdf(cut - 2)], abs=1e-6)


@pytest.mark.usefixtures("either_way")
class TestATunedThreshold:
    def test_decides_while_the_costs_given_set_the_price(self):
        mr.fit(X, Y).with_threshold(1.0, positive="bad").save("tuned.json")
        decided = np.where(np.log(NEW_P[:, 0] / NEW_P[:, 1]) > 1, "bad", "good")
        result = run("evaluate", "tuned.json", "new.csv", *COST_OPTIONS, "--json").json
        assert result["error"] == pytest.approx(np.mean(decided != NEW_Y))
        assert result["mean_loss"] == pytest.approx(mean_loss(NEW_Y, decided, COSTS))

    def test_is_priced_by_the_costs_that_it_was_tuned_for(self):
        tuning = ["--density", "qda", *COST_OPTIONS, "-o", "tuned.json", "--json"]
        cut = run("roc", "train.csv", *tuning).json["point"]["threshold"]
        decided = np.where(np.log(NEW_P[:, 0] / NEW_P[:, 1]) > cut, "bad", "good")
        assert (decided != decisions(NEW_P, COSTS)).any(), "The two rules must differ."
        rows = run("decide", "tuned.json", "new.csv").rows
        assert [row["decision"] for row in rows] == decided.tolist()
        result = run("evaluate", "tuned.json", "new.csv", "--json").json
        assert result["mean_loss"] == pytest.approx(mean_loss(NEW_Y, decided, COSTS))
        assert "Mean loss" in run("evaluate", "tuned.json", "new.csv").out

    def test_has_no_mean_loss_without_any_costs(self):
        mr.fit(X, Y).with_threshold(1.0, positive="bad").save("tuned.json")
        printed = run("evaluate", "tuned.json", "new.csv").out
        assert "Error rate" in printed
        assert "Mean loss" not in printed


class TestDask:
    @pytest.fixture(params=["array", "frame"])
    def lazy(self, request):
        with dask.config.set(scheduler="synchronous"):
            if request.param == "array":
                yield da.from_array(NEW_X.to_numpy(), chunks=(70, 3)), da.from_array(NEW_Y, 70)
            else:
                frame = dd.from_pandas(NEW_X.assign(kind=NEW_Y), npartitions=4)
                yield frame[list("wuv")], frame["kind"]

    def test_evaluate(self, lazy):
        result = mr.evaluate(mr.fit(X, Y), *lazy, mr.Loss(decide=COSTS))
        expected = problems.measures(NEW_Y, decisions(NEW_P, COSTS), COSTS)
        table = [[expected["confusion"][c, a] for a in result.actions] for c in result.classes]
        assert_array_equal(result.confusion, table)
        assert result.mean_loss == pytest.approx(expected["mean_loss"])

    def test_estimate_priors(self, lazy):
        likelihoods = posterior(X, Y, NEW_X, priors={"bad": 0.5, "good": 0.5})
        best = minimize_scalar(lambda p: -np.log(likelihoods @ [p, 1 - p]).sum(), bounds=(0, 1)).x
        model = mr.fit(X, Y)
        estimate = mr.estimate_priors(model, lazy[0])
        assert_allclose(estimate.priors, [best, 1 - best], atol=1e-4)
        assert_allclose(estimate.interval, mr.estimate_priors(model, NEW_X).interval, atol=1e-7)

    def test_flips_are_found_where_the_rows_lie(self, lazy):
        sizes = []

        def noting_sizes(graph, keys, **options):
            result = dask.get(graph, keys, **options)
            sizes.append(numbers_in(result))
            return result

        def numbers_in(value):
            if isinstance(value, list | tuple):
                return sum(map(numbers_in, value))
            return np.size(value)

        with dask.config.set(scheduler=noting_sizes):
            comparison = mr.fit(X, Y).compare(lazy[0], mr.Loss(decide=COSTS))
        flips = np.flatnonzero(decisions(NEW_P, COSTS) != decisions(NEW_P, PLAIN))
        assert_array_equal(comparison.rows, flips)
        assert comparison.total == len(NEW_X)
        # Only the flips come back: a row, an old action and a new one for each.
        assert sum(sizes) < 3 * len(flips) + 50 < 2 * len(NEW_X)

    def test_a_comparison_of_densities_is_refused_by_name(self, lazy):
        with pytest.raises(mr.InputError, match="Dask"):
            mr.compare(*lazy, ["lda", "qda"])


@pytest.mark.parametrize(
    ("typed", "columns"), [("450", [0]), ("450,650", [0, 2]), ("2", [1]), ("2-3", [1, 2])]
)
def test_subset_takes_names_and_positions_as_features_does(typed, columns):
    bands = ["450", "550", "650"]
    write_rows("bands.csv", X.set_axis(bands, axis=1), Y)
    command = ["evaluate", "bands.csv", "--header", "--label", "kind", "--density", "lda", "--json"]
    error = np.mean(decisions(held_out_posterior(X.iloc[:, columns], Y, "lda"), PLAIN) != Y)
    assert run(*command, "--features", typed).json["error"] == pytest.approx(error)
    (candidate,) = run(*command, "--subset", typed).json["comparison"]
    assert candidate["features"] == [bands[j] for j in columns]
    assert candidate["error"] == pytest.approx(error)
