"""Each feature through each interface, on a generated project and on one ten times larger, beside its peer.

    python benchmarks/everything.py WORK_FOLDER [--only WORD ...] [--scale N] [--rounds N]

`--only` takes features, interfaces or both, as in `verify mcp`. Each figure is for the whole process, start and
report included. CPU time counts all child processes (elsewhere than on Linux, those that were waited for), and memory
is the peak of the largest process. Growth is in CPU time, so anything above 10 grows faster than its input. A run that
does not give the expected answer shows no time. "First" has no cache and no history; other rows follow one recorded
run. MCP rows include the server's start. The peers of `page` and of the bridges take minutes, and are left to their own
scripts.
"""

import argparse
import contextlib
import ctypes
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from audit import A_FILE, SHOP, tests_from
from imports import cobertura, junit
from projects import CHECKOUT, Project, Timed, let_coverage_tell_tests_apart
from random_edits import commit

PEERS = ("pytest-cov", "pytest-testmon", "junitparser", "pycobertura", "irradiate")
_ADOPT_ORPHANS = 36  # PR_SET_CHILD_SUBREAPER
Command = Sequence[str | Path]

_MCP_CLIENT = """
import json, subprocess, sys
server = subprocess.Popen([sys.executable, "-Pm", "pytest_assertiva.cli", "mcp"], stdin=-1, stdout=-1, text=True)
def send(method, **message):
    print(json.dumps({"jsonrpc": "2.0", "method": method} | message), file=server.stdin, flush=True)
    return "id" in message and server.stdout.readline()
client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
send("initialize", id=1, params=client)
send("notifications/initialized")
print(send("tools/call", id=2, params={"name": sys.argv[1], "arguments": dict(w.split("=") for w in sys.argv[2:])}))
server.communicate()
"""
_JOB = """  part{n}:
    runs-on: ubuntu-latest
    strategy: {{matrix: {{python: ["3.12", "3.13"]}}}}
    steps:
      - uses: actions/checkout@v4
      - run: pip install . && pytest tests/test_part_{n}.py || true
"""
_SCRIPT = "test('adds {n}', () => {{ assert.equal(total([{n}, 2]), {n} + 2); }});\n"
_SCRIPT_HEAD = "import test from 'node:test';\nimport assert from 'node:assert';\nimport { total } from '../shop.js';\n"
_COUNTER = """<section><h2>Shelf {n}</h2><output>0</output>
<button onclick="this.previousElementSibling.value++">Add to shelf {n}</button></section>"""


class Shop(Project):
    """A module for every 25 tests."""

    @property
    def python(self) -> Path:
        return self.folder.parent / "environment" / "bin" / "python"

    @property
    def size(self) -> int:
        return int(self.name)

    @property
    def parts(self) -> range:
        return range(0, self.size, A_FILE)

    def environment(self) -> dict[str, str]:
        # The peers' plugins would slow every run alike, and flatter each ratio.
        quiet = "PYTEST_DISABLE_PLUGIN_AUTOLOAD"
        return super().environment() | {quiet: "1", "ASSERTIVA_PASS_ENV": quiet, "CLAUDE_PROJECT_DIR": ""}

    def run(self, *arguments: str | Path) -> Timed:
        run = super().run(*arguments)
        with contextlib.suppress(ChildProcessError):
            while True:
                usage = os.wait3(0)[2]
                run = run._replace(cpu=run.cpu + usage.ru_utime + usage.ru_stime)
        return run

    def write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def edit(self, name: str, old: str, new: str) -> None:
        self.write({name: (self.root / name).read_text().replace(old, new, 1)})


def pytest(*words: str, plugin: str = "assertiva") -> Command:
    return ("-m", "pytest", "-q", *(("-p", plugin) if plugin else ()), *words)


def command(*words: str) -> Command:
    return ("-P", "-m", "pytest_assertiva.cli", *words)


def mcp(*words: str) -> Command:
    return ("-c", _MCP_CLIENT, *words)


def reader(name: str) -> Command:
    code = f"import sys; sys.path.append(sys.argv[1]); import imports; print(imports.by_{name}('../../report.xml'))"
    return ("-c", code, CHECKOUT / "benchmarks")


def fresh(shop: Shop) -> None:
    only(shop, {"pytest.ini": "[pytest]\npythonpath = .\n", "shop/__init__.py": ""})
    for n in shop.parts:
        tests = tests_from(n, n + A_FILE, f"shop.part_{n}")
        shop.write({f"shop/part_{n}.py": SHOP, f"tests/test_part_{n}.py": tests})
    commit(shop.root)


def recorded(shop: Shop) -> None:
    """Recording takes as long as most rows, so it is done once and put back."""
    kept = shop.folder.with_name(f"recorded-{shop.size}")
    if not kept.exists():
        fresh(shop)
        shop.run(*pytest("--testmon", plugin="pytest-testmon"))
        shop.run(*pytest("--assertiva"))
        shutil.copytree(shop.folder, kept)
    shutil.rmtree(shop.folder, ignore_errors=True)
    shutil.copytree(kept, shop.folder)


def changed(shop: Shop) -> None:
    recorded(shop)
    shop.edit("shop/part_0.py", "sum(prices)", "max(0, sum(prices))")
    shop.edit("tests/test_part_0.py", "def test_", "def test_refund():\n    assert total([-1]) == 0\n\n\ndef test_")


def broken(shop: Shop) -> None:
    recorded(shop)
    shop.edit("shop/part_0.py", "sum(prices)", "sum(prices) + 1")


def after(start: Callable[[Shop], None], words: Command) -> Callable[[Shop], None]:
    def prepare(shop: Shop) -> None:
        start(shop)
        shop.run(*words)

    return prepare


def with_report(write: Callable[[int], str]) -> Callable[[Shop], None]:
    return lambda shop: only(shop, {"../../report.xml": write(shop.size)})


def only(shop: Shop, files: dict[str, str]) -> None:
    shutil.rmtree(shop.folder, ignore_errors=True)
    (shop.folder / "source" / "shop").mkdir(parents=True)
    shop.write(files)


def with_workflow(shop: Shop) -> None:
    recorded(shop)
    shop.write({".github/workflows/ci.yml": "on: push\njobs:\n" + "".join(_JOB.format(n=n) for n in shop.parts)})


def with_candidate(shop: Shop) -> None:
    recorded(shop)
    workspace = re.search(
        r'"workspace":"(.*?)"', shop.run(*command("improve", "--mutate=shop/part_0.py", "--json")).output
    )
    test = "from shop.part_0 import total\n\n\ndef test_empty():\n    assert total([]) == 0\n"
    Path(workspace[1], "tests", "test_empty.py").write_text(test)


def in_javascript(shop: Shop) -> None:
    tests = {
        f"test/part{n}.test.js": _SCRIPT_HEAD + "".join(_SCRIPT.format(n=n + k) for k in range(100))
        for n in range(0, shop.size, 100)
    }
    manifest = '{"type": "module", "scripts": {"test": "node --test"}}'
    code = "export const total = (prices) => prices.reduce((a, b) => a + b, 0);\n"
    only(shop, {"package.json": manifest, "shop.js": code, **tests})


def as_page(shop: Shop) -> None:
    counters = "".join(_COUNTER.format(n=n) for n in range(shop.size))
    only(shop, {"index.html": f'<!doctype html><html lang="en"><title>Shelves</title><h1>Shelves</h1>{counters}'})


class Row(NamedTuple):
    feature: str
    interface: str
    size: int
    """Of the small input: tests, or the controls of a page."""
    prepare: Callable[[Shop], None]
    words: Command
    answer: str
    """A pattern for its output."""
    peer: tuple[str, Command] | None = None


_PLAIN = ("pytest", pytest(plugin=""))
_VERSION = ("pytest --version", ("-m", "pytest", "--version"))
_COLLECT = ("--collect-only", pytest("--collect-only", plugin=""))
_CONTEXTS = ("--cov-context", pytest("--cov=shop", "--cov-context=test", plugin="pytest_cov"))
_TESTMON = ("testmon", pytest("--testmon", plugin="pytest-testmon"))
_IRRADIATE = ("irradiate", ("-c", "import os; os.execvp('irradiate', 'irradiate run shop --no-cache'.split())"))
_NODE = ("node --test", ("-c", "import os; os.execvp('node', ['node', '--test'])"))
_INTERFACES = {"plugin", "command", "mcp", "hook"}
_TARGET = "shop/part_0.py::total"
_MUTATE, _CONTEXT, _XML = pytest("--assertiva-mutate=shop"), command("context", _TARGET), "../../report.xml"
_SUITE, _FEW = 200, 50
ROWS = (
    Row("start", "command", 1, as_page, command("--help"), "usage", _VERSION),
    Row("init", "command", _FEW, fresh, command("init", "--dry-run"), "SKILL"),
    Row("record, first", "plugin", _SUITE, fresh, pytest("--assertiva"), "0 passed", _PLAIN),
    Row("record", "plugin", _SUITE, recorded, pytest("--assertiva"), "0 passed", _CONTEXTS),
    Row("record", "command", _SUITE, recorded, command("audit", "--execute"), "0 passed", _PLAIN),
    Row("record", "mcp", _FEW, recorded, mcp("audit", "execute=true"), "0 passed"),
    Row("record, JavaScript", "command", 100, in_javascript, command("audit", "--execute"), "0 passed", _NODE),
    Row("audit, first", "command", _SUITE, fresh, command("audit"), "0 not run", _COLLECT),
    Row("audit", "command", _SUITE, after(recorded, command("audit")), command("audit"), "0 not run", _COLLECT),
    Row("audit", "mcp", _SUITE, recorded, mcp("audit"), "0 not run"),
    Row("audit, JavaScript", "command", _SUITE, in_javascript, command("audit"), "0 not run"),
    Row("audit, CI", "command", _SUITE, with_workflow, command("audit"), "ci.yml"),
    Row("refactor", "command", _FEW, recorded, command("audit", f"--refactor={_TARGET}"), "(?i)refactor"),
    Row("import, JUnit", "command", 5000, with_report(junit), command("audit", f"--test-results={_XML}"), "passed",
        ("junitparser", reader("junitparser"))),
    Row("import, Cobertura", "command", 5000, with_report(cobertura), command("audit", f"--coverage-report={_XML}"),
        "(?i)cobertura", ("pycobertura", reader("pycobertura"))),
    Row("merge", "command", _SUITE, recorded, command("merge", ".assertiva"), "0 passed"),
    Row("select", "plugin", _SUITE, changed, pytest("--assertiva-changed-since=HEAD"), " passed", _TESTMON),
    Row("select", "command", _SUITE, changed, command("audit", "--execute", "--changed-since=HEAD"), " passed"),
    Row("mutate", "plugin", _FEW, recorded, _MUTATE, "mutants", _IRRADIATE),
    Row("mutate, again", "plugin", _FEW, after(recorded, _MUTATE), _MUTATE, "mutants"),
    Row("mutate", "command", _FEW, recorded, command("audit", "--mutate=shop"), "mutants"),
    Row("mutate, a file", "mcp", _FEW, recorded, mcp("audit", "mutate=shop/part_0.py"), "mutants"),
    Row("prove", "plugin", A_FILE, recorded, pytest("--assertiva-prove"), "(?i)proven"),
    Row("prove", "command", A_FILE, recorded, command("audit", "--prove"), "(?i)proven"),
    Row("verify", "command", _SUITE, changed, command("verify"), "Passed"),
    Row("verify", "mcp", _FEW, changed, mcp("verify"), "Passed"),
    Row("verify", "hook", _FEW, changed, command("hook"), "Passed"),
    Row("verify, no change", "hook", _FEW, after(recorded, command("hook")), command("hook"), r"\A\Z"),
    Row("diagnose", "command", _SUITE, broken, command("diagnose"), "part_0.py"),
    Row("diagnose", "mcp", _FEW, broken, mcp("diagnose"), "part_0.py"),
    Row("improve, baseline", "mcp", A_FILE, recorded, mcp("improve", "mutate=shop/part_0.py"), "workspace"),
    Row("improve, candidate", "command", A_FILE, with_candidate, command("improve"), "test_empty"),
    Row("context, first", "command", _SUITE, fresh, _CONTEXT, "test_total_0"),
    Row("context", "command", _SUITE, after(recorded, _CONTEXT), _CONTEXT, "test_total_0"),
    Row("context", "mcp", _SUITE, after(recorded, _CONTEXT), mcp("context", f"target={_TARGET}"), "test_total_0"),
    Row("impact", "command", _SUITE, after(recorded, _CONTEXT), command("impact", _TARGET), "test_total_0"),
    Row("impact", "mcp", _SUITE, after(recorded, _CONTEXT), mcp("impact", f"target={_TARGET}"), "test_total_0"),
    Row("lessons", "command", _SUITE, recorded, command("lessons"), "(?i)mutant"),
    Row("lessons", "mcp", _SUITE, recorded, mcp("lessons"), "(?i)mutant"),
    Row("page", "command", 2, as_page, command("page", "."), "steps"),
    Row("page", "mcp", 2, as_page, mcp("page", "folder=."), "steps"),
)  # fmt: skip


def measure(shop: Shop, row: Row, words: Command, answer: str, rounds: int) -> Timed | None:
    """The round with the median CPU time."""
    runs = []
    for _ in range(rounds):
        row.prepare(shop)
        runs.append(run := shop.run(*words))
        if run.status or '"isError":true' in run.output or not re.search(answer, run.output):
            print(f"{row.feature}, {row.interface}: status {run.status}\n{run.output[-1500:]}", file=sys.stderr)
            return None
    return sorted(runs, key=lambda run: run.cpu)[rounds // 2]


def cells(small: Timed | None, large: Timed | None) -> list[str]:
    if not small or not large:
        return ["no answer", "", "", ""]
    times = [f"{getattr(small, clock):.2f}, {getattr(large, clock):.2f}" for clock in ("wall", "cpu")]
    return [*times, f"{small.megabytes:.0f}, {large.megabytes:.0f}", f"{large.cpu / small.cpu:.1f}"]


def set_up(work: Path, python: str) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_ADOPT_ORPHANS, 1, 0, 0, 0)
    shop = Shop("50", work / "50")
    if not (work / "ready").exists():
        subprocess.run([python, "-m", "venv", work / "environment"], check=True)
        shop.install("-e", f"{CHECKOUT}[mcp,pages,languages]", *PEERS)
        (work / "ready").touch()
    for kept in work.glob("recorded-*"):
        shutil.rmtree(kept)
    subprocess.run([shop.python, "-m", "compileall", "-q", CHECKOUT / "pytest_assertiva", CHECKOUT / "shims"])


def main() -> int:
    let_coverage_tell_tests_apart()
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    words = sorted({word for row in ROWS for word in (row.feature.partition(",")[0], row.interface)})
    parser.add_argument("work", type=Path, help="folder for the environment and the generated projects")
    parser.add_argument("--python", default=sys.executable, help="interpreter to measure (default: this one)")
    parser.add_argument("--only", nargs="+", default=[], choices=words, metavar="WORD", help=", ".join(words))
    parser.add_argument("--scale", type=int, default=1, help="multiplies both sizes")
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    work = options.work.resolve() / "everything"
    set_up(work, options.python)
    figures = "Wall (s) | CPU (s) | Memory (MB) | Growth"
    print(f"| Feature | Interface | Sizes | {figures} | Peer | {figures} |\n" + "|---" * 12 + "|")
    unanswered, features, ways = 0, set(options.only) - _INTERFACES, set(options.only) & _INTERFACES
    for row in ROWS:
        if (features and row.feature.partition(",")[0] not in features) or row.interface not in (ways or _INTERFACES):
            continue
        shops = [Shop(str(size), work / str(size)) for size in (row.size * options.scale * k for k in (1, 10))]
        line = [row.feature, row.interface, ", ".join(shop.name for shop in shops)]
        line += cells(*(measure(shop, row, row.words, row.answer, options.rounds) for shop in shops))
        if row.peer:
            line += [row.peer[0], *cells(*(measure(shop, row, row.peer[1], "", options.rounds) for shop in shops))]
        unanswered += "no answer" in line
        print("|", " | ".join(line), "|" * (13 - len(line)), flush=True)
    return bool(unanswered)


if __name__ == "__main__":
    sys.exit(main())
