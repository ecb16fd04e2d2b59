"""Reads generated JUnit XML and Cobertura reports, beside junitparser and pycobertura, at two sizes.

    pip install junitparser pycobertura
    python benchmarks/imports.py

Each figure is the least CPU time of three readings, from the file to its counts.
"""

import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path


def junit(size: int) -> str:
    failure = '<failure message="expected 5">Traceback</failure>'
    cases = (
        f'<testcase classname="shop.T{n // 50}" name="t{n}" time="0.01">{failure * (n % 100 == 0)}</testcase>'
        for n in range(size)
    )
    return f"<testsuites><testsuite>{''.join(cases)}</testsuite></testsuites>"


def cobertura(size: int) -> str:
    lines = "".join(f'<line number="{n}" hits="{n % 3}"/>' for n in range(1, 201))
    classes = "".join(
        f'<class name="m{n}" filename="m{n}.py"><lines>{lines}</lines></class>' for n in range(size // 50)
    )
    return f"<coverage><packages><package><classes>{classes}</classes></package></packages></coverage>"


def by_junitparser(file: Path) -> int:
    from junitparser import JUnitXml

    return Counter(case.is_passed for suite in JUnitXml.fromfile(str(file)) for case in suite)[True]


def by_pycobertura(file: Path) -> int:
    from pycobertura import Cobertura

    return int(Cobertura(str(file)).total_hits())


def timed(work: Callable[[], int]) -> tuple[float, int]:
    def once() -> tuple[float, int]:
        started = time.process_time()
        answer = work()
        return time.process_time() - started, answer

    return min(once() for _ in range(3))


def main() -> None:
    from pytest_assertiva.formats.reading import read

    trials = [(junit, "tests", "passed", by_junitparser), (cobertura, "coverage", "lines_covered", by_pycobertura)]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "report.xml")
        for write, kind, key, peer in trials:
            for size in (5_000, 50_000):
                file.write_text(write(size))
                ours, count = timed(lambda kind=kind, key=key: read(file, kind).counts[key])
                theirs, their_count = timed(partial(peer, file))
                assert count == their_count
                name = peer.__name__.removeprefix("by_")
                print(f"{write.__name__}, {count:,} {key}: Assertiva {ours:.3f} s, {name} {theirs:.3f} s")


if __name__ == "__main__":
    main()
