"""The same problems go through every interface, and must give the same numbers.

An interface is a function from a `Problem` to its answers, and a line in `INTERFACES`. It runs in
a folder that holds train.csv, test.csv and loss.csv. Given priors decide everywhere, and also
weight the held-out and training errors; test rows are averaged as they come.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import problems
import pytest
from commands import run

import minrisk as mr
from minrisk.estimators import BayesClassifier, FisherDiscriminant, loss_scorer
from minrisk.explore.given import Given
from minrisk.explore.state import State

GAUSSIAN = ["qda", "lda", "naive", "fisher"]
K_FOLD = ["t", "predictive", "mixture"]
COUNTS = {2: {"good": 42, "bad": 28}, 3: {"good": 30, "bad": 24, "worn": 18}}
PRIORS = {2: {"good": 0.8, "bad": 0.2}, 3: {"worn": 0.15, "good": 0.6, "bad": 0.25}}
LOSSES = {
    "plain": lambda classes: None,
    "binary": lambda classes: {"good": {"good": 0, "bad": 6}, "bad": {"good": 1, "bad": 0}},
    "reject": lambda classes: (
        {"reject": dict.fromkeys(classes, 0.27)} | problems.zero_one(classes[::-1])
    ),
    "scrap": lambda classes: {
        "pass": {c: {"good": 0, "bad": 7, "worn": 2}[c] for c in classes},
        "scrap": {c: {"good": 1.5, "bad": 0.2, "worn": 0.4}[c] for c in classes},
    },
}


@dataclass(frozen=True)
class Problem:
    density: str
    class_count: int
    has_priors: bool
    loss_name: str
    columns: str = "numbers"

    def __str__(self):
        priors = "priors" if self.has_priors else "shares"
        return f"{self.density}-{self.class_count}-{priors}-{self.loss_name}-{self.columns}"

    @property
    def classes(self):
        return sorted(COUNTS[self.class_count])

    @property
    def priors(self):
        return PRIORS[self.class_count] if self.has_priors else None

    @property
    def costs(self):
        return LOSSES[self.loss_name](self.classes)

    @property
    def loss(self):
        return self.costs and mr.Loss(decide=self.costs)

    @property
    def is_gaussian(self):
        return self.density in GAUSSIAN and self.columns == "numbers"

    @cached_property
    def train(self):
        return self._rows(seed=1)

    @cached_property
    def test(self):
        # Equal class counts tempt an interface to take these for the training rows.
        return self._rows(seed=2)

    def _rows(self, seed):
        X, y = problems.draw(seed, **COUNTS[self.class_count])
        if self.columns == "gaps":
            X.iloc[::12, 0] = X.iloc[5::24, 2] = np.nan
        if self.columns == "text":
            X["w"] = np.array(["low", "middle", "high"])[np.digitize(X["w"], [-0.6, 0.5])]
        return X, y


PROBLEMS = [
    *(
        Problem(density, *rest)
        for density in GAUSSIAN
        for rest in [
            (2, False, "binary"),
            (2, True, "reject"),
            (3, False, "plain"),
            (3, True, "scrap"),
        ]
    ),
    Problem("qda", 2, True, "plain"),
    Problem("lda", 2, False, "scrap"),
    Problem("t", 2, True, "binary"),
    Problem("predictive", 3, False, "reject"),
    Problem("mixture", 2, False, "scrap"),
    Problem("parzen", 2, True, "reject"),
    Problem("knn", 3, False, "scrap"),
    Problem("lda", 2, False, "binary", "gaps"),
    Problem("naive", 2, True, "reject", "text"),
]


def named(prefix, measures):
    return {f"{prefix} {name}": value for name, value in measures.items()}


def measures(result):
    """The table and rates of an evaluation or of its JSON, whatever the order of the actions."""
    get = result.get if isinstance(result, dict) else lambda name: getattr(result, name)
    confusion = {
        (truth, action): count
        for truth, row in zip(get("classes"), get("confusion"), strict=True)
        for action, count in zip(get("actions"), row, strict=True)
    }
    return {"confusion": confusion, "error": get("error"), "mean_loss": get("mean_loss")}


def evidence(test, held_out):
    """The answers in the JSON of a test and of a held-out evaluation."""
    assert test["method"] == "test"
    return {
        **named("test", measures(test)),
        **named("held-out", measures(held_out)),
        "training error": held_out["training_error"],
    }


def brute_force(p):
    (X, y), (queries, truth) = p.train, p.test
    costs = p.costs or problems.zero_one(p.classes)

    def on_training_rows(P):
        return problems.measures(y, problems.decisions(P, costs), costs, p.priors)

    P = problems.posterior(X, y, queries, p.density, p.priors)
    own = problems.posterior(X, y, X, p.density, p.priors)
    held_out = problems.held_out_posterior(X, y, p.density, p.priors)
    return {
        "posterior": P,
        "decisions": problems.decisions(P, costs),
        **named("test", problems.measures(truth, problems.decisions(P, costs), costs)),
        **named("held-out", on_training_rows(held_out)),
        "training error": on_training_rows(own)["error"],
    }


def fitted(p, X, y):
    if p.density == "fisher":
        return mr.fisher(X, y, priors=p.priors).model
    return mr.fit(X, y, p.density, priors=p.priors)


def library(p):
    model, queries = fitted(p, *p.train), p.test[0]
    if p.density in K_FOLD or p.columns != "numbers":
        held_out = mr.cross_validate(*p.train, p.density, priors=p.priors).held_out
    else:
        held_out = mr.leave_one_out(*p.train, p.density, priors=p.priors)
    return {
        "posterior": model.posterior(queries),
        "decisions": model.decide(queries, p.loss),
        **named("test", measures(mr.evaluate(model, *p.test, p.loss))),
        **named("held-out", measures(held_out.evaluate(p.loss, priors=p.priors))),
        "training error": mr.evaluate(model, *p.train, p.loss, priors=p.priors).error,
    }


def unfitted_estimator(p):
    if p.density == "fisher":
        return FisherDiscriminant(priors=p.priors, loss=p.loss)
    return BayesClassifier(p.density, priors=p.priors, loss=p.loss)


def estimator_answers(p, classifier):
    scorer = loss_scorer(p.loss or mr.Loss.zero_one(p.classes))
    return {
        "posterior": classifier.predict_proba(p.test[0]),
        "decisions": classifier.predict(p.test[0]),
        "test mean_loss": -scorer(classifier, *p.test),
    }


def estimator(p):
    return estimator_answers(p, unfitted_estimator(p).fit(*p.train))


def estimator_in_batches(p):
    (X, y), classifier = p.train, unfitted_estimator(p)
    for start in range(0, len(y), 25):
        classifier.partial_fit(X[start : start + 25], y[start : start + 25])
    return estimator_answers(p, classifier)


def printed_answers(p):
    """The command line's answers, and the JSON of its held-out evaluation."""
    priors = ["--priors", ",".join(f"{c}={v}" for c, v in p.priors.items())] if p.priors else []
    density, loss = ["--density", p.density], ["--loss", "loss.csv"] if p.costs else []
    fit = ["fisher"] if p.density == "fisher" else ["fit", *density]
    assert run(*fit, "train.csv", *priors, "-o", "model.json", "--json").json
    rows = run("decide", "model.json", "test.csv", *loss).rows
    test = run("evaluate", "model.json", "test.csv", *loss, "--json").json
    held_out = run("evaluate", "train.csv", *density, *priors, *loss, "--json").json
    answers = {
        "posterior": [[float(row[f"posterior_{c}"]) for c in p.classes] for row in rows],
        "decisions": [row["decision"] for row in rows],
    }
    return answers | evidence(test, held_out), held_out


def command_line(p):
    return printed_answers(p)[0]


def streaming(p):
    with problems.streaming():
        answers, held_out = printed_answers(p)
    if p.is_gaussian and p.density != "fisher":
        assert "assumption" not in held_out, "That check needs all rows, so they were gathered."
    if p.density in GAUSSIAN and p.columns != "numbers":
        # Each batch deals its own rows to the folds; test_streaming.py checks those by refits.
        assert (held_out["method"], held_out["rows"]) == ("k-fold", len(p.train[1]))
        return {name: value for name, value in answers.items() if "held-out" not in name}
    return answers


def on_dask(p):
    def lazy(X, y):
        return da.from_array(X.to_numpy(), chunks=(25, 3)), da.from_array(y, chunks=25)

    with dask.config.set(scheduler="synchronous"):
        model, (queries, truth) = fitted(p, *lazy(*p.train)), lazy(*p.test)
        return {
            "posterior": model.posterior(queries).compute(),
            "decisions": model.decide(queries, p.loss).compute(),
            **named("test", measures(mr.evaluate(model, queries, truth, p.loss))),
        }


def study(p):
    files = {"data": "train.csv", "test": "test.csv", "rows": "test.csv"}
    loss = p.costs and {"decide": p.costs}
    problems.write_study("study.toml", **files, density=p.density, priors=p.priors, loss=loss)
    part = run("report", "study.toml", "--json").json["parts"][0]
    rule, rows = "minimum_risk" if loss else "minimum_error", part["rows"]["listed"]
    return {
        "posterior": [row["posterior"] for row in rows],
        "decisions": [row[rule] for row in rows],
        **evidence(part[rule]["test"], part[rule]["held_out"]),
    }


def page(p):
    state = State.of(Given.of_data({"train.csv": Path("train.csv").read_bytes()}, p.density))
    costs = p.costs or problems.zero_one(p.classes)
    state = state.with_stakes(
        priors=p.priors and tuple(p.priors[c] for c in state.names),
        costs=tuple(tuple(costs[action][c] for c in state.names) for action in state.names),
    )
    if "reject" in costs:
        state = state.with_stakes(rejecting=True, reject_cost=costs["reject"]["good"])
    state.model.save("model.json")
    model = mr.load("model.json")
    return {
        "posterior": model.posterior(p.test[0]),
        "decisions": model.decide(p.test[0]),
        **named("held-out", measures(state.frame.outcome)),
    }


@dataclass(frozen=True)
class Interface:
    answers: Callable
    takes: Callable = lambda problem: True


INTERFACES = [
    # Where there is no brute force, the library is the reference.
    Interface(library, takes=lambda p: p.is_gaussian),
    Interface(estimator),
    Interface(estimator_in_batches, takes=lambda p: p.is_gaussian),
    Interface(command_line),
    # The slow densities fall back on all rows just as the others that cannot stream do.
    Interface(streaming, takes=lambda p: p.density not in K_FOLD),
    Interface(on_dask, takes=lambda p: p.is_gaussian),
    # A study also samples each rule's exact risk, which takes seconds for these two.
    Interface(study, takes=lambda p: p.density not in ("t", "mixture")),
    # The page's actions are the classes and reject, and it offers densities only.
    Interface(page, takes=lambda p: p.loss_name != "scrap" and p.density != "fisher"),
]


@cache
def reference(problem):
    return brute_force(problem) if problem.is_gaussian else library(problem)


@pytest.mark.parametrize(
    ("interface", "problem"),
    [
        pytest.param(interface, problem, id=f"{interface.answers.__name__}-{problem}")
        for problem in PROBLEMS
        for interface in INTERFACES
        if interface.takes(problem)
    ],
)
def test_every_interface_gives_the_same_numbers(interface, problem, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    problems.write_rows("train.csv", *problem.train)
    problems.write_rows("test.csv", *problem.test)
    if problem.costs:
        problems.write_loss("loss.csv", problem.costs)
    expected, answers = reference(problem), interface.answers(problem)
    assert list(answers.pop("decisions")) == list(expected["decisions"])
    assert np.array(answers.pop("posterior")) == pytest.approx(expected["posterior"], abs=1e-9)
    for name, value in answers.items():
        assert value == pytest.approx(expected[name], rel=1e-9), name


@pytest.mark.parametrize("problem", PROBLEMS, ids=str)
def test_each_problem_uses_every_action(problem):
    assert set(reference(problem)["decisions"]) == set(problem.costs or problem.classes)
