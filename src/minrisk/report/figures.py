"""Which figures suit a result, each drawn on axes of its own."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from minrisk import plots
from minrisk.decision.capacity import Allocation
from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.evaluation.assumptions import GaussianCheck
from minrisk.evaluation.calibration import Calibration
from minrisk.evaluation.cuts import error_reject
from minrisk.evaluation.roc import OperatingPoint, Roc
from minrisk.evaluation.sensitivity import PriorSensitivity
from minrisk.evaluation.validation import Candidate
from minrisk.methods.fisher import Fisher
from minrisk.plots.comparison import comparison
from minrisk.plots.curves import Limits
from minrisk.plots.estimates import estimates
from minrisk.plots.points import extent
from minrisk.study.estimates import DensitySummary


def model_figures(
    model: BayesModel, loss: Loss | None, X: Any = None, y: Any = None, limits: Limits = None
) -> dict[str, Axes]:
    """Curves for one feature, regions for two, and nothing for more."""
    if model.schema.categories or len(model.features) > 2 or model.policy(loss).by_row:
        return {}
    if len(model.features) == 2:
        rows = {"queries": X} if y is None else {"X": X, "y": y}
        return {"regions": plots.regions(model, loss=loss, ax=plots.blank(), **rows)}
    drawn = {}
    if model.source.densities:
        drawn["densities"] = plots.densities(model, X, limits=limits, ax=plots.blank())
    return drawn | {
        "posteriors": plots.posteriors(model, X, limits=limits, ax=plots.blank()),
        "risks": plots.risks(model, X, loss, limits=limits, ax=plots.blank()),
    }


def round_limits(*values: Any) -> Limits:
    """A range of one feature that holds all `values` and ends on round numbers."""
    low, high = extent(*(np.reshape(v, (-1, 1)) for v in values))[0]
    step = 10 ** np.floor(np.log10((high - low) / 3))
    return float(step * np.floor(low / step)), float(step * np.ceil(high / step))


def fisher_figures(result: Fisher, X: Any, y: Any, queries: Any = None) -> dict[str, Axes]:
    """The scatter with the direction, where it can be drawn, and the projection."""
    drawn, d = {}, len(result.features)
    if d in (2, 3):
        ax = plots.blank("3d" if d == 3 else None)
        drawn["fisher-scatter"] = plots.fisher_scatter(result, X, y, queries=queries, ax=ax)
    drawn["fisher-projection"] = plots.projection(result, X, y, queries=queries, ax=plots.blank())
    return drawn


def roc_figures(curve: Roc, point: OperatingPoint | None) -> dict[str, Axes]:
    """The ROC curve and the cost curve."""
    return {
        "roc": plots.roc(curve, point, ax=plots.blank()),
        "cost-curve": plots.cost_curve(curve, point, ax=plots.blank()),
    }


def comparison_figure(candidates: Sequence[Candidate]) -> dict[str, Axes]:
    """The errors of the models that were compared."""
    return {"comparison": comparison(candidates, ax=plots.blank())}


def estimate_figure(found: DensitySummary) -> dict[str, Axes]:
    """The estimates of one class's density, over one feature or two."""
    if len(found.features) > 2:
        return {}
    return {"density": estimates(found.estimates, found.X, found.features, ax=plots.blank())}


def reject_figure(y: Any, posterior: Any, classes: Any, cost: float | None) -> dict[str, Axes]:
    """The error-reject curve."""
    curve = error_reject(y, posterior, classes)
    return {"error-reject": plots.error_reject(curve, cost, ax=plots.blank())}


def reliability_figure(calibration: Calibration | None) -> dict[str, Axes]:
    """The reliability diagram."""
    return {"reliability": plots.reliability(calibration, ax=plots.blank())} if calibration else {}


def prior_figures(sensitivity: PriorSensitivity) -> dict[str, Axes]:
    """The risk over the prior, and with one feature the boundaries too."""
    drawn = {"prior-risk": plots.prior_risk(sensitivity, ax=plots.blank())}
    if sensitivity.regions:
        drawn["prior-boundary"] = plots.prior_boundary(sensitivity, ax=plots.blank())
    return drawn


def assumption_figures(check: GaussianCheck) -> dict[str, Axes]:
    """The Q-Q figure, if any class has rows enough."""
    drawable = any(len(each.distances) for each in check.classes)
    return {"qq": plots.qq(check, ax=plots.blank())} if drawable else {}


def capacity_figures(allocation: Allocation) -> dict[str, Axes]:
    """The cost against the capacity of each limited action."""
    actions = [allocation.actions[a] for a in allocation.limits]
    return {
        "capacity" + f"-{i + 1}" * bool(i): plots.capacity(allocation, action, ax=plots.blank())
        for i, action in enumerate(actions)
    }
