"""GitLab CI: local includes, `extends`, anchors, `!reference`, rules, matrices and child pipelines."""

import contextlib
import itertools
import re
from collections.abc import Iterator
from typing import Any

from pytest_assertiva.delivery.filters import path_filter
from pytest_assertiva.delivery.gitlab_notes import notes_on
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
    unknown,
    unknown_command,
)
from pytest_assertiva.delivery.repository import TOP, Repository, join
from pytest_assertiva.delivery.shell_words import expand_variables
from pytest_assertiva.delivery.yaml_nodes import (
    MOST_NODES,
    Reference,
    Text,
    is_true,
    listed,
    mapping,
    overlaid,
    place_of,
    scalar,
    strings,
)
from pytest_assertiva.wording import say

PROVIDER = "GitLab CI"
_GLOBAL = ("image", "services", "before_script", "after_script", "cache")
_NOT_JOBS = (*_GLOBAL, "stages", "variables", "include", "default", "workflow", "spec")
_MOST_FILES, _MOST_LEGS = 150, 200
_SHELL = Shell(errexit=True, pipefail=True, lasts=True)


def read(repository: Repository, path: str) -> Pipeline:
    pipeline = Pipeline(PROVIDER, path)
    pipeline.jobs = _Reader(repository, pipeline).jobs(path, Place(path), ())
    if not pipeline.jobs and not pipeline.unresolved:
        raise Unreadable(Place(path), say("It has no `{key}`.", key="script"))
    return pipeline


def _merged(base: dict[str, Any], top: dict[str, Any]) -> dict[str, Any]:
    """Maps merge, and lists are replaced."""
    deep = {
        key: _merged(base[key], value) if isinstance(value, dict) and isinstance(base.get(key), dict) else value
        for key, value in top.items()
    }
    return overlaid(base, deep)


def _with_inputs(value: Any, inputs: dict[str, Any]) -> Any:
    if isinstance(value, dict):
        return {_with_inputs(key, inputs): _with_inputs(item, inputs) for key, item in value.items()}
    if isinstance(value, list):
        return type(value)(_with_inputs(item, inputs) for item in value)

    def given(found: re.Match[str]) -> str:
        return inputs[found[1]] if isinstance(inputs.get(found[1]), str) else unknown(found[1])

    return Text.at(re.sub(r"\$\[\[\s*inputs\.([\w-]+)[^\]]*\]\]", given, value), value.place)


class _Reader:
    def __init__(self, repository: Repository, pipeline: Pipeline) -> None:
        self._repository, self._pipeline = repository, pipeline
        self._files = self._steps = 0

    def _give_up(self, place: Place, reason: str) -> None:
        self._pipeline.unresolved.append((place, reason))

    def _document(self, path: str, given: dict[str, Any], trail: tuple[str, ...]) -> dict[str, Any]:
        *header, content = self._repository.yaml(path)
        declared = mapping(mapping(mapping(header[0]).get("spec")).get("inputs")) if header else {}
        if header:
            content = _with_inputs(
                content, {name: mapping(one).get("default") for name, one in declared.items()} | given
            )
        whole: dict[str, Any] = {}
        for include in listed(mapping(content).get("include")):
            whole = _merged(whole, self._included(include, Place(path), (*trail, path)))
        return _merged(whole, mapping(content))

    def _included(self, include: Any, origin: Place, trail: tuple[str, ...]) -> dict[str, Any]:
        place, local = place_of(include, origin), scalar(mapping(include).get("local", include))
        paths = self._repository.matching(join("", local.lstrip("/"))) if local else []
        if not paths:
            name = local or " ".join(strings([value for key, value in mapping(include).items() if key != "ref"]))
            self._give_up(place, say("`{name}` is not in this repository.", name=name))
        whole: dict[str, Any] = {}
        for path in paths:
            self._files += 1
            self._pipeline.parts.setdefault(path, place)
            try:
                if path in trail:
                    raise Unreadable(place, say("`{name}` includes itself.", name=path))
                if self._files > _MOST_FILES:
                    raise Unreadable(place, say("It includes more than {limit} files.", limit=_MOST_FILES))
                whole = _merged(whole, self._document(path, mapping(mapping(include).get("inputs")), trail))
            except Unreadable as error:
                self._give_up(error.place, str(error))
        return whole

    def jobs(self, source: Any, place: Place, trail: tuple[str, ...]) -> list[Job]:
        config = self._included(source, place, trail) if trail else self._document(source, {}, ())
        resolver, templates = _Resolver(config, self._pipeline), _Resolver(config, self._pipeline)
        defaults = {key: config[key] for key in _GLOBAL if key in config} | mapping(config.get("default"))
        stages = [".pre", *(strings(config.get("stages")) or ["build", "test", "deploy"]), ".post"]
        for name, written in config.items():
            if (name[:1] == "." or name == "default") and isinstance(written, dict):
                self._pipeline.hidden.append(hidden := Job(name, place_of(name, place)))
                with contextlib.suppress(Unreadable):  # One that no job uses may be broken without harm.
                    hidden.notes = [*notes_on(templates.dereferenced(templates.extended(name)), written)]
        found: list[tuple[int, dict[str, Any], list[Job]]] = []
        for name in (
            name for name in config if name not in _NOT_JOBS and name[:1] != "." and isinstance(config[name], dict)
        ):
            resolver.is_whole = True
            settings = resolver.dereferenced(resolver.extended(name))
            inherits = mapping(settings.get("inherit")).get("default") != "false"
            settings = overlaid(resolver.dereferenced(defaults) if inherits else {}, settings)
            variables = resolver.dereferenced(mapping(config.get("variables"))) | mapping(settings.get("variables"))
            if (job := _job(name, place_of(name, place), settings, variables, resolver.is_whole)) is not None:
                self._steps += len(job.steps)
                if self._steps > MOST_STEPS:
                    raise OverflowError
                stage = scalar(settings.get("stage")) or "test"
                job.waits_elsewhere = bool(trail)
                job.notes = [*notes_on(settings | {"stage": stage, "variables": variables}, config[name])]
                found.append(
                    (
                        stages.index(stage) if stage in stages else len(stages),
                        settings,
                        [job, *self._children(job, settings, (*trail, self._pipeline.path))],
                    )
                )
        for position, settings, (job, *_) in found:
            named = [scalar(mapping(need).get("job", need)) for need in listed(settings.get("needs"))]
            earlier = (
                jobs for other, _, jobs in found if (jobs[0].name in named if "needs" in settings else other < position)
            )
            is_eager = settings.get("when") == "always"
            job.needs = [] if is_eager else [other.name for jobs in earlier for other in jobs]
        return [job for _, _, jobs in found for job in jobs]

    def _children(self, job: Job, settings: dict[str, Any], trail: tuple[str, ...]) -> Iterator[Job]:
        if "trigger" not in settings:
            return
        site = Site(place_of(settings["trigger"], job.place))
        includes = listed(mapping(settings["trigger"]).get("include"))
        job.steps = [Step(1, site, action="trigger", commands=[] if includes else [unknown_command(["trigger"], site)])]
        for include in includes:
            for child in self.jobs(include, job.place, (*trail, job.place.path)):
                child.name, child.needs = (
                    f"{job.name}/{child.name}",
                    [job.name, *(f"{job.name}/{n}" for n in child.needs)],
                )
                child.leak = child.leak or job.leak
                if "strategy" not in settings["trigger"]:
                    child.leak = child.leak or Leak(
                        "unknown", say("Its parent pipeline does not wait for it."), site.place
                    )
                yield child


class _Resolver:
    def __init__(self, config: dict[str, Any], pipeline: Pipeline) -> None:
        self.is_whole = True
        """False once a job has needed something that is not here."""
        self._config, self._pipeline = config, pipeline
        self._effort = 0

    def _spend(self, place: Place, depth: int) -> None:
        self._effort += 20
        if self._effort > MOST_NODES or depth > 30:
            raise Unreadable(place, say("Its `extends` or `!reference` go round in a circle, or expand without end."))

    def extended(self, name: str, depth: int = 0) -> dict[str, Any]:
        self._spend(place_of(name, Place(self._pipeline.path)), depth)
        self.is_whole &= name in self._config
        own, whole = mapping(self._config.get(name)), dict[str, Any]()
        for parent in strings(own.get("extends")):
            whole = _merged(whole, self.extended(parent, depth + 1))
        return _merged(whole, own)

    def dereferenced(self, value: Any, depth: int = 0) -> Any:
        self._effort += 1
        if isinstance(value, Reference):
            self._spend(place_of(value, Place(self._pipeline.path)), depth)
            name, *keys = strings(value) or [""]
            target: Any = self.extended(name)
            for key in keys:
                target = mapping(target).get(key)
            missing = Text.at(unknown(" ".join([name, *keys])), place_of(value, Place(self._pipeline.path)))
            return missing if target is None else self.dereferenced(target, depth + 1)
        if isinstance(value, dict):
            return {key: self.dereferenced(item, depth) for key, item in value.items()}
        if isinstance(value, list):
            items = [self.dereferenced(item, depth) for item in value]
            return [inner for item in items for inner in (item if isinstance(item, list) else [item])]
        return value


def _job(name: str, place: Place, settings: dict[str, Any], written: dict[str, Any], is_whole: bool) -> Job | None:
    rules = [mapping(rule) for rule in listed(settings.get("rules"))] or [{}]
    # No rule after one without a condition is ever reached.
    rules = rules[
        : next((n for n, rule in enumerate(rules, 1) if rule and not {"if", "changes", "exists"} & rule.keys()), None)
    ]
    live = [rule for rule in rules if rule.get("when", settings.get("when")) != "never"]
    if not live:
        return None
    automatic = [rule for rule in live if rule.get("when", settings.get("when")) != "manual"]
    job = Job(name, place, leak=_tolerance(settings, automatic, place, is_whole))
    job.condition = " || ".join(scalar(rule.get("if")) for rule in live) if all("if" in rule for rule in live) else ""
    for rule in automatic:
        changes = rule.get("changes") or mapping(settings.get("only")).get("changes")
        job.triggers.append(
            Trigger(place_of(changes, place), path_filter(strings(mapping(changes).get("paths", changes))))
        )
    variables = {key: scalar(mapping(value).get("value", value)) for key, value in written.items()}
    variables |= {key: unknown(key) for rule in live for key in mapping(rule.get("variables"))}
    legs = _legs(mapping(settings.get("parallel")).get("matrix"))
    job.legs = len(legs)
    is_windows = any("win" in tag.lower().replace("darwin", "") for tag in strings(settings.get("tags")))
    for leg in legs:
        known = {"CI": "true", "CI_PROJECT_DIR": TOP, "CI_JOB_NAME": name, **variables, **leg}
        known = {key: expand_variables(value, known) for key, value in known.items()}
        job.runs_in(expand_variables(scalar(mapping(settings.get("image")).get("name", settings.get("image"))), known))
        job.steps += _steps(settings, known, place, Shell(posix=False) if is_windows else _SHELL)
    if not is_whole and "script" not in settings:
        site = Site(place)
        job.steps.append(
            Step(
                len(job.steps) + 1,
                site,
                commands=[unknown_command(["extends", *strings(settings.get("extends"))], site)],
            )
        )
    return job


def _tolerance(settings: dict[str, Any], automatic: list[dict[str, Any]], place: Place, is_whole: bool) -> Leak | None:
    if not automatic:
        is_required = settings.get("allow_failure") == "false" or (
            "rules" in settings
            and "allow_failure" not in settings
            and not any("allow_failure" in mapping(r) for r in listed(settings["rules"]))
        )
        return (
            None if is_required else Leak("advisory", say("It runs only when someone starts it."), place, is_mask=False)
        )
    allowed = [rule.get("allow_failure", settings.get("allow_failure", "")) for rule in automatic]
    # Failing tests end with 1.
    tolerant = [value for value in allowed if is_true(value) or "1" in strings(mapping(value).get("exit_codes"))]
    if len(tolerant) == len(allowed):
        return Leak(
            "advisory",
            say("`{key}` lets the pipeline pass without it.", key="allow_failure"),
            place_of(tolerant[0], place),
        )
    if tolerant:
        return Leak("unknown", say("Some of its rules allow it to fail."), place_of(tolerant, place))
    is_settled = is_whole or "allow_failure" in settings
    return (
        None
        if is_settled
        else Leak("unknown", say("It extends a job that is not here, which may allow it to fail."), place)
    )


def _legs(matrix: Any) -> list[dict[str, str]]:
    groups = ({name: strings(values) for name, values in mapping(group).items()} for group in listed(matrix))
    legs = (dict(zip(group, values, strict=True)) for group in groups for values in itertools.product(*group.values()))
    return list(itertools.islice(legs, _MOST_LEGS)) or [{}]


def _steps(settings: dict[str, Any], variables: dict[str, str], place: Place, shell: Shell) -> Iterator[Step]:
    numbers = itertools.count(1)
    for keys in (("before_script", "script"), ("after_script",)):
        reason = say("`{key}` lets the pipeline pass without it.", key="after_script")
        for index, text in enumerate(strings([settings.get(key) for key in keys])):
            site = Site(place_of(text, place), "", variables)
            leak = Leak("advisory", reason, site.place) if "after_script" in keys else None
            yield Step(next(numbers), site, text, shell, leak=leak, continues=index > 0)
