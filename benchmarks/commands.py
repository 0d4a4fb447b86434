"""Whole commands on awkward files, in units of S: the time to import scikit-learn's LDA."""

import compileall
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import minrisk
from benchmarks.processes import PEER_IMPORT, WATCHER, python
from benchmarks.timing import Report, Shape, classes, duration

ROUNDS = 2


def write(path: Path, X: np.ndarray, y: np.ndarray) -> Path:
    frame = pl.DataFrame(X.round(4), nan_to_null=True)
    frame.with_columns(kind=pl.Series([f"c{k}" for k in y])).write_csv(path)
    return path


def scattered_gaps() -> tuple[np.ndarray, np.ndarray]:
    """A quarter of the cells are empty, so hardly two rows have the same gaps."""
    X, y = classes((300, 20, 2))
    X[np.random.default_rng(1).random(X.shape) < 0.25] = np.nan
    return X, y


def sensor_gaps() -> tuple[np.ndarray, np.ndarray]:
    """Like UCI's SECOM: a rare class, long tails, and groups of sensors that fail together."""
    X, y = classes((1_567, 207, 2), shares=np.array([0.934, 0.066]))
    random = np.random.default_rng(1)
    X[:, ::3] = np.exp(X[:, ::3] - 5)
    shares = [0.91, 0.86, 0.65, 0.6, 0.5, 0.46, 0.17, 0.17, 0.03, 0.015, *[0.002] * 15]
    sensors = np.split(
        random.permutation(207), np.cumsum([2, 2, 3, 2, 1, 1, 4, 4, 3, 25, *[9] * 15])
    )
    for columns, share in zip(sensors, shares, strict=False):
        X[np.ix_(random.random(len(X)) < share, columns)] = np.nan
    return X, y


def jobs(folder: Path) -> dict[str, tuple[object, ...]]:
    """Each command's arguments, in an order in which a model is fitted before it is used."""

    def complete(shape: Shape) -> Path:
        return write(folder / "{}x{}x{}.csv".format(*shape), *classes(shape))

    gaps = write(folder / "gaps.csv", *scattered_gaps())
    sensors = write(folder / "sensors.csv", *sensor_gaps())
    small, wide = complete((200, 2, 2)), complete((300, 2_000, 2))
    hundred, thousand = complete((10_000, 4, 100)), complete((10_000, 4, 1_000))
    model, page = folder / "model.json", ("-o", folder / "report.html")
    costs = ("--positive", "c1", "--miss", 14, "--false-alarm", 1)
    return {
        "`evaluate`, 300 x 20, 25% gaps": ("evaluate", gaps),
        "`fit`, 1,567 x 207, 5% gaps": ("fit", sensors, "-o", model),
        "`fit` with costs, the same": ("fit", sensors, *costs, "-o", model),
        "`demo`": ("demo", "-o", folder / "demo"),
        "`report`, 200 x 2": ("report", small, *page),
        "`report` for Word, the same": ("report", small, "-o", folder / "report.docx"),
        "`evaluate`, 300 x 2,000": ("evaluate", wide),
        "`report`, the same": ("report", wide, *page),
        "`report`, 10,000 x 4 in 100 classes": ("report", hundred, *page),
        "`report`, 10,000 x 4 in 1,000 classes": ("report", thousand, *page),
        "`fit`, the same": ("fit", thousand, "-o", model),
        "`decide` with that model and no rows": ("decide", model),
    }


def measured(*args: object) -> tuple[float, float, float]:
    """The seconds, processor seconds and peak megabytes of one Python process."""
    start, before = time.perf_counter(), os.times()
    peak = int(python("-c", WATCHER, sys.executable, *args))
    seconds, after = time.perf_counter() - start, os.times()
    used = (
        after.children_user + after.children_system - before.children_user - before.children_system
    )
    return seconds, used, peak / (2**20 if sys.platform == "darwin" else 2**10)


def run() -> None:
    if os.name != "posix":
        return
    compileall.compile_dir(Path(minrisk.__file__).parent, quiet=1)
    report = Report("Command", "Time", "In S", "Processor time, in S", "Peak memory")
    with tempfile.TemporaryDirectory() as folder:
        for title, args in jobs(Path(folder)).items():
            # The two take turns, so drift hits both alike.
            turns = [
                (measured("-m", "minrisk", *args), measured("-c", PEER_IMPORT))
                for _ in range(ROUNDS)
            ]
            (seconds, used, peak), (unit, unit_used, _) = np.min(turns, axis=0)
            ratios = f"{seconds / unit:.1f}", f"{used / unit_used:.1f}"
            report.row(title, duration(seconds), *ratios, f"{peak:.0f} MB")
