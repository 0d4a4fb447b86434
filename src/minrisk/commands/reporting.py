"""The commands that start and solve studies: `init`, `report` and `demo`."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from minrisk import language
from minrisk.commands.arguments import (
    check_model_path,
    grouped,
    methods_of,
    need_files,
    protect_inputs,
    refuse_models,
    save_model,
    unnamed,
    wrote,
)
from minrisk.commands.records import recorded
from minrisk.decision.loss import Loss
from minrisk.files import PathLike, read_bytes, seal, spare, write_bytes
from minrisk.inputs.labels import Labels
from minrisk.inputs.values import refuse_beside
from minrisk.io.study_file import VERSION as STUDY_VERSION
from minrisk.io.study_file import (
    CodeLanguage,
    LossKeys,
    PartKeys,
    ReportKind,
    StudyKeys,
    read_study_keys,
)
from minrisk.lab.templates import bundled_study, write_template
from minrisk.language import Language
from minrisk.messages import InputError, Message, one_of
from minrisk.progress import tell
from minrisk.study.draws import Draw
from minrisk.study.loading import load_study, named_files
from minrisk.study.problem import Study
from minrisk.study.run import Result, StudyResult, run, solve

_PROGRAMS = {"python": "lab.py", "matlab": "lab.m"}


def init(template: str = "cells", *, output: PathLike = "study.toml") -> list[Path]:
    """Write a commented study file to start from, with the lab data that it needs.

    Parameters
    ----------
    template : str
        One of those that ``minrisk init --help`` lists.
    output : path

    Returns
    -------
    list of the paths written
    """
    path = Path(output)
    if path.suffix.lower() != ".toml":
        raise InputError(
            "A study file's name ends in .toml.", "Use `output={stem}.toml`.", stem=path.stem
        )
    if path.exists():
        raise InputError(
            "{path} exists already.", "Choose another name with `output`, or remove it.", path=path
        )
    wrote(*(written := write_template(template, path)))
    return written


def report(
    *paths: PathLike,
    output: PathLike | Sequence[PathLike] = (),
    kind: ReportKind | None = None,
    lang: Language | None = None,
    code: CodeLanguage | None = None,
    diagnostics: bool = False,
    **options: Any,
) -> StudyResult:
    """Solve a study file, or labelled rows, and write the report or its model to each `output`.

    Parameters
    ----------
    *paths : a study file, or files of labelled rows
    output, kind, lang, code, diagnostics, **options
        The options of ``minrisk report``, as keywords.

    Returns
    -------
    StudyResult
    """
    named = list(map(Path, [output] if isinstance(output, str | os.PathLike) else output))
    models = [path for path in named if path.suffix.lower() == ".json"]
    outputs = [path for path in named if path not in models]
    if outputs:
        from minrisk.report.formats import format_of
        from minrisk.report.write import full_tables, write_reports

        list(map(format_of, outputs))
    first, given = Path(need_files(paths)[0]), {k: v for k, v in options.items() if v is not None}
    from_file = first.suffix.lower() == ".toml"
    if from_file and (given or len(paths) > 1):
        raise InputError(
            "{path} already describes the study.", "Put other settings in it.", path=first
        )
    refuse_models(paths)
    one_of(code or "python", _PROGRAMS, "code")
    if given.keys() & {"volume", "currency", "capacity"}:
        if kind == "lab":
            refuse_beside(
                Message("a lab report"),
                **{k: given.get(k) for k in ("volume", "currency", "capacity")},
            )
        kind = "decision"
    keys = read_study_keys(first) if from_file else _keys(paths, given, kind == "lab")
    locate = first.parent.joinpath if from_file else Path
    with language.using(lang or keys.language or language.current()):
        textbook = (kind or keys.kind) == "lab" if from_file else kind == "lab"
        study = load_study(keys, locate, str(first) if from_file else None, textbook=textbook)
        study = replace(study, kind=kind or study.kind, code=code or study.code)
        study = replace(study, diagnostics=diagnostics or study.diagnostics)
        if study.kind == "decision":
            refuse_beside(Message("a decision report"), code=code, diagnostics=diagnostics or None)
            if not study.parts:
                refuse_beside(Message("a decision report"), estimate=keys.estimate)
        wanted = full_tables(study, outputs[0]) if outputs else {}
        tables = {i: unnamed(path) for i, path in wanted.items()}
        inputs = [first, *map(locate, named_files(keys))]
        protect_inputs([*outputs, *wanted.values(), *tables.values()], inputs)
        for path in models:
            check_model_path(path, inputs)
            _need_one_model(study)
        tell(*(note for part in study.parts for note in part.notes))
        result = run(study)
        _save_draws(study.draws, locate)
        if outputs:
            write_reports(in_one_order(result), outputs, tables, locate)
            wrote(*outputs, *tables.values())
        for path in models:
            _save(result.parts[0], path)
    return result


def _save_draws(draws: Sequence[Draw], locate: Callable[[str], Path]) -> None:
    """A study may come from someone else, so it replaces only rows that a study drew."""
    files = {locate(draw.file): draw.content for draw in draws}
    for path, content in files.items():
        if spare(path) != path and read_bytes(path) != content:
            raise InputError(
                "{path} exists, and holds other rows than the study draws.",
                "Remove it, or give the study's draw another file name.",
                path=path,
            )
    for path, content in files.items():
        write_bytes(path, content)
        seal(path)
        wrote(path)


def in_one_order(result: StudyResult) -> StudyResult:
    """Classes from data are sorted; here they follow a part that names them, so ω1 is one class."""
    orders = [part.problem.model.classes for part in result.parts if not part.problem.sample]

    def reordered(part: Result) -> Result:
        problem, classes = part.problem, part.problem.model.classes
        order = next((order for order in orders if set(order) == set(classes)), classes)
        # Columns of ready-made scores are matched to the classes by position.
        if not (sample := problem.sample) or order == classes or part.model.density == "scores":
            return part
        sample = replace(sample, y=Labels(tuple(order), sample.y.codes_in(order)))
        model = problem.learners[0].fit(sample).with_loss(None)
        return solve(replace(problem, model=model, sample=sample, named_positive=problem.positive))

    if result.kind != "lab":
        return result
    parts = list(map(reordered, result.parts))
    study = replace(result.study, parts=[part.problem for part in parts])
    return replace(result, parts=parts, study=study)


def _need_one_model(study: Study) -> None:
    if len(study.parts) != 1 or not study.parts[0].model.source.measured:
        raise InputError(
            "Only a study of one part, with data or densities, has a model to save.",
            "Give that part a study file of its own, or leave the .json file out of `output`.",
        )


def _save(part: Result, path: Path) -> None:
    """Save the model that the report describes, with its loss and held-out cost, as `fit` does."""
    if (advice := part.leading_advice) and advice.fixed_action is not None:
        tell(
            Message(
                "The model saves nothing: always deciding {action} costs no more.",
                action=advice.fixed_action,
            )
        )
    problem = part.problem
    model = problem.model.with_loss(problem.loss)
    if part.held and problem.loss:
        model = recorded(model, problem.learners[0], replace(part.held, model=model))
    save_model(model, path)


def _keys(paths: Sequence[PathLike], options: dict[str, Any], lab: bool) -> StudyKeys:
    """A command's keywords, as the keys of a study with one part."""
    costs, _, rest = grouped(options)
    keys = {key: value for key, value in options.items() if key in PartKeys.__struct_fields__}
    keys["options"] = {key: value for key, value in rest.items() if key not in keys}
    if "density" in rest or lab or not costs.stated:
        names = {"density": rest.get("density", "qda,lda,naive")}
        keys["density"] = [method.name for method in methods_of(names)]
    table: Any = costs.loss.to_dict() if isinstance(costs.loss, Loss) else None
    loss = LossKeys(
        None,
        costs.miss,
        costs.false_alarm,
        table,
        str(costs.file) if costs.file else None,
        costs.reject,
    )
    keys["loss"] = loss if costs.stated else []
    for key in keys.keys() & {"rows", "test"}:
        keys[key] = list(map(str, keys[key])) if isinstance(keys[key], list) else str(keys[key])
    return StudyKeys(
        STUDY_VERSION, PartKeys(title=Path(paths[0]).stem, data=list(map(str, paths)), **keys)
    )


def demo(*, output: PathLike = "minrisk-demo", code: CodeLanguage = "python") -> StudyResult:
    """Solve the bundled lab, and write its report, programs, figures, data and study file.

    Parameters
    ----------
    output : path of a folder
    code : "python" or "matlab"
        The program that the report lists. Both are written as files.

    Returns
    -------
    StudyResult
    """
    from minrisk.export.lab import lab_program
    from minrisk.report.blocks import Picture
    from minrisk.report.formats import pandoc
    from minrisk.report.write import write_reports

    one_of(code, _PROGRAMS, "code")
    pandoc()  # Its lack is named before anything is written.
    result, folder = run(replace(bundled_study("course"), code=code)), Path(output)
    lab = write_template("course", folder / "study.toml", data_of="lab")
    reports = [unnamed(folder / name) for name in ("report.docx", "report.html")]
    document = write_reports(result, reports, {})
    programs = {unnamed(folder / file): name for name, file in _PROGRAMS.items()}
    for path, name in programs.items():
        write_bytes(path, lab_program(result, name).encode())
    seal(*reports, *programs)
    pictures = (block for block in document.blocks if isinstance(block, Picture))
    for number, picture in enumerate(pictures, start=1):
        write_bytes(path := unnamed(folder / f"figure-{number:02}-{picture.name}.png"), picture.png)
        seal(path)
    wrote(*reports, *programs, *lab)
    return result
