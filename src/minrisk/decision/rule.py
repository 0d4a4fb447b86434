"""A decision rule written out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from minrisk.decision.formula import Polynomial, latex_text, numeral, set_off, without_rounding
from minrisk.decision.loss import action_name
from minrisk.decision.policy import Policy
from minrisk.decision.source import Source
from minrisk.densities.categorical import Categorical
from minrisk.densities.gaussian import Gaussian
from minrisk.inputs.labels import Label
from minrisk.inputs.matrix import Schema
from minrisk.language import tr
from minrisk.numerics import Array

# Past this many terms a polynomial is shown by its matrices' names instead.
_MOST_TERMS = 66
# Each category takes a row and a column of a polynomial's matrix.
_MOST_CATEGORIES = 500


@dataclass(frozen=True)
class Rule:
    """A decision rule as formulas. `str(rule)` is its text.

    Attributes
    ----------
    threshold : float or None
        Two classes and one boundary: the first class's action is taken where
        p(x | first) / p(x | second) exceeds it.
    quadratic, linear, constant : (d, d) array, (d,) array, float, or None
        If those classes are Gaussian: the same test as
        ``x @ quadratic @ x + linear @ x + constant > 0``.
    boundary : str or None
        The equation of that boundary.
    discriminants : mapping of label to polynomial
        Gaussian classes: ln p(x | class) + ln P(class), without terms common to all.
    features : tuple of str
        What x holds. Text columns come last, as one entry such as ``[town = Oslo]`` for each
        category, which is 1 where the row has it and else 0.
    text, latex : str
    """

    policy: Policy
    features: tuple[str, ...]
    log_densities: tuple[Polynomial, ...]
    digits: int = 6

    @cached_property
    def _ladder(self) -> tuple[list[int], list[float]]:
        return self.policy.ladder() if len(self.policy.classes) == 2 else ([], [])

    @property
    def thresholds(self) -> list[float]:
        """Two classes: every likelihood ratio at which the action changes, rising."""
        with np.errstate(over="ignore"):
            return np.exp(self._ladder[1]).tolist()

    @property
    def threshold(self) -> float | None:
        return self.thresholds[0] if len(self.thresholds) == 1 else None

    @cached_property
    def _log_ratio(self) -> Polynomial | None:
        pair = len(self.log_densities) == 2
        return self.log_densities[0] - self.log_densities[1] if pair else None

    @cached_property
    def _test(self) -> Polynomial | None:
        steps = self._ladder[1]
        return self._log_ratio.plus(-steps[0]) if self._log_ratio and len(steps) == 1 else None

    @property
    def quadratic(self) -> Array | None:
        return self._test.quadratic if self._test else None

    @property
    def linear(self) -> Array | None:
        return self._test.linear if self._test else None

    @property
    def constant(self) -> float | None:
        return self._test.constant if self._test else None

    @property
    def boundary(self) -> str | None:
        return self._test.equation(self.features, self.digits) if self._test else None

    @cached_property
    def discriminants(self) -> dict[Label, Polynomial]:
        logs = self.log_densities
        if logs and not any((g - logs[0]).quadratic.any() for g in logs):
            logs = tuple(replace(g, quadratic=np.zeros_like(g.quadratic)) for g in logs)
        parts = zip(self.policy.classes, logs, self.policy.bias[:, 0], strict=False)
        return {label: g.plus(log_prior) for label, g, log_prior in parts}

    @property
    def text(self) -> str:
        return "\n".join(self.lines())

    @property
    def latex(self) -> str:
        body = " \\\\\n".join(f"& {line}" for line in self.lines(latex=True))
        return f"\\begin{{aligned}}\n{body}\n\\end{{aligned}}"

    def lines(self, *, latex: bool = False) -> list[str]:
        """The rule, one statement a line."""
        pen = _Pen(self.features, self.digits, latex)
        return self._by_ratio(pen) if self._ladder[0] else self._by_discriminants(pen)

    @property
    def _actions(self) -> list[str]:
        return [action_name(action, self.policy.classes) for action in self.policy.actions]

    def _by_ratio(self, pen: "_Pen") -> list[str]:
        rungs, steps = self._ladder
        actions = [set_off(self._actions[a]) for a in rungs]
        if not steps:
            return [pen.words(tr("always decide {action}", action=actions[0]))]
        first, second = (pen.given("p", "x", pen.words(label)) for label in self.policy.classes)
        ratio = rf"\dfrac{{{first}}}{{{second}}}" if pen.latex else f"{first} / {second}"
        lines = [f"l(x) = {ratio}"]
        for action, step in zip(actions[:0:-1], self.thresholds[::-1], strict=True):
            wording = (
                tr("decide {action} if {test}", action=action, test="\0")
                if len(lines) == 1
                else tr("else decide {action} if {test}", action=action, test="\0")
            )
            before, _, after = wording.partition("\0")
            test = f"l(x) > {pen.number(step)}"
            lines.append(pen.words(before) + test + (after and pen.words(after)))
        lines.append(pen.words(tr("otherwise decide {action}", action=actions[0])))
        if self._log_ratio:
            lines.append(f"{pen.ln} l(x) = {pen.polynomial(self._log_ratio)}")
            for step in steps if _short(self._log_ratio) else ():
                level = self._log_ratio.plus(-step)
                if equation := level.equation(self.features, self.digits, latex=pen.latex):
                    lines.append(pen.words(tr("boundary: ")) + equation)
        return lines

    def _by_discriminants(self, pen: "_Pen") -> list[str]:
        policy, lines = self.policy, []
        for label, prior in zip(policy.classes, policy.priors, strict=True):
            g = self.discriminants.get(label)
            density = pen.given("p", "x", pen.words(label))
            general = f"{pen.ln} {density} + {pen.ln} {pen.number(prior)}"
            lines.append(f"{pen.indexed('g', label)} = {pen.polynomial(g) if g else general}")
        if policy.loss is None:
            return [*lines, pen.words(tr("decide the class with the largest g(x)"))]
        lines.append(
            r"P(k \mid x) = \dfrac{e^{g_k(x)}}{\sum_j e^{g_j(x)}}"
            if pen.latex
            else "P(k | x) = exp g[k](x) / Σ exp g[j](x)"
        )
        posteriors = [pen.given("P", pen.words(label), "x") for label in policy.classes]
        for action, costs in zip(self._actions, policy.costs, strict=True):
            terms = [f"{pen.number(c)} {p}" for c, p in zip(costs, posteriors, strict=True) if c]
            total = " + ".join(terms).replace("+ -", "- ") or "0"
            lines.append(f"{pen.given('R', pen.words(action), 'x')} = {total}")
        return [*lines, pen.words(tr("decide the action with the smallest risk R"))]

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return self.text

    def _repr_latex_(self) -> str:
        return f"$${self.latex}$$"


@dataclass(frozen=True)
class _Pen:
    """The few places where plain text and LaTeX differ."""

    features: tuple[str, ...]
    digits: int
    latex: bool

    @property
    def ln(self) -> str:
        return r"\ln" if self.latex else "ln"

    def words(self, text: object) -> str:
        return latex_text(text) if self.latex else str(text)

    def number(self, value: float) -> str:
        return numeral(value, self.digits, latex=self.latex)

    def given(self, symbol: str, left: str, right: str) -> str:
        return rf"{symbol}({left} \mid {right})" if self.latex else f"{symbol}({left} | {right})"

    def indexed(self, symbol: str, label: Label) -> str:
        return f"{symbol}_{{{self.words(label)}}}(x)" if self.latex else f"{symbol}[{label}](x)"

    def polynomial(self, g: Polynomial) -> str:
        if _short(g):
            return g.written(self.features, self.digits, latex=self.latex)
        return r"x^{T} W x + w^{T} x + w_0" if self.latex else "x' W x + w' x + w0"


def _short(g: Polynomial) -> bool:
    return bool(np.count_nonzero(np.triu(g.quadratic)) + np.count_nonzero(g.linear) < _MOST_TERMS)


def _gaussian_rule(
    gaussians: Sequence[Gaussian], features: tuple[str, ...], policy: Policy
) -> Rule:
    """The rule of `policy`, with coefficients if the classes are `gaussians`."""
    if not gaussians:
        return Rule(policy, features, ())
    # Coefficients of data far from 0 cancel, so they need more digits to mean the same.
    reach = max(float(np.abs(g.covariance.whiten(g.mean)).max()) for g in gaussians)
    digits = min(17, 6 + 2 * int(math.log10(max(1.0, reach / 10))))
    gaussians = without_rounding(gaussians, min(1e-9, 1e-14 * max(1.0, reach)))
    return Rule(policy, features, tuple(map(Polynomial.log_density, gaussians)), digits)


def rule_of(source: Source, schema: Schema, policy: Policy) -> Rule:
    """The rule of `policy`, with coefficients if the classes are Gaussians, categories or both."""
    parts = [density for density in source.densities if isinstance(density, Categorical)]
    if not parts:
        return _gaussian_rule(source.gaussians, schema.features, policy)
    names, categories = schema.features, schema.categories
    flags = tuple(f"[{names[j]} = {text}]" for j in categories for text in categories[j])
    shares = np.array([np.concatenate([p.probabilities[j] for j in categories]) for p in parts])
    gaussians = [part.numeric for part in parts if isinstance(part.numeric, Gaussian)]
    gaussian = len(gaussians) == len(parts) or not schema.numeric
    if not (gaussian and shares.all() and len(flags) <= _MOST_CATEGORIES):
        return Rule(policy, names, ())
    rule = _gaussian_rule(gaussians, tuple(names[j] for j in schema.numeric), policy)
    logs = rule.log_densities or [Polynomial(np.empty((0, 0)), np.empty(0), 0.0)] * len(parts)
    extended = tuple(g.extended(terms) for g, terms in zip(logs, np.log(shares), strict=True))
    return replace(rule, features=rule.features + flags, log_densities=extended)
