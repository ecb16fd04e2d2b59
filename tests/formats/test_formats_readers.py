"""Each format, with the oddities that real producers have."""

import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_assertiva.formats import documents
from pytest_assertiva.formats.reading import Unreadable, read


def results(passed=0, failed=0, skipped=0, flaky=0):
    return "tests", {"passed": passed, "failed": failed, "skipped": skipped, "flaky": flaky}


def lines(covered, total):
    return "coverage", {"lines_covered": covered, "lines_total": total}


def mutants(killed=0, survived=0, timeout=0, no_coverage=0, other=0):
    counts = {"killed": killed, "survived": survived, "timeout": timeout, "no_coverage": no_coverage, "other": other}
    return "mutation", counts


def span(line, start=1, end=2):
    return {"start": {"line": line, "column": start}, "end": {"line": line, "column": end}}


def pit(*statuses):
    inner = "<sourceFile>A.java</sourceFile><mutatedClass>shop.A</mutatedClass><lineNumber>3</lineNumber>"
    return (
        "<mutations>\n"
        + "".join(f"<mutation detected='true' status='{s}'>{inner}</mutation>\n" for s in statuses)
        + "</mutations>"
    )


PARTIES = {"consumer": {"name": "till"}, "provider": {"name": "stock"}}
RULE = {"id": "label", "nodes": [{"target": ["#a"]}, {"target": ["#b"]}]}
SAMPLES = {
    "junit": (
        """<?xml version="1.0" encoding="UTF-8"?>
        <testsuites tests="99"><testsuite name="outer"><testsuite name="inner">
          <testcase name="same"/><testcase name="same" time="1,234.5"/><testcase name="off" status="disabled"/>
          <testcase name="worst"><skipped/><error/><failure message="&#27;[31mno"/></testcase>
          <testcase name="flaky"><flakyFailure/></testcase>
          <testcase name="never"><failure/><rerunFailure/></testcase>
        </testsuite></testsuite><testsuite name="unloaded"><error message="no class"/></testsuite></testsuites>""",
        results(passed=3, failed=3, skipped=1, flaky=1),
    ),
    "trx": (
        """<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010"><Results>
          <UnitTestResult testName="rows" outcome="Failed"><InnerResults>
            <UnitTestResult testName="one" outcome="Passed"/><UnitTestResult testName="two" outcome="Failed"/>
          </InnerResults></UnitTestResult>
          <UnitTestResult testName="off" outcome="NotExecuted"/><UnitTestResult testName="cut" outcome="Aborted"/>
        </Results></TestRun>""",
        results(passed=1, failed=2, skipped=1),
    ),
    "ctrf": (
        {
            "results": {
                "tool": {"name": "x"},
                "tests": [
                    {"name": "a", "suite": "s", "status": "passed", "retryAttempts": [{"status": "failed"}]},
                    {"name": "b", "suite": ["s", "t"], "status": "pending"},
                    {"name": "c", "status": "other"},
                ],
            }
        },
        results(passed=1, skipped=2, flaky=1),
    ),
    "allure": ({"uuid": "1", "name": "a", "status": "broken", "steps": [{"status": "passed"}]}, results(failed=1)),
    "coveragepy-json": (
        {
            "meta": {},
            "files": {"a.py": {"executed_lines": [1, 2, 3], "missing_lines": [4], "summary": {"covered_lines": 2}}},
        },
        lines(2, 3),
    ),
    "istanbul": (
        {"/a.js": {"statementMap": {"0": span(1), "1": span(1), "2": span(2)}, "s": {"0": 0, "1": 3, "2": 0}}},
        lines(1, 2),
    ),
    "lcov": ("SF:C:\\a.cs\nFNL:0,1,2\nDA:1,0\nDA:1,5\nDA:2,0,sum\nBRDA:1,0,a,b,-\nLH:9\nend_of_record\n", lines(1, 2)),
    "cobertura": (
        """<!DOCTYPE coverage SYSTEM "absent.dtd"><coverage lines-valid="9"><packages><package><classes>
          <class filename="A.java"><methods><method><lines><line number="1" hits="1"/></lines></method></methods>
            <lines><line number="1" hits="1" condition-coverage="50% (1/2)"/></lines></class>
          <class filename="A.java"><lines><line number="1" hits="0"/><line number="2" hits="0"/></lines></class>
        </classes></package></packages></coverage>""",
        lines(1, 2),
    ),
    "clover": (
        '<coverage><project><file name="a.js"><line num="1" count="2"/></file></project></coverage>',
        lines(1, 1),
    ),
    "jacoco": (
        """<!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd"><report><group><package name="shop">
          <sourcefile name="A.java"><line nr="1" mi="2" ci="1"/><line nr="2" mi="2" ci="0"/></sourcefile>
        </package></group><counter type="LINE" missed="1" covered="1"/></report>""",
        lines(1, 2),
    ),
    "go-cover": ("mode: set\nx.io/a.go:1.1,2.5 1 0\nx.io/a.go:1.1,2.5 1 1\nx.io/a.go:2.6,4.1 2 0\n", lines(2, 4)),
    "stryker": (
        {
            "files": {
                "a.js": {
                    "source": "x",
                    "mutants": [{"id": 1, "location": span(1), "status": s} for s in ("Killed", "NoCoverage", "Novel")],
                }
            }
        },
        mutants(killed=1, no_coverage=1, other=1),
    ),
    "pit": (pit("KILLED", "TIMED_OUT", "NON_VIABLE", "SURVIVED"), mutants(killed=1, timeout=1, other=1, survived=1)),
    "mutmut": ({"killed": 5, "survived": 2, "no_tests": 1, "suspicious": 1, "total": 10}, mutants(5, 2, 0, 1, 2)),
    "pact": ({**PARTIES, "messages": [{"description": "sold"}]}, ("contract", {"interactions": 1, "pending": 0})),
    "pact-verification": (
        {
            "result": False,
            "interactionResults": [{"result": "OK"}, {"result": "Error"}, {"result": "Error", "pending": True}],
        },
        ("contract", {"interactions": 3, "verified": 1, "failed": 1, "pending": 1}),
    ),
    "axe": (
        [{"url": "a", "violations": [RULE], "incomplete": [RULE]}, {"url": "b", "violations": [RULE]}],
        ("accessibility", {"violations": 2, "elements": 4, "incomplete": 1, "passes": 0}),
    ),
}


def text_of(name):
    content = SAMPLES[name][0]
    return content if isinstance(content, str) else json.dumps(content, indent=1)


@pytest.fixture(scope="module")
def read_data(tmp_path_factory):
    file = tmp_path_factory.mktemp("reports") / "report"

    def read_it(data, kind):
        file.write_bytes(data if isinstance(data, bytes) else data.encode())
        return read(file, kind)

    return read_it


@pytest.mark.parametrize("name", SAMPLES)
def test_a_report_is_recognised_and_counted_however_it_was_saved(read_data, name):
    kind, counts = SAMPLES[name][1]
    text = text_of(name)
    for data in (text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16"), f"\n{text}\n\n"):
        found = read_data(data, kind)
        assert (found.format, found.counts) == (name, counts)


@given(st.sampled_from([name for name in SAMPLES if name != "go-cover"]), st.floats(0, 0.99))
def test_a_report_that_is_cut_short_is_refused(read_data, name, share):
    text = text_of(name).rstrip()
    with pytest.raises(Unreadable, match="report"):
        read_data(text[: int(len(text) * share)], SAMPLES[name][1][0])


@given(st.sampled_from(list(SAMPLES)), st.data())
def test_no_damage_gives_a_traceback(read_data, name, data):
    text, (kind, counts) = text_of(name), SAMPLES[name][1]
    start = data.draw(st.integers(0, len(text)))
    damaged = (
        text[:start]
        + data.draw(st.sampled_from(["", "null", "[]", "-1", "1e999", '"']))
        + text[start + data.draw(st.integers(0, 4)) :]
    )
    try:
        assert read_data(damaged, kind).counts.keys() & counts.keys()
    except Unreadable as refusal:
        assert "/report " in str(refusal)


LAUGHS = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))


@pytest.mark.parametrize(
    ("data", "kind", "cause"),
    [
        (" \n", "tests", "is empty"),
        ("All 12 tests passed", "tests", "is not a report that --test-results reads"),
        (text_of("lcov"), "tests", "is a lcov report, .* Use --coverage-report"),
        (f'<!DOCTYPE a [<!ENTITY e0 "x">{LAUGHS}]><testsuite name="&e11;"/>', "tests", "declares XML entities"),
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "absent.txt">]><testsuite>&e;</testsuite>', "tests", "declares XML entities"),
        ("[" * 500_000, "tests", "nested far deeper"),
        ("mode: set\na.go:1.1,2", "coverage", "cut short"),
        ("mode: set\na.go:1.1,999999999.1 1 1", "coverage", "block of over"),
        ('{"reportFormat": "CTRF", "results": {"tests": [{"name": "a"}]}}', "tests", "lacks the field 'status'"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_its_cause(read_data, data, kind, cause):
    with pytest.raises(Unreadable, match=f"report .*{cause}"):
        read_data(data, kind)


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "large.xml").open("wb") as file:
        file.truncate(documents.SIZE_LIMIT + 1)
    with pytest.raises(Unreadable, match="larger than 512 MB"):
        read(tmp_path / "large.xml", "tests")


def test_pytests_own_report_counts_each_test_once(project):
    source = """
        import pytest
        tries = []

        @pytest.fixture
        def untidy():
            yield
            raise OSError

        def test_fails_twice(untidy): assert False
        def test_passes(): pass

        @pytest.mark.xfail
        def test_expected(): assert False

        @pytest.mark.flaky(reruns=1)
        def test_flaky():
            tries.append(1)
            assert len(tries) == 2
    """
    project.write({"test_it.py": source}).run("--junitxml=out.xml", plugins=["pytest_rerunfailures"])
    assert read(project.root / "out.xml", "tests").counts == results(passed=2, failed=1, skipped=1, flaky=1)[1]


def test_a_retry_or_a_failed_teardown_changes_no_other_test_of_the_same_duration(tmp_path):
    cases = [("plain", ""), ("again", ""), ("again", ""), ("red", ""), ("red", "failed on teardown")]
    (tmp_path / "r.xml").write_text(
        '<testsuite name="pytest"><testcase name="other" time="1" status="failed"/>'
        + "".join(
            f'<testcase name="{name}" time="1" status="{"failed" * (name == "red")}">'
            f"{error and f'<error>{error}</error>'}</testcase>"
            for name, error in cases
        )
        + "</testsuite>"
    )
    assert {t.id: [(a.outcome, a.failure) for a in t.attempts] for t in read(tmp_path, "tests").tests} == {
        "other": [("failed", None)],
        "plain": [("passed", None)],
        "again": [("failed", None), ("passed", None)],
        "red": [("failed", "failed on teardown")],
    }


def test_allure_retries_in_a_folder_are_one_test_and_a_broken_file_there_is_not_skipped(tmp_path):
    for name, status, stop in (("a", "passed", 20), ("b", "failed", 10)):
        result = {"uuid": name, "historyId": "h", "name": "t", "status": status, "stop": stop}
        (tmp_path / f"{name}-result.json").write_text(json.dumps(result))
    (tmp_path / "c-container.json").write_text('{"uuid": "c", "name": "fixture", "children": ["a"]}')
    (tmp_path / "d-attachment.xml").write_text("<cut")
    assert (
        read(tmp_path, "tests").counts == read(f"{tmp_path}/**/*-result.json", "tests").counts == results(1, flaky=1)[1]
    )
    (tmp_path / "e-result.json").write_text("{")
    with pytest.raises(Unreadable, match=r"e-result\.json is cut short"):
        read(tmp_path, "tests")


def test_a_cosmic_ray_dump_gives_the_programs_that_were_tested(project):
    source = "def fee(paid):\n    if not paid:\n        return 5\n"
    settings = '[cosmic-ray]\nmodule-path = "fee.py"\ntimeout = 60\nexcluded-modules = []\n'
    settings += 'test-command = "grep -q 5 fee.py"\n[cosmic-ray.distributor]\nname = "local"\n'
    project.write({"fee.py": source, "cr.toml": settings})
    script = "import sys\nfrom cosmic_ray.cli import main\nfor line in sys.argv[1:]: main(line.split())"
    steps = ["init cr.toml s.db", "exec cr.toml s.db", "dump s.db"]
    done = subprocess.run([sys.executable, "-c", script, *steps], cwd=project.root, capture_output=True, check=True)
    (project.root / "dump").write_bytes(done.stdout)
    programs = {}
    for mutant in read(project.root / "dump", "mutation").mutants:
        line = source.splitlines()[mutant.line - 1]
        assert line[mutant.column - 1 : mutant.end_column - 1] == mutant.original
        programs[" ".join((line[: mutant.column - 1] + mutant.replacement + line[mutant.end_column - 1 :]).split())] = (
            mutant.status
        )
    assert programs == {
        "if paid:": "survived",
        "if not not paid:": "survived",
        "return 6": "killed",
        "return 4": "killed",
    }
