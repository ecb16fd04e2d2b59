"""A small project, every way to call the product on it, and what must hold however a call ends."""

import contextlib
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import psutil

# The default is a sample that CI can afford.
IS_FULL = os.environ.get("STRESS") == "full"
CART = "def total(prices):\n    return sum(prices)\n"
TESTS = "from cart import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n"
CHANGE = {
    "cart.py": CART.replace("sum(prices)", "max(0, sum(prices))"),
    "tests/test_cart.py": TESTS + "\n\ndef test_refund():\n    assert total([-1]) == 0\n",
}
PAGE = """<!doctype html><html lang="en"><title>Shelf</title><h1>Shelf</h1><output>0</output>
<button onclick="this.previousElementSibling.value++">Add</button>"""
# Once the product has been stopped, its test runs hang. One that it forgot cannot then end by itself.
CONFTEST = """import os, time

def pytest_collection():
    while os.path.exists({flag!r}) and "ASSERTIVA_SCRATCH" in os.environ:
        time.sleep(0.05)
"""
_CLI = "pytest_assertiva.cli"
_PYTEST = ("pytest", "-q", "-p", "assertiva", "-p", "no:cacheprovider")
CALLS = {
    "record": (*_PYTEST, "--assertiva"),
    "mutate": (*_PYTEST, "--assertiva-mutate=cart.py", "--assertiva-no-cache", "--assertiva-workers=1"),
    "prove": (*_PYTEST, "--assertiva-prove", "--assertiva-workers=1"),
    "select": (*_PYTEST, "--assertiva-changed-since=HEAD"),
    "audit": (_CLI, "audit"),
    "execute": (_CLI, "audit", "--execute"),
    "audit-mutate": (_CLI, "audit", "--mutate=cart.py", "--no-cache", "--workers=1"),
    "verify": (_CLI, "verify"),
    "diagnose": (_CLI, "diagnose"),
    "improve": (_CLI, "improve", "--no-mutate"),
    "context": (_CLI, "context", "total"),
    "impact": (_CLI, "impact", "total"),
    "lessons": (_CLI, "lessons"),
    "hook": (_CLI, "hook"),
    "merge": (_CLI, "merge", "../shard"),
    "page": (_CLI, "page", "../site"),
}
# A stage is a place in the product that starts a process or writes a file. This stops at the Nth, or lists them all.
_STOPPER = """
import os, runpy, signal, sys, threading
wanted, name, flag = int(sys.argv[1]), sys.argv[2], sys.argv[3]
stages, own = {}, os.getpid()
def stop():
    os.mkdir(flag)
    (os.killpg if name == "SIGINT" else os.kill)(own, getattr(signal, name))
def notice(event, arguments):
    if event in ("subprocess.Popen", "os.rename", "tempfile.mkdtemp", "sqlite3.connect", "shutil.copyfile"):
        if event == "os.rename" and str(arguments[1]).endswith(".pyc"):
            return
        frame, places = sys._getframe(), []
        while frame := frame.f_back:
            if "assertiva" in frame.f_globals.get("__name__", ""):
                places.append(frame.f_code.co_name)
        stage = " ".join([event, *places[:3]])
        if places and os.getpid() == own and stages.setdefault(stage, len(stages)) == wanted and not stopping:
            stopping.append(timer := threading.Timer(float(os.environ.get("STRESS_DELAY", 0.15)), stop))
            timer.daemon = True
            timer.start() if event == "subprocess.Popen" else stop()
stopping = []
sys.addaudithook(notice)
sys.argv = sys.argv[4:]
try:
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
finally:
    if wanted < 0:
        print("\\nSTAGES", __import__("json").dumps(list(stages)))
"""


class Shop:
    """It has one uncommitted change, with a test for it."""

    def __init__(self, project):
        self.project = project
        self.root, self.folder, self.home = project.root, project.root.parent, project.home
        self.temp, self.flag = self.folder / "temp", self.folder / "stopped"
        self.temp.mkdir()
        conftest = CONFTEST.format(flag=str(self.flag))
        project.write({"cart.py": CART, "tests/test_cart.py": TESTS, "conftest.py": conftest})
        project.write({".gitignore": "__pycache__\n", "../site/index.html": PAGE}).commit().write(CHANGE)
        events = [
            {"event": "session", "version": 1, "root": str(self.root), "runner": "pytest"},
            {"event": "attempt", "test": "tests/test_cart.py::test_total", "outcome": "passed"},
            {"event": "end", "duration": 1},
        ]
        project.write({"../shard/events.jsonl": "".join(json.dumps(event) + "\n" for event in events)})

    def start(self, call, stop=(), under=(), env=None, **options):
        """`stop` is a stage's number and a signal's name. `under` is a program that starts the product."""
        variables = self.project.environment(TMPDIR=str(self.temp), STRESS_OF=str(self.folder)) | (env or {})
        variables |= {"PYTEST_PLUGINS": "", "CLAUDE_PROJECT_DIR": ""}
        variables["ASSERTIVA_PASS_ENV"] = "PYTEST_DISABLE_PLUGIN_AUTOLOAD"
        how = ["-c", _STOPPER, *map(str, stop), self.flag] if stop else ["-m"]
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(
            [*under, sys.executable, "-P", *how, *CALLS.get(call, call)],
            **{"cwd": self.root, "env": variables, "start_new_session": True, "errors": "replace"} | streams | options,
        )

    def run(self, call, **options):
        with self.left_as_it_was():
            return self.finish(self.start(call, **options))

    def finish(self, process):
        try:
            output = process.communicate(timeout=120)[0] or ""
        finally:
            process.kill()
        assert not re.search(r"Traceback \(most recent|INTERNALERROR|fault of", output), output
        return subprocess.CompletedProcess(process.args, process.returncode, output)

    def stages(self, call):
        done = self.run(call, stop=(-1, ""))
        assert done.returncode == 0, done.stdout
        return json.loads(done.stdout.rpartition("\nSTAGES ")[2])

    def wait_for(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    @contextlib.contextmanager
    def left_as_it_was(self):
        before = self._files()
        try:
            yield
            deadline = time.monotonic() + 20
            while (left := [*self._processes(), *self.temp.iterdir()]) and time.monotonic() < deadline:
                time.sleep(0.05)
            assert not left, [one.cmdline()[:6] if isinstance(one, psutil.Process) else one for one in left]
            assert self._files() == before
        finally:
            for process in self._processes():
                with contextlib.suppress(psutil.Error):
                    process.kill()
            with contextlib.suppress(OSError):
                self.flag.rmdir()

    def _files(self):
        files = (Path(folder, name) for folder, _, names in os.walk(self.root) for name in names)
        own = (file for file in files if {"__pycache__", ".assertiva"}.isdisjoint(file.parts))
        return {file: file.read_bytes() if os.path.isfile(file) and os.access(file, os.R_OK) else None for file in own}

    def _processes(self):
        found = psutil.process_iter(["environ"])
        return [one for one in found if (one.info["environ"] or {}).get("STRESS_OF") == str(self.folder)]
