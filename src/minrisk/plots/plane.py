"""Decision regions on two features."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from minrisk.decision.loss import Loss, gains
from minrisk.decision.model import BayesModel, bayes_model
from minrisk.decision.scores import Scores
from minrisk.inputs.labels import encode, find
from minrisk.inputs.matrix import Encoded
from minrisk.language import tr
from minrisk.messages import InputError, Message, listed
from minrisk.methods.fisher import Fisher
from minrisk.numerics import Array
from minrisk.plots import canvas, points, style
from minrisk.plots.style import Entry

_GRID = 320
_FAR = 1e12


def regions(
    rules: Any,
    X: Any = None,
    y: Any = None,
    *,
    loss: Loss | None = None,
    queries: Any = None,
    limits: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Shade the first rule's regions, and draw every rule's boundaries.

    Parameters
    ----------
    rules : rule, or mapping of name to rule
        A rule is a `BayesModel`, a result of `fisher`, or a pair of one and a `Loss`.
    X, y : (n, 2) array or data frame, and (n,) labels, optional
        Rows, marked by their class, or by the first rule's decision if `y` is left out.
    loss : Loss, optional
        For the rules that are not paired with one. By default each model's own.
    queries : (m, 2) array or data frame, optional
        Rows to classify by the first rule.
    limits : ((left, right), (bottom, top)), optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    named = rules if isinstance(rules, Mapping) else {tr("decision boundary"): rules}
    if not named:
        raise InputError("`rules` is empty.", "Give a model, or a mapping of names to models.")
    pairs = [_rule(rule, loss) for rule in named.values()]
    model, loss = pairs[0]
    rows, asked = points.table(model.schema, X), points.table(model.schema, queries)
    codes = None if y is None else encode(y, len(rows)).codes_in(model.classes)
    if limits is None:
        box = points.extent(rows if len(rows) > 2 else points.bulk(model), rows, asked)
    else:
        box = points.checked_limits(limits, 2)
    mesh = np.array(np.meshgrid(*np.linspace(box[:, 0], box[:, 1], _GRID).T))
    maps = [_decision_map(m, costs, _ordered(mesh, model, m)) for m, costs in pairs]

    ax = canvas.axes(ax)
    actions = model.policy(loss).actions
    looks = style.styles(actions, model.classes)
    entries: list[Entry] = [] if codes is None else points.scatter(ax, rows, codes, model.classes)
    if codes is None and len(rows):
        chosen = points.decided(model, rows, loss)
        keep = points.thinned(rows, chosen)
        for a, look in enumerate(looks):
            ax.plot(*rows[keep[chosen[keep] == a]].T, **look.points(), gid="samples")
        entries += points.shown_note(len(keep), len(rows))
    best, field = maps[0]
    for a in np.unique(best):
        # In grey, a region with no markers of its own is known by its hatching.
        hatched = not len(rows) or find(actions[a], model.classes) is None
        handle = [_shade(ax, mesh, field, a, looks[a], hatched)]
        marker = [style.key(**looks[a].points())] if codes is None and len(rows) else []
        entries.append(((*handle, *marker), style.decision_text(actions[a], model.classes)))
    for i, (name, (best, field)) in enumerate(zip(named, maps, strict=True)):
        dash = style.nth(i).dash
        colour = style.INK if i < len(style.DASHES) else style.nth(i).colour
        for a, b in _neighbours(best):
            # Each pair once: a dashed line drawn from both sides would fill its own gaps.
            gap = np.ma.masked_where(
                np.minimum(field[a], field[b]) > field.min(axis=0), field[a] - field[b]
            )
            edge = ax.contour(*mesh, gap, [0], colors=colour, linewidths=1.2, zorder=3)
            edge.set(linestyle=dash, gid="boundary")
        entries.append((style.key(color=colour, linestyle=dash, linewidth=1.2), str(name)))
    entries += points.queried(ax, asked, points.decided(model, asked, loss), actions, model.classes)
    ax.set(xlim=box[0], ylim=box[1])
    return style.finish(ax, model.features, entries)


def _rule(rule: Any, loss: Loss | None) -> tuple[BayesModel, Loss | None]:
    if isinstance(rule, tuple) and len(rule) == 2:
        rule, loss = rule
    wanted = Message("a model, a Fisher result, a (rule, loss) pair, or a mapping of names to them")
    canvas.need(rule, BayesModel | Fisher, wanted)
    model = bayes_model(rule)
    if model.schema.size != 2 or model.schema.categories or model.source.discrete:
        raise InputError(
            "Regions need two continuous features, and this model has {features}.",
            "Fit on two such columns, or use plots.posteriors or plots.projection.",
            features=listed(model.features),
        )
    return model, loss


def _ordered(mesh: Array, first: BayesModel, model: BayesModel) -> Array:
    """The mesh, which follows the features of `first`, in the order of `model`."""
    ours, theirs = first.schema.names, model.schema.names
    if ours is None or theirs is None or ours == theirs:
        return mesh
    if ours[::-1] != theirs:
        raise InputError(
            "One rule has features {first} and another {second}.",
            "Fit all on the same columns.",
            first=listed(ours),
            second=listed(theirs),
        )
    return mesh[::-1]


def _decision_map(model: BayesModel, loss: Loss | None, mesh: Array) -> tuple[Array, Array]:
    """The action at each point, and (A, rows, columns) log regrets to draw contours through.

    Risks saturate within a cell of the mesh. Their logs do not, so contours come out smooth.
    """
    policy = model.policy(loss)
    logs = model.log_likelihood(Encoded(mesh.reshape(2, -1).T, model.schema)).T
    scores = Scores(np.clip(logs, -_FAR, _FAR))
    joint = scores.logs + np.maximum(policy.bias, -_FAR)
    if policy.loss is None or policy.cut:
        field = np.full((len(policy.actions), joint.shape[1]), 3 * _FAR)
        field[policy.suited] = -joint
    else:
        with np.errstate(divide="ignore"):
            regrets = np.log(-gains(policy.costs))
        field = np.array([np.logaddexp.reduce(joint + row[:, None]) for row in regrets])
    shape = mesh.shape[1:]
    return scores.choose(policy).reshape(shape), np.maximum(field, -3 * _FAR).reshape(-1, *shape)


def _neighbours(best: Array) -> list[tuple[int, int]]:
    """The pairs of actions whose regions touch."""
    sides = ((best[1:], best[:-1]), (best[:, 1:], best[:, :-1]))
    met = np.concatenate([np.column_stack([a[a != b], b[a != b]]) for a, b in sides])
    return [(a, b) for a, b in np.unique(np.sort(met), axis=0).tolist()]


def _shade(ax: Axes, mesh: Array, field: Array, a: int, look: style.Style, hatched: bool) -> Patch:
    lead = np.delete(field, a, axis=0).min(axis=0, initial=3 * _FAR) - field[a]
    hatch = look.hatch if hatched else None
    area = ax.contourf(*mesh, lead, [0, 7 * _FAR], colors=[look.tint()], hatches=[hatch], zorder=0)
    area.set(hatchcolor=look.tint(0.4), hatch_linewidth=0.5, gid="region")
    return Patch(facecolor=look.tint(), edgecolor=look.tint(0.4), hatch=hatch, linewidth=0.5)
