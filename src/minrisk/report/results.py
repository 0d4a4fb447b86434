"""The task and the results of one part of a study."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from matplotlib.axes import Axes

from minrisk import plots
from minrisk.evaluation.assumptions import GaussianCheck
from minrisk.evaluation.evaluate import Evaluation
from minrisk.evaluation.roc import OperatingPoint
from minrisk.inputs.matrix import Encoded
from minrisk.inputs.sample import Sample
from minrisk.language import tr
from minrisk.methods.registry import METHODS
from minrisk.report import evidence_tables, figures, part_tables, tables
from minrisk.report.blocks import (
    Block,
    Heading,
    Paragraph,
    Picture,
    joined,
    percent,
    prose,
    said,
    short,
    together,
    vector,
)
from minrisk.report.recommendation import in_words
from minrisk.report.workings import rule_blocks, worked
from minrisk.study.run import Result
from minrisk.study.summaries import FisherSummary, ModelSummary


def model_name(model: ModelSummary) -> str:
    """A model in words, with its stages."""
    unfitted = {
        "given": tr("the given normal densities"),
        "likelihoods": tr("the given likelihoods"),
    }
    name, options = (
        unfitted.get(model.density) or METHODS[model.density].title.text(),
        model.options or {},
    )
    stages = {"normal": tr("on normal scores"), "log": tr("on logarithms")}
    details = [stages[options["transform"]]] if options.get("transform") else []
    details += [tr("calibrated")] * bool(options.get("calibrate"))
    return tr("{topic} ({rule})", topic=name, rule=joined(details)) if details else name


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
        "reliability": tr("Stated probabilities against what happened"),
        "roc": tr("Held-out ROC curve"),
        "prior-risk": tr("Risk as the true prior moves"),
        "prior-boundary": tr("Decision regions as the prior moves"),
        "qq": tr("Q-Q plot of squared Mahalanobis distances"),
    }
    return (Picture(name, captions[name], plots.render(ax)) for name, ax in drawn.items())


def task(part: Result, *, lab: bool = False) -> Iterator[Block]:
    """What is given, and in a `lab` what is asked."""
    model = part.model
    text = prose(
        "There are {count} classes: {classes}.",
        count=len(model.classes),
        classes=joined(model.classes),
    )
    if model.counts:
        text += prose(
            "The training set has {rows} samples, measured on {features}.",
            rows=f"{sum(model.counts):,}",
            features=joined(model.features),
        )
    text += prose("The classifier uses {density}.", density=model_name(model))
    if total := part.rows.total if part.rows else 0:
        text += (
            prose("There are {rows} samples to classify.", rows=total)
            if total > 1
            else prose("There is one sample to classify.")
        )
    if part.rows and total == 1 and not part.problem.model.source.measured:
        given = joined(part.rows.example.likelihoods or ())
        text += prose("Its likelihoods, class by class, are {values}.", values=given)
    yield text
    if remarks := [*part.remarks, *model.notices]:
        yield said(" ".join(remark.text() for remark in remarks))
    if lab:
        yield from together(_asked(part))
    # Means describe only a model that is made of them, and a long vector tells nobody anything.
    shown = model.means if model.covariances and len(model.features) <= 4 else None
    yield tables.class_table(
        replace(model, means=shown if lab or len(model.features) == 1 else None)
    )
    if shown and not lab and len(model.features) > 1:
        yield tables.labelled_matrix(
            tr("Class means"), tr("Class"), model.classes, model.features, shown
        )
    if model.covariances and 1 < len(model.features) <= 4:
        yield tables.covariance_table(model)
    if part.minimum_risk:
        yield tables.loss_table(part.minimum_risk.loss)


def _asked(part: Result) -> Iterator[Paragraph]:
    """What the lab asks of this part."""
    if not part.problem.only_fisher:
        yield (
            prose("Decide by minimum error and by minimum risk, and compare the two rules.")
            if part.minimum_risk
            else prose("Find the posteriors, and decide by minimum error.")
        )
    if part.fisher:
        yield prose("Find Fisher's direction, project the samples on it and classify them.")


def is_borne_out(part: Result) -> bool:
    """Whether figures that take the densities as true survive the held-out samples."""
    rule = part.minimum_error
    if not rule.held_out or not rule.exact:
        return True
    return bool(rule.exact.error >= rule.held_out.error_interval[0] / 2)


def model_drawings(part: Result) -> dict[str, Axes]:
    """The curves of one feature, or the regions of two with every rule's boundary."""
    problem, model = part.problem, part.problem.model
    if not model.source.measured:
        return {}
    if len(model.features) != 2 or model.schema.categories:
        X = problem.sample.X if problem.rows is None and problem.sample else problem.rows
        limits = None
        if model.schema.size == 1 and problem.sample is None and X is not None and len(X) >= 10:
            limits = figures.round_limits(X.array(), part.model.means or [])
        if model.source.densities or not model.schema.on_a_line:
            return figures.model_figures(model, problem.loss, X, limits=limits)
        return {
            "posteriors": plots.posteriors(model, X, ax=plots.blank()),
            "risks": plots.risks(model, X, problem.loss, ax=plots.blank()),
        }
    rules: dict[str, object] = {tr("Minimum risk"): (model, problem.loss)} if problem.loss else {}
    rules[tr("Minimum error")] = model
    if part.fisher and not problem.only_fisher:
        rules["Fisher"] = part.fisher.fisher
    X, y = (problem.sample.X, problem.sample.y) if problem.sample else (None, None)
    return {"regions": plots.regions(rules, X, y, queries=problem.rows, ax=plots.blank())}


def _bayes(part: Result) -> Iterator[Block]:
    drawn, many = model_drawings(part), part.rows if part.rows and part.rows.total > 1 else None

    def shown(*names: str) -> Iterator[Picture]:
        return pictures({name: drawn[name] for name in names if name in drawn})

    if steps := list(worked(part)):
        yield Heading(tr("One sample worked through"), 3)
        yield from steps
    yield Heading(tr("Minimum-error decisions"), 3)
    if part.problem.has_likelihoods:
        yield prose("Written out, the rule is")
        yield from rule_blocks(part.minimum_error.latex)
    else:
        yield from together(in_words(part, priced=False))
    yield from shown("densities", "posteriors")
    if many:
        yield part_tables.posterior_table(part, many)
    if part.minimum_risk:
        yield Heading(tr("Minimum-risk decisions"), 3)
        if part.problem.has_likelihoods:
            yield prose("Under the loss table, the rule becomes")
            yield from rule_blocks(part.minimum_risk.latex, part.minimum_error.latex)
        else:
            yield from together(in_words(part))
        yield from shown("risks")
        if many:
            yield part_tables.risk_table(part, many)
        yield part_tables.rule_table(part)
    yield from shown("regions")
    if part.rule.exact and not part.rule.held_out:
        yield tables.exact_table(part.rule.exact)


def _fisher(found: FisherSummary, sample: Sample, rows: Encoded | None) -> Iterator[Block]:
    yield Heading(tr("Fisher's direction"), 3)
    if found.direction:
        yield prose(
            "The scatter matrices below give the direction $w$. Scaled to unit length it is "
            "{direction}, and projections are taken along that.",
            direction=vector(map(short, found.direction)),
        )
    yield from tables.fisher_tables(found)
    yield from pictures(figures.fisher_figures(found.fisher, sample.X, sample.y, rows))


def validation(part: Result) -> Iterator[Block]:
    """Test and held-out results, reliability and ROC."""
    rule = part.rule
    if rule.held_out and part.minimum_risk:
        yield prose("The tables below are for the minimum-risk rule.")
    for result in filter(None, (rule.test, rule.held_out)):
        if result.priced and not result.overlap:
            yield said(evidence_tables.headline(result))
        yield evidence_tables.confusion_table(result)
        yield replace(evidence_tables.measure_table(result), note=weighting_note(result))
    if part.comparison:
        yield evidence_tables.ranking_table(part.comparison, errors=tables.names_classes(rule))
    if calibration := part.evidence and part.evidence.calibration:
        yield evidence_tables.reliability_table(calibration)
        yield from pictures(figures.reliability_figure(calibration))
    if roc := part.roc:
        if point := _rule_point(part):
            yield prose(
                "The curve below marks the rule's own threshold: a probability of {level}, which "
                "is log odds of {threshold}.",
                level=percent(point.bayes_probability),
                threshold=round(point.threshold, 12),
            )
        yield from pictures({"roc": plots.roc(roc.curve, point, ax=plots.blank())})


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
        threshold=point.bayes_threshold,
        tpr=flagged[k],
        fpr=flagged[1 - k],
        risk=held.mean_loss,
    )


def _assumption(part: Result) -> Iterator[Block]:
    if part.assumption and (
        drawn := figures.assumption_figures(GaussianCheck(tuple(part.assumption)))
    ):
        yield evidence_tables.assumption_table(part.assumption)
        yield from pictures(drawn)


def weighting_note(result: Evaluation) -> str:
    """Say so if rates are averaged under priors other than the sample's shares."""
    if abs(result.confusion.sum(axis=1) / result.rows - result.priors).max() < 1e-9:
        return ""
    return tr("The error rate and mean loss weight the classes by their priors.")


def sensitivity(part: Result, *, exact: bool = True) -> Iterator[Block]:
    """Other priors, losses and criteria; and if `exact`, the risk under the densities."""
    if part.variants:
        yield part_tables.variant_table(part.variants)
    if (
        exact
        and (moved := part.sensitivity)
        and is_borne_out(part)
        and not part.problem.only_fisher
    ):
        yield from pictures({"prior-risk": plots.prior_risk(moved.curves, ax=plots.blank())})
    if part.criteria:
        yield part_tables.criteria_table(part.criteria, part.model.classes)


def results(part: Result) -> Iterator[Block]:
    """Every table and figure of a part."""
    if not part.problem.only_fisher or part.problem.loss:
        yield from _bayes(part)
    if part.fisher and (sample := part.problem.sample):
        yield from _fisher(part.fisher, sample, part.problem.rows)
    for title, blocks in (
        (tr("Validation"), chain(validation(part), _assumption(part))),
        (tr("The effect of priors and losses"), sensitivity(part)),
    ):
        if found := list(blocks):
            yield Heading(title, 3)
            yield from found
