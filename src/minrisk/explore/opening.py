"""The work that the page starts from: the lab, or a study, a model or data from disk."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from minrisk.explore.given import Given
from minrisk.explore.state import State
from minrisk.files import read_bytes
from minrisk.inputs.values import whole
from minrisk.io.model_file import is_model, load
from minrisk.io.study_file import VERSION, PartKeys, StudyKeys, no_part, read_study_keys
from minrisk.messages import InputError, Message, errors_at
from minrisk.progress import tell
from minrisk.study.loading import each, named_files


def opened(names: Sequence[str], part: int | None = None) -> State:
    """The state of these files; `part` counts a study's parts from 1."""
    paths = list(map(Path, names))
    studies = [path for path in paths if path.suffix.lower() == ".toml"]
    models = list(filter(is_model, paths))
    if len(paths) > 1 and (alone := studies + models):
        raise InputError("{path} is a whole problem.", "Open it alone.", path=alone[0])
    if studies:
        return _study(paths[0], 1 if part is None else part)
    if part is not None:
        raise InputError("`part` is for a study file.", "Leave it out.")
    if models:
        if (model := load(paths[0])).threshold:
            tell(Message("The page decides by priors and costs, not by the tuned threshold."))
        return State.of(Given(PartKeys(title=paths[0].stem), model=model))
    if not paths:
        return State.lab()
    files = dict(zip(short_names(names), map(read_bytes, paths), strict=True))
    return State.lab().trying(Given.of_data(files))


def short_names(names: Sequence[str]) -> list[str]:
    """Files' own names, under their folders' if they are not all different."""
    paths = [Path(name).absolute() for name in names]
    alike = len({path.name for path in paths}) < len(paths)
    return [f"{path.parent.name.strip('.')}/".lstrip("/") * alike + path.name for path in paths]


def _study(path: Path, number: int) -> State:
    if not (parts := each(read_study_keys(path).part)):
        raise no_part(path)
    keys = parts[whole(number, "part", 1, len(parts)) - 1]
    if len(parts) > 1:
        tell(
            Message(
                "This is part {n} of {count}.", "`part` picks another.", n=number, count=len(parts)
            )
        )
    if keys.capacity:
        tell(Message("The page leaves the study's capacity out, and decides each row by itself."))
        keys = msgspec.structs.replace(keys, capacity={})
    names = named_files(StudyKeys(VERSION, keys))
    files = {name: read_bytes(path.parent / name) for name in names}
    for key in ("data", "rows"):  # Pasted rows become a file, like any other.
        if isinstance(text := getattr(keys, key), str) and text not in files:
            files[name := f"pasted-{key}.txt"] = text.encode("utf-8-sig")
            keys = msgspec.structs.replace(keys, **{key: name})
    # Priors and costs become stakes. The keys lose them, since the classes may yet change.
    with errors_at(str(path)):
        state = State.of(Given(keys, files).with_keys(priors=None, title=keys.title or path.stem))
        if priors := each(keys.priors):
            stated = state.problem.model.with_priors(priors[0])
            positive = stated.policy(state.problem.loss).positive(keys.positive)
            state = state.with_stakes(priors=tuple(stated.priors.tolist()), positive=positive)
    given = state.given.with_keys(loss=[], positive=None)
    if learners := state.problem.learners:
        given = given.with_keys(density=keys.density or learners[0].method.name)
    return replace(state, given=given)
