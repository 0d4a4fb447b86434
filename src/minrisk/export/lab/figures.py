"""The statements that draw a part's figures."""

import math
from collections.abc import Sequence

import numpy as np

from minrisk.export.lab.script import Script
from minrisk.language import tr
from minrisk.numerics import Array
from minrisk.study.problem import Problem

_MOST_BARS = 40


def draw_fisher(code: Script, problem: Problem, threshold: str) -> None:
    """The samples with the direction, where they can be drawn, and their projections."""
    code.step(tr("Draw the samples and their projections."))
    if problem.model.schema.size in (2, 3):
        heading = code.text(tr("Fisher direction"))
        code.call("plot_direction", heading, "fisher", "X", "y", "classes", "features")
    code.call("plot_projections", code.text(tr("Projections")), "z", "y", threshold, "classes")


def draw_rules(code: Script, problem: Problem, log_density: str | None) -> None:
    """Curves for one feature, regions for two, and otherwise each row's posteriors and risks."""
    schema, rows = problem.model.schema, problem.rows
    if log_density and schema.size <= 2 and not schema.categories:
        code.step(tr("Apply the same rules to a grid of points, and draw them."))
        code.let("points", "grid_points({}, {})".format(*map(code.vector, _limits(problem))))
        code.let("grid_log_p", f"{log_density}(model, points)")
        code.let("grid_posterior", "bayes_posterior(grid_log_p, priors)")
        if problem.loss:
            code.let("grid_risk", "conditional_risk(grid_posterior, loss)")
        (_curves if schema.size == 1 else _regions)(code, problem)
    elif rows is not None and len(rows) <= _MOST_BARS and not problem.only_fisher:
        code.step(tr("Draw the result for each sample."))
        across = code.text(tr("Sample number"))
        code.call("plot_bars", code.text(tr("Posteriors")), "posterior", "classes", across)
        if problem.loss:
            code.call("plot_bars", code.text(tr("Conditional risks")), "risk", "actions", across)


def _curves(code: Script, problem: Problem) -> None:
    def curves(heading: str, values: str, names: str, quantity: str) -> None:
        labels = (names, "features", code.text(quantity))
        code.call("plot_curves", code.text(heading), "points", values, *labels)

    # The nearest-neighbour rule leaves out the volume, and Fisher's densities are on its line.
    if not any(each.method.name in ("knn", "fisher") for each in problem.learners[:1]):
        curves(tr("Class densities"), f"{code.exp}(grid_log_p)", "classes", "p(x | ω)")
    curves(tr("Posteriors"), "grid_posterior", "classes", "P(ω | x)")
    if problem.rows is not None:
        code.call("mark_decisions", "x", "posterior", "by_error", "classes")
    if problem.loss:
        curves(tr("Conditional risks"), "grid_risk", "actions", "R(α | x)")
    if problem.loss and problem.rows is not None:
        code.call("mark_decisions", "x", "risk", "by_risk", "actions")


def _regions(code: Script, problem: Problem) -> None:
    marked = (
        ("X", "y") if problem.sample else ("means", code.codes(range(len(problem.model.classes))))
    )
    rules = [(tr("Minimum-error regions"), "minimum_error(grid_posterior)", "classes")]
    if problem.loss:
        rules.append((tr("Minimum-risk regions"), "minimum_risk(grid_risk)", "actions"))
    for heading, decisions, actions in rules:
        names = (actions, "classes", "features")
        code.call("plot_regions", code.text(heading), "points", decisions, *marked, *names)


def _limits(problem: Problem) -> tuple[Sequence[float], Sequence[float]]:
    """Round limits that hold the rows, and the bulk of each known density."""
    tables = [t.array() for t in (problem.rows, problem.sample and problem.sample.X) if t]
    for g in () if problem.sample else problem.model.source.gaussians:
        reach = (1 if problem.rows and len(problem.rows) > 10 else 3) * np.sqrt(g.cov.diagonal())
        tables.append(np.array([g.mean - reach, g.mean + reach]))
    lows, highs = zip(*map(round_limits, np.vstack(tables).T), strict=True)
    return lows, highs


def round_limits(values: Array) -> tuple[float, float]:
    """Round numbers a little below and above all of `values`."""
    margin = float(np.ptp(values)) / 20 or 1
    digits = -math.floor(math.log10(6 * margin))
    unit = 10.0**-digits
    low, high = (
        math.floor((values.min() - margin) / unit),
        math.ceil((values.max() + margin) / unit),
    )
    return round(low * unit, digits), round(high * unit, digits)
