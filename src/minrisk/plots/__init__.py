"""Figures. Each function takes `ax=` and returns the axes that it drew on."""

from minrisk.plots.canvas import blank, render, save
from minrisk.plots.curves import densities, posteriors, risks
from minrisk.plots.discriminant import fisher_scatter, projection
from minrisk.plots.evaluation import (
    capacity,
    cost_curve,
    error_reject,
    prior_boundary,
    prior_risk,
    qq,
    reliability,
    roc,
)
from minrisk.plots.plane import regions

__all__ = [
    "blank",
    "capacity",
    "cost_curve",
    "densities",
    "error_reject",
    "fisher_scatter",
    "posteriors",
    "prior_boundary",
    "prior_risk",
    "projection",
    "qq",
    "regions",
    "reliability",
    "render",
    "risks",
    "roc",
    "save",
]
