"""Parzen windows, summed exactly."""

from typing import Any

import numpy as np

from minrisk.densities.base import mass_from_tails, pick, standard_grid
from minrisk.densities.gaussian import LOG_2PI, standard_normal
from minrisk.densities.kept_rows import KeptRowsDensity, Points
from minrisk.messages import one_of
from minrisk.numerics import Array
from minrisk.numerics.blocks import block_rows, spans
from minrisk.numerics.logs import log_sum_exp

WINDOWS = ("gaussian", "box")


class Parzen(KeptRowsDensity, kind="parzen"):
    """The mean of one window per training row.

    Parameters
    ----------
    rows : (n, d) array
    bandwidth : number or (d,) array
        In the data's units: a Gaussian window's standard deviation, or a box's edge. A column
        with bandwidth 0 is left out.
    window : {"gaussian", "box"}
    weights : (n,) array, optional

    Examples
    --------
    >>> Parzen([0, 1, 5], bandwidth=2, window="box").pdf(0.5).round(4)
    array([0.3333])
    """

    def __init__(
        self, rows: Any, *, bandwidth: Any, window: str = "gaussian", weights: Any = None
    ) -> None:
        one_of(window, WINDOWS, "window")
        self.points, self.window = Points(rows, bandwidth, weights), window
        self.rows, self.weights = self.points.rows, self.points.weights
        self.size = self.rows.shape[1]
        self.silent_outside = window == "box"

    def state(self) -> dict[str, Any]:
        state = self.points.state()
        return {"bandwidth": state.pop("unit"), "window": self.window, **state}

    @property
    def bandwidth(self) -> Array:
        """The bandwidth of each column."""
        return self.points.unit

    def score(self, block: Array, without: Array | None = None) -> Array:
        """`without` gives, for each row, a training row to leave out of its sum."""
        scaled, total = self.points.scale(block), self.weights.sum()
        sums = self._log_boxes if self.window == "box" else self._log_bells
        widths = np.log(self.bandwidth[self.points.used]) + LOG_2PI / 2 * (self.window != "box")
        if without is not None:
            total = np.maximum(total - self.weights[without], 1e-300)
        return sums(scaled, without) - np.log(total) - ~np.isnan(scaled) @ widths

    def _closeness(self, scaled: Array, without: Array | None) -> Array:
        closeness = self.points.closeness(scaled)
        if without is not None:
            closeness[np.arange(len(scaled)), without] = -np.inf
        return closeness

    def _log_bells(self, scaled: Array, without: Array | None) -> Array:
        terms = self._closeness(scaled, without)
        logs = np.log(np.exp(terms, out=terms) @ self.weights)
        # Only far out do the terms underflow, and need the largest taken out first.
        if (far := logs < -600).any():
            terms = self._closeness(scaled[far], None if without is None else without[far])
            logs[far] = log_sum_exp((terms + np.log(self.weights)).T)
        return logs

    def _log_boxes(self, scaled: Array, without: Array | None) -> Array:
        outside = np.zeros((len(scaled), len(self.rows)), dtype=bool)
        for query, column in zip(scaled.T, self.points.scaled.T, strict=True):
            # A row on the very edge is inside, whichever way the division rounded.
            outside |= np.abs(query[:, None] - column) > 0.5 + 1e-12
        if without is not None:
            outside[np.arange(len(scaled)), without] = True
        return np.log(~outside @ self.weights)

    @property
    def draws(self) -> int:
        return self.size + 1

    def from_uniform(self, uniform: Array) -> Array:
        noise = uniform[:, 1:] - 0.5 if self.window == "box" else standard_normal(uniform[:, 1:])
        return self.rows[pick(self.weights, uniform[:, 0])] + noise * self.bandwidth

    def mass(self, edges: Array) -> Array:
        from scipy.special import ndtr

        total = np.zeros(len(edges) - 1)
        for span in spans(len(self.rows), block_rows(len(edges), least=1)):
            z = (edges - self.rows[span]) / (self.bandwidth[0] or 1)
            below, above = (
                np.clip([0.5 + z, 0.5 - z], 0, 1) if self.window == "box" else ndtr([z, -z])
            )
            total += self.weights[span] @ mass_from_tails(below, above)
        return total / self.weights.sum()

    def landmarks(self) -> Array:
        x, h = np.unique(self.rows), self.bandwidth[0] or 1
        if self.window == "box":
            return (
                x[:, None] + h / 2 * np.array([-1.000001, -0.999999, 0.999999, 1.000001])
            ).ravel()
        # Eighths of a bandwidth, but only near rows.
        cells = np.unique(np.rint((x - x[0]) / h))
        near = np.unique(cells[:, None] + np.arange(-4, 4, 0.125))
        return np.concatenate([x[0] + h * near, x.mean() + (np.ptp(x) + h) * standard_grid()])

    def __repr__(self) -> str:
        widths = ", ".join(f"{h:.4g}" for h in self.bandwidth[:6])
        return f"<Parzen of {len(self.rows)} rows, {self.window} window, bandwidth {widths}>"
