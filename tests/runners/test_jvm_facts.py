import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_assertiva.source.jvm_facts import read_facts

SAMPLES = {file.name: file.read_text() for file in Path(__file__).with_name("samples").glob("*Test.*")}


def audit(make_project, files):
    done = make_project({f"src/test/{name}": text for name, text in files.items()}).assertiva("audit", "--json")
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def report(make_project):
    saved_on_windows = {
        f"crlf/{name}": b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode() for name, text in SAMPLES.items()
    }
    return audit(make_project, SAMPLES | saved_on_windows)


@pytest.mark.parametrize("folder", ["", "crlf/"])
@pytest.mark.parametrize("name", sorted(SAMPLES))
def test_findings_are_those_that_the_sample_names(report, name, folder):
    lines = enumerate(SAMPLES[name].split("\n"), start=1)
    expected = {(number, found[1]) for number, line in lines if (found := re.search(r"\S // ([a-z-]+)$", line))}
    findings = [finding for finding in report["findings"] if finding["path"] == f"src/test/{folder}{name}"]
    assert {(finding["line"], finding["rule"]) for finding in findings} == expected
    assert {finding["provenance"] for finding in findings} == {"inferred"}
    assert not [finding["fix"] for finding in findings if "pytest" in finding["fix"]]


def test_tests_are_named_as_the_listener_names_them(report):
    assert {test["id"] for test in report["tests"]} >= {
        "src/test/CartTest.java::CartTest::Sound::retries",
        "src/test/BasketTest.kt::BasketTest::adds prices",
        "src/test/BasketTest.kt::BasketSpec::when empty::costs nothing",
    }


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        ("class A extends TestCase { public void testIt() {} public void other() {} }", ["A::testIt"]),
        (
            "import org.testng.annotations.*; @Test class A { public void a() {} @BeforeClass public void b() {} }",
            ["A::a"],
        ),
        ("class A { @RepeatedTest(2) void a() {} @BeforeTest void b() {} @TestFactory List c() {} }", ["A::a", "A::c"]),
    ],
)
def test_each_way_to_declare_a_test(text, titles):
    assert [function.title for function in read_facts(text, "A.java").functions if function.title] == titles


def test_a_broken_file_is_named_and_not_judged(make_project):
    found = audit(make_project, {"BrokenTest.java": "class BrokenTest {\n @Test void a() { int = ; }\n}"})
    assert not [finding for finding in found["findings"] if finding["rule"] == "no-check"]
    assert "cannot read line 2" in json.dumps(found)


@settings(max_examples=60)
@given(st.sampled_from(sorted(SAMPLES)), st.integers(0, 2000), st.integers(1, 40))
def test_a_damaged_file_is_read_or_refused(name, start, length):
    text = SAMPLES[name][:start] + SAMPLES[name][start + length :]
    try:
        lines = [function.line for function in read_facts(text, name).functions]
    except SyntaxError as error:
        assert "cannot read line" in str(error)
    else:
        assert lines == sorted(lines)
