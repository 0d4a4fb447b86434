"""The lab report and the decision report."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain

from minrisk import language
from minrisk.export.lab import lab_program
from minrisk.language import tr
from minrisk.messages import InputError, Message
from minrisk.plots import style
from minrisk.progress import tell
from minrisk.report import analysis, diagnostics, evidence_tables, part_tables, results, theory
from minrisk.report.blocks import (
    Blank,
    Block,
    Code,
    Document,
    Heading,
    Items,
    PageBreak,
    prose,
    said,
    together,
    typeset_numbers,
    without_repeats,
)
from minrisk.report.exhibits import pictures
from minrisk.report.flowchart import flowchart
from minrisk.report.listing import listing
from minrisk.report.recommendation import at_work, recommendation, signature
from minrisk.report.tables import region_table
from minrisk.report.task import task
from minrisk.report.working_tables import cited_working
from minrisk.report.workings import rule_blocks
from minrisk.study.run import Result, StudyResult

_MOST_WRITTEN_FEATURES = 4


@typeset_numbers()
def compose(
    result: StudyResult, beside: Mapping[int, str] | None = None, *, diagnosed: bool = False
) -> Document:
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

    def each(
        write: Callable[[Result], Iterable[Block]], files: Mapping[int, str] | None = None
    ) -> Iterator[Block]:
        for i, part in enumerate(parts):
            if len(parts) > 1:
                yield Heading(part.title, 2)
            if files and i in files:
                yield prose("The decision on every sample is in {file}.", file=files[i])
            for block in write(part):
                if isinstance(block, Heading) and len(parts) == 1:
                    yield Heading(block.text, block.level - 1)
                else:
                    yield block

    sections: dict[str, Iterable[Block]]
    if study.kind == "decision":
        title = tr("Decision report")
        sections = {
            tr("Recommendation"): chain(
                each(_first_page), [signature(study.cover.get("date")), PageBreak()]
            ),
            tr("Appendix: data and costs"): each(task),
            tr("Appendix: statistics"): each(_statistics, beside),
        }
        # The listing knows neither columns of costs nor a capacity, and would give other numbers.
        if all(part.problem.has_one_rule(part.problem.loss) for part in parts):
            sections[tr("Appendix: code")] = each(lambda part: [Code(listing(part, advising=True))])
    else:
        title = tr("Lab report: Bayes decisions")
        if any(part.fisher for part in parts):
            title = tr("Lab report: Bayes decisions and Fisher's discriminant")
        cover = cover or [(fields[key], "_" * 14) for key in ("name", "student_id", "date")]
        outcomes = [analysis.conclusion(part, titled=len(parts) > 1) for part in parts]
        prompt = tr(
            "Write your own discussion here: what you expected, what surprised you, "
            "and what you would try next."
        )
        sections = {
            tr("Aims"): theory.aims(parts),
            tr("Principles"): theory.principles(parts),
            tr("Tasks"): each(lambda part: task(part, lab=True)),
            tr("Flow chart"): pictures({"flowchart": flowchart(parts)}),
            tr("Results"): each(lambda part: _results(part, diagnosed), beside),
            tr("Analysis"): each(analysis.analysis),
            tr("Discussion"): [Blank(prompt)],
            tr("Conclusions"): [*([Items(outcomes)] if len(parts) > 1 else outcomes), PageBreak()],
            tr("Appendix: code"): _program(result) or each(_library_calls),
        }
    with style.matching(part.model.classes for part in parts):
        blocks = [block for name, body in sections.items() for block in (Heading(name), *body)]
    return Document(study.title or title, cover, list(without_repeats(blocks)), language.current())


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
    return [
        needs[code] + prose("It prints the results and draws the figures."),
        Code(program, code),
    ]


def _library_calls(part: Result) -> list[Block]:
    return [prose("These calls to the minrisk library give the results."), Code(listing(part))]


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
    yield from (said(evidence_tables.headline(result, part.model.classes)) for result in measured)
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
