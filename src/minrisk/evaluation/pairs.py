"""The exact leave-pair-out AUC of Gaussian models on small data."""

from itertools import combinations

import numpy as np

from minrisk.evaluation.downdates import without_one
from minrisk.inputs.sample import Sample
from minrisk.methods.covariances import CovariancePlan, shrink
from minrisk.numerics import Array
from minrisk.numerics.moments import Moments, class_rows

# The most numbers in the stack of all folds' covariances.
_BUDGET = 4_000_000


def pair_auc(sample: Sample, moments: Moments, plan: CovariancePlan) -> float | None:
    """The share of pairs from two classes that the fit without both puts in the right order.

    None if there are too many pairs, or if some fold would need another repair.
    """
    counts, d = sample.y.counts, int(plan.roles.used.sum())
    pairs = (counts.sum() ** 2 - np.square(counts).sum()) // 2
    if pairs * (d + 2) ** 2 > _BUDGET or counts.min() < 3 or plan.pooled_singular:
        return None
    X = sample.X.array()
    members = [X[rows] for rows in class_rows(sample.y.codes, len(counts))]
    shares = [
        _share_in_order(members, moments, plan, a, b)
        for a, b in combinations(range(len(counts)), 2)
    ]
    return None if np.isnan(shares).any() else float(np.mean(shares))


def _share_in_order(
    members: list[Array], moments: Moments, plan: CovariancePlan, a: int, b: int
) -> float:
    used, naive = plan.roles.used, plan.shape == "naive"
    fold = without_one(moments, [a, b])
    bases, (own, pooled) = plan.matrices(fold), plan.shares(fold)
    # Axis 0 runs over the rows of class a, and axis 1 over those of class b.
    rows = {a: members[a][:, None], b: members[b][None]}
    residuals = {k: (rows[k] - moments.mean[k]) * plan.roles.varying for k in rows}
    removed = {
        k: r[..., :, None] * r[..., None, :] * moments.count[k] / fold.count[k]
        for k, r in residuals.items()
    }
    margin = np.zeros((len(members[a]), len(members[b])))
    for k, sign in ((a, 1), (b, -1)):
        base = np.diag(bases[k]) if naive else bases[min(k, len(bases) - 1)]
        lost = own[k] * removed[k] + pooled[k] * (removed[a] + removed[b])
        scale = np.sqrt(base.diagonal()[used])
        base, lost = (m[..., used, :][..., used] / np.outer(scale, scale) for m in (base, lost))
        folds = base - shrink(lost, 1.0 if naive else plan.shrinkage)
        signs, log_det = np.linalg.slogdet(folds)
        if (signs * np.exp(log_det - np.linalg.slogdet(base)[1]) < 1e-8).any():
            return float("nan")
        mean = moments.mean[k] - residuals[k] / fold.count[k]
        for j, side in ((a, 1), (b, -1)):
            gaps = np.broadcast_to((rows[j] - mean)[..., used] / scale, folds.shape[:-1])
            margin -= sign * side * (np.linalg.solve(folds, gaps[..., None])[..., 0] * gaps).sum(-1)
    return float(np.where(np.abs(margin) < 1e-10, 0.5, margin > 0).mean())
