"""Formulas with a part's own numbers in them."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from minrisk.decision.formula import numeral
from minrisk.decision.loss import Loss, action_name
from minrisk.plots.style import class_text
from minrisk.report.blocks import Block, Formula, Paragraph, joined, prose, vector
from minrisk.report.tables import ordered_costs
from minrisk.study.rows import DecidedRow
from minrisk.study.run import Result
from minrisk.study.summaries import RuleSummary

_LINE = 58
_MOST_LINES = 12
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_MARKUP = re.compile(r"\\[a-zA-Z]+|[\\{}^_, ]")


def _folded(latex: str) -> list[str]:
    """A long sum as lines that fit a page. It breaks before a sign that is outside all braces."""
    starts, depth = [0], 0
    for token in re.finditer(r"\\.|[{}]| [+-] ", latex):
        depth += (token[0] == "{") - (token[0] == "}")
        if token[0][0] == " " and not depth:
            starts.append(token.start())
    lines = [""]
    for start, end in zip(starts, [*starts[1:], len(latex)], strict=True):
        if lines[-1] and len(_MARKUP.sub("", lines[-1] + latex[start:end])) > _LINE:
            lines.append("")
        lines[-1] += latex[start:end]
    return lines


def rule_lines(part: Result, loss: Loss | None) -> list[str]:
    """The rule in LaTeX, with two digits fewer than a program would want."""
    rule = part.problem.model.rule(loss)
    return replace(rule, digits=rule.digits - 2).lines(latex=True)


def rule_blocks(latex: Sequence[str], known: Collection[str] = ()) -> Iterator[Block]:
    """The rule written out, less the equations in `known` and lines too long for a page."""
    repeated = {line for line in known if " = " in line}
    statements = [_folded(line) for line in latex if line not in repeated]
    lines = [line for folded in statements if len(folded) <= 3 for line in folded]
    shown = lines if len(lines) <= _MOST_LINES else lines[-1:]
    yield from map(Formula, shown)
    if len(shown) < sum(map(len, statements)):
        yield prose("The coefficients are too many to print here; model.rule() gives them all.")


def _number(value: float) -> str:
    return numeral(value, 4, latex=True)


def _products(left: Sequence[float], right: Sequence[float]) -> list[str]:
    return [rf"{_number(a)} \times {_number(b)}" for a, b in zip(left, right, strict=True)]


def symbols(letter: str, names: Sequence[str]) -> str:
    """Such as "ω₁ = normal, ω₂ = abnormal"."""
    numbered = enumerate(names, start=1)
    return joined(f"{letter}{str(k).translate(_LOWERED)} = {name}" for k, name in numbered)


def _opening(part: Result, row: DecidedRow) -> Paragraph:
    order = symbols("ω", list(map(class_text, part.model.classes)))
    if not row.values:
        return prose("Write {order}.", order=order)
    values = {"row": str(row.row), "values": vector(row.values), "order": order}
    if part.rows:
        return prose("Take sample {row}, $x$ = {values}, with {order}.", **values)
    return prose("Take training sample {row}, $x$ = {values}, with {order}.", **values)


def worked(part: Result) -> Iterator[Block]:
    """One sample through every formula."""
    row = part.rows.example if part.rows else part.training_example
    priors, has_likelihoods = part.model.priors, part.problem.has_likelihoods
    if (
        not row
        or len(priors) > 4
        or (has_likelihoods and not 0 < sum(row.likelihoods or ()) < 1e300)
    ):
        return
    if has_likelihoods:
        yield _opening(part, row) + prose("Its likelihoods are")
        yield from _posteriors(row, priors)
    else:
        yield _opening(part, row) + prose("The model gives the posteriors")
        for k, posterior in enumerate(row.posterior, start=1):
            yield Formula(rf"P(\omega_{k} \mid x) = {_number(posterior)}")
    yield prose(
        "The largest posterior gives the minimum-error decision: {decision}.",
        decision=class_text(row.minimum_error),
    )
    if (rule := part.minimum_risk) and len(rule.actions) <= 5:
        yield from _risks(rule, row)


def _posteriors(row: DecidedRow, priors: Sequence[float]) -> Iterator[Block]:
    assert row.likelihoods is not None
    for k, likelihood in enumerate(row.likelihoods, start=1):
        yield Formula(rf"p(x \mid \omega_{k}) = {_number(likelihood)}")
    yield prose("Bayes' formula weighs them by the priors:")
    products = _products(row.likelihoods, priors)
    evidence = sum(p * q for p, q in zip(row.likelihoods, priors, strict=True))
    total = " + ".join(products) if len(priors) == 2 else _number(evidence)
    for k, (product, posterior) in enumerate(zip(products, row.posterior, strict=True), start=1):
        fraction = rf"\frac{{{product}}}{{{total}}}"
        yield Formula(rf"P(\omega_{k} \mid x) = {fraction} = {_number(posterior)}")


def _risks(rule: RuleSummary, row: DecidedRow) -> Iterator[Block]:
    losses = ordered_costs(rule.loss)
    order = symbols("α", [action_name(action, rule.classes) for action in losses])
    yield prose("With the actions {order}, the conditional risks are", order=order)
    for a, (action, costs) in enumerate(losses.items(), start=1):
        terms = " + ".join(_products(costs, row.posterior))
        risk = _number(row.risk[rule.actions.index(action)])
        yield from map(Formula, _folded(rf"R(\alpha_{a} \mid x) = {terms} = {risk}"))
    yield prose(
        "The least risk gives the minimum-risk decision: {decision}.",
        decision=class_text(action_name(row.minimum_risk, rule.classes)),
    )
