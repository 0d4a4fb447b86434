"""A part scored once, so that each new pair of priors and loss is quick to show."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from minrisk.commands.arguments import method_of
from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.decision.policy import Policy, TunedCut
from minrisk.evaluation.evaluate import Evaluation
from minrisk.evaluation.validation import hold_out
from minrisk.explore.live_maps import Line, Plane, Projection
from minrisk.inputs.labels import Label, texts
from minrisk.numerics import Array
from minrisk.numerics.logs import softmax
from minrisk.study.problem import Problem

MOST_SHOWN = 400

# Exact intervals sum over every row that such a density keeps.
_MOST_KEPT_ROWS = 300


class Live:
    """Fits and scores in the constructor; `frame` only weighs what is already there."""

    def __init__(self, part: Problem) -> None:
        assert isinstance(part.model, BayesModel)
        self.model = model = part.model.with_priors("equal")
        self.sample, self.held = part.sample, None
        if part.sample:
            self.held = hold_out(part.sample, replace(part.learners[0], priors="equal"))
        rows = part.sample.X if part.sample else part.rows
        everything = np.empty((0, model.schema.size)) if rows is None else rows.array()
        self.total = len(everything)
        self.shown = np.sort(np.random.default_rng(1).permutation(self.total)[:MOST_SHOWN])
        self.X = everything[self.shown]
        self.scores = (
            model.log_joint(rows).T if rows is not None else np.empty((len(model.classes), 0))
        )
        numeric = [j for j in range(model.schema.size) if j not in model.schema.categories]
        keeps_rows = bool(part.learners) and part.learners[0].name in (*KEEP_ROWS, "auto")
        self.on_a_line = len(numeric) == model.schema.size == 1
        self.exact = self.on_a_line and not (keeps_rows and self.total > _MOST_KEPT_ROWS)
        self.line = Line(model, self.X) if self.on_a_line else None
        self.plane = self.projection = None
        if part.sample and len(numeric) > 1:
            self.plane = Plane(part.sample, part.learners[0], numeric[:2], self.shown)
            self.projection = Projection(part.sample, numeric)
        self._curves: dict[int, Record] = {}

    def frame(self, priors: Mapping[Label, float], loss: Loss, positive: int) -> Record:
        """All that the page draws. `positive` is an index into the classes."""
        model = self.model.with_priors(priors)
        policy = model.policy(loss)
        record: Record = {"classes": texts(model.classes), "actions": texts(policy.actions)}
        record["rows"] = self._rows(policy, model.policy())
        if self.exact:
            record["rule"] = rule_record(model, loss)
            rates = np.array(record["rule"]["exact"]["confusion"])
        else:
            record["rule"] = {"text": model.rule(loss).lines()}
        if self.held:
            counts = tally(self.held.sample.y.codes, policy.choose(self.held.scores.copy()), policy)
            result = Evaluation.of(counts, policy, priors)
            record["held_out"] = evaluation_record(result) | {"method": method_of(self.held)}
            rates = result.rates
        if len(model.classes) == 2:
            alarm = rates @ policy.right[positive]
            point = [float(alarm[1 - positive]), float(alarm[positive])]
            record["roc"] = self.curve(positive) | {"point": point}
        if self.line:
            record["line"] = self.line.frame(policy, record["rule"].get("regions"))
        if self.plane and self.projection:
            record["plane"] = self.plane.frame(policy)
            record["projection"] = self.projection.frame(priors, loss)
        return record

    def _rows(self, policy: Policy, plain: Policy) -> Record:
        chosen, by_error = (p.choose(self.scores.copy()) for p in (policy, plain))
        flips = policy.right[by_error, chosen] == 0
        posterior = softmax(self.scores[:, self.shown] + policy.log_priors)
        return {
            "total": self.total,
            "flip_count": int(flips.sum()),
            "numbers": (self.shown + 1).tolist(),
            "x": self.X[:, 0].tolist() if self.on_a_line else None,
            "posterior": posterior.T.tolist(),
            "minimum_error": by_error[self.shown].tolist(),
            "decision": chosen[self.shown].tolist(),
            "flips": flips[self.shown].tolist(),
        }

    def curve(self, positive: int) -> Record:
        """The ROC curve, and its `corners`: a point with the log likelihood ratio that gives it."""
        if positive not in self._curves:
            self._curves[positive] = (
                self._held_curve(positive) if self.held else self._exact_curve(positive)
            )
        return self._curves[positive]

    def _held_curve(self, k: int) -> Record:
        assert self.held is not None
        curve = self.held.roc(positive=self.model.classes[k])
        hull = curve.hull[1:-1]
        corners = [curve.point(int(i)) for i in hull[:: 1 + len(hull) // 60]]
        step = slice(None, None, 1 + len(curve.fpr) // 500)
        path = np.column_stack([np.append(curve.fpr[step], 1), np.append(curve.tpr[step], 1)])
        return {
            "path": path.tolist(),
            "corners": [[p.fpr, p.tpr, p.threshold] for p in corners],
            "auc": curve.auc,
        }

    def _exact_curve(self, k: int) -> Record:
        assert self.line is not None
        model, rates = self.model, rate_function(self.model.parts)
        cuts = np.quantile(self.line.log_ratios(k), np.linspace(0, 1, 41)[-2:0:-1])
        corners = []
        for cut in dict.fromkeys(cuts.tolist()):
            threshold = TunedCut(model.classes[k], cut)
            alarm = rates(Policy(model.classes, model.priors, None, threshold)).confusion[:, k]
            corners.append([float(alarm[1 - k]), float(alarm[k]), cut])
        return {"path": [[0, 0], *(corner[:2] for corner in corners), [1, 1]], "corners": corners}

    def miss_cost(self, log_ratio: float, priors: Mapping[Label, float], positive: int) -> float:
        """The cost of a miss, in false alarms, that puts the rule at this log likelihood ratio."""
        classes = self.model.classes
        shares: Array = self.model.with_priors(priors).priors
        log_odds = np.clip(log_ratio + np.log(shares[positive] / shares[1 - positive]), -600, 600)
        loss = Loss.from_threshold(
            float(log_odds), positive=classes[positive], negative=classes[1 - positive]
        )
        return float(loss.matrix(classes)[0, positive])
