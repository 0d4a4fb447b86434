"""Every language gives the library's decisions and posteriors, or no answer."""

from functools import cache
from unittest import mock

import exported
import numpy as np
import pytest

import minrisk as mr
from minrisk.export import excel, write_rule
from minrisk.inputs.labels import label_text

NAMES = ['it\'s "x" */ $name', "line\nbreak -- %\\", "身高??/", "=cmd|' /C calc'!A0", "select"]
LABELS = np.array(["=1+1", 'o\'k "*/"\n%s\\', "异常"])
KINDS = np.array(["a*", "A*", "=b'\"\n", "男"], dtype=object)


def sample(n, K, seed):
    """Three correlated numbers in very different units, and two columns of categories."""
    random = np.random.default_rng(seed)
    y = np.arange(n) % K
    Z = random.normal(size=(n, 3)) * (1 + 0.3 * y[:, None]) + y[:, None] * [1, -0.5, 0.3]
    Z[:, 1] += 0.6 * Z[:, 0] + np.sin(3 * Z[:, 2]) * y
    numbers = [np.exp(Z[:, 0] / 2), 5e4 + 1e3 * Z[:, 1], 1e-6 * Z[:, 2]]
    kinds = KINDS[(random.integers(3, size=n) + y) % 4]
    columns = [*numbers, kinds, (random.random(n) < 0.3 + 0.2 * y) * 5 + 2]
    X = np.array(columns, dtype=object).T
    return X, LABELS[y]


def with_gaps(X, share):
    X = X.copy()
    X[np.random.default_rng(1).random(X.shape) < share] = None
    return X


def fitted(density, width=3, K=3, gaps=0.0, n=150, **options):
    X, y = sample(n, K, 0)
    if density == "auto":  # Stripes, which no Gaussian model can follow.
        y = LABELS[(X[:, 1] // 1000 % 2).astype(int)]
    columns = dict(zip(NAMES[:width], with_gaps(X, gaps).T, strict=False))
    if width == 5:
        options["categorical"] = NAMES[4:]
    fit = mr.fisher if density == "fisher" else lambda *data, **o: mr.fit(*data, density, **o)
    model = fit(columns, y, **options)
    X = sample(24, K, 1)[0][:, :width]
    rows = [*X[:12].tolist(), *with_gaps(X[12:], 0.3).tolist()]
    rows += [[-1.0, *rows[0][1:]], [40.0, *rows[1][1:]], [1.0, *[None] * (width - 1)]]
    if width == 5:
        rows.append([*rows[2][:3], "never seen", 3])
    return getattr(model, "model", model), [[None] * width, *rows]


def changed(case, change):
    return change(case[0]), case[1]


def scores(probabilities):
    random = np.random.default_rng(0)
    y = np.arange(200) % 2
    s = random.normal(y * 1.5 - 1)
    model = mr.fit(1 / (1 + np.exp(-s)) if probabilities else s, y, "scores")
    return model, [[v] for v in (None, 0.0, 1e-9, 0.2, 0.5, 0.77, 1.0, 1.5, -3.0)]


def line(densities, *values):
    return mr.BayesModel(densities), [[float(value)] for value in values]


def redundant():
    X, y = sample(90, 2, 0)
    X = X[:, :2].astype(float)
    X = np.column_stack([np.ones(90), X, X[:, 0] * 2])
    return mr.fit(X, y), [*X[:8].tolist(), [None, *X[9, 1:3].tolist(), None]]


def uncounted():
    X = {"a": list("xxyyzz"), "b": [True, True, True, False, False, False]}
    model = mr.fit({**X, "c": list("ppppqq")}, [1, 1, 1, 2, 2, 2], "naive", smoothing=0)
    return model, [["x", True, "p"], ["z", False, None], ["x", False, "q"], ["y", None, "p"]]


MISS = mr.Loss.binary(positive=LABELS[1], negative=LABELS[0], miss=7, false_alarm=1)
REJECT = mr.Loss.zero_one(LABELS.tolist()).with_reject(0.3)
TWINS = {"b": mr.Gaussian(0.1, var=1), "a": mr.Gaussian(0.7, var=1)}
EVEN = mr.Loss.binary(positive="a", negative="b", miss=0.3, false_alarm=0.3)

# The formulas of SQL and Excel leave a row with a gap among correlated numbers unanswered.
CORRELATED = {
    "qda": lambda: changed(fitted("qda", 5), lambda model: model.with_loss(REJECT)),
    "lda": lambda: fitted("lda", transform="log"),
    "student": lambda: fitted("t", K=2, calibrate=True),
    "mixture": lambda: fitted("mixture", K=2, components=2),
    "fisher": lambda: fitted("fisher", K=2, threshold="weighted"),
    "cut": lambda: changed(
        fitted("lda", K=2, loss=MISS), lambda model: model.with_threshold(0.8, positive=LABELS[1])
    ),
}
FORMULAS = {
    "naive": lambda: fitted("naive", 5, gaps=0.1, transform="normal"),
    "means": lambda: changed(
        fitted("nearest-mean"),
        lambda model: model.with_priors(dict(zip(LABELS, [0.0, 0.3, 0.7], strict=True))),
    ),
    "logistic": lambda: fitted("logistic", 5, gaps=0.1, loss=REJECT),
    "chances": lambda: scores(True),
    "margins": lambda: scores(False),
    "redundant": redundant,
    "uncounted": uncounted,
    "tie": lambda: line(TWINS, 0.4, 0.4 + 1e-9, 0.4 - 1e-9, 1e18, -1e18),
    "risktie": lambda: changed(line(TWINS, 0.4, 0.4 + 1e-9), lambda model: model.with_loss(EVEN)),
    "never": lambda: changed(
        line(TWINS, 0, 50), lambda model: model.with_threshold(np.inf, positive="a")
    ),
    "unlike": lambda: line(
        {
            1: mr.Gaussian(0, var=1),
            2: mr.StudentT(1, dof=3.5, scale=2),
            3: mr.Mixture([mr.Gaussian(-3, var=1), mr.Gaussian(3, var=2)]),
        },
        *(-4, 0, 1, 3, 1e4),
    ),
    "typo": lambda: (mr.BayesModel(TWINS), [[1.0], ["1,5 kg"]]),
    "overflow": lambda: line({0: mr.Gaussian(0, var=1), 1: mr.Gaussian(1, var=2)}, 1e3, 1e200),
}
LOOPS = {
    "parzen": lambda: fitted("parzen", 5),
    "box": lambda: fitted("parzen", 5, window="box"),
    "knn": lambda: fitted("knn", neighbours=5, weights=np.linspace(0.2, 2, 150)),
    "knncalibrated": lambda: fitted("knn", 5, K=2, calibrate=True, transform="normal"),
    "boosted": lambda: fitted("boosted", 5, gaps=0.1),
    "blend": lambda: fitted("auto", 5, K=2, gaps=0.05, n=400, loss=MISS),
}
CASES = CORRELATED | FORMULAS | LOOPS
TARGETS = {
    "python": ".py",
    "c": ".c",
    "octave": ".m",
    "sqlite": ".sql",
    "duckdb": ".sql",
    "calc": ".xlsx",
}


@cache
def case(name):
    return CASES[name]()


def library(model, row):
    try:
        return label_text(model.decide([row]).tolist()[0]), model.posterior([row])[0]
    except mr.InputError:
        return exported.unanswered(model)


@cache
def wanted(name):
    model, rows = case(name)
    return [library(model, row) for row in rows]


@pytest.mark.parametrize("target", TARGETS)
def test_a_language_agrees_with_the_library(target, tmp_path):
    loops = TARGETS[target] in (".py", ".c", ".m")
    names = [name for name in CASES if loops or name not in LOOPS]
    if target in ("c", "octave", "duckdb"):  # Here a word among numbers stops the whole run.
        names.remove("typo")
    jobs = {tmp_path / f"rule_{name}{TARGETS[target]}": case(name) for name in names}
    for path, (model, _) in jobs.items():
        model.save(tmp_path / "model.json")
        with mock.patch.multiple(excel, _MOST_ROWS=30, _LEAST_ROWS=30):
            write_rule(mr.load(tmp_path / "model.json"), path)
    for name, answers in zip(names, getattr(exported, target)(jobs), strict=True):
        model, rows = case(name)
        for row, (decision, posterior), right in zip(rows, answers, wanted(name), strict=True):
            blind = not loops and name in CORRELATED and None in row[:3]
            if set(row) == {None} and (blind or target == "calc"):
                # A sheet leaves an empty row blank, and a query may or may not give the priors.
                blind = target == "calc" or decision is None
            action, expected = exported.unanswered(model) if blind else right
            assert decision == action, (name, row)
            found = np.array(posterior, dtype=float)
            np.testing.assert_allclose(found, expected, 0, 1e-9, err_msg=f"{name} {row}")


def test_the_cases_reach_a_blend_of_all_members_and_rows_without_an_answer():
    assert len(case("blend")[0].source.inner.inner.members) == 4
    for name in ("lda", "chances", "uncounted", "overflow"):
        assert None in [action for action, _ in wanted(name)]


@pytest.mark.parametrize("suffix", [".sql", ".xlsx"])
@pytest.mark.parametrize(
    ("name", "part"),
    [("parzen", "Parzen"), ("knn", "neighbours"), ("boosted", "trees"), ("blend", "trees")],
)
def test_formulas_refuse_loops_by_name(name, part, suffix, tmp_path):
    with pytest.raises(mr.InputError, match=part):
        write_rule(case(name)[0], tmp_path / f"rule{suffix}")
    assert not list(tmp_path.iterdir())
