import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from node_projects import audit, manifest, outcomes, rules, with_packages
from script_cases import FALSE_GREENS, SOUND, SOURCE, SUPPORT, suite_for

from pytest_assertiva.source.javascript_facts import read_facts

FOCUSED = """
test.only('is looked at', () => expect([1]).toHaveLength(Number('1')));
test('is silenced', () => expect([1]).toHaveLength(Number('2')));
test.skip('is switched off', () => {});
"""
FORGOTTEN = """
const { Cart } = require('../src/shop');
test('forgets to wait', () => {
  expect(new Cart().pay('visa')).resolves.toBe(0);
});
"""
COMMANDS = {"jest": "jest -i", "vi": "vitest --globals --allowOnly"}


def files_for(mocker):
    return {
        "package.json": manifest(COMMANDS[mocker]),
        "src/shop.js": SOURCE,
        "test/support.js": SUPPORT,
        "test/shop.test.js": suite_for(mocker),
        "test/focused.test.js": FOCUSED,
        "test/forgotten.test.js": FORGOTTEN,
    }


@pytest.fixture(scope="module")
def reports(make_project):
    return {mocker: audit(with_packages(make_project(files_for(mocker))), "--execute") for mocker in COMMANDS}


# Each test here looks at every case, so that one worker makes the runs.
def test_each_runner_gives_every_verdict(reports):
    expected = {name: rule for rule, name, _ in FALSE_GREENS}
    expected |= {"finds none under 0": "assertion-never-ran", "is silenced": "stray-only"}
    callbacks = {"calls done too soon": "assertion-never-ran", "calls done on a failure": "swallowed-failure"}
    for mocker, report in reports.items():
        assert report["incomplete"] == []
        # Vitest itself fails a test that forgets a promise.
        red = ["test/forgotten.test.js::forgets to wait"] if mocker == "vi" else []
        assert [name for name, outcome in outcomes(report).items() if outcome not in ("passed", "skipped")] == red
        found = rules(report, "false-green")
        assert found.pop("forgets to wait", None) == (None if red else {"unawaited-assertion"})
        assert found == {name: {rule} for name, rule in (expected | (callbacks if mocker == "jest" else {})).items()}
        assert not any("pytest" in finding["fix"] for finding in report["findings"])


def test_that_a_pattern_matches_is_no_weak_check(make_project):
    tests = """
        test('exec', () => { expect(/te+a/.exec(name())).not.toBeNull(); });
        test('match', () => { const found = name().match(/te+a/); expect(found).not.toBeNull(); });
        test('anything', () => { expect(name()).not.toBeNull(); });
    """
    report = audit(make_project(files_for("jest") | {"name.test.js": tests}))
    assert [finding["line"] for finding in report["findings"] if finding["path"] == "name.test.js"] == [3]


def test_reading_alone_accuses_no_sound_test(make_project):
    report = audit(make_project(files_for("jest")))
    found = rules(report, "false-green")
    assert found.keys().isdisjoint(name for name, _ in SOUND)
    assert {finding["provenance"] for finding in report["findings"] if finding["test"]} == {"inferred"}
    assert set().union(*found.values()) >= {
        *("no-check", "never-evaluated", "always-true", "self-comparison", "mock-echo", "subject-patched"),
        *("swallowed-failure", "optional-exception", "unawaited-assertion", "stray-only"),
    }


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("expect(", "/* é 🙂 */ expect(").encode(),
    ],
    ids=["crlf", "bom", "wide characters"],
)
def test_a_file_reads_the_same_however_it_was_saved(saved):
    def outline(text):
        functions = read_facts(text, "shop.test.js").functions
        return [(one.title, one.line, [(check.line, check.always) for check in one.checks]) for one in functions]

    assert outline(saved(suite_for("jest")).decode()) == outline(suite_for("jest"))


PIECES = [body for *_, body in (*FALSE_GREENS, *SOUND)]


@settings(max_examples=400)
@given(st.sampled_from(PIECES), st.sampled_from(PIECES), st.data(), st.sampled_from(["js", "ts", "tsx"]))
def test_damaged_code_is_read_or_refused_and_leaves_other_tests_alone(first, second, data, suffix):
    cut, resumed = data.draw(st.integers(0, len(first))), data.draw(st.integers(0, len(second)))
    damaged = first[:cut] + second[resumed:]
    text = f"test('whole', () => {{ expect(f()).toBe(1); }});\ntest('b', async () => {{\n{damaged}\n}});"
    with contextlib.suppress(SyntaxError):
        whole = read_facts(text, f"a.test.{suffix}").functions[0]
        assert (whole.title, [check.form for check in whole.checks]) == ("whole", ["value"])


def test_a_run_that_cannot_be_judged_says_so(project):
    events = [
        {"event": "session", "version": 1, "root": str(project.root), "runner": "jest"},
        {"event": "attempt", "test": "a.test.js::adds", "outcome": "passed", "observed": True},
        {"event": "file", "path": "a.test.js", "role": "test"},
        {"event": "end", "duration": 1},
    ]
    project.write({"a.test.js": "%% ((", "run/events.jsonl": "".join(f"{json.dumps(event)}\n" for event in events)})
    [finding] = json.loads(project.assertiva("merge", "run", "--json").stdout)["findings"]
    assert (finding["rule"], finding["provenance"]) == ("unread-file", "unknown")

    project.write({"without/tree_sitter.py": "raise ImportError"})
    done = project.assertiva("merge", "run", "--json", env={"PYTHONPATH": str(project.root / "without")})
    assert done.returncode == 4
    assert "pytest-assertiva[languages]" in " ".join(json.loads(done.stdout)["incomplete"])


def test_a_forgotten_promise_is_only_weak_where_vitest_would_notice_it(make_project):
    imported = FORGOTTEN.replace("const {", "import { expect, test } from 'vitest';\nconst {")
    report = audit(make_project(files_for("vi") | {"test/forgotten.test.js": imported}))
    assert rules(report, "weak")["forgets to wait"] == {"unawaited-assertion"}
