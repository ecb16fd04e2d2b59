"""Explores one piece of code, then looks among the scripts for one on which a rival version differs."""

import base64
import contextlib
import itertools
import os
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from pytest_assertiva.probe.contrast.carving import Carver
from pytest_assertiva.probe.contrast.drafting import Draft, told
from pytest_assertiva.probe.contrast.hinted import Hints
from pytest_assertiva.probe.contrast.playing import Parting, Place, Play, parting, play
from pytest_assertiva.probe.contrast.scripts import Name, Ref, Script, Step, text_of
from pytest_assertiva.probe.contrast.variations import Varier, constants_in, size_of, smallest
from pytest_assertiva.probe.contrast.worlds import Fence, World, Worlds
from pytest_assertiva.probe.project import Project

Json = dict[str, Any]

_MOST_SEEDS = 30
_FIRST_ROUND = 200
_GENERATED = 120
_MOST_CANDIDATES = 5


class Search:
    """Orders and answers are those of `mutation/contrast.py`."""

    def __init__(self, project: Project, carver: Carver, orders: Json) -> None:
        self._root = project.root
        self._orders = orders
        self._for_tests: bool = orders["for_tests"]
        self._hints = Hints(guesses=self._for_tests)
        loaded = ((name, getattr(module, "__dict__", {}).get("__file__")) for name, module in list(sys.modules.items()))
        self._modules = {project.path_of(file): sys.modules[name] for name, file in loaded if type(file) is str}
        self._seeds = [self._with_options(script, carver) for script in sorted(carver.scripts.values(), key=size_of)]
        self._hinted = [list(self._scripts_for(topic)) for topic in orders["topics"]]
        self._fence = Fence(str(project.root))
        self._worlds = Worlds(project, self._fence)
        self._ours = World(self._worlds, {})
        self._watched = {os.path.join(self._root, path) for topic in orders["topics"] for path in topic["lines"]}
        self._plays: dict[str, Play | None] = {}
        self._effect = ""

    def _with_options(self, script: Script, carver: Carver) -> Script:
        kinds = {step.name: step.kind for step in script}

        def completed(step: Step) -> Step:
            key = kinds[step.subject.name] if isinstance(step.subject, Ref) else step.subject
            function = carver.functions.get((key or "", step.member))
            return replace(step, options=self._hints.options(function)) if function else step

        return tuple(map(completed, script))

    def _scripts_for(self, topic: Json) -> Iterator[Script]:
        for path, name in topic["functions"]:
            is_private = any(part.startswith("_") and not part.endswith("__") for part in name.split("."))
            if path in self._modules and not is_private:
                with contextlib.suppress(Exception):  # It is inside a function, or is no plain function.
                    yield from self._hints.scripts_for(self._modules[path], name, self._seeds)

    def _places(self, lines: Json) -> set[Place]:
        return {(os.path.join(self._root, path), line) for path, numbers in lines.items() for line in numbers}

    def _play(self, script: Script) -> Play | None:
        if (text := text_of(script)) not in self._plays:
            self._plays[text] = play(script, self._ours, self._fence, self._watched)
            self._effect = self._effect or self._fence.crossed
        return self._plays[text]

    def answers(self, number: int) -> Iterator[Json]:
        topic = self._orders["topics"][number]
        places = self._places(topic["lines"])
        rivals = [(rival, _decoded(rival["files"])) for rival in topic["rivals"]]
        sources = [
            (Path(self._root, path).read_bytes(), set(lines).__contains__) for path, lines in topic["lines"].items()
        ]
        for rival, files in rivals:
            sources += [(files[path] or b"", set(lines).__contains__) for path, lines in rival["own_lines"].items()]
        # Most rivals give themselves away early, and only the others need the long search.
        for count in (_FIRST_ROUND, self._orders["scripts"]):
            varier = Varier(constants_in(sources), self._methods(), keeps_types=not self._for_tests)
            corpus = self._explore(places, self._hinted[number], varier, count) if rivals else []
            for rival, files in list(rivals):
                if self._effect and not corpus:
                    answer = {"effect": self._effect}
                else:
                    answer = self._contrast(rival, files, corpus, varier, generates=count != _FIRST_ROUND)
                if count != _FIRST_ROUND or "call" in answer or "effect" in answer:
                    rivals.remove((rival, files))
                    yield answer | {"id": rival["id"]}

    def _methods(self) -> list[tuple[str, Step]]:
        """A few recorded calls of each method."""
        found: dict[tuple[str, str, int], tuple[str, Step]] = {}
        for count, script in enumerate(self._seeds):
            kinds = {step.name: step.kind for step in script}
            for step in script:
                if isinstance(step.subject, Ref) and {kinds[name] for name in step.needs} == {kinds[step.subject.name]}:
                    found.setdefault(
                        (kinds[step.subject.name], step.member, count % 3), (kinds[step.subject.name], step)
                    )
        return list(found.values())

    def _explore(
        self, places: set[Place], hinted: list[Script], varier: Varier, count: int
    ) -> list[tuple[Script, Play]]:
        """Scripts that run the code in question. One that takes a new path through it is varied in its turn."""
        corpus: dict[str, tuple[Script, Play]] = {}
        paths: dict[frozenset[Place], list[Script]] = {}

        def add(script: Script) -> bool:
            played = self._play(script)
            if played is None or not (path := frozenset(played.reach & places)):
                return False
            corpus.setdefault(text_of(script), (script, played))
            paths.setdefault(path, []).append(script)
            return len(paths[path]) == 1

        for script in self._seeds:
            add(script)
        self._effect = ""
        for script in hinted:
            add(script)
        in_turn = (script for row in itertools.zip_longest(*paths.values()) for script in row if script)
        seeds = list(itertools.islice(in_turn, _MOST_SEEDS))
        queues = [(seed, varier.neighbours(seed)) for seed in seeds]
        deadline = time.process_time() + self._orders["seconds"]
        for turn in range(count if seeds else 0):
            if self._effect or time.process_time() > deadline:
                break
            seed, neighbours = queues[turn % len(queues)]
            script = neighbours.pop() if neighbours and turn // len(queues) % 3 < 2 else varier.varied(seed)
            if add(script) and len(queues) < 2 * _MOST_SEEDS:
                queues.append((script, varier.neighbours(script)))
        return [] if self._effect else list(corpus.values())

    def _contrast(
        self,
        rival: Json,
        files: dict[str, bytes | None],
        corpus: list[tuple[Script, Play]],
        varier: Varier,
        generates: bool,
    ) -> Json:
        world, places, own_places = (
            World(self._worlds, files),
            self._places(rival["lines"]),
            self._places(rival["own_lines"]),
        )
        watched = {file for file, _ in own_places}
        reached: set[Place] = set()
        own_reached: set[Place] = set()
        tried = unplayable = 0

        def differs(script: Script) -> Parting | None:
            nonlocal tried, unplayable
            ours = self._play(script)
            theirs = ours and play(script, world, self._fence, watched)
            if not ours or not theirs:
                unplayable += ours is not None
                return None
            tried += 1
            reached.update(ours.reach & places)
            own_reached.update(theirs.reach & own_places)
            return parting(ours, theirs, self._for_tests)

        relevant = [script for script, played in corpus if not places or not self._for_tests or played.reach & places]
        deadline = time.process_time() + self._orders["seconds"]
        timely = itertools.takewhile(lambda _: time.process_time() < deadline, relevant)

        def generated() -> Iterator[Script]:
            seeds = relevant[:_MOST_SEEDS] if generates else []
            if script := self._hints.find(seeds, varier, lambda s: bool(differs(s)), _GENERATED):
                yield script

        def kinds(script: Script) -> list[str | None]:
            found = differs(script)
            return [side.kind if side else None for side in (found.ours, found.theirs)] if found else []

        def shrunk(script: Script) -> Script:
            # A wrong value says more than a wrong error, so the search for a smaller input keeps to the same kind.
            wanted = kinds(script)
            return smallest(script, lambda simpler: kinds(simpler) == wanted) if wanted else script

        candidates = filter(differs, itertools.chain(timely, generated()))
        for script in map(shrunk, itertools.islice(candidates, _MOST_CANDIDATES)):
            if witness := self._confirmed(script, files):
                return witness | {"tried": tried}
        missed = [(os.path.relpath(file, self._root).replace(os.sep, "/"), line) for file, line in places - reached]
        return {"tried": tried, "unplayable": unplayable, "missed": missed, "own_missed": len(own_places - own_reached)}

    def _confirmed(self, script: Script, files: dict[str, bytes | None]) -> Json | None:
        """In modules that no other script has touched, twice: clocks and chance must have no part in it."""
        plays = [play(script, World(self._worlds, side), self._fence) for side in ({}, files, {}, files)]
        ours, theirs, ours_again, theirs_again = plays
        if not (ours and theirs and ours_again and theirs_again):
            return None
        found = parting(ours, theirs, self._for_tests)
        if found is None or found != parting(ours_again, theirs_again, self._for_tests):
            return None
        spelling: dict[str, str] = {}
        for step in script:
            spelling[step.name] = step.code(lambda ref: spelling[ref.name])
        shown = found.aspect.replace("{}", spelling[found.step], 1) if "{}" in found.aspect else spelling[found.step]
        witness: Json = {"call": shown, "ours": told(found.ours), "theirs": told(found.theirs)}
        if sum(type(step.subject) is not Name and step.subject is not None for step in script) > 1:
            used = set().union(*(step.needs for step in script))
            witness["call"] = "; ".join(f"{s.name} = " * (s.name in used) + s.code() for s in script)
        if self._for_tests:
            draft = Draft(script, ours, found)
            witness |= {"body": draft.lines, "imports": draft.imports}
        return witness


def _decoded(files: Json) -> dict[str, bytes | None]:
    return {path: None if text is None else base64.b64decode(text) for path, text in files.items()}
