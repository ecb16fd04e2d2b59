"""Source files whose change starts no tests."""

import re
from collections.abc import Iterator, Sequence

from pytest_assertiva.delivery.inventory import Inventory
from pytest_assertiva.delivery.repository import Repository
from pytest_assertiva.delivery.unselected import ASIDE, ecosystem_of, may_test
from pytest_assertiva.delivery.verdicts import Verdict, gap, unless_unknown
from pytest_assertiva.evidence.run import Test
from pytest_assertiva.probe.project import Project
from pytest_assertiva.source.languages import PYTHON, language_of
from pytest_assertiva.wording import say, some

_SOURCE_FOLDERS = frozenset({"src", "lib", "app", "pkg", "internal", "cmd"})


def skipping_filters(inventory: Inventory, tests: Sequence[Test]) -> Iterator[Verdict]:
    for ecosystem in sorted({ecosystem_of(test.path) or "" for test in tests} - {""}):
        jobs = {
            gate.job: None for gate in inventory.in_ci if may_test(gate.command, ecosystem) and not gate.command.guessed
        }
        triggers = [trigger for job in jobs for trigger in job.triggers]
        if not triggers or not all(trigger.admits for trigger in triggers):
            continue
        sources = _sources(inventory.repository, ecosystem, {test.path for test in tests})
        if skipped := [
            path for path in sources if not any(trigger.admits and trigger.admits(path) for trigger in triggers)
        ]:
            blind = {place for place, _ in inventory.unresolved}
            for gate in (gate for gate in inventory.in_ci if gate.command.is_opaque and gate.job.has_source):
                if any(not trigger.admits or any(map(trigger.admits, skipped)) for trigger in gate.job.triggers):
                    blind.add(gate.command.site.place)
            message = say(
                "Source files whose change starts no test job: {count}, namely {names}.",
                count=len(skipped),
                names=some(skipped),
            )
            place = next((trigger.place for trigger in triggers if trigger.place.line > 1), triggers[0].place)
            finding = gap("path-filter-skips-tests", place, message, say("Let the path filter take them in."))
            yield unless_unknown(
                finding, sorted(blind), say("Whether a change to {names} starts tests.", names=some(skipped))
            )


def _sources(repository: Repository, ecosystem: str, test_files: set[str]) -> list[str]:
    """Only what is plainly the product's own code."""
    project, found = Project(repository.root), []
    texts = (repository.text(path) for path in test_files if path.endswith(".py"))
    imported = {name for text in texts for name in re.findall(r"(?m)^(?:lazy )?(?:from|import) (\w+)", text)}
    for path in sorted(repository.files):
        *folders, _ = path.split("/")
        if ecosystem_of(path) != ecosystem or not ASIDE.isdisjoint(folders) or path[0] == ".":
            continue
        language = language_of(path)
        is_test = project.role_of(path) == "test" or (
            language and language is not PYTHON and ecosystem != "rust" and language.may_hold_tests(path)
        )
        is_packaged = f"{'/'.join(folders)}/__init__.py" in repository.files or not _SOURCE_FOLDERS.isdisjoint(folders)
        if (is_packaged or path.partition("/")[0].removesuffix(".py") in imported) and not is_test:
            found.append(path)
    return found
