"""One row through the exported C, beside ONNX Runtime on scikit-learn's model of the same kind."""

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


def session(peer: object, row: np.ndarray) -> Job:
    """ONNX Runtime at its quickest for one row: float32, one thread, and plain arrays out."""
    X, options = row[None].astype(np.float32), onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    graph = to_onnx(peer, X, options={"zipmap": False}).SerializeToString()
    return partial(onnxruntime.InferenceSession(graph, options).run, None, {"X": X})


def repeated(job: Job) -> None:
    for _ in range(CALLS):
        job()


def run() -> None:
    if not shutil.which("gcc"):
        print("\nThe benchmark of exported rules needs gcc.")
        return
    race = Race()
    with tempfile.TemporaryDirectory() as folder:
        for d, K in ((8, 2), (30, 4)):
            X, y = classes((2_000, d, K))
            for density, peer in PEERS.items():
                ours = compiled(mr.fit(X, y, density), X[0], Path(folder, f"{density}{d}.c"))
                jobs = [partial(repeated, job) for job in (ours, session(peer().fit(X, y), X[0]))]
                title = f"Exported C, {density}, {CALLS:,} calls from Python"
                race.result(title, name((1, d, K)), "ONNX Runtime", *best_times(jobs))
