"""Statements in either language. Only what the two spell differently is written twice."""

import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import numpy as np

from minrisk.export.matlab import matlab_string, unclashed
from minrisk.language import text_width

INDENT = "    "
# A page of Word or PDF holds about 94 columns of the listing.
WIDTH = 92
_CHINESE = re.compile("[\u4e00-\u9fff]")
_ROOM = 80
# Naming a font that is absent would print a warning for every label.
_CHINESE_FONTS = """\
chinese = {'Microsoft YaHei', 'SimHei', 'PingFang SC', 'Hiragino Sans GB',
           'Noto Sans CJK SC', 'Noto Sans CJK JP', 'WenQuanYi Zen Hei'}
installed = {font.name for font in fontManager.ttflist}
plt.rcParams['font.family'] = ['DejaVu Sans', *sorted(chinese & installed)]"""


def number(value: float) -> str:
    """The shortest digits that give this very value."""
    return repr(float(value)).removesuffix(".0")


def _packed(items: Iterable[str]) -> list[str]:
    """As many items on each line as there is room for."""
    lines: list[str] = []
    for item in items:
        if lines and text_width(lines[-1] + item) < _ROOM:
            lines[-1] += f" {item}"
        else:
            lines.append(item)
    return lines


class Script(ABC):
    """The `lines` of one function. Users' text may enter only through `text`."""

    suffix: ClassVar[str]
    first: ClassVar[int]
    """The number of the first class, row or column."""
    remark: ClassVar[str]
    end: ClassVar[str]
    continued: ClassVar[str]
    braces: ClassVar[str]
    exp: ClassVar[str]
    say: ClassVar[str]
    literal: ClassVar[str]
    """The pattern of a string literal."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    @abstractmethod
    def text(self, value: str) -> str:
        """A string literal."""

    @abstractmethod
    def vector(self, values: Any) -> str:
        """A row of numbers."""

    @abstractmethod
    def matrix(self, values: Any) -> str:
        """A table of numbers."""

    @abstractmethod
    def codes(self, values: Any) -> str:
        """The class of each row, given from 0."""

    @abstractmethod
    def columns(self, name: str, positions: Sequence[int]) -> str:
        """Some columns of a table, given from 0."""

    @abstractmethod
    def transposed(self, name: str) -> str:
        """A table, with its columns as rows."""

    @abstractmethod
    def handle(self, function: str) -> str:
        """A subroutine, as an argument."""

    @abstractmethod
    def unnamed(self, arguments: str, expression: str) -> str:
        """An expression, as a function of `arguments`."""

    @abstractmethod
    def function(self, name: str, purpose: str, body: Sequence[str]) -> str:
        """The definition of a function with no arguments."""

    @abstractmethod
    def program(self, name: str, about: str, calls: list[str], functions: list[str]) -> str:
        """A whole file, which runs `calls`."""

    def listed(self, items: Iterable[str]) -> str:
        """A list of anything."""
        return self._enclosed(self.braces[0], list(items), ",", self.braces[1])

    def texts(self, values: Iterable[str]) -> str:
        """A list of string literals."""
        return self.listed(map(self.text, values))

    def _enclosed(self, opening: str, items: list[str], separator: str, closing: str) -> str:
        if len(line := f"{opening}{f'{separator} '.join(items)}{closing}") <= _ROOM - 12:
            return line
        lines = _packed([*(item + separator for item in items[:-1]), items[-1]])
        # In MATLAB a line break would start a new row, unless one starts there anyway.
        joint = "\n" if separator == ";" else f"{self.continued}\n"
        return joint.join([opening, *(textwrap.indent(line, INDENT) for line in lines), closing])

    def comment(self, text: str) -> list[str]:
        """The lines of a comment."""
        lines = [""]
        for word in re.findall(r"[!-~]+\W?|\S[，。；：、）]?| ", text):
            if text_width(lines[-1] + word.rstrip()) > _ROOM:
                lines.append("")
            lines[-1] += word
        return [f"{self.remark} {line.strip()}" for line in lines]

    def fitted(self, code: str) -> str:
        """The code with no line wider than a page, unless one string literal is."""
        return "\n".join(piece for line in code.split("\n") for piece in self._folded(line))

    def _folded(self, line: str, *, continuing: bool = False) -> list[str]:
        """Move a comment above its statement, or else break after a comma or a bracket."""
        if text_width(line) <= WIDTH:
            return [line]
        margin = line[: len(line) - len(line.lstrip())]
        bare = re.sub(self.literal, lambda match: "_" * len(match[0]), line)
        if (at := bare.find(self.remark)) >= 0:
            comment = [margin + text for text in self.comment(line[at + 1 :].strip())]
            return comment + (self._folded(line[:at].rstrip()) if line[:at].strip() else [])
        # Python allows no break among a lambda's arguments.
        bare = re.sub(r"lambda [^:]*|@\([^)]*", lambda match: "_" * len(match[0]), bare)
        breaks = [match.end() for match in re.finditer(r"[,;](?= )|\((?!\))", bare)]
        fitting = [at for at in breaks if text_width(line[:at] + self.continued) <= WIDTH]
        if not fitting:
            return [line]
        # The outermost break reads best, if the rest then fits.
        rests = {at: f"{margin}{INDENT * (not continuing)}{line[at:].lstrip()}" for at in fitting}
        last = [at for at in fitting if text_width(rests[at]) <= WIDTH] or fitting[-1:]
        at = min(reversed(last), key=lambda at: bare[:at].count("(") - bare[:at].count(")"))
        rest = self._folded(rests[at], continuing=True)
        return [line[:at] + self.continued, *rest]

    def step(self, comment: str) -> None:
        """Start a paragraph of statements."""
        self.lines += ["", *self.comment(comment)]

    def let(self, name: str, expression: str, comment: str = "") -> None:
        """Assign a value."""
        beside = f"  {self.remark} {comment}" if comment else ""
        self.lines.append(f"{name} = {expression}{self.end}{beside}")

    def call(self, function: str, *arguments: str) -> None:
        """Call a subroutine for its effect."""
        self.lines.append(f"{function}({', '.join(arguments)}){self.end}")

    def show(self, heading: str, expression: str) -> None:
        """Print numbers."""
        self.call("show", self.text(heading), expression)


class Python(Script):
    suffix, first, remark, end, continued, braces = "py", 0, "#", "", "", "[]"
    exp, say = "np.exp", "print"
    literal = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""

    def text(self, value: str) -> str:
        return repr(value)

    def vector(self, values: Any) -> str:
        return self._enclosed("np.array([", list(map(number, values)), ",", "])")

    def matrix(self, values: Any) -> str:
        if values.shape[1] == 1 < len(values):
            return f"{self.vector(values[:, 0])}.reshape(-1, 1)"
        rows = [f"[{', '.join(map(number, row))}]" for row in values]
        return self._enclosed("np.array([", rows, ",", "])")

    def codes(self, values: Any) -> str:
        return self.vector(values)

    def columns(self, name: str, positions: Sequence[int]) -> str:
        return f"{name}[:, {list(positions)}]"

    def transposed(self, name: str) -> str:
        return f"{name}.T"

    def handle(self, function: str) -> str:
        return function

    def unnamed(self, arguments: str, expression: str) -> str:
        return f"lambda {arguments}: {expression}"

    def function(self, name: str, purpose: str, body: Sequence[str]) -> str:
        inside = "\n".join([*self.comment(purpose), *body])
        return f"def {name}():\n{textwrap.indent(inside, INDENT)}"

    def program(self, name: str, about: str, calls: list[str], functions: list[str]) -> str:
        code, setup = "\n\n\n".join(functions), []
        imports = ["import math"] * ("math." in code)
        imports += ["from types import SimpleNamespace"] * ("SimpleNamespace" in code)
        imports += ["", "import matplotlib.pyplot as plt", "import numpy as np"]
        if _CHINESE.search(code):
            imports.append("from matplotlib.font_manager import fontManager")
            setup.append(_CHINESE_FONTS)
        if "$" in code:
            setup.append("plt.rcParams['text.parse_math'] = False")
        head = "\n".join([*self.comment(about), "", "\n".join(imports).lstrip()])
        run = textwrap.indent("\n".join([*setup, *calls, "plt.show()"]), INDENT)
        return f"{head}\n\n\n{code}\n\n\nif __name__ == '__main__':\n{run}\n"


class Matlab(Script):
    suffix, first, remark, end, continued, braces = "m", 1, "%", ";", " ...", "{}"
    exp, say = "exp", "disp"
    literal = r"(?<![\w)\]}.'])'(?:''|[^'])*'"  # After a value, the mark transposes.

    def text(self, value: str) -> str:
        return matlab_string(value)

    def vector(self, values: Any) -> str:
        if len(values) == 1:
            return number(values[0])
        return self._enclosed("[", list(map(number, values)), ",", "]")

    def matrix(self, values: Any) -> str:
        if values.size == 1:
            return number(values.item())
        return self._enclosed("[", [", ".join(map(number, row)) for row in values], ";", "]")

    def codes(self, values: Any) -> str:
        return f"{self.vector(np.asarray(values, dtype=int) + 1)}'"

    def columns(self, name: str, positions: Sequence[int]) -> str:
        return f"{name}(:, {[j + 1 for j in positions]})"

    def transposed(self, name: str) -> str:
        return f"{name}'"

    def handle(self, function: str) -> str:
        return f"@{function}"

    def unnamed(self, arguments: str, expression: str) -> str:
        return f"@({arguments}) {expression}"

    def function(self, name: str, purpose: str, body: Sequence[str]) -> str:
        inside = "\n".join([*self.comment(purpose), *body])
        return f"function {name}()\n{textwrap.indent(inside, INDENT)}\nend"

    def program(self, name: str, about: str, calls: list[str], functions: list[str]) -> str:
        # A script's local functions come last in MATLAB and first in Octave. Both accept a file
        # that holds functions alone.
        main = self.function(name, about, [call + self.end for call in calls])
        return unclashed(name, "\n\n".join([main, *functions]) + "\n")
