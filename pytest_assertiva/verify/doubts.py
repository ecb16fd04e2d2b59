"""What a change leaves unproven. None of it fails the command without `--strict`."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from pytest_assertiva.evidence.report import Finding
from pytest_assertiva.source.environment_keys import documented_keys, keys_read
from pytest_assertiva.verify.change import SNAPSHOT
from pytest_assertiva.verify.examination import Examination
from pytest_assertiva.verify.new_tests import NOT_THE_PRODUCT, family_of
from pytest_assertiva.wording import say


def doubts(found: Examination) -> Iterator[Finding]:
    yield from _unreached(found)
    yield from (flaw for flaw in found.flaws if flaw.level == "false-green")
    yield from _lone_snapshots(found)
    yield from _undeclared_keys(found)
    for path, line, name in found.evidence.inline:
        yield Finding(
            rule="unexamined",
            level="gap",
            provenance="unknown",
            test=f"{path}::{name}",
            path=path,
            line=line,
            message=say("This test lives in the file that it tests, so it cannot be run on that file's old code."),
            fix=say("Move it to a test file if it is the evidence for the change."),
        )
    for path in found.change.submodules:
        message = say("This submodule changed. Its old code was not examined.")
        yield Finding(rule="unexamined", level="gap", provenance="unknown", path=path, line=1, message=message)


def _unreached(found: Examination) -> Iterator[Finding]:
    files = found.suite.files
    attempts = [attempt for test in found.suite.tests for attempt in test.attempts]
    spawns = any(not {"spawn", "fork"}.isdisjoint(attempt.effects) for attempt in attempts)
    measured = {PurePosixPath(path).suffix for path, file in files.items() if file.measured and file.reached != "0"}
    # Other languages' coverage is by package or module, and misses a call from the tests of another.
    covered = {file.path: file for file in found.suite.coverage if family_of(file.path) == "JavaScript"}
    for function in (function for function in found.code.functions if not NOT_THE_PRODUCT.search(function.path)):
        if coverage := covered.get(function.path):
            is_unreached = {*function.body}.isdisjoint(coverage.executed) and any(
                n in function.body for n in coverage.missing
            )
        else:
            file = files.get(function.path)
            reached = int(file.reached, 16) if file else 0
            is_measured = PurePosixPath(function.path).suffix in measured and (file is None or file.measured)
            is_unreached = is_measured and not any(reached >> line & 1 for line in function.body)
        if is_unreached:
            yield Finding(
                rule="changed-unreached",
                level="gap",
                provenance="inferred" if spawns or coverage else "observed",
                path=function.path,
                line=function.line,
                message=say("`{name}` changed, and no test reaches it.", name=function.name),
                fix=say("Add a test that calls it."),
            )


def _lone_snapshots(found: Examination) -> Iterator[Finding]:
    change = found.change
    others = (file for file in change.on("code") if not file.is_program and not file.path.endswith((".md", ".rst")))
    if found.code.meaningful or any(others):
        return
    edited = {PurePosixPath(test.case.path).name.partition(".")[0] for test in found.evidence.tests if test.is_claim}
    for file in change.on("test"):
        is_explained = not edited.isdisjoint(re.split(r"[/.]", file.path))
        if not (SNAPSHOT.search(file.path) and file.old and file.new) or is_explained:
            continue
        if not set(file.old.data.splitlines()) <= set(file.new.data.splitlines()):
            yield Finding(
                rule="snapshot-without-change",
                level="gap",
                path=file.path,
                line=1,
                message=say("This snapshot was updated, although no code changed."),
                fix=say("Find out why the output differs, and say so in the change."),
            )


def _undeclared_keys(found: Examination) -> Iterator[Finding]:
    for file in found.code.files:
        example, known = documented_keys(found.root, file.path)
        known |= {key for key, _ in keys_read(file.before.text)}
        for key, line in keys_read(file.after.text) if example else ():
            is_code = key in file.after.words or f'"{key}' in file.after.words
            if is_code and key not in known:
                known.add(key)
                yield Finding(
                    rule="undeclared-env-key",
                    level="gap",
                    provenance="inferred",
                    path=file.path,
                    line=line,
                    message=say("The change reads `{key}`, which `{example}` lacks.", key=key, example=example),
                    fix=say("Add the key to the example."),
                )
