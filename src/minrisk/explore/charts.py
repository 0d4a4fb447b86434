"""Frames as ECharts options."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from minrisk.decision.policy import Policy
from minrisk.decision.regions import Region
from minrisk.evaluation.calibration import Calibration
from minrisk.evaluation.evaluate import Evaluation
from minrisk.explore.geometry import Line, Plane, Projection
from minrisk.explore.live import Curve, Frame
from minrisk.inputs.labels import label_text, texts
from minrisk.language import tr
from minrisk.numerics import Array
from minrisk.plots.style import COLOURS, INK

ChartSpec = dict[str, Any]

_SYMBOLS = ("circle", "triangle", "rect", "diamond", "pin", "arrow")
_DASHES = ("solid", [8, 4], [8, 3, 2, 3], [2, 3])
_GREY, _ACCENT = "#666666", "#D55E00"
_TEXT = {"fontSize": 14, "color": INK}
_LABEL_ROWS, _LABEL_WIDTH = 2, 0.14


def _colour(k: int, classes: int) -> str:
    """The colour of a class, as in the figures; reject is grey."""
    return COLOURS[k % len(COLOURS)] if k < classes else _GREY


def _chart(
    titles: Sequence[str], limits: Sequence[Sequence[float | None]], series: list[ChartSpec]
) -> ChartSpec:
    look = {"type": "value", "nameLocation": "middle", "nameTextStyle": _TEXT, "axisLabel": _TEXT}
    look |= {"axisLine": {"onZero": False, "show": True}, "splitLine": {"show": False}}
    x, y = (
        {"name": title, "nameGap": gap, "min": low, "max": high, **look}
        for title, (low, high), gap in zip(titles, limits, (28, 48), strict=True)
    )
    legend = {"type": "scroll", "top": 0, "textStyle": _TEXT, "selectedMode": False}
    legend |= {"itemWidth": 26, "itemHeight": 12}
    layout = {"legend": legend, "grid": {"left": 68, "right": 18, "top": 58, "bottom": 48}}
    quiet = [{"silent": True, "emphasis": {"disabled": True}} | each for each in series]
    return {"animation": False, "xAxis": x, "yAxis": y, "series": quiet, **layout}


def _line(
    name: str | None, points: Any, ink: str, dash: Any = "solid", width: float = 2.5
) -> ChartSpec:
    look = {"lineStyle": {"width": width, "type": dash}, "color": ink, "symbol": "none"}
    look["itemStyle"] = {"opacity": 0}  # Or the legend hides the dashes under a dot.
    return {"type": "line", "name": name, "data": points, **look}


def _dots(name: str | None, points: Array, ink: str, k: int, size: int = 10) -> ChartSpec:
    look = {"color": ink, "symbol": _SYMBOLS[k % len(_SYMBOLS)], "symbolSize": size}
    whole = points[~np.isnan(points).any(axis=1)].tolist()
    return {"type": "scatter", "name": name, "data": whole, "itemStyle": {"opacity": 0.9}, **look}


def _rings(points: Array) -> ChartSpec:
    ring = {"color": "transparent", "borderColor": INK, "borderWidth": 2, "opacity": 1}
    return _dots(None, points, INK, 0, 20) | {"itemStyle": ring}


def _regions(regions: list[Region], limits: Sequence[float], policy: Policy) -> ChartSpec:
    """Tinted decision intervals, and their boundaries with values."""
    (low, high), actions, areas = limits, texts(policy.actions), []
    seen = [r for r in regions if r.high > low and r.low < high]
    for r in seen:
        tint = {"color": _colour(actions.index(r.action), len(policy.classes)), "opacity": 0.13}
        areas.append([{"xAxis": max(r.low, low), "itemStyle": tint}, {"xAxis": min(r.high, high)}])
    cuts, taken = [], [-np.inf] * _LABEL_ROWS
    for r in seen[1:]:
        # A label takes the lowest row that has room. The rule's table lists all boundaries.
        free = [row for row, x in enumerate(taken) if r.low - x > _LABEL_WIDTH * (high - low)]
        label = {"show": bool(free), "formatter": f"{r.low:.4g}", **_TEXT}
        for row in free[:1]:
            taken[row], label["distance"] = r.low, 2 + 15 * row
        cuts.append({"xAxis": r.low, "label": label})
    look = {"symbol": "none", "precision": 12, "lineStyle": {"color": INK, "type": "solid"}}
    lines = {"data": cuts, **look}
    return _line(None, [], INK) | {"markArea": {"data": areas}, "markLine": lines}


def figures(frame: Frame) -> Iterator[tuple[str, str, ChartSpec]]:
    """The name, title and options of each figure."""
    policy = frame.policy
    if line := frame.line:
        if line.densities is not None:
            densities = _curves(frame, line, policy.classes, line.densities)
            yield "densities", tr("Class-conditional densities"), densities
        posteriors = _curves(frame, line, policy.classes, line.scores.posterior(policy).T, 1)
        yield "posteriors", tr("Posteriors"), posteriors
        risks = _curves(frame, line, policy.actions, line.scores.risk(policy).T)
        yield "risks", tr("Conditional risks"), risks
    if plane := frame.plane:
        alone = tr("Decision regions, fitted on these two features alone")
        yield "plane", tr("Decision regions") if plane.whole else alone, _plane(frame, plane)
    if frame.projection:
        yield "projection", tr("Fisher's projection"), _projection(frame.projection, policy)
    if frame.curve:
        yield "roc", tr("ROC curve"), _roc(frame.curve, frame.point)
    if isinstance(frame.outcome, Evaluation) and frame.outcome.calibration:
        yield (
            "reliability",
            tr("Reliability on held-out rows"),
            _reliability(frame.outcome.calibration),
        )


def _curves(
    frame: Frame, line: Line, names: Sequence[object], values: Array, top: float | None = None
) -> ChartSpec:
    """Curves over one feature, with the samples along the axis."""
    policy, rows, K = frame.policy, frame.rows, len(frame.policy.classes)
    series = [_regions(frame.regions or [], line.limits, policy)]
    # Five digits of the peak are more than a screen shows, and far less to send.
    values = values.round(5 - int(np.log10(values.max() or 1)))
    for k, name in enumerate(texts(names)):
        points = np.column_stack([line.x, values[k]]).tolist()
        series.append(_line(name, points, _colour(k, K), _DASHES[k % len(_DASHES)]))
    marks = np.column_stack([rows.X, np.zeros(len(rows.X))])
    for a in range(len(policy.actions)):
        series.append(_dots(None, marks[rows.decision == a], _colour(a, K), a))
    return _chart([line.name, ""], [line.limits, (0, top)], [*series, _rings(marks[rows.flipped])])


def _roc(curve: Curve, point: Array) -> ChartSpec:
    """The second series holds the points that can be picked."""
    corners = _dots(tr("click to choose"), curve.corners[:, :2], COLOURS[0], 0, 11)
    series = [
        _line(None, curve.path.tolist(), COLOURS[0]),
        corners | {"silent": False, "emphasis": {"scale": 1.6}, "cursor": "pointer"},
        _line(None, [[0, 0], [1, 1]], _GREY, "dotted", 1),
        _dots(tr("present rule"), point[None], _ACCENT, 3, 20) | {"z": 5},
    ]
    return _chart([tr("False-alarm rate"), tr("Detection rate")], [(0, 1), (0, 1)], series)


def _reliability(found: Calibration) -> ChartSpec:
    """Each bin's mean posterior against the share that came true, with its interval."""
    name = tr("all classes") if found.positive is None else label_text(found.positive)
    bins = zip(found.predicted.tolist(), found.intervals.tolist(), strict=True)
    bars = [point for x, (low, high) in bins for point in ([x, low], [x, high], [None, None])]
    series = [
        _line(None, [[0, 0], [1, 1]], _GREY, "dotted", 1),
        _dots(name, np.column_stack([found.predicted, found.observed]), COLOURS[0], 0),
        _line(tr("95% interval"), bars, COLOURS[0], width=1),
    ]
    return _chart([tr("Stated posterior"), tr("Share that came true")], [(0, 1), (0, 1)], series)


def _plane(frame: Frame, plane: Plane) -> ChartSpec:
    """Two features: Bayes' regions, both boundaries, and the samples by true class."""
    policy, K, series = frame.policy, len(frame.policy.classes), []
    corner = [low for low, _ in plane.limits]
    for a, polygons in enumerate(plane.outlines(plane.bayes, policy, filled=True)):
        # Only numbers and a colour of our own go into this function.
        style = json.dumps({"fill": _colour(a, K), "opacity": 0.15})
        shape = f"{{type: 'polygon', style: {style}, shape: {{points: p.map(api.coord)}}}}"
        shapes = f"{json.dumps(polygons)}.map(p => ({shape}))"
        render = f"(_, api) => ({{type: 'group', $mergeChildren: false, children: {shapes}}})"
        series.append({"type": "custom", ":renderItem": render, "data": [corner], "z": 1})
    for k, name in enumerate(texts(policy.classes)):
        series.append(_dots(name, plane.points[plane.truth == k], _colour(k, K), k, 8))
    series.append(_dots(None, plane.points[plane.truth < 0], INK, 0, 8))
    series.append(_rings(plane.points[plane.scores.flips(policy).rows]))
    # A border is drawn from both sides, which can fill the dashes, so the inks differ too.
    borders = (tr("Bayes"), plane.bayes, INK, "solid"), ("Fisher", plane.fisher, "#8c8c8c", [8, 4])
    for name, scores, ink, dash in borders:
        if scores is None:
            continue
        around = plane.outlines(scores, policy, filled=False)[:-1]
        joined = [point for lines in around for line in lines for point in (*line, [None, None])]
        series.append(_line(f"{name} ", joined, ink, dash, 2))
    return _chart(plane.names, plane.limits, series)


def _projection(along: Projection, policy: Policy) -> ChartSpec:
    """The histograms along Fisher's direction, with its thresholds."""
    series, K = [_regions(along.regions(policy), along.limits, policy)], len(policy.classes)
    for k, (name, counts) in enumerate(zip(texts(policy.classes), along.counts, strict=True)):
        steps = np.column_stack([along.edges, [*counts, 0]]).tolist()
        look = {"step": "end", "areaStyle": {"opacity": 0.25}}
        series.append(_line(name, steps, _colour(k, K), _DASHES[k % len(_DASHES)], 2) | look)
    chart = _chart([tr("Projection y"), tr("Rows")], [along.limits, (0, None)], series)
    chart["yAxis"]["minInterval"] = 1
    return chart
