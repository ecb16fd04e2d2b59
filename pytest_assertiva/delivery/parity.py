"""What the repository declares, and CI leaves out: local checks, runtimes and browser projects."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pytest_assertiva.delivery import pre_commit
from pytest_assertiva.delivery.inventory import Gate, Inventory
from pytest_assertiva.delivery.model import CHECKS, Place, is_unknown
from pytest_assertiva.delivery.options import read_options
from pytest_assertiva.delivery.repository import Repository
from pytest_assertiva.delivery.unselected import may_test
from pytest_assertiva.delivery.verdicts import Verdict, gap, unless_unknown
from pytest_assertiva.delivery.yaml_nodes import mapping, strings
from pytest_assertiva.errors import Refusal
from pytest_assertiva.source.parsers import language_of, parse, text_of, walk
from pytest_assertiva.wording import say, some
from pytest_assertiva.workspace.git import git

if TYPE_CHECKING:
    from tree_sitter import Node

# Each of these does the work of the tool that it is listed under, as part of its own.
_INCLUDED_IN = {
    "tsc": ("next build", "ng build", "vue-tsc", "tsgo", "react-scripts build", "tsup"),
    "eslint": ("next lint", "next build", "ng lint", "xo", "standard", "react-scripts build"),
    "cargo check": ("cargo build", "cargo test", "cargo clippy", "cargo nextest"),
    "go vet": ("golangci-lint", "go test"),
    "gofmt": ("golangci-lint", "go fmt"),
    "go fmt": ("golangci-lint", "gofmt"),
    "pyflakes": ("flake8",),
    "pycodestyle": ("flake8",),
    "biome format": ("biome",),
}


def local_only_checks(inventory: Inventory) -> Iterator[Verdict]:
    """Tests have a rule of their own, and housekeeping hooks are no loss."""
    in_ci = {gate.command.tool for gate in inventory.in_ci}
    missing: dict[str, Gate] = {}
    for gate in (gate for gate in inventory.gates if gate.pipeline.is_local):
        command = gate.command
        is_check = command.kind in CHECKS and command.kind not in ("tests", "coverage") and command.status == "blocking"
        is_about_code = command.tool not in (pre_commit.HOOK, "commitlint", "git diff")
        if is_check and is_about_code and in_ci.isdisjoint((command.tool, *_INCLUDED_IN.get(command.tool, ()))):
            missing.setdefault(command.tool, gate)
    hosted = _hosted_hooks(inventory) if missing else set()
    for tool, gate in missing.items():
        message = say("`{tool}` is a check in `{path}`, but no CI file runs it.", tool=tool, path=gate.pipeline.path)
        finding = gap("check-not-in-ci", gate.command.site.place, message, say("Add a CI step that runs it."))
        if tool not in hosted:
            yield unless_unknown(finding, inventory.blind_spots, say("Whether CI runs `{tool}`.", tool=tool))


def _hosted_hooks(inventory: Inventory) -> set[str]:
    """The tools that the pre-commit.ci service runs, if there is any sign of it."""
    repository = inventory.repository
    hooks = [gate for gate in inventory.gates if gate.pipeline.path == pre_commit.CONFIG]
    if not hooks:
        return set()
    config = mapping(repository.yaml(pre_commit.CONFIG)[0])
    texts = map(
        repository.text,
        [pre_commit.CONFIG, *repository.matching("{README,CONTRIBUTING}*"), *repository.matching(".github/*")],
    )
    if "ci" not in config and not any(re.search(r"pre-commit[.-]ci", text) for text in texts):
        try:
            if not git(repository.root, "log", "--no-show-signature", "--format=%an", "-300").count(b"pre-commit-ci"):
                return set()
        except Refusal:
            return set()
    skipped = strings(mapping(config.get("ci")).get("skip"))
    return {gate.command.tool for gate in hooks if gate.job.name not in skipped}


def untested_runtimes(inventory: Inventory) -> Iterator[Verdict]:
    for runtime, ecosystem, declared in (("Python", "python", _pythons), ("Node", "javascript", _nodes)):
        supported = declared(inventory.repository)
        gates = [gate for gate in inventory.in_ci if may_test(gate.command, ecosystem)]
        versions = {gate: _versions(gate, runtime.lower()) for gate in gates}
        tested = {version for found in versions.values() for version in found or ()}
        if not gates or not (missing := [version for version in supported if version not in tested]):
            continue
        blind = sorted({*inventory.blind_spots, *(gate.step.site.place for gate in gates if versions[gate] is None)})
        names = f"{runtime} {', '.join(missing)}"
        message = say("The project says that it supports {names}, but no CI job tests on that.", names=names)
        fix = say("Add it to the matrix of job `{job}`, or stop declaring it.", job=gates[0].job.name)
        yield unless_unknown(
            gap("runtime-not-in-ci", supported[missing[0]], message, fix),
            blind,
            say("Whether CI tests on {names}.", names=names),
        )


def _versions(gate: Gate, runtime: str) -> set[str] | None:
    """None if one of them is not a plain number, as with `3.x`, `lts/*` or a version file."""
    written = set(gate.job.runtimes.get(runtime, ()))
    if runtime == "python":
        # tox and nox name their interpreters, but skip those that the job lacks.
        written = set(gate.command.site.pythons) | written
        setup = " ".join(
            command.text
            for step in gate.job.steps
            for command in step.commands
            if command.tool in ("uv", "conda", "mamba", "micromamba", "pyenv")
        )
        written |= {*re.findall(r"\b3\.\d+", setup), *filter(None, [gate.command.site.variables.get("UV_PYTHON")])}
    found = [re.match(r"\D*(\d\.\d+)" if runtime == "python" else r"v?(\d+)", version) for version in written]
    return (
        {match[1] for match in found if match} if found and all(found) and not any(map(is_unknown, written)) else None
    )


def _pythons(repository: Repository) -> dict[str, Place]:
    supported: dict[str, Place] = {}
    for path in ("pyproject.toml", "setup.cfg", "setup.py"):
        text = re.sub(r"(?m)^\s*#.*", "", repository.text(path))
        for found in re.finditer(r"Programming Language :: Python :: (3\.\d+)", text):
            supported.setdefault(found[1], repository.place(path, found[0]))
        if floor := re.search(
            r"""(?m)^\s*(?:requires-python|python_requires|python)\s*=\s*['"]?(?:>=|\^|~=)\s*(3\.\d+)""", text
        ):
            supported.setdefault(floor[1], repository.place(path, floor[0].strip()))
            supported = {
                version: place for version, place in supported.items() if int(version[2:]) >= int(floor[1][2:])
            }
    return dict(sorted(supported.items(), key=lambda item: int(item[0][2:])))


def _nodes(repository: Repository) -> dict[str, Place]:
    if repository.json("package.json").get("private"):
        return {}
    ranges = str(repository.json("package.json", "engines").get("node", "")).split("||")
    floors = (found[1] for text in ranges if (found := re.match(r"\s*(?:>=|\^|~|=)?\s*v?([1-9]\d*)", text)))
    return dict.fromkeys(floors, repository.place("package.json", '"engines"', '"node"'))


def untested_browsers(inventory: Inventory) -> Iterator[Verdict]:
    gates = [gate for gate in inventory.in_ci if gate.command.tool == "playwright test"]
    chosen = [read_options(gate.command.arguments, "--project") for gate in gates]
    if not gates or not all(options.has("--project") for options in chosen):
        return
    names = [name.lower() for options in chosen for name in (*options.values("--project"), *options.positional)]
    blind = sorted(
        {*inventory.blind_spots, *(gate.command.site.place for gate in gates if is_unknown(gate.command.text))}
    )
    for path in inventory.repository.matching("**/playwright.config.{js,ts,mjs,cjs,mts,cts}"):
        if not any(gate.command.site.folder == path.rpartition("/")[0] for gate in gates):
            continue
        projects = _projects(parse(inventory.repository.text(path), language_of(path) or "typescript").root_node)
        if missing := [
            name
            for name in projects
            if not any(re.fullmatch(re.escape(n).replace(r"\*", ".*"), name.lower()) for n in names)
        ]:
            message = say("No CI job runs these Playwright projects: {names}.", names=some(missing))
            finding = gap(
                "browser-not-in-ci",
                Place(path, projects[missing[0]]),
                message,
                say("Add a `--project` for each, or give none."),
            )
            yield unless_unknown(finding, blind, say("Whether CI runs these tests: {names}.", names=some(missing)))


def _projects(tree: Node) -> dict[str, int]:
    """Each one's name and line, but for those that others bring along."""

    def values(node: Node, *keys: str) -> list[Node]:
        pairs = (
            pair for pair in walk(node) if pair.type == "pair" and text_of(pair.child_by_field_name("key")) in keys
        )
        return [value for pair in pairs if (value := pair.child_by_field_name("value"))]

    entries = [
        entry
        for array in values(tree, "projects")
        if array.type == "array"
        for entry in array.named_children
        if entry.type == "object"
    ]
    needed = {text_of(part)[1:-1] for value in values(tree, "dependencies", "teardown") for part in walk(value)}
    names = [name for entry in entries for name in values(entry, "name")[:1] if name.type == "string"]
    return {text_of(name)[1:-1]: name.start_point[0] + 1 for name in names if text_of(name)[1:-1] not in needed}
