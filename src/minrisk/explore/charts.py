"""Records as ECharts options."""

import json
import math
from collections.abc import Sequence
from typing import Any

from minrisk.language import tr
from minrisk.plots.style import COLOURS, INK

Options = dict[str, Any]

_SYMBOLS = ("circle", "triangle", "rect", "diamond", "pin", "arrow")
_DASHES = ("solid", [8, 4], [8, 3, 2, 3], [2, 3])
_GREY, _ACCENT = "#666666", "#D55E00"
_TEXT = {"fontSize": 14, "color": INK}


def colour(k: int, classes: int) -> str:
    """The colour of a class, as in the figures; reject is grey."""
    return COLOURS[k % len(COLOURS)] if k < classes else _GREY


def _chart(
    titles: Sequence[str], limits: Sequence[Sequence[float | None]], series: list[Options]
) -> Options:
    axes = [
        {
            "type": "value",
            "name": title,
            "nameLocation": "middle",
            "nameGap": gap,
            "nameTextStyle": _TEXT,
            "axisLabel": _TEXT,
            "axisLine": {"onZero": False, "show": True},
            "splitLine": {"show": False},
            "min": low,
            "max": high,
        }
        for title, (low, high), gap in zip(titles, limits, (28, 48), strict=True)
    ]
    legend = {"type": "scroll", "top": 0, "textStyle": _TEXT, "selectedMode": False}
    legend |= {"itemWidth": 26, "itemHeight": 12}
    frame = {"left": 68, "right": 18, "top": 52, "bottom": 48}
    quiet = [{"silent": True, "emphasis": {"disabled": True}} | each for each in series]
    return {
        "animation": False,
        "legend": legend,
        "grid": frame,
        "xAxis": axes[0],
        "yAxis": axes[1],
        "series": quiet,
    }


def _line(
    name: str | None, points: Any, ink: str, dash: Any = "solid", width: float = 2.5
) -> Options:
    look = {"lineStyle": {"width": width, "type": dash}, "color": ink, "symbol": "none"}
    look["itemStyle"] = {"opacity": 0}  # Or the legend hides the dashes under a dot.
    return {"type": "line", "name": name, "data": points, **look}


def _dots(name: str | None, points: Any, ink: str, k: int, size: int = 10) -> Options:
    look = {"color": ink, "symbol": _SYMBOLS[k % len(_SYMBOLS)], "symbolSize": size}
    return {"type": "scatter", "name": name, "data": points, "itemStyle": {"opacity": 0.9}, **look}


def _rings(points: Any) -> Options:
    ring = {
        "itemStyle": {"color": "transparent", "borderColor": INK, "borderWidth": 2, "opacity": 1}
    }
    return _dots(None, points, INK, 0, 20) | ring


def _regions(regions: list[Record], limits: Sequence[float], frame: Record) -> Options:
    """Tinted decision intervals, and their boundaries with values."""
    low, high = limits
    seen = [r for r in regions if r["high"] > low and r["low"] < high]
    areas = [
        [
            {
                "xAxis": max(r["low"], low),
                "itemStyle": {
                    "color": colour(frame["actions"].index(r["action"]), len(frame["classes"])),
                    "opacity": 0.13,
                },
            },
            {"xAxis": min(r["high"], high)},
        ]
        for r in seen
    ]
    cuts = [{"xAxis": r["low"], "label": {"formatter": f"{r['low']:.4g}"}} for r in seen[1:]]
    look = {"symbol": "none", "precision": 12, "lineStyle": {"color": INK, "type": "solid"}}
    label = {"show": len(cuts) <= 6, **_TEXT}
    return _line(None, [], INK) | {
        "markArea": {"data": areas},
        "markLine": {"data": cuts, "label": label, **look},
    }


def curves(frame: Record, key: str) -> Options:
    """The "densities", "posteriors" or "risks" of one feature, with the samples along the axis."""
    line, rows, K = frame["line"], frame["rows"], len(frame["classes"])
    names = frame["actions" if key == "risks" else "classes"]
    series = [_regions(line["regions"], line["limits"], frame)]
    for k, (name, values) in enumerate(zip(names, line[key], strict=True)):
        points = [[x, float(f"{y:.4g}")] for x, y in zip(line["x"], values, strict=True)]
        series.append(_line(name, points, colour(k, K), _DASHES[k % len(_DASHES)]))
    floor = min(0, *map(min, line[key]))
    marks = [
        (x, a, flip)
        for x, a, flip in zip(rows["x"], rows["decision"], rows["flips"], strict=True)
        if not math.isnan(x)
    ]
    for a in range(len(frame["actions"])):
        series.append(
            _dots(None, [[x, floor] for x, action, _ in marks if action == a], colour(a, K), a)
        )
    series.append(_rings([[x, floor] for x, _, flip in marks if flip]))
    return _chart(
        [line["name"], ""], [line["limits"], (floor, 1 if key == "posteriors" else None)], series
    )


def roc(frame: Record) -> Options:
    """The ROC curve. Its second series holds the points that can be picked."""
    curve = frame["roc"]
    corners = _dots(tr("click to choose"), [c[:2] for c in curve["corners"]], COLOURS[0], 0, 11)
    series = [
        _line(None, curve["path"], COLOURS[0]),
        corners | {"silent": False, "emphasis": {"scale": 1.6}, "cursor": "pointer"},
        _line(None, [[0, 0], [1, 1]], _GREY, "dotted", 1),
        _dots(tr("present rule"), [curve["point"]], _ACCENT, 3, 20) | {"z": 5},
    ]
    return _chart([tr("False-alarm rate"), tr("Detection rate")], [(0, 1), (0, 1)], series)


def plane(frame: Record) -> Options:
    """Two features: Bayes' regions, both boundaries, and the samples by true class."""
    drawn, K, series = frame["plane"], len(frame["classes"]), []
    for a, polygons in enumerate(drawn["areas"]):
        # Only numbers and a colour of our own go into this function.
        style = json.dumps({"fill": colour(a, K), "opacity": 0.15})
        shape = f"{{type: 'polygon', style: {style}, shape: {{points: p.map(api.coord)}}}}"
        shapes = f"{json.dumps(polygons)}.map(p => ({shape}))"
        render = f"(_, api) => ({{type: 'group', $mergeChildren: false, children: {shapes}}})"
        series.append(
            {
                "type": "custom",
                ":renderItem": render,
                "data": [[ends[0] for ends in drawn["limits"]]],
                "z": 1,
            }
        )
    points = [
        (p, k, flip)
        for p, k, flip in zip(drawn["points"], drawn["truth"], frame["rows"]["flips"], strict=True)
        if not math.isnan(sum(p))
    ]
    for k, name in enumerate(frame["classes"]):
        series.append(_dots(name, [p for p, truth, _ in points if truth == k], colour(k, K), k, 8))
    series.append(_rings([p for p, _, flip in points if flip]))
    for key, name, dash in (("bayes", tr("Bayes"), "solid"), ("fisher", "Fisher", [8, 4])):
        joined = [point for line in drawn[key] for point in (*line, [None, None])]
        series.append(_line(f"{name} ", joined, INK, dash, 2))
    return _chart(drawn["names"], drawn["limits"], series)


def projection(frame: Record) -> Options:
    """The histograms along Fisher's direction, with its thresholds."""
    drawn, K = frame["projection"], len(frame["classes"])
    series = [_regions(drawn["regions"], drawn["limits"], frame)]
    for k, (name, counts) in enumerate(zip(frame["classes"], drawn["counts"], strict=True)):
        steps = [list(pair) for pair in zip(drawn["edges"], [*counts, 0], strict=True)]
        look = {"step": "end", "areaStyle": {"opacity": 0.25}}
        series.append(_line(name, steps, colour(k, K), _DASHES[k % len(_DASHES)], 2) | look)
    return _chart([tr("Projection y"), tr("Rows")], [drawn["limits"], (0, None)], series)
