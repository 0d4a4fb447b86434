"""The density that held-out rows choose."""

from dataclasses import dataclass, replace

from minrisk.inputs.sample import Sample
from minrisk.messages import InputError, Message, NoticeKind
from minrisk.methods.base import DensityMethod, Fit, Learner, Method
from minrisk.methods.gaussians import Lda, Naive, Qda
from minrisk.methods.mixtures import MixtureMethod
from minrisk.methods.selection import Judge
from minrisk.methods.student import StudentMethod
from minrisk.methods.windows import ParzenMethod
from minrisk.progress import track

# Past this, every prediction of a model that keeps its rows would be slow.
MOST_KEPT_ROWS = 50_000
_CANDIDATES = (Lda, Naive, Qda, StudentMethod, MixtureMethod, ParzenMethod)
_CHOSE = NoticeKind("chose-density", "Held-out rows chose the density {density}.")


@dataclass(frozen=True, kw_only=True)
class Auto(DensityMethod):
    """Compares the usual densities by their held-out mean loss, and fits the best."""

    name = "auto"
    title = Message("the density that held-out rows chose")

    @property
    def chooses(self) -> bool:
        return True

    def fit_numeric(self, sample: Sample) -> Fit:
        return self.fit(sample, Learner(self))

    def fit(self, sample: Sample, learner: Learner) -> Fit:
        judge, trials, refusals = Judge(sample, learner), {}, []
        kinds = [
            kind for kind in _CANDIDATES if not kind.keeps_rows or len(sample) <= MOST_KEPT_ROWS
        ]
        for kind in track(kinds, len(kinds)):
            method: Method = kind(**self.options())
            try:
                trials[method] = judge.trial(method)
            except InputError as refusal:  # Too wide for one density is not too wide for all.
                refusals.append(refusal)
        if not trials:
            raise refusals[0]
        best = min(
            trials, key=lambda m: (round(trials[m].mean_loss, 12), round(trials[m].brier, 9))
        )
        fit = best.fit(sample, learner)
        notices = [_CHOSE(density=repr(best.name)), *fit.notices]
        return replace(fit, notices=notices, chosen=best.name, trials=tuple(trials.values()))
