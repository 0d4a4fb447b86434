"""The statements of Fisher's discriminant."""

from minrisk.export.lab.figures import draw_fisher
from minrisk.export.lab.givens import write_settings
from minrisk.export.lab.recipes import Recipe, ddof_setting, discriminant, projected, refuse_repairs
from minrisk.export.lab.script import Script
from minrisk.language import tr
from minrisk.methods.fisher import Fisher
from minrisk.study.problem import Problem

_THRESHOLDS = {
    "midpoint": "midpoint_threshold(z, y)",
    "weighted": "weighted_threshold(z, y)",
    "bayes": "bayes_threshold(z, y, priors, ddof)",
    "gaussian": "gaussian_boundaries(along.gaussians, priors, zero_one_loss(2))",
}


def write_fisher(code: Script, problem: Problem, fisher: Fisher) -> None:
    """Find the direction and the threshold, decide the rows by them, and draw both."""
    refuse_repairs(fisher.notices)
    method, two = fisher.method, len(fisher.classes) == 2
    linear = two and method.threshold != "gaussian"
    code.step(tr("Fisher's discriminant: find the direction that best separates the classes."))
    code.let("fisher", discriminant(code, method, len(fisher.classes)))
    if method.pca is None:
        code.show(tr("Mean of each class"), "fisher.means")
        code.show(tr("Within-class scatter Sw"), "fisher.Sw")
        code.show(tr("Between-class scatter Sb"), "fisher.Sb")
    code.show(tr("Fisher direction"), code.transposed("fisher.direction"))
    code.show(tr("Fisher criterion J"), "fisher.J")
    code.step(tr("Project the training samples, and place the boundary among them."))
    code.let("z", "project(fisher, X)")
    write_settings(code, Recipe("", "", ddof_setting(method.ddof)))
    if not linear:
        code.let("along", projected(code, method, "fisher"))
    if two:
        code.let("z0", _THRESHOLDS[method.threshold])
        code.show(tr("Fisher threshold") if linear else tr("Where the class changes"), "z0")
    if problem.rows is not None:
        code.step(tr("Decide each sample by its projection."))
        code.let("z_new", "project(fisher, x)")
        code.show(tr("Projections"), code.transposed("z_new"))
        priors = "priors" if method.uses_priors else code.vector([1] * len(fisher.classes))
        by_posterior = f"minimum_error(bayes_posterior(log_projected(along, x), {priors}))"
        code.let("by_fisher", "decide_by_threshold(z_new, z0)" if linear else by_posterior)
        # A marker takes whatever is headed "decisions" for those of the main density.
        heading = tr("Fisher decisions") if problem.only_fisher else tr("Classes by Fisher's rule")
        code.call("show_decisions", code.text(heading), "by_fisher", "classes")
    draw_fisher(code, problem, "z0" if two else "[]")
