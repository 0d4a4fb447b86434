"""Students' answers: typed, pasted, or in a file."""

import re
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from minrisk.files import read_bytes
from minrisk.grading.answers import NUMBER, Answer, Topic
from minrisk.io.tables.cells import plain_text
from minrisk.io.tables.chunks import decode
from minrisk.io.tables.reader import MemoryFile, TableSource, read_batches
from minrisk.io.tables.table import FileOptions

# The first that matches wins: a "decision boundary" is a boundary.
_TOPICS: dict[Topic, str] = {
    "posteriors": r"posterior|后验|^p\s*\((?!x\s*\|).*\|",
    "boundaries": r"boundar|threshold|offset|^w_?0$|分界|边界|阈值",
    "direction": r"direction|^w\*?$|方向",
    "decisions": r"decision|predict|决策|判决|分类结果|预测",
}
_BINARY = (".xlsx", ".xls", ".ods", ".parquet", ".mat", ".npy")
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


def read_answers(path: Path, topic: Topic | None = None) -> list[Answer]:
    """The answers in a file; only those on `topic` if it is given."""
    if path.suffix.lower() in _BINARY:
        return _headed_columns(str(path), path, topic) or [_bare_table(path, topic)]
    return parse_answers(str(path), decode(read_bytes(path), str(path)), topic)


def parse_answers(name: str, text: str, topic: Topic | None = None) -> list[Answer]:
    """The answers in a table with headed columns, under lines such as "w =", or in bare values."""
    text = _NOISE.sub(" ", plain_text("\n".join(text.splitlines()))).strip()
    if table := _table_in(text):
        return _headed_columns(name, MemoryFile(name, table.encode()), topic) or [Answer(name, ())]
    sections = _sections(text)
    answers: list[Answer] = []
    previous: tuple[str, ...] = ()
    for heading, body in sections:
        answer = Answer(name, _cells(body), _topic_of(heading), heading)
        if not (answer.cells and answer.topic) or topic not in (None, answer.topic):
            continue
        # Numbered lines, as in "boundary 1:" and "boundary 2:", are one answer.
        same = answers and re.sub(r"\d", "", answers[-1].heading) == re.sub(r"\d", "", heading)
        if same and len(answer.cells) == len(previous) == 1:
            answers[-1] = replace(
                answers[-1],
                cells=answers[-1].cells + answer.cells,
                heading=re.sub(r"\d", "", heading),
            )
        else:
            answers.append(answer)
        previous = answer.cells
    values = "\n".join(body for _, body in sections).strip()
    top, _, below = values.partition("\n")
    values = below if _is_header(_cells(top), _cells(below)) else values
    return answers or [Answer(name, _cells(values), topic)]


def _table_in(text: str) -> str | None:
    """The text from a header that names a topic, which may lie under a few lines of title."""
    lines = text.split("\n")
    for i, line in enumerate(lines[:-1][:10]):
        fields = list(filter(None, re.split("[,;\t]", line)))
        header = len(fields) > 1 and any(map(_topic_of, fields)) and not re.search("[:=]", line)
        # Further down, a heading such as "decisions, minimum risk" must not pass for one.
        if header and (
            not i or len(fields) == len(re.split("[;\t]" if ";" in line else "[,\t]", lines[i + 1]))
        ):
            return "\n".join(lines[i:])
    return None


def _topic_of(heading: str) -> Topic | None:
    found = (topic for topic, words in _TOPICS.items() if re.search(words, heading.strip(), re.I))
    return next(found, None)


def _sections(text: str) -> list[tuple[str, str]]:
    """Each heading, and the text up to the next one."""
    sections: list[tuple[str, list[str]]] = [("", [])]
    for line in text.splitlines():
        if not _COLUMNS.search(line) and (match := re.match(r"([^:=\[]+)[:=](.*)", line)):
            sections.append((match[1].strip("# \t"), [match[2]]))
        elif _topic_of(line) and not re.search(r"\d", line):
            sections.append((line.strip("# \t"), []))
        elif not line.lstrip().startswith("#"):
            sections[-1][1].append(line)
    return [(heading, "\n".join(lines)) for heading, lines in sections]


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


def _headed_columns(name: str, source: TableSource, topic: Topic | None) -> list[Answer]:
    columns = _columns(source, header=True)
    answers = [Answer(name, tuple(columns[c]), _topic_of(c), c) for c in columns if _topic_of(c)]
    # Beside decisions or posteriors, a column named w or threshold is a feature.
    by_row = [answer for answer in answers if answer.topic in ("decisions", "posteriors")]
    return [answer for answer in by_row or answers if topic in (None, answer.topic)]


def _bare_table(path: Path, topic: Topic | None) -> Answer:
    columns = _columns(path, header=False).values()
    cells = tuple(cell for row in zip(*columns, strict=True) for cell in row)
    top, below = cells[: len(columns)], cells[len(columns) :]
    return Answer(str(path), below if _is_header(top, below) else cells, topic)
