"""Each function and command at two sizes ten times apart, to show what grows too fast."""

import io
import tempfile
import time
import warnings
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import minrisk as mr
from benchmarks.timing import Job, Report, Shape, classes, duration, name
from minrisk import cli

DENSITIES = ("t", "knn", "parzen", "mixture", "auto")
RULES = ("rule.py", "rule.m", "rule.c", "rule.sql", "rule.xlsx")


def row_jobs(shape: Shape, folder: Path) -> dict[str, Job]:
    """Jobs that pass over the rows a few times."""
    X, y = classes(shape)
    model, fisher = mr.fit(X, y), mr.fisher(X, y)
    P, names = model.posterior(X), model.classes
    loss = mr.Loss.zero_one(names).with_reject(0.3)
    amounts = np.abs(X[:, 0])
    by_row = mr.Loss(decide={k: {j: amounts for j in names if j != k} for k in names})
    frame, path = pl.DataFrame(X).with_columns(kind=y), folder / "rows.csv"
    mr.io.write_table(frame, path)
    return {
        "fit": partial(mr.fit, X, y),
        "fisher": partial(mr.fisher, X, y),
        "Fisher.project": partial(fisher.project, X),
        **{
            f"model.{method}": partial(getattr(model, method), X)
            for method in ("posterior", "log_posterior", "log_likelihood", "decide", "unusual")
        },
        "model.log_odds": partial(model.log_odds, X, positive=1),
        "model.explain": partial(model.explain, X, positive=1),
        "model.drift": partial(model.drift, X),
        "model.decide, capacity": partial(model.decide, X, loss, capacity={"reject": len(X) // 50}),
        "model.decide, costs by row": partial(model.decide, X, by_row),
        "model.risk": partial(model.risk, X, loss),
        "model.compare": partial(model.compare, X, loss),
        "model.sample": partial(model.sample, len(X)),
        "Likelihoods.decide": lambda: mr.Likelihoods(dict(zip(names, P.T, strict=True))).decide(),
        "Loss.risk": partial(loss.risk, P, names),
        "Loss.decide": partial(loss.decide, P, names),
        "mahalanobis": partial(mr.mahalanobis, model, X),
        "estimate_mean": partial(mr.estimate_mean, X[:, 0], prior=mr.Gaussian(0, var=1), var=1),
        "check_gaussian": partial(mr.check_gaussian, X, y),
        "evaluate": partial(mr.evaluate, model, X, y, loss),
        "leave_one_out": lambda: mr.leave_one_out(X, y, "qda").error,
        "cross_validate": lambda: mr.cross_validate(X, y, "qda").error,
        "compare": partial(mr.compare, X, y, ["lda", "qda"]),
        "roc": lambda: mr.roc(y == 1, P[:, 1], positive=True).auc_interval(),
        "tune_threshold": partial(
            mr.tune_threshold, X, y == 1, "qda", positive=True, miss=2, false_alarm=1
        ),
        "calibration": partial(mr.calibration, y, P, names),
        "error_reject": partial(mr.error_reject, y, P, names),
        "estimate_priors": partial(mr.estimate_priors, model, X),
        "io.read_table": partial(mr.io.read_table, path),
        "io.read_labelled": partial(mr.io.read_labelled, path),
        "io.write_table": partial(mr.io.write_table, frame, folder / "out.csv"),
    }


def source_jobs(shape: Shape, folder: Path) -> dict[str, Job]:
    """A fit and its posteriors, for other sources and for awkward columns."""
    X, y = classes(shape)
    gaps = np.where(np.random.default_rng(1).random(X.shape) < 0.05, np.nan, X)
    text = pl.DataFrame(X.round().astype(int)).select(pl.all().cast(pl.String) + " mm")

    def scored(rows: object, *density: str, **options: bool) -> Job:
        return lambda: mr.fit(rows, y, *density, **options).posterior(rows)

    return {
        "logistic": scored(X, "logistic"),
        "boosted": scored(X, "boosted"),
        "calibrate=True": scored(X, calibrate=True),
        "text columns": scored(text),
        "5% gaps": scored(gaps),
    }


def command(*args: object) -> None:
    """The command line in this process, since the time to start does not grow."""
    with redirect_stdout(io.StringIO()), redirect_stderr(said := io.StringIO()):
        try:
            cli.main(list(map(str, args)))
        except SystemExit as end:
            if end.code not in (0, 1):  # Status 1 only marks a wrong answer.
                raise RuntimeError(said.getvalue()) from end


def command_jobs(shape: Shape, folder: Path) -> dict[str, Job]:
    """Commands on a file of rows, and on its model."""
    X, y = classes(shape, seed=7)
    rows, model, out = folder / "rows.csv", folder / "model.json", folder / "out.csv"
    pl.DataFrame(X.round(4)).with_columns(kind=y).write_csv(rows)
    command("fit", rows, "-o", model)
    page = ("-o", folder / "report.html")
    commands = {
        "fit --calibrate": (rows, "-o", folder / "calibrated.json"),
        "decide --explain": (model, rows, "-o", out),
        "decide --reject 0.3 --capacity reject=2%": (model, rows, "-o", out),
        "evaluate --density lda,qda,naive": (rows,),
        "evaluate --shrinkage 0,0.1,0.5": (rows,),
        "report": (rows, *page),
        "report --kind decision --density qda --reject 0.3": (rows, *page),
        "density --of-class 0": (rows,),
        "sample": (model, "--count", len(X), "-o", out),
    }
    jobs = {title: (*title.split(), *args) for title, args in commands.items()}
    jobs |= {f"export -o {rule}": ("export", model, "-o", folder / rule) for rule in RULES}
    return {f"minrisk {title}": partial(command, *args) for title, args in jobs.items()}


def marking_jobs(shape: Shape, folder: Path) -> dict[str, Job]:
    """A folder with a file of answers for each student."""
    (answers := folder / name(shape)).mkdir()
    for i, row in enumerate(np.random.default_rng(0).random((shape[0], 24)) < 0.2):
        (answers / f"{i}.txt").write_text(f"decisions: {' '.join(map(str, row.astype(int)))}")
    return {"minrisk check": partial(command, "check", "cells", answers)}


def search_jobs(shape: Shape, folder: Path) -> dict[str, Job]:
    """Fits that iterate, or that compare rows with each other."""
    X, y = classes(shape)
    return {f"fit {density}": partial(mr.fit, X, y, density) for density in DENSITIES}


def seconds(job: Job) -> float:
    """Processor time, the better of two runs unless one is long."""
    times: list[float] = []
    while len(times) < 2 and sum(times) < 1:
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return float(np.clip(min(times), 1e-6, None))


SIZES = (
    (row_jobs, (100_000, 4, 3), (1_000_000, 4, 3)),
    (source_jobs, (10_000, 4, 3), (100_000, 4, 3)),
    (search_jobs, (300, 4, 3), (3_000, 4, 3)),
    (command_jobs, (3_000, 4, 3), (30_000, 4, 3)),
    (command_jobs, (3_000, 4, 3), (3_000, 40, 3)),
    (command_jobs, (3_000, 4, 3), (3_000, 4, 30)),
    (marking_jobs, (20, 1, 2), (200, 1, 2)),
)


def run() -> None:
    report = Report(
        "Job", "Rows x columns x classes", "Processor time", "Grown to", "Time", "Growth"
    )
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", mr.DataWarning)
        for jobs, small, large in SIZES:
            usual = {title: seconds(job) for title, job in jobs(small, Path(folder)).items()}
            for title, job in jobs(large, Path(folder)).items():
                before, after = usual[title], seconds(job)
                cells = name(small), duration(before), name(large), duration(after)
                report.row(f"`{title}`", *cells, f"{after / before:.1f}x")
