"""What the commands' arguments mean: keywords in groups, saved models, and files to write."""

import inspect
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from minrisk.decision.model import BayesModel
from minrisk.files import PathLike, real, seal, spare
from minrisk.inputs.labels import Priors
from minrisk.io.model_file import is_model, load
from minrisk.io.tables.datasets import Dataset, read_training
from minrisk.io.tables.labelled import selection_of
from minrisk.io.tables.queries import read_test
from minrisk.io.tables.roles import ColumnSelection
from minrisk.messages import InputError, Message
from minrisk.methods.base import Method
from minrisk.methods.registry import default_density, methods_named
from minrisk.progress import tell
from minrisk.study.costs import Costs


def grouped(options: Mapping[str, Any]) -> tuple[Costs, ColumnSelection, dict[str, Any]]:
    """Keywords as the costs, the way to read files, and the rest, which say how to fit."""
    rest = {key: value for key, value in options.items() if value is not None}
    costs, reading = (
        {key: rest.pop(key) for key in inspect.signature(group).parameters if key in rest}
        for group in (Costs, selection_of)
    )
    stated = Costs(**costs)
    return stated, stated.reading(selection_of(**reading)), rest


def methods_of(fitting: Mapping[str, Any], priced: bool = False) -> list[Method]:
    """The methods that `density` names, as a list or between commas; or the default."""
    options = dict(fitting)
    names = options.pop("density", None)
    if names is None:
        names = default_density(priced, **options)
    return methods_named(
        names.lower().replace(",", " ").split() if isinstance(names, str) else names, **options
    )


def method_of(fitting: Mapping[str, Any], priced: bool) -> Method:
    """The method of a command that takes one."""
    first, *more = methods_of(fitting, priced)
    if more:
        raise InputError("Give one `density` here.", "'minrisk evaluate' compares several.")
    return first


def labelled_rows(
    files: Sequence[PathLike], selection: ColumnSelection, model: BayesModel | None = None
) -> Dataset:
    """Rows to learn from, or to test `model` on; says what it understood."""
    refuse_models(files)
    data = read_test(files, model, selection) if model else read_training(files, selection)
    tell(*data.notes)
    return data


def refuse_models(files: Iterable[PathLike]) -> None:
    """Refuse a saved model among files of rows."""
    for path in filter(is_model, files):
        try:
            load(path)
        except InputError:
            continue  # A .json file may also hold an array of rows.
        raise InputError(
            "{path} is a saved model, but rows of data belong here.",
            "A command that takes a model takes it first, before the rows.",
            path=path,
        )


def refuse_idle_positive(costs: Costs) -> None:
    """Where a rule is only applied, `positive` does nothing without the costs of errors."""
    if costs.positive is not None and not replace(costs, reject=None).stated:
        raise InputError("`positive` needs the costs.", "Add `miss` and `false_alarm`.")


def under_priors(model: BayesModel, priors: Priors) -> BayesModel:
    """A saved model under the priors that are given, if any are."""
    if priors and model.threshold:
        tell(Message("The priors given take the place of the model's tuned threshold."))
    return model.with_priors(priors) if priors else model


def model_and_files(
    paths: Sequence[PathLike], priors: Priors
) -> tuple[BayesModel | None, Sequence[PathLike]]:
    """The model, if the first path is one, and the files of rows."""
    if not is_model(need_files(paths)[0]):
        return None, paths
    if len(paths) == 1:
        raise InputError("{path} is a model.", "Add a file of rows after it.", path=paths[0])
    return under_priors(load(paths[0]), priors), paths[1:]


def need_files(paths: Sequence[PathLike]) -> Sequence[PathLike]:
    """Refuse a command that is given no file."""
    if not paths:
        raise InputError("No file is named.", "Name a file of rows.")
    return paths


def protect_inputs(outputs: Iterable[PathLike | None], inputs: Iterable[object]) -> None:
    """Refuse to write over an input."""
    read = [_identity(path) for path in inputs if isinstance(path, str | os.PathLike)]
    for output in filter(None, outputs):
        if (target := _identity(real(output))) and target in read:
            raise InputError(
                "{output} is also an input.", "Choose another name for `output`.", output=output
            )


def _identity(path: PathLike) -> tuple[int, int] | None:
    """What all names of one file share. Standard input may be a file too."""
    with suppress(OSError):
        status = os.fstat(sys.stdin.fileno()) if str(path) == "-" else real(path).stat()
        return status.st_dev, status.st_ino
    return None


def unnamed(path: Path) -> Path:
    """Where to write a file whose name the user did not choose. Seal it afterwards."""
    if (free := spare(path)) != path:
        tell(
            Message("Kept {path}, which may be yours; the new one is {free}.", path=path, free=free)
        )
    return free


def check_model_path(output: PathLike | None, inputs: Iterable[object]) -> None:
    """Refuse to save a model over a file that is not one, or under a table's name."""
    protect_inputs([output], inputs)
    target = real(output or "")
    taken = (
        _identity(target) and target.is_file() and target.stat().st_size and not is_model(target)
    )
    if output and (
        taken or target.suffix.lower() in (".csv", ".tsv", ".xlsx", ".docx", ".html", ".pdf")
    ):
        raise InputError(
            "`output` saves a model here, and {output} is not a model file.",
            "Use a name like model.json.",
            output=output,
        )


def wrote(*paths: PathLike) -> None:
    """Say that files are finished."""
    tell(*(Message("Wrote {path}", path=path) for path in paths))


def save_model(model: BayesModel, output: PathLike | None) -> None:
    """Save a model, if a file is named for it."""
    if output:
        model.save(output)
        wrote(output)


def save_figures(folder: PathLike | None, draw: Callable[[Any], Mapping[str, Any]]) -> None:
    """If a folder is named, write the figures that `draw` picks from `report.figures`."""
    if folder:
        from minrisk import plots
        from minrisk.report import figures

        if not (drawn := draw(figures)):
            tell(Message("No figure: only one or two numeric features can be drawn."))
        for name, ax in drawn.items():
            plots.save(ax, path := unnamed(Path(folder, f"{name}.png")))
            seal(path)
            wrote(path)
