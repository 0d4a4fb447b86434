"""A `Problem` becomes a typed result, which `--json` prints and reports draw."""
