"""The lab report and the decision report."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import cast

from minrisk import language
from minrisk.export.lab import lab_program
from minrisk.export.lab.validation import validates_otherwise
from minrisk.language import tr
from minrisk.messages import InputError, Message
from minrisk.plots import style
from minrisk.progress import tell
from minrisk.report import (
    analysis,
    diagnostics,
    estimation,
    evidence_tables,
    part_tables,
    results,
    theory,
)
from minrisk.report.blocks import (
    Blank,
    Block,
    Code,
    Document,
    Heading,
    Items,
    PageBreak,
    Paragraph,
    prose,
    together,
    typeset_numbers,
)
from minrisk.report.exhibits import pictures
from minrisk.report.flowchart import flowchart
from minrisk.report.listing import listing
from minrisk.report.recommendation import at_work, recommendation, signature
from minrisk.report.repeats import Repeats
from minrisk.report.tables import region_table
from minrisk.report.task import drawn_samples, task
from minrisk.report.working_tables import cited_working
from minrisk.report.workings import rule_blocks
from minrisk.study.estimates import DensitySummary
from minrisk.study.run import Result, StudyResult

_MOST_WRITTEN_FEATURES = 4


@typeset_numbers()
def compose(result: StudyResult, beside: Mapping[int, str] | None = None) -> Document:
    """The report of `result`. `beside` names the full table of each part that was cut."""
    study, parts = result.study, result.parts
    fields = {
        "course": tr("Course"),
        "name": tr("Name"),
        "student_id": tr("Student ID"),
        "group": tr("Group"),
        "teacher": tr("Teacher"),
        "date": tr("Date"),
    }
    cover = [(name, study.cover[key]) for key, name in fields.items() if study.cover.get(key)]

    several, repeats = len(parts) + len(result.estimates) > 1, Repeats()

    def under(title: str, blocks: Iterable[Block]) -> Iterator[Block]:
        if several:
            yield Heading(title, 2)
        for block in repeats.removed(blocks, title):
            if isinstance(block, Heading) and not several:
                yield Heading(block.text, block.level - 1)
            else:
                yield block

    def each(
        write: Callable[[Result], Iterable[Block]],
        files: Mapping[int, str] | None = None,
        estimated: Callable[[DensitySummary], Iterable[Block]] | None = None,
    ) -> Iterator[Block]:
        for i, part in enumerate(parts):
            whole = []
            if files and i in files:
                whole = [prose("The decision on every sample is in {file}.", file=files[i])]
            yield from under(part.title, chain(whole, write(part)))
        if estimated:
            for found in result.estimates:
                yield from under(found.title, estimated(found))

    def conclusions() -> Iterator[Block]:
        outcomes = [(part.title, analysis.conclusion(part)) for part in parts]
        outcomes += [(found.title, estimation.conclusion(found)) for found in result.estimates]
        if several:
            titled = ([prose("{title}:", title=t), *repeats.removed([p], t)] for t, p in outcomes)
            yield Items([together(cast(list[Paragraph], item))[0] for item in titled])
        else:
            yield outcomes[0][1]
        yield PageBreak()

    sections: dict[str, Iterable[Block]]
    if study.kind == "decision":
        title = tr("Decision report")
        sections = {
            tr("Recommendation"): chain(
                each(_first_page), [signature(study.cover.get("date")), PageBreak()]
            ),
            tr("Appendix: data and costs"): chain(drawn_samples(result.draws), each(task)),
            tr("Appendix: statistics"): each(_statistics, beside, estimation.results),
        }
        # The listing knows neither columns of costs nor a capacity, and would give other numbers.
        if all(part.problem.has_one_rule(part.problem.loss) for part in parts):
            sections[tr("Appendix: code")] = each(lambda part: [Code(listing(part, advising=True))])
    else:
        title = tr("Lab report: Bayes decisions")
        if not parts:
            title = tr("Lab report: density estimation")
        elif any(part.fisher for part in parts):
            title = tr("Lab report: Bayes decisions and Fisher's discriminant")
        cover = cover or [(fields[key], "_" * 14) for key in ("name", "student_id", "date")]
        prompt = tr(
            "Write your own discussion here: what you expected, what surprised you, "
            "and what you would try next."
        )
        sections = {
            tr("Aims"): theory.aims(result),
            tr("Principles"): chain(
                theory.principles(parts), estimation.principles(result.estimates)
            ),
            tr("Tasks"): chain(
                drawn_samples(result.draws),
                each(lambda part: task(part, parts, lab=True), estimated=estimation.task),
            ),
            tr("Flow chart"): pictures({"flowchart": flowchart(parts, bool(result.estimates))}),
            tr("Results"): each(
                lambda part: _results(part, study.diagnostics), beside, estimation.results
            ),
            tr("Analysis"): each(analysis.analysis, estimated=estimation.analysis),
            tr("Discussion"): [Blank(prompt)],
            tr("Conclusions"): conclusions(),
            tr("Appendix: code"): _program(result) or each(_library_calls, estimated=_density_call),
        }
    with style.matching(part.model.classes for part in parts):
        blocks = [block for name, body in sections.items() for block in (Heading(name), *body)]
    return Document(study.title or title, cover, blocks, language.current())


def _first_page(part: Result) -> Iterable[Block]:
    advice = part.leading_advice
    return recommendation(part, advice) if advice else [analysis.conclusion(part)]


def _program(result: StudyResult) -> list[Block]:
    """The study's standalone program, or nothing if it has a model that none covers."""
    code = result.study.code
    try:
        program = lab_program(result, code)
    except InputError as error:
        tell(Message("{why} The report lists calls to minrisk instead.", why=error.message))
        return []
    needs = {
        "python": prose("This Python program needs only NumPy and matplotlib."),
        "matlab": prose("Saved as lab.m, this program runs in MATLAB or Octave."),
    }
    text = needs[code] + prose("It prints the results and draws the figures.")
    if any(map(validates_otherwise, result.parts)):
        text += prose(
            "Where it holds samples out, it does so one at a time, so its error rates can differ "
            "a little from those found above on folds or random splits."
        )
    return [text, Code(program, code)]


def _library_calls(part: Result) -> list[Block]:
    return [prose("These calls to the minrisk library give the results."), Code(listing(part))]


def _density_call(found: DensitySummary) -> list[Block]:
    return [prose("The command minrisk density gives these estimates.")]


def _results(part: Result, diagnosed: bool) -> Iterator[Block]:
    yield from results.results(part)
    if diagnosed:
        yield from results.section(tr("Diagnostics"), diagnostics.diagnostics(part))


def _statistics(part: Result) -> Iterator[Block]:
    if advice := part.leading_advice:
        yield prose("{exhibit} sets the rule's cost beside that of the simpler choices.")
        yield part_tables.cost_table(part, advice)
    yield from at_work(part)
    measured = (r for r in (part.rule.test, part.rule.held_out) if r and r.priced and not r.overlap)
    yield from (evidence_tables.against_fixed_action(r, part.model.classes) for r in measured)
    yield from together(analysis.comparison(part))
    yield from chain(results.validation(part), diagnostics.reliability(part), diagnostics.roc(part))
    if advice and advice.ranges:
        yield prose("Within the ranges of {exhibit}, the advice stays the same.")
        yield part_tables.range_table(advice)
    short = len(part.model.features) <= _MOST_WRITTEN_FEATURES
    if part.rule.latex and part.model.covariances and short:
        yield prose("Written out, the rule is")
        yield from rule_blocks(part.rule.latex)
    if (regions := part.rule.regions) and len(regions) < 6:
        yield prose("To apply the rule by hand, look the measured value up in {exhibit}.")
        yield region_table(regions, part.model.classes)
    yield from pictures(results.model_drawings(part), "risks", "regions")
    yield from cited_working(part.model.working)
    yield from results.alternatives(part)
    if part.evidence is None:
        yield from diagnostics.wrong_prior(part)
    if part.rows:
        yield from (results.risks if part.minimum_risk else results.posteriors)(part, part.rows)
