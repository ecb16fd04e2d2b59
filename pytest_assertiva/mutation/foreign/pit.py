"""PIT for Maven. Its plugin is configured in the copy's POMs, and its report is read back."""

import re
from pathlib import Path
from urllib.parse import unquote
from xml.dom import minidom
from xml.dom.minidom import Element

from assertiva_shims.jvm import Sources
from assertiva_shims.maven import modules, pom_text, run_maven

from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.mutants import MISSED, Mutant
from pytest_assertiva.formats.documents import Document
from pytest_assertiva.formats.pit import shown_on
from pytest_assertiva.formats.reading import read
from pytest_assertiva.home import digest
from pytest_assertiva.mutation.advice import missing_test_for
from pytest_assertiva.mutation.exemptions import Exemptions
from pytest_assertiva.mutation.foreign.assignment import Assignment
from pytest_assertiva.mutation.foreign.targets import Target
from pytest_assertiva.wording import say

_PLUGIN = (
    "<plugin><groupId>org.pitest</groupId><artifactId>pitest-maven</artifactId><version>1.30.2</version>{}</plugin>"
)
_FOR_JUNIT_5 = (
    "<dependencies><dependency><groupId>org.pitest</groupId><artifactId>pitest-junit5-plugin</artifactId>"
    "<version>1.2.3</version></dependency></dependencies>"
)
# Thresholds would fail the build, and a history would stand in for runs and be written to.
_FIXED = {
    **dict.fromkeys(("mutationThreshold", "coverageThreshold", "testStrengthThreshold"), "0"),
    **dict.fromkeys(("timestampedReports", "failWhenNoMutations", "withHistory"), "false"),
    "maxSurviving": "-1",
}
_DROPPED = ("historyInputFile", "historyOutputFile", "dryRun")
# These would object to the POMs as they are rewritten.
_SKIPPED_CHECKS = ("-Dspotless.check.skip=true", "-Dsort.skip=true")
_ADVICE = {"ConditionalsBoundary": "boundary", "Negate": "negation", "Math": "arithmetic", "Void": "statement"}


def fits(assignment: Assignment) -> bool:
    if assignment.component.runner.name != "maven":
        return False
    poms = map(pom_text, modules(assignment.copy.root / assignment.component.path))
    return assignment.settings.mutate_with == "tool" or any("pitest-maven" in pom for pom in poms)


def run(assignment: Assignment) -> None:
    job, top = assignment.job(), assignment.copy.root
    sources, reports = Sources(job.root), job.temp / "pit"
    folders = [folder for folder in modules(job.root) if folder.is_relative_to(top) and (folder / "pom.xml").is_file()]
    shares: dict[Path, list[Target]] = {folder: [] for folder in folders}
    for target in assignment.targets:
        around = (folder for folder in folders if (top / target.path).is_relative_to(folder))
        shares[max(around, key=lambda folder: len(folder.parts))].append(target)
    poms = {folder: _parsed(folder / "pom.xml") for folder in folders}
    declared = {folder: _declaration(_parsed(folder / "pom.xml")) for folder in folders}
    uses_junit_5 = any(re.search("jupiter|spring-boot-starter-test", pom_text(folder)) for folder in folders)
    default = minidom.parseString(_PLUGIN.format(_FOR_JUNIT_5 if uses_junit_5 else "")).documentElement
    assert default
    for number, folder in enumerate(folders):
        nearest = (declared.get(at) for at in (folder, *folder.parents, *folders))
        plugin = poms[folder].importNode(next(filter(None, nearest), default), deep=True)
        paths = (target.path.removeprefix(assignment.component.prefix) for target in shares[folder])
        _configure(plugin, [name for path in paths for name in _classes(sources, path)], reports / str(number))
        _install(poms[folder], plugin)
    edits = {(folder / "pom.xml").relative_to(top).as_posix(): pom.toxml("utf-8") for folder, pom in poms.items()}
    assignment.copy.hold(edits)
    output = run_maven(job, ["test-compile", "org.pitest:pitest-maven:mutationCoverage", *_SKIPPED_CHECKS])
    if job.children[-1].timed_out:
        raise Refusal(say("The time budget ran out. Raise `budget`, or name less code."))
    if job.children[-1].status:
        told = "\n".join(re.findall(r"(?m)^.*(?:\[ERROR]|SEVERE).*\S.*", output)).partition("-> [Help")[0]
        raise Refusal(say('PIT failed. Set `mutate-with = "edits"` to do without it. {output}', output=told[:1500]))
    skipped = []
    for number, folder in enumerate(folders):
        report = reports / str(number) / "mutations.xml"
        module = f"{folder.relative_to(top).as_posix()}/".removeprefix("./").removeprefix(assignment.component.prefix)
        if report.exists():
            _collect(assignment, read(report, "mutation").mutants, shares[folder], sources, module)
        elif shares[folder] and not re.search(r"No mutations found", output):
            skipped.append(module or ".")
    assignment.notes.append(say("PIT ran the JVM mutants, each against the unit tests of its own module."))
    if skipped:
        raise Refusal(
            say(
                'PIT skipped `{module}`, as it does a module without tests. Set `mutate-with = "edits"`.',
                module=skipped[0],
            )
        )


def _parsed(file: Path) -> minidom.Document:
    """With its comments, as a licence check may look for one."""
    return minidom.parseString(Document(file).data.lstrip())


def _children(parent: Element, name: str) -> list[Element]:
    return [child for child in parent.childNodes if isinstance(child, Element) and child.tagName == name]


def _child(parent: Element, name: str) -> Element:
    assert parent.ownerDocument
    return next(iter(_children(parent, name)), None) or parent.appendChild(parent.ownerDocument.createElement(name))


def _remove(parent: Element, *names: str) -> None:
    for child in (child for name in names for child in _children(parent, name)):
        parent.removeChild(child)


def _is_pit(plugin: Element) -> bool:
    return any(re.search(r">\s*pitest-maven\s*<", name.toxml()) for name in _children(plugin, "artifactId"))


def _declaration(pom: minidom.Document) -> Element | None:
    """The fullest one, which may be in a profile."""
    found = filter(_is_pit, pom.getElementsByTagName("plugin"))
    return max(found, key=lambda plugin: len(plugin.toxml()), default=None)


def _classes(sources: Sources, path: str) -> list[str]:
    names = sources.classes(path)
    names += [f"{names[0]}Kt"] if path.endswith(".kt") else []
    return [pattern for name in names for pattern in (name, f"{name}$*")]


def _configure(plugin: Element, classes: list[str], reports: Path) -> None:
    """The project's choice of mutators, exclusions and tests stays."""
    _remove(plugin, "executions")
    configuration, document = _child(plugin, "configuration"), plugin.ownerDocument
    assert document
    values = _FIXED | {"skip": "false" if classes else "true", "reportsDirectory": str(reports)}
    lists = {"targetClasses": classes, "outputFormats": ["XML"]}
    _remove(configuration, *values, *lists, *_DROPPED)
    for name in (*values, *lists, *_DROPPED[:2]):
        _child(configuration, name).setAttribute("combine.self", "override")
    for name, value in values.items():
        _child(configuration, name).appendChild(document.createTextNode(value))
    for name, items in lists.items():
        for item in items:
            entry = _child(configuration, name).appendChild(document.createElement("param"))
            entry.appendChild(document.createTextNode(item))


def _install(pom: minidom.Document, plugin: Element) -> None:
    assert pom.documentElement
    for other in list(filter(_is_pit, pom.getElementsByTagName("plugin"))):
        _remove(other, "configuration", "executions")
    plugins = _child(_child(pom.documentElement, "build"), "plugins")
    own = next(filter(_is_pit, _children(plugins, "plugin")), None)
    if own:
        plugins.removeChild(own)
    plugins.appendChild(plugin)


def _collect(
    assignment: Assignment, mutants: list[Mutant], targets: list[Target], sources: Sources, module: str
) -> None:
    prefix = assignment.component.prefix
    by_class_path = {}
    for target in targets:
        package = sources.package(target.path.removeprefix(prefix)).replace(".", "/")
        by_class_path[f"{package}/{Path(target.path).name}".lstrip("/")] = target
    exemptions = {target.path: Exemptions(target.source, assignment.settings) for target in targets}
    for found in mutants:
        owner = by_class_path.get(found.path)
        if not owner or not owner.wants(found.function, found.line) or exemptions[owner.path].covers_line(found.line):
            continue
        mutant = shown_on(found, owner.source.line(found.line).rstrip("\r\n"))
        mutant.path, mutant.id = owner.path, digest(owner.path, found.id)[:10]
        mutant.killed_by = mutant.killed_by and _test_id(mutant.killed_by, sources, module, prefix)
        if mutant.status in MISSED:
            kind = next((kind for word, kind in _ADVICE.items() if mutant.operator.startswith(word)), "return")
            mutant.missing = missing_test_for(mutant.model_copy(update={"operator": kind}))
        is_unviable = (mutant.reason or "").endswith("(NON_VIABLE)")
        (assignment.unviable if is_unviable else assignment.mutants).append(mutant)


def _test_id(killer: str, sources: Sources, module: str, prefix: str) -> str:
    """PIT names a test by its JUnit Platform id, or as `package.Class.method(package.Class)`."""
    classes = re.findall(r"\[(?:nested-)?class:([^]]+)]", killer)
    method = re.search(r"\[(?:method|test-template|test-factory):([^(]+)", killer)
    cases = re.findall(r":#(\d+)]", killer)
    if classes and method:
        name = f"{'$'.join(classes)}::{method[1]}" + (f"[{'-'.join(cases)}]" if cases else "")
    elif vintage := re.search(r"\[test:([^]]+)\(([\w.$]+)\)]$", killer):
        name = f"{vintage[2]}::{unquote(vintage[1])}"
    elif classic := re.fullmatch(r"([\w.$]+)\.([^.]+)\(\1\)", killer):
        name = f"{classic[1]}::{classic[2]}"
    else:
        return killer
    path, title, _ = sources.place(name, module)
    return f"{prefix}{path}::{title}"
