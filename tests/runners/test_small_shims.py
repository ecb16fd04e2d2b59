"""Each shim with its real runner: list, run, run a subset, and a filter that matches nothing."""

import subprocess

import pytest
from runner_support import FIXTURES, contents, copy_of, failure, outcomes, placed

from pytest_assertiva.workspace.components import find_components
from pytest_assertiva.workspace.lab import Request

CART = "tests/CartTest.php::CartTest::"
EXPECTED = {
    "go": {
        "cart_test.go::TestTotal": "passed",
        "cart_test.go::TestTotal/a+b_(1)": "passed",
        "cart_test.go::TestTotal/aab_(1)": "passed",
        "cart_test.go::TestTotal/$(touch_x)": "passed",
        "cart_test.go::TestTotalFails": "failed",
        "cart_test.go::TestSkips": "skipped",
        "broken/broken_test.go::TestBroken": "not-run",
        "crash/crash_test.go::TestPanics": "failed",
        "crash/crash_test.go::TestAfter": "not-run",
        "idle/idle_test.go::TestNeverRuns": "not-run",
    },
    "cargo": {
        "src/cart.rs::cart::tests::total": "passed",
        "src/cart.rs::cart::tests::total_fails": "failed",
        "src/cart.rs::cart::tests::ignored": "skipped",
        "src/cart.rs::cart::total (line 1)": "passed",
        "tests/abort.rs::aborts": "error",
        "tests/plain.rs::plain": "passed",
    },
    "rspec": {
        "spec/cart_spec.rb::Cart adds": "passed",
        "spec/cart_spec.rb::Cart adds [$(touch x)] é": "failed",
        "spec/cart_spec.rb::Cart [1:3]": "passed",
        "spec/cart_spec.rb::Cart waits": "skipped",
        "spec/cart_spec.rb::Cart is known to fail": "xfailed",
        "spec/exit_spec.rb::Exit exits": "not-run",
        "spec/exit_spec.rb::Exit comes after": "not-run",
    },
    "phpunit": {
        f"{CART}testOdd[0]": "passed",
        f"{CART}testOdd[a/b (even)]": "failed",
        f"{CART}testOddities": "skipped",
        f"{CART}testChecksNothing": "passed",
    },
    "ctest": {"CMakeLists.txt::total": "passed", "CMakeLists.txt::total+tax": "failed"},
}
# The one to run alone, the one that fails, and a part of its message.
CHOICES = {
    "go": ("cart_test.go::TestTotal/a+b_(1)", "TestTotalFails", "wanted 7"),
    "cargo": ("src/cart.rs::cart::tests::total", "total_fails", "right: 7"),
    "rspec": ("spec/cart_spec.rb::Cart adds [$(touch x)] é", "é", "expected: 7"),
    "phpunit": (f"{CART}testOdd[a/b (even)]", "(even)]", "identical to 1"),
    "ctest": ("CMakeLists.txt::total+tax", "tax", "the total is 6"),
}


@pytest.mark.parametrize("runner", EXPECTED)
def test_a_runner_lists_runs_and_runs_a_subset(runner, need):
    need(runner)
    root, expected, (chosen, failing, message) = FIXTURES / runner, EXPECTED[runner], CHOICES[runner]
    before = contents(root)
    assert [component.runner.name for component in find_components(root)] == [runner]
    with copy_of(root) as copy:
        whole = copy.run()
        assert outcomes(whole) == expected, whole.output
        assert message in failure(whole, failing)
        assert bool(whole.run.incomplete) == ("not-run" in expected.values())

        listed = outcomes(copy.list())
        assert listed.keys() >= {test for test in expected if runner != "go" or "/" not in test}
        assert "passed" not in listed.values()

        assert outcomes(copy.run(Request(tests=[chosen]))) == {chosen: expected[chosen]}
        missing = chosen.partition("::")[0] + "::NoSuchTest"
        nothing = copy.run(Request(tests=[missing]))
        assert outcomes(nothing) == {missing: "not-run"}
        assert nothing.run.incomplete
        assert not list(copy.root.rglob("x"))
    assert contents(root) == before
    if runner == "go":
        assert "undefined: undefined" in whole.run.build_failure
        assert [(file.path, 5 in file.missing, 7 in file.executed) for file in whole.run.coverage] == [
            ("cart.go", True, True)
        ]


@pytest.mark.parametrize(
    ("runner", "path", "text", "cause"),
    [
        ("cargo", "src/lib.rs", "fn f() -> u32 { true }", "mismatched types"),
        ("ctest", "cart.c", "int total(", "error"),
        ("rspec", "spec/cart_spec.rb", "require 'absent'", "cannot load such file"),
        ("phpunit", "tests/CartTest.php", "<?php exit(0);", "stopped before its end"),
    ],
)
def test_code_that_does_not_load_is_never_a_pass(runner, path, text, cause, need):
    need(runner)
    with copy_of(FIXTURES / runner) as copy:
        copy.hold({path: text.encode()})
        run = copy.run().run
    told = [*run.incomplete, *(attempt.failure for test in run.tests for attempt in test.attempts)]
    assert cause in " ".join(told)
    assert "passed" not in {test.outcome for test in run.tests}


def test_a_copied_cargo_build_does_not_lead_back_to_the_project(tmp_path, need):
    root = placed(FIXTURES / "cargo", tmp_path / "shop")
    (root / "tests/abort.rs").write_text(
        '#[test]\nfn writes() { std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/trace"), "").unwrap(); }'
    )
    subprocess.run([need("cargo"), "test", "--quiet", "--no-run"], cwd=root, check=True, capture_output=True)
    with copy_of(root) as copy:
        assert outcomes(copy.run(Request(tests=["tests/abort.rs::writes"]))) == {"tests/abort.rs::writes": "passed"}
    assert not (root / "trace").exists()


def test_a_missing_toolchain_is_blocked(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with copy_of(FIXTURES / "go") as copy:
        assert "`go` is not on PATH" in copy.run().blocked
