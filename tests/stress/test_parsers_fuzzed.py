"""A damaged file is read or refused, within a cap on time and memory."""

import contextlib
import re
import signal
import sys

import psutil
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from parser_seeds import DELIVERY, OWN_FILES, SOURCES
from stress_kit import IS_FULL

from pytest_assertiva.checks.baseline import read_baseline
from pytest_assertiva.checks.static import survey
from pytest_assertiva.conclusion import assess
from pytest_assertiva.context.index.store import load_index
from pytest_assertiva.delivery.review import review_delivery
from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.run import Test
from pytest_assertiva.improve.controls import read_controls
from pytest_assertiva.merging import merge
from pytest_assertiva.settings import Settings, load_settings
from pytest_assertiva.workspace.components import find_components
from pytest_assertiva.workspace.consent import read_consent
from pytest_assertiva.workspace.secrets import Redactor

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps need Linux")

CPU_SECONDS, MORE_BYTES = 5, 1 << 30
FILES = DELIVERY | SOURCES | OWN_FILES
TOKEN = re.compile(r"\w+|\s+|.")
VALUE = re.compile(r"""\[[^\[\]]*\]|\{[^{}]*\}|"[^"\n]*"|'[^'\n]*'|(?<=[:=] )[^\s,\[\]{}]+""")
ODD_VALUES = [
    "[]",
    "{}",
    "null",
    "true",
    "-1",
    "1e999",
    '""',
    "[[1]]",
    "[{}]",
    '{"a": []}',
    "9" * 30,
    '"\\u0000"',
    '"("',
]
ODD_TEXT = [*"()[]{}\"'`$\\*?!|&;#:,=<>\n\t\0é", "${{", "$(", "{a,b}", "**/", "{1-99999999}", "\r", "\ufeff", "../"]


@st.composite
def damaged(draw, text):
    for _ in range(draw(st.integers(1, 2))):
        kind = draw(st.sampled_from(["value", "value", "text", "repeat", "nest", "cut", "swap"]))
        spans = [found.span() for found in (VALUE if kind in ("value", "nest") else TOKEN).finditer(text[:3000])]
        start, end = draw(st.sampled_from(spans or [(0, 0)]))
        piece, times = text[start:end], draw(st.sampled_from([1, 40, 2000]))
        if kind == "value":
            piece = draw(st.sampled_from(ODD_VALUES))
        elif kind == "text":
            piece = draw(st.sampled_from(ODD_TEXT)) * times + piece
        elif kind == "repeat":
            piece = text[start : end + draw(st.integers(0, 12))] * times + piece
        elif kind == "nest":
            opening, closing = draw(st.sampled_from(["[]", "()", "{}"]))
            piece = opening * times + piece + closing * times
        else:
            piece = draw(st.sampled_from(TOKEN.findall(text[:3000]) or [""])) if kind == "swap" else ""
        text = text[:start] + piece + text[end:]
    return text


@contextlib.contextmanager
def capped():
    import resource

    def ring(*_):
        pytest.fail(f"It took over {CPU_SECONDS} s.")

    handler, limits = signal.signal(signal.SIGVTALRM, ring), resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + MORE_BYTES, limits[1]))
    signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
    try:
        with contextlib.suppress(Refusal):
            yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        resource.setrlimit(resource.RLIMIT_AS, limits)
        signal.signal(signal.SIGVTALRM, handler)


def has_no_fault(report):
    assert not [reason for reason in report.incomplete if "fault of its own" in reason]


def read(root, name):
    if name in DELIVERY:
        is_ci = re.search("ci.yml|pipelines|Jenkins", name)
        files = [name, "tests/test_cart.py"] if is_ci else [one for one in FILES if one == name or ".github" in one]
        review_delivery(root, files, [Test(id="tests/test_cart.py::test_total", path="tests/test_cart.py")])
    if name in SOURCES or name == "pyproject.toml":
        has_no_fault(assess(survey(root, [name if name in SOURCES else "tests/test_cart.py"], Settings()).suite))
        load_index(root)
    if name.endswith((".toml", "package.json")):
        find_components(root)
        read_consent(root)
        load_settings(root)
    if name in OWN_FILES:
        Redactor.of(root).text((root / name).read_text())
        read_controls(root / "controls.json", root)
        read_baseline(root / "baseline.json")
    if name.endswith(".jsonl"):
        has_no_fault(merge([root / "shard"], root, []))


@pytest.fixture(scope="module")
def shop(make_project):
    with pytest.MonkeyPatch.context() as patch:
        project = make_project(FILES)
        patch.setenv("ASSERTIVA_HOME", str(project.home))
        yield project


def read_instead(shop, name, text):
    (shop.root / name).write_bytes(text.encode())
    try:
        with capped():
            read(shop.root, name)
    finally:
        shop.write({name: FILES[name]})


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=300 if IS_FULL else 12, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
@given(data=st.data())
def test_a_damaged_file_is_read_or_refused(shop, name, data):
    read_instead(shop, name, data.draw(damaged(FILES[name])))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (".github/workflows/ci.yml", "tests/ ", "?" * 40 + "tests/ "),
        ("azure-pipelines.yml", "succeeded(", "${{" * 10_000),
        ("azure-pipelines.yml", "template: azure-pipelines.yml", "template: {}"),
        ("Makefile", "-q", "{" * 3000),
        ("tox.ini", "-q", "{a,b}" * 40),
        ("noxfile.py", '"3.12"', "1" + "{" * 3000),
        ("noxfile.py", 'name="tests"', "name=[]"),
    ],
    ids=lambda text: text[:20],
)
def test_damage_that_is_hard_to_draw(shop, name, old, new):
    assert old in FILES[name]
    read_instead(shop, name, FILES[name].replace(old, new, 1))
