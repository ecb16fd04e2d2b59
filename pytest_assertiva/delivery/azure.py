"""Azure Pipelines: templates and their parameters, `${{ }}` as value and as key, stages, jobs and matrices."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pytest_assertiva.delivery.expressions import UNKNOWN, Closed, decide, evaluate, fill, truth, value_of
from pytest_assertiva.delivery.filters import path_filter
from pytest_assertiva.delivery.model import (
    MOST_STEPS,
    Command,
    Job,
    Leak,
    Pipeline,
    Place,
    Shell,
    Site,
    Step,
    Trigger,
    Unreadable,
    unknown,
    unknown_command,
)
from pytest_assertiva.delivery.repository import TOP, Repository, join
from pytest_assertiva.delivery.tools import kind_of_action
from pytest_assertiva.delivery.yaml_nodes import (
    MOST_NODES,
    Text,
    is_true,
    listed,
    mapping,
    place_of,
    scalar,
    scalars,
    strings,
)
from pytest_assertiva.wording import say, some

PROVIDER = "Azure Pipelines"
_LEVELS = ("stages", "jobs", "steps", "variables")
_DIRECTIVE = re.compile(r"\$\{\{\s*(if|elseif|else|each|insert)\b(.*)\}\}", re.DOTALL)
_FOLDERS = dict.fromkeys(
    ("Build.SourcesDirectory", "System.DefaultWorkingDirectory", "Build.Repository.LocalPath"), TOP
)
_SCRIPTS = {"script": "script", "bash": "bash", "pwsh": "pwsh", "powershell": "pwsh"}
Context = dict[str, Any]


def read(repository: Repository, path: str) -> Pipeline:
    pipeline = Pipeline(PROVIDER, path)
    top = _Templates(repository, pipeline).expanded(path, None, {}, ())
    if not top.keys() & {"stages", "jobs", "steps"} and not pipeline.unresolved:
        raise Unreadable(Place(path), say("It has no `{key}`.", key="steps"))
    triggers = [_trigger(top.get(event), path) for event in ("trigger", "pr") if top.get(event) != "none"]
    pipeline.events = [event for event in ("trigger", "pr") if top.get(event) != "none"]
    by_stage: dict[str, list[str]] = {}
    for number, stage in enumerate(
        map(mapping, listed(top.get("stages")) or [{"jobs": top.get("jobs") or [{"steps": top.get("steps")}]}])
    ):
        name = scalar(stage.get("stage"))
        after = strings(stage["dependsOn"]) if "dependsOn" in stage else list(by_stage)[-1:]
        prefix, jobs = f"{name}/" if name else "", []
        for settings in map(mapping, listed(stage.get("jobs"))):
            if decide(scalar(settings.get("condition")) or "true", {}) is not False:
                job = _job(
                    settings,
                    _variables(top) | _variables(stage),
                    settings.get("pool") or stage.get("pool") or top.get("pool"),
                    Place(path),
                )
                job.name, job.triggers = prefix + job.name, triggers
                job.needs = (
                    [] if _is_eager(settings) else [prefix + need for need in strings(settings.get("dependsOn"))]
                )
                job.needs += [] if _is_eager(stage) else [need for other in after for need in by_stage.get(other, ())]
                job.waits_elsewhere = "pipelines" in mapping(top.get("resources"))
                jobs.append(job)
        by_stage[name or str(number)] = [job.name for job in jobs]
        pipeline.jobs += jobs
    return pipeline


def _is_eager(settings: dict[str, Any]) -> bool:
    return scalar(settings.get("condition")).strip() in ("always()", "succeededOrFailed()")


def _trigger(settings: Any, path: str) -> Trigger:
    paths = mapping(mapping(settings).get("paths"))
    # A name without wildcards takes in all below it, and `*` may cross folders in what is included.
    included = [
        form for text in strings(paths.get("include")) for form in (text.replace("*", "**"), f"{text.rstrip('/')}/**")
    ]
    excluded = [form for text in strings(paths.get("exclude")) for form in (text, f"{text.rstrip('/')}/**")]
    is_mixed = included and excluded
    return Trigger(place_of(paths, Place(path)), path_filter(included, () if is_mixed else excluded))


def _variables(settings: dict[str, Any]) -> dict[str, str]:
    written = settings.get("variables")
    entries = map(mapping, written) if isinstance(written, list) else ()
    return scalars(written) | {scalar(entry.get("name")): scalar(entry.get("value")) for entry in entries}


class _Templates:
    """Expands what Azure expands before a run."""

    def __init__(self, repository: Repository, pipeline: Pipeline) -> None:
        self._repository, self._pipeline = repository, pipeline
        self._effort = 0

    def expanded(
        self, path: str, given: dict[str, Any] | None, variables: dict[str, str], trail: tuple[str, ...]
    ) -> dict[str, Any]:
        content = mapping(self._repository.yaml(path)[0])
        self._effort += 50
        declared = content.get("parameters")
        parameters = Closed(
            mapping(declared)
            or {scalar(mapping(one).get("name")): mapping(one).get("default", UNKNOWN) for one in listed(declared)}
        )
        parameters |= given or {}
        context = {"parameters": parameters, "variables": variables, "path": path, "trail": (*trail, path)}
        context["variables"] = variables | _variables(
            {"variables": self._value(content.get("variables"), context, "variables")}
        )
        whole: dict[str, Any] = self._value(
            {key: value for key, value in content.items() if key != "parameters"}, context, ""
        )
        if extends := mapping(whole.pop("extends", None)):
            # What a template elsewhere is given is still worth reading.
            inner = self._template(extends, context)
            whole |= (
                {key: value for key, value in mapping(extends.get("parameters")).items() if key in _LEVELS}
                if inner is None
                else inner
            )
        return whole

    def _template(self, use: dict[str, Any], context: Context) -> dict[str, Any] | None:
        name = scalar(use.get("template"))
        place, plain = place_of(name, Place(context["path"])), name.removesuffix("@self")
        path = join("" if plain.startswith("/") else posixpath.dirname(place.path), plain.lstrip("/"))
        try:
            if path not in self._repository.files:
                raise Unreadable(place, say("`{name}` is not in this repository.", name=name))
            if context["trail"].count(path) > 2:
                raise Unreadable(place, say("`{name}` includes itself.", name=path))
            self._pipeline.parts.setdefault(path, place)
            return self.expanded(path, mapping(use.get("parameters")), context["variables"], context["trail"])
        except Unreadable as error:
            if self._effort > MOST_NODES:
                raise
            self._pipeline.unresolved.append((error.place, str(error)))
            return None

    def _value(self, value: Any, context: Context, level: str) -> Any:
        self._effort += 1
        if self._effort > MOST_NODES:
            raise Unreadable(Place(context["path"]), say("It leads to more commands than can be followed."))
        if isinstance(value, list):
            return list(self._items(value, context, level))
        if isinstance(value, dict):
            whole: dict[str, Any] = {}
            taken: list[bool | None] = []
            for key, item in value.items():
                if directive := _DIRECTIVE.fullmatch(key):
                    for inner in self._branches(directive, context, taken):
                        whole |= mapping(self._value(item, inner, level))
                else:
                    whole[self._value(key, context, "") if "${{" in key else key] = self._value(item, context, key)
            return whole
        if isinstance(value, Text) and "${{" in value:
            result = value_of(value, context)
            return result if isinstance(result, dict | list) and level else Text.at(fill(value, context), value.place)
        return value

    def _items(self, items: list[Any], context: Context, level: str) -> Iterator[Any]:
        taken: list[bool | None] = []
        for item in items:
            key = next(iter(item)) if isinstance(item, dict) and len(item) == 1 else ""
            if directive := _DIRECTIVE.fullmatch(key):
                parts = [self._value(item[key], inner, level) for inner in self._branches(directive, context, taken)]
            else:
                parts = [self._value(item, context, level)]
            for part in (inner for one in parts for inner in listed(one)):
                if level in _LEVELS and "template" in mapping(part):
                    inner = self._template(part, context)
                    found = [{"unresolved": scalar(part["template"])}] if inner is None else inner.get(level)
                    yield from (
                        [{"name": k, "value": v} for k, v in found.items()]
                        if isinstance(found, dict)
                        else listed(found)
                    )
                else:
                    yield part

    def _branches(self, directive: re.Match[str], context: Context, taken: list[bool | None]) -> list[Context]:
        """The contexts in which its content is inserted. A condition that is not known counts as met."""
        word, rest = directive.groups()
        if word == "each":
            name, _, source = rest.strip().partition(" in ")
            values = evaluate(source, context)
            pairs = [{"key": key, "value": value} for key, value in mapping(values).items()]
            return [context | {name: value} for value in (pairs if isinstance(values, dict) else listed(values))]
        if word in ("if", "insert"):
            taken.clear()
        is_open = True not in taken
        taken.append(decide(rest, context) if word in ("if", "elseif") else True)
        return [context] if is_open and taken[-1] is not False else []


def _job(settings: dict[str, Any], variables: dict[str, str], pool: Any, place: Place) -> Job:
    name = scalar(settings.get("job") or settings.get("deployment")) or "job"
    strategy = mapping(settings.get("strategy"))
    matrix = strategy.get("matrix")
    legs = [scalars(leg) for leg in mapping(matrix).values()] or [{}]
    job = Job(
        name,
        place_of(settings, place),
        legs=None if scalar(matrix) else len(legs),
        condition=scalar(settings.get("condition")),
    )
    job.leak = _tolerance(settings)
    if "continueOnError" in settings and not job.leak:
        job.notes.append(
            say("`continueOnError` is false when templates are expanded, before any matrix variable is set.")
        )
    phases = (mapping(phase).get("steps") for way in strategy.values() for phase in mapping(way).values())
    written = (
        [settings]
        if "unresolved" in settings
        else listed(settings.get("steps")) or [step for steps in phases for step in listed(steps)]
    )
    if len(legs) * len(written) > MOST_STEPS:
        raise OverflowError
    for leg in legs:
        known = _FOLDERS | variables | _variables(settings) | leg
        is_windows = re.search(r"\bwin|vs20", _macros(" ".join(scalars(pool).values()), known).lower())
        job.runs_in(_macros(scalar(settings.get("container")), known))
        for number, step in enumerate(map(mapping, written), 1):
            if (
                step.get("enabled") != "false"
                and decide(scalar(step.get("condition")) or "true", {"variables": known}) is not False
            ):
                job.steps.append(_step(job, number, step, known, bool(is_windows)))
    return job


def _tolerance(settings: dict[str, Any]) -> Leak | None:
    written = scalar(settings.get("continueOnError"))
    place = place_of(written, Place(""))
    if "$" in written or (tolerates := truth(written)) is None:
        return Leak(
            "unknown", say("Only a run can tell what `{key}` does to its failure.", key="continueOnError"), place
        )
    return (
        Leak("advisory", say("`{key}` lets the pipeline pass without it.", key="continueOnError"), place)
        if tolerates
        else None
    )


def _macros(text: str, variables: dict[str, str]) -> str:
    """Azure leaves a `$(name)` that it does not know, and few of those are meant for the shell."""
    known = {name.lower(): value for name, value in variables.items()}
    for _ in range(3):
        text = re.sub(
            r"\$\(([\w.-]+)\)",
            lambda m: m[0] if m[1] == "pwd" else known.get(m[1].lower(), unknown(m[1])),
            text[:200_000],
        )
    return text


def _step(job: Job, number: int, settings: dict[str, Any], variables: dict[str, str], is_windows: bool) -> Step:
    inputs = {key.lower(): _macros(value, variables) for key, value in scalars(settings.get("inputs")).items()}
    exported = {name.upper().replace(".", "_"): value for name, value in variables.items()} | scalars(
        settings.get("env")
    )
    folder = (
        _macros(scalar(settings.get("workingDirectory")), variables)
        or inputs.get("workingdirectory")
        or inputs.get("workingdir", "")
    )
    site = Site(
        place_of(settings, job.place),
        join("", folder),
        {name: _macros(value, variables) for name, value in exported.items()},
    )
    step = Step(number, site, condition=scalar(settings.get("condition")), leak=_tolerance(settings), inputs=inputs)
    task = scalar(settings.get("task")).partition("@")[0].lower()
    key = next((key for key in _SCRIPTS if key in settings), None)
    text = scalar(
        settings[key]
        if key
        else mapping(settings.get("inputs")).get("script")
        if task in ("bash", "cmdline", "powershell")
        else ""
    )
    if text or (text := _script_of(task, inputs)):
        kind = _SCRIPTS[key] if key else {"cmdline": "script", "powershell": "pwsh"}.get(task, "bash")
        step.script, step.shell = (
            _macros(text, variables),
            Shell(posix=kind == "bash" or (kind == "script" and not is_windows)),
        )
        step.site = replace(site, place=place_of(text, site.place))
        if is_true(settings.get("failOnStderr")):
            job.judges_reports = True
    elif "unresolved" in settings:
        step.commands = [unknown_command(["template", scalar(settings["unresolved"])], site)]
    else:
        step.action = task or next(iter(settings), "")
        found = kind_of_action(task) if task else "setup"
        found = "publish" if found == "container" and "push" in inputs.get("command", "buildAndPush").lower() else found
        step.commands = [Command((scalar(settings.get("task")) or step.action,), site, found, step.action)]
        job.judges_reports |= is_true(inputs.get("failtaskonfailedtests"))
        if task == "publishtestresults":
            job.notes += _about_results(step)
        if version := inputs.get("versionspec") or inputs.get("version"):
            job.uses("python" if "python" in task else "node" if "node" in task else task, version)
    return step


def _about_results(step: Step) -> Iterator[str]:
    files = some([step.inputs.get("testresultsfiles", "**/TEST-*.xml").replace(f"{TOP}/", "")])
    yield say("It publishes {files} as `{kind}`.", files=files, kind=step.inputs.get("testresultsformat", "JUnit"))
    if step.condition:
        yield say("That step runs if `{condition}`.", condition=step.condition)
    if is_true(step.inputs.get("failtaskonfailedtests")):
        yield say("A failed test in that report fails the job.")
    else:
        yield say("Without `failTaskOnFailedTests`, a failed test in that report fails nothing.")


def _script_of(task: str, inputs: dict[str, str]) -> str:
    command, arguments = inputs.get("command", ""), inputs.get("arguments", "")
    scripts = {
        "bash": f"bash {inputs.get('filepath', '')} {arguments}",
        "shellscript": f"bash {inputs.get('scriptpath', '')} {inputs.get('args', '')}",
        "npm": f"npm {inputs.get('customcommand', '') if command == 'custom' else command or 'install'}",
        "maven": f"mvn {inputs.get('options', '')} {inputs.get('goals', 'package')}",
        "gradle": f"gradle {inputs.get('options', '')} {inputs.get('tasks', 'build')}",
        "dotnetcorecli": f"dotnet {'nuget push' if command == 'push' else command or 'build'} {arguments}",
        "go": f"go {command or 'get'} {arguments}",
    }
    return scripts.get(task, "")
