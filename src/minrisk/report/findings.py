"""Sentences on what held-out samples show."""

from collections.abc import Iterator

from minrisk.evaluation.assumptions import SIGNIFICANCE
from minrisk.language import tr
from minrisk.plots.style import class_text
from minrisk.report.blocks import Paragraph, joined, percent, prose, short
from minrisk.report.evidence_tables import method_name
from minrisk.report.results import weighting_note
from minrisk.report.tables import names_classes

_NOTABLE_AUC_GAP = 0.005


def plain_rule_name(part: Record) -> str:
    """What the rule that knows no losses is called."""
    fisher = part["model"]["density"] == "fisher"
    return tr("Fisher's rule") if fisher else tr("the minimum-error rule")


def held_out(part: Record) -> Iterator[Paragraph]:
    """How the rules do on rows that they have not seen."""
    name = plain_rule_name(part)
    if result := part["minimum_error"].get("held_out"):
        yield prose(
            "By {method}, {rule} gets {errors} of {rows} samples wrong, against {training} "
            "on its own training samples.",
            method=method_name(result["method"]),
            rule=name,
            errors=f"{result['errors']:,}",
            rows=f"{result['rows']:,}",
            training=f"{result['training_errors']:,}",
        )
        if weighting_note(result):
            yield prose(
                "That is {share} of the samples, but the classes' shares in them are not the "
                "priors, so each class's error rate is weighted by its prior.",
                share=percent(result["errors"] / result["rows"]),
            )
        low, high = map(percent, result["error_interval"])
        yield prose(
            "The held-out error rate is {error}, with a 95% interval from {low} to {high}.",
            error=percent(result["error"]),
            low=low,
            high=high,
        )
        if rows := result.get("influential_rows"):
            yield prose(
                "The model is swayed most by sample no. {rows}; check the data there.",
                rows=joined(rows[:5]),
            )
    yield from tested(part)


def tested(part: Record) -> Iterator[Paragraph]:
    """Each rule's errors on the test set."""
    names = {"minimum_error": plain_rule_name(part), "minimum_risk": tr("the minimum-risk rule")}
    for key, name in names.items():
        if (test := part.get(key, {}).get("test")) and names_classes(test):
            yield prose(
                "On the test set, {rule} gets {errors} of {rows} wrong ({error}).",
                rule=name,
                errors=f"{test['errors']:,}",
                rows=f"{test['rows']:,}",
                error=percent(test["errors"] / test["rows"]),
            )


def comparison(part: Record) -> Iterator[Paragraph]:
    """Which model did best, and whether that may be chance."""
    if not (ranking := part.get("comparison")):
        return
    best = next(row for row in ranking if row["best"])
    subsets = len({tuple(row["features"]) for row in ranking}) > 1
    yield prose(
        "Of the {count} models compared, none has less held-out loss than {model}: {loss}.",
        count=len(ranking),
        model=best["density"] + f" ({joined(best['features'], 5)})" * subsets,
        loss=short(best["mean_loss"]),
    )
    if all(row["mean_loss"] <= best["mean_loss_interval"][1] for row in ranking):
        yield prose("All the others lie within its 95% interval, so the differences may be chance.")


def roc(part: Record) -> Iterator[Paragraph]:
    """The AUC and the cheapest threshold."""
    if not (curve := part.get("roc")):
        return
    yield prose(
        "With {positive} as the positive class, the AUC is {auc}.",
        positive=class_text(curve["positive"]),
        auc=short(curve["auc"]),
    )
    if abs(curve.get("pair_auc", curve["auc"]) - curve["auc"]) > _NOTABLE_AUC_GAP:
        yield prose(
            "Pooling leave-one-out scores biases it; holding out pairs gives {auc}.",
            auc=short(curve["pair_auc"]),
        )
    if point := curve.get("point"):
        yield prose(
            "The cheapest point on the curve detects {tpr} with {fpr} false alarms, "
            "at log odds of {threshold}; theory puts the threshold at {bayes}.",
            tpr=percent(point["tpr"]),
            fpr=percent(point["fpr"]),
            threshold=short(point["threshold"]),
            bayes=short(round(point["bayes_threshold"], 12)),
        )


def assumption(part: Record) -> Iterator[Paragraph]:
    """The advice of the check of the Gaussian assumption."""
    checks = part.get("assumption", ())
    if checks and all(c["kurtosis_p"] >= 0 and not c["suggestion"] for c in checks):
        yield prose(
            "At the {level} level, Mardia's tests find no class that departs from a Gaussian.",
            level=SIGNIFICANCE,
        )
    else:
        yield from (Paragraph((check["advice"],)) for check in checks[:8])
