"""Joins the runs of a project's components: their paths and test ids become relative to the project."""

import posixpath
from collections.abc import Sequence
from typing import Any

from pytest_assertiva.evidence.lines import either
from pytest_assertiva.evidence.run import LINE_SETS, Collection, Run


def with_paths_under(event: dict[str, Any], folder: str) -> dict[str, Any]:
    """Changes the event in place."""

    def moved(path: str) -> str:
        return posixpath.normpath(posixpath.join(folder, path))

    for part in (event, *event.get("assertions", ()), *event.get("calls", ())):
        if part.get("path"):
            part["path"] = moved(part["path"])
        if part.get("via"):
            part["via"] = [(moved(path), line) for path, line in part["via"]]
        if part.get("defined"):
            part["defined"] = (moved(part["defined"][0]), part["defined"][1])
    for name in event.keys() & {"reach", "turns"}:
        event[name] = {moved(path): lines for path, lines in event[name].items()}
    for name in event.keys() & {"whole_files", "skipped_files"}:
        event[name] = [moved(path) for path in event[name]]
    if "uses" in event:
        event["uses"] = [
            (kind, place if kind == "spawn" else f"{folder}/{place}", path and moved(path), line, library)
            for kind, place, path, line, library in event["uses"]
        ]
    if event.get("crash"):
        frames = [(moved(path), line, name) for path, line, name in event["crash"].get("frames", ())]
        event["crash"] = event["crash"] | {"frames": frames}
    if event.get("event") == "shared":
        shared = event["fixtures"].items()
        event["fixtures"] = {name: {moved(path): lines for path, lines in reach.items()} for name, reach in shared}
    if "effects" in event:
        parts = (effect.partition(":") for effect in event["effects"])
        event["effects"] = [
            kind + colon + (moved(place) if kind in ("read", "write") else place) for kind, colon, place in parts
        ]
    return event


def with_ids_under(run: Run, prefix: str) -> Run:
    if not prefix:
        return run
    tests = [
        test.model_copy(update={"id": prefix + test.id, "path": prefix + test.path})
        if test.line is None and test.path == test.id.partition("::")[0] and not test.path.startswith(prefix)
        else test.model_copy(update={"id": prefix + test.id})
        for test in run.tests
    ]
    deselected = [prefix + test for test in run.collection.deselected]
    collection = run.collection.model_copy(update={"deselected": deselected})
    return run.model_copy(update={"tests": tests, "collection": collection, "id_prefix": ""})


def joined(runs: Sequence[Run]) -> Run:
    if len(runs) == 1:
        return runs[0]
    whole = Run(root=runs[0].root if runs else "", started=min((run.started for run in runs), default=0.0))
    whole.runner = ", ".join(dict.fromkeys(run.runner for run in runs))
    for run in runs:
        whole.duration += run.duration
        whole.environment |= run.environment
        whole.tests += run.tests
        whole.effects += run.effects
        whole.coverage += run.coverage
        whole.build_failure = whole.build_failure or run.build_failure
        whole.incomplete += run.incomplete
        for name in Collection.model_fields:
            getattr(whole.collection, name).extend(getattr(run.collection, name))
        for path, file in run.files.items():
            known = whole.files.get(path, file)
            masks = {name: either(getattr(known, name), getattr(file, name)) for name in LINE_SETS}
            whole.files[path] = file.model_copy(update=masks | {"measured": known.measured and file.measured})
    return whole
