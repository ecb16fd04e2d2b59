import json

import pytest

FILES = {
    "bank.py": """
        def withdraw(balance, amount):
            if amount < 0:
                raise ValueError("negative")
            if amount > balance:
                raise ValueError("too much")
            if amount is None:  # pragma: no cover
                raise TypeError
            try:
                return balance - int(amount)
            except OverflowError:
                return 0

        def fee(amount):
            share: int
            return amount // 100

        def unused(amount):
            raise ValueError(amount)
    """,
    "statement.py": """
        def render(entries):
            lines = ["Statement"]
            for entry in entries:
                lines.append(str(entry))
            total = sum(entries)
            lines.append(f"Total {total}")
            return lines
    """,
    "tests/test_bank.py": """
        import pytest, bank, statement

        def leaves(balance, expected):
            assert balance == expected

        @pytest.mark.requirement("PAY-2", "PAY-10")
        @pytest.mark.parametrize("amount", [3, 10])
        def test_withdraw(amount):
            leaves(bank.withdraw(10, amount), 10 - amount)

        @pytest.mark.requirement("PAY-3")
        def test_negative():
            with pytest.raises(ValueError):
                bank.withdraw(10, -1)

        @pytest.mark.requirement("PAY-10")
        class TestStatement:
            def test_render(self):
                assert (statement.render([1]) == [], "<script>")

        @pytest.mark.requirement("PAY-4")
        @pytest.mark.skip
        def test_later():
            assert bank.fee(0) == 0
    """,
    "tests/e2e/test_journey.py": """
        import bank

        def test_journey():
            assert bank.withdraw(500, bank.fee(200)) == 498
    """,
}


@pytest.fixture(scope="module")
def bank(make_project):
    return make_project(FILES)


@pytest.fixture(scope="module")
def report(bank):
    result = bank.run("--assertiva-mutate=bank.py::withdraw", "--assertiva-workers=1", "--strict-markers")
    assert (result.status, result.report["incomplete"]) == (0, []), result.output
    assert "Requirements: 1 resting on a false green, 1 not all run" in result.output
    return result.report


def gaps(report):
    ours = ("untaken-error-path", "end-to-end-only", "weakly-checked-code")
    return {f["rule"]: (f["path"], f["line"], f["message"]) for f in report["findings"] if f["rule"] in ours}


def test_error_paths_that_no_test_takes(report):
    message = "Error paths that no test takes, in functions that tests run: 2 (at 5, 11)."
    assert gaps(report)["untaken-error-path"] == ("bank.py", 5, message)


def test_code_that_only_end_to_end_tests_reach(report):
    assert gaps(report)["end-to-end-only"] == ("bank.py", 13, "Functions that only end-to-end tests reach: 1 (`fee`).")


def test_high_coverage_from_weak_checks(report):
    path, line, message = gaps(report)["weakly-checked-code"]
    assert (path, line) == ("statement.py", 2)
    assert message.startswith("Coverage is 100%, but 6 of the 6 lines")


@pytest.mark.parametrize("narrowed", [["tests/test_bank.py"], ["-k", "not negative"]])
def test_part_of_a_suite_shows_no_gap(project, narrowed):
    assert gaps(project.write(FILES).run("--assertiva", *narrowed).report) == {}


def test_a_requirement_stands_as_its_worst_test(report):
    standings = [(one["id"], one["standing"]) for one in report["requirements"]]
    assert standings == [("PAY-2", "catching"), ("PAY-3", "catching"), ("PAY-4", "not-run"), ("PAY-10", "false-green")]


def test_the_chain_leads_to_code_checks_mutants_and_the_run(report):
    [witness] = report["requirements"][0]["tests"]
    assert "def test_withdraw(amount):" in witness["code"]["text"]
    assert witness["assertions"] == [{"path": "tests/test_bank.py", "line": 4, "text": "assert balance == expected"}]
    assert witness["reaches"] == [{"path": "bank.py", "line": 1, "text": "withdraw"}]
    killed = [mutant for mutant in report["mutation"]["mutants"] if "test_withdraw" in (mutant["killed_by"] or "")]
    assert sorted(quote["line"] for quote in witness["caught"]) == sorted(mutant["line"] for mutant in killed) != []
    assert witness["last_run"] == {"started": report["started"], "outcome": "passed", "commit": None, "earlier": False}


def test_without_a_run_the_chain_shows_the_earlier_one(bank, report, tmp_path):
    done = bank.assertiva("audit", "--json", "--markdown", tmp_path / "summary.md")
    requirements = json.loads(done.stdout)["requirements"]
    assert {one["id"]: one["standing"] for one in requirements} == {
        one["id"]: "not-run" for one in report["requirements"]
    }
    last_run = requirements[0]["tests"][0]["last_run"]
    assert (last_run["outcome"], last_run["earlier"]) == ("passed", True)
    summary = (tmp_path / "summary.md").read_text()
    assert "| `PAY-3` | not all run | `tests/test_bank.py::test_negative` |" in summary
    assert "- **Executed:** nothing" in summary


def test_a_gap_can_be_waived_and_leaves_the_baseline_once_closed(project):
    source = "def half(n):\n    if n % 2:\n        raise ValueError  # assertiva: waive Rare\n    return n // 2"
    tests = "import pytest, maths\ndef test_half():\n    assert maths.half(4) == 2\n"
    [gap] = project.write({"maths.py": source, "test_maths.py": tests}).run("--assertiva").report["findings"]
    assert gap["waived"] == "Rare"

    baseline = project.root / "assertiva-baseline.json"
    project.write({"maths.py": source.replace("assertiva: waive", "")}).run("--assertiva-write-baseline")
    assert "untaken-error-path" in baseline.read_text()
    tests += "def test_odd():\n    pytest.raises(ValueError, maths.half, 3)\n"
    project.write({"test_maths.py": tests}).run("--assertiva-write-baseline")
    assert json.loads(baseline.read_text())["findings"] == []
