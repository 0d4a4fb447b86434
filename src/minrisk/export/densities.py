"""Class densities as programs. Each gives log p(x | class), up to a term that all share."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from minrisk.densities.base import Density
from minrisk.densities.categorical import Categorical
from minrisk.densities.gaussian import LOG_2PI, Gaussian, Linear, gaussian_scorer
from minrisk.densities.kept_rows import Points
from minrisk.densities.mixture import Mixture
from minrisk.densities.neighbours import Neighbours
from minrisk.densities.parzen import Parzen
from minrisk.densities.student import StudentT, student_log_density
from minrisk.export.program import IMPOSSIBLE, Named, Program, Vector, apply, observed, where
from minrisk.messages import InputError
from minrisk.numerics import Array
from minrisk.numerics.gaps import Marginal

RULED_OUT = IMPOSSIBLE / 10
"""A score below this is log 0, whatever has been added to it."""


def cannot_export(name: str) -> InputError:
    """The error for a part of a model that is code, and not numbers."""
    return InputError(
        "A model with {part} cannot be exported, because that part runs only in its own library.",
        "Fit one of minrisk's own densities, or fit the density 'scores' to this model's output.",
        part=name,
    )


def class_scores(p: Program, densities: Sequence[Any], x: Named) -> Named:
    """One score for each density."""
    kinds, first = set(map(type, densities)), densities[0]
    if kinds == {Categorical}:
        return _categorical(p, densities, x)
    if kinds == {Neighbours} and all(d.neighbourhood is first.neighbourhood for d in densities):
        return _neighbours(p, densities, x)
    if kinds == {Mixture}:
        return _mixtures(p, densities, class_scores(p, _components(densities), x))
    if kinds == {Gaussian} and first.covariance.rank and len(densities) > 1:
        scorer = gaussian_scorer(densities)
        if isinstance(scorer, Linear):
            return _linear(p, densities, scorer.weights, x)
    return p.join("scores", [_log_density(p, density, x) for density in densities])


def _log_density(p: Program, density: Density, x: Named) -> Named:
    match density:
        case Gaussian():
            return _bell(p, density, 0.0, x)
        case StudentT():
            return _bell(p, density.core, density.dof, x)
        case Parzen():
            return _parzen(p, density, x)
        case Mixture():
            parts = [_bell(p, component, 0.0, x) for component in density.components]
            return _mixtures(p, [density], p.join("scores", parts))
    raise cannot_export(repr(density))


def _no_evidence(p: Program, x: Named) -> Named:
    return p.total("score", observed(x, 0))


def _independent(gaussian: Gaussian) -> bool:
    """Whether a gap simply drops its own term."""
    return np.count_nonzero(gaussian.covariance.whitening) == gaussian.covariance.rank


def _log_constants(rank: int, dof: float) -> Array:
    """The log peak of a bell of unit spread, in 0 to `rank` columns. A `dof` of 0 is the normal."""
    sizes = np.arange(rank + 1)
    if not dof:
        return sizes * -LOG_2PI / 2
    return student_log_density(Marginal(np.zeros(rank + 1), 0.0, sizes), dof)


def _with_gaps(
    p: Program, scores: Vector, x: Named, gaussians: Sequence[Gaussian], dof: float
) -> Named:
    """`scores`, or in a row with gaps the marginal densities of bells that share a covariance."""
    covariance = gaussians[0].covariance
    used = covariance.used
    return p.call(
        "score",
        len(gaussians),
        "with_gaps",
        p.let("complete", scores),
        x,
        p.constant("means", [g.mean[used] for g in gaussians]),
        p.constant("covariance", covariance.matrix[used][:, used]),
        p.constant("log_peaks", _log_constants(covariance.rank, dof)),
        dof,
    )


def _linear(p: Program, gaussians: Sequence[Gaussian], weights: Array, x: Named) -> Named:
    first = gaussians[0]
    used = np.flatnonzero(first.covariance.used)
    weights = np.vstack([np.zeros(first.size), weights])[:, used]
    halves = weights * np.array([first.mean - g.mean for g in gaussians])[:, used] / 2
    p.say("Normal densities with one covariance: each log ratio to the first is linear.")
    x = p.take("used", x, used)
    centred, slopes = x - p.constant("mean", first.mean[used]), p.constant("weights", weights)
    if _independent(first):
        linear = p.product("linear", slopes, observed(x, centred))
        return p.let(
            "scores", linear + p.product("offset", p.constant("bias", halves), observed(x, 1))
        )
    scores = p.product("linear", slopes, centred) + p.constant("bias", halves.sum(axis=1))
    return _with_gaps(p, scores, x, gaussians, 0.0)


def _bell(p: Program, gaussian: Gaussian, dof: float, x: Named) -> Named:
    """A t density with the centre and scale of `gaussian`, or that itself if `dof` is 0."""
    covariance = gaussian.covariance
    if not covariance.rank:
        return _no_evidence(p, x)
    p.say("A Student t density." if dof else "A normal density.")
    used, peaks = np.flatnonzero(covariance.used), _log_constants(covariance.rank, dof)
    x = p.take("used", x, used)
    centred = x - p.constant("mean", gaussian.mean[used])
    count: Vector | float = covariance.rank
    peak: Vector
    if independent := _independent(gaussian):
        sd = p.constant("sd", gaussian.sd[used])
        white = p.let("white", observed(x, centred / sd))
        count = seen = p.total("seen", observed(x, 1))
        widths = p.total("log_width", observed(x, p.constant("log_sd", np.log(sd.values))))
        peak = p.lookup("peak", p.constant("log_peaks", peaks[:, None]), seen) - widths
    else:
        whitening = p.constant("whitening", covariance.whitening[used][:, used])
        white = p.product("white", whitening, p.let("centred", centred))
        peak = p.constant("log_peak", peaks[-1] - covariance.log_det / 2)
    fall: Vector = p.total("distance", white * white)
    if dof:
        freedom = p.constant("dof", float(dof))
        fall = (freedom + count) * apply("log1p", p.let("ratio", fall / freedom))
    score = peak - fall / 2
    return p.let("score", score) if independent else _with_gaps(p, score, x, [gaussian], dof)


def _components(mixtures: Sequence[Mixture]) -> list[Gaussian]:
    return [component for mixture in mixtures for component in mixture.components]


def log_sum_exp(p: Program, scores: Named) -> tuple[Named, Vector]:
    """log Σ exp in two terms, which added together could lose the smaller."""
    top = p.largest("top", scores)
    return top, apply("log", p.total("mass", apply("exp", scores - top)))


def _mixtures(p: Program, mixtures: Sequence[Mixture], components: Named) -> Named:
    p.say("Each class is a weighted sum of its components.")
    shares = p.constant("log_shares", np.log(np.concatenate([m.weights for m in mixtures])))
    weighted, scores = p.let("weighted", components + shares), []
    for start, stop in pairwise(np.cumsum([0, *(len(m.weights) for m in mixtures)])):
        top, rest = log_sum_exp(p, p.take("own", weighted, range(start, stop)))
        scores.append(p.let("score", top + rest))
    return p.join("scores", scores)


def _scaled(p: Program, points: Points, x: Named) -> Named:
    x = p.take("used", x, used := np.flatnonzero(points.used))
    centre, unit = p.constant("centre", points.centre[used]), p.constant("unit", points.unit[used])
    return p.let("scaled", (x - centre) / unit)


def _parzen(p: Program, parzen: Parzen, x: Named) -> Named:
    points, box = parzen.points, parzen.window == "box"
    if not points.used.any():
        return _no_evidence(p, x)
    p.say("A Parzen density: the mean of one window for each training row.")
    scaled, rows = _scaled(p, points, x), p.constant("rows", points.scaled)
    shares = p.constant("shares", points.weights / points.weights.sum())
    sums = p.call("windows", 1, "boxes" if box else "bells", scaled, rows, shares)
    widths = p.constant("log_widths", np.log(points.unit[points.used]) + LOG_2PI / 2 * (not box))
    return p.let("score", sums - p.total("log_width", observed(scaled, widths)))


def _neighbours(p: Program, parts: Sequence[Neighbours], x: Named) -> Named:
    hood = parts[0].neighbourhood
    points, codes = hood.points, [part.code for part in parts]
    if not points.used.any():
        return p.join("scores", [_no_evidence(p, x)] * len(parts))
    p.say("The share of each class's training rows that is among the nearest.")
    k = hood.k - 1e-9
    # However light the nearest rows are, this many of them weigh k.
    reach = min(int(np.sort(points.weights).cumsum().searchsorted(k)) + 1, len(points.rows))
    votes = p.call(
        "votes",
        len(hood.counts),
        "nearest",
        _scaled(p, points, x),
        p.constant("rows", points.scaled),
        p.constant("row_weights", points.weights),
        p.constant("row_classes", hood.codes),
        k,
        reach,
    )
    shares = apply("log", votes / p.constant("counts", hood.counts))
    return p.take("scores", p.let("scores", where(votes < 1e-300, IMPOSSIBLE, shares)), codes)


def silenced(p: Program, scores: Named, joint: Vector | None = None) -> Named:
    """Scores that say nothing where they, or the `joint` ones, rule out every class."""
    p.say("A row with no training row near it is no evidence.")
    top = p.largest("top", scores if joint is None else joint)
    return p.let("scores", where(top < RULED_OUT, 0, scores))


def _categorical(p: Program, parts: Sequence[Categorical], x: Named) -> Named:
    first, terms = parts[0], []
    if first.numeric:
        numeric = class_scores(p, [d.numeric for d in parts], p.take("numbers", x, first.others))
        terms.append(silenced(p, numeric) if first.silent_outside else numeric)
    p.say("Each category adds its log probability in each class.")
    for j in first.probabilities:
        with np.errstate(divide="ignore"):
            table = p.constant("log_chances", np.log([d.probabilities[j] for d in parts]).T)
        terms.append(p.lookup("evidence", table, p.take("code", x, [j])))
    return p.let("scores", sum(terms[1:], start=terms[0]))
