"""A whole model as a program, with the names that its user sees."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from minrisk import __version__
from minrisk.decision.model import BayesModel
from minrisk.decision.policy import Policy
from minrisk.export.densities import RULED_OUT, silenced
from minrisk.export.program import Named, Program, Vector, apply, where
from minrisk.export.sources import source_scores
from minrisk.inputs.labels import texts
from minrisk.numerics import Array
from minrisk.numerics.logs import TIE


@dataclass(frozen=True)
class ExportedRule:
    """`program` turns the row `x` into `posterior` and `action`: both NaN if it has no answer.

    A printer supplies `x`, with categories as their codes, and refuses what is not a number.
    """

    name: str
    model: BayesModel
    program: Program
    x: Named
    posterior: Named
    action: Named

    @classmethod
    def of(cls, model: BayesModel, name: str) -> Self:
        p, x, policy = Program(), Named(model.schema.size, name="x"), model.policy()
        scores = source_scores(p, model.source, x)

        def biased(name: str, bias: Array, note: str) -> tuple[Named, Named]:
            shift = p.constant(name, bias[:, 0])
            settled = silenced(p, scores, scores + shift) if model.source.silent_outside else scores
            p.say(note)
            joint = p.let("joint", settled + shift)
            top = p.largest("top", joint)
            p.refuse(top, apply("abs", top) > -RULED_OUT)
            return joint, top

        joint, top = biased("log_priors", policy.log_priors, "Bayes' rule, in logs.")
        odds = p.let("odds", apply("exp", joint - top))
        mass = p.total("mass", odds)
        shares = p.let("shares", odds / mass)
        if policy.cut:
            joint, top = biased("threshold", policy.bias, "The tuned threshold picks the class.")
        action = _action(p, policy, joint, top, shares)
        p.say("A row outside every class, or so far out that it overflows, has no answer.")
        # NaN fails the comparison, and any NaN among the scores has reached the mass.
        faults = p.let("faults", sum(p.faults, start=where(mass < odds.size + 1, 0, 1)))
        posterior = p.let("probabilities", where(faults < 1, shares, math.nan))
        return cls(
            name, model, p, x, posterior, p.let("action", where(faults < 1, action, math.nan))
        )

    @property
    def classes(self) -> list[str]:
        return texts(self.model.classes)

    @property
    def actions(self) -> list[str]:
        return texts(self.model.policy().actions)

    @property
    def codes(self) -> dict[int, dict[str, int]]:
        """For each categorical column, the code of each way in which a category is written."""
        return {j: _spellings(kinds) for j, kinds in self.model.schema.categories.items()}

    def summary(self) -> list[str]:
        """Lines for a comment. Quoting leaves no line break in a name, nor a backslash after it."""
        model, policy = self.model, self.model.policy()
        method = f" ({model.training.density!r})" if model.training else ""
        lines = [f"A decision rule exported by minrisk {__version__}{method}.", "", "Features:"]
        for j, name in enumerate(model.features):
            kinds = model.schema.categories.get(j)
            lines.append(f"  {name!r}" + (f", one of {list(kinds)}" if kinds else ""))
        lines.append("Classes, with their priors:")
        lines += [f"  {c!r}: {q:.6g}" for c, q in zip(self.classes, model.priors, strict=True)]
        lines.append("Actions, with their cost if the truth is each class:")
        for action, costs in zip(self.actions, policy.costs, strict=True):
            lines.append(f"  {action!r}: " + ", ".join(f"{cost:.6g}" for cost in costs))
        by = "A tuned threshold decides." if policy.cut else "The least expected cost decides."
        return [*lines, f"{by} Ties go to the first."]


def _action(p: Program, policy: Policy, joint: Named, top: Named, posterior: Named) -> Named:
    """`Policy.choose_joint`."""
    if policy.loss is None or policy.cut:
        p.say("The first class whose score is the highest, but for rounding.")
        best = _first(p, joint >= top - TIE)
        if policy.loss is None:
            return best
        return p.lookup("choice", p.constant("suited", policy.suited[:, None] * 1.0), best)
    p.say("The first action of least risk. GAINS is the best cost for each class, less the costs.")
    gain = p.product("gain", p.constant("gains", policy.gains), posterior)
    return _first(p, gain >= p.largest("top", gain) * (1 + TIE))


def _first(p: Program, condition: Vector) -> Named:
    """The position of the first entry that is true, or of the last if none is."""
    last = condition.size - 1
    countdown = p.constant("countdown", np.arange(last, -1.0, -1))
    return p.let("choice", last - p.largest("lead", where(condition, countdown, 0)))


def _spellings(categories: tuple[str, ...]) -> dict[str, int]:
    """Languages write whole numbers and truth values in their own ways."""
    own, others = {text: code for code, text in enumerate(categories)}, {}
    for text, code in own.items():
        if text.removeprefix("-").isdecimal():
            others[f"{text}.0"] = code
        elif text.lower() in ("true", "false"):
            digit = str(int(text.lower() == "true"))
            others |= dict.fromkeys([text.lower(), text.title(), text.upper(), digit], code)
    return own | {text: code for text, code in others.items() if text not in own}
