"""Jenkinsfiles, declarative and scripted. Each stage is a job, and Groovy that is computed stays unknown."""

import re
from dataclasses import dataclass, field, replace

from pytest_assertiva.delivery.groovy import Statement, Token, parse
from pytest_assertiva.delivery.model import (
    Job,
    Leak,
    Pipeline,
    Place,
    Shell,
    Site,
    Step,
    Trigger,
    graver,
    unknown,
    unknown_command,
)
from pytest_assertiva.delivery.repository import TOP, Repository, join
from pytest_assertiva.wording import say

PROVIDER = "Jenkins"
_SHELLS = ("sh", "bat", "powershell", "pwsh")
_SETTINGS = ("agent", "options", "parameters", "triggers", "tools", "when", "axes", "excludes", "input", "environment")
_PLAIN_BLOCKS = ("if", "else", "def", "node", "script", "timeout", "timestamps", "withEnv", "withCredentials")
_JUDGES = ("junit", "xunit", "nunit", "mstest", "recordIssues")
_PLAIN_STEPS = re.compile(
    r"echo|print\w*|checkout|git|(un)?stash|archive\w*|cleanWs|deleteDir|sleep|error|unstable|mail|emailext|slackSend|"
    r"publish(HTML|Coverage|Checks)|record\w+|cobertura|jacoco|junit|[xn]unit|writeFile|readFile|"
    r"fileExists|milestone|properties|"
    r"failFast|tool|step|copyArtifacts|import|return|throw|def|env|currentBuild|if|else|label|"
    r"waitForQualityGate|@\w*|[A-Z]\w*"
)


@dataclass(frozen=True)
class _Scope:
    job: Job
    folder: str = ""
    variables: dict[str, str] = field(default_factory=dict)
    leak: Leak | None = None
    image: str = ""
    calling: tuple[str, ...] = ()


def read(repository: Repository, path: str) -> Pipeline:
    reader = _Reader(Pipeline(PROVIDER, path), repository.parsed(path, "Groovy", parse))
    reader.pipeline.jobs = [job for job in reader.pipeline.jobs if job.steps]
    return reader.pipeline


def _text(tokens: list[Token], variables: dict[str, str]) -> str:
    """Strings joined with `+`. What follows a `.` only trims them."""
    parts = []
    for token in tokens[
        : next((n for n, token in enumerate(tokens) if token.text == "." and tokens[n - 1].is_string), None)
    ]:
        if not token.is_string:
            parts.append("" if token.text in ("+", "env", ".") else variables.get(token.text, unknown(token.text)))
            continue
        quotes = 3 if token.text[:3] in ('"""', "'''") else 1
        text = token.text[quotes:-quotes]
        if token.text[0] == '"':
            text = re.sub(
                r"(?<!\\)\$(?:\{(?:env\.)?([^}]*)\}|(?:env\.)?(\w+))",
                lambda m: variables.get(m[1] or m[2], unknown(m[0])),
                text,
            )
        parts.append(re.sub(r"\\([\\$'\"])", r"\1", text))
    return "".join(parts)[:200_000]


class _Reader:
    def __init__(self, pipeline: Pipeline, statements: list[Statement]) -> None:
        self.pipeline = pipeline
        self._functions = {
            s.tokens[1].text: s
            for s in statements
            if s.blocks and [t.text for t in s.tokens[2:3]] == ["("] and s.tokens[1].text.isidentifier()
        }
        self._finished: list[str] = []
        self._effort = 0
        body = [
            statement for statement in statements if all(statement is not other for other in self._functions.values())
        ]
        self._walk(body, _Scope(self._job("pipeline", 1), variables={"WORKSPACE": TOP}))
        if any(statement.mentions(*_JUDGES) for statement in statements):
            for job in pipeline.jobs:
                job.judges_reports = True

    def _job(self, name: str, line: int) -> Job:
        place = Place(self.pipeline.path, line)
        job = Job(name, place, needs=list(self._finished), triggers=[Trigger(place)])
        self.pipeline.jobs.append(job)
        self._finished.append(name)
        return job

    def _walk(self, statements: list[Statement], scope: _Scope) -> None:
        scope = self._settled(statements, scope)
        for index, statement in enumerate(statements):
            self._effort += 1
            if self._effort > 50_000:
                raise OverflowError
            if statement.name not in _SETTINGS:
                self._statement(statement, scope, statements[index + 1 : index + 2])

    def _settled(self, statements: list[Statement], scope: _Scope) -> _Scope:
        variables = dict(scope.variables)
        for statement in statements:
            inner = [one for block in statement.blocks for one in block]
            for one in inner if statement.name == "environment" else [statement]:
                texts = [token.text for token in one.tokens]
                if "=" in texts[1:4] and not one.mentions(*_SHELLS):
                    name = texts[texts.index("=") - 1]
                    is_again = name in variables and statement.name != "environment"
                    variables[name] = (
                        unknown(name) if is_again else _text(one.tokens[texts.index("=") + 1 :], variables)
                    )
            if statement.name == "when":
                scope.job.condition = " ".join(token.text for one in inner for token in one.tokens)
            if statement.name == "agent":
                scope = replace(scope, image=_image(statement, variables))
        return replace(scope, variables=variables)

    def _statement(self, statement: Statement, scope: _Scope, following: list[Statement]) -> None:
        name, line = statement.name, statement.tokens[0].line if statement.tokens else 1
        place, argument = Place(self.pipeline.path, line), _text(statement.after(name), scope.variables)
        if shell := next((token.text for token in statement.tokens if token.text in _SHELLS), None):
            self._script(statement, shell, scope)
        elif called := [token.text for token in statement.tokens if token.text in self._functions]:
            if called[0] not in scope.calling:
                self._walk(self._functions[called[0]].blocks[0], replace(scope, calling=(*scope.calling, called[0])))
        elif name == "stage":
            scope = replace(scope, job=self._job(argument, line))
        elif name == "dir":
            scope = replace(scope, folder=join(scope.folder, argument))
        elif name in ("try", "catchError", "warnError"):
            scope = replace(scope, leak=graver(scope.leak, _caught(statement, following, place)))
        elif name == "docker" and statement.mentions("image"):
            scope = replace(scope, image=_image(statement, scope.variables))
        elif (
            not statement.blocks
            and not _PLAIN_STEPS.fullmatch(name)
            and name.isidentifier()
            and (statement.mentions("load", "build") or not statement.mentions("="))
        ):
            site = Site(place)
            scope.job.steps.append(
                Step(
                    len(scope.job.steps) + 1,
                    site,
                    action=name,
                    commands=[unknown_command([name], site)],
                    leak=scope.leak,
                )
            )
        elif (
            statement.blocks
            and not scope.calling
            and len(self.pipeline.jobs) == 1
            and not statement.mentions("stage", *_SHELLS)
            and name.isidentifier()
            and name not in _PLAIN_BLOCKS
        ):
            self.pipeline.unresolved.append((place, say("`{name}` is not in this repository.", name=name)))
        before = list(self._finished)
        for block in statement.blocks:
            if name not in ("parallel", "matrix"):
                self._walk(block, scope)
                continue
            for branch in [[one] for one in block] if len(statement.blocks) == 1 else [block]:
                done, self._finished = self._finished, list(before)
                self._walk(branch, scope)
                self._finished = list(dict.fromkeys([*done, *self._finished]))

    def _script(self, statement: Statement, shell: str, scope: _Scope) -> None:
        tokens = statement.after("script:") or statement.after(shell)
        text = _text(tokens, scope.variables)
        place = Place(self.pipeline.path, (tokens or statement.tokens)[0].line)
        leak = scope.leak
        if [token.text for token in statement.after("returnStatus:")] == ["true"]:
            dropped = Leak("advisory", say("`{key}` lets the pipeline pass without it.", key="returnStatus"), place)
            used = Leak(
                "unknown", say("Only a run can tell what `{key}` does to its failure.", key="returnStatus"), place
            )
            leak = graver(leak, dropped if statement.name == shell and not statement.mentions("=", "!") else used)
        interpreter = (
            text.partition("\n")[0].replace("#!", " ")
            if text.startswith("#!")
            else "sh -xe"
            if shell == "sh"
            else shell
        )
        scope.job.runs_in(scope.image)
        scope.job.steps.append(
            Step(
                len(scope.job.steps) + 1,
                Site(place, scope.folder, scope.variables),
                text,
                Shell.of(interpreter),
                leak=leak,
            )
        )


def _image(statement: Statement, variables: dict[str, str]) -> str:
    inner = (_image(one, variables) for block in statement.blocks for one in block)
    return _text(statement.after("image") or statement.after("docker")[:1], variables) or next(filter(None, inner), "")


def _caught(statement: Statement, following: list[Statement], place: Place) -> Leak | None:
    name = statement.name
    masked = Leak("advisory", say("`{key}` lets the pipeline pass without it.", key=name), place)
    unsure = Leak("unknown", say("Only a run can tell what `{key}` does to its failure.", key=name), place)
    if name == "try":
        handlers = [handler for handler in following if handler.name == "catch"]
        actions = [one.name for handler in handlers for block in handler.blocks for one in block]
        if not handlers or {"throw", "error"} & set(actions):
            return None
        return masked if all(action in ("echo", "println", "print") for action in actions) else unsure
    result = _text(statement.after("buildResult:"), {"null": "SUCCESS"})
    return masked if result == "SUCCESS" else unsure if name == "warnError" or result not in ("", "FAILURE") else None
