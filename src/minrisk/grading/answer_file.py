"""Students' answers: typed, pasted, or in a file."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from minrisk.files import read_bytes
from minrisk.grading.answers import NUMBER, Answer, spellings
from minrisk.grading.headings import Objective, Topic, rule_of, topic_of
from minrisk.io.tables.cells import plain_text
from minrisk.io.tables.chunks import decode
from minrisk.io.tables.reader import MemoryFile, TableSource, read_batches
from minrisk.io.tables.table import FileOptions
from minrisk.study.problem import Problem

_BINARY = (".xlsx", ".xls", ".ods", ".parquet", ".mat", ".npy")
SUFFIXES = (".txt", ".csv", ".tsv", ".out", ".log", "", *_BINARY)
"""Of the files that hold answers, as against programs and figures."""
_NOISE = re.compile(
    r"dtype\s*[=:]\s*[^\s)]+|^>>.*|\d+×\d+ .*|\.\.\.$|np\.(?=True|False)|(?<=True)_|(?<=False)_",
    re.M,
)
_CALL = re.compile(r"[\w.]+(?=\()")
_COLUMNS = re.compile(
    r"Columns? \d+(?: (?:through|and) \d+)?:?|第? ?\d+(?: ?至 ?\d+)? ?列|列 ?\d+(?: ?至 ?\d+)?"
)
_SCALE = re.compile(r"1\.0+e([-+]\d+) \*")
_CELL = re.compile(r"""'([^'\n]+)'|"([^"\n]+)"|([^\s,;、\[\](){}'"]+)""")
_HEADED = re.compile(r"([^:=\[]+?)(?:[:=]|(?:为|是| is | are )(?=[^:=]*$))(.*)")
_COUNTS = "counts of decisions"
_ROW = r"(?:第|(?:cell|sample|row|point|x|细胞|样本)[ _#(]*)(\d+)(?! ?类)"


def read_answers(path: Path, parts: Sequence[Problem]) -> list[Answer]:
    """The values in a file, by heading."""
    if path.suffix.lower() not in _BINARY:
        return parse_answers(str(path), decode(read_bytes(path), str(path)), parts)
    answers = _headed_columns(str(path), path)
    return answers if any(answer.topic for answer in answers) else [_bare_table(path)]


def parse_answers(name: str, text: str, parts: Sequence[Problem]) -> list[Answer]:
    """The values in a table with headed columns, or under lines such as "w =", by heading."""
    text = _NOISE.sub(" ", plain_text("\n".join(text.splitlines()))).strip()
    if table := _table_in(text):
        return _headed_columns(name, MemoryFile(name, table.encode()))
    losses = [loss for part in parts for loss in part.losses]
    classes = [label for part in parts for label in part.model.classes]
    label = spellings(classes + [action for loss in losses for action in loss.actions])
    lines = list(_sentences_joined(text.splitlines(), label))
    answers: list[Answer] = []
    previous = 0
    for answer in _in_context(name, _sections(lines, label), parts):
        # Numbered lines, as in "boundary 1:" and "boundary 2:", are one answer.
        single = len(answer.cells) == previous == 1
        run_together = answer.topic == "decisions" and re.match(r"\d{3}", "".join(answer.cells))
        if single and not run_together and _unnumbered(answers[-1]) == _unnumbered(answer):
            answers[-1] = replace(_unnumbered(answer), cells=answers[-1].cells + answer.cells)
        else:
            answers.append(answer)
        previous = len(answer.cells)
    return answers or [Answer(name, ())]


def _unnumbered(answer: Answer) -> Answer:
    return replace(answer, cells=(), heading=re.sub(r"\d", "", answer.heading))


def _table_in(text: str) -> str | None:
    """The text from a header that names a topic, which may lie under a few lines of title."""
    lines = text.split("\n")
    for i, line in enumerate(lines[:-1][:10]):
        if re.search("[:=]", line) or max(map(len, lines[i : i + 2])) > csv.field_size_limit():
            continue
        # A heading such as "decisions, minimum risk" has no row of its width under it.
        for separator in ";\t,":
            top, below = (next(csv.reader([x], delimiter=separator)) for x in lines[i : i + 2])
            if 1 < len(top) == len(below) and any(map(topic_of, top)):
                return "\n".join(lines[i:])
    return None


def _sentences_joined(lines: Sequence[str], label: str) -> Iterator[str]:
    """The lines, with each run such as "cell 3 is normal" as one line of decisions."""
    sentence = re.compile(rf"\W*{_ROW}.*?(?<![a-z不])(?<!not )({label})(?: cell)?\W*", re.I)
    run: dict[int, str] = {}
    for line in [*filter(str.strip, lines), ""]:
        match = sentence.fullmatch(line)
        if run and (not match or int(match[1]) in run):
            yield "decisions: " + " ".join(f"'{run[row]}'" for row in sorted(run))
            run = {}
        if match:
            run[int(match[1])] = match[2]
        else:
            yield line


def _counts(line: str, label: str) -> list[str]:
    """A line such as "19 normal, 5 abnormal", as each label and then its count."""
    name = rf"(?<![a-z])({label})(?![a-z])"
    after = re.findall(rf"{name}(?: cells)?[\s:=有共数为]*(\d+)(?![.\d])", line, re.I)
    before = re.findall(rf"(?<![.\w])(\d+) ?个? ?{name}", line, re.I)
    pairs = max(after, [pair[::-1] for pair in before], key=len)
    distinct = 1 < len(pairs) == len(dict(pairs))
    return [f"'{cell}'" for pair in pairs for cell in pair] if distinct else []


def _sections(lines: Sequence[str], label: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each line of words as a heading, with the values that follow it."""
    values = re.compile(rf"(?:{label})+|class|omega|{NUMBER.pattern}", re.I)
    sections: list[tuple[str, list[str]]] = [("", [])]
    for line in lines:
        if counts := _counts(line, label):
            sections += [(_COUNTS, counts), ("", [])]
        elif _COLUMNS.search(line) or all(map(values.fullmatch, _cells(_SCALE.sub("", line)))):
            sections[-1][1].append(line)
        elif match := _HEADED.match(line):
            sections.append((match[1].strip("# \t"), [match[2]]))
        else:
            sections.append((line.strip("#=-* \t"), []))
    for heading, body in sections:
        rows = [cells for line in body if (cells := _cells(line))]
        names = re.split(r"\s{2,}|\t" if re.search(r"\s{2,}|\t", heading) else " ", heading)
        # Two words over two columns, as "posterior probabilities", are still one heading.
        lined_up = len(names) > 2 or "decisions" in map(topic_of, names)
        if lined_up and len(rows) > 1 and {len(row) for row in rows} == {len(names)} != {1}:
            yield from zip(names, zip(*rows, strict=True), strict=True)
        else:
            yield heading, _cells("\n".join(body))


def _in_context(
    name: str, sections: Iterator[tuple[str, tuple[str, ...]]], parts: Sequence[Problem]
) -> Iterator[Answer]:
    """Sections as answers. A line without values may name the part or the rule of what follows."""
    titles = {plain_text(each.title).casefold(): each for each in parts}
    part: str | None = None
    rule: Objective | None = None
    own: list[str] = []
    for heading, cells in sections:
        words = heading.casefold()
        # Under a line that is just a title, "lda" is that part's model, and no other part's title.
        named = [t for t in (*titles, "fisher") if t not in own and re.search(_whole(t), words)]
        if words in titles:
            part, rule, own = titles[words].title, None, titles[words].model_names
        elif titled := [t for t in named if t in titles]:
            part, rule, own = titles[max(titled, key=len)].title, None, []
        elif named and not cells:
            part, rule, own = None, None, []
        if cells:
            answer = _headed(name, heading, cells)
            yield replace(answer, rule=answer.rule or rule, part=part)
        elif re.search(r"\d\.\d|\d%", heading):
            yield Answer(name, (), heading=heading)  # Numbers within a sentence are only listed.
        else:
            rule = rule_of(heading) or rule


def _whole(text: str) -> str:
    return rf"(?<![a-z\d]){re.escape(text)}(?![a-z\d])"


def _headed(name: str, heading: str, cells: tuple[str, ...]) -> Answer:
    topic = "counts" if heading == _COUNTS else topic_of(heading)
    rule = rule_of(heading, loosely=topic in ("decisions", "boundaries"))
    if topic is None and rule and len(heading.split()) <= 2:
        # Under "minimum risk" stands either that risk or the decisions.
        fraction = len(cells) == 1 and re.search(r"\.\d*[1-9]|%", cells[0])
        topic = "decisions" if not fraction else "bayes_risk" if rule == "risk" else "error_rate"
    return Answer(name, cells, topic, heading, rule)


def _cells(text: str) -> tuple[str, ...]:
    """Values as a program prints them, with any brackets, quotes and separators."""
    # MATLAB prints a common factor above a matrix, and a wide matrix a few columns at a time.
    power = f"e{scale[1]}" if (scale := _SCALE.search(text)) else ""
    blocks = [block.strip().splitlines() for block in _COLUMNS.split(_SCALE.sub(" ", text))]
    text = "\n".join(" ".join(row) for row in zip_longest(*blocks, fillvalue=""))
    text = re.sub(r"\b(\d{1,9})/([1-9]\d{0,8})\b", lambda m: f"{int(m[1]) / int(m[2]):.12e}", text)
    text = re.sub(r"(?<=\d) %", "%", _CALL.sub(" ", text))
    return tuple("".join(groups).strip() + power for groups in _CELL.findall(text))


def _is_header(top: tuple[str, ...], below: tuple[str, ...]) -> bool:
    return bool(below) and all(map(NUMBER.fullmatch, below)) and not any(map(NUMBER.fullmatch, top))


def _columns(source: TableSource, header: bool) -> dict[str, list[str]]:
    """Cells as text, since their digits must stay as they were written."""
    columns: dict[str, list[str]] = {}
    for table in read_batches(source, FileOptions(header=header, keep_text=True)):
        for column in table.frame.iter_columns():
            cells = (plain_text(cell).strip() for cell in column.cast(str).fill_null("nan"))
            columns.setdefault(column.name, []).extend(
                cell.replace(",", ".") if table.decimal_comma else cell for cell in cells
            )
    return columns


def _headed_columns(name: str, source: TableSource) -> list[Answer]:
    answers = [_headed(name, h, tuple(cells)) for h, cells in _columns(source, True).items()]
    by_row = ("decisions", "posteriors", "risks")
    if not any(answer.topic in by_row for answer in answers):
        return answers
    # Beside decisions or posteriors, a column named w or threshold is a feature.
    return [a if a.topic in by_row else replace(a, topic=None) for a in answers]


def _bare_table(path: Path) -> Answer:
    columns = _columns(path, header=False).values()
    cells = tuple(cell for row in zip(*columns, strict=True) for cell in row)
    top, below = cells[: len(columns)], cells[len(columns) :]
    return Answer(str(path), below if _is_header(top, below) else cells)


def chosen(name: str, found: Sequence[Answer], topic: Topic | None) -> list[Answer]:
    """The answers on `topic`, or on any. If none is headed so, all the values are one answer."""
    headed = [answer for answer in found if answer.topic and topic in (None, answer.topic)]
    return headed or [Answer(name, tuple(cell for each in found for cell in each.cells), topic)]
