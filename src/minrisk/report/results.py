"""The results of one part of a study. A sentence cites each table and says what to see in it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from matplotlib.axes import Axes

from minrisk import plots
from minrisk.evaluation.evaluate import Evaluation
from minrisk.evaluation.validation import Splitting, varied_options
from minrisk.inputs.sample import Sample
from minrisk.language import tr
from minrisk.report import evidence_tables, figures, part_tables, tables
from minrisk.report.blocks import (
    Block,
    Heading,
    Paragraph,
    Table,
    lesson,
    percent,
    prose,
    said,
    together,
    vector,
)
from minrisk.report.exhibits import pictures
from minrisk.report.recommendation import in_words
from minrisk.report.working_tables import cited_working
from minrisk.report.workings import rule_blocks, rule_lines, worked
from minrisk.study.rows import DecidedRows
from minrisk.study.run import Result
from minrisk.study.summaries import FisherSummary


def is_borne_out(part: Result) -> bool:
    """Whether figures that take the densities as true survive the held-out samples."""
    rule = part.minimum_error
    if not rule.held_out or not rule.exact:
        return True
    return bool(rule.exact.error >= rule.held_out.error_interval[0] / 2)


def model_drawings(part: Result) -> dict[str, Axes]:
    """The curves of one feature, or the regions of two with every rule's boundary."""
    problem, model = part.problem, part.problem.model
    if not (model.source.measured and problem.has_one_rule(problem.loss)):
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


def posteriors(part: Result, rows: DecidedRows) -> Iterator[Block]:
    """The table of posteriors."""
    yield prose("{exhibit} gives each sample's posteriors and decision.") + lesson(
        prose("The nearer the largest posterior is to 1, the surer the decision.")
    )
    yield part_tables.posterior_table(part, rows)


def risks(part: Result, rows: DecidedRows) -> Iterator[Block]:
    """The table of conditional risks."""
    text = prose("The samples' conditional risks are in {exhibit}.")
    least = lesson(prose("In each row, the action with the least risk is taken."))
    yield text if part.capacity else text + least
    yield part_tables.risk_table(part, rows)


def _bayes(part: Result) -> Iterator[Block]:
    drawn, many = model_drawings(part), part.rows if part.rows and part.rows.total > 1 else None
    plain = rule_lines(part, None)
    yield from section(tr("One sample worked through"), worked(part))
    yield Heading(tr("Minimum-error decisions"), 3)
    if part.problem.has_likelihoods:
        yield prose("Written out, the rule is")
        yield from rule_blocks(plain)
    else:
        yield from together(in_words(part, priced=False))
    yield from pictures(drawn, "densities", "posteriors")
    if many:
        yield from posteriors(part, many)
    if part.minimum_risk:
        yield Heading(tr("Minimum-risk decisions"), 3)
        if part.problem.has_likelihoods:
            yield prose("Under the loss table, the rule becomes")
            yield from rule_blocks(rule_lines(part, part.problem.loss), plain)
        else:
            yield from together(in_words(part))
        yield from pictures(drawn, "risks")
        if many:
            yield from risks(part, many)
        yield from _two_rules(part)
    yield from pictures(drawn, "regions")


def _two_rules(part: Result) -> Iterator[Block]:
    if len((table := part_tables.rule_table(part)).header) == 1:
        return
    text = prose("{exhibit} sets the two rules side by side.")
    if part.rule.held_out:
        text += lesson(prose("Its rates are counted on unseen samples, and so vary by chance."))
    elif part.rule.exact:
        text += lesson(
            prose("Its rates follow from the densities, and are not counts of the samples above.")
        )
    yield from (text, table)


def _fisher(part: Result, found: FisherSummary, sample: Sample) -> Iterator[Block]:
    yield Heading(tr("Fisher's direction"), 3)
    scatters = tables.scatter_tables(found)
    readings = (
        prose(
            "{exhibit} is the within-class scatter $S_w$; its diagonal shows how widely each "
            "feature varies inside the classes."
        ),
        prose(
            "{exhibit} is the between-class scatter $S_b$, which is large for the features whose "
            "class means differ most."
        ),
    )
    for pair in zip(readings, scatters, strict=False):
        yield from pair
    if notices := [note for note in found.notices if note not in part.model.notices]:
        yield from together(said(note.text()) for note in notices)
    if found.direction:
        yield prose(
            "{exhibit} gives the solution $w$. Only its direction matters, so projections are "
            "taken along the unit vector {direction}.",
            direction=vector(tables.unit_direction(found)),
        )
    else:
        yield prose("{exhibit} gives the directions, best first, with $J$ along each.")
    yield tables.direction_table(found)
    drawn = figures.fisher_figures(found.fisher, sample.X, sample.y, part.problem.rows)
    yield from pictures(drawn, "fisher-scatter")
    yield Heading(tr("Projection and decisions"), 3)
    if found.offsets:
        text = prose("{exhibit} compares the usual thresholds.") + lesson(
            prose(
                "The midpoint lies halfway between the projected means, the weighted mean allows "
                "for the class sizes, and the prior-corrected one is $y_0$ above."
            )
        )
        if "gaussian" in found.offsets:
            text += lesson(prose("The Gaussian one also gives each class its own variance."))
        yield from (text, tables.threshold_table(found, found.offsets))
    if found.decisions and part.rows:
        text = prose("{exhibit} projects and classifies the new samples.")
        if found.scores:
            text += lesson(
                prose(
                    r"The score is the projection less the threshold: above 0 it means "
                    r"$\omega_1$, and near 0 the decision is a close one."
                )
            )
        yield from (text, tables.projection_table(found, part_tables.features(part, part.rows)))
    yield from pictures(drawn, "fisher-projection")


def validation(part: Result) -> Iterator[Block]:
    """Test and held-out results, and the comparison of models."""
    rule = part.rule
    if rule.held_out and part.minimum_risk:
        yield prose("The tables below are for the minimum-risk rule.")
    if rule.test:
        yield prose("{exhibit} counts the decisions on the samples given for testing.")
        yield evidence_tables.confusion_table(rule.test)
        yield prose("{exhibit} turns those counts into rates, with their uncertainty.")
        yield _measures(rule.test)
    if rule.held_out:
        text = prose("{exhibit} counts the decisions on the held-out training samples.")
        if (how := part.problem.splitting).folds and rule.held_out.method == "k-fold":
            values = {"folds": how.folds, "seed": str(how.seed)}
            text += prose("They were split with $k$ = {folds}, from the seed {seed}.", **values)
        if tables.names_classes(rule):
            text += lesson(prose("Right decisions lie on the diagonal."))
        yield from (text, evidence_tables.confusion_table(rule.held_out))
        if rule.held_out.priced:
            yield prose("{exhibit} measures the rule on them.") + lesson(
                prose("The fewer the samples, the wider the intervals.")
            )
            yield _measures(rule.held_out)
    if part.comparison:
        yield prose("{exhibit} compares the models.") + lesson(
            prose("Judge them by the held-out loss: a flexible model flatters itself in training.")
        )
        yield evidence_tables.ranking_table(part.comparison, errors=tables.names_classes(rule))
        if varied_options(part.comparison):
            yield from pictures(figures.comparison_figure(part.comparison))
    if part.splits:
        yield _splits_text(part.problem.splitting) + lesson(
            prose(
                "Each split trains on fewer samples than the whole, and counts every test sample "
                "alike, so these rates need not equal the held-out ones above."
            )
        )
        yield evidence_tables.repeated_table(part.splits, priced=bool(part.minimum_risk))
    if part.tests:
        yield prose("{exhibit} gives each test file's own result.")
        yield evidence_tables.file_table(part.tests)


def _splits_text(how: Splitting) -> Paragraph:
    if how.test_share is None:
        return prose(
            "{exhibit} averages over repeated folds, from the seed {seed}.", seed=str(how.seed)
        )
    return prose(
        "{exhibit} averages over splits that each test on {share} of the samples, from the seed "
        "{seed}.",
        share=percent(how.test_share),
        seed=str(how.seed),
    )


def _measures(result: Evaluation) -> Table:
    return replace(
        evidence_tables.measure_table(result), note=evidence_tables.weighting_note(result)
    )


def alternatives(part: Result) -> Iterator[Block]:
    """The other priors, losses and criteria that the study names."""
    if part.variants:
        yield prose("{exhibit} repeats the decision under the other settings.") + lesson(
            prose(
                "A class's region grows with its prior and with the cost of misjudging it. Each "
                "row is priced by its own losses, so risks under different ones do not compare."
            )
        )
        yield part_tables.variant_table(part.variants, part_tables.reach(part))
    if criteria := part.criteria:
        text = prose("{exhibit} gives rules for when the priors are not known.")
        if "neyman_pearson" in criteria:
            text += lesson(
                prose("Neyman-Pearson fixes the false-alarm rate, and misses as little as it can.")
            )
        if "minimax" in criteria:
            text += lesson(prose("Minimax makes the risk under the worst priors least."))
        if part.rule.held_out:
            text += lesson(
                prose(
                    "Held-out errors are counted on unseen samples; the others take the fitted "
                    "densities as true."
                )
            )
        yield text
        yield part_tables.criteria_table(criteria, part.model.classes, part_tables.reach(part))


def section(title: str, blocks: Iterable[Block]) -> list[Block]:
    """The blocks under a heading, or nothing if there are none."""
    found = list(blocks)
    return [Heading(title, 3), *found] if found else []


def results(part: Result) -> Iterator[Block]:
    """The tables and figures that the part asks for."""
    yield from section(tr("Intermediate values"), cited_working(part.model.working))
    if not part.problem.only_fisher or part.problem.loss:
        yield from _bayes(part)
    if part.fisher and (sample := part.problem.sample):
        yield from _fisher(part, part.fisher, sample)
    yield from section(tr("Validation"), validation(part))
    yield from section(tr("The effect of priors and losses"), alternatives(part))
