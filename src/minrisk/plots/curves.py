"""Densities, posteriors and risks of a model with one feature."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from minrisk.decision.loss import REJECT, Loss
from minrisk.decision.model import BayesModel
from minrisk.inputs.labels import Label, label_text
from minrisk.inputs.matrix import Encoded
from minrisk.language import tr
from minrisk.messages import InputError
from minrisk.numerics import Array
from minrisk.numerics.logs import softmax
from minrisk.plots import canvas, points, style
from minrisk.plots.line import mark_decisions

Limits = tuple[float, float] | None

_GRID = 801


def densities(
    model: BayesModel,
    x: Any = None,
    loss: Loss | None = None,
    *,
    weighted: bool = False,
    limits: Limits = None,
    ax: Axes | None = None,
) -> Axes:
    """Each class's density, times its prior if `weighted`. Otherwise like `posteriors`."""
    chart = _Chart(model, x, loss, limits)
    values = np.exp(chart.logs) * (model.priors if weighted else 1)
    form = "p(x | {0}) P({0})" if weighted else "p(x | {0})"
    names = [form.format(label_text(label)) for label in model.classes]
    title = tr("probability") if chart.discrete else tr("class-conditional density")
    title = tr("{quantity} × prior", quantity=title) if weighted else title
    top = None if chart.discrete else _peak(chart.grid, values)
    return chart.draw(ax, values, model.classes, names, title, top)


def posteriors(
    model: BayesModel,
    x: Any = None,
    loss: Loss | None = None,
    *,
    limits: Limits = None,
    ax: Axes | None = None,
) -> Axes:
    """Each class's posterior, with the exact boundaries of the rule under `loss`.

    The samples `x` lie below the curves, marked by decision; a ring shows those that the
    minimum-error rule decides otherwise. `limits` is the range of x to show.
    """
    chart = _Chart(model, x, loss, limits)
    names = [f"P({label_text(label)} | x)" for label in model.classes]
    return chart.draw(ax, chart.posterior(), model.classes, names, tr("posterior probability"), 1)


def risks(
    model: BayesModel,
    x: Any = None,
    loss: Loss | None = None,
    *,
    limits: Limits = None,
    ax: Axes | None = None,
) -> Axes:
    """Each action's conditional risk; the lowest curve decides. Otherwise like `posteriors`."""
    chart = _Chart(model, x, loss, limits)
    policy = model.policy(loss)
    names = [f"R({tr('reject') if a == REJECT else label_text(a)} | x)" for a in policy.actions]
    values = chart.posterior() @ policy.costs.T
    return chart.draw(ax, values, policy.actions, names, tr("conditional risk"))


def _peak(grid: Array, values: Array) -> float:
    """The greatest height to show. A pole is cut off above most of its density's mass."""
    peak = 0.0
    for heights in np.nan_to_num(values.T, posinf=0):
        if (mass := heights * np.gradient(grid)).any():
            usual = np.quantile(heights, 0.7, weights=mass, method="inverted_cdf")
            peak = max(peak, min(heights.max(), 4 * usual))
    return peak


class _Chart:
    """A model's log densities along the range to be drawn."""

    def __init__(self, model: BayesModel, x: Any, loss: Loss | None, limits: Limits) -> None:
        if not isinstance(model, BayesModel):
            raise InputError("model must be a BayesModel, not a {kind}.", kind=type(model).__name__)
        if model.schema.size != 1:
            raise InputError(
                "Curves need one feature, and this model has {size}.",
                "Use plots.regions for two, or plots.projection for more.",
                size=model.schema.size,
            )
        self.model, self.loss, self.rows = model, loss, points.table(model.schema, x)
        self.discrete = model.source.discrete
        self.intervals = model.regions(loss)
        self.cuts = np.array([part.low for part in self.intervals[1:]])
        self.range = self._range() if limits is None else points.checked_limits(limits, 1)[0]
        self.grid = self._grid()
        self.logs = model.log_likelihood(Encoded(self.grid[:, None], model.schema))

    def _range(self) -> Array:
        if values := self.model.schema.categories.get(0):
            return np.array([-0.5, len(values) - 0.5])
        bulk = points.bulk(self.model)
        low, high = points.extent(bulk, self.rows, margin=0.3)[0]
        near = self.cuts[(self.cuts > low) & (self.cuts < high), None]
        return points.extent(bulk, self.rows, near)[0]

    def _grid(self) -> Array:
        low, high = self.range
        grid = np.linspace(low, high, _GRID)
        if self.discrete:
            return np.unique(grid.round())
        # Landmarks catch a class too narrow for the even grid.
        marks = np.concatenate([self.cuts, self.model.source.landmarks()])
        return np.union1d(grid, marks[(marks > low) & (marks < high)])

    def posterior(self) -> Array:
        """(m, K), with NaN where no class can occur."""
        with np.errstate(divide="ignore", invalid="ignore"):
            joint = np.minimum(self.logs, 1e300) + np.log(self.model.priors)
        possible = np.isfinite(joint.max(axis=1))
        values = np.full(joint.shape, np.nan)
        if possible.any():
            values[possible] = softmax(joint[possible].T).T
        return values

    def draw(
        self,
        ax: Axes | None,
        values: Array,
        labels: Sequence[Label],
        names: Sequence[str],
        title: str,
        top: float | None = None,
    ) -> Axes:
        """One curve per column of `values`, then the decisions."""
        ax = canvas.axes(ax)
        entries: list[style.Entry] = []
        looks = style.styles(labels, self.model.classes)
        for column, look, name in zip(values.T, looks, names, strict=True):
            keywords = look.line()
            if self.discrete:
                keywords |= {"marker": look.marker, "ms": 4, "mfc": "white", "linewidth": 0.8}
            entries.append((ax.plot(self.grid, column, **keywords, gid="curve")[0], name))
        finite = values[np.isfinite(values)]
        bottom, top = finite.min(initial=0), top or finite.max(initial=0)
        box = np.array([self.range, (bottom, top if top > bottom else bottom + 1)])
        entries += mark_decisions(ax, self.model, self.loss, self.intervals, self.rows, box)
        if self.discrete:
            ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        points.name_categories(ax, self.model.schema)
        return style.finish(ax, [self.model.features[0], title], entries)
