"""One visitor's settings, kept as the keys of a study file."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import msgspec
import tomli_w

from minrisk import lab, language
from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.explore.live import Frame, Live
from minrisk.inputs.labels import Label, texts
from minrisk.io.study_file import VERSION, GaussianKeys, LossKeys, PartKeys, StudyKeys
from minrisk.io.tables.chunks import decode
from minrisk.io.tables.decisions import decision_frames
from minrisk.io.tables.labelled import selection_of
from minrisk.io.tables.queries import QueryFiles, typed_rows
from minrisk.io.tables.reader import MemoryFile, TableSource
from minrisk.io.tables.writing import csv_chunks
from minrisk.language import tr
from minrisk.messages import InputError
from minrisk.storage import dumps
from minrisk.study.loading import load_study
from minrisk.study.problem import Problem, Study
from minrisk.study.run import run

MAX_UPLOAD_BYTES = 100 * 2**20
MAX_CLASSES = 12

# A text file up to this size travels inside the study file.
_MOST_EMBEDDED_BYTES = 2**20


def lab_keys() -> PartKeys:
    """The cell lab, named in the current language."""
    names = [tr("normal"), tr("abnormal")]
    parts = lab.cell_model().densities.values()
    gaussians = {
        n: GaussianKeys(g.mean.item(), g.cov.item()) for n, g in zip(names, parts, strict=True)
    }
    return PartKeys(title=tr("Cells"), gaussians=gaussians, rows=lab.cells().tolist())


@dataclass
class Settings:
    """`costs` has decisions in rows. Classes go by position, so settings outlive a renaming.

    `priors` are None until the visitor sets one.
    """

    costs: list[list[float]]
    positive: int | None
    priors: list[float] | None = None
    reject_cost: float = 0.5
    rejecting: bool = False

    def named_priors(self, classes: Sequence[Label]) -> dict[Label, float] | None:
        """The priors by class, if they were set."""
        return dict(zip(classes, self.priors, strict=True)) if self.priors else None

    def loss(self, classes: Sequence[Label]) -> Loss:
        """The loss table over these classes."""
        loss = Loss.from_matrix(self.costs, classes=classes, rows="decision")
        return loss.with_reject(self.reject_cost) if self.rejecting else loss


class Session:
    """A problem and its settings, starting on the cell lab."""

    def __init__(self) -> None:
        self.open_lab()

    def open_lab(self) -> None:
        """Go to the cell lab, with its priors and losses."""
        policy = lab.cell_model().policy(lab.cell_loss())
        costs = policy.costs[policy.suited].tolist()
        self.load(lab_keys(), None, Settings(costs, policy.positive(), policy.priors.tolist()))

    def load(
        self, keys: PartKeys, files: dict[str, bytes] | None = None, kept: Settings | None = None
    ) -> None:
        """Fit what `keys` describe. If that fails, nothing changes; new classes reset settings."""
        [problem] = _study(keys, files := files or {}).parts
        policy = problem.model.policy()
        if len(policy.classes) > MAX_CLASSES:
            raise InputError(
                "There are {count} classes, and the page shows {limit} at most.",
                "Check `label`, or use the command line.",
                count=len(policy.classes),
                limit=MAX_CLASSES,
            )
        if not kept and policy.classes == self.problem.model.classes:
            # The lab's priors are not the visitor's, even if a file has the lab's classes.
            kept = self.settings if bool(files) == bool(self.files) else None
        settings = kept or Settings(policy.costs.tolist(), policy.positive())
        self.live: Live = Live(problem)
        self.keys: PartKeys = keys
        self.files: dict[str, bytes] = files
        self.settings: Settings = settings

    @property
    def problem(self) -> Problem:
        """The problem as it was last fitted."""
        return self.live.problem

    @property
    def names(self) -> list[str]:
        """The classes as they are shown."""
        return texts(self.problem.model.classes)

    @property
    def priors(self) -> list[float]:
        """The priors that were set, or else the shares of the rows."""
        return self.settings.priors or list(self.problem.model.priors.tolist())

    def set_prior(self, k: int, value: float) -> None:
        """Set one prior; the others keep their proportions."""
        scale = (1 - value) / (sum(self.priors) - self.priors[k])
        self.settings.priors = [value if j == k else scale * p for j, p in enumerate(self.priors)]

    def frame(self) -> Frame:
        """What to draw for the present settings."""
        now, classes = self.settings, self.problem.model.classes
        return self.live.frame(now.named_priors(classes), now.loss(classes), now.positive)

    def pick(self, corner: int) -> None:
        """Set the cost of a miss so that the rule sits on this corner of the ROC curve."""
        k, costs = self.settings.positive, self.settings.costs
        assert k is not None
        log_ratio = self.live.curve(k).corners[corner, 2].clip(-600, 600)
        false_alarm = max(costs[k][1 - k] - costs[1 - k][1 - k], 0) or 1.0
        miss = false_alarm * self.priors[1 - k] / self.priors[k] * math.exp(-log_ratio)
        costs[k][1 - k] = costs[1 - k][1 - k] + false_alarm
        costs[1 - k][k] = costs[k][k] + float(f"{miss:.6g}")  # As its field shows it.

    def _settled(self) -> PartKeys:
        now, names = self.settings, self.names
        loss = LossKeys(decide=now.loss(names).to_dict())
        positive = None if now.positive is None else names[now.positive]
        return msgspec.structs.replace(
            self.keys, priors=now.named_priors(names), loss=loss, positive=positive
        )

    def _model(self) -> BayesModel:
        now, model = self.settings, self.problem.model
        return model.with_priors(now.named_priors(model.classes)).with_loss(now.loss(model.classes))

    def study_file(self) -> bytes:
        """A study file with the page's settings. A small text file is included in it."""
        keys, contents = self._settled(), list(self.files.values())
        if len(contents) == 1 and len(contents[0]) <= _MOST_EMBEDDED_BYTES:
            with suppress(InputError):  # It is not text.
                keys = msgspec.structs.replace(keys, data=decode(contents[0], "") + "\n")
        content = msgspec.to_builtins(StudyKeys(VERSION, [keys], language=language.current()))
        return tomli_w.dumps(content, multiline_strings=True).encode()

    def model_file(self) -> bytes:
        """The model, with the page's priors and loss."""
        return dumps(self._model())

    def decisions_file(self) -> bytes:
        """The input's rows with their decisions, as CSV."""
        keys, model, typed = self.keys, self._model(), self.problem.rows
        sources: list[TableSource] = [MemoryFile(*file) for file in self.files.items()]
        sources += [] if typed is None else [typed_rows(typed.array(), model)]
        selection = selection_of(
            keys.label, features=keys.features, case=keys.case, sheet=keys.sheet
        )
        selection = replace(selection, reading=replace(selection.reading, keep_text=True))
        frames = decision_frames(model, None, QueryFiles(sources, model, selection))
        return "".join(csv_chunks(frames)).encode("utf-8-sig")

    def report_file(self, format: str) -> bytes:
        """The lab report of the page's settings."""
        from minrisk.report.documents import compose
        from minrisk.report.formats import render

        return render(compose(run(_study(self._settled(), self.files))), format)


def _study(keys: PartKeys, files: dict[str, bytes]) -> Study:
    def locate(name: str) -> MemoryFile:
        # Only uploads can be named, never a path on this machine.
        if name not in files:
            raise InputError(
                "{name!r} is not a list of numbers.", "Type numbers, or drop a file.", name=name
            )
        return MemoryFile(name, files[name])

    return load_study(StudyKeys(VERSION, keys), locate)
