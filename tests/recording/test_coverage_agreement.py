"""Our line and branch figures are coverage.py's, and pytest-cov's do not change."""

import ast
import sys

import pytest
from awkward_programs import WRITTEN, generated, project_files
from coverage_oracle import figures_in, figures_of, run_coverage_py
from hypothesis import given
from hypothesis import strategies as st

from pytest_assertiva.evidence.lines import count_by_line, lines_of, mask_of
from pytest_assertiva.probe.lines import PLACEHOLDER, Marks, add_line_probes


@pytest.fixture(scope="module")
def programs(make_project):
    return make_project(project_files(WRITTEN | generated(40)))


def test_awkward_and_generated_programs(programs):
    expected = run_coverage_py(programs, COVERAGE_CORE="ctrace")
    assert sum(bool(file["partial"]) for file in expected.values()) > 50
    assert figures_of(programs.run("--assertiva").report) == expected
    assert figures_of(programs.run("--assertiva").report) == expected, "from the cache"


@pytest.mark.parametrize("core", ["ctrace", "sysmon"] if sys.version_info >= (3, 12) else ["ctrace"])
def test_pytest_cov_keeps_its_figures(programs, core):
    # Before Python 3.14, that core cannot measure branches.
    branches = ["--cov-branch"] if core == "ctrace" or sys.version_info >= (3, 14) else []

    def figures(*flags):
        options = ["--cov", *branches, "--cov-report=json:../cov.json", *flags]
        result = programs.run(*options, plugins=["pytest_cov.plugin"], env={"COVERAGE_CORE": core})
        assert result.status == 0, result.output
        return figures_in(programs.root.parent / "cov.json", programs.root)

    assert figures("--assertiva") == figures()


SHOP = {
    "shop/__init__.py": "",
    "shop/cart.py": """
        def total(count):
            if count < 0:  # impossible
                raise NotImplementedError
            if count < 99:  # usual
                count += 1
            if count > 9:  # pragma: no cover
                return 0
            return count
    """,
    "shop/unused.py": "LIMIT = 1",
    "shop/loose/unused.py": "LIMIT = 1",
    "extra.py": "LIMIT = 1",
    "tests/test_cart.py": "import extra\nfrom shop import cart\ndef test_total():\n    assert cart.total(1) == 2",
}
PYTEST_TABLE = '[tool.pytest.ini_options]\npythonpath = ["."]\n'
SETTINGS = [
    (".coveragerc", "[run]\nsource = .\nomit = */unused.py"),
    (".coveragerc", "[run]\nsource_pkgs = shop\n[report]\ninclude_namespace_packages = true"),
    (".coveragerc", "[run]\ninclude = shop/*\n[report]\nexclude_lines = impossible"),
    ("setup.cfg", "[coverage:run]\nsource = shop, extra\n[coverage:report]\npartial_branches = usual"),
    ("tox.ini", "[coverage:run]\nsource = ${PACKAGE}\n[coverage:report]\ninclude = */cart.py"),
    ("pyproject.toml", PYTEST_TABLE + '[tool.coverage]\nrun.source = ["shop"]\nreport.exclude_also = ["raise Not"]'),
]


@pytest.mark.parametrize(("name", "text"), SETTINGS, ids=range(len(SETTINGS)))
def test_settings_are_honoured(project, name, text):
    project.write(SHOP | {name: text})
    ours = figures_of(project.run("--assertiva", env={"PACKAGE": "shop"}).report)
    assert "shop/cart.py" in ours
    assert ours == run_coverage_py(project, PACKAGE="shop")


def test_changed_and_broken_settings(project):
    assert list(figures_of(project.write(SHOP).run("--assertiva").report)) == [
        "extra.py",
        "shop/__init__.py",
        "shop/cart.py",
    ]
    result = project.write({".coveragerc": "[report]\nomit = shop/*"}).run("--assertiva")
    assert list(figures_of(result.report)) == ["extra.py"]
    result = project.write({".coveragerc": "[report]\nexclude_lines = ("}).run("--assertiva")
    assert (result.status, result.report["coverage"]) == (0, None)
    assert "Correct coverage.py's settings" in result.report["incomplete"][0]


def test_pytest_covs_options_count_as_settings(project):
    project.write(SHOP | {"other.ini": "[run]\nomit = */unused.py"})
    result = project.run("--assertiva", "--cov=shop", "--cov-config=other.ini", plugins=["pytest_cov.plugin"])
    assert list(figures_of(result.report)) == ["shop/__init__.py", "shop/cart.py"]


def test_a_file_loaded_before_the_plugin_is_unknown_not_uncovered(project):
    coverage = project.write(SHOP).run("--assertiva", "-p", "extra").report["coverage"]
    assert coverage["unmeasured"] == ["extra.py"]
    assert "extra.py" not in [file["path"] for file in coverage["files"]]


LINES = st.sets(st.integers(1, 80))


@given(st.lists(LINES, max_size=20))
def test_counting_masks_is_counting_lines(sets):
    expected = {line: sum(line in lines for lines in sets) for line in set().union(*sets)}
    assert count_by_line(f"{mask_of(lines):x}" for lines in sets) == expected


@given(st.lists(LINES, min_size=1, max_size=3))
def test_each_take_holds_the_lines_since_the_last(rounds):
    tree = ast.parse("\n".join(f"if {line} in chosen: pass" for line in range(1, 81)))
    marks = Marks(add_line_probes(tree))
    code = compile(tree, "lines", "exec")
    code = code.replace(co_consts=tuple(marks.slots if value == PLACEHOLDER else value for value in code.co_consts))
    every = set(range(1, 81))
    for chosen in rounds:
        exec(code, {"chosen": chosen})
        assert [set(lines_of(mask)) for mask in marks.take()] == [every, chosen, every - chosen]
        assert marks.take() is None
