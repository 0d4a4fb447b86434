"""What a visitor gave: files, and the keys of a study that say how to read and fit them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from inspect import signature
from pathlib import PureWindowsPath
from typing import Any, Self

import msgspec

from minrisk import lab
from minrisk.decision.model import BayesModel
from minrisk.inputs.matrix import Encoded
from minrisk.io.study_file import VERSION, GaussianKeys, PartKeys, StudyKeys
from minrisk.io.tables.decisions import written_rows
from minrisk.io.tables.labelled import for_other_files, selection_of
from minrisk.io.tables.queries import QueryFiles, typed_rows
from minrisk.io.tables.reader import MemoryFile, read_batches
from minrisk.io.tables.roles import ColumnSelection
from minrisk.language import tr
from minrisk.messages import InputError
from minrisk.methods.stages import Staged
from minrisk.study.loading import each, load_study
from minrisk.study.problem import Problem, Study

MAX_UPLOAD_BYTES = 100 * 2**20
_READER_KEYS = tuple(signature(selection_of).parameters)
_STAGES = Staged.declared().keys() - {"ddof"}
FITTING_KEYS = ("density", *_STAGES)


@dataclass(frozen=True)
class Given:
    """`keys` name only `files`, which are in memory. A saved `model` stands in for a fit."""

    keys: PartKeys
    files: Mapping[str, bytes] = field(default_factory=dict)
    model: BayesModel | None = None
    is_lab: bool = False

    @classmethod
    def lab(cls) -> Self:
        """The cell lab, named in the current language."""
        parts = zip(
            [tr("normal"), tr("abnormal")], lab.cell_model().densities.values(), strict=True
        )
        gaussians = {name: GaussianKeys(g.mean.item(), g.cov.item()) for name, g in parts}
        keys = PartKeys(title=tr("Cells"), gaussians=gaussians, rows=lab.cells().tolist())
        return cls(keys, is_lab=True)

    @classmethod
    def of_data(cls, files: Mapping[str, bytes], density: str = "auto") -> Self:
        """Labelled rows, or one file for each class."""
        return cls(PartKeys(density=density)).with_data(files)

    @property
    def data(self) -> dict[str, bytes]:
        """The files that are learnt from."""
        return {name: self.files[name] for name in each(self.keys.data) if name in self.files}

    def with_keys(self, **changes: Any) -> Self:
        """The same files under other keys."""
        return replace(self, keys=msgspec.structs.replace(self.keys, **changes))

    def with_data(self, files: Mapping[str, bytes]) -> Self:
        """Other files under the same keys."""
        title = ", ".join(PureWindowsPath(name).stem for name in list(files)[:3])
        return replace(self, files={**self._beside, **files}).with_keys(title=title, data=[*files])

    @property
    def _beside(self) -> dict[str, bytes]:
        return {name: content for name, content in self.files.items() if name not in self.data}

    def choice(self, key: str) -> Any:
        """The value of a key or of a stage; None if it is not set."""
        return (self.keys.options if key in _STAGES else msgspec.to_builtins(self.keys)).get(key)

    def with_choice(self, key: str, value: Any) -> Self:
        """Set a key or a stage, or with None unset it."""
        keys, options = msgspec.to_builtins(self.keys), dict(self.keys.options)
        if key == "density":  # The other options belonged to the last density.
            options = {name: option for name, option in options.items() if name in _STAGES}
        (changed := options if key in _STAGES else keys)[key] = value
        if value is None:
            del changed[key]
        return replace(self, keys=msgspec.convert(keys | {"options": options}, PartKeys))

    @property
    def density(self) -> str:
        """The name of the density that is shown."""
        return str(each(self.keys.density or "qda")[0])

    def quick(self) -> Self:
        """The same rows under the model that is quick however wide they are, gaps and all."""
        return self.with_keys(density="naive", options={})

    def _selection(self, *, beside_data: bool = False) -> ColumnSelection:
        keys = {k: v for k, v in msgspec.to_builtins(self.keys).items() if k in _READER_KEYS}
        return selection_of(**(for_other_files(keys) if beside_data else keys))

    @cached_property
    def columns(self) -> list[str]:
        """The columns of the first file; none if it cannot be read."""
        for file in list(self.data.items())[:1]:
            with suppress(InputError):
                return next(read_batches(MemoryFile(*file), self._selection().reading)).columns
        return []

    def study(self) -> Study:
        """Read and fit."""
        return load_study(StudyKeys(VERSION, self.keys), self._locate)

    def _locate(self, name: str) -> MemoryFile:
        return MemoryFile(name, self.files[name])

    def problem(self) -> Problem:
        """The study's one problem, or that of the saved model."""
        if (model := self.model) is None:
            return self.study().parts[0]
        rows = Encoded(model.schema.rows(self.keys.rows), model.schema) if self.keys.rows else None
        losses = [model.loss] if model.loss else []
        return Problem(self.keys.title or "", model.with_loss(None), losses=losses, rows=rows)

    def queries(self, problem: Problem) -> QueryFiles | None:
        """The rows to decide: those that were given as such, or else all rows of the data."""
        model, rows = problem.model, self.keys.rows
        if isinstance(rows, str):
            selection = self._selection(beside_data=bool(self.keys.data))
            return written_rows([self._locate(rows)], model, selection)
        if problem.rows is not None:
            return written_rows([typed_rows(problem.rows.array(), model)], model, selection_of())
        sources = [MemoryFile(*file) for file in self.data.items()]
        return written_rows(sources, model, self._selection()) if sources else None
