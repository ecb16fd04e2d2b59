"""Pipelines, jobs, steps and commands, in one form for every provider."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

Kind = Literal[
    "tests", "coverage", "lint", "types", "format", "schema", "migration", "localization", "security",
    "build", "package", "container", "health", "deploy", "publish",
    "setup", "unknown",
]  # fmt: skip
CHECKS: tuple[Kind, ...] = ("tests", "coverage", "lint", "types", "format", "schema", "localization", "security")
RELEASES: tuple[Kind, ...] = ("deploy", "publish")
MOST_STEPS = 20_000
"""In one pipeline, over all the combinations of its matrices."""
Status = Literal["blocking", "advisory", "unknown"]

_OPEN, _CLOSE = "\N{LEFT-POINTING DOUBLE ANGLE QUOTATION MARK}", "\N{RIGHT-POINTING DOUBLE ANGLE QUOTATION MARK}"


def unknown(name: str) -> str:
    """Stands in a word for a value that only a run can give. It is plain text to a shell."""
    return _OPEN + re.sub(r"[^\w.-]+", "_", name).strip("_")[:60] + _CLOSE


def is_unknown(text: str) -> bool:
    return _OPEN in text


UNKNOWN_ARGUMENTS = (unknown("arguments"),)


class Unreadable(Exception):
    """A file cannot be used. The message names the cause."""

    def __init__(self, place: Place, cause: str) -> None:
        super().__init__(cause)
        self.place = place


@dataclass(frozen=True, slots=True, order=True)
class Place:
    path: str
    line: int = 1

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


@dataclass(frozen=True, slots=True)
class Leak:
    """Why a failure does not, or may not, fail the pipeline."""

    status: Status
    reason: str
    place: Place
    is_mask: bool = True
    """False where nothing is hidden: a formatter that only rewrites, or a job that is started by hand."""
    of_job: bool = False


def graver(first: Leak | None, second: Leak | None) -> Leak | None:
    return second if first is None or (second and (first.status, second.status) == ("unknown", "advisory")) else first


@dataclass(frozen=True, slots=True)
class Site:
    """Where a command is written, and what it starts with."""

    place: Place
    folder: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)
    via: tuple[str, ...] = ()
    """The scripts and tasks that lead to it, outermost first."""
    pythons: tuple[str, ...] = ()

    def through(self, task: str, place: Place, folder: str | None = None) -> Self:
        return replace(self, place=place, via=(*self.via, task), folder=self.folder if folder is None else folder)

    def given(self, variables: Mapping[str, str]) -> Self:
        return replace(self, variables={**self.variables, **variables}) if variables else self


@dataclass(frozen=True, slots=True)
class Command:
    """One program, or one action, at the end of all indirection."""

    words: tuple[str, ...]
    site: Site
    kind: Kind
    tool: str
    arguments: tuple[str, ...] = ()
    """Those of the tool itself."""
    leak: Leak | None = None
    guessed: bool = False
    """Its kind comes from its name alone."""

    @property
    def text(self) -> str:
        return " ".join(word if re.fullmatch(r"[^\s'\"]+", word) else repr(word) for word in self.words)

    @property
    def status(self) -> Status:
        return self.leak.status if self.leak else "blocking"

    @property
    def is_opaque(self) -> bool:
        """It may run anything."""
        return self.kind == "unknown" or self.guessed

    def leaking(self, leak: Leak | None) -> Self:
        return replace(self, leak=graver(self.leak, leak)) if leak else self


@dataclass(frozen=True, slots=True)
class Shell:
    posix: bool = True
    errexit: bool = False
    pipefail: bool = False
    lasts: bool = False
    """Later steps see its variables."""

    @classmethod
    def of(cls, command_line: str) -> Self:
        """From a shebang, or from a template such as `bash -e {0}`."""
        return cls(
            posix=bool(re.search(r"(?:^|[/\s])(?:ba|da|z|k|a)?sh(?:\.exe)?(?:\s|$)", command_line)),
            errexit=bool(re.search(r"\s-[a-zA-Z]*e|\berrexit", command_line)),
            pipefail="pipefail" in command_line,
        )


@dataclass(slots=True)
class Step:
    """A script, or an action with its inputs. In a matrix there is one for each way that it can read."""

    number: int
    site: Site
    script: str = ""
    shell: Shell = field(default_factory=Shell)
    action: str = ""
    inputs: Mapping[str, str] = field(default_factory=dict)
    condition: str = ""
    leak: Leak | None = None
    continues: bool = False
    """It runs in the shell that the step before it left."""
    commands: list[Command] = field(default_factory=list)


PathFilter = Callable[[str], bool]


@dataclass(frozen=True, slots=True)
class Trigger:
    """One way in which a change starts a job."""

    place: Place
    admits: PathFilter | None = None


@dataclass(slots=True, eq=False)
class Job:
    name: str
    place: Place
    steps: list[Step] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)
    """The jobs that must have succeeded before it starts."""
    legs: int | None = 1
    """Its matrix's combinations. None if only a run can tell."""
    condition: str = ""
    leak: Leak | None = None
    triggers: list[Trigger] = field(default_factory=list)
    """Empty if no change starts it."""
    runtimes: dict[str, set[str]] = field(default_factory=dict)
    has_source: bool = True
    """False if it has only actions and never gets the project's files, so that none of them is a check."""
    judges_reports: bool = False
    """One of its steps can fail on what test reports say."""
    waits_elsewhere: bool = False
    """It may wait for something outside this pipeline."""
    notes: list[str] = field(default_factory=list)
    """Sentences on its other settings."""

    def commands(self) -> Iterator[tuple[Step, Command]]:
        """Each with the leaks of its step and of this job."""
        for step in self.steps:
            for command in step.commands:
                yield step, command.leaking(step.leak).leaking(self.leak and replace(self.leak, of_job=True))

    def uses(self, runtime: str, version: str) -> None:
        self.runtimes.setdefault(runtime, set()).add(version)

    def runs_in(self, image: str) -> None:
        if found := re.search(r"(?:^|/)(python|pypy|node):(.+)", image):
            self.uses("node" if found[1] == "node" else "python", found[2])


@dataclass(slots=True, eq=False)
class Pipeline:
    provider: str
    path: str
    events: list[str] = field(default_factory=list)
    jobs: list[Job] = field(default_factory=list)
    unresolved: list[tuple[Place, str]] = field(default_factory=list)
    """Parts that could not be read, each with the reason. They may run anything."""
    is_local: bool = False
    hidden: list[Job] = field(default_factory=list)
    """Templates and defaults. They never run, and have only notes."""
    parts: dict[str, Place] = field(default_factory=dict)
    """The other files that it is made of, each with where it is brought in."""

    def upstream(self, job: Job) -> list[Job]:
        by_name = {other.name: other for other in self.jobs}
        found, pending = dict[str, Job](), list(job.needs)
        while pending:
            if (name := pending.pop()) in by_name and name not in found:
                found[name] = by_name[name]
                pending += by_name[name].needs
        return list(found.values())


def unknown_command(words: Sequence[str], site: Site) -> Command:
    return Command(tuple(words), site, "unknown", words[0])


def ignored(commands: list[Command], reason: str, place: Place) -> list[Command]:
    return [command.leaking(Leak("advisory", reason, place)) for command in commands]
