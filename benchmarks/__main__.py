"""Run every benchmark, or those named: ``python -m benchmarks gaussian``."""

import os
import platform
import sys
from importlib import import_module
from importlib.metadata import version

from threadpoolctl import threadpool_info

SUITES = (
    *("gaussian", "columns", "validation", "densities", "costs"),
    *("onnx", "growth", "processes", "commands", "page"),
)

if __name__ == "__main__":
    suites = [import_module(f"benchmarks.{name}") for name in sys.argv[1:] or SUITES]
    packages = ", ".join(f"{p} {version(p)}" for p in ("numpy", "scipy", "scikit-learn", "polars"))
    kernels = {library.get("architecture") for library in threadpool_info()} - {None}
    print(f"Python {platform.python_version()}, {packages}")
    print(f"{os.cpu_count()} cores, {platform.machine()}, BLAS kernels {', '.join(kernels)}")
    for suite in suites:
        suite.run()
