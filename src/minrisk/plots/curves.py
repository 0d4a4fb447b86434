"""Densities, posteriors and risks of a model with one feature."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from minrisk.decision.loss import Loss, action_name
from minrisk.decision.model import BayesModel
from minrisk.decision.policy import Policy
from minrisk.decision.regions import regions
from minrisk.decision.scores import Scores
from minrisk.decision.source import Source
from minrisk.inputs.labels import Label, label_text
from minrisk.inputs.matrix import Encoded
from minrisk.language import tr
from minrisk.messages import InputError, Message
from minrisk.numerics import Array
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
    """Each class's density, with the rule's boundaries.

    Parameters
    ----------
    model, x, loss, limits, ax
        As in `posteriors`.
    weighted : bool
        Multiply each density by its prior.

    Returns
    -------
    Axes
    """
    canvas.need(model, BayesModel, Message("a BayesModel"))
    model.source.densities_for(Message("a figure of densities"))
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
    """Each class's posterior along one feature, with the rule's exact boundaries.

    Parameters
    ----------
    model : BayesModel
    x : (n,) array, optional
        Samples, marked by decision. A ring shows those that minimum error decides otherwise.
    loss : Loss, optional
        By default the model's own loss and tuned threshold decide.
    limits : (low, high), optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    chart = _Chart(model, x, loss, limits)
    values = chart.curves(Scores.posterior)
    names = [f"P({label_text(label)} | x)" for label in model.classes]
    return chart.draw(ax, values, model.classes, names, tr("posterior probability"), 1)


def risks(
    model: BayesModel,
    x: Any = None,
    loss: Loss | None = None,
    *,
    limits: Limits = None,
    ax: Axes | None = None,
) -> Axes:
    """Each action's conditional risk.

    Parameters
    ----------
    model, x, loss, limits, ax
        As in `posteriors`.

    Returns
    -------
    Axes
    """
    chart = _Chart(model, x, loss, limits)
    policy = model.policy(loss)
    names = [f"R({action_name(a, policy.classes)} | x)" for a in policy.actions]
    return chart.draw(ax, chart.curves(Scores.risk), policy.actions, names, tr("conditional risk"))


def _peak(grid: Array, values: Array) -> float:
    """The greatest height to show. A pole is cut off above most of its density's mass."""
    peak = 0.0
    for heights in np.nan_to_num(values.T, posinf=0):
        if (mass := heights * np.gradient(grid)).any():
            usual = np.quantile(heights, 0.7, weights=mass, method="inverted_cdf")
            peak = max(peak, min(heights.max(), 4 * usual))
    return peak


class _Within(Source):
    """A source with no densities to say where its boundaries lie, searched between two `ends`."""

    def __init__(self, source: Source, ends: Array) -> None:
        self.source, self.ends, self.size = source, ends, source.size
        self.discrete, self.silent_outside = source.discrete, source.silent_outside

    def exact(self, block: Array) -> Array:
        return self.source.exact(block)

    def landmarks(self) -> Array:
        return np.linspace(self.ends[0], self.ends[1], _GRID)


class _Chart:
    """A model's scores along the range to be drawn."""

    def __init__(self, model: BayesModel, x: Any, loss: Loss | None, limits: Limits) -> None:
        canvas.need(model, BayesModel, Message("a BayesModel"))
        if model.schema.size != 1:
            raise InputError(
                "Curves need one feature, and this model has {size}.",
                "Use plots.regions for two, or plots.projection for more.",
                size=model.schema.size,
            )
        self.model, self.loss, self.rows = model, loss, points.table(model.schema, x)
        self.discrete, source = model.source.discrete, model.source
        box = None if limits is None else points.checked_limits(limits, 1)
        if not source.densities:
            seen = self.rows if len(self.rows) else points.bulk(model)
            source = _Within(source, (points.extent(seen, margin=0.3) if box is None else box)[0])
        self.intervals = regions(source, model.policy(loss))
        self.cuts = np.array([part.low for part in self.intervals[1:]])
        self.range = self._range() if box is None else box[0]
        self.grid = self._grid(source.landmarks())
        self.logs = model.log_likelihood(Encoded(self.grid[:, None], model.schema))

    def _range(self) -> Array:
        if values := self.model.schema.categories.get(0):
            return np.array([-0.5, len(values) - 0.5])
        bulk = points.bulk(self.model)
        low, high = points.extent(bulk, self.rows, margin=0.3)[0]
        near = self.cuts[(self.cuts > low) & (self.cuts < high), None]
        return points.extent(bulk, self.rows, near)[0]

    def _grid(self, landmarks: Array) -> Array:
        low, high = self.range
        grid = np.linspace(low, high, _GRID)
        if self.discrete:
            return np.unique(grid.round())
        # Landmarks catch a class too narrow for the even grid.
        marks = np.concatenate([self.cuts, landmarks])
        return np.union1d(grid, marks[(marks > low) & (marks < high)])

    def curves(self, quantity: Callable[[Scores, Policy], Array]) -> Array:
        """A `quantity` along the grid, with NaN at poles and where no class can occur."""
        model = self.model
        possible = np.isfinite(self.logs[:, model.priors > 0]).any(axis=1)
        known = (possible | model.source.silent_outside) & (self.logs < np.inf).all(axis=1)
        scores = model.scores(Encoded(self.grid[known, None], model.schema))
        found = quantity(scores, model.policy(self.loss))
        values = np.full((len(self.grid), found.shape[1]), np.nan)
        values[known] = found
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
