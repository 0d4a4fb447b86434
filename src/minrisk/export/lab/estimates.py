"""The statements that estimate one class's density."""

import numpy as np

from minrisk.export.lab.figures import round_limits
from minrisk.export.lab.script import Script
from minrisk.language import tr
from minrisk.methods.single_class import DensityEstimate
from minrisk.study.estimates import DensitySummary


def write_estimates(code: Script, found: DensitySummary) -> None:
    """Each estimate, with its values at the points that were asked for, and its figure."""
    code.step(tr("The samples, all of one class."))
    code.let("features", code.texts(found.features))
    code.let("X", code.matrix(found.X))
    code.let("y", code.codes(np.zeros(found.rows, int)))
    if found.values is not None:
        code.let("x", code.matrix(found.values), tr("where p(x) is wanted"))
    if drawn := len(found.features) <= 2:
        limits = zip(*map(round_limits, found.X.T), strict=True)
        code.let("points", "grid_points({}, {})".format(*map(code.vector, limits)))
    for each in found.estimates:
        code.step(tr("The estimate by {name}.", name=each.name))
        train, log_density = _recipe(code, each)
        code.let("model", train)
        if each.mean is not None:
            code.show(f"{tr('Mean')} ({each.name})", "model.means")
            covariance = f"model.covariances{code.braces[0]}{code.first}{code.braces[1]}"
            code.show(tr("Covariance of the density ({name})", name=each.name), covariance)
        if found.values is not None:
            code.show(f"p(x), {each.name}", f"{code.exp}({log_density}(model, x))")
        if drawn:
            code.let("p", f"{code.exp}({log_density}(model, points))")
            code.call("plot_density", code.text(each.name), "points", "p", "X", "features")


def _recipe(code: Script, estimate: DensityEstimate) -> tuple[str, str]:
    """The expression that makes the model, and the subroutine that gives its log density."""
    if estimate.given:
        prior, known = estimate.given
        code.let("mu_0", code.vector(prior.mean))
        code.let("Sigma_0", code.matrix(prior.cov))
        code.let("Sigma", code.matrix(known.cov))
        return "estimate_mean(X, mu_0, Sigma_0, Sigma)", "log_gaussians"
    if estimate.bandwidth is not None:
        code.let("h", code.matrix(estimate.bandwidth[None]))
        window = "log_parzen_box" if estimate.window == "box" else "log_parzen"
        return "parzen_windows(X, y, h)", window
    if estimate.neighbours:
        return f"nearest_neighbours(X, y, {estimate.neighbours}, 1)", "log_share_per_volume"
    code.let("ddof", "0", tr("variances divide by n - ddof"))
    return "estimate_qda(X, y, ddof)", "log_gaussians"
