import shutil

import pytest
from commands import run
from pytest import approx

from minrisk import lab
from minrisk.cli import COMMANDS

KNOWN = ["--gaussian", "normal:mean=-2,var=0.25", "--gaussian", "abnormal:mean=2,sd=2"]
PRIORS = ["--priors", "normal=0.9,abnormal=0.1"]


def costs(miss, false_alarm):
    return ["--positive", "abnormal", "--miss", miss, "--false-alarm", false_alarm]


@pytest.fixture(autouse=True)
def lab_folder(tmp_path, monkeypatch):
    for file in lab.FOLDER.glob("*.csv"):
        shutil.copy(file, tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example(name):
    assert f"  minrisk {name}" in run(name, "--help").out


def test_typed_densities_decide_the_lab():
    rows = run("decide", "cells.csv", *KNOWN, *PRIORS, *costs(2, 4)).rows
    assert (
        "".join(str(int(r["decision"] == "abnormal")) for r in rows) == "000000000000010111000001"
    )
    posteriors, risks = ["posterior_normal", "posterior_abnormal"], ["risk_normal", "risk_abnormal"]
    assert list(rows[0]) == ["x", "decision", *posteriors, *risks]
    assert float(rows[0]["posterior_abnormal"]) == approx(0.45449377)


def test_typed_values_and_reject():
    rows = run("decide", *KNOWN, *PRIORS, "--values", "-2, -0.5 3", "--reject", 0.2).rows
    assert [row["decision"] for row in rows] == ["normal", "reject", "abnormal"]


def test_without_rows_the_rule_is_shown():
    rule = run("decide", *KNOWN, *PRIORS, *costs(2, 4), "--json").json["rule"]
    assert rule["regions"][1] == approx(
        {"low": -4.115630261, "high": -0.417703072, "action": "normal"}
    )
    assert rule["exact"]["risk"] == approx(0.02528625326)
    assert "(-4.11563, -0.417703)" in run("decide", *KNOWN, *PRIORS, *costs(2, 4)).out


def test_likelihoods():
    [row] = run("decide", "--likelihoods", "normal=0.2,abnormal=0.4", *PRIORS, *costs(6, 1)).rows
    assert (row["decision"], float(row["risk_normal"])) == ("abnormal", approx(12 / 11))


def test_fit_then_decide():
    fitted = run("fit", "cells-labelled.csv", *PRIORS, "-o", "m.json", "--json").json
    assert (fitted["classes"], fitted["counts"]) == (["abnormal", "normal"], [9, 26])
    rows = run("decide", "m.json", "--values", "0.7533 0.7534").rows
    assert [row["decision"] for row in rows] == ["normal", "abnormal"]


def test_fisher_and_its_saved_rule():
    query = ["--rows", "fisher-query.csv", "--priors", "1=0.6,2=0.4"]
    record = run("fisher", "fisher-train.csv", *query, "-o", "f.json", "--json").json
    assert record["w"] == approx([-0.07984900, 0.20053312, -0.04780960])
    assert record["offsets"]["bayes"] == approx(-0.76468412)
    saved = [row["decision"] for row in run("decide", "f.json", "fisher-query.csv").rows]
    assert record["decisions"] == saved == list("12221")


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["fit", "absent.csv"], "absent.csv"),
        (["fit", "cells-labelled.csv", "-o", "cells-labelled.csv"], "also an input"),
        (["fit", "cells-labelled.csv", "--density", "lad"], "Did you mean 'lda'"),
        (["fit", "cells-labelled.csv", "--priors", "0.9,0.1"], "name=value"),
        (["fit", "cells-labelled.csv", "--priors", "normal=0.9,abnormal=0.2"], "sum to 1"),
        (["decide", "cells.csv", "cells.csv"], "not a minrisk model"),
        (["decide", *KNOWN, "--miss", 2], "all three"),
        (["decide", *KNOWN[:2], "--gaussian", "b:mean=1"], "exactly one"),
    ],
)
def test_bad_input_is_explained(args, cause):
    assert run(*args).refused(cause)


@pytest.mark.parametrize("command", ["fit", "fisher"])
@pytest.mark.parametrize("name", ["cells.csv", "MALE.TXT"])
def test_a_model_never_replaces_data(command, name, tmp_path):
    (tmp_path / name).write_text("1\n2\n")
    assert run(command, "cells-labelled.csv", "-o", name).refused(name, "model.json")
    assert (tmp_path / name).read_text() == "1\n2\n"


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("fit m.json", "is a saved model"),
        ("report m.json --json", "is a saved model"),
        ("decide cells.csv m.json", "takes it first"),
        ("evaluate cells-labelled.csv m.json", "takes it first"),
        ("priors cells.csv m.json", "takes it first"),
        ("fisher cells-labelled.csv --rows m.json", "is a saved model"),
        ("fisher cells-labelled.csv --query x.csv", "--query. --help lists the options."),
        ("decide m.json cells.csv --reject -1", "at least 0"),
        ("decide m.json --positive normal --miss 0 --false-alarm 0", "Both costs"),
        ("decide m.json --flag-unusual", "no rows"),
        ("decide --likelihoods a=1,b=2 --flag-unusual", "alone"),
        ("evaluate cells-labelled.csv --folds 3 --test-share 0.3", "Give one"),
        ("evaluate cells-labelled.csv --folds 0", "at least 2"),
        ("roc cells-labelled.csv --positive normal --scores x --density lda", "--density"),
        ("roc cells-labelled.csv --positive normal --scores x --folds 3", "--folds"),
        ("roc m.json new.csv --positive normal --folds 3", "--folds"),
        ("priors m.json cells.csv --reject 1", "--figures"),
    ],
)
def test_misplaced_arguments_are_refused_and_not_ignored(command, words, tmp_path):
    (tmp_path / "new.csv").write_text("x,class\n-2,normal\n-1,normal\n1,abnormal\n3,abnormal\n")
    run("fit", "cells-labelled.csv", "-o", "m.json")
    assert run(*command.split()).refused(words)


def test_new_priors_say_that_they_drop_a_tuned_threshold():
    run("roc", "cells-labelled.csv", *costs(6, 1), "-o", "tuned.json")
    assert "tuned threshold" in run("priors", "tuned.json", "cells.csv", "-o", "new.json").err


def test_check_asks_for_its_study():
    assert run("check", "--decisions", "0101").refused("No study is named")


def test_fisher_reads_its_rows_in_the_encoding_given(tmp_path):
    rows = "身高,class\n1,low\n2,low\n2.5,low\n7,high\n8,high\n8.5,high\n"
    (tmp_path / "train.csv").write_text(rows, "big5")
    (tmp_path / "new.csv").write_text("身高\n9\n0\n", "big5")
    result = run("fisher", "train.csv", "--rows", "new.csv", "--encoding", "big5", "--json")
    assert result.json["decisions"] == ["high", "low"]


@pytest.mark.parametrize("words", [["decide", "m.json"], ["export", "m.json", "-o", "rule.py"]])
def test_a_reject_cost_does_not_hide_an_idle_positive(words):
    lab.cell_model().save("m.json")
    assert run(*words, "--positive", "abnormal", "--reject", 0.2).refused("needs the costs")


def test_answers_under_a_capacity_are_not_marked_as_if_there_were_none(tmp_path):
    (study := tmp_path / "study.toml").write_text(
        f"version = 1\nkind = 'decision'\n[[part]]\ndata = '{lab.FOLDER / 'cells-labelled.csv'}'\n"
        "rows = [-2, 3, 4]\ncapacity = {abnormal = 1}\n"
        "loss = {positive = 'abnormal', miss = 9, false_alarm = 1}"
    )
    assert run("check", study, "--decisions", "001").refused("has a capacity")


def test_fisher_holds_no_rows_out_and_so_takes_no_groups():
    assert run("fisher", "fisher-train.csv", "--group", "x1").refused("--group", "'evaluate'")
