"""Tests that no CI job selects."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from pytest_assertiva.delivery.inventory import Gate, Inventory
from pytest_assertiva.delivery.model import Command, Place, is_unknown
from pytest_assertiva.delivery.options import read_options
from pytest_assertiva.delivery.pytest_choice import Choice, PythonTests
from pytest_assertiva.delivery.repository import Repository, glob_pattern, is_under, join
from pytest_assertiva.delivery.verdicts import Open, Verdict, gap
from pytest_assertiva.evidence.run import Test
from pytest_assertiva.wording import brief, say, some
from pytest_assertiva.workspace.components import ECOSYSTEMS

# What is in these folders is a sample, a tool or another's code, which CI need not test.
ASIDE = frozenset(
    [
        "doc",
        "docs",
        "example",
        "examples",
        "sample",
        "samples",
        "demo",
        "demos",
        "benchmark",
        "benchmarks",
        "bench",
        "scripts",
        "tools",
        "data",
        "resources",
        "fixtures",
        "__fixtures__",
        "testdata",
        "test-data",
        "templates",
        "vendor",
        "_vendor",
        "_vendored",
        "vendored",
        "third_party",
        "target",
        "build",
        "dist",
    ]
)
_RUNNERS = {
    "python": (
        "pytest unittest nose2 nosetests trial stestr green manage.py django-admin django setup.py hatch "
        "ward doctest xdoctest"
    ),
    "javascript": (
        "jest vitest mocha ava tap tape jasmine karma uvu playwright cypress wdio testcafe web-test-runner "
        "wtr cucumber-js qunit borp bun deno ng react-scripts craco vue-cli-service node"
    ),
    "go": "go richgo gotestsum ginkgo",
    "rust": "cargo cross",
    "ruby": "rspec rails",
    "php": "phpunit pest artisan",
}
_ECOSYSTEM_OF = {tool: name for name, tools in _RUNNERS.items() for tool in tools.split()}
_JS_VALUES = """
-t -c -g -r -R -w --config --testNamePattern --grep --reporter --reporters --project --shard --maxWorkers --workers
--require --timeout --exclude --ignore --testPathIgnorePatterns --testPathPattern --testPathPatterns --root --rootDir
--dir --spec"""


def ecosystem_of(path: str) -> str | None:
    return ECOSYSTEMS.get(posixpath.splitext(path)[1])


def may_test(command: Command, ecosystem: str | None) -> bool:
    """A build tool can start any runner."""
    return command.kind == "tests" and _ECOSYSTEM_OF.get(command.tool.split()[0], ecosystem) == ecosystem


def unselected_tests(inventory: Inventory, tests: Sequence[Test], names: list[Test]) -> Iterator[Verdict]:
    """`names` gets every test that a finding is about."""
    python = PythonTests(inventory.repository, tests)
    by_ecosystem: dict[str | None, list[Test]] = {}
    for test in tests:
        if ASIDE.isdisjoint(folders := test.path.split("/")[:-1]) and not any(folder[0] == "." for folder in folders):
            by_ecosystem.setdefault(ecosystem_of(test.path), []).append(test)
    for ecosystem, own in by_ecosystem.items():
        runs = {
            (g.command.words, g.command.site.folder, g.command.site.variables.get("PYTEST_ADDOPTS")): g
            for g in inventory.in_ci
            if may_test(g.command, ecosystem)
        }
        left, blind = own, list(inventory.blind_spots)
        for gate in runs.values():
            if (chooses := _choice(gate.command, python, inventory.repository)) is None:
                blind.append(gate.command.site.place)
            else:
                left = [test for test in left if not chooses(test)]
        left = [test for test in left if ecosystem != "python" or python.is_test(test)]
        if left and blind:
            question = say("Whether CI runs these tests: {names}.", names=some(_grouped(left, own)))
            yield Open(question, tuple(sorted(set(blind))))
        elif left:
            names += left
            yield from _findings(inventory, left, own, list(runs.values()))


def _findings(inventory: Inventory, left: list[Test], own: list[Test], runs: list[Gate]) -> Iterator[Verdict]:
    message = say(
        "Tests that no CI job selects: {count}, namely {names}.", count=len(left), names=some(_grouped(left, own))
    )
    if not runs:
        place = Place(next(pipeline.path for pipeline in inventory.pipelines if not pipeline.is_local))
        yield gap("tests-not-in-ci", place, message, say("Add a step that runs them."))
        return
    nearest = max(
        runs,
        key=lambda gate: (
            bool(gate.job.triggers),
            is_under(left[0].path, gate.command.site.folder),
            len(gate.command.site.folder),
        ),
    )
    fix = say("Widen `{command}`, or add a step that runs them.", command=brief(nearest.command.text))
    yield gap("tests-not-in-ci", nearest.command.site.place, message, fix)


def _grouped(left: list[Test], own: list[Test]) -> list[str]:
    """By name while they are few, and otherwise by file where a whole file is left out."""
    ids = dict.fromkeys(test.id for test in left)
    partly = {test.path for test in own if test.id not in ids or len(left) <= 5}
    return list(dict.fromkeys(test.id if test.path in partly else test.path for test in left))


def _choice(command: Command, python: PythonTests, repository: Repository) -> Choice | None:
    tool, folder = command.tool, command.site.folder
    if command.guessed or is_unknown(folder):
        return None
    if tool == "pytest":
        return python.pytest(command)
    if tool in ("unittest", "manage.py test", "django-admin test", "django test"):
        return python.unittest(command)
    if tool in ("jest", "vitest", "mocha", "playwright test", "node --test"):
        return _javascript(command, repository)
    if tool == "go test":
        packages = [
            word
            for word in command.arguments
            if word.startswith(".") or is_unknown(word) or "/" in word.partition("=")[0]
        ]
        if any(not word.startswith(".") for word in packages):
            return None
        patterns = [join(folder, word.replace("...", "**") + "/*") for word in packages or ["."]]
        return lambda test: any(glob_pattern(pattern).fullmatch(test.path) for pattern in patterns)
    if tool in ("mvn", "gradle"):
        written = [
            *read_options(command.arguments, "--tests").values("--tests"),
            *(w[7:] for w in command.arguments if w.startswith("-Dtest=")),
        ]
        classes = [re.split(r"[#]", part)[0] for text in written for part in text.split(",")]
        if (
            classes
            and all(re.fullmatch(r"\*?[A-Z][\w*]*", name) for name in classes)
            and {"verify", "install", "check", "build"}.isdisjoint(command.arguments)
        ):
            return lambda test: any(
                fnmatchcase(posixpath.basename(test.path).partition(".")[0], name) for name in classes
            )
    return lambda test: True


def _javascript(command: Command, repository: Repository) -> Choice | None:
    """A runner's configuration is code, so it is taken to allow every file."""
    tool, folder = command.tool, command.site.folder
    options = read_options(command.arguments, _JS_VALUES)
    filters = [word for word in (*options.positional, *options.rest) if word not in ("run", "watch")]
    doubtful = any(
        a[:1] == "-" and "=" not in a and a not in _JS_VALUES.split() and b in filters and "/" not in b
        for a, b in zip(command.arguments, command.arguments[1:], strict=False)
    )
    filters += options.values("--testPathPattern", "--testPathPatterns", "--spec")
    if any(map(is_unknown, filters)):
        return None
    # Mocha adds the files of its settings to those that it is given.
    has_more = tool == "mocha" and (
        repository.matching(join(folder, ".mocharc*"))
        or repository.json(join(folder, "package.json"), "mocha")
        or options.has("--config")
    )
    excluded = options.values("--testPathIgnorePatterns") if tool == "jest" else options.values("--exclude", "--ignore")
    is_wider = options.has("-c", "--config", "--root", "--rootDir", "--projects", "--dir")

    def fits(path: str, text: str) -> bool:
        if tool in ("jest", "playwright test"):
            # Regular expressions, of which only the plain ones are followed.
            return any(
                part.replace("\\", "").removeprefix("./").removeprefix("<rootDir>").lower() in f"/{path}".lower()
                for part in text.split("|")
            )
        whole = join(folder, text)
        return (
            is_under(path, whole)
            or bool(glob_pattern(whole).fullmatch(path))
            or (tool == "vitest" and text.lower() in path.lower())
        )

    is_plain = not any(
        re.search(r"[(\[+!^$]" + r"|[*?]" * (tool in ("jest", "playwright test")), text) for text in filters
    )

    def chooses(test: Test) -> bool:
        if not (is_wider or filters or is_under(test.path, folder)) or any(
            fits(test.path, text) for text in excluded if text
        ):
            return False
        if tool != "playwright test" and re.search(
            r"""\btest\b[^;]{0,200}from ['"]@playwright/test['"]""", repository.text(test.path)[:5000]
        ):
            return False
        return (
            not filters or doubtful or bool(has_more) or not is_plain or any(fits(test.path, text) for text in filters)
        )

    return chooses
