"""The task and the results of one part of a study."""

from collections.abc import Iterator
from dataclasses import replace

from matplotlib.axes import Axes

from minrisk import plots
from minrisk.decision.model import BayesModel
from minrisk.language import tr
from minrisk.report import evidence_tables, figures, part_tables, tables
from minrisk.report.blocks import (
    Block,
    Heading,
    Paragraph,
    Picture,
    joined,
    prose,
    said,
    short,
    together,
    vector,
)
from minrisk.report.workings import rule_blocks, worked


def density_name(density: str) -> str:
    """A density in words."""
    return {
        "qda": tr("a normal density with its own covariance for each class (QDA)"),
        "lda": tr("normal densities with one pooled covariance (LDA)"),
        "naive": tr("normal densities with independent features (naive Bayes)"),
        "t": tr("Student t densities"),
        "predictive": tr("Bayesian predictive densities"),
        "mixture": tr("Gaussian mixtures"),
        "parzen": tr("Parzen windows"),
        "knn": tr("k nearest neighbours"),
        "fisher": tr("Fisher's linear discriminant"),
        "given": tr("the given normal densities"),
        "likelihoods": tr("the given likelihoods"),
    }[density]


def pictures(drawn: dict[str, Axes]) -> Iterator[Picture]:
    """Figures with their captions."""
    captions = {
        "flowchart": tr("Flow of the program"),
        "densities": tr("Class-conditional densities"),
        "posteriors": tr("Posteriors and the minimum-error regions"),
        "risks": tr("Conditional risks and the minimum-risk regions"),
        "regions": tr("Decision regions"),
        "fisher-scatter": tr("The samples and Fisher's direction"),
        "fisher-projection": tr("The samples after projection"),
        "roc": tr("Held-out ROC curve"),
        "prior-risk": tr("Risk as the true prior moves"),
        "prior-boundary": tr("Decision regions as the prior moves"),
        "qq": tr("Q-Q plot of squared Mahalanobis distances"),
    }
    return (Picture(name, captions[name], plots.render(ax)) for name, ax in drawn.items())


def task(part: Record, *, lab: bool) -> Iterator[Block]:
    """What is given, and in a `lab` what is asked."""
    model = part["model"]
    text = prose(
        "There are {count} classes: {classes}.",
        count=len(model["classes"]),
        classes=joined(model["classes"]),
    )
    if "counts" in model:
        text += prose(
            "The training set has {rows} samples, measured on {features}.",
            rows=f"{sum(model['counts']):,}",
            features=joined(model["features"]),
        )
    text += prose("The classifier uses {density}.", density=density_name(model["density"]))
    if total := part.get("rows", {}).get("total"):
        text += (
            prose("There are {rows} samples to classify.", rows=f"{total:,}")
            if total > 1
            else prose("There is one sample to classify.")
        )
    if total == 1 and model["density"] == "likelihoods":
        given = joined(part["rows"]["example"]["likelihoods"])
        text += prose("Its likelihoods, class by class, are {values}.", values=given)
    yield text
    if remarks := part["remarks"] + model["notices"]:
        yield said(" ".join(remarks))
    if lab:
        yield from together(_asked(part))
    yield tables.class_table(model)
    if "covariances" in model and 1 < len(model["features"]) <= 4:
        yield tables.covariance_table(model)
    if "minimum_risk" in part:
        yield tables.loss_table(part["minimum_risk"]["loss"])


def _asked(part: Record) -> Iterator[Paragraph]:
    """What the lab asks of this part."""
    if part["model"]["density"] != "fisher":
        yield (
            prose("Decide by minimum error and by minimum risk, and compare the two rules.")
            if "minimum_risk" in part
            else prose("Find the posteriors, and decide by minimum error.")
        )
    if "fisher" in part:
        yield prose("Find Fisher's direction, project the samples on it and classify them.")


def is_borne_out(part: Record) -> bool:
    """Whether figures that take the densities as true survive the held-out samples."""
    rule = part["minimum_error"]
    if "held_out" not in rule or "exact" not in rule:
        return True
    return bool(rule["exact"]["error"] >= rule["held_out"]["error_interval"][0] / 2)


def model_drawings(solved: Solved) -> dict[str, Axes]:
    """The curves of one feature, or the regions of two with every rule's boundary."""
    part, model = solved.part, solved.part.model
    if not isinstance(model, BayesModel):
        return {}
    if len(model.features) != 2 or model.schema.categories:
        X = part.sample.X if part.rows is None and part.sample else part.rows
        limits = None
        if model.schema.size == 1 and part.sample is None and X is not None and len(X) >= 10:
            limits = figures.round_limits(X.array(), solved.record["model"].get("means", []))
        return figures.model_figures(model, part.loss, X, limits=limits)
    rules: dict[str, object] = {tr("Minimum risk"): (model, part.loss)} if part.loss else {}
    rules[tr("Minimum error")] = model
    if solved.fisher and not part.only_fisher:
        rules["Fisher"] = solved.fisher
    X, y = (part.sample.X, part.sample.y) if part.sample else (None, None)
    return {"regions": plots.regions(rules, X, y, queries=part.rows, ax=plots.blank())}


def _bayes(solved: Solved) -> Iterator[Block]:
    part, drawn = solved.record, model_drawings(solved)
    many = "rows" in part and part["rows"]["total"] > 1

    def shown(*names: str) -> Iterator[Picture]:
        return pictures({name: drawn[name] for name in names if name in drawn})

    if steps := list(worked(part)):
        yield Heading(tr("One sample worked through"), 3)
        yield from steps
    yield Heading(tr("Minimum-error decisions"), 3)
    yield prose("Written out, the rule is")
    yield from rule_blocks(part["minimum_error"])
    yield from shown("densities", "posteriors")
    if many:
        yield part_tables.posterior_table(part)
    if "minimum_risk" in part:
        yield Heading(tr("Minimum-risk decisions"), 3)
        yield prose("Under the loss table, the rule becomes")
        yield from rule_blocks(part["minimum_risk"], part["minimum_error"]["latex"])
        yield from shown("risks")
        if many:
            yield part_tables.risk_table(part)
        yield part_tables.rule_table(part)
    yield from shown("regions")
    if "exact" in (rule := main_rule(part)) and "held_out" not in rule:
        yield tables.exact_table(rule)


def _fisher(solved: Solved) -> Iterator[Block]:
    part, record = solved.part, solved.record["fisher"]
    assert solved.fisher is not None
    assert part.sample is not None
    yield Heading(tr("Fisher's direction"), 3)
    if "w" in record:
        yield prose(
            "The scatter matrices below give the direction $w$. Scaled to unit length it is "
            "{direction}, and projections are taken along that.",
            direction=vector(map(short, record["direction"])),
        )
    yield from tables.fisher_tables(record)[1:]
    yield from pictures(
        figures.fisher_figures(solved.fisher, part.sample.X, part.sample.y, part.rows)
    )


def validation(solved: Solved) -> Iterator[Block]:
    """Held-out and test results, ROC, and the check of the Gaussian assumption."""
    part, rule = solved.record, main_rule(solved.record)
    if "held_out" in rule and "minimum_risk" in part:
        yield prose("The tables below are for the minimum-risk rule.")
    for result in (rule[key] for key in ("held_out", "test") if key in rule):
        yield evidence_tables.confusion_table(result)
        yield replace(evidence_tables.measure_table(result), note=weighting_note(result))
    if "comparison" in part:
        yield evidence_tables.ranking_table(part["comparison"], errors=tables.names_classes(rule))
    if "trials" in part["model"]:
        yield evidence_tables.trial_table(part["model"])
    if solved.curve:
        yield from pictures({"roc": plots.roc(solved.curve, solved.point, ax=plots.blank())})
    if solved.check and (drawn := figures.assumption_figures(solved.check)):
        yield evidence_tables.assumption_table(part["assumption"])
        yield from pictures(drawn)


def weighting_note(result: Record) -> str:
    """Say so if rates are averaged under priors other than the sample's shares."""
    shares = (sum(row) / result["rows"] for row in result["confusion"])
    if all(
        abs(share - prior) < 1e-9 for share, prior in zip(shares, result["priors"], strict=True)
    ):
        return ""
    return tr("The error rate and mean loss weight the classes by their priors.")


def sensitivity(solved: Solved) -> Iterator[Block]:
    """Other priors, losses and criteria."""
    part = solved.record
    if "variants" in part:
        yield part_tables.variant_table(part)
    if solved.sensitivity and is_borne_out(part) and not solved.part.only_fisher:
        yield from pictures({"prior-risk": plots.prior_risk(solved.sensitivity, ax=plots.blank())})
    if "criteria" in part:
        yield part_tables.criteria_table(part)


def results(solved: Solved) -> Iterator[Block]:
    """Every table and figure of a part."""
    if not solved.part.only_fisher or solved.part.loss:
        yield from _bayes(solved)
    if solved.fisher:
        yield from _fisher(solved)
    for title, blocks in (
        (tr("Validation"), validation(solved)),
        (tr("The effect of priors and losses"), sensitivity(solved)),
    ):
        if found := list(blocks):
            yield Heading(title, 3)
            yield from found
