"""Sources of scores, and the transforms before them, as programs."""

import math
from typing import Any

import numpy as np

from minrisk.decision.source import ClassDensities, Source
from minrisk.export.densities import RULED_OUT, cannot_export, class_scores, log_sum_exp, silenced
from minrisk.export.program import (
    IMPOSSIBLE,
    Named,
    Program,
    Vector,
    apply,
    at_least,
    gap,
    observed,
    where,
)
from minrisk.methods.auto import Kernels
from minrisk.methods.blending import CAPPED, DAMPED, LEAST_LOG, Blend
from minrisk.methods.boosted import Trees
from minrisk.methods.given_scores import ClassifierScores
from minrisk.methods.logistic import LinearScores
from minrisk.methods.transforms import (
    CERTAIN,
    Design,
    Logarithms,
    LogOdds,
    NormalScores,
    Transform,
    Transformed,
)


def source_scores(p: Program, source: Source, x: Named) -> Named:
    """What `source.exact` gives for the row `x`."""
    match source:
        case ClassDensities():
            return class_scores(p, source.densities, x)
        case Transformed():
            scores = source_scores(p, source.inner, _transformed(p, source.transform, x))
            scores = silenced(p, scores) if source.inner.silent_outside else scores
            p.say("A row with no value at all is no evidence.")
            return p.let("scores", where(p.total("seen", observed(x, 1)) < 1, 0, scores))
        case LinearScores():
            p.say("Scores that are linear in the inputs.")
            linear = p.product("linear", p.constant("weights", source.weights), x)
            return p.let("scores", linear + p.constant("bias", source.bias))
        case Trees():
            return _trees(p, source, x)
        case Blend():
            return _blend(p, source, x)
        case ClassifierScores():
            raise cannot_export(type(source.classifier).__name__)
    raise cannot_export(type(source).__name__)


def _trees(p: Program, trees: Trees, x: Named) -> Named:
    p.say("Boosted trees: each adds the leaf that the row reaches to the score of its class.")
    # A tree without a split has children of 0, and all its rows reach its first leaf.
    left, right = (np.where(child == 0, ~0, child) for child in (trees.left, trees.right))
    tables = {
        "tree_classes": trees.classes,
        "tree_columns": trees.columns,
        "tree_limits": trees.limits,
        "tree_left": left,
        "tree_right": right,
        "tree_leaves": trees.leaves,
    }
    sums = p.call("leaves", len(trees.bias), "trees", x, *map(p.constant, tables, tables.values()))
    return p.let("scores", sums + p.constant("bias", trees.bias))


def _blend(p: Program, blend: Blend, x: Named) -> Named:
    logs = {}
    for m in dict.fromkeys(blend.terms[:, 0].tolist()):
        scores = source_scores(p, member := blend.members[m], x)
        p.say("These scores as log posteriors under equal priors.")
        scores = p.let("scores", at_least(scores, IMPOSSIBLE))
        top, rest = log_sum_exp(p, scores)
        if not member.silent_outside:
            p.refuse(top, top < RULED_OUT)
        logs[m] = p.let("logs", at_least(p.let("logs", scores - top - rest), LEAST_LOG))
    p.say("Calibration: a weighted sum of rising curves of the log posteriors.")
    total: Vector = p.constant("bias", blend.bias)
    for (m, curve), weights in zip(blend.terms.tolist(), blend.weights, strict=True):
        bent = {DAMPED: apply("asinh", logs[m] / 2) * 2, CAPPED: apply("tanh", logs[m] / 3) * 3}
        total = p.let("blend", total + bent.get(curve, logs[m]) * p.constant("weights", weights))
    return p.let("scores", total)


def _transformed(p: Program, transform: Transform, x: Named) -> Named:
    match transform:
        case NormalScores():
            p.say("Each number becomes the normal score of its rank among the training rows.")
            scores = [
                p.call(
                    "normal",
                    1,
                    "interpolate",
                    p.take("value", x, [j]),
                    p.constant("knots", knots),
                    p.constant("heights", heights),
                )
                for j, knots, heights in zip(
                    transform.columns, transform.knots, transform.scores, strict=True
                )
            ]
            return _replaced(p, x, transform.columns, scores)
        case Logarithms():
            return _logarithms(p, transform, x) if len(transform.columns) else x
        case LogOdds():
            p.say("Probabilities become log odds. A value outside 0 to 1 has no answer.")
            p.refuse(x, apply("abs", x - 0.5) > 0.5 + 1e-6)
            high = 1 - CERTAIN
            chance = p.let("chance", where(x > high, high, at_least(x, CERTAIN)))
            return p.let("log_odds", apply("log", chance / (1 - chance)))
        case Design():
            return _design(p, transform, x)
        case Kernels():
            p.say("How near the row is to each centre.")
            centres = p.constant("centres", transform.centres)
            squares = p.call("squares", centres.size, "distances", x, centres)
            return p.let("nearness", apply("exp", squares * -float(transform.sharpness)))
    raise cannot_export(type(transform).__name__)


def _replaced(p: Program, x: Named, columns: Any, new: list[Named]) -> Named:
    """`x` with `new` values in its `columns`."""
    if list(columns) == list(range(x.size)):
        return p.join("row", new)
    places = np.arange(x.size)
    places[list(columns)] = x.size + np.arange(len(columns))
    return p.take("row", p.join("both", [x, *new]), places)


def _logarithms(p: Program, logarithms: Logarithms, x: Named) -> Named:
    p.say("Logarithms. A value that has none has no answer.")
    values = p.take("values", x, logarithms.columns)
    shifted = p.let("shifted", values + p.constant("shifts", logarithms.shifts))
    p.refuse(shifted, shifted <= 0)
    logs = p.let("logs", apply("log", where(shifted > 0, shifted, math.nan)))
    return _replaced(p, x, logarithms.columns, [logs])


def _design(p: Program, design: Design, x: Named) -> Named:
    p.say("Centred inputs from numbers, categories and gaps. A missing value counts as average.")
    kinds, parts = np.minimum(design.levels, 0), []
    for kind in np.unique(kinds):
        cells = p.take("cells", x, design.columns[own := kinds == kind])
        value: Vector = cells
        if kind == Design.GAP:
            value = where(gap(cells), 1, 0)
        elif kind != Design.NUMBER:
            value = where(apply("==", cells, p.constant("levels", design.levels[own])), 1, 0)
        centred = value - p.constant("centres", design.centres[own])
        value = centred / p.constant("scales", design.scales[own])
        parts.append(p.let("inputs", value if kind == Design.GAP else observed(cells, value)))
    return p.take("inputs", p.join("inputs", parts), kinds.argsort(kind="stable").argsort())
