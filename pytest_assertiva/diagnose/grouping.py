"""Puts failures with one cause together."""

from collections.abc import Mapping, Sequence

from pytest_assertiva.diagnose.suspects import Spectrum
from pytest_assertiva.evidence.failures import Failure
from pytest_assertiva.evidence.run import Test
from pytest_assertiva.probe.project import Project

_LINES_TRIED = 8
_MOST_MERGES = 20


def group(
    tests: Sequence[Test], failures: Mapping[str, Failure], spectrum: Spectrum, project: Project
) -> list[list[Test]]:
    """First by fingerprint, or by the line of the product that raised. Then groups join if one line explains them."""
    alike: dict[object, list[Test]] = {}
    keys: dict[str, object] = {}
    for test in tests:
        failure = failures[test.id]
        site = (failure.crash.types[0], failure.path, failure.line) if _in_product(failure, project) else None
        alike.setdefault(keys.setdefault(failure.fingerprint, site or failure.fingerprint), []).append(test)
    pending, done = list(alike.values()), list[list[Test]]()
    while (
        len(pending) > 1 and len(done) < _MOST_MERGES and (joined := _explained(pending, failures, spectrum, project))
    ):
        done.append([test for one in joined for test in one])
        pending = [one for one in pending if not any(one is other for other in joined)]
    return sorted([*done, *pending], key=len, reverse=True)


def _explained(
    groups: list[list[Test]], failures: Mapping[str, Failure], spectrum: Spectrum, project: Project
) -> list[list[Test]]:
    for suspect in spectrum.rank([test for one in groups for test in one], [], _LINES_TRIED):
        # A line that most tests run explains nothing.
        if suspect.failing < suspect.passing > spectrum.passing / 2 and not suspect.changed:
            continue
        meeting = [one for one in groups if all(spectrum.meets(test, (suspect.path, suspect.line)) for test in one)]
        joined = [one for one in meeting if suspect.changed or failures[one[0].id].stage in ("assertion", "step")]
        joined = [one for one in joined if failures[one[0].id].origin != "environment"]
        # Two exceptions in the product name two causes. Only a change says that they are one.
        raised = [one for one in joined if _in_product(failures[one[0].id], project)]
        if len(raised) > 1 and not suspect.changed:
            largest = max(raised, key=len)
            joined = [one for one in joined if one is largest or not any(one is other for other in raised)]
        if joined:
            return joined
    return []


def _in_product(failure: Failure, project: Project) -> bool:
    return bool(failure.crash.frames) and project.role_of(failure.path) == "source"
