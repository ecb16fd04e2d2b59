"""What a static audit costs beside `pytest --collect-only`, how that grows, and how a large report behaves.

    python benchmarks/audit.py WORK_FOLDER [--tests N] [--report-tests N] [--rounds N] [--clock cpu]

The suites are generated, 25 tests a file, and no two tests are alike. Each round runs every mode once; figures are
medians. "First" is a fresh checkout: pytest has no bytecode for it, and the audit has no cache. "Again" is the next
run. The page is that of a real run, with each test repeated 100 times. It needs Playwright, and `chromium` on PATH.
"""

import argparse
import json
import shutil
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from projects import Project

A_FILE = 25
_HEAD = """import pytest
from unittest import mock

from {module} import Cart, total


@pytest.fixture
def cart():
    return Cart()
"""
_TESTS = """def test_total_{n}():
    prices = [{n}, 2]
    assert total(prices) == {n} + 2

def test_add_{n}(cart):
    cart.add({n})
    cart.add(1)
    assert cart.prices == [{n}, 1]
    assert len(cart.prices) == 2

def test_refuses_{n}():
    with pytest.raises(TypeError, match="unsupported"):
        total(["{n}"])

def test_each_{n}(cart):
    for price in ({n}, 3):
        cart.add(price)
        assert cart.prices[-1] == price

def test_tells_{n}(cart):
    cart.listener = mock.Mock()
    cart.add({n})
    cart.listener.assert_called_once_with({n})
"""
_SHAPES = _TESTS.split("\n\n")
SHOP = """
def total(prices):
    return sum(prices)


class Cart:
    def __init__(self):
        self.prices, self.listener = [], lambda price: None

    def add(self, price):
        self.prices.append(price)
        self.listener(price)
"""
_REPEATS = 100
_REPEATING = f"import pytest\n\n@pytest.fixture(autouse=True, params=range({_REPEATS}))\ndef repeat(): ...\n"
# Only pytest's own work is timed, whatever plugins this environment has.
_COLLECT = ("-m", "pytest", "--collect-only", "-q", "--disable-plugin-autoload", "-p", "no:cacheprovider")
_AUDIT = ("-P", "-m", "pytest_assertiva.cli", "audit", "--one-line")


class Generated(Project):
    @property
    def python(self) -> Path:
        return Path(sys.executable)


def tests_from(first: int, end: int, module: str = "shop") -> str:
    bodies = (_SHAPES[n % len(_SHAPES)].format(n=n) for n in range(first, end))
    return "\n\n".join([_HEAD.format(module=module), *bodies])


def generate(work: Path, tests: int) -> Project:
    root = work.resolve() / f"audit-{tests}" / "source" / "shop"
    shutil.rmtree(root.parents[1], ignore_errors=True)
    (root / "tests").mkdir(parents=True)
    (root / "shop.py").write_text(SHOP)
    (root / "pytest.ini").write_text("[pytest]\n")
    for first in range(0, tests, A_FILE):
        (root / "tests" / f"test_part_{first}.py").write_text(tests_from(first, min(tests, first + A_FILE)))
    return Generated("shop", root.parents[1])


def read_report(project: Project) -> dict:
    [file] = project.home.glob("projects/*/reports/audit.json")
    return json.loads(file.read_bytes())


def one_round(project: Project, tests: int, clock: str) -> dict[str, float]:
    for folder in (project.home, *project.root.rglob("__pycache__")):
        shutil.rmtree(folder, ignore_errors=True)
    figures = {}
    for when in ("first", "again"):
        audit, collection = project.run(*_AUDIT), project.run(*_COLLECT)
        if audit.status or len(read_report(project)["tests"]) != tests or f"{tests} tests" not in collection.output:
            sys.exit(f"{audit.output}{collection.output[-500:]}\nThey must both find {tests} tests.")
        figures |= {f"audit, {when}": getattr(audit, clock), f"collect, {when}": getattr(collection, clock)}
    return figures


def time_page(project: Project, tests: int) -> dict[str, float]:
    """Seconds until the browser has drawn the result of each action."""
    from playwright.sync_api import sync_playwright

    if (run := project.run(*_AUDIT, "--execute", "--runner-args=--disable-plugin-autoload")).status:
        sys.exit(run.output)
    [file] = project.home.glob("projects/*/reports/audit.html")
    figures = {"audit --execute": run.wall, "page (MB)": file.stat().st_size / 1e6}
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        details = page.locator("#details")
        search = details.locator("input[type=search]").first
        wanted = f"test_total_{(tests - 1) // 5 * 5}"
        actions = {
            "open": lambda: (page.goto(file.as_uri()), page.locator("#conclusion").wait_for()),
            "list the tests": lambda: (details.locator("summary").first.click(), search.wait_for()),
            "filter": lambda: (search.fill(wanted), details.get_by_text(wanted).first.wait_for()),
        }
        for name, act in actions.items():
            started = time.perf_counter()
            act()
            page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
            figures[name] = time.perf_counter() - started
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path, help="folder for the generated suites")
    parser.add_argument("--tests", type=int, default=10_000)
    parser.add_argument("--report-tests", type=int, default=50_000, help="0 leaves the page out")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall", help="use cpu on a busy machine")
    options = parser.parse_args()
    medians = []
    print(
        "| Tests | audit, first (s) | collect, first (s) | audit, again (s) | collect, again (s) |\n" + "|---" * 5 + "|"
    )
    for tests in (options.tests // 10, options.tests):
        project, times = generate(options.work, tests), defaultdict(list)
        for _ in range(options.rounds):
            for mode, seconds in one_round(project, tests, options.clock).items():
                times[mode].append(seconds)
        medians.append([median(seconds) for seconds in times.values()])
        print(f"| {tests:,} |", " | ".join(f"{figure:.2f}" for figure in medians[-1]), "|", flush=True)
    print("| growth |", " | ".join(f"{large / small:.1f}x" for small, large in zip(*medians, strict=True)), "|")
    if tests := options.report_tests:
        project = generate(options.work, tests // _REPEATS)
        (project.root / "conftest.py").write_text(_REPEATING)
        figures = time_page(project, tests // _REPEATS)
        print(f"\n{tests:,} tests:", ", ".join(f"{name} {figure:.2f}" for name, figure in figures.items()))


if __name__ == "__main__":
    main()
