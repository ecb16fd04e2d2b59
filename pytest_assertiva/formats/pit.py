"""PIT's mutations.xml. PIT changes bytecode, so a mutant has a line and a description (in `reason`) but no text."""

from xml.etree.ElementTree import Element

from pytest_assertiva.evidence.mutants import Mutant, Status
from pytest_assertiva.formats.documents import Document
from pytest_assertiva.formats.imported import Imported, hookimpl
from pytest_assertiva.home import digest

# `detected` is no guide: it is also true for mutants that could not run.
_STATUSES: dict[str, Status] = {
    "KILLED": "killed",
    "SURVIVED": "survived",
    "TIMED_OUT": "timeout",
    "NO_COVERAGE": "no-coverage",
    "NOT_STARTED": "not-run",
    "STARTED": "not-run",
}


@hookimpl
def pytest_assertiva_import(document: Document) -> Imported | None:
    root = document.root("mutations")
    return None if root is None else Imported("mutation", "pit", mutants=list(map(_mutant, root.iter("mutation"))))


def _mutant(mutation: Element) -> Mutant:
    told = {child.tag: " ".join("".join(child.itertext()).split()) for child in mutation}
    package, _, class_name = told.get("mutatedClass", "").rpartition(".")
    line, stated = int(told["lineNumber"]), mutation.attrib["status"].upper()
    status = _STATUSES.get(stated, "inconclusive")
    operator = told.get("mutator", "").rpartition(".")[2]
    description = told.get("description") or operator
    identity = ("mutatedClass", "mutatedMethod", "methodDescription", "mutator", "index", "indexes", "lineNumber")
    return Mutant(
        id=digest(*(told.get(tag, "") for tag in identity))[:12],
        path="/".join([*filter(None, package.split(".")), told.get("sourceFile", "")]),
        line=line,
        column=1,
        end_line=line,
        end_column=1,
        operator=operator,
        original="",
        replacement="",
        function=f"{class_name}.{told.get('mutatedMethod', '')}",
        status=status,
        killed_by=told.get("killingTest") or told.get("killingTests", "").partition("|")[0] or None,
        reason=f"{description} ({stated})" if status == "inconclusive" else description,
        reached_by=int(mutation.get("numberOfTestsRun", 0)),
    )


def shown_on(mutant: Mutant, line: str) -> Mutant:
    """A mutant without text is shown as its source line, with what was done to it."""
    span = {"column": len(line) - len(line.lstrip()) + 1, "end_line": mutant.line, "end_column": len(line) + 1}
    texts = {"original": line.lstrip(), "replacement": f"<{mutant.reason or mutant.operator}>"}
    return mutant.model_copy(update=span | texts)
