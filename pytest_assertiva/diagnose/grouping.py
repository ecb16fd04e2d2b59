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
    """First by fingerprint. Then groups join if a line that mostly failing tests run explains them all."""
    alike: dict[str, list[Test]] = {}
    for test in tests:
        alike.setdefault(failures[test.id].fingerprint, []).append(test)
    pending, done = list(alike.values()), []
    for _ in range(_MOST_MERGES):
        members = [test for one in pending for test in one]
        for suspect in spectrum.rank(members, [], _LINES_TRIED) if len(pending) > 1 else ():
            if suspect.failing < suspect.passing and not suspect.changed:
                continue
            line = (suspect.path, suspect.line)
            # An exception in the product names its own cause. Only a change says more.
            joined = [
                one
                for one in pending
                if (suspect.changed or _shows_no_cause(failures[one[0].id], project))
                and all(spectrum.meets(test, line) for test in one)
            ]
            if joined:
                done.append([test for one in joined for test in one])
                pending = [one for one in pending if not any(one is other for other in joined)]
                break
        else:
            break
    return sorted([*done, *pending], key=len, reverse=True)


def _shows_no_cause(failure: Failure, project: Project) -> bool:
    return (
        failure.stage in ("assertion", "step")
        and failure.origin != "environment"
        and project.role_of(failure.path) == "test"
    )
