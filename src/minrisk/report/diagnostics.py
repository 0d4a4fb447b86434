"""Checks of a model that a lab report makes on request, each with its principle."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from minrisk import plots
from minrisk.evaluation.assumptions import ClassCheck, GaussianCheck, significance
from minrisk.evaluation.roc import OperatingPoint
from minrisk.language import tr
from minrisk.plots.style import class_text
from minrisk.report import evidence_tables, figures, tables
from minrisk.report.blocks import Block, Paragraph, Table, lesson, percent, prose, said, together
from minrisk.report.exhibits import pictures
from minrisk.report.results import is_borne_out
from minrisk.study.run import Result

_NOTABLE_AUC_GAP = 0.005
_LEAST_P = 0.001


def diagnostics(part: Result) -> Iterator[Block]:
    """Every check that applies."""
    if part.rule.exact and not part.rule.held_out:
        yield prose("{exhibit} splits the errors by class.") + lesson(
            prose("Each entry is the integral of a class's density over one decision's region.")
        )
        yield tables.exact_table(part.rule.exact)
    yield from reliability(part)
    yield from roc(part)
    yield from together(_roc_findings(part))
    yield from _assumption(part.assumption or ())
    yield from wrong_prior(part)


def reliability(part: Result) -> Iterator[Block]:
    """The posteriors against what happened."""
    if calibration := part.evidence and part.evidence.calibration:
        yield prose("{exhibit} groups the unseen samples by their posterior.") + lesson(
            prose(
                "Of the samples given a probability of 0.8, about 80% should belong to the class. "
                "The log loss and the Brier score sum up the mismatch: lower is better."
            )
        )
        yield evidence_tables.reliability_table(calibration)
        yield from pictures(figures.reliability_figure(calibration))


def roc(part: Result) -> Iterator[Block]:
    """The ROC curve, with the rule on it."""
    if not part.roc:
        return
    point = _rule_point(part)
    yield from pictures({"roc": plots.roc(part.roc.curve, point, ax=plots.blank())})
    if point:
        yield prose(
            "The mark is the rule's own threshold: a probability of {level}, which is log odds "
            "of {threshold}.",
            level=percent(point.bayes_probability),
            threshold=point.threshold,
        )


def _rule_point(part: Result) -> OperatingPoint | None:
    """Where the rule itself lies on the ROC curve; the cheapest point there is another rule."""
    held, point = part.rule.held_out, part.roc.point if part.roc else None
    if not (held and point and part.rule.threshold is not None):
        return None
    classes = part.problem.model.classes
    k, policy = classes.index(point.positive), part.problem.model.policy(part.problem.loss)
    flagged = held.rates[:, held.actions.index(policy.actions[policy.suited[k]])].tolist()
    return replace(
        point,
        threshold=round(point.bayes_threshold, 12),
        tpr=flagged[k],
        fpr=flagged[1 - k],
        risk=held.mean_loss,
    )


def _roc_findings(part: Result) -> Iterator[Paragraph]:
    if not (curve := part.roc):
        return
    yield prose(
        "With {positive} as the positive class, the AUC is {auc}.",
        positive=class_text(curve.positive),
        auc=curve.auc,
    )
    if curve.pair_auc is not None and abs(curve.pair_auc - curve.auc) > _NOTABLE_AUC_GAP:
        yield prose(
            "Pooling leave-one-out scores biases it; holding out pairs gives {auc}.",
            auc=curve.pair_auc,
        )
    if point := curve.point:
        yield prose(
            "The cheapest point on the curve detects {tpr} with {fpr} false alarms, at log odds "
            "of {threshold}.",
            tpr=percent(point.tpr),
            fpr=percent(point.fpr),
            threshold=round(point.threshold, 12),
        )
        yield lesson(
            prose("That point was picked on these very samples, so the rule keeps to theory.")
        )


def _assumption(checks: Sequence[ClassCheck]) -> Iterator[Block]:
    if drawn := figures.assumption_figures(GaussianCheck(tuple(checks))):
        yield prose("{exhibit} tests whether the classes are Gaussian.") + lesson(
            prose(
                "Mardia's skewness is near 0 for a Gaussian in $d$ dimensions, and his kurtosis "
                "near $d(d+2)$. Each $p$ is the chance that a Gaussian sample departs as far; a "
                "class fails if $p$ is below {level} and the departure is large too.",
                level=f"{significance(len(checks)):.2g}",
            )
        )
        yield _with_rounded_p(evidence_tables.assumption_table(checks))
        yield from pictures(drawn)
    # A class with too few rows has no p, and its advice says so.
    noted = [check for check in checks if check.suggestion or math.isnan(check.kurtosis_p)]
    yield from together(said(check.advice.text()) for check in noted[:8])
    if checks and not noted:
        yield prose("No class departs clearly from a Gaussian.")


def _with_rounded_p(table: Table) -> Table:
    """The tests are approximate, so a far tail's digits mean nothing."""

    def shown(name: str, cell: object) -> object:
        if name not in (tr("p (skewness)"), tr("p (kurtosis)")) or not isinstance(cell, float):
            return cell
        return f"<\u00a0{_LEAST_P}" if cell < _LEAST_P else round(cell, 3)

    return replace(table, rows=[list(map(shown, table.header, row)) for row in table.rows])


def wrong_prior(part: Result) -> Iterator[Block]:
    """The risk under the densities, if the prior is not the one assumed."""
    moved = part.sensitivity
    if not moved or not is_borne_out(part) or part.problem.only_fisher:
        return
    yield from pictures({"prior-risk": plots.prior_risk(moved.curves, ax=plots.blank())})
    low, high = map(vars, moved.points)
    yield prose(
        "If the prior of {label} were really {prior} instead of {assumed}, the rule's risk "
        "under the model would be {kept}, against {remade} for a rule made for that prior.",
        label=class_text(moved.positive),
        assumed=moved.assumed,
        **low,
    ) + prose("At a prior of {prior}, the two would be {kept} and {remade}.", **high)
