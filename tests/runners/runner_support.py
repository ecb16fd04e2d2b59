import contextlib
import os
import shutil
from pathlib import Path

from pytest_assertiva.settings import load_settings
from pytest_assertiva.workspace.lab import Setup, open_lab

FIXTURES = Path(__file__).with_name("fixtures")
EXAMPLES = Path(__file__).parents[2] / "examples"
# Short-lived JVMs take half the processor time without the optimising compiler.
QUICK_JVM = {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}


def placed(folder, destination):
    shutil.copytree(folder, destination, dirs_exist_ok=True)
    return destination


@contextlib.contextmanager
def copy_of(root, **setup):
    with open_lab(root, load_settings(root), Setup(**setup)) as lab:
        yield lab.copy()


def outcomes(execution):
    return {test.id: test.outcome for test in execution.run.tests}


def failure(execution, ending):
    [test] = [test for test in execution.run.tests if test.id.endswith(ending)]
    return test.attempts[-1].failure


def contents(root):
    return {Path(folder, name): Path(folder, name).read_bytes() for folder, _, names in os.walk(root) for name in names}
