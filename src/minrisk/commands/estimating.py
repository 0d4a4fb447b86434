"""The command `density`."""

from pathlib import Path
from typing import Any

from minrisk.commands.arguments import (
    need_files,
    protect_inputs,
    refuse_models,
    save_figures,
    wrote,
)
from minrisk.files import PathLike
from minrisk.study.estimates import DensitySummary, estimate
from minrisk.study.problem import Study
from minrisk.study.run import run


def density(
    *paths: PathLike,
    figures: PathLike | None = None,
    output: PathLike | None = None,
    **options: Any,
) -> DensitySummary:
    """Estimate the density of one class: by maximum likelihood, Bayes, Parzen windows or k / nV.

    Parameters
    ----------
    *paths : files of rows
    figures, output, **options
        The options of ``minrisk density``, as keywords.

    Returns
    -------
    DensitySummary
    """
    refuse_models(need_files(paths))
    protect_inputs([output], paths)
    found = estimate(paths, **options)
    if output:
        from minrisk.report.write import write_reports

        write_reports(run(Study([], estimates=[found])), [Path(output)], {})
        wrote(output)
    save_figures(figures, lambda draw: draw.estimate_figure(found))
    return found
