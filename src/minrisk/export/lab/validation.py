"""The statements that measure a rule: leave-one-out, and a test set."""

from collections.abc import Iterable

import numpy as np

from minrisk.decision.model import BayesModel
from minrisk.evaluation.leave_one_out import complete_statistics
from minrisk.evaluation.wide_downdates import downdater_for
from minrisk.export.lab.givens import write_settings
from minrisk.export.lab.recipes import Recipe, estimated_priors, recipe, refuse_repairs
from minrisk.export.lab.script import Script
from minrisk.inputs.labels import prior_array
from minrisk.inputs.sample import Sample
from minrisk.language import tr
from minrisk.messages import InputError
from minrisk.methods.base import Learner
from minrisk.methods.folds import rows_stand_alone
from minrisk.numerics import Array
from minrisk.study.problem import Problem
from minrisk.study.run import Result

_MOST_REFITS = 1_000


def write_validation(code: Script, part: Result, log_density: str) -> None:
    """The test, then leave-one-out for the main model and for those that it is compared with."""
    problem, sample = part.problem, part.problem.sample
    if problem.test:
        code.step(tr("Decide the test samples, and count the errors."))
        code.let("tested", f"bayes_posterior({log_density}(model, X_test), priors)")
        _count(code, problem, tr("Test set"), "tested", "y_test", "[]")
    if sample is None:
        return
    main = problem.learners[0]
    trials = [(main, problem.model)] + [
        (each.learner, each.model)
        for each in part.comparison or ()
        if set(each.features) <= set(sample.schema.features)
        and (each.learner.method, each.features) != (main.method, sample.schema.features)
    ]
    if validates_otherwise(part):
        code.step(
            tr(
                "The report holds out several samples at a time, so its error rates can differ "
                "from those of leave-one-out."
            )
        )
    for learner, model in trials:
        if how := _refittable(code, sample, learner, model):
            _leave_one_out(code, problem, learner, model, how)
        else:
            code.step(tr("Leave-one-out is not run here for {name}.", name=learner.method.name))


def validates_otherwise(part: Result) -> bool:
    """Whether the report has held-out rates that are not those of leave-one-out."""
    found = [part.rule.held_out, *(part.comparison or ())]
    return bool(part.splits) or any(each and each.method != "leave-one-out" for each in found)


def _refittable(code: Script, sample: Sample, learner: Learner, model: BayesModel) -> Recipe | None:
    """The recipe, if every fold is a fair test and has the textbook's estimate."""
    if len(sample) > _MOST_REFITS or sample.counts.min() < 2 or not rows_stand_alone(sample):
        return None
    sample, rows = sample.select(sample.schema.positions(model.features)), np.arange(len(sample))
    try:
        how = recipe(code, learner, model)
        for i in _rows_to_try(sample, learner):
            refuse_repairs(learner.method.fit(sample[rows != i], learner).notices)
    except InputError:
        return None
    return how


def _rows_to_try(sample: Sample, learner: Learner) -> Iterable[int]:
    """The rows without which a fit may need a repair: the unsafe, and one of the rarest class."""
    if not sample.schema.numeric or learner.method.keeps_rows:
        return ()
    method, statistics = learner.mergeable, complete_statistics(sample, learner)
    if not (method and method.has_closed_form and statistics):
        return range(len(sample))
    downdater = downdater_for(statistics.moments, method.plan(statistics))
    with np.errstate(all="ignore"):
        unsafe = downdater(sample.X.array(), sample.y.codes, sample.weights)[2]
    return sorted({int(sample.y.counts[sample.y.codes].argmin()), *np.flatnonzero(unsafe).tolist()})


def _leave_one_out(
    code: Script, problem: Problem, learner: Learner, model: BayesModel, how: Recipe
) -> None:
    name = "naive" if how.log_density == "log_discrete" else learner.method.name
    schema = problem.model.schema
    code.step(tr("Leave-one-out for {name}: decide each sample without it.", name=name))
    write_settings(code, how)
    X, heading = "X", tr("Leave-one-out, {name}", name=name)
    if model.features != schema.features:
        X = code.columns("X", schema.positions(model.features))
        heading += f" ({', '.join(model.features)})"

    def written(priors: Array) -> str:
        return "priors" if np.array_equal(priors, problem.model.priors) else code.vector(priors)

    priors = estimated_priors(learner) if learner.estimates_priors else written(model.priors)
    code.let("train", code.unnamed("X, y", how.train))
    code.let("priors_of", code.unnamed("y", priors))
    code.let("held", f"leave_one_out(train, {code.handle(how.log_density)}, {X}, y, priors_of)")
    stated = "[]" if learner.priors is None else written(prior_array(learner.priors, model.classes))
    _count(code, problem, heading, "held", "y", stated)


def _count(
    code: Script, problem: Problem, heading: str, posterior: str, y: str, priors: str
) -> None:
    """Print the errors of the minimum-error rule, and the mean loss of the minimum-risk one."""
    c = len(problem.model.classes)
    code.let("decided", f"minimum_error({posterior})")
    code.let("counts", f"confusion_matrix({y}, decided, {c}, {c})")
    code.show(tr("{what}, counts (true class in rows)", what=heading), "counts")
    code.show(tr("{what}, wrong rows", what=heading), f"rows_that_differ(decided, {y})")
    rate = tr("{what}, error rate", what=heading)
    if priors != "[]":
        rate = tr("{what}, error rate weighted by the priors", what=heading)
    code.show(rate, f"mean_loss(counts, zero_one_loss({c}), {priors})")
    if problem.loss:
        code.let("decided", f"minimum_risk(conditional_risk({posterior}, loss))")
        code.let("counts", f"confusion_matrix({y}, decided, {c}, {len(problem.loss.actions)})")
        code.show(tr("{what}, mean loss", what=heading), f"mean_loss(counts, loss, {priors})")
