"""The statements that apply Bayes' rule under each of a problem's priors and losses."""

import math

import numpy as np

from minrisk.decision.model import BayesModel
from minrisk.decision.policy import Policy
from minrisk.export.lab.figures import draw_rules, round_limits
from minrisk.export.lab.recipes import estimated_priors
from minrisk.export.lab.script import Script, number
from minrisk.inputs.labels import texts
from minrisk.language import tr
from minrisk.study.problem import Problem


def write_priors(code: Script, problem: Problem) -> None:
    """Define the main `priors`."""
    code.step(tr("The priors P(ωi)."))
    if problem.sample and problem.learners[0].estimates_priors:
        code.let("priors", estimated_priors(problem.learners[0]))
        code.show(tr("Priors"), "priors")
    else:
        code.let("priors", code.vector(problem.model.priors))


class Rules:
    """Writes both rules. Given likelihoods have no subroutine `log_density`."""

    def __init__(self, code: Script, problem: Problem, log_density: str | None) -> None:
        self.code, self.problem, self.log_density = code, problem, log_density
        self.has_rows = problem.rows is not None
        self.has_boundaries = bool(log_density) and problem.model.schema.on_a_line

    def write_main(self) -> None:
        """The rules under the main priors and loss, with their figures."""
        code, problem = self.code, self.problem
        if problem.rows is not None and self.log_density:
            code.let("log_p", f"{self.log_density}(model, x)")
        elif problem.rows is not None:
            code.step(tr("The given likelihoods p(x | ωi), one row for each sample."))
            code.let("likelihoods", code.matrix(problem.rows.array()))
            code.let("log_p", "log(likelihoods)")
        self._minimum_error(problem.model, "")
        if problem.loss:
            self._minimum_risk(problem.model.policy(problem.loss), "")
        draw_rules(code, problem, self.log_density)

    def write_variants(self) -> None:
        """The rules again under every other pair of priors and loss."""
        code, problem = self.code, self.problem
        for i, priors in enumerate(problem.priors if self.has_rows or self.has_boundaries else ()):
            model, which = problem.model, ""
            if i:
                model, which = model.with_priors(priors), tr(", priors {number}", number=i + 1)
                code.step(tr("Other priors. The densities stay as they are."))
                code.let("priors", code.vector(model.priors))
                self._minimum_error(model, which)
            for j in range(0 if i else 1, len(problem.losses)):
                loss = tr(", loss {number}", number=j + 1) if j else ""
                self._minimum_risk(model.policy(problem.losses[j]), which + loss)

    def _minimum_error(self, model: BayesModel, which: str) -> None:
        code = self.code
        if self.has_rows:
            code.step(tr("Minimum error: decide the class of largest posterior."))
            code.let("posterior", "bayes_posterior(log_p, priors)")
            code.show(tr("Posteriors") + which, "posterior")
            code.let("by_error", "minimum_error(posterior)")
            heading = code.text(tr("Minimum-error decisions") + which)
            code.call("show_decisions", heading, "by_error", "classes")
        if self.has_boundaries:
            code.step(tr("Where the minimum-error decision changes."))
            headings = tr("Minimum-error boundaries") + which, tr("Exact error rate") + which
            self._boundaries(model.policy(), f"zero_one_loss({len(model.classes)})", *headings)

    def _minimum_risk(self, policy: Policy, which: str) -> None:
        code = self.code
        code.step(tr("The losses: row i is the action taken, and column j is the true class."))
        code.let("actions", code.texts(texts(policy.actions)))
        code.let("loss", code.matrix(policy.costs))
        if self.has_rows:
            code.step(tr("Minimum risk: take the action of least expected loss."))
            code.let("risk", "conditional_risk(posterior, loss)")
            code.show(tr("Conditional risks") + which, "risk")
            code.let("by_risk", "minimum_risk(risk)")
            heading = code.text(tr("Minimum-risk decisions") + which)
            code.call("show_decisions", heading, "by_risk", "actions")
            if policy.actions[: len(policy.classes)] == policy.classes:
                heading = tr("Samples on which the two rules differ") + which
                code.show(heading, "rows_that_differ(by_error, by_risk)")
        if self.has_boundaries:
            code.step(tr("Where the minimum-risk decision changes."))
            headings = tr("Minimum-risk boundaries") + which, tr("Bayes risk") + which
            self._boundaries(policy, "loss", *headings)

    def _boundaries(self, policy: Policy, loss: str, heading: str, risk_heading: str) -> None:
        """Roots of a quadratic where they are that, and otherwise a search."""
        code, gaussian = self.code, self.log_density == "log_gaussians"
        two_by_two = policy.costs.shape == (2, 2) and policy.priors.all()
        if gaussian and two_by_two and len(policy.ladder()[0]) == 2:
            code.let("boundaries", f"gaussian_boundaries(model, priors, {loss})")
        else:
            known = f"{code.handle(str(self.log_density))}, model, priors, {loss}"
            code.let("boundaries", f"search_boundaries({known}, {_search_range(self.problem)})")
        code.show(heading, "boundaries")
        if gaussian:
            code.show(risk_heading, f"expected_loss(model, priors, {loss}, boundaries)")


def _search_range(problem: Problem) -> str:
    """Round limits at least ten standard deviations from every class."""
    if sample := problem.sample:
        classes = (sample.X.array()[sample.y.codes == k] for k in range(len(sample.classes)))
        moments = [(x.mean(), x.std(ddof=min(1, len(x) - 1))) for x in classes]
    else:
        moments = [(g.mean.item(), math.sqrt(g.cov.item())) for g in problem.model.source.gaussians]
    ends = np.array([mean + side * 10 * sd for mean, sd in moments for side in (-1, 1)])
    return ", ".join(map(number, round_limits(ends)))
