"""The statements that state a problem: its names, data and class densities."""

import numpy as np

from minrisk.export.lab.recipes import Recipe, recipe, uncovered
from minrisk.export.lab.script import Script
from minrisk.inputs.labels import texts
from minrisk.inputs.matrix import Encoded
from minrisk.language import tr
from minrisk.messages import Message
from minrisk.study.problem import Problem


def write_data(code: Script, problem: Problem) -> None:
    """Define `classes`, and whichever apply of `features`, `X`, `y`, `x`, `X_test` and `y_test`."""
    model, schema = problem.model, problem.model.schema
    code.step(tr("The data. The classes are ω1, ω2, ... in this order."))
    code.let("classes", code.texts(texts(model.classes)))
    if not model.source.measured:
        return
    code.let("features", code.texts(schema.features))
    if schema.categories:
        code.step(tr("Text is coded by its place in these lists, from {first}.", first=code.first))
        values = (code.texts(schema.categories.get(j, ())) for j in range(schema.size))
        code.let("values", code.listed(values))
    labelled = {
        "": (
            problem.sample,
            tr("Training samples, and their classes from {first}.", first=code.first),
        ),
        "_test": (
            problem.test,
            tr("Test samples, and their classes from {first}.", first=code.first),
        ),
    }
    for suffix, (sample, comment) in labelled.items():
        if sample:
            code.step(comment)
            code.let(f"X{suffix}", _rows(code, sample.X))
            code.let(f"y{suffix}", code.codes(sample.y.codes_in(model.classes)))
    if problem.rows is not None:
        code.step(tr("The samples to decide, one in each row."))
        code.let("x", _rows(code, problem.rows))


def _rows(code: Script, rows: Encoded) -> str:
    values = np.array(rows.array(), dtype=np.float64)
    if np.isnan(values).any():
        raise uncovered(Message("missing values or unseen categories"))
    values[:, list(rows.schema.categories)] += code.first
    return code.matrix(values)


def write_settings(code: Script, how: Recipe) -> None:
    """Define what the recipe needs, unless it stands so already."""
    for name, (value, comment) in how.settings.items():
        earlier = [line for line in code.lines if line.startswith(f"{name} = ")]
        if not (earlier and earlier[-1].startswith(f"{name} = {value}{code.end}  ")):
            code.let(name, value, comment)


def write_model(code: Script, problem: Problem) -> str:
    """Define `model`, and return the name of the subroutine that gives its log densities."""
    if problem.sample is None:
        known = problem.model.source.gaussians
        code.step(tr("The known densities. A variance is the square of the standard deviation."))
        code.let("means", code.matrix(np.array([g.mean for g in known])))
        spreads = "variances" if problem.model.schema.size == 1 else "covariances"
        code.let(spreads, code.listed(code.matrix(g.cov) for g in known))
        code.let("model", f"gaussians(means, {spreads})")
        return "log_gaussians"
    how = recipe(code, problem.learners[0], problem.model)
    if how.log_density == "log_projected":
        code.step(tr("Normal densities for the projections give Fisher's rule its posteriors."))
    else:
        code.step(tr("Estimate the class densities from the training samples."))
    write_settings(code, how)
    code.let("model", how.train)
    if how.log_density == "log_gaussians":
        code.show(tr("Mean of each class"), "model.means")
        for i, label in enumerate(texts(problem.model.classes), code.first):
            entry = f"model.covariances{code.braces[0]}{i}{code.braces[1]}"
            code.show(tr("Covariance of class {label}", label=label), entry)
    elif how.log_density == "log_discrete":
        code.call("show_tables", code.text(tr("Likelihoods")), "model", "features", "values")
    return how.log_density
