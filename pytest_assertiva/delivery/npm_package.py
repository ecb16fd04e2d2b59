"""Compares the files that npm would pack with those that the package's entry points need."""

import json
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pytest_assertiva.delivery.artifacts import Artifact, failed_build
from pytest_assertiva.delivery.model import Shell, Site
from pytest_assertiva.delivery.replay import everything_in, refuse_releases
from pytest_assertiva.delivery.repository import Repository, glob_pattern, join
from pytest_assertiva.errors import Refusal, Unanswered
from pytest_assertiva.source.parsers import language_of, parse, text_of, walk
from pytest_assertiva.source.tables import table
from pytest_assertiva.wording import say, some
from pytest_assertiva.workspace.lab import Lab, ProjectCopy
from pytest_assertiva.workspace.processes import run_child

TIME_LIMIT = 900
_ENTRY_FIELDS = ("main", "module", "types", "typings", "bin", "exports")
_ENDINGS = ("", ".js", ".json", ".node", "/index.js", "/index.json", "/package.json", ".d.ts", ".ts", ".mjs", ".cjs")
_DECLARED = ("dependencies", "peerDependencies", "optionalDependencies")


def is_published(repository: Repository, folder: str) -> bool:
    manifest = repository.json(join(folder, "package.json"))
    return bool(
        not manifest.get("private")
        and manifest.get("name")
        and manifest.get("version")
        and manifest.keys() & {"files", "exports", "bin", "main"}
    )


def check_package(lab: Lab, repository: Repository, folder: str) -> Artifact:
    path = join(folder, "package.json")
    artifact = Artifact(say("npm package of `{path}`", path=path), repository.place(path, '"files"'))
    try:
        _check(lab, repository, folder, artifact)
    except Refusal as reason:
        artifact.conclude(str(reason), "unknown")
    return artifact


def _check(lab: Lab, repository: Repository, folder: str, artifact: Artifact) -> None:
    manifest, copy = repository.json(artifact.place.path), lab.copy()
    home, scripts = copy.root / folder, table(manifest, "scripts")
    fields = manifest | table(manifest, "publishConfig")
    entries = [posixpath.normpath(entry) for name in _ENTRY_FIELDS for entry in _paths(fields.get(name))]
    steps: list[str] = [name for name in ("prepack", "prepare") if name in scripts]
    if "build" in scripts and not all(_resolved(home, entry) for entry in entries if "*" not in entry):
        steps.insert(0, "build")
    for name in steps:
        refuse_releases(
            everything_in(repository, f"npm run {name}", Site(artifact.place, folder), Shell()), f"npm run {name}"
        )
    refuse_releases(
        everything_in(repository, "npm run postpack --if-present", Site(artifact.place, folder), Shell()), "npm pack"
    )
    packed = _pack(copy, home, "build" in steps, artifact)
    if packed is None:
        return
    lacking, absent, packages = _needs(home, entries, packed)
    undeclared = sorted(
        packages
        & (table(manifest, "devDependencies").keys() - {name for key in _DECLARED for name in table(manifest, key)})
    )
    if lacking:
        message = say("The package leaves out files that its entry points need: {names}.", names=some(lacking))
        artifact.accuse(
            "artifact-lacks-file",
            artifact.place,
            message,
            say("Add them to `files`, or take them out of `.npmignore`."),
        )
    if undeclared:
        message = say("The package imports {names}, which only `devDependencies` lists.", names=some(undeclared))
        place = repository.place(artifact.place.path, '"devDependencies"', f'"{undeclared[0]}"')
        artifact.accuse("artifact-lacks-dependency", place, message, say("Add it to the package's dependencies."))
    if absent and not artifact.findings:
        artifact.conclude(
            say("These entry points do not exist, and no build made them: {names}.", names=some(absent)), "unknown"
        )
    elif not artifact.findings:
        artifact.conclude(
            say("Its {count} files include all that its entry points import. They were not run.", count=len(packed)),
            "good",
        )


def _pack(copy: ProjectCopy, home: Path, builds: bool, artifact: Artifact) -> set[str] | None:
    listing = copy.root.parent / "packed.json"
    environment = copy.environment({"npm_config_update_notifier": "false", "HUSKY": "0"})
    for command in [["npm", "run", "build"]] * builds + [["npm", "pack", "--dry-run", "--json"]]:
        finished = run_child(command, home, environment, TIME_LIMIT, listing)
        text = listing.read_text(encoding="utf-8", errors="replace")
        if finished.status and (tool := re.search(r"([\w.-]+): (?:command )?not found", text + finished.output)):
            raise Unanswered(say("It was not built, because `{tool}` is not installed.", tool=tool[1]))
        if finished.timed_out or finished.status == 127 or ("not found" in finished.output and finished.status):
            raise Unanswered(say("It was not built: the build's own tools could not be had in time."))
        if finished.status:
            failed_build(artifact, copy.lab.redactor.text(text + finished.output))
            return None
    try:
        # The package's own scripts print before the listing.
        report = json.loads(text[max(text.rfind("[\n  {\n"), text.rfind("\n{\n"), 0) :])
        return {file["path"] for file in next(iter(report.values() if isinstance(report, dict) else report))["files"]}
    except ValueError, KeyError, TypeError, StopIteration:
        raise Unanswered(say("npm's list of the packed files cannot be read.")) from None


def _paths(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    # A condition for development leads to sources that are not meant to be shipped.
    items = (
        [item for key, item in value.items() if "source" not in key and key != "development"]
        if isinstance(value, dict)
        else value
    )
    for item in items if isinstance(items, list) else ():
        yield from _paths(item)


def _resolved(home: Path, path: str) -> str | None:
    return next((posixpath.normpath(path + ending) for ending in _ENDINGS if (home / (path + ending)).is_file()), None)


def _needs(home: Path, entries: list[str], packed: set[str]) -> tuple[list[str], list[str], set[str]]:
    """Files that are needed and not packed, entry points that do not exist, and the packages that are imported."""
    patterns = [glob_pattern(entry.replace("*", "**")) for entry in entries if "*" in entry]
    absent = [
        entry for entry in entries if "*" not in entry and not _resolved(home, entry) and not (home / entry).is_dir()
    ]
    pending = [
        *filter(None, (_resolved(home, entry) for entry in entries)),
        *(p for p in packed if any(g.fullmatch(p) for g in patterns)),
    ]
    needed, packages = set(pending), set[str]()
    for path in pending:
        for name in _imports(home / path) if path in packed else ():
            if not name.startswith("."):
                packages.add("/".join(name.split("/")[: 1 + name.startswith("@")]))
            elif (found := _resolved(home, posixpath.join(posixpath.dirname(path), name))) and found not in needed:
                needed.add(found)
                pending.append(found)
    return sorted(needed - packed), absent, packages


def _imports(file: Path) -> Iterator[str]:
    """Those that cannot fail quietly: not in a `try`, and for packages, not in a function either."""
    if language_of(file) != "javascript" or file.stat().st_size > 1_000_000:
        return
    for node in walk(parse(file.read_text(encoding="utf-8", errors="replace"), "javascript").root_node):
        source = node.child_by_field_name("source") if node.type in ("import_statement", "export_statement") else None
        if node.type == "call_expression" and text_of(node.child_by_field_name("function")) in ("require", "import"):
            arguments = node.child_by_field_name("arguments")
            source = arguments.named_children[0] if arguments and arguments.named_children else None
        if source and source.type == "string":
            around, name = set[str](), text_of(source)[1:-1]
            while source := source.parent:
                around.add(source.type)
            if not around & {"try_statement", "if_statement", "ternary_expression"} and (
                name[:1] == "." or "statement_block" not in around
            ):
                yield name
