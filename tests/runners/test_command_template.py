import json

import pytest
from assertiva_shims.tap import read_tap
from hypothesis import given
from hypothesis import strategies as st
from runner_support import copy_of, failure, outcomes

from pytest_assertiva.workspace.lab import Request

NAMES = ["plain", "two words", "$(touch x); 'q\" {file}", "fails"]
# Like many runners, it succeeds when its filter matches nothing.
RUNNER = """
count=0
while IFS= read -r name; do
    [ "$name" = "$2" ] && count=$((count + 1))
done < "$1"
echo "ran $count in 0.$$ s"
[ "$2" != fails ]
"""
JUNIT = '<testsuite><testcase name="a"/><testcase name="b"><failure message="no"/></testcase></testsuite>'


@pytest.fixture
def configured(tmp_path):
    def configure(files=(), **settings):
        lines = [f"{key.replace('_', '-')} = {json.dumps(value)}" for key, value in settings.items()]
        for name, text in {".assertiva.toml": "\n".join(lines), **dict(files)}.items():
            (tmp_path / name).write_text(text)
        return copy_of(tmp_path)

    return configure


def test_names_reach_the_command_as_data(configured):
    files = {"run.sh": RUNNER, "a b.cases": "\n".join([*NAMES, "--help", ""])}
    with configured(
        files, test_command="sh run.sh {file} {name}", list_command="cat {file}", test_files="*.cases"
    ) as copy:
        expected = {f"a b.cases::{name}": "failed" if name == "fails" else "passed" for name in NAMES}
        assert outcomes(copy.run()) == expected | {"a b.cases::--help": "not-run"}
        assert set(outcomes(copy.list())) == {*expected, "a b.cases::--help"}
        asked = ["a b.cases::two words", "a b.cases::absent"]
        assert list(outcomes(copy.run(Request(tests=asked))).items()) == [(asked[0], "passed"), (asked[1], "not-run")]
        assert not (copy.root / "x").exists()


def test_a_listed_name_that_the_filter_misses_did_not_run(configured):
    files = {"run.sh": RUNNER, "cases": "plain\n"}
    with configured(files, test_command="sh run.sh cases {name}", list_command="printf 'plain\\nstale\\n'") as copy:
        assert outcomes(copy.run()) == {"plain": "passed", "stale": "not-run"}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"test_command": "true && true"}, {"test-command": "passed"}),
        ({"test_command": "false"}, {"test-command": "failed"}),
        ({"test_command": "cp old.xml {report}"}, {"a": "passed", "b": "failed"}),
        ({"test_command": "cp old.xml new.xml", "test_report": "*.xml"}, {"a": "passed", "b": "failed"}),
        ({"test_command": "true", "test_report": "*.xml"}, {"test-command": "not-run"}),
        (
            {"test_command": "printf '1..3\\nok 1 - a\\nok 2 b # SKIP later\\n'"},
            {"a": "passed", "b": "skipped", "3": "not-run"},
        ),
        ({"test_command": "printf '1..0\\n'"}, {"test-command": "not-run"}),
        ({"test_command": "printf '1..1\\nok 1 a\\n'; exit 3"}, {"a": "passed", "test-command": "error"}),
    ],
)
def test_results_come_from_a_fresh_report_or_tap_or_the_exit_status(configured, settings, expected):
    with configured({"old.xml": JUNIT}, **settings) as copy:
        assert outcomes(copy.run()) == expected


def test_each_file_is_a_test(configured):
    with configured(
        {"-a.t": "exit 0", "b.t": "echo wrong; exit 1"}, test_command="sh {file}", test_files=["./*.t"]
    ) as copy:
        execution = copy.run()
    assert outcomes(execution) == {"-a.t": "passed", "b.t": "failed"}
    assert failure(execution, "b.t") == "wrong"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"test_command": "make && run {name}"}, "would be read as code"),
        ({"test_command": "bash -c 'run {name}'"}, "would be read as code"),
        ({"test_command": "run {Name}"}, "Did you mean 'name'"),
        ({"test_command": "run {files}"}, "Did you mean 'file'"),
        ({"test_command": "run 'open"}, "cannot be split into words"),
        ({"test_command": "run {name}"}, "needs a `list-command`"),
        ({"test_command": "run {file}"}, "No file matches `test-files`"),
        ({"test_command": "no-such-program-here"}, "Cannot start no-such-program-here"),
        ({"test_command": "true && no-such-program-here"}, "could not be started"),
        ({"test_command": "true", "build_command": "echo broken; false"}, "broken"),
    ],
)
def test_a_bad_template_is_blocked_with_its_cause(configured, settings, cause):
    with configured(**settings) as copy:
        assert cause in copy.run().blocked


def test_a_copied_cmake_build_folder_is_not_used(configured, tmp_path):
    (tmp_path / "out").mkdir()
    files = {"out/CMakeCache.txt": f"CMAKE_CACHEFILE_DIR:INTERNAL={tmp_path}/out\n"}
    with configured(files, test_command="test ! -e out") as copy:
        assert outcomes(copy.run()) == {"test-command": "passed"}
    assert (tmp_path / "out/CMakeCache.txt").exists()


@given(st.lists(st.booleans()), st.integers(0, 3), st.sampled_from(["\n", "\r\n"]))
def test_tap_accounts_for_every_planned_test(results, lost, newline):
    lines = [f"{'' if ok else 'not '}ok {number} - t{number}" for number, ok in enumerate(results, start=1)]
    tests = read_tap(newline.join([f"1..{len(results) + lost}", *lines, ""]))
    assert [test.outcome for test in tests] == ["passed" if ok else "failed" for ok in results] + ["not-run"] * lost
