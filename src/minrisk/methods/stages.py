"""A transform before any method, and calibration after it."""

from dataclasses import dataclass, replace
from typing import Any

from minrisk.inputs.labels import Priors
from minrisk.inputs.sample import Sample
from minrisk.messages import Message, one_of
from minrisk.methods.base import Fit, Learner, Method, option
from minrisk.methods.blending import calibrated
from minrisk.methods.folds import InnerFolds, class_means
from minrisk.methods.logistic import Member
from minrisk.methods.transforms import Logarithms, NormalScores, Transformed, transformed

_MOST_ROWS = 100_000


def _switch(value: object, name: str) -> None:
    one_of(value, (True, False), name)


@dataclass(frozen=True, kw_only=True)
class Staged(Method):
    """The `inner` method between its stages, which its model keeps."""

    inner: Method
    transform: str | None = option(
        "normal|log",
        Message("First turn each numeric column into normal scores, or logarithms."),
        lambda value, name: one_of(value, ("normal", "log"), name),
    )
    calibrate: bool | None = option(
        "", Message("Calibrate the posteriors on held-out rows."), _switch
    )

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.inner.name

    @property
    def default_priors(self) -> Priors:  # type: ignore[override]
        return self.inner.default_priors

    @property
    def folds(self) -> int:  # type: ignore[override]
        return self.inner.folds

    @property
    def uses_priors(self) -> bool:
        return self.inner.uses_priors

    @property
    def chooses(self) -> bool:
        return self.inner.chooses

    def options(self) -> dict[str, Any]:
        stages = {"transform": self.transform, "calibrate": self.calibrate}
        return self.inner.options() | {name: value for name, value in stages.items() if value}

    def fit(self, sample: Sample, learner: Learner) -> Fit:
        if self.calibrate:
            raw, folds = replace(self, calibrate=False), InnerFolds.of(sample, _MOST_ROWS)
            fit = raw.fit(sample, learner)
            return replace(fit, source=calibrated([Member(fit.source, folds.held_out(raw))], folds))
        if not self.transform:
            return self.inner.fit(sample, learner)
        sample.schema.refuse_infinity(sample.X.rows)
        transform, notices = (
            Logarithms.of(sample) if self.transform == "log" else (NormalScores.of(sample), [])
        )
        fit = self.inner.fit(transformed(sample, transform), learner)
        source = Transformed(transform, fit.source, sample.schema.size)
        return replace(
            fit, source=source, means=class_means(sample), notices=[*notices, *fit.notices]
        )
