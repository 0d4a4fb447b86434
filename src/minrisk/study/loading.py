"""Load a study: its keys, and the data that they name."""

import inspect
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import fields, replace
from pathlib import PurePath
from typing import Any, cast

import msgspec

from minrisk.decision.likelihoods import Likelihoods
from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.decision.policy import positive_index
from minrisk.densities.gaussian import Gaussian
from minrisk.evaluation.validation import Splitting
from minrisk.files import PathLike
from minrisk.inputs.labels import Label, Priors
from minrisk.inputs.matrix import Encoded
from minrisk.inputs.values import number, refuse_beside, whole
from minrisk.io.model_file import load
from minrisk.io.study_file import (
    DrawKeys,
    EstimateKeys,
    FisherKeys,
    GaussianKeys,
    LossKeys,
    PartKeys,
    StudyKeys,
    no_part,
)
from minrisk.io.tables.datasets import read_training
from minrisk.io.tables.labelled import for_other_files, selection_of
from minrisk.io.tables.queries import read_queries, read_test
from minrisk.io.tables.reader import MemoryFile, TableSource
from minrisk.io.tables.roles import ColumnSelection
from minrisk.language import tr
from minrisk.messages import InputError, Message, errors_at, one_of, setting
from minrisk.methods.base import Learner
from minrisk.methods.fisher import FisherMethod
from minrisk.methods.option_lists import each_setting
from minrisk.methods.registry import DENSITIES, default_density, methods_named, options_of
from minrisk.study.costs import Costs
from minrisk.study.draws import Draw, drawn_rows, rounded
from minrisk.study.estimates import DensitySummary, estimate
from minrisk.study.limits import Limits
from minrisk.study.problem import Origin, Problem, Study, TrainedLearner

Locate = Callable[[str], TableSource]

_SPLIT_KEYS = tuple(field.name for field in fields(Splitting))
_DATA_KEYS = ("density", "options", "subsets", "fisher", "group", "time", "capacity", *_SPLIT_KEYS)
_READER_KEYS = tuple(inspect.signature(selection_of).parameters)
_MODEL_KEYS = ("rows", "test", "false_alarm_rate", "minimax", "explain")


def _as_key(name: str, value: str) -> str:
    literal = value.lower() in ("true", "false") or value.isdecimal()
    return f"{name} = {value.lower() if literal else repr(value)}" if value else name


def load_study(
    keys: StudyKeys, locate: Locate, source: str | None = None, *, textbook: bool = True
) -> Study:
    """Load what `keys` describe; `locate` turns a file's name into something to read.

    With `textbook`, a part that names no density gets "qda" even if it has costs.
    """

    def loaded(tables: Any, name: str, load: Callable[[Any, int], Any]) -> list[Any]:
        found = []
        for ordinal, table in enumerate(each(tables), start=1):
            where = Message("{source}, {key} {number}", source=source, key=name, number=ordinal)
            if name == "part":
                where = Message("{source}, part {number}", source=source, number=ordinal)
            with errors_at(where, _as_key) if source else nullcontext():
                found.append(load(table, ordinal))
        return found

    draws = loaded(keys.draw, "draw", lambda table, _: _draw(table, locate))
    drawn = {PurePath(draw.file): MemoryFile(draw.file, draw.content) for draw in draws}
    if len(drawn) < len(draws):
        raise InputError("{source} draws one file twice.", "Rename one `file`.", source=source)

    def find(name: str) -> TableSource:
        return drawn.get(PurePath(name)) or locate(name)

    parts = loaded(keys.part, "part", lambda table, i: _part(table, find, i, textbook))
    estimates = loaded(keys.estimate, "estimate", lambda table, _: _estimate(table, find))
    if not (parts or estimates):
        raise no_part(source)
    cover = {key: str(value) for key, value in msgspec.structs.asdict(keys.cover).items()}
    about = keys.title, keys.kind, keys.language, cover, keys.code, keys.diagnostics
    return Study(parts, *about, estimates, draws)


def named_files(keys: StudyKeys) -> list[str]:
    """Every file that a study reads."""
    parts: list[PartKeys] = each(keys.part)
    named = [
        v
        for p in parts
        for v in (*each(p.data), *each(p.test), p.rows, *(x.file for x in each(p.loss)))
    ]
    named += [v for table in each(keys.estimate) for v in each(table.data)]
    named += [table.model for table in each(keys.draw)]
    return [value for value in named if isinstance(value, str) and not _is_pasted(value)]


def each(value: Any) -> list[Any]:
    """A key that takes one value or several, as a list."""
    return value if isinstance(value, list) else [] if value is None else [value]


def _is_pasted(text: str) -> bool:
    numbers_only = not text.strip("0123456789+-−.eE ,;，；[]")
    return "\n" in text or (numbers_only and text != "-") or text.rstrip("; ").endswith("]")


def _sources(value: Any, key: str, locate: Locate) -> list[TableSource]:
    for text in each(value):
        # In double quotes, TOML reads the \n of "data\new.csv" as a line break.
        if re.fullmatch(r"[^,]*[\x00-\x1f].*\.(csv|txt|xlsx?|mat)", text, re.I):
            raise InputError(
                "{key} = {text!r} has a backslash.", "Write the path with /.", key=key, text=text
            )
        if not text.strip():
            raise InputError("The key {key} is empty.", "Name a file, or paste rows.", key=key)
    return [
        MemoryFile(key, text.encode()) if _is_pasted(text) else locate(text) for text in each(value)
    ]


def _origin(value: Any, keywords: dict[str, Any]) -> Origin:
    files = [text for text in each(value) if isinstance(text, str) and not _is_pasted(text)]
    return Origin(tuple(files), keywords)


def _refuse_idle(given: dict[str, Any]) -> None:
    """Refuse keys that would have no effect."""
    if sum(key in given for key in ("gaussians", "likelihoods", "data")) != 1:
        raise InputError(
            "A part needs one source of scores.",
            "Give exactly one of the keys gaussians, likelihoods and data.",
        )
    if "explain" in given and "rows" not in given:
        raise InputError("`explain` needs rows to decide.", "Give `rows`, or remove it.")
    reads = isinstance(given.get("rows"), str) or "test" in given
    for key in () if "data" in given else given:
        if key in _DATA_KEYS:
            raise InputError(
                "The key {key} needs labelled rows.", "Give data, or remove it.", key=key
            )
        if key in _MODEL_KEYS and "likelihoods" in given:
            raise InputError(
                "The key {key} needs densities, not likelihoods.", "Remove it.", key=key
            )
        if key in _READER_KEYS and not reads:
            raise InputError(
                "The key {key} says how to read a file, and none is named.", "Remove it.", key=key
            )


def _part(keys: PartKeys, locate: Locate, ordinal: int, textbook: bool) -> Problem:
    given = msgspec.to_builtins(keys)
    _refuse_idle(given)
    priors: list[Priors] = each(keys.priors) or [None]
    for word in (value for value in priors if isinstance(value, str)):
        one_of(word, ["equal"], Message("`priors` given as text"))
    title = keys.title or tr("Part {number}", number=ordinal)
    reader = {key: given[key] for key in _READER_KEYS if key in given}
    amounts = [name for loss in each(keys.loss) for name in _cost_columns(loss)]
    if amounts and (isinstance(keys.rows, list) or keys.likelihoods):
        raise InputError(
            "A cost is the column {name!r}, which a list of numbers lacks.",
            "Give the rows as a file or as pasted text, with that column.",
            name=amounts[0],
        )
    selection = replace(selection_of(**reader), amounts=amounts)
    if keys.likelihoods is not None:
        known = Likelihoods(keys.likelihoods, priors[0])
        part = Problem(title, known.model, rows=Encoded(known.values, known.model.schema))
    elif keys.gaussians is not None:
        part = Problem(title, BayesModel(_gaussians(keys.gaussians), priors[0]))
    else:
        part = _fitted(keys, title, locate, selection, priors[0], textbook)
    if keys.positive is not None:
        positive_index(part.model.classes, keys.positive)
    if keys.false_alarm_rate is not None:
        number(keys.false_alarm_rate, "false_alarm_rate", 0, 1, ends=False)
    if keys.volume is not None:
        whole(keys.volume, "volume", 1)
    for other in priors[1:]:
        part.model.with_priors(other)  # Refused now, not after the slow steps.
    codes = for_other_files(reader) if keys.data else reader
    part = _with_rows(part, keys, locate, replace(selection_of(**codes), amounts=amounts))
    return replace(
        part,
        priors=priors,
        losses=part.losses
        or [_loss(loss, part.model.classes, keys, locate) for loss in each(keys.loss)],
        named_positive=keys.positive,
        false_alarm_rate=keys.false_alarm_rate,
        minimax=keys.minimax,
        volume=keys.volume,
        currency=keys.currency,
        limits=_limits(keys, part) if keys.capacity else None,
        explain=keys.explain,
        working=keys.working,
        splitting=Splitting(**{key: given[key] for key in _SPLIT_KEYS if key in given}),
        questions=keys.questions,
        origins={
            "data": _origin(keys.data, reader),
            "rows": _origin(keys.rows, codes),
            "test": _origin(keys.test, codes),
        },
    )


def _gaussians(keys: Mapping[str, GaussianKeys]) -> dict[Label, Gaussian]:
    densities = {}
    for label, parameters in keys.items():
        with errors_at(f"gaussians.{label}", _as_key):
            densities[label] = Gaussian(**msgspec.structs.asdict(parameters))
    return densities


def _draw(keys: DrawKeys, locate: Locate) -> Draw:
    if bool(keys.gaussians) == bool(keys.model):
        raise InputError("Drawing rows needs one model.", "Give either `gaussians` or `model`.")
    if not keys.file.lower().endswith(".csv"):
        raise InputError("A study draws rows into a CSV file.", "End `file` with .csv.")
    gaussians = _gaussians(keys.gaussians or {})
    source = load(cast(PathLike, locate(keys.model))) if keys.model else gaussians
    rows = rounded(drawn_rows(source, keys.count, keys.per_class, keys.priors, keys.seed))
    labels = [*gaussians] * len(rows) if len(gaussians) == 1 else rows[:, -1].to_list()
    counts, content = dict(sorted(Counter(labels).items())), rows.write_csv().encode()
    return Draw(keys.file, len(rows), keys.seed, counts, keys.model, gaussians, content)


def _estimate(keys: EstimateKeys, locate: Locate) -> DensitySummary:
    given = msgspec.to_builtins(keys)
    return estimate(_data(given.pop("data"), locate), **given)


def _data(value: Any, locate: Locate) -> list[TableSource]:
    if not value:
        raise InputError("The key data is empty.", "Name a file, or paste rows.")
    return _sources(value, "data", locate)


def _limits(keys: PartKeys, part: Problem) -> Limits:
    others = each(keys.priors)[1:] or keys.minimax or keys.false_alarm_rate
    if len(part.losses) != 1 or others:
        raise InputError(
            "`capacity` needs exactly one loss, and no other priors or rules to compare.",
            "Give a loss, and put each comparison in a part of its own.",
        )
    refuse_beside(setting("capacity"), test_share=keys.test_share, repeats=keys.repeats)
    items = keys.volume if part.rows is None else len(part.rows)
    return Limits.of(keys.capacity, part.losses[0].actions, items)


def _cost_columns(keys: LossKeys) -> list[str]:
    table = Loss(decide=keys.decide) if keys.decide else None
    costs = Costs(table, None, keys.miss, keys.false_alarm, keys.reject)
    return list(costs.reading(selection_of()).amounts)


def _fitted(
    keys: PartKeys,
    title: str,
    locate: Locate,
    selection: ColumnSelection,
    priors: Priors,
    textbook: bool,
) -> Problem:
    for name in keys.options:
        one_of(name, options_of(DENSITIES), Message("A key of `options`"))
    data = read_training(_data(keys.data, locate), selection)
    sample = data.sample
    losses = [_loss(loss, sample.classes, keys, locate) for loss in each(keys.loss)]
    # The rules that need no priors are worked out from class densities, which a blend lacks.
    needs_densities = textbook or keys.minimax or keys.false_alarm_rate is not None
    default = default_density(bool(losses) and not needs_densities, **keys.options)
    names = each(keys.density) or [default]
    chosen = keys.fisher if isinstance(keys.fisher, FisherKeys) else FisherKeys()
    own: dict[str, Any] = {"threshold": chosen.threshold, "pca": chosen.pca}
    options = (own if "fisher" in names else {}) | keys.options
    methods = each_setting(
        lambda one: methods_named(names, **one), options, len(sample.schema.numeric)
    )
    learners = [Learner(method, priors, losses[0] if losses else None) for method in methods]
    if keys.fisher is False and "fisher" in names:
        raise InputError("`fisher=False` contradicts the density 'fisher'.", "Remove one.")
    suits = 1 < sample.schema.size <= 1_000 and not sample.schema.categories
    wanted = "fisher" in names or (suits if keys.fisher is None else keys.fisher)
    fisher = FisherMethod(ddof=methods[0].ddof, **own) if wanted else None
    with errors_at("subsets", _as_key):
        subsets = [sample.schema.positions(subset, first=1) for subset in keys.subsets]
    fitted = learners[0].fit(sample).with_label(data.label)
    learners[0] = TrainedLearner(**vars(learners[0]), sample=sample, fitted=fitted)
    model = fitted.with_loss(None)
    return Problem(
        title, model, sample, learners, subsets, losses=losses, fisher=fisher, notes=data.notes
    )


def _with_rows(
    part: Problem, keys: PartKeys, locate: Locate, selection: ColumnSelection
) -> Problem:
    model, rows, test, notes = part.model, part.rows, None, list(part.notes)
    if isinstance(keys.rows, str):
        rows, said = read_queries(_sources(keys.rows, "rows", locate), model, selection)
        notes += said
    elif keys.rows:
        rows = Encoded(model.schema.rows(keys.rows), model.schema)
    if keys.test:
        data = read_test(files := _sources(keys.test, "test", locate), model, selection)
        test, notes = data.sample, notes + list(data.notes)
        apart = {", ".join(_origin(keys.test, {}).files) or "test": test}
        if data.label and len(files) > 1:  # Files that each hold one class are a single test.
            apart = {
                str(i) if _is_pasted(text) else text: read_test([file], model, selection).sample
                for i, (text, file) in enumerate(zip(each(keys.test), files, strict=True), start=1)
            }
        part = replace(part, test_files=apart)
    return replace(part, rows=rows, test=test, notes=notes)


def _loss(keys: LossKeys, classes: Sequence[Label], part: PartKeys, locate: Locate) -> Loss:
    if keys.decide and keys.file:
        raise InputError("A loss has either decide or file.", "Remove one.")
    table = Loss(decide=keys.decide) if keys.decide else locate(keys.file) if keys.file else None
    positive = part.positive if keys.positive is None else keys.positive
    if loss := Costs(table, positive, keys.miss, keys.false_alarm, keys.reject).table(classes):
        return loss
    raise InputError(
        "A loss is empty.", "It needs positive, miss and false_alarm; or decide; or file."
    )
