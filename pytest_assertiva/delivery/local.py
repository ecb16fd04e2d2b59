"""The checks that the repository offers its developers: hooks, and tasks with a conventional name."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from pytest_assertiva.delivery import make, nox, pre_commit, tox
from pytest_assertiva.delivery.follow import Follower
from pytest_assertiva.delivery.model import Job, Pipeline, Place, Shell, Site, Step, Unreadable
from pytest_assertiva.delivery.yaml_nodes import listed, mapping, place_of, scalar
from pytest_assertiva.wording import say

HOOKS = r"(\.husky|\.?githooks|\.git-hooks|\.hooks)/(pre-commit|pre-push|commit-msg)"
_CHECK_NAME = re.compile(
    r"(tests?|lint|check|types?|type-?check|typing|mypy|format[:-]check|check[:-]\w+|verify|audit|"
    r"security)([:_-](?!fix|watch|update|debug|ui\b)[\w-]+)?"
)


def read_local(follower: Follower) -> Iterator[Pipeline]:
    repository = follower.repository
    readers: dict[str, Callable[[Follower, str], Iterator[Job]]] = {
        pre_commit.CONFIG: _pre_commit,
        **dict.fromkeys(sorted(filter(re.compile(HOOKS).fullmatch, repository.files)), _hook),
        **dict.fromkeys(("lefthook.yml", ".lefthook.yml"), _lefthook),
        "package.json": _scripts,
        **dict.fromkeys(make.NAMES, _targets),
        "noxfile.py": _sessions,
        repository.first("", "tox.ini", "tox.toml", "pyproject.toml") or "": _environments,
    }
    for path in (path for path in readers if path in repository.files):
        pipeline = Pipeline("hook" if readers[path] in (_pre_commit, _hook, _lefthook) else "task", path, is_local=True)
        try:
            pipeline.jobs = list(readers[path](follower, path))
        except Unreadable as error:
            follower.problems[error.place] = str(error)
        except OverflowError, RecursionError, ValueError:
            follower.problems[Place(path)] = say("It leads to more commands than can be followed.")
        if pipeline.jobs:
            yield pipeline


def _job(name: str, place: Place, script: str, shell: Shell | None = None) -> Job:
    return Job(name, place, [Step(1, Site(place), script, shell or Shell())])


def _pre_commit(follower: Follower, path: str) -> Iterator[Job]:
    for names, stages, commands in pre_commit.hooks(follower, path, Site(Place(path))):
        if commands and stages != ["manual"]:
            name, site = min(names), commands[0].site
            yield Job(
                name,
                site.place,
                [Step(1, Site(site.place), action=f"pre-commit run --all-files {name}", commands=commands)],
            )


def _hook(follower: Follower, path: str) -> Iterator[Job]:
    text = follower.repository.script(path)
    shell = Shell.of(text.partition("\n")[0].replace("#!", " ")) if text.startswith("#!") else Shell()
    yield _job(path.rpartition("/")[2], Place(path), text, Shell(errexit=True) if path.startswith(".husky") else shell)


def _lefthook(follower: Follower, path: str) -> Iterator[Job]:
    for hook in map(mapping, mapping(follower.repository.yaml(path)[0]).values()):
        named = {scalar(mapping(job).get("name")): job for job in listed(hook.get("jobs"))}
        for name, settings in (mapping(hook.get("commands")) | named).items():
            if script := scalar(mapping(settings).get("run")):
                yield _job(name, place_of(script, Place(path)), script)


def _scripts(follower: Follower, path: str) -> Iterator[Job]:
    place = partial(follower.repository.place, path)
    for name in filter(_CHECK_NAME.fullmatch, follower.repository.json(path, "scripts")):
        yield _job(name, place('"scripts"', f'"{name}":'), f"npm run {name}")


def _targets(follower: Follower, path: str) -> Iterator[Job]:
    for name, rule in make.Makefile(follower, path, Site(Place(path)), {}).rules.items():
        if _CHECK_NAME.fullmatch(name):
            yield _job(name, rule.recipe[0][0] if rule.recipe else Place(path), f"make {name}")


def _sessions(follower: Follower, path: str) -> Iterator[Job]:
    for name in filter(re.compile(r"[\w.-]+").fullmatch, nox.Noxfile(follower, path).defaults):
        yield _job(name, follower.repository.place(path, f"def {name}"), f"nox -s {name}")


def _environments(follower: Follower, path: str) -> Iterator[Job]:
    if config := tox.config_in(follower.repository, ""):
        yield _job("tox", Place(config.path), "tox")
