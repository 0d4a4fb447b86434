"""The lab report and the decision report."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain

from minrisk import language
from minrisk.language import tr
from minrisk.plots import style
from minrisk.report import analysis, part_tables, results, theory
from minrisk.report.blocks import Blank, Block, Code, Document, Heading, Items, prose, together
from minrisk.report.flowchart import flowchart
from minrisk.report.listing import listing
from minrisk.report.recommendation import recommendation, signature
from minrisk.report.tables import region_table
from minrisk.report.workings import rule_blocks
from minrisk.study.run import Result, StudyResult

_MOST_WRITTEN_FEATURES = 4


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
            tr("Recommendation"): chain(each(_first_page), [signature(study.cover.get("date"))]),
            tr("Appendix: data and costs"): each(results.task),
            tr("Appendix: statistics"): each(_statistics, beside),
            tr("Appendix: code"): each(lambda part: [Code(listing(part, advising=True))]),
        }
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
            tr("Tasks"): each(lambda part: results.task(part, lab=True)),
            tr("Flow chart"): results.pictures({"flowchart": flowchart(parts)}),
            tr("Code"): each(lambda part: [Code(listing(part))]),
            tr("Results"): each(results.results, beside),
            tr("Analysis"): each(analysis.analysis),
            tr("Discussion"): [Blank(prompt)],
            tr("Conclusions"): [Items(outcomes)] if len(parts) > 1 else outcomes,
        }
    with style.matching(part.model.classes for part in parts):
        blocks = [block for name, body in sections.items() for block in (Heading(name), *body)]
    return Document(study.title or title, cover, blocks, language.current())


def _first_page(part: Result) -> Iterable[Block]:
    advice = part.leading_advice
    return recommendation(part, advice) if advice else [analysis.conclusion(part)]


def _statistics(part: Result) -> Iterator[Block]:
    if advice := part.leading_advice:
        yield part_tables.cost_table(part, advice)
    yield from together(analysis.comparison(part))
    yield from results.validation(part)
    if advice and advice.ranges:
        yield part_tables.range_table(advice)
    if part.model.covariances and len(part.model.features) <= _MOST_WRITTEN_FEATURES:
        yield prose("Written out, the rule is")
        yield from rule_blocks(part.rule.latex)
    if (regions := part.rule.regions) and len(regions) < 6:
        yield region_table(regions)
    drawn = results.model_drawings(part)
    yield from results.pictures(
        {name: drawn[name] for name in ("risks", "regions") if name in drawn}
    )
    yield from results.sensitivity(part, exact=part.evidence is None)
    if part.rows:
        table = part_tables.risk_table if part.minimum_risk else part_tables.posterior_table
        yield table(part, part.rows)
