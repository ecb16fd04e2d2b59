import json

import pytest

SHOP = {"shop.py": "def price(count):\n    return count * 5\n"}
OLD = """
    import pytest, shop

    @pytest.mark.parametrize("count", [1, 2, 3])
    def test_hollow(count):
        shop.price(count) == 5

    def test_shallow():
        assert shop.price(1)
"""
NEW = """
    def test_added():
        assert (shop.price(1) == 5, "five")
"""
WAIVED = """
    import pytest, shop

    @pytest.mark.assertiva_waive("never-evaluated", reason="by marker")
    def test_marker():
        shop.price(1) == 5

    @pytest.mark.assertiva_waive(reason="by class")
    class TestClass:
        def test_member(self):
            shop.price(2) == 10

    # Assertiva: Waive [NEVER_EVALUATED, sleep] - from above
    def test_above():
        shop.price(3) == 15

    def test_inline():
        shop.price(4) == 20  # assertiva: waive in line  # noqa: B015

    def test_other_rule():  # assertiva: waive[sleep] another matter
        shop.price(5) == 25

    @pytest.mark.assertiva_waive("never-evaluated")
    def test_marker_without_reason():
        shop.price(6) == 30

    def test_comment_without_reason():
        shop.price(7) == 35  # assertiva: waive[never-evaluated]

    def test_in_a_string():
        shop.price(8) == len("# assertiva: waive not a comment")
"""
REASONS = {
    "test_marker": "by marker",
    "test_member": "by class",
    "test_above": "from above",
    "test_inline": "in line",
    **dict.fromkeys(["test_other_rule", "test_marker_without_reason", "test_comment_without_reason"]),
    "test_in_a_string": None,
}


def reasons(report):
    hollow = (finding for finding in report["findings"] if finding["rule"] == "never-evaluated")
    return {finding["test"].rpartition("::")[2]: finding["waived"] for finding in hollow}


def baseline(project):
    entries = json.loads((project.root / "assertiva-baseline.json").read_bytes())["findings"]
    return sorted(entry["test"].partition("::")[2] for entry in entries)


def test_a_waiver_needs_a_reason_and_the_right_rule(project):
    report = project.write(SHOP | {"test_shop.py": WAIVED}).run("--assertiva").report
    assert reasons(report) == REASONS
    assert [finding["level"] for finding in report["findings"] if "waiver" in finding["rule"]] == ["note", "note"]


def test_waivers_hold_without_a_run(project):
    done = project.write(SHOP | {"test_shop.py": WAIVED}).assertiva("audit", "--json")
    assert reasons(json.loads(done.stdout)) == REASONS


def test_a_waived_finding_fails_no_gate(project):
    project.write(SHOP | {"test_shop.py": WAIVED})
    result = project.run("--assertiva-fail-on=weak", "-k", "test_above or test_member")
    assert (result.status, len(result.report["findings"]) > 1) == (0, True)
    assert "2 waived" in result.output


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["--assertiva"], 0),
        (["--assertiva-fail-on=false-green"], 1),
        (["--assertiva-fail-on=false-green", "-k", "shallow"], 0),
        (["--assertiva-fail-on=weak", "-k", "shallow"], 1),
        (["--assertiva-fail-on=survivors"], 1),
    ],
)
def test_a_gate_covers_its_level_and_graver_ones(project, arguments, status):
    result = project.write(SHOP | {"test_shop.py": OLD}).run(*arguments)
    assert (result.status, set(result.outcomes.values())) == (status, {"passed"})


def test_an_inferred_finding_counts_only_on_request(project):
    twins = "import shop\n" + "".join(f"def test_{name}():\n    assert shop.price(1) == 5\n" for name in "ab")
    project.write(SHOP | {"test_shop.py": twins})
    assert project.run("--assertiva-fail-on=weak").status == 0
    assert project.run("--assertiva-fail-on=weak,inferred").status == 1


def test_a_gate_does_not_pass_on_skipped_tests(project):
    result = project.write({"test_shop.py": "import pytest\ndef test_it(): pytest.skip()"}).run(
        "--assertiva-fail-on=new"
    )
    assert (result.status, result.report["gates"][0]["reason"]) == (1, "No test ran, so nothing was judged.")


def test_the_baseline_lets_only_new_findings_fail(project):
    project.write(SHOP | {"test_shop.py": OLD}).run("--assertiva-write-baseline")
    assert baseline(project) == ["test_hollow", "test_shallow"]

    saved = project.root / "assertiva-baseline.json"
    saved.write_bytes(b"\xef\xbb\xbf" + saved.read_bytes().replace(b"\n", b"\r\n"))
    moved = "\n    # Moved down.\n\n" + OLD.replace("shop.price(count) == 5", "shop.price(count)  ==  6")
    assert project.write({"test_shop.py": moved}).run("--assertiva-fail-on=new").status == 0

    result = project.write({"test_shop.py": moved + NEW}).run("--assertiva-fail-on=new")
    assert result.status == 1
    assert [found["test"] for found in result.report["findings"] if not found["known"]] == ["test_shop.py::test_added"]


def test_writing_the_baseline_drops_what_is_fixed_and_keeps_what_did_not_run(project):
    project.write(SHOP | {"test_shop.py": OLD + NEW}).run("--assertiva-write-baseline")
    project.write({"test_shop.py": OLD.replace("shop.price(1)", "shop.price(1) == 5") + NEW})
    project.run("--assertiva-write-baseline", "-k", "shallow")
    assert baseline(project) == ["test_added", "test_hollow"]


@pytest.mark.parametrize(
    ("text", "cause"), [("<<<<<<< HEAD", "cannot be read as JSON"), ('{"version": 2}', "Upgrade Assertiva")]
)
def test_a_broken_baseline_is_named_and_hides_no_finding(project, text, cause):
    project.write(SHOP | {"test_shop.py": OLD, "assertiva-baseline.json": text})
    result = project.run("--assertiva-fail-on=new", "--assertiva-write-baseline")
    assert (result.status, len(result.report["findings"])) == (1, 2)
    assert cause in result.report["incomplete"][0] and "Traceback" not in result.output
    assert (project.root / "assertiva-baseline.json").read_text() == text


def test_a_partly_run_test_is_not_accused_of_idle_checks(project):
    branching = """
        import pytest, shop

        @pytest.mark.parametrize("count", [0, 1])
        def test_price(count):
            if count:
                assert shop.price(count) == 5
    """
    project.write(SHOP | {"test_shop.py": branching})
    for narrowed in (["test_shop.py::test_price[0]"], ["-k", "0"]):
        assert project.run("--assertiva", *narrowed).report["findings"] == []
