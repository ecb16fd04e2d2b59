"""`--run-check`: a step is discovered, then authorized, and only then executed, in a disposable copy."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pytest_assertiva.delivery.follow import Follower
from pytest_assertiva.delivery.inventory import Inventory, step_id
from pytest_assertiva.delivery.model import RELEASES, Command, Shell, Site, Step, is_unknown
from pytest_assertiva.delivery.repository import TOP, Repository, join
from pytest_assertiva.delivery.shell_run import UNREAD, WRITES
from pytest_assertiva.delivery.tools import is_harmless, recognise
from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.sections import Block, Cell, Code, Section, Table, Tone
from pytest_assertiva.settings import suggest
from pytest_assertiva.wording import brief, say
from pytest_assertiva.workspace.consent import consent_file
from pytest_assertiva.workspace.copies import relocated
from pytest_assertiva.workspace.interpreters import find_interpreter
from pytest_assertiva.workspace.lab import Lab
from pytest_assertiva.workspace.processes import run_child

TIME_LIMIT = 1800
_NOT_FOUND = 127
_OUTPUT_SHOWN = 20_000
# These files are how a step talks to GitHub.
_CHANNELS = ("GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STEP_SUMMARY")
_TAKE_NAMES = ("pip", "grep", "egrep", "which", "type", "cat", "ls", "apt-get", "brew")


@dataclass(frozen=True, slots=True)
class Check:
    id: str
    step: Step
    script: str
    by_consent: bool


def authorize(inventory: Inventory, wanted: str, allowed: Sequence[str]) -> Check:
    """Raises `Refusal` unless everything that the step can start may be run."""
    jobs = ((pipeline, job) for pipeline in inventory.pipelines for job in pipeline.jobs)
    steps = [(step, pipeline) for pipeline, job in jobs for step in job.steps if step_id(pipeline, job, step) == wanted]
    if not steps:
        known = list(dict.fromkeys(gate.id for gate in inventory.gates if gate.command.kind != "setup"))
        hint = suggest(wanted, known) if known else "No CI step, hook or task was found."
        raise Refusal(f"--run-check: there is no step {wanted!r}. {hint}")
    # Of a matrix, the first combination that can run here.
    step, pipeline = min(steps, key=lambda pair: (not pair[0].shell.posix, is_unknown(pair[0].script)))
    script = step.script or (step.action if pipeline.is_local else "")
    commands = [*step.commands, *everything_in(inventory.repository, script, step.site, step.shell)]
    refuse_releases(commands, wanted)
    if not script or not step.shell.posix:
        raise Refusal(f"{wanted} is an action, or a script for another shell. Only POSIX shell steps can be replayed.")
    if is_unknown(script) or is_unknown(step.site.folder):
        raise Refusal(f"{wanted} uses a value that only CI can give: {brief(script, 200)}. Run it by hand.")
    needed = list(
        dict.fromkeys(
            script.strip() if c.words == (UNREAD,) or is_unknown(c.text) else c.text
            for c in commands
            if needs_consent(c)
        )
    )
    granted = {text.strip() for text in allowed}
    if script.strip() not in granted and (lacking := [text for text in needed if text not in granted]):
        root = inventory.repository.root
        entry = f"[[project]]\nroot = {_quoted(str(root))}\nauthorize = [{', '.join(map(_quoted, lacking))}]"
        raise Refusal(
            f"{wanted} runs commands that are not known to be mere checks, so nothing was run. "
            f"If you want them run, add this to {consent_file(root)}:\n\n{entry}"
        )
    return Check(wanted, step, script, bool(needed))


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def everything_in(repository: Repository, script: str, site: Site, shell: Shell) -> list[Command]:
    """On every branch, with the hooks that an install would start."""
    follower = Follower(repository, doubts_all=True)
    commands, _ = follower.step(script, site, shell)
    for place, problem in follower.problems.items():
        raise Refusal(f"{place}: {problem} What it would run is not known, so it is not run.")
    return commands


def refuse_releases(commands: Sequence[Command], name: str) -> None:
    for command in commands:
        # Containers, ssh and wrappers that are not known here carry another command among their arguments.
        words = [] if command.tool in _TAKE_NAMES or not needs_consent(command) else " ".join(command.words).split()
        inner = (found for start in range(1, min(len(words), 200)) for found in recognise(words[start:], command.site))
        if command.kind in RELEASES or any(
            found.kind in RELEASES and (not found.guessed or "/" in found.words[0]) for found in inner
        ):
            raise Refusal(
                f"{name} can deploy or publish: `{brief(command.text)}` at {command.site.place}. "
                "Such commands never run, whatever the consent."
            )


def needs_consent(command: Command) -> bool:
    if command.tool == WRITES:
        target = command.arguments[0]
        return is_unknown(join(command.site.folder, target)) and not any(channel in target for channel in _CHANNELS)
    if command.kind == "setup":
        return not is_harmless(command)
    return command.is_opaque or command.kind in ("migration", "container", "health") or "sudo" in command.site.via


def execute(check: Check, lab: Lab) -> tuple[Section, str | None]:
    """The result, and why there is none if so. Earlier steps of the job are not run."""
    step, copy = check.step, lab.copy()
    folder = copy.root / step.site.folder
    known = {
        name: relocated(value, Path(TOP), copy.root)
        for name, value in step.site.variables.items()
        if not is_unknown(value)
    }
    channels = {name: str(copy.root.parent / name) for name in _CHANNELS}
    environment = copy.environment(known | channels | {"PYTHONDONTWRITEBYTECODE": "1", "PWD": str(folder)})
    environment = _with_the_projects_tools(environment, lab, copy.root)
    options = [*(["-e"] if step.shell.errexit else []), *(["-o", "pipefail"] if step.shell.pipefail else [])]
    script = relocated(check.script, Path(TOP), copy.root)
    finished = (
        run_child(["bash", *options, "-c", script], folder, environment, lab.setup.timeout or TIME_LIMIT)
        if folder.is_dir()
        else None
    )
    tone: Tone = "unknown"
    if finished is None:
        result = say("BLOCKED: its folder does not exist.")
    elif finished.timed_out:
        result = say("It was stopped at its time limit. Allow more with --timeout.")
    elif finished.status == _NOT_FOUND:
        result = say("BLOCKED: a program that it needs is not installed.")
    elif finished.status:
        result, tone = say("It failed with status {status}.", status=finished.status), "bad"
    elif any(command.leak and command.kind != "setup" for command in step.commands):
        result = say("It ended with status 0, which it can do although a check in it fails.")
    else:
        result, tone = say("It passed."), "good"
    rows: list[list[str | Cell]] = [
        [say("Discovered"), f"`{step.site.place}`"],
        [
            say("Authorized"),
            say("By your consent file.") if check.by_consent else say("By --run-check: it runs only known checks."),
        ],
        [say("Executed"), Cell(text=result, tone=tone)],
    ]
    output = (
        lab.redactor.text(finished.output.replace(str(copy.root), str(lab.root)))[-_OUTPUT_SHOWN:] if finished else ""
    )
    blocks: list[Block] = [
        Table(columns=[say("Stage"), say("Result")], rows=rows),
        Code(text=check.script),
        *([Code(text=output)] if output else []),
    ]
    section = Section(title=say("Step `{id}`", id=check.id), summary=result, tone=tone, blocks=blocks)
    has_no_result = finished is None or finished.timed_out or finished.status == _NOT_FOUND
    return section, f"{section.title}: {result}" if has_no_result else None


def _with_the_projects_tools(environment: dict[str, str], lab: Lab, copy: Path) -> dict[str, str]:
    """An editable install must lead to the copy."""
    interpreter = find_interpreter(lab.root, lab.root, lab.pythons.get("") or lab.setup.python, environment)
    variables = interpreter.activated(environment)
    paths = [relocated(path, lab.root, copy) for path in interpreter.import_paths(lab.root, lab.root)]
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, [*paths, variables.get("PYTHONPATH")]))
    # The copy's .venv is a link to the user's, which `uv run` would otherwise change.
    variables |= {"UV_NO_SYNC": "1"} if (copy / ".venv").exists() else {}
    variables["PATH"] = os.pathsep.join([variables["PATH"], str(copy / "node_modules" / ".bin")])
    return variables
