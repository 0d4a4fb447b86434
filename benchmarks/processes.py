"""Whole processes: start-up, fitting and deciding a large CSV file, and the memory of streaming."""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import minrisk
from benchmarks.timing import Race, Report, best_times, classes, duration

PEER_IMPORT = "from sklearn.discriminant_analysis import LinearDiscriminantAnalysis"
PEER_FIT = f"""
import sys, pickle, polars
{PEER_IMPORT}
rows = polars.read_csv(sys.argv[1])
names = rows["kind"].unique().sort()
y = rows["kind"].cast(polars.Enum(names)).to_physical().to_numpy()
model = LinearDiscriminantAnalysis(solver="lsqr").fit(rows.drop("kind").to_numpy(), y)
pickle.dump((model, names.to_list()), open(sys.argv[2], "wb"))
"""
PEER_DECIDE = """
import sys, pickle, polars
model, names = pickle.load(open(sys.argv[1], "rb"))
rows = polars.read_csv(sys.argv[2])
posterior = model.predict_proba(rows.drop("kind").to_numpy())
rows.with_columns(
    polars.Series("decision", names).gather(posterior.argmax(axis=1)),
    *(polars.Series(f"posterior_{name}", p) for name, p in zip(names, posterior.T)),
    *(polars.Series(f"risk_{name}", 1 - p) for name, p in zip(names, posterior.T)),
).write_csv(sys.argv[3])
"""
# A child's peak memory starts at its parent's, so a small process stands between.
WATCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def python(*args: object) -> bytes:
    return subprocess.run([sys.executable, *map(str, args)], check=True, capture_output=True).stdout


def write_rows(path: Path, n: int, text: int = 0, gaps: float = 0) -> None:
    """The first `text` columns hold words, and the share `gaps` of the cells is empty."""
    X, y = classes((n, 10, 3))
    columns, random = pl.DataFrame(X.round(5)).get_columns(), np.random.default_rng(0)
    columns[:text] = ["grade " + c.floor().cast(int).cast(str) for c in columns[:text]]
    frame = pl.DataFrame(
        c.alias(f"x{j}").scatter(np.flatnonzero(random.random(n) < gaps), None)
        for j, c in enumerate(columns)
    ).with_columns(kind=pl.Series(["good", "worn", "bad"]).gather(y))
    frame.write_parquet(path) if path.suffix == ".parquet" else frame.write_csv(path)


def races(folder: Path) -> None:
    race, peer = Race(), partial(python, "-c", PEER_IMPORT)
    starts = {
        "`import minrisk`": ("-c", "import minrisk"),
        "`from minrisk import fit`": ("-c", "from minrisk import fit"),
        "`minrisk --help`": ("-m", "minrisk", "--help"),
    }
    *ours, theirs = best_times([*(partial(python, *args) for args in starts.values()), peer])
    for title, seconds in zip(starts, ours, strict=True):
        race.result(title, "", "importing scikit-learn's LDA", seconds, theirs)
    write_rows(data := folder / "rows.csv", 2_000_000)
    model, pickled, decided = folder / "m.json", folder / "m.pickle", folder / "out.csv"
    commands = {
        "fit": ((data, "--density", "lda", "-o", model), (PEER_FIT, data, pickled)),
        "decide": ((model, data, "-o", decided), (PEER_DECIDE, pickled, data, decided)),
    }
    for name, (args, script) in commands.items():
        jobs = [partial(python, "-m", "minrisk", name, *args), partial(python, "-c", *script)]
        size, rival = "2,000,000 x 11, CSV", "polars and scikit-learn"
        race.result(f"`minrisk {name}`", size, rival, *best_times(jobs))


def memory(folder: Path) -> None:
    report = Report("10,000,000 x 10", "Command", "Time", "Peak memory")
    cases = {
        "csv": ("csv", 0, 0),
        "parquet": ("parquet", 0, 0),
        "csv, 3 text columns": ("csv", 3, 0),
        "csv, 5% gaps": ("csv", 0, 0.05),
        "csv, text and gaps": ("csv", 3, 0.05),
    }
    for case, (suffix, text, gaps) in cases.items():
        write_rows(data := folder / f"large.{suffix}", 10_000_000, text, gaps)
        commands = {
            "`fit`": ("fit", data, "-o", folder / "m.json"),
            "`decide`": ("decide", folder / "m.json", data, "-o", folder / f"out.{suffix}"),
            f"`evaluate` ({'k-fold' if text or gaps else 'leave-one-out'})": ("evaluate", data),
        }
        for title, args in commands.items():
            start = time.perf_counter()
            peak = int(python("-c", WATCHER, sys.executable, "-m", "minrisk", *args))
            megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
            report.row(case, title, duration(time.perf_counter() - start), f"{megabytes:.0f} MB")


def run() -> None:
    # As pip does for the peers. A checkout may have no bytecode, and be compiled on every start.
    compileall.compile_dir(Path(minrisk.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        races(Path(folder))
        if os.name == "posix":
            memory(Path(folder))
