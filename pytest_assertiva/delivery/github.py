"""GitHub Actions: workflows, matrices, and local reusable workflows and composite actions."""

import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from pytest_assertiva.delivery.expressions import Closed, decide, fill, truth, value_of
from pytest_assertiva.delivery.filters import both, path_filter
from pytest_assertiva.delivery.github_actions import describe_action
from pytest_assertiva.delivery.model import (
    MOST_STEPS,
    Job,
    Leak,
    Pipeline,
    Place,
    Shell,
    Site,
    Step,
    Trigger,
    Unreadable,
    graver,
    unknown,
    unknown_command,
)
from pytest_assertiva.delivery.repository import TOP, Repository, join
from pytest_assertiva.delivery.yaml_nodes import listed, load_all, mapping, place_of, scalar, scalars, strings
from pytest_assertiva.wording import say

PROVIDER = "GitHub Actions"
MOST_LEGS = 256
_CHANGES = ("push", "pull_request", "pull_request_target", "merge_group")
_SYSTEMS = {"windows": "Windows", "macos": "macOS", "ubuntu": "Linux"}
_VARIABLES = {"CI": "true", "GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": TOP}
Context = dict[str, Any]


@dataclass(frozen=True)
class _Frame:
    """What a step inherits."""

    context: Context
    defaults: dict[str, str]
    trail: tuple[str, ...]
    leak: Leak | None = None
    condition: str = ""


def read(repository: Repository, path: str) -> Pipeline | None:
    """None for a workflow that only others call."""
    workflow = mapping(repository.yaml(path)[0])
    events = _events(workflow)
    if list(events) == ["workflow_call"]:
        return None
    if not mapping(workflow.get("jobs")):
        raise Unreadable(Place(path), say("It has no `{key}`.", key="jobs"))
    pipeline = Pipeline(PROVIDER, path, list(events))
    triggers = [_trigger(name, mapping(events[name]), path) for name in _CHANGES if name in events]
    pipeline.jobs = _Reader(repository, pipeline).jobs(path, {}, [t for t in triggers if t], (path,))
    # A workflow that follows another starts also when that one failed, unless it asks.
    waits = "workflow_call" in events or ("workflow_run" in events and "conclusion" in repository.text(path))
    for job in pipeline.jobs:
        job.waits_elsewhere |= waits
    return pipeline


def _events(workflow: dict[str, Any]) -> dict[str, Any]:
    return mapping(workflow.get("on")) or dict.fromkeys(strings(workflow.get("on")))


def _trigger(event: str, settings: dict[str, Any], path: str) -> Trigger | None:
    if event == "push" and "tags" in settings and not {"branches", "branches-ignore"} & settings.keys():
        return None
    place = next((place_of(key, Place(path)) for key in settings if key.startswith("paths")), Place(path))
    return Trigger(place, path_filter(strings(settings.get("paths")), strings(settings.get("paths-ignore"))))


def _legs(matrix: Any, context: Context) -> list[dict[str, Any]] | None:
    """None if only a run can tell."""
    if matrix is None:
        return [{}]
    axes = {name: value_of(values, context) for name, values in mapping(value_of(matrix, context)).items()}
    if not axes or not all(isinstance(values, list) for values in axes.values()):
        return None
    included, excluded = (list(map(mapping, axes.pop(key, ()))) for key in ("include", "exclude"))
    if math.prod(map(len, axes.values())) * (len(excluded) + len(included) + 1) > 2000 * MOST_LEGS:
        return None
    legs = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())] if axes else []
    legs = [leg for leg in legs if not any(_fits(leg, unwanted) for unwanted in excluded)]
    added = []
    for extra in included:
        fitting = [leg for leg in legs if _fits(leg, {name: extra[name] for name in extra.keys() & axes.keys()})]
        for leg in fitting:
            leg |= {name: value for name, value in extra.items() if name not in axes}
        added += [] if fitting else [extra]
    return [*legs, *added] if len(legs) + len(added) <= MOST_LEGS else None


def _fits(value: Any, part: Any) -> bool:
    if isinstance(value, dict) and isinstance(part, dict):
        return all(_fits(value.get(name), wanted) for name, wanted in part.items())
    return bool(value == part)


def _filled(value: Any, context: Context) -> dict[str, str]:
    return {name: fill(text, context) for name, text in scalars(value).items()}


class _Reader:
    def __init__(self, repository: Repository, pipeline: Pipeline) -> None:
        self._repository, self._pipeline = repository, pipeline
        self._steps = 0

    def jobs(self, path: str, inputs: dict[str, Any], triggers: list[Trigger], trail: tuple[str, ...]) -> list[Job]:
        workflow = mapping(self._repository.yaml(path)[0])
        written = {name: mapping(settings) for name, settings in mapping(workflow.get("jobs")).items()}
        context: Context = {"inputs": inputs, "github": {"workspace": TOP}}
        context["env"] = _filled(workflow.get("env"), context)
        by_name: dict[str, list[Job]] = {}
        for name, settings in written.items():
            self._count(place := place_of(name, Place(path)))
            condition = " ".join(scalar(settings.get("if")).split())
            if condition and decide(condition, context) is False:
                continue
            legs = _legs(mapping(settings.get("strategy")).get("matrix"), context)
            job = Job(name, place, legs=(legs and len(legs)) or None, condition=condition, has_source=False)
            job.triggers = _narrowed(triggers, condition, written, path)
            # With these it starts although what it needs has failed.
            is_eager = re.search(r"always\(\)|! ?cancelled\(\)", condition) and not re.search(
                r"result|failure\(\)|success\(\)", condition
            )
            job.needs = [] if is_eager else strings(settings.get("needs"))
            contexts = [
                context | {"matrix": Closed({k: value_of(v, context) for k, v in leg.items()})} for leg in legs or ()
            ]
            if "uses" in settings:
                by_name[name] = self._called(job, settings, contexts or [context], trail)
            else:
                self._fill_job(job, workflow, settings, contexts or [context], trail)
                by_name[name] = [job]
        for name, jobs in by_name.items():
            own = {job.name for job in jobs if job.name != name}
            for job in jobs:
                job.needs = [
                    n
                    for need in job.needs
                    for n in ([need] if need in own else [j.name for j in by_name.get(need, ())])
                ]
        return [job for jobs in by_name.values() for job in jobs]

    def _count(self, place: Place) -> None:
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise Unreadable(place, say("It leads to more commands than can be followed."))

    def _local(self, uses: str, trail: tuple[str, ...], *names: str) -> str | None:
        """The file of a local action or workflow. Why there is none is added to the pipeline."""
        place, path = (
            place_of(uses, Place(trail[-1])),
            self._repository.first(join("", uses.lstrip("$").lstrip("/")), *names),
        )
        if path is None or not uses.startswith(("./", "$/")):
            self._pipeline.unresolved.append((place, say("`{name}` is not in this repository.", name=uses)))
        elif path in trail:
            self._pipeline.unresolved.append((place, say("`{name}` includes itself.", name=path)))
        else:
            try:
                self._repository.yaml(path)
                return path
            except Unreadable as error:
                self._pipeline.unresolved.append((error.place, str(error)))
        return None

    def _called(
        self, caller: Job, settings: dict[str, Any], contexts: list[Context], trail: tuple[str, ...]
    ) -> list[Job]:
        uses = scalar(settings["uses"])
        if (path := self._local(uses, trail, ".")) is None:
            site = Site(place_of(uses, caller.place))
            return [
                replace(
                    caller,
                    steps=[Step(1, site, action=uses, commands=[unknown_command([uses], site)])],
                    has_source=True,
                )
            ]
        declared = mapping(mapping(_events(mapping(self._repository.yaml(path)[0])).get("workflow_call")).get("inputs"))
        jobs: dict[str, Job] = {}
        for context in contexts:
            inputs = Closed({name: mapping(given).get("default", "") for name, given in declared.items()})
            inputs |= {name: value_of(value, context) for name, value in mapping(settings.get("with")).items()}
            for job in self.jobs(path, inputs, caller.triggers, (*trail, path)):
                job.name = f"{caller.name}/{job.name}"
                job.needs = [*caller.needs, *(f"{caller.name}/{need}" for need in job.needs)]
                job.condition = " && ".join(filter(None, [caller.condition, job.condition]))
                if (first := jobs.setdefault(job.name, job)) is not job:
                    first.steps += job.steps
                    first.legs = first.legs and job.legs and first.legs + job.legs
                    for runtime, version in ((r, v) for r, versions in job.runtimes.items() for v in versions):
                        first.uses(runtime, version)
        return list(jobs.values())

    def _fill_job(
        self,
        job: Job,
        workflow: dict[str, Any],
        settings: dict[str, Any],
        contexts: list[Context],
        trail: tuple[str, ...],
    ) -> None:
        for context in contexts:
            machine = fill(" ".join(strings(settings.get("runs-on"))), context).lower()
            system = next((system for word, system in _SYSTEMS.items() if word in machine), None)
            context = context | {"runner": {"os": system} if system else {}}
            context["env"] = context["env"] | _filled(settings.get("env"), context)
            container = settings.get("container")
            job.runs_in(fill(scalar(mapping(container).get("image", container)), context))
            defaults = {"shell": "pwsh"} if system == "Windows" else {}
            for source in (workflow, settings):
                defaults |= _filled(mapping(source.get("defaults")).get("run"), context)
            leak = self._tolerance(settings, context, f"needs.{job.name}.result")
            leak = leak and replace(leak, of_job=True)
            job.notes += [say("The job has `{key}`.", key="continue-on-error")] if leak else []
            job.steps += self._steps_of(
                job, settings.get("steps"), _Frame(context, defaults, trail, leak), itertools.count(1)
            )

    def _tolerance(self, settings: dict[str, Any], context: Context, *readers: str) -> Leak | None:
        tolerates = truth(value_of(written := settings.get("continue-on-error", ""), context))
        if tolerates is False:
            return None
        place = place_of(written, Place(self._pipeline.path))
        if tolerates is None or any(reader in self._repository.text(place.path) for reader in readers):
            return Leak(
                "unknown", say("Only a run can tell what `{key}` does to its failure.", key="continue-on-error"), place
            )
        return Leak("advisory", say("`{key}` lets the pipeline pass without it.", key="continue-on-error"), place)

    def _steps_of(self, job: Job, written: Any, frame: _Frame, numbers: Iterator[int]) -> Iterator[Step]:
        variables, pythons = dict(frame.context["env"]), tuple[str, ...]()
        for settings in map(mapping, listed(written)):
            self._count(job.place)
            context = frame.context | {
                "env": variables | _filled(settings.get("env"), frame.context | {"env": variables})
            }
            own = " ".join(scalar(settings.get("if")).split())
            condition = " && ".join(filter(None, [frame.condition, own]))
            leak = graver(self._tolerance(settings, context, f"steps.{settings.get('id')}.out"), frame.leak)
            uses, script = scalar(settings.get("uses")), scalar(settings.get("run"))
            job.has_source |= bool(script)
            folder = fill(scalar(settings.get("working-directory")), context) or frame.defaults.get(
                "working-directory", ""
            )
            place = place_of(script or uses, job.place)
            site = Site(
                place,
                join("", folder if script else ""),
                _VARIABLES | context["env"],
                pythons=pythons or tuple(job.runtimes.get("python", ())),
            )
            inputs = _filled(settings.get("with"), context)
            steps = []
            if uses.startswith(("./", "$/")):
                steps = list(
                    self._composite(job, uses, inputs, _Frame(context, {}, frame.trail, leak, condition), numbers)
                )
            else:
                steps = [
                    Step(
                        next(numbers),
                        site,
                        fill(script, context),
                        _shell(settings, frame, context),
                        uses,
                        inputs,
                        condition,
                        leak,
                    )
                ]
            if own and decide(own, context) is False:
                continue
            if uses and not uses.startswith(("./", "$/")):
                describe_action(job, steps[0])
                pythons = tuple(inputs.get("python-version", "").split()) or pythons
            if "GITHUB_ENV" in script:
                variables |= {name: unknown(name) for name in re.findall(r"(\w+)(?:=|<<)", script)}
            yield from steps

    def _composite(
        self, job: Job, uses: str, given: dict[str, str], frame: _Frame, numbers: Iterator[int]
    ) -> Iterator[Step]:
        path = self._local(uses, frame.trail, "action.yml", "action.yaml")
        action = mapping(self._repository.yaml(path)[0]) if path else {}
        job.has_source = True
        if path is None or mapping(action.get("runs")).get("using") != "composite":
            site = Site(place_of(uses, job.place))
            yield Step(next(numbers), site, action=uses, commands=[unknown_command([uses], site)], leak=frame.leak)
            return
        inputs = Closed(
            {
                name: fill(scalar(mapping(one).get("default")), frame.context)
                for name, one in mapping(action.get("inputs")).items()
            }
        )
        inputs |= given
        home = f"{TOP}/{path.rpartition('/')[0]}"
        context = frame.context | {
            "inputs": inputs,
            "github": {"workspace": TOP, "action_path": home},
            "env": frame.context["env"] | {"GITHUB_ACTION_PATH": home},
        }
        yield from self._steps_of(
            job, action["runs"].get("steps"), replace(frame, context=context, trail=(*frame.trail, path)), numbers
        )


def _shell(settings: dict[str, Any], frame: _Frame, context: Context) -> Shell:
    named = fill(scalar(settings.get("shell")), context) or frame.defaults.get("shell", "")
    return Shell.of({"": "sh -e", "sh": "sh -e", "bash": "bash -eo pipefail"}.get(named, named))


def _narrowed(triggers: list[Trigger], condition: str, jobs: dict[str, dict[str, Any]], path: str) -> list[Trigger]:
    """By the filter of dorny/paths-filter that a job's condition asks about."""
    asked = re.search(r"needs\.([\w-]+)\.outputs\.([\w-]+) == 'true'", condition)
    source = jobs.get(asked[1], {}) if asked and "||" not in condition else {}
    output = re.fullmatch(
        r"\$\{\{\s*steps\.([\w-]+)\.outputs\.([\w-]+)\s*\}\}",
        scalar(mapping(source.get("outputs")).get(asked[2] if asked else "")),
    )
    for step in map(mapping, listed(source.get("steps")) if output else ()):
        text = scalar(mapping(step.get("with")).get("filters"))
        if output and step.get("id") == output[1] and "paths-filter" in scalar(step.get("uses")) and ":" in text:
            patterns = mapping(load_all(text, path)[0]).get(output[2])
            if len(strings(patterns)) >= len(listed(patterns)) and not any(
                p.startswith("!") for p in strings(patterns)
            ):
                admits = path_filter(strings(patterns))
                return [Trigger(place_of(text, trigger.place), both(trigger.admits, admits)) for trigger in triggers]
    return triggers
