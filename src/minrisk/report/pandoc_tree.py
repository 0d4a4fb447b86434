"""A document as pandoc's JSON tree. No markup is parsed, so users' text stays text."""

import re
from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from minrisk.language import text_width, tr
from minrisk.report.blocks import (
    Blank,
    Block,
    Citation,
    Code,
    Document,
    Formula,
    Heading,
    Items,
    Lesson,
    PageBreak,
    Paragraph,
    Picture,
    Table,
    typeset_numbers,
)

Node = dict[str, Any]

_PLAIN: list[Any] = ["", [], []]
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
_MINUS = re.compile(r"(?<![\w.-])-(?=[\d∞])")
# Latin characters of a table's font that fit between Word's margins.
_LINE = 82
_PAGE_BREAKS = {
    "docx": ["openxml", '<w:p><w:r><w:br w:type="page"/></w:r></w:p>'],
    "html": ["html", '<div style="break-after: page"></div>'],
    "typst": ["typst", "#pagebreak(weak: true)"],
}


def _node(kind: str, content: Any = None) -> Node:
    return {"t": kind} if content is None else {"t": kind, "c": content}


def _words(text: str) -> list[Node]:
    text = _MINUS.sub("−", _CONTROL.sub("", text)).replace(" = ", "\u00a0=\u00a0")
    pieces = re.split(r"([ \t\n]+)", text)
    return [
        _node("Space") if i % 2 else _node("Str", piece) for i, piece in enumerate(pieces) if piece
    ]


def _styled(style: str, *blocks: Node) -> Node:
    """A Word paragraph style, a CSS class, and for typst a label."""
    name = style.lower().replace(" ", "-")
    return _node("Div", [["", [name], [["custom-style", style]]], list(blocks)])


def _shares(rows: list[list[str]]) -> list[float]:
    """Each column's share of the line. Only cells of several words give way."""
    columns = list(zip(*rows, strict=True))
    wanted = [4 + max(map(text_width, column)) for column in columns]
    words = (re.split("[ 、]", " ".join(column)) for column in columns)
    needed = [3 + min(20, max(map(text_width, column))) for column in words]
    slack = max(0, min(1, (_LINE - sum(needed)) / (sum(wanted) - sum(needed))))
    widths = [need + slack * (want - need) for need, want in zip(needed, wanted, strict=True)]
    total = min(1, max(0.6, sum(widths) / _LINE))
    return [total * width / sum(widths) for width in widths]


class Tree:
    """Builds the tree for one format, and writes the images that it names into `folder`."""

    def __init__(self, target: str, folder: Path) -> None:
        self.target, self.folder = target, folder
        self.counts: Counter[str] = Counter()
        self.sections = [0, 0, 0]
        self.coming: deque[Picture | Table] = deque()

    def of(self, document: Document) -> Node:
        """The whole document."""
        meta = {
            "title": _node("MetaInlines", _words(document.title)),
            "lang": _node("MetaString", "zh-CN" if document.lang == "zh" else "en-GB"),
            "chinese": _node("MetaBool", document.lang == "zh"),
        }
        fields = [tr("{name}: {value}", name=name, value=value) for name, value in document.cover]
        lines = ("\u2003\u2003".join(fields[i : i + 3]) for i in range(0, len(fields), 3))
        blocks = [node for line in lines for node in self._centred("Cover", line)]
        self.coming.extend(block for block in document.blocks if isinstance(block, Picture | Table))
        with typeset_numbers():
            blocks += [node for block in document.blocks for node in self._block(block)]
        return {"pandoc-api-version": [1, 23], "meta": meta, "blocks": blocks}

    def _centred(self, style: str, text: str) -> list[Node]:
        return self._wrapped(style, _node("Para", _words(text)))

    def _wrapped(self, style: str, block: Node) -> list[Node]:
        if self.target != "typst":
            return [_styled(style, block)]
        call = style.lower().replace(" ", "-")
        return [_node("RawBlock", ["typst", f"#{call}["]), block, _node("RawBlock", ["typst", "]"])]

    def _inlines(self, paragraph: Paragraph) -> list[Node]:
        nodes = []
        for span in paragraph.spans:
            match span:
                case Formula():
                    nodes.append(_math(span, "InlineMath"))
                case Lesson(inner):
                    nodes += self._inlines(inner)
                case Citation():
                    nodes += self._label(self.coming[0], cited=True)
                case str():
                    nodes += _words(span)
        return nodes

    def _block(self, block: Block) -> Iterator[Node]:
        match block:
            case Heading(text, level):
                self.sections[level - 1 :] = [self.sections[level - 1] + 1, *[0] * (3 - level)]
                number = ".".join(map(str, self.sections[:level]))
                yield _node("Header", [level, _PLAIN, _words(f"{number}\u2002{text}")])
            case Paragraph():
                yield _node("Para", self._inlines(block))
            case Formula():
                formula = _node("Para", [_math(block, "DisplayMath")])
                yield _styled("Equation", formula) if self.target == "docx" else formula
            case Items(items):
                style = [1, _node("Decimal"), _node("TwoParens")]
                yield _node(
                    "OrderedList", [style, [[_node("Para", self._inlines(p))] for p in items]]
                )
            case Code(text, language):
                yield _node("CodeBlock", [["", [language], []], text])
            case PageBreak():
                yield _node("RawBlock", _PAGE_BREAKS[self.target])
            case Blank(prompt):
                yield from self._centred("Own Words", prompt)
            case Picture():
                yield self._figure(block)
            case Table():
                yield self._table(block)
                if block.note:
                    yield from self._centred("Table Note", block.note)

    def _label(self, exhibit: Picture | Table, *, cited: bool = False) -> list[Node]:
        """Such as "Table 3", for the next exhibit."""
        kind, name = (
            ("Table", tr("Table")) if isinstance(exhibit, Table) else ("Figure", tr("Figure"))
        )
        number, word = self.counts[kind] + 1, _node("Str", f"{name}\u00a0")
        if self.target != "docx":
            return [word, _node("Str", str(number))]
        # Fields, so that Word renumbers captions and citations when the student adds one.
        mark, place = f"_Ref{kind}{number}", 100_000 + self.counts.total()
        code = f"REF {mark} \\h \\* MERGEFORMAT" if cited else f"SEQ {kind} \\* ARABIC"
        field = f'<w:fldSimple w:instr=" {code} "><w:r><w:t>{number}</w:t></w:r></w:fldSimple>'
        if not cited:
            start = f'<w:bookmarkStart w:id="{place}" w:name="{mark}"/>'
            field = f'{start}{field}<w:bookmarkEnd w:id="{place}"/>'
        return [word, _node("RawInline", ["openxml", field])]

    def _caption(self) -> list[Any]:
        """The caption of the next exhibit, which is thereby passed."""
        exhibit = self.coming.popleft()
        label = self._label(exhibit)
        self.counts["Table" if isinstance(exhibit, Table) else "Figure"] += 1
        return [None, [_node("Plain", [*label, *_words(f"\u2002{exhibit.caption}")])]]

    def _figure(self, picture: Picture) -> Node:
        caption = self._caption()
        file = f"figure-{self.counts['Figure']}.png"
        (self.folder / file).write_bytes(picture.png)
        image = _node("Image", [["", [], [["width", "13cm"]]], _words(picture.caption), [file, ""]])
        return _node("Figure", [_PLAIN, caption, [_node("Plain", [image])]])

    def _table(self, table: Table) -> Node:
        def row(cells: list[str]) -> list[Any]:
            plain = ([_node("Plain", _words(cell))] for cell in cells)
            return [_PLAIN, [[_PLAIN, _node("AlignDefault"), 1, 1, content] for content in plain]]

        header, body = list(table.header), table.texts()
        # Browsers and typst fit the columns to their text; Word must be told.
        widths = (
            [_node("ColWidth", share) for share in _shares([header, *body])]
            if self.target == "docx"
            else [_node("ColWidthDefault")] * len(header)
        )
        columns = [[_node("AlignCenter"), width] for width in widths]
        caption = self._caption()
        rows = [[_PLAIN, 0, [], list(map(row, body))]]
        return _node(
            "Table", [_PLAIN, caption, columns, [_PLAIN, [row(header)]], rows, [_PLAIN, []]]
        )


def _math(formula: Formula, kind: str) -> Node:
    return _node("Math", [_node(kind), _CONTROL.sub("", formula.latex)])
