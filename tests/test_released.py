"""What release 0.1 printed, named and saved still holds.

The expected values are that release's own, so they show that nothing moved, not that it was right.
"""

import json
import math
import shlex
import shutil
import tempfile
from contextlib import chdir
from dataclasses import asdict
from operator import attrgetter
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl
import pytest
from commands import run

import minrisk as mr

DATA = Path(__file__).parent / "data"
RELEASED = DATA / "released"

COSTS = "--positive bad --miss 5 --false-alarm 1"
CELL_COSTS = "--positive abnormal --miss 6 --false-alarm 1"
CELL_PRIORS = "--priors normal=0.9,abnormal=0.1"
CELLS = f"--gaussian normal:mean=-2,var=0.25 --gaussian abnormal:mean=2,var=4 {CELL_PRIORS}"
DENSITIES = ["qda", "lda", "naive", "t", "predictive", "mixture", "parzen", "knn", "auto"]
COMMANDS = [
    *(f"fit two.csv --density {density}" for density in DENSITIES),
    "fit three.csv --priors equal --ddof 0 --shrinkage 0.2 --pooling auto",
    "fit mixed.csv --smoothing 0.5",
    "decide two.json rows.csv --flag-unusual",
    f"decide two.json rows.csv {COSTS} --reject 0.4",
    "decide two.json rows.csv --loss actions.csv --priors good=0.9,bad=0.1",
    "decide three.json rows.csv",
    "decide mixed.json mixed-test.csv",
    "decide tuned.json rows.csv",
    f"decide {CELLS} --values '-3.9 -0.45 2.8' {CELL_COSTS}",
    f"decide {CELLS} {CELL_COSTS}",
    f"decide two.json {COSTS}",
    "decide three.json",
    f"decide --likelihoods normal=0.2,abnormal=0.4 {CELL_PRIORS} --loss loss.csv",
    "fisher fisher-train.csv --query fisher-query.csv --priors 1=0.6,2=0.4",
    "fisher fisher-train.csv --threshold midpoint --pca 2",
    "fisher three.csv --query rows.csv",
    "evaluate two.json two-test.csv",
    f"evaluate two.json two-test.csv {COSTS} --reject 0.4 --priors good=0.8,bad=0.2",
    "evaluate two.json two-test.csv --loss actions.csv",
    "evaluate three.json three-test.csv",
    "evaluate mixed.json mixed-test.csv",
    "evaluate two.json two.csv",
    f"evaluate two.csv {COSTS}",
    "evaluate three.csv --density lda --priors equal",
    "evaluate two.csv --density knn",
    "evaluate mixed.csv --folds 3",
    f"evaluate two.csv --folds 5 --repeats 2 {COSTS}",
    "evaluate two.csv --test-share 0.3 --repeats 4",
    "evaluate fisher-train.csv --density lda,qda,fisher --subset x1,x2 --subset 2,3",
    f"roc two.csv {COSTS}",
    "roc two.csv --positive bad --max-miss 0.1 --folds 4",
    "roc two.json two-test.csv --positive bad --max-false-alarm 0.2",
    "roc two-test.csv --scores u --label class --positive bad --threshold 0.8",
    "priors two.json two-test.csv",
    "priors --confusion confusion.csv --counts normal=760,abnormal=240",
    "check cells --decisions 000000000000010111000001",
    "check cells --decisions 100000000000110111000101",
    "check cells --boundaries '-4.0128, -0.5205' --rule error",
    "check fisher --direction '[0.3612 -0.9071 0.2163]'",
    "check fisher --direction '[1.0 2.0 3.0]'",
    "report lab.toml",
    "report study-v1.toml",
    f"report two.csv --kind decision {COSTS} --test two-test.csv --rows rows.csv",
]
# Wording may improve.
FREE_TEXT = {"notices", "remarks"}
# Release 0.1 left the loss out of a study's minimax rule, so only the keys are kept.
CORRECTED = "/json/parts/0/criteria/minimax"
# Its intervals for the AUC, a mean loss and the priors by a fitted model covered too little.
WIDENED = ("/auc_interval", "/mean_loss_interval", "priors two.json two-test.csv/json/interval")


def upgraded(command):
    """With the changelog's upgrade steps for caps, the default density and Fisher's rows."""
    command = command.replace("--query", "--rows")
    if "--miss" in command and "--density" not in command and command.split()[1].endswith(".csv"):
        command += {"evaluate": " --density qda", "report": " --density qda,lda,naive"}.get(
            command.split()[0], ""
        )
    return shlex.split(command + " --level 0" * (" --max-" in command))


def prepare():
    """Put the inputs of `COMMANDS` into the working folder."""
    shutil.copytree(RELEASED / "inputs", ".", copy_function=shutil.copy, dirs_exist_ok=True)
    shutil.copy(DATA / "study-v1.toml", ".")
    pl.read_csv("people.csv").write_excel("people.xlsx")
    for command in [
        "init lab -o lab.toml",
        *(f"fit {name}.csv -o {name}.json" for name in ("two", "three", "mixed")),
        "roc two.csv --positive bad --max-miss 0.1 -o tuned.json",
    ]:
        result = run(*upgraded(command))
        assert result.status == 0, result.err


def output_of(command):
    result = run(*upgraded(command), "--json")
    assert result.status in (0, 1), result.err
    return {"status": result.status, "json": json.loads(result.out)}


def differences(old, new, path):
    """Every place where `new` lacks or changes something of `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key not in new:
                yield f"{path}/{key} is gone"
            elif key == "advice" and isinstance(value, str):
                continue  # It no longer names a density that was not measured to help.
            elif key == "suggestion":
                yield from differences(value and "auto", new[key], f"{path}/{key}")
            elif key in FREE_TEXT:
                yield from differences(len(value), len(new[key]), f"{path}/{key}/count")
            elif not path.endswith(CORRECTED) and not f"{path}/{key}".endswith(WIDENED):
                yield from differences(value, new[key], f"{path}/{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for i, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{path}/{i}")
    elif {type(old), type(new)} <= {int, float}:
        if not math.isclose(old, new, rel_tol=1e-9, abs_tol=1e-12):
            yield f"{path}: {old} became {new}"
    elif old != new or type(old) is not type(new):
        yield f"{path}: {old!r} became {new!r}"


def contents(model, rows):
    """What a model holds and what it makes of `rows`, as plain values."""
    training, threshold = model.training, model.threshold
    held = {
        "classes": model.classes,
        "features": model.features,
        "priors": model.priors,
        "density": training.density,
        "counts": training.counts,
        "options": dict(training.options),
        "label": training.label,
        "trials": [asdict(trial) for trial in training.trials],
        "sentences": [notice.replace("label. Leave", "label: leave") for notice in model.notices],
        "serious": [notice.serious for notice in model.notices],
        "threshold": threshold and [threshold.positive, repr(threshold.log_ratio)],
        "posterior": model.posterior(rows),
        "decisions": model.decide(rows),
    }
    return json.loads(json.dumps(held, default=lambda value: np.asarray(value).tolist()))


def models_to_save():
    """Models that between them hold every notice and field of format 1, each with some rows."""
    random = np.random.default_rng(0)
    y = np.repeat(["a", "b"], 12)
    X = (random.normal(size=(24, 3)) + (y == "b")[:, None]).round(2)
    rows = X[[0, 5, 13, 20]] + 0.25

    def widened(X):
        return np.column_stack([X, np.full(len(X), 7), X[:, 0] + X[:, 1]])

    yield "unused", mr.fit(widened(X), y, priors={"a": 0.7, "b": 0.3}), widened(rows)
    yield "leak", mr.fit(np.column_stack([X[:, :2], y == "b"]), y, "lda"), rows
    yield "pooled", mr.fit(X[10:14], y[10:14], "lda"), rows
    still = np.where((y == "a")[:, None] & [True, False, False], 1, X)
    yield "repairs", mr.fit(still[:15], [*y[:14], "c"]), rows
    yield "many", mr.fit(X[:, :2], np.arange(24) // 2), rows[:, :2]
    gaps = np.where((y == "a")[:, None] & [False, False, True], np.nan, X)
    gaps[[1, 14, 17], [0, 1, 0]] = np.nan
    with mock.patch("minrisk.training.incomplete.MAX_ROUNDS", 2):
        yield "gaps", mr.fit(gaps, y), rows
    yield "shrinkage", mr.fit(X, y, shrinkage="auto", ddof=0), rows
    yield "components", mr.fit(X, y, "mixture", components=2), rows
    yield "votes", mr.fit(X, y, "knn", neighbours=3), rows
    yield "fisher", mr.fisher(X, y, threshold="midpoint", pca=2).model, rows
    yield "never", mr.fit(X, y).with_threshold(math.inf, positive="b"), rows
    run("fit", "two.csv", "--density", "auto", "-o", "auto.json")
    yield "auto", mr.load("auto.json"), rows[:, :2]
    yield "tuned", mr.load("tuned.json"), rows[:, :2] - 0.75


def capture():
    """Write the expected values and model files. Only release 0.1 may run this.

    With that release installed, run `python -c "import test_released as t; t.capture()"` here.
    """
    from scipy import stats

    def store(name, records):
        short = json.loads(json.dumps(records), parse_float=lambda x: float(f"{float(x):.12g}"))
        lines = (json.dumps({k: v}, separators=(",", ":"))[1:-1] for k, v in short.items())
        (RELEASED / name).write_text("{\n" + ",\n".join(lines) + "\n}\n")

    assert mr.__version__.startswith("0.1.")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        prepare()
        store("outputs.json", {command: output_of(command) for command in COMMANDS})
        saved = {}
        for name, model, rows in models_to_save():
            model.save(DATA / f"model-v1-{name}.json")
            saved[name] = {"rows": rows.tolist(), "contents": contents(model, rows)}
        store("models.json", saved)
        foreign = {"a": stats.gamma(2, scale=1.5), "b": stats.laplace(loc=4, scale=2)}
        mr.BayesModel(foreign, {"a": 0.7, "b": 0.3}).save(DATA / "model-v1-scipy.json")


def stored(name):
    return json.loads((RELEASED / name).read_text())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with chdir(path := tmp_path_factory.mktemp("released")):
        prepare()
    return path


# The density "auto" is another model now.
@pytest.mark.parametrize("command", [c for c in COMMANDS if "--density auto" not in c])
def test_json_keeps_every_key_and_value(command, folder):
    with chdir(folder):
        output = output_of(command)
    assert list(differences(stored("outputs.json")[command], output, command)) == []


def test_the_comparison_sees_losses_and_changes_but_allows_additions():
    old = {"a": [1.0, "x"], "b": True, "notices": ["old words"]}
    assert not list(differences(old, old | {"new": 1, "notices": ["new words"]}, ""))
    for change in [{"a": [1 + 1e-8, "x"]}, {"a": [1.0]}, {"b": 1}, {"notices": []}]:
        assert len(list(differences(old, old | change, ""))) == 1
    assert list(differences(old, {"a": [1, "x"], "notices": ["x"]}, "")) == ["/b is gone"]


@pytest.fixture(params=["as released", "saved again"])
def opened(request, tmp_path):
    def open_model(name):
        model = mr.load(DATA / f"model-v1-{name}.json")
        if request.param == "as released":
            return model
        model.save(tmp_path / "again.json")
        return mr.load(tmp_path / "again.json")

    return open_model


SAVED = "unused leak pooled repairs many gaps shrinkage components votes fisher never auto tuned"


@pytest.mark.parametrize("name", SAVED.split())
def test_a_model_of_format_1_opens_whole(name, opened):
    saved = stored("models.json")[name]
    assert list(differences(saved["contents"], contents(opened(name), saved["rows"]), name)) == []


def test_scipy_densities_of_format_1_open(opened):
    x = np.array([0.5, 3, 9])
    a, b = 0.7 * x * np.exp(-x / 1.5) / 1.5**2, 0.3 * np.exp(-abs(x - 4) / 2) / 4
    model = opened("scipy")
    assert model.classes == ("a", "b")
    assert model.posterior(x)[:, 0] == pytest.approx(a / (a + b), rel=1e-9)


def documented():
    """Each kind of object in the API reference of 0.1, as (a way to get one, its attributes)."""
    X, y = mr.lab.fisher_samples()
    cells, loss, model = mr.lab.cell_model(), mr.lab.cell_loss(), mr.fit(X, y)
    rates = ["error", "mean_loss", "miss_rate", "false_alarm_rate"]
    criterion = "decide regions confusion model"
    return {
        "mr": (
            lambda: mr,
            """Gaussian StudentT Mixture Parzen BayesModel Likelihoods Loss Comparison.of load
            InputError DataWarning fit fisher estimate_mean check_gaussian evaluate leave_one_out
            cross_validate compare roc tune_threshold error_reject estimate_priors
            priors_from_confusion prior_sensitivity neyman_pearson minimax bhattacharyya chernoff
            mahalanobis language.using Loss.binary Loss.from_matrix Loss.zero_one
            Loss.from_threshold""",
        ),
        "io": (lambda: mr.io, "read_table read_labelled read_rows read_loss write_table"),
        "plots": (
            lambda: mr.plots,
            """densities posteriors risks regions fisher_scatter projection roc cost_curve
            error_reject prior_risk prior_boundary qq blank save render""",
        ),
        "estimators": (lambda: mr.estimators, "BayesClassifier FisherDiscriminant loss_scorer"),
        "lab": (
            lambda: mr.lab,
            "cell_model cell_loss cells labelled_cells fisher_samples fisher_queries",
        ),
        "Gaussian": (lambda: mr.Gaussian(0, sd=1), "mean cov logpdf sample"),
        "Likelihoods": (lambda: mr.Likelihoods({"a": 1, "b": 2}), "posterior risk decide rule"),
        "Loss": (lambda: loss, "actions with_reject matrix risk decide"),
        "Comparison": (lambda: mr.Comparison.of([1], [2]), "rows"),
        "BayesModel": (
            lambda: model,
            """classes priors densities features notices training threshold posterior log_posterior
            log_likelihood log_odds risk decide unusual compare rule regions bayes_risk with_priors
            with_threshold sample save""",
        ),
        "rule": (cells.rule, "text latex threshold quadratic linear constant boundary"),
        "discriminants": (model.rule, "discriminants"),
        "bayes_risk": (cells.bayes_risk, "risk error confusion tolerance method"),
        "fisher": (
            lambda: mr.fisher(X, y),
            """means within between directions explained project decide model with_threshold w
            direction criterion offset scores""",
        ),
        "estimate_mean": (
            lambda: mr.estimate_mean([1, 2], prior=mr.Gaussian(0, var=1), var=1),
            "posterior predictive",
        ),
        "check_gaussian": (lambda: mr.check_gaussian(X, y), "gaussian classes"),
        "evaluate": (
            lambda: mr.evaluate(model, X + 0.1, y, positive=1),
            " ".join(["confusion", *rates, *(f"{rate}_interval" for rate in rates)]),
        ),
        "leave_one_out": (
            lambda: mr.leave_one_out(X, y, "qda"),
            "posterior decide evaluate error training_error wrong influential auc roc",
        ),
        "cross_validate": (
            lambda: mr.cross_validate(X, y, "qda", folds=3),
            "error error_sd mean_loss loss_sd held_out",
        ),
        "compare": (lambda: mr.compare(X, y, ["lda", "qda"]), "candidates best"),
        "roc": (
            lambda: mr.roc(y, X[:, 0], positive=1),
            "fpr tpr thresholds auc auc_interval hull cost_curve best capped at nearest",
        ),
        "tune_threshold": (
            lambda: mr.tune_threshold(X, y, "qda", positive=1, miss=2, false_alarm=1),
            "model point curve",
        ),
        "error_reject": (
            lambda: mr.error_reject(y, model.posterior(X), model.classes),
            "reject_rate error_rate thresholds",
        ),
        "estimate_priors": (lambda: mr.estimate_priors(model, X), "priors interval"),
        "priors_from_confusion": (
            lambda: mr.priors_from_confusion([[900, 100], [200, 800]], [760, 240]),
            "priors interval",
        ),
        "prior_sensitivity": (
            lambda: mr.prior_sensitivity(cells, loss, positive="abnormal"),
            "priors bayes_risk fixed_risk regret",
        ),
        "neyman_pearson": (
            lambda: mr.neyman_pearson(cells, positive="abnormal", false_alarm_rate=0.01),
            criterion,
        ),
        "minimax": (lambda: mr.minimax(cells), f"{criterion} priors risk"),
        "bhattacharyya": (lambda: mr.bhattacharyya(cells), "bound distance s"),
        "chernoff": (lambda: mr.chernoff(cells), "bound distance s"),
    }


def test_every_documented_name_exists():
    gone = []
    for kind, (make, names) in documented().items():
        value = make()
        for name in names.split():
            try:
                attrgetter(name)(value)
            except AttributeError:
                gone.append(f"{kind}.{name}")
    assert gone == []


@pytest.mark.parametrize("command", ["demo", "init", "explore"])
def test_the_commands_without_json_exist(command):
    assert f"minrisk {command}" in run(command, "--help").out
