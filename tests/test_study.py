"""Study files, `minrisk init`, and the record that `minrisk report --json` prints."""

import re
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from commands import run
from pytest import approx
from scipy.optimize import brentq
from scipy.stats import norm

from minrisk import commands, lab, load
from minrisk.io import study_file
from minrisk.methods.auto import Auto

EVERY_KEY = Path(__file__).parent / "data" / "study-v1.toml"
LATER_KEYS = EVERY_KEY.with_name("study-later-keys.toml")
KNOWN = "gaussians.a = { mean = 0, var = 1 }\ngaussians.b = { mean = 2, var = 1 }\n"
TRAIN = lab.FOLDER / "fisher-train.csv"
DATA = f"data = '{TRAIN}'\n"
GIVEN = "likelihoods = { a = 0.2, b = 0.4 }\n"


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def report(part, head="version = 1"):
    Path("s.toml").write_text(f"{head}\n[[part]]\n{part}", "utf-8")
    return run("report", "s.toml", "--json")


def cuts(rule):
    return [region["low"] for region in rule["regions"][1:]]


def assert_cells(part):
    assert cuts(part["minimum_error"]) == approx([-4.012801793, -0.5205315407])
    assert cuts(part["minimum_risk"]) == approx([-4.115630261, -0.4177030720])
    assert part["minimum_risk"]["exact"]["risk"] == approx(0.02528625326)
    assert cuts(part["variants"][2]) == approx([-3.713519399, -0.8198139347])
    assert cuts(part["criteria"]["neyman_pearson"]) == approx([-3.702791439, -0.8305418941])
    # Every Bayes interval has the same centre; minimax widens it until the class risks are equal.
    sides = np.array([-1, 1])

    def gap(half):
        normal, abnormal = (
            np.ptp(d.cdf(-34 / 15 + half * sides)) for d in (norm(-2, 0.5), norm(2, 2))
        )
        return 4 * (1 - normal) - 2 * abnormal

    assert cuts(part["criteria"]["minimax"]) == approx(-34 / 15 + brentq(gap, 0, 5) * sides)


def assert_estimated(part):
    assert cuts(part["minimum_error"])[-1] == approx(0.753340, abs=1e-6)
    assert cuts(part["minimum_risk"])[-1] == approx(0.088166, abs=1e-6)


def assert_likelihoods(part):
    assert part["rows"]["listed"][0]["risk"] == approx([12 / 11, 9 / 11])


def assert_fisher(part):
    assert part["fisher"]["w"] == approx([-0.07984900, 0.20053312, -0.04780960])
    assert part["fisher"]["offset"] == approx(-0.76468412)
    assert part["fisher"]["decisions"] == list("12221")


LABS = {
    "cells": assert_cells,
    "estimated": assert_estimated,
    "likelihoods": assert_likelihoods,
    "fisher": assert_fisher,
}


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize("name", [*LABS, "lab"])
def test_templates_give_the_labs_values_from_another_folder(name, lang):
    assert run("init", name, "-o", "实验 1/study.toml", "--lang", lang).status == 0
    parts = run("report", "实验 1/study.toml", "--json").json["parts"]
    for part, key in zip(parts, LABS if name == "lab" else [name], strict=True):
        LABS[key](part)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_template_for_ones_own_data(lang):
    run("init", "data", "--lang", lang)
    assert run("report", "study.toml", "--json").refused("data.csv")
    shutil.copy(TRAIN, "data.csv")
    assert len(run("report", "study.toml", "--json").json["parts"][0]["comparison"]) == 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_files_saved_on_windows(encoding):
    run("init", "likelihoods", "--lang", "zh")
    path = Path("study.toml")
    path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    (part,) = run("report", path, "--json").json["parts"]
    assert part["model"]["classes"] == ["正常", "异常"]


def test_version_1_keeps_opening():
    shutil.copy(EVERY_KEY, "s.toml")
    Path("loss.csv").write_text("decision\\truth,normal,abnormal\nnormal,0,6\nabnormal,1,0\n")
    people = {
        "height": [160, 165, 158, 170, 175, 180, 172, 185],
        "weight": [50, 58, 52, 57, 70, 72, 63, 85],
        "remark": list("abcdefgh"),
        "sex": list("FFfFMMmM"),
    }
    pl.DataFrame(people).write_excel("people.xlsx")
    record = run("report", "s.toml", "--json").json
    known, plane, given, fitted = record["parts"]
    assert record["cover"]["date"] == "2027-01-02"
    assert len(known["variants"]) == 2 * 5
    assert cuts(known["variants"][4]) == approx([-3.713519399, -0.8198139347])
    assert known["rows"]["listed"][0]["posterior"][1] == approx(0.45449377)
    assert [row["minimum_error"] for row in plane["rows"]["listed"]] == ["a", "b"]
    assert given["rows"]["listed"][0]["posterior"] == approx([9 / 11, 2 / 11])
    assert fitted["model"]["classes"] == ["female", "male"]
    assert fitted["model"]["covariances"][0][0][0] == approx(np.var(people["height"][:4]))
    assert len(fitted["comparison"]) == 4


def test_the_later_keys_keep_opening():
    shutil.copy(LATER_KEYS, "s.toml")
    lines = [f"{i // 2};{i};{i % 3};{i % 5},{i};{'好坏'[i % 2]}" for i in range(40)]
    text = "\n".join(["lot;day;line;width;state", *lines, "20;40;1;-999;好"])
    Path("lots.csv").write_text(text, "gbk")
    lab.cell_model().save("model.json")
    part, *_ = commands.report("s.toml").parts
    sample = part.problem.sample
    assert part.model.features == ["line", "width"]
    assert list(sample.schema.categories) == [0]
    assert sample.X.array()[[1, -1], 1] == approx([1.1, np.nan], nan_ok=True)
    assert len(set(sample.groups)) == 21
    assert (part.evidence.method, part.evidence.rows) == ("later rows", 21)


@pytest.mark.parametrize(
    ("head", "more", "options", "asked"),
    [
        ("", "", [], "qda"),
        ("kind = 'decision'", "", [], "auto"),
        ("", "", ["--kind=decision"], "auto"),
        ("kind = 'decision'", "", ["--kind=lab"], "qda"),
        ("kind = 'decision'", "minimax = true", [], "qda"),
        ("kind = 'decision'", "options.shrinkage = 0.1", [], "qda"),
    ],
)
def test_costs_choose_auto_outside_the_lab(head, more, options, asked):
    loss = "loss = { positive = 2, miss = 9, false_alarm = 1 }"
    Path("s.toml").write_text(f"version = 1\n{head}\n[[part]]\n{DATA}{loss}\n{more}")
    assert run("report", "s.toml", *options, "-o", "m.json").status == 0
    assert load("m.json").training.asked == asked


@pytest.mark.parametrize(
    "options", ["", "--kind=decision", "--density=logistic --transform=normal"]
)
def test_the_saved_model_is_the_one_that_fit_makes(options):
    random = np.random.default_rng(0)
    bad = random.random(200) < 0.3
    x = np.exp(2 * random.normal(size=(2, 200)) + 2 * bad)
    columns = {"u": x[0], "v": x[1], "lot": np.arange(200) // 4}
    pl.DataFrame(columns | {"y": np.where(bad, "bad", "good")}).write_csv("d.csv")
    given = f"d.csv --label y --group lot --positive bad --miss 5 --false-alarm 1 {options}".split()
    assert run("report", *given, "-o", "reported.json").status == 0
    assert run("fit", *(o for o in given if "kind" not in o), "-o", "fitted.json").status == 0
    assert Path("reported.json").read_text() == Path("fitted.json").read_text()


def test_only_one_model_can_be_saved():
    run("init", "lab")
    assert run("report", "study.toml", "-o", "m.json").refused("one part")


def test_a_report_fits_auto_six_times(monkeypatch):
    sizes, fit = [], Auto.fit
    monkeypatch.setattr(Auto, "fit", lambda *given: sizes.append(len(given[1])) or fit(*given))
    commands.report(TRAIN, kind="decision", positive=2, miss=5, false_alarm=1)
    assert len(sizes) == 6
    assert sizes.count(72) == 1


def test_every_key_is_in_the_kept_file_and_in_the_manual():
    structs = [v for name, v in vars(study_file).items() if re.fullmatch("[A-Z].*Keys", name)]
    keys = {key for struct in structs for key in struct.__struct_fields__}
    manual = (Path(__file__).parents[1] / "docs" / "studies.md").read_text("utf-8")
    kept = EVERY_KEY.read_text("utf-8") + LATER_KEYS.read_text("utf-8")
    assert keys - set(re.findall(r"(\w+)(?: =|\.|\])", kept)) == set()
    assert keys - set(re.findall(r"`(\w+)`", manual)) == set()


@pytest.mark.parametrize("rows", ["[0.5, 1.5]", "'0.5 1.5'", "'0.5，1.5'", "'''\n0.5\n1.5\n'''"])
def test_pasted_rows(rows):
    listed = report(f"{KNOWN}rows = {rows}").json["parts"][0]["rows"]["listed"]
    assert [row["minimum_error"] for row in listed] == ["a", "b"]


@pytest.mark.parametrize(
    ("part", "words"),
    [
        (KNOWN + "prior = 'equal'", ["'prior'", "Did you mean 'priors'"]),
        (KNOWN + "priors = 'equl'", ["equal"]),
        (KNOWN + "priors = [{ a = 0.5, b = 0.5 }, { a = 0.5, c = 0.5 }]", ["'c'"]),
        (KNOWN + "loss = { mis = 1 }", ["'mis'", "'miss'"]),
        (KNOWN + "loss = { miss = true }", ["loss.miss", "must be a number"]),
        (KNOWN + "loss = { miss = 1 }", ["all three"]),
        (KNOWN + "positive = 'c'", ["positive", "'c'"]),
        (KNOWN + "kind = 'lab'", ["top of the file"]),
        (KNOWN + "density = 'lda'", ["density needs labelled rows"]),
        (KNOWN + "label = 'x'", ["label", "none is named"]),
        (KNOWN + 'rows = "data\\new.csv"', ["backslash"]),
        (KNOWN + "rows = [[1, 2], [3]]", ["part 1"]),
        (KNOWN + "rows = ''", ["rows is empty"]),
        (KNOWN + "false_alarm_rate = 5", ["false_alarm_rate"]),
        (KNOWN + "volume = 0", ["volume"]),
        (KNOWN + "time = 'day'", ["time needs labelled rows"]),
        (KNOWN + DATA, ["exactly one"]),
        (KNOWN.replace("var", "variance"), ["'variance'", "'var'"]),
        (KNOWN.replace("2, var = 1", "2, var = -1"), ["gaussians.b"]),
        (KNOWN + "title = “a”", ["ASCII"]),
        (GIVEN + "minimax = true", ["minimax", "likelihoods"]),
        (DATA + "density = 'qad'", ["'qad'", "'qda'"]),
        (DATA + "options = { shrinkge = 0.1 }", ["'shrinkage'"]),
        (DATA + "options = { priors = 1 }", ["options", "'priors'"]),
        (DATA + "options = { shrinkage = 'much' }", ["shrinkage"]),
        (DATA + "options = { bandwidth = 1 }", ["bandwidth"]),
        (DATA + "subsets = [['x11']]", ["subsets", "Did you mean 'x1'"]),
        (DATA + "subsets = [[0]]", ["subsets"]),
        (DATA + "fisher = { threshold = 'midpont' }", ["Did you mean 'midpoint'"]),
        (DATA + "density = 'logistic'\nminimax = true", ["need class densities"]),
        ("data = []", ["data is empty"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_faults_are_named(part, words):
    result = report(part)
    assert result.refused(*words), result.err


def test_versions():
    assert report(KNOWN + "novel = 1", "version = 2").refused("newer", "Upgrade")
    assert report(KNOWN, "version = 0").refused("version = 1")
    assert report(KNOWN, "").refused("'version' is missing")


def test_auto_compares_by_the_main_loss():
    loss = "loss = [{ miss = 9, false_alarm = 1 }, { miss = 2, false_alarm = 1 }]"
    assert report(f"{DATA}density = 'auto'\npositive = 2\n{loss}").status == 0
    (part,) = commands.report("s.toml").study.parts
    assert part.learners[0].loss.matrix(part.model.classes).max() == 9


def test_inputs_are_never_overwritten():
    Path("cells.csv").write_text("x\n1\n")
    assert run("init").refused("cells.csv", "Rename or remove", "--output")
    assert run("init", "fisher").status == 0
    assert run("init", "fisher").refused("exists already")
    assert run("init", "fisher", "-o", "other.toml").status == 0
    assert run("init", "-o", "study.txt").refused(".toml")
    shutil.copy(TRAIN, "r-decisions.csv")
    assert run("report", TRAIN, "--rows", "r-decisions.csv", "-o", "r.html").refused("an input")
    assert Path("r-decisions.csv").read_bytes() == TRAIN.read_bytes()


def test_a_report_straight_from_data():
    options = "--density LDA --ddof 0 --features x1,x2 --priors 1=0.6,2=0.4 --kind decision"
    options += " --positive 2 --miss 5 --false-alarm 1 --json"
    record = run("report", TRAIN, "--test", TRAIN, *options.split()).json
    model, rule = (record["parts"][0][key] for key in ("model", "minimum_risk"))
    X, y = lab.fisher_samples()
    assert (record["kind"], model["features"]) == ("decision", ["x1", "x2"])
    assert model["covariances"][0][0][0] == approx((X[y == 1, 0].var() + X[y == 2, 0].var()) / 2)
    assert rule["threshold"] == approx(5 * 0.4 / 0.6)
    assert np.sum(rule["test"]["confusion"]) == 72


@pytest.mark.parametrize(
    "option", ["--priors=equal", "--ddof=0", "--no-header", "--miss=0", "b.csv"]
)
def test_options_beside_a_study_are_refused(option):
    run("init", "likelihoods")
    assert run("report", "study.toml", option, "--json").refused("already describes")


@pytest.mark.parametrize("option", ["--bandwidth=1", "--neighbours=3", "--miss=2", "--positive=3"])
def test_options_without_effect_are_refused(option):
    assert run("report", TRAIN, option, "--json").refused(option[2:].partition("=")[0])
