"""A short Python program that reproduces a part's numbers."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from minrisk.decision.likelihoods import Likelihoods
from minrisk.decision.model import BayesModel
from minrisk.densities.gaussian import Gaussian
from minrisk.inputs.matrix import Encoded
from minrisk.language import tr
from minrisk.study.problem import Origin, Problem

_WIDTH = 78


def listing(part: Problem, record: Record) -> str:
    """The program. Users' names appear only as string literals."""
    source, rows = part.model, "" if isinstance(part.model, Likelihoods) else "x"
    lines = ["import minrisk as mr", ""]
    if part.priors[0] is not None:
        lines.append(_assign("priors", part.priors[0]))
    lines += _model(part)
    if part.loss:
        costs = [f"    {action!r}: {row!r}," for action, row in part.loss.to_dict().items()]
        lines += ["loss = mr.Loss(decide={", *costs, "})"]
    if part.rows is not None and isinstance(source, BayesModel):
        lines.append(_rows("x", part.rows, source, part.origins.get("rows", Origin())))
    lines.append("")
    if "rows" in record:
        lines.append(_print(f"model.posterior({rows})", tr("posteriors")))
        lines.append(_print(f"model.decide({rows})", tr("minimum error")))
        if part.loss:
            both = f"{rows}, loss" if rows else "loss"
            lines.append(_print(f"model.risk({both})", tr("conditional risks")))
            lines.append(_print(f"model.decide({both})", tr("minimum risk")))
    loss = "loss" if part.loss else ""
    rule = main_rule(record)
    if "regions" in rule:
        lines.append(_print(f"model.regions({loss})", tr("decision intervals")))
    if "exact" in rule and not part.only_fisher:
        lines.append(_print(f"model.bayes_risk({loss}).risk", tr("Bayes risk")))
    if part.fisher and len(source.classes) == 2:
        lines.append(_print("fisher.w, fisher.criterion, fisher.offset", "w, J, -y0"))
    elif part.fisher:
        lines.append(_print("fisher.directions, fisher.criteria", "w, J"))
    return "\n".join([*lines, *_validation(part, rule, loss)])


def _model(part: Problem) -> Iterator[str]:
    source, priors = part.model, _priors(part)
    if isinstance(source, Likelihoods):
        yield _assign(
            "likelihoods", dict(zip(source.classes, source.values.T.tolist(), strict=True))
        )
        yield _call("model = mr.Likelihoods", "likelihoods", *priors)
    elif part.sample is None:
        yield "densities = {"
        for label, g in source.densities.items():
            assert isinstance(g, Gaussian)
            spread = f"var={g.cov.item()!r}" if g.size == 1 else f"cov={g.cov.tolist()}"
            yield f"    {label!r}: mr.Gaussian({g.mean.squeeze().tolist()}, {spread}),"
        yield from ("}", _call("model = mr.BayesModel", "densities", *priors))
    else:
        origin = part.origins.get("data", Origin())
        if origin.files:
            yield _call("data = mr.io.read_labelled", *map(repr, origin.files), **origin.keywords)
            yield "X, y = data.X, data.y"
        else:
            yield _rows("X", part.sample.X, source, origin)
            yield _assign("y", np.asarray(part.sample.y).tolist())
        if part.fisher:
            yield _call("fisher = mr.fisher", "X", "y", *priors, **_options(part.fisher))
        learner = part.learners[0]
        fit = _call("model = mr.fit", "X", "y", repr(learner.name), *priors, **_options(learner))
        yield "model = fisher.model" if part.only_fisher else fit


def _validation(part: Problem, rule: Record, loss: str) -> Iterator[str]:
    extra = f", {loss}" if loss else ""
    if "held_out" in rule:
        learner, one = part.learners[0], rule["held_out"]["method"] == "leave-one-out"
        name = "held = mr.leave_one_out" if one else "held = mr.cross_validate"
        call = _call(name, "X", "y", repr(learner.name), *_priors(part), **_options(learner))
        yield call if one else f"{call}.held_out"
        arguments = ", ".join(filter(None, [loss, *_priors(part)]))
        yield _print(f"held.evaluate({arguments})", tr("held-out results"))
    if "test" in rule and (origin := part.origins.get("test", Origin())).files:
        yield _call(
            "test = mr.io.read_labelled", *map(repr, origin.files), "model=model", **origin.keywords
        )
        yield _print(f"mr.evaluate(model, test.X, test.y{extra})", tr("test set"))


def _priors(part: Problem) -> list[str]:
    return [] if part.priors[0] is None else ["priors=priors"]


def _options(learner: Any) -> dict[str, Any]:
    options = learner.options.given() | {"threshold": learner.threshold, "pca": learner.pca}
    usual = {"ddof": 1, "threshold": "bayes"}
    return {name: v for name, v in options.items() if v is not None and v != usual.get(name)}


def _rows(name: str, X: Encoded, model: BayesModel, origin: Origin) -> str:
    if origin.files and len(X) * X.schema.size > 30:
        return _call(
            f"{name} = mr.io.read_rows", *map(repr, origin.files), "model=model", **origin.keywords
        )
    values = Observed(model, X).values(np.arange(len(X)))
    return _assign(name, [row[0] for row in values] if X.schema.size == 1 else values)


def _print(expression: str, comment: str) -> str:
    return f"print({expression})  # {comment}"


def _assign(name: str, value: Any) -> str:
    line = f"{name} = {value!r}"
    if len(line) <= _WIDTH or not isinstance(value, list | Mapping):
        return line
    items = (
        [f"{k!r}: {v!r}" for k, v in value.items()]
        if isinstance(value, Mapping)
        else list(map(repr, value))
    )
    return _spread(f"{name} = {line[len(name) + 3]}", items, line[-1])


def _call(head: str, *arguments: str, **keywords: Any) -> str:
    items = [
        *arguments,
        *(f"{name}={value!r}" for name, value in keywords.items() if value is not None),
    ]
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
