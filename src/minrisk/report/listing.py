"""A short Python program that reproduces a part's numbers."""

import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from minrisk.export.lab.script import Python
from minrisk.inputs.matrix import Encoded
from minrisk.inputs.sample import Sample
from minrisk.language import tr
from minrisk.methods.base import Method
from minrisk.methods.registry import METHODS
from minrisk.numerics import Array
from minrisk.report.evidence_tables import method_name, weighting_note
from minrisk.study.problem import Origin, Problem
from minrisk.study.run import Result

_WIDTH = 78


def listing(part: Result, advising: bool = False) -> str:
    """The program. Users' names appear only as string literals."""
    if advising and not part.problem.only_fisher:
        part = replace(part, fisher=None, problem=replace(part.problem, fisher=None))
    # The held-out cost of an advised winner includes its choice, which this program does not make.
    held = () if advising and part.comparison else _held_out(part)
    exact = not (advising and part.evidence)
    steps = [*_asked(part, exact), *held, *_test(part)]
    lines = ["import minrisk as mr", "", *_given(part.problem), "", *steps]
    return Python().fitted("\n".join(lines))


def _given(problem: Problem) -> Iterator[str]:
    loss = []
    if problem.priors[0] is not None:
        yield _assign("priors", problem.priors[0])
    if problem.loss:
        costs = [f"    {action!r}: {row!r}," for action, row in problem.loss.to_dict().items()]
        loss = ["loss = mr.Loss(decide={", *costs, "})"]
    yield from [*loss, *_model(problem)] if _fits_loss(problem) else [*_model(problem), *loss]
    if problem.rows is not None and problem.model.source.measured:
        yield _rows("x", problem.rows, problem.origins.get("rows", Origin()))


def _model(problem: Problem) -> Iterator[str]:
    model, priors, sample = problem.model, _priors(problem), problem.sample
    if problem.rows is not None and not model.source.measured:
        given = zip(model.classes, problem.rows.array().T.tolist(), strict=True)
        yield _assign("likelihoods", dict(given))
        yield _call("model = mr.Likelihoods", "likelihoods", *priors)
    elif sample is None:
        yield "densities = {"
        for label, g in zip(model.classes, model.source.gaussians, strict=True):
            spread = f"var={g.cov.item()!r}" if g.size == 1 else f"cov={g.cov.tolist()}"
            yield f"    {label!r}: mr.Gaussian({g.mean.squeeze().tolist()}, {spread}),"
        yield from ("}", _call("model = mr.BayesModel", "densities", *priors))
    else:
        if (origin := problem.origins.get("data", Origin())).files:
            yield _call("data = mr.io.read_labelled", *map(repr, origin.files), **origin.keywords)
            columns = f"[{list(model.features)!r}]" * problem.narrowed
            yield f"X, y = data.X{columns}, data.y"
            yield from (f"{name} = data.{name}" for name in _splitting(sample))
        else:
            yield from (_rows("X", sample.X, origin), _assign("y", np.asarray(sample.y).tolist()))
            yield from (_assign(name, v.tolist()) for name, v in _splitting(sample).items())
        if problem.fisher:
            yield _call("fisher = mr.fisher", "X", "y", *priors, **_options(problem.fisher))
        fit = _fit("model = mr.fit", problem) + ".with_loss(None)" * _fits_loss(problem)
        yield "model = fisher.model" if problem.only_fisher else fit


def _asked(part: Result, exact: bool) -> Iterator[str]:
    rows = "x" if part.problem.model.source.measured else ""
    loss = "loss" if part.minimum_risk else ""
    if part.rows:
        yield _print(f"model.posterior({rows})", tr("posteriors"))
        yield _print(f"model.decide({rows})", tr("minimum error"))
    if part.rows and loss:
        both = f"{rows}, loss" if rows else loss
        yield _print(f"model.risk({both})", tr("conditional risks"))
        yield _print(f"model.decide({both})", tr("minimum risk"))
    if part.rule.regions:
        yield _print(f"model.regions({loss})", tr("decision intervals"))
    if exact and part.rule.exact and not part.problem.only_fisher:
        yield _print(f"model.bayes_risk({loss}).risk", tr("Bayes risk, if the densities are true"))
    if part.fisher and part.fisher.w:
        # The offset belongs to the unit vector, and not to Sw⁻¹ (m1 - m2).
        yield _print("fisher.direction, fisher.criterion, fisher.offset", "w / |w|, J, -y0")
    elif part.fisher:
        yield _print("fisher.directions, fisher.criteria", "w, J")


def _held_out(part: Result) -> Iterator[str]:
    problem, loss = part.problem, ["loss"] if part.minimum_risk else []
    if held := part.rule.held_out:
        if held.method == "leave-one-out":
            yield _fit("held = mr.leave_one_out", problem)
        else:
            how = problem.splitting
            folds, seed = how.folds or problem.learners[0].method.folds, how.seed or None
            yield _fit("held = mr.cross_validate", problem, folds=folds, seed=seed) + ".held_out"
        yield _print(_call("held.evaluate", *loss, *_priors(problem)), tr("held-out results"))


def _test(part: Result) -> Iterator[str]:
    problem, loss = part.problem, ["loss"] if part.minimum_risk else []
    if (test := part.rule.test) and (origin := problem.origins.get("test", Origin())).files:
        files = map(repr, origin.files)
        yield _call("test = mr.io.read_labelled", *files, "model=model", **origin.keywords)
        weighted = _priors(problem) if weighting_note(test) else []
        call = _call("mr.evaluate", "model", "test.X", "test.y", *loss, *weighted)
        yield _print(call, method_name(test.method))


def _priors(problem: Problem) -> list[str]:
    return [] if problem.priors[0] is None else ["priors=priors"]


def _fits_loss(problem: Problem) -> bool:
    """Whether the loss shapes the fit, and so must be given to it."""
    return any(each.loss and each.method.chooses for each in problem.learners[:1])


def _fit(head: str, problem: Problem, **keywords: Any) -> str:
    method, loss = problem.learners[0].method, ["loss=loss"] * _fits_loss(problem)
    splitting = [f"{name}={name}" for name in _splitting(problem.sample)]
    given = [repr(method.name), *_priors(problem), *loss, *splitting]
    return _call(head, "X", "y", *given, **_options(method), **keywords)


def _splitting(sample: Sample | None) -> dict[str, Array]:
    """The keywords that govern the splits."""
    found = {"groups": sample.groups, "order": sample.order} if sample else {}
    return {name: values for name, values in found.items() if values is not None}


def _options(method: Method) -> dict[str, Any]:
    kind = METHODS[method.name]
    return {name: v for name, v in method.options().items() if v != getattr(kind, name, None)}


def _rows(name: str, X: Encoded, origin: Origin) -> str:
    if origin.files and len(X) * X.schema.size > 30:
        files = map(repr, origin.files)
        return _call(f"{name} = mr.io.read_rows", *files, "model=model", **origin.keywords)
    return _assign(name, [row[0] if len(row) == 1 else row for row in X.cells()])


def _print(expression: str, comment: str) -> str:
    return f"print({expression})  # {comment}"


def _assign(name: str, value: Any) -> str:
    line = f"{name} = {value!r}"
    if len(line) <= _WIDTH or not isinstance(value, list | Mapping):
        return line
    if isinstance(value, Mapping):
        return _spread(f"{name} = {{", [f"{k!r}: {v!r}" for k, v in value.items()], "}")
    return _spread(f"{name} = [", list(map(repr, value)), "]")


def _call(head: str, *arguments: str, **keywords: Any) -> str:
    items = [*arguments, *(f"{key}={v!r}" for key, v in keywords.items() if v is not None)]
    line = f"{head}({', '.join(items)})"
    return line if len(line) <= _WIDTH else _spread(f"{head}(", items, ")")


def _spread(opening: str, items: list[str], closing: str) -> str:
    """Fill lines with whole items, since a break inside a string would change it."""
    lines = [""]
    for item in items:
        if lines[-1] and len(lines[-1]) + len(item) > _WIDTH - 6:
            lines.append("")
        lines[-1] += f"{item}, "
    return f"{opening}\n{textwrap.indent(chr(10).join(map(str.rstrip, lines)), '    ')}\n{closing}"
