"""The library and its exported C, beside ONNX Runtime on scikit-learn's model of that kind."""

import ctypes
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from skl2onnx import to_onnx
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import minrisk as mr
from benchmarks.timing import Job, Race, best_times, classes, name

PEERS = {
    "lda": LinearDiscriminantAnalysis,
    "qda": QuadraticDiscriminantAnalysis,
    "naive": GaussianNB,
    "logistic": partial(LogisticRegression, max_iter=1_000),
}
# One call is too short for the clock.
CALLS = 1_000


def compiled(model: mr.BayesModel, row: np.ndarray, source: Path) -> Job:
    model.export(source)
    library = source.with_suffix(".so")
    subprocess.run(["gcc", "-O2", "-shared", "-fPIC", source, "-o", library, "-lm"], check=True)
    x, posterior = (ctypes.c_double * len(row))(*row), (ctypes.c_double * len(model.classes))()
    job = partial(ctypes.CDLL(str(library))[f"{source.stem}_decide"], x, posterior)
    job()
    np.testing.assert_allclose(posterior, model.posterior([row])[0], atol=1e-9)
    return job


def session(peer: object, rows: np.ndarray) -> Job:
    """ONNX Runtime at its quickest: float32, plain arrays out, and one thread for one row."""
    X, options = np.atleast_2d(rows).astype(np.float32), onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(len(X) == 1)
    graph = to_onnx(peer, X[:1], options={"zipmap": False}).SerializeToString()
    return partial(onnxruntime.InferenceSession(graph, options).run, None, {"X": X})


def repeated(job: Job) -> None:
    for _ in range(CALLS):
        job()


def library(race: Race) -> None:
    for shape in ((1_000_000, 8, 2), (300_000, 30, 4), (100_000, 100, 8)):
        X, y = classes(shape)
        rows = X.astype(np.float32)
        for density in ("lda", "qda"):
            model, peer = mr.fit(X, y, density), PEERS[density]().fit(X[:20_000], y[:20_000])
            jobs = [partial(model.posterior, rows), session(peer, rows)]
            race.result(f"`{density}` on float32", name(shape), "ONNX Runtime", *best_times(jobs))
            jobs = [partial(model.posterior, rows[:1]), session(peer, rows[:1])]
            times = best_times([partial(repeated, job) for job in jobs])
            size = name((1, *shape[1:]))
            race.result(f"`{density}`, one row", size, "ONNX Runtime", *np.divide(times, CALLS))


def exported(race: Race, folder: Path) -> None:
    for d, K in ((8, 2), (30, 4)):
        X, y = classes((2_000, d, K))
        for density, peer in PEERS.items():
            ours = compiled(mr.fit(X, y, density), X[0], folder / f"{density}{d}.c")
            jobs = [partial(repeated, job) for job in (ours, session(peer().fit(X, y), X[0]))]
            title = f"Exported C, {density}, {CALLS:,} calls from Python"
            race.result(title, name((1, d, K)), "ONNX Runtime", *best_times(jobs))


def run() -> None:
    library(race := Race())
    if not shutil.which("gcc"):
        print("\nThe benchmark of exported rules needs gcc.")
        return
    with tempfile.TemporaryDirectory() as folder:
        exported(race, Path(folder))
