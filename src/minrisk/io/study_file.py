"""The keys of a study file, and errors that name the one at fault."""

import re
import tomllib
from functools import reduce
from typing import Any, Literal, get_args

import msgspec
from msgspec import Struct

from minrisk.files import PathLike, read_bytes
from minrisk.io.tables.chunks import decode
from minrisk.language import Language
from minrisk.messages import InputError, Message, errors_at, listed, one_of, suggestion

VERSION = 1

Numbers = float | list[float | list[float]]
Name = str | int
Cost = float | str
ReportKind = Literal["lab", "decision"]
CodeLanguage = Literal["python", "matlab"]
QuestionName = Literal[
    "posteriors",
    "error-decisions",
    "error-boundaries",
    "error-rate",
    "conditional-risks",
    "risk-decisions",
    "risk-boundaries",
    "bayes-risk",
    "direction",
    "threshold",
]


class _Keys(Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class GaussianKeys(_Keys):
    mean: Numbers
    var: Numbers | None = None
    sd: Numbers | None = None
    cov: Numbers | None = None


class LossKeys(_Keys):
    positive: Name | None = None
    miss: Cost | None = None
    false_alarm: Cost | None = None
    decide: dict[str, dict[str, Cost] | Cost] | None = None
    file: str | None = None
    reject: Cost | None = None


class FisherKeys(_Keys):
    threshold: Literal["bayes", "midpoint", "weighted", "gaussian"] = "bayes"
    pca: int | float | None = None


class ReadingKeys(_Keys, kw_only=True):
    label: Name | None = None
    ignore: Name | list[Name] = []
    features: Name | list[Name] = []
    map: dict[str, Name] = {}
    case: Literal["fold", "keep"] | None = None
    sheet: Name | None = None
    header: bool | None = None
    transpose: bool | None = None
    missing: str | int | float | list[str | int | float] = []
    decimal: str | None = None
    encoding: str | None = None


class PartKeys(ReadingKeys):
    title: str | None = None
    gaussians: dict[str, GaussianKeys] | None = None
    likelihoods: dict[str, Numbers] | None = None
    data: str | list[str] | None = None
    test: str | list[str] | None = None
    rows: str | list[float | list[float]] | None = None
    categorical: Name | list[Name] = []
    group: Name | None = None
    time: Name | None = None
    density: str | list[str] | None = None
    options: dict[str, Any] = {}
    subsets: list[list[Name]] = []
    folds: int | None = None
    test_share: float | None = None
    repeats: int | None = None
    seed: int = 0
    priors: str | dict[str, float] | list[str | dict[str, float]] | None = None
    loss: LossKeys | list[LossKeys] = []
    positive: Name | None = None
    fisher: bool | FisherKeys | None = None
    false_alarm_rate: float | None = None
    minimax: bool = False
    volume: int | None = None
    currency: str | None = None
    capacity: dict[str, int | float | str] = {}
    explain: bool = False
    working: bool = False
    questions: list[QuestionName] | None = None


class EstimateKeys(ReadingKeys):
    data: str | list[str]
    title: str | None = None
    of_class: Name | None = None
    method: str | list[str] | None = None
    values: Numbers | None = None
    bandwidth: Numbers | None = None
    window: str | None = None
    neighbours: int | list[int] | None = None
    prior_mean: Numbers | None = None
    prior_var: Numbers | None = None
    var: Numbers | None = None


class DrawKeys(_Keys):
    file: str
    gaussians: dict[str, GaussianKeys] | None = None
    model: str | None = None
    count: int = 100
    per_class: bool = False
    priors: str | dict[str, float] | None = None
    seed: int = 0


class CoverKeys(_Keys):
    course: str = ""
    name: str = ""
    student_id: Name = ""
    group: Name = ""
    teacher: str = ""
    date: Any = ""


class StudyKeys(_Keys):
    version: int
    part: PartKeys | list[PartKeys] = []
    title: str | None = None
    kind: ReportKind = "lab"
    language: Language | None = None
    cover: CoverKeys = msgspec.field(default_factory=CoverKeys)
    code: CodeLanguage = "python"
    diagnostics: bool = False
    estimate: EstimateKeys | list[EstimateKeys] = []
    draw: DrawKeys | list[DrawKeys] = []


_OWNERS: dict[str, type[Struct]] = {
    "gaussians": GaussianKeys,
    "loss": LossKeys,
    "fisher": FisherKeys,
    "part": PartKeys,
    "estimate": EstimateKeys,
    "draw": DrawKeys,
    "cover": CoverKeys,
    "": StudyKeys,
}
_CHOICES = {
    "kind": ("lab", "decision"),
    "language": ("en", "zh"),
    "code": get_args(CodeLanguage),
    "case": ("fold", "keep"),
    "questions": get_args(QuestionName),
    "threshold": ("bayes", "midpoint", "weighted", "gaussian"),
}
_TYPES = {
    "str": Message("text in quotes"),
    "float": Message("a number"),
    "int": Message("a whole number"),
    "bool": Message("true or false"),
    "array": Message("a list"),
    "object": Message("a table"),
}


def parse_study(text: str, source: str) -> StudyKeys:
    """The keys of a study file's text."""
    try:
        content = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            "{source} is not valid TOML: {error}.",
            "Use plain ASCII punctuation, put quotes around Chinese keys, and write Windows "
            "paths in single quotes or with /.",
            source=source,
            error=error,
        ) from None
    version = content.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            "{source} has version {version}, from a newer minrisk; this one reads up to "
            "version {known}.",
            "Upgrade minrisk.",
            source=source,
            version=version,
            known=VERSION,
        )
    if isinstance(version, int) and version < 1:
        raise InputError(
            "{source} has version {version}.",
            "Write version = {known}.",
            source=source,
            version=version,
            known=VERSION,
        )
    try:
        return msgspec.convert(content, StudyKeys)
    except msgspec.ValidationError as error:
        with errors_at(source):
            raise _explained(str(error)) from None


def _explained(message: str) -> InputError:
    """msgspec reports in text alone, so its words are read here for the key at fault."""
    problem, _, path = message.partition(" - at `$.")
    path = re.sub(r"\[(\d+)\]", lambda m: f" {int(m[1]) + 1}", path.rstrip("`")).replace(
        "[...]", ""
    )
    key = re.split(r"[ .]", path.rpartition(".")[2])[0]
    place = Message("in {path}", path=path) if path else Message("at the top")
    if unknown := re.search(r"unknown field `(.*)`", problem):
        known = _OWNERS[key].__struct_fields__
        fix = suggestion(unknown[1], known) or Message(
            "The keys are {keys}.", keys=listed(known, 30)
        )
        if key in ("", "cover") and unknown[1] in PartKeys.__struct_fields__:
            fix = Message("Put it under a line [[part]].")
        elif key and unknown[1] in StudyKeys.__struct_fields__:
            fix = Message("Put it at the top of the file, above every line in brackets.")
        return InputError(
            "unknown key {key!r} {place}.", fix.template, key=unknown[1], place=place, **fix.values
        )
    if absent := re.search(r"missing required field `(.*)`", problem):
        return InputError(
            "the key {key!r} is missing {place}.",
            "'minrisk init' writes an example.",
            key=absent[1],
            place=place,
        )
    if value := re.search(r"Invalid enum value '(.*)'", problem):
        one_of(value[1], _CHOICES[key], Message("{name}", name=path))
    wanted = re.search(r"Expected `(.*?)`", problem)
    kinds = [_TYPES[name] for name in (wanted[1].split(" | ") if wanted else []) if name in _TYPES]
    either = reduce(
        lambda a, b: Message("{a} or {b}", a=a, b=b), kinds or [Message("another value")]
    )
    return InputError(
        "{path} has the wrong type.", "It must be {wanted}.", path=path, wanted=either
    )


def read_study_keys(path: PathLike) -> StudyKeys:
    """The keys of a study file."""
    return parse_study(decode(read_bytes(path), str(path)), str(path))


def no_part(source: object) -> InputError:
    """The error for a study that holds no problem to solve."""
    return InputError("{source} has no part.", "Add one under a line [[part]].", source=source)
