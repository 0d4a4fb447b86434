"""The statements that apply Bayes' rule under each of a problem's priors and losses."""

from minrisk.decision.model import BayesModel
from minrisk.export.lab.figures import draw_rules
from minrisk.export.lab.script import Script
from minrisk.inputs.labels import texts
from minrisk.language import tr
from minrisk.study.problem import Problem


def write_priors(code: Script, problem: Problem) -> None:
    """Define the main `priors`."""
    code.step(tr("The priors P(wi)."))
    if problem.sample and problem.learners[0].estimates_priors:
        code.let("priors", "class_shares(y)")
        code.show(tr("Priors"), "priors")
    else:
        code.let("priors", code.vector(problem.model.priors))


def write_rules(code: Script, problem: Problem, log_density: str | None) -> None:
    """Both rules under the main priors and loss, with their figures."""
    if problem.rows is not None and log_density:
        code.let("log_p", f"{log_density}(model, x)")
    elif problem.rows is not None:
        code.step(tr("The given likelihoods p(x | wi), one row for each sample."))
        code.let("likelihoods", code.matrix(problem.rows.array()))
        code.let("log_p", "log(likelihoods)")
    _minimum_error(code, problem, problem.model, "")
    if problem.loss:
        _minimum_risk(code, problem, problem.model, 0, "")
    draw_rules(code, problem, log_density)


def write_variants(code: Script, problem: Problem) -> None:
    """The rules again under every other pair of priors and loss."""
    if problem.rows is None and not _has_roots(problem, problem.model):
        return
    for i, priors in enumerate(problem.priors):
        model, which = problem.model, ""
        if i:
            model, which = model.with_priors(priors), tr(", priors {number}", number=i + 1)
            code.step(tr("Other priors. The densities stay as they are."))
            code.let("priors", code.vector(model.priors))
            _minimum_error(code, problem, model, which)
        for j in range(0 if i else 1, len(problem.losses)):
            loss = tr(", loss {number}", number=j + 1) if j else ""
            _minimum_risk(code, problem, model, j, which + loss)


def _minimum_error(code: Script, problem: Problem, model: BayesModel, which: str) -> None:
    if problem.rows is not None:
        code.step(tr("Minimum error: decide the class of largest posterior."))
        code.let("posterior", "bayes_posterior(log_p, priors)")
        code.show(tr("Posteriors") + which, "posterior")
        code.let("by_error", "minimum_error(posterior)")
        heading = code.text(tr("Minimum-error decisions") + which)
        code.call("show_decisions", heading, "by_error", "classes")
    if _has_roots(problem, model):
        code.step(tr("Its boundaries, and its error rate if the densities are true."))
        code.let("boundaries", "gaussian_boundaries(model, priors, zero_one_loss(2))")
        code.show(tr("Minimum-error boundaries") + which, "boundaries")
        rate = "expected_loss(model, priors, zero_one_loss(2), boundaries)"
        code.show(tr("Exact error rate") + which, rate)


def _minimum_risk(code: Script, problem: Problem, model: BayesModel, j: int, which: str) -> None:
    policy = model.policy(problem.losses[j])
    code.step(tr("The losses: row i is the action taken, and column j is the true class."))
    code.let("actions", code.texts(texts(policy.actions)))
    code.let("loss", code.matrix(policy.costs))
    if problem.rows is not None:
        code.step(tr("Minimum risk: take the action of least expected loss."))
        code.let("risk", "conditional_risk(posterior, loss)")
        code.show(tr("Conditional risks") + which, "risk")
        code.let("by_risk", "minimum_risk(risk)")
        heading = code.text(tr("Minimum-risk decisions") + which)
        code.call("show_decisions", heading, "by_risk", "actions")
    if _has_roots(problem, model) and len(policy.actions) == 2 == len(policy.ladder()[0]):
        code.step(tr("Its boundaries, and its mean loss if the densities are true."))
        code.let("boundaries", "gaussian_boundaries(model, priors, loss)")
        code.show(tr("Minimum-risk boundaries") + which, "boundaries")
        code.show(tr("Bayes risk") + which, "expected_loss(model, priors, loss, boundaries)")


def _has_roots(problem: Problem, model: BayesModel) -> bool:
    """Whether the boundaries are the roots of a quadratic."""
    two = len(model.source.gaussians) == 2 and model.priors.all() and not problem.only_fisher
    return bool(two and model.schema.on_a_line)
