"""Studies with costs by row, a capacity, reasons and drift."""

import csv
import html
import re

import numpy as np
import pytest
from commands import run
from scipy.optimize import brentq
from scipy.special import softmax
from scipy.stats import norm

import minrisk as mr
from minrisk.decision.tally import Tally
from minrisk.evaluation.evaluate import Evaluation
from minrisk.study.limits import Limits

LOSS = 'loss = { positive = "bad", miss = %s, false_alarm = 1 }\n'
BY_ROW, FIXED = LOSS % '"amount"', LOSS % 8
EQUAL = 'priors = "equal"\n'


def loans(seed, n):
    random = np.random.default_rng(seed)
    bad = random.random(n) < 0.25
    return random.normal(1.5 * bad), random.lognormal(1.5, 1, n), bad


TRAIN, NEW = loans(0, 300), loans(1, 200)


def save(path, x, amount, bad):
    rows = zip(x, amount, np.where(bad, "bad", "good"), strict=True)
    path.write_text("x,amount,label\n" + "".join(f"{a},{b},{c}\n" for a, b, c in rows))


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "train.csv", *TRAIN)
    save(tmp_path / "new.csv", *NEW)
    save(tmp_path / "moved.csv", 1000 * NEW[0], *NEW[1:])

    def solved(keys, *options, kind="decision", density='"qda"'):
        head = f'version = 1\nkind = "{kind}"\n[[part]]\ndata = "train.csv"\ndensity = {density}\n'
        ignored = "" if "amount" in keys else 'ignore = "amount"\n'
        (tmp_path / "study.toml").write_text(head + ignored + keys)
        return run("report", "study.toml", *(options or ["--json"]))

    return solved


def chance(at, x, bad, prior=None):
    prior = bad.mean() if prior is None else prior
    logs = [norm.logpdf(at, x[k].mean(), x[k].std(ddof=1)) for k in (bad, ~bad)]
    return softmax([logs[0] + np.log(prior), logs[1] + np.log(1 - prior)], axis=0)[0]


def held_chance(prior=None):
    x, _, bad = TRAIN
    return np.array([chance(v, np.delete(x, i), np.delete(bad, i), prior) for i, v in enumerate(x)])


def gain(p, miss):
    return p * miss - (1 - p)


def best(gains, places):
    return (gains > 0) & ((-gains).argsort().argsort() < places)


def costs(flagged, miss, bad):
    return np.where(bad, ~flagged * miss, flagged)


def page(path):
    return " ".join(html.unescape(re.sub("<.*?>", "", path.read_text("utf-8"), flags=re.S)).split())


def test_a_column_prices_held_out_and_test_rows(study):
    part = study(BY_ROW + 'test = "new.csv"').json["parts"][0]
    assert part["model"]["features"] == ["x"]
    assert not {"regions", "exact"} & part["minimum_risk"].keys()
    for key, p, (_, amount, bad) in [
        ("advice", held_chance(), TRAIN),
        ("test_advice", chance(NEW[0], TRAIN[0], TRAIN[2]), NEW),
    ]:
        advice = part[key]
        assert advice["cost"] == pytest.approx(costs(gain(p, amount) > 0, amount, bad).mean())
        assert advice["minimum_error_cost"] == pytest.approx(costs(p > 0.5, amount, bad).mean())
        always = {"good": (amount * bad).mean(), "bad": (~bad).mean()}
        assert advice["always"] == pytest.approx(always)


def test_a_constant_column_advises_as_its_number_does(study, tmp_path):
    save(tmp_path / "train.csv", TRAIN[0], np.full(300, 8), TRAIN[2])
    by_row, fixed = (study(k, density='["qda", "lda"]').json["parts"][0] for k in (BY_ROW, FIXED))
    assert by_row["choice"]["mean_loss"] == pytest.approx(fixed["choice"]["mean_loss"])
    assert by_row["advice"]["ranges"] == fixed["advice"]["ranges"]


@pytest.mark.parametrize(
    "limit", ['capacity = { bad = "10%" }', "capacity = { bad = 50 }\nvolume = 500"]
)
@pytest.mark.parametrize(("loss", "miss"), [(BY_ROW, TRAIN[1]), (FIXED, 8)], ids=["row", "fixed"])
def test_the_saving_and_its_baseline_keep_within_the_capacity(study, limit, loss, miss):
    part, bad = study(loss + limit, density='["qda"]').json["parts"][0], TRAIN[2]
    gains, advice, held = (
        gain(held_chance(), miss),
        part["advice"],
        part["minimum_risk"]["held_out"],
    )
    cost = costs(best(gains, 30), miss, bad).mean()
    blind = 0.1 * (~bad).mean() + 0.9 * (miss * bad).mean()
    assert [advice["cost"], held["mean_loss"]] == pytest.approx([cost, cost])
    assert [*advice["always"].values(), held["baseline"]["cost"]] == pytest.approx([blind, blind])
    assert sum(row["bad"] for row in advice["outcome_shares"]) == pytest.approx(0.1)
    assert advice["unlimited_cost"] == pytest.approx(costs(gains > 0, miss, bad).mean())
    assert part["capacity"][0]["next_place"] == pytest.approx(np.sort(gains)[-31])


def test_the_interval_within_a_capacity_covers_the_true_saving():
    loss = mr.Loss.binary(positive="bad", negative="good", miss=8, false_alarm=1)
    densities = {"bad": mr.Gaussian(1.5, var=1), "good": mr.Gaussian(0, var=1)}
    model = mr.BayesModel(densities, {"bad": 0.25, "good": 0.75})
    policy, limits = model.policy(loss), Limits.of({"bad": 0.2}, loss.actions, None)
    cut = brentq(lambda x: 0.25 * norm.sf(x - 1.5) + 0.75 * norm.sf(x) - 0.2, -5, 5)
    truth = 0.2 * 0.75 + 0.8 * 2 - 0.75 * norm.sf(cut) - 2 * norm.cdf(cut - 1.5)

    def covers(seed):
        x, _, bad = loans(seed, 300)
        scores = model.scores(x, np.where(bad, 0, 1))
        free = Evaluation.of(Tally.of(scores, policy), "test")
        low, high = limits.evaluation(free, scores, policy, None).baseline.saving_interval
        return low <= truth <= high

    assert 0.92 <= np.mean([covers(seed) for seed in range(300)]) <= 0.995


def test_a_share_is_of_items_in_the_stated_priors(study):
    advice = study(FIXED + EQUAL + "capacity = { bad = 0.2 }").json["parts"][0]["advice"]
    bad, order = TRAIN[2], (-held_chance(0.5)).argsort()
    weights = np.where(bad, 0.5 / bad.sum(), 0.5 / (~bad).sum())
    flagged = (weights[order].cumsum() <= 0.2)[order.argsort()]
    assert advice["cost"] == pytest.approx(weights @ costs(flagged, 8, bad))


@pytest.mark.parametrize("pasted", [False, True])
def test_rows_are_decided_within_the_capacity_and_explained(study, tmp_path, pasted):
    rows = f"'''{(tmp_path / 'new.csv').read_text()}'''" if pasted else '"new.csv"'
    keys = BY_ROW + f"rows = {rows}\ncapacity = {{ bad = 15 }}\nexplain = true"
    part = study(keys, "--json", "-o", "r.html").json["parts"][0]
    gains = gain(chance(NEW[0], TRAIN[0], TRAIN[2]), NEW[1])
    expected, listed = np.where(best(gains, 15), "bad", "good").tolist(), part["rows"]["listed"]
    table = list(csv.DictReader((tmp_path / "r-decisions.csv").read_text("utf-8-sig").splitlines()))
    assert [row["decision"] for row in table] == [row["minimum_risk"] for row in listed] == expected
    assert [row["reason_1"] for row in table] == ["".join(row["reasons"]) for row in listed]
    assert table[gains.argmax()]["reason_1"].startswith("x = ")
    assert [float(row["amount"]) for row in table] == pytest.approx(NEW[1])
    text = page(tmp_path / "r.html")
    assert "Decide bad for at most 7.5% of the items." in text
    assert f"one more place for bad would save about {np.sort(gains)[-16]:.3g} on 200 items" in text
    assert "costs the item's own amount" in text


@pytest.mark.parametrize("key", ["rows", "test"])
def test_drift_is_said_on_the_first_page(study, tmp_path, key):
    assert "drift" not in study(FIXED + f'{key} = "new.csv"').json["parts"][0]
    part = study(FIXED + f'{key} = "moved.csv"', "--json", "-o", "r.html").json["parts"][0]
    assert part["drift"][key]["columns"] == ["x"]
    first, rest = page(tmp_path / "r.html").split("Approved by")
    assert "differ from the past ones in x" in first
    assert "Column 'x'" in rest


def test_the_command_takes_a_column_as_a_cost(study):
    options = ["report", "train.csv", "--positive", "bad", "--miss", "amount", "--false-alarm", 1]
    options += ["--density", "qda", "--json"]
    assert run(*options).refused("--kind decision")
    advice = run(*options, "--kind", "decision").json["parts"][0]["advice"]
    assert advice == study(BY_ROW).json["parts"][0]["advice"]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (FIXED + "capacity = { bad = 5 }", "for how many items"),
        (FIXED + 'capacity = { bda = "5%" }', "bda"),
        (FIXED + "capacity = { bad = 0.5, good = 0.5 }", "every action"),
        ('capacity = { bad = "5%" }', "exactly one loss"),
        (FIXED + "explain = true", "needs rows"),
        (BY_ROW + "rows = [1, 2]", "list of numbers"),
        (LOSS % '"amounts"', "no column of"),
    ],
)
def test_refusals(study, keys, words):
    assert study(keys).refused(words)


def test_the_appendix_plots_the_capacity_and_draws_no_one_rule(study, tmp_path):
    keys = BY_ROW + 'features = ["x", "amount"]\nrows = "new.csv"\nexplain = true\n'
    keys += "capacity = { bad = 15 }"
    assert study(keys, "-o", "r.html", density='["qda", "lda"]').status == 0
    text = page(tmp_path / "r.html")
    assert "Cost against capacity" in text
    assert "strongest reasons" in text
    assert not re.search("Decision regions|Written out|Appendix: code", text)
