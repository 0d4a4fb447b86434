"""Decision intervals on one feature."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from minrisk.decision.loss import gains
from minrisk.decision.policy import Policy
from minrisk.decision.source import Source
from minrisk.densities.gaussian import Gaussian
from minrisk.inputs.labels import Label
from minrisk.messages import InputError
from minrisk.numerics import Array
from minrisk.numerics.blocks import each_block
from minrisk.numerics.logs import TIE, softmax

_NOWHERE = -1


class Region(NamedTuple):
    """`action` is taken for low < x < high."""

    low: float
    high: float
    action: Label


def regions(source: Source, policy: Policy) -> list[Region]:
    """The intervals of each action, from -inf to inf."""
    edges, actions = partition(source, policy)
    pieces = zip(pairwise(edges.tolist()), actions, strict=True)
    return [Region(low, high, policy.actions[a]) for (low, high), a in pieces]


def partition(source: Source, policy: Policy) -> tuple[Array, Array]:
    """The edges of the intervals, with ±inf, and the index of the action between each pair."""
    if source.size != 1:
        raise InputError(
            "Decision intervals need one feature, and this model has {size}.",
            "Use model.rule() for the boundary's equation.",
            size=source.size,
        )
    line = _Line(source, policy)
    gaussians = source.gaussians
    regular = gaussians and all(g.covariance.rank for g in gaussians)
    if regular and (len(gaussians) == 2 or policy.loss is None):
        cuts = np.unique(_gaussian_cuts(gaussians, policy))
        known = cuts if len(cuts) else gaussians[0].mean
        reach = np.ptp(known) + max(g.sd[0] for g in gaussians) + 1e-9 * np.abs(known).max()
        inner = [[known[0] - reach], (cuts[:-1] + cuts[1:]) / 2, cuts[-1:] + reach]
        actions = line.actions(np.concatenate(inner))
    else:
        cuts, actions = _search(line, source.landmarks())
        cuts = np.floor(cuts) + 0.5 if source.discrete else cuts
    changes = actions[:-1] != actions[1:]
    edges = np.concatenate([[-np.inf], cuts[changes], [np.inf]])
    return edges, actions[np.concatenate([[True], changes])]


def log_ratio_roots(a: Gaussian, b: Gaussian, level: float) -> list[float]:
    """Where log a(x) - log b(x) equals `level`, for one feature."""
    if a.sd[0] > b.sd[0]:
        return log_ratio_roots(b, a, -level)
    # In units of the narrower class, z² - (r z - g)² = c keeps every term of modest size.
    r, g = a.sd[0] / b.sd[0], (b.mean[0] - a.mean[0]) / b.sd[0]
    c = -2 * (level + math.log(r))
    square = (1 - r) * (1 + r) if r < 1 - 1e-14 else 0.0
    reach = g * g + square * c
    if not math.isfinite(level) or reach <= 0:
        return []
    q = -(r * g + math.copysign(math.sqrt(reach), g))
    roots = [-(g * g + c) / q] + ([q / square] if square else [])
    return sorted(float(a.mean[0] + a.sd[0] * z) for z in roots)


def _gaussian_cuts(gaussians: Sequence[Gaussian], policy: Policy) -> list[float]:
    if len(gaussians) == 2:
        a, b = gaussians
        return [x for level in policy.ladder()[1] for x in log_ratio_roots(a, b, level)]
    weighted = zip(gaussians, policy.bias[:, 0].tolist(), strict=True)
    pairs = combinations(weighted, 2)
    return [x for (a, p), (b, q) in pairs for x in log_ratio_roots(a, b, q - p)]


class _Line:
    """The decision, and how narrowly it is made, at points of the line."""

    def __init__(self, source: Source, policy: Policy) -> None:
        self.source, self.policy = source, policy

    def _each(self, x: Array, measure: Callable[[Array], Array], dtype: type) -> Array:
        points = (np.floor(x + 0.5) if self.source.discrete else x).reshape(-1, 1)
        out: Array = np.empty(len(points), dtype)

        def work(span: slice) -> None:
            scores = np.minimum(self.source.exact(points[span]), 1e300)
            if self.source.silent_outside:
                scores[:, np.isneginf(scores).all(axis=0)] = 0
            out[span] = measure(scores + self.policy.bias)

        each_block(work, len(out), self.source.step)
        return out.reshape(x.shape)

    def actions(self, x: Array) -> Array:
        def choose(joint: Array) -> Array:
            possible = np.isfinite(joint.max(axis=0))
            return np.where(possible, self.policy.choose_joint(joint).astype(int), _NOWHERE)

        return self._each(x, choose, int)

    def margins(self, x: Array) -> Array:
        def margin(joint: Array) -> Array:
            risks = np.sort(self.policy.costs @ softmax(joint), axis=0)
            return np.nan_to_num(risks[min(1, len(risks) - 1)] - risks[0], nan=np.inf)

        return self._each(x, margin, float)

    def tied(self, x: Array, pair: Array) -> bool:
        """Whether only rounding tells a `pair` of actions apart at all the points `x`."""

        def close(joint: Array) -> Array:
            a, b = gains(self.policy.costs)[pair] @ softmax(joint)
            return np.abs(a - b) < 10 * TIE * np.abs(a)

        return bool(self._each(x, close, bool).all())


def _search(line: _Line, landmarks: Array) -> tuple[Array, Array]:
    """Find every change of action between landmarks by repeated subdivision."""
    x = np.unique(landmarks)
    x = np.union1d(x, _closest_calls(line, x))
    actions = line.actions(x)
    fine = 1e-13 * np.subtract(*np.quantile(x, [0.6, 0.4]))
    for _ in range(40):
        cells = np.flatnonzero((actions[:-1] != actions[1:]) & (np.diff(x) > fine))
        # Splitting a cell that is all rounding would find slivers that do not exist.
        cells = cells[[not line.tied(x[i : i + 2], actions[i : i + 2]) for i in cells]]
        inner = np.setdiff1d(np.linspace(x[cells], x[cells + 1], 9), x)
        if not len(inner):
            break
        at = x.searchsorted(inner)
        x, actions = np.insert(x, at, inner), np.insert(actions, at, line.actions(inner))
    # Where no class can occur, the neighbouring actions meet half-way.
    x, actions = x[actions != _NOWHERE], actions[actions != _NOWHERE]
    return (x[:-1] + x[1:]) / 2, actions


def _closest_calls(line: _Line, x: Array) -> Array:
    """Where the runner-up comes closest, which is where a narrow interval would hide."""
    margin = line.margins(x)
    inner = margin[1:-1] * (1 + 1e-9)
    dips = 1 + np.flatnonzero((inner < margin[:-2]) & (inner < margin[2:]))
    low, high, visited = x[dips - 1], x[dips + 1], [x[:0]]
    for _ in range(8 if len(dips) else 0):
        grid = np.linspace(low, high, 10)
        best, each = line.margins(grid[1:-1]).argmin(axis=0), np.arange(len(dips))
        low, high = grid[best, each], grid[best + 2, each]
        visited.append(grid.ravel())
    return np.concatenate(visited)
