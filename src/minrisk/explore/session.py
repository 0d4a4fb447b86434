"""One visitor's settings, kept as the keys of a study file."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath

import msgspec
import tomli_w

from minrisk import lab, language
from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.explore.live import Live
from minrisk.inputs.labels import label_text, texts
from minrisk.io.study_file import VERSION, GaussianKeys, LossKeys, PartKeys, StudyKeys
from minrisk.io.tables.chunks import decode
from minrisk.io.tables.decisions import decision_frames
from minrisk.io.tables.labelled import selection_of
from minrisk.io.tables.queries import QueryFiles
from minrisk.io.tables.reader import Content, read_batches
from minrisk.io.tables.table import Reading
from minrisk.io.tables.writing import csv_chunks
from minrisk.language import tr
from minrisk.messages import InputError
from minrisk.storage import dumps
from minrisk.study.loading import load_study
from minrisk.study.problem import Problem, Study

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
    rows = " ".join(map(repr, lab.cells().tolist()))
    return PartKeys(title=tr("Cells"), gaussians=gaussians, rows=rows)


@dataclass
class Session:
    """`costs` has decisions in rows. Classes go by position, so settings outlive a renaming."""

    keys: PartKeys = field(init=False)
    part: Problem = field(init=False)
    live: Live = field(init=False)
    files: dict[str, bytes] = field(default_factory=dict)
    priors: list[float] = field(default_factory=list)
    costs: list[list[float]] = field(default_factory=list)
    reject_cost: float = 0.5
    rejecting: bool = False
    positive: int = 1

    def open_lab(self) -> None:
        """Start on the cell lab, with its priors and losses."""
        self.load(lab_keys())
        model = lab.cell_model()
        self.priors, self.positive = model.priors.tolist(), 1
        self.costs = lab.cell_loss().matrix(model.classes).tolist()

    def load(self, keys: PartKeys, files: dict[str, bytes] | None = None) -> None:
        """Fit what `keys` describe. If that fails, nothing changes."""
        files = files or {}
        [part] = self._study(keys, files).parts
        if (K := len(part.model.classes)) > MAX_CLASSES:
            raise InputError(
                "There are {k} classes, and the page shows {limit} at most.",
                "Check the label column, or use the command line.",
                k=K,
                limit=MAX_CLASSES,
            )
        live = Live(part)
        renamed = hasattr(self, "keys") and keys.gaussians and self.keys.gaussians
        if not (renamed or (self.priors and part.model.classes == self.part.model.classes)):
            self.priors = part.model.priors.tolist()
            self.costs = [[float(a != k) for k in range(K)] for a in range(K)]
            self.positive = min(reversed(range(K)), key=self.priors.__getitem__)
        self.keys, self.files, self.part, self.live = keys, files, part, live

    def _study(self, keys: PartKeys, files: dict[str, bytes]) -> Study:
        def locate(name: str) -> Content:
            # Only uploads can be named, never a path on this machine.
            if name not in files:
                raise InputError(
                    "{name!r} is not a list of numbers.", "Type numbers, or drop a file.", name=name
                )
            return Content(name, files[name])

        return load_study(StudyKeys(VERSION, keys), locate)

    @property
    def names(self) -> list[str]:
        """The classes as they are shown."""
        return texts(self.part.model.classes)

    def set_prior(self, k: int, value: float) -> None:
        """Set one prior; the others keep their proportions."""
        rest = sum(self.priors) - self.priors[k]
        self.priors = [
            value if j == k else (1 - value) * p / rest for j, p in enumerate(self.priors)
        ]

    def _named_priors(self) -> dict[str, float]:
        return dict(zip(self.names, self.priors, strict=True))

    def _loss(self) -> Loss:
        loss = Loss.from_matrix(self.costs, classes=self.names, rows="decision")
        return loss.with_reject(self.reject_cost) if self.rejecting else loss

    def frame(self) -> Record:
        """What to draw for the present settings."""
        return self.live.frame(self._named_priors(), self._loss(), self.positive)

    def pick(self, corner: int) -> None:
        """Set the cost of a miss so that the rule sits on this corner of the ROC curve."""
        k, costs = self.positive, self.costs
        log_ratio = self.live.curve(k)["corners"][corner][2]
        false_alarm = max(costs[k][1 - k] - costs[1 - k][1 - k], 0) or 1.0
        miss = false_alarm * self.live.miss_cost(log_ratio, self._named_priors(), k)
        costs[k][1 - k] = costs[1 - k][1 - k] + false_alarm
        costs[1 - k][k] = costs[k][k] + float(f"{miss:.6g}")

    def _settled(self) -> PartKeys:
        loss = LossKeys(decide=self._loss().to_dict())
        positive = self.names[self.positive] if len(self.names) == 2 else None
        return msgspec.structs.replace(
            self.keys, priors=self._named_priors(), loss=loss, positive=positive
        )

    def _model(self) -> BayesModel:
        assert isinstance(self.part.model, BayesModel)
        return self.part.model.with_priors(self._named_priors())

    def study_file(self) -> bytes:
        """A study file with the page's settings. A small text file is included in it."""
        keys, contents = self._settled(), list(self.files.values())
        if len(contents) == 1 and len(contents[0]) <= _MOST_EMBEDDED_BYTES:
            text = _text(contents[0])
            keys = keys if text is None else msgspec.structs.replace(keys, data=text + "\n")
        content = msgspec.to_builtins(StudyKeys(VERSION, [keys], language=language.current()))
        return tomli_w.dumps(content, multiline_strings=True).encode()

    def model_file(self) -> bytes:
        """The model, under the page's priors."""
        return dumps(self._model())

    def decisions_file(self) -> bytes:
        """The input's rows with their decisions, as CSV."""
        files = self.files or {"rows": str(self.keys.rows).encode()}
        keys = self.keys
        selection = selection_of(
            keys.label, features=keys.features, case=keys.case, sheet=keys.sheet
        )
        selection = replace(selection, reading=replace(selection.reading, keep_text=True))
        rows = QueryFiles([Content(*file) for file in files.items()], self._model(), selection)
        return "".join(csv_chunks(decision_frames(self._model(), self._loss(), rows))).encode(
            "utf-8-sig"
        )

    def report_file(self, format: str) -> bytes:
        """The lab report of the page's settings."""
        from minrisk.report.documents import compose
        from minrisk.report.formats import render
        from minrisk.study.run import run

        return render(compose(run(self._study(self._settled(), self.files))), format)


def _text(content: bytes) -> str | None:
    try:
        return decode(content, "")
    except InputError:
        return None


def columns_of(name: str, content: bytes, sheet: str | None) -> list[str]:
    """The columns of an upload, for choosing among."""
    return next(read_batches(Content(name, content), Reading(sheet))).columns


def data_keys(
    files: Sequence[str],
    label: str | None,
    features: Sequence[str],
    density: str,
    case: str | None,
    sheet: str | None,
) -> PartKeys:
    """The keys of a part on uploaded files."""
    given = {"label": label, "features": list(features), "case": case, "sheet": sheet}
    keys = {
        "title": ", ".join(PurePath(file).stem for file in files[:3]),
        "data": list(files),
        "density": density,
    }
    return msgspec.convert(keys | {key: value for key, value in given.items() if value}, PartKeys)


def label_of(part: Problem) -> str | None:
    """The column that the reader took for the label."""
    training = part.model.training if isinstance(part.model, BayesModel) else None
    return label_text(training.label) if training and training.label else None
