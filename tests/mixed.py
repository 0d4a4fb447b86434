"""Rows with text columns and gaps, arranged to be awkward in batches."""

import numpy as np
import pandas as pd


def mixed_rows(text=True, gaps=True, n=3_000):
    """Sorted by class. Gaps begin after the first rows, and so does the first category by name."""
    random = np.random.default_rng(8)
    y = np.repeat(["worn", "good", "bad"], n // 3)
    spread = np.where(y == "bad", 2, 1)[:, None]
    X = (
        random.normal(size=(n, 3)) @ (np.eye(3) + np.triu(np.ones((3, 3)), 1) / 3) * spread
        + (y == "good")[:, None]
    )
    frame = pd.DataFrame(X.round(6), columns=list("abc"))
    if text:
        shade = random.integers(0, 3, n) * (random.random(n) < spread[:, 0] / 2)
        frame.insert(1, "colour", np.array(["red", "green", "blue"])[shade])
        frame.loc[n // 2 :: 9, "colour"] = "amber"
        frame["site"] = np.where(random.random(n) < np.where(y == "good", 0.7, 0.4), "west", "east")
    if gaps:
        hidden = random.random(frame.shape) < 0.05
        hidden[: n // 4] = False
        frame = frame.mask(hidden)
    return frame, y


KINDS = {"text": (True, False), "gaps": (False, True), "both": (True, True)}
