"""Model files of format 1, rewritten as the content of a format 2 file."""

from typing import Any

from minrisk.storage import restored

# Format 1 held a notice's English template. These are how each began.
_NOTICES = {
    "Held-out rows chose the": "chose-density",
    "Held-out rows chose {": "chose-options",
    "Column {names} is constant and": "constant",
    "Column {names} is a comb": "redundant",
    "Column {names} is constant within": "leak",
    "Column {names} is constant in": "constant-in-class",
    "Column {names} has no values": "unmeasured",
    "The pooled": "pooled-singular",
    "The same repair": "same-repair",
    "Class {label} has one row": "one-row",
    "The covariance of": "class-singular",
    "{cells} missing": "gaps",
    "EM was": "unsettled",
    "Mixture components": "components",
    "This model holds": "keeps-rows",
    "The {k} nearest": "neighbours",
}


def _part(kind: str, **state: Any) -> dict[str, Any]:
    return {"@kind": kind, **state}


def migrated(old: dict[str, Any]) -> dict[str, Any]:
    """The content that this model has in format 2."""
    # Parts that classes share are restored here, once, and pass through as they are.
    covariances = dict(enumerate(restored(_part("covariance", **c)) for c in old["covariances"]))
    neighbourhoods = []

    def density(kind: str, **state: Any) -> dict[str, Any]:
        if shared := state.pop("neighbourhood", None):
            points = _part(
                "points", rows=shared["rows"], unit=shared["scale"], weights=shared.get("weights")
            )
            neighbourhoods.append(
                restored(
                    _part("neighbourhood", points=points, codes=shared["codes"], k=shared["k"])
                )
            )
        if kind == "knn":
            state["neighbourhood"] = neighbourhoods[-1]
        if kind == "gaussian":
            state["covariance"] = covariances[state["covariance"]]
        if kind == "mixture":
            state["components"] = [density(**each) for each in state["components"]]
        return _part(
            kind,
            **state | {key: density(**state[key]) for key in ("core", "numeric") if state.get(key)},
        )

    names = old["features"] if isinstance(old["features"], list) else None
    size = len(names) if names else old["features"]
    cut = old.get("threshold")
    return _part(
        "model",
        classes=old["classes"],
        priors=old["priors"],
        features=_part("features", size=size, names=names, categories=old.get("categories", {})),
        source=_part("densities", densities=[density(**each) for each in old["densities"]]),
        cut=cut and _part("cut", positive=cut["positive"], log_ratio=float(cut["log_ratio"])),
        training=old.get("training") and _training(old["training"]),
    )


def _training(old: dict[str, Any]) -> dict[str, Any]:
    def notice(template: str, values: dict[str, str], serious: bool) -> dict[str, str]:
        [code] = (code for start, code in _NOTICES.items() if template.startswith(start))
        return {"@notice": code, **values}

    trials = [_part("trial", **trial) for trial in old.get("trials", ())]
    return _part("training", **old) | {
        "asked": "auto" if trials else old["density"],
        "counts": {"@numbers": old["counts"]},
        "means": {"@numbers": old["means"]},
        "notices": [notice(**each) for each in old["notices"]],
        "trials": trials,
    }
