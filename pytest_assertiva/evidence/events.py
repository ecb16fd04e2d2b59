"""Builds a run from the events that a probe or a bridge wrote. The format is in docs/events.md."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.lines import either, joined_reach
from pytest_assertiva.evidence.run import LINE_SETS, RED, Run, Test
from pytest_assertiva.wording import say

_READABLE_VERSION = 1


def read_events(file: Path) -> Iterator[dict[str, Any]]:
    """A last line that was cut short is left out, as a killed run can leave one."""
    with file.open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            try:
                if line.strip():
                    yield json.loads(line)
            except (ValueError, RecursionError) as error:
                if line.endswith(b"\n"):
                    raise Refusal(f"{file}:{number} is not JSON: {error}. Record the run again.") from None


def build_run(events: Iterable[Mapping[str, Any]]) -> Run:
    try:
        return _assemble(events)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise Refusal(f"An event has a missing or wrong field: {error}. Record the run again.") from error


def _assemble(events: Iterable[Mapping[str, Any]]) -> Run:
    run: dict[str, Any] = {}
    tests: dict[str, dict[str, Any]] = {}
    files: dict[str, dict[str, Any]] = {}
    effects: set[str] = set()
    incomplete: list[str] = []
    ended = False

    def test_named(name: str) -> dict[str, Any]:
        return tests.setdefault(name, {"id": name, "path": name.partition("::")[0], "attempts": []})

    for event in events:
        match event["event"]:
            case "session":
                if event["version"] != _READABLE_VERSION:
                    raise Refusal(f"These events have format version {event['version']}. Upgrade Assertiva.")
                run.update(event)
            case "test":
                test_named(event["id"]).update(event)
            case "attempt":
                test_named(event["test"])["attempts"].append(event)
            case "file":
                _merge_file(files, event)
            case "collection":
                run["collection"] = event
            case "process":
                effects.update(event["effects"])
            case "shared":
                for name in ("uses", "session_fixtures", "late_imports"):
                    run.setdefault(name, []).extend(event.get(name, ()))
                shared = run.setdefault("shared_reach", {})
                for name, reach in event.get("fixtures", {}).items():
                    shared[name] = joined_reach(shared.get(name, {}), reach)
            case "coverage":
                run.setdefault("coverage", []).append(event)
            case "build-failure":
                run["build_failure"] = event["message"]
                incomplete.append(say("The build failed, so some tests did not run. {output}", output=event["message"]))
            case "incomplete":
                incomplete.append(event["message"])
            case "lost-worker":
                incomplete.append(say("Worker {name} stopped before it had reported.", name=event["name"]))
            case "fault":
                incomplete.append(describe_fault(event["message"]))
            case "end":
                ended = True
                run["duration"] = event["duration"]
                if event.get("interrupted"):
                    incomplete.append(interruption(event["interrupted"]))
    for test in tests.values():
        _conclude(test)
    if not ended:
        incomplete.append(unfinished())
    elif not tests:
        incomplete.append(say("No test ran. Check the paths and filters on the command line."))
    elif not_run := sum(test["outcome"] == "not-run" for test in tests.values()):
        incomplete.append(say("{count} of {total} tests did not run.", count=not_run, total=len(tests)))
    parts = {"tests": list(tests.values()), "files": files, "effects": sorted(effects)}
    # Once it is built, the run and the report share the tests' schema.
    Test.model_rebuild()
    return Run.model_validate(run | parts | {"incomplete": list(dict.fromkeys(incomplete))})


def interruption(reason: str) -> str:
    return say("The run was interrupted: {reason}", reason=reason)


def unfinished() -> str:
    return say("The run stopped before its end. Run it again.")


def describe_fault(details: str) -> str:
    return say(
        "Assertiva hit a fault of its own. The tests' results stand. Please report this: {details}", details=details
    )


def _conclude(test: dict[str, Any]) -> None:
    outcomes = [attempt["outcome"] for attempt in test["attempts"]]
    # A test can also run again without being retried, and then a later pass does not undo a failure.
    final = [attempt["outcome"] for attempt in test["attempts"] if attempt.get("final")]
    test["outcome"] = (final or outcomes or ["not-run"])[-1]
    test["flaky"] = test["outcome"] == "passed" and not set(RED).isdisjoint(outcomes)


def _merge_file(files: dict[str, dict[str, Any]], event: Mapping[str, Any]) -> None:
    """Each process that loaded a file reports on it."""
    file = files.setdefault(event["path"], dict(event))
    file["measured"] = file.get("measured", True) and event.get("measured", True)
    for name in LINE_SETS:
        file[name] = either(file.get(name, "0"), event.get(name, "0"))
