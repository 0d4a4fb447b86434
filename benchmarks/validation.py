"""Leave-one-out beside scikit-learn and R's MASS, and ROC beside scikit-learn."""

import shutil
import subprocess
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_curve
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import minrisk as mr
from benchmarks.gaussian import PEERS
from benchmarks.timing import Race, best_times, classes, name

MASS = """
a <- commandArgs(TRUE); n <- as.integer(a[2]); d <- as.integer(a[3])
M <- matrix(readBin(a[1], "double", n * (d + 1)), n, byrow = TRUE)
X <- M[, 1:d]; y <- factor(M[, d + 1]); f <- getExportedValue("MASS", a[4])
cat(min(replicate(2, system.time(f(X, y, CV = TRUE))[["elapsed"]])))
"""


def held_out(X: np.ndarray, y: np.ndarray, density: str) -> np.ndarray:
    return mr.leave_one_out(X, y, density).posterior


def mass_seconds(X: np.ndarray, y: np.ndarray, density: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        data, script = Path(folder, "rows.bin"), Path(folder, "cv.R")
        np.column_stack([X, y]).tofile(data)
        script.write_text(MASS)
        command = ["Rscript", script, data, *map(str, X.shape), density]
        return float(subprocess.run(command, check=True, capture_output=True).stdout)


def ten_fold(race: Race) -> None:
    X, y = classes(shape := (100_000, 10, 3))
    for density, (peer, *_) in PEERS.items():
        jobs = [
            lambda density=density: mr.cross_validate(X, y, density).held_out.posterior,
            partial(cross_val_predict, peer, X, y, cv=10, method="predict_proba"),
        ]
        race.result(f"10-fold `{density}`", name(shape), "`cross_val_predict`", *best_times(jobs))


def run() -> None:
    ten_fold(race := Race())
    X, y = classes(shape := (2_000, 16, 4))
    for density, peers in PEERS.items():
        ours = best_times([partial(held_out, X, y, density)])[0]
        refits = partial(
            cross_val_predict, peers[0], X, y, cv=LeaveOneOut(), method="predict_proba"
        )
        theirs = timeit.timeit(refits, number=1)
        race.result(f"Leave-one-out `{density}`", name(shape), "`cross_val_predict`", ours, theirs)
    X, y = classes(shape := (1_000_000, 16, 4))
    for density in ("lda", "qda") if shutil.which("Rscript") else ():
        ours, theirs = (
            best_times([partial(held_out, X, y, density)])[0],
            mass_seconds(X, y, density),
        )
        race.result(f"Leave-one-out `{density}`", name(shape), "MASS, `CV=TRUE`", ours, theirs)
    random = np.random.default_rng(0)
    for n in (150, 10_000_000):
        y = (random.random(n) < 0.3).astype(int)
        scores = random.standard_normal(n) + y
        jobs = partial(mr.roc, y, scores, positive=1), partial(roc_curve, y, scores)
        race.result("ROC curve", f"{n:,} scores", "`roc_curve`", *best_times(jobs, rounds=2))
