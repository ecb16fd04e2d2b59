"""What the repository has, and CI leaves out."""

import json
import shlex

import pytest
from delivery_projects import CI, SUITE, Reviewed, workflow

ALL = ["test_bulk", "test_expired", "test_save", "test_total"]


@pytest.mark.parametrize(
    ("arguments", "settings"),
    [
        ("", ""),
        ("tests/unit -q", ""),
        ("tests/unit/test_cart.py::TestCoupons tests/integration", ""),
        ("-m 'not slow and not db'", ""),
        ("-m db", ""),
        ("-k 'coupons or integration'", ""),
        ("-k 'not slow'", ""),
        ("--ignore tests/integration", ""),
        ("--ignore-glob=*_db.py", ""),
        ("tests/integration", "addopts = --ignore=tests/integration"),
        ("--deselect tests/unit/test_cart.py::test_bulk", ""),
        ("", "testpaths = tests/unit\naddopts = -m 'not slow'"),
        ("-m slow", "addopts = -m 'not slow'"),
        ("", "norecursedirs = integ*"),
    ],
)
def test_the_tests_left_out_are_those_that_pytest_leaves_out(project, arguments, settings):
    files = {CI: workflow(f"pytest {arguments}"), "pytest.ini": f"[pytest]\n{settings}\n"}
    reviewed = Reviewed(project, SUITE | files)
    listing = project.run("--collect-only", "-v", *shlex.split(arguments), "--verbosity=-1").output
    assert reviewed.unselected == [name for name in ALL if f"::{name}\n" not in listing]
    assert reviewed.places("tests-not-in-ci") == [f"{CI}:7"] * bool(reviewed.unselected)


@pytest.mark.parametrize(
    ("arguments", "name", "text"),
    [
        ("", ".pytest.toml", '[pytest]\ntestpaths = ["tests/unit"]'),
        ("-c ci.cfg", "ci.cfg", "[tool:pytest]\ntestpaths = tests/unit"),
        ("-c ci.toml", "ci.toml", '[tool.pytest.ini_options]\ntestpaths = ["tests/unit"]'),
    ],
)
def test_settings_are_found_where_pytest_finds_them(project, arguments, name, text):
    reviewed = Reviewed(project, SUITE | {CI: workflow(f"pytest {arguments}"), name: text})
    listing = project.run("--collect-only", "-q", *shlex.split(arguments)).output
    assert reviewed.unselected == [test for test in ALL if f"::{test}\n" not in listing]
    assert 0 < len(reviewed.unselected) < len(ALL)


@pytest.mark.parametrize(
    ("scripts", "files", "left_out"),
    [
        (["pytest -m 'not slow'", "pytest -m slow"], {}, []),
        (["cd tests/unit && pytest"], {}, ["test_save"]),
        (["for d in unit integration; do pytest tests/$d; done"], {}, []),
        (["pytest --cov shop"], {}, []),
        (["docker compose up -d db", "pytest tests/unit"], {}, ["test_save"]),
        (["PYTEST_ADDOPTS='-k total' pytest"], {}, ["test_bulk", "test_expired", "test_save"]),
        (["tox -- tests/unit"], {"tox.ini": "[testenv]\ncommands = pytest {posargs:tests}"}, ["test_save"]),
        (["tox -e py-a"], {"tox.ini": "[testenv]\ncommands =\n a: pytest tests/unit\n b: pytest"}, ["test_save"]),
        (["pytest --collect-only"], {}, ALL),
        (["ruff check"], {}, ALL),
        (["python -m unittest discover"], {}, ["test_bulk", "test_save", "test_total"]),
        (["pytest -m fast"], {"conftest.py": "def hook(item):\n    item.add_marker('fast')"}, []),
        (["pytest tests"], {"examples/test_demo.py": "def test_demo(): ..."}, []),
        (["pytest tests/unit"], {"tests/unit/test_again.py": "from ..integration.test_db import *"}, []),
    ],
)
def test_selections_add_up_across_steps_and_tasks(project, scripts, files, left_out):
    assert Reviewed(project, SUITE | files | {CI: workflow(*scripts)}).unselected == left_out


@pytest.mark.parametrize(
    ("script", "left_out"),
    [
        ("jest", []),
        ("jest --coverage src/a", ["b"]),
        ("vitest run src/b", ["a"]),
        ("mocha 'src/**/*.test.js'", []),
        ("pytest", ["a", "b"]),
    ],
)
def test_javascript_runners_select_by_path(project, script, left_out):
    files = {f"src/{name}/one.test.js": f"test('{name}', () => {{}});" for name in "ab"}
    assert Reviewed(project, files | {CI: workflow(f"npx {script}")}).unselected == left_out


HOOKS = """
    repos:
      - repo: https://example.invalid/hooks
        hooks: [{id: trailing-whitespace}, {id: ruff-format}]
      - repo: local
        hooks:
          - {id: types, entry: uv run mypy, language: system}
"""


@pytest.mark.parametrize(
    ("script", "more", "places"),
    [
        ("ruff format --check", "", [".pre-commit-config.yaml:6"]),
        ("pre-commit run --all-files", "", []),
        ("SKIP=types pre-commit run -a", "", [".pre-commit-config.yaml:6"]),
        ("true", "    ci: {skip: [types]}\n", [".pre-commit-config.yaml:6"]),
    ],
)
def test_a_hook_that_ci_does_not_run(project, script, more, places):
    files = {CI: workflow(script), ".pre-commit-config.yaml": HOOKS + more}
    assert Reviewed(project, files).places("check-not-in-ci") == places


def test_git_hooks_and_conventional_tasks_are_local_checks(project):
    scripts = {"lint": "eslint .", "lint:fix": "stylelint --fix", "typecheck": "tsc", "format": "prettier --write ."}
    files = {"package.json": json.dumps({"scripts": scripts}, indent=1), ".husky/pre-push": "npx knip\n"}
    reviewed = Reviewed(project, files | {CI: workflow("npm run lint")})
    assert reviewed.places("check-not-in-ci") == [".husky/pre-push:1", "package.json:5"]


@pytest.mark.parametrize(("versions", "missing"), [("3.11, 3.12", "3.10"), ("3.10, 3.12", None), ("3.x", None)])
def test_a_supported_python_that_no_job_tests(project, versions, missing):
    ci = workflow("pytest", job=f"strategy: {{matrix: {{py: [{versions}]}}}}")
    ci += '      - uses: actions/setup-python@v5\n        with: {python-version: "${{ matrix.py }}"}\n'
    manifest = '[project]\nrequires-python = ">=3.10"\nclassifiers = ["Programming Language :: Python :: 3.12"]\n'
    found = Reviewed(project, SUITE | {CI: ci, "pyproject.toml": manifest}).found("runtime-not-in-ci")
    assert [(one.line, f"Python {missing}," in one.message) for one in found] == [(2, True)] * bool(missing)


@pytest.mark.parametrize(
    ("arguments", "lines"), [("--project=chromium", [4]), ("--project chromium webkit", []), ("", [])]
)
def test_a_browser_project_that_no_job_runs(project, arguments, lines):
    config = """
        export default defineConfig({ projects: [
          { name: 'sign-in' },
          { name: 'chromium', dependencies: ['sign-in'] },
          { name: 'webkit' },
          // { name: 'firefox' },
        ] });
    """
    files = {CI: workflow(f"npx playwright test {arguments}"), "playwright.config.ts": config}
    assert [found.line for found in Reviewed(project, files).found("browser-not-in-ci")] == lines


@pytest.mark.parametrize(
    ("files", "places"),
    [
        ({CI: workflow("pytest", top="on: {push: {paths: ['tests/**']}}")}, [f"{CI}:1"]),
        ({CI: workflow("pytest", top="on: {push: {paths: ['**.py', '!shop/cart.py']}}")}, [f"{CI}:1"]),
        ({CI: workflow("pytest", top="on: {push: {paths-ignore: ['shop/*']}}")}, [f"{CI}:1"]),
        ({CI: workflow("pytest", top="on: {push: {paths-ignore: ['docs/**', '*.py']}}")}, []),
        ({CI: workflow("pytest", top="on: {push: {paths: ['tests/**']}, pull_request: }")}, []),
        ({".gitlab-ci.yml": "t:\n  script: pytest\n  rules:\n  - changes: ['tests/**/*']"}, [".gitlab-ci.yml:4"]),
        ({".gitlab-ci.yml": "t:\n  script: pytest\n  rules:\n  - changes: ['{shop,tests}/**/*']"}, []),
        (
            {"azure-pipelines.yml": "pr: none\ntrigger: {paths: {exclude: [shop]}}\nsteps: [{bash: pytest}]"},
            ["azure-pipelines.yml:2"],
        ),
    ],
)
def test_a_path_filter_that_skips_source(project, files, places):
    assert Reviewed(project, SUITE | files).places("path-filter-skips-tests") == places


@pytest.mark.parametrize(
    ("release", "is_found"),
    [
        ("steps: [{run: twine upload dist/*}]", True),
        ("needs: test, steps: [{run: python -m build && twine upload dist/*}]", False),
        ("needs: test, if: always(), steps: [{uses: pypa/gh-action-pypi-publish@v1}]", True),
        ("steps: [{run: pytest}, {run: twine upload dist/*}]", False),
        ("steps: [{run: twine upload dist/*}, {run: pytest}]", True),
        ("steps: [{run: mkdocs gh-deploy}]", False),
        ("steps: [{run: npm publish --dry-run}]", False),
    ],
)
def test_a_release_that_does_not_wait_for_tests(project, release, is_found):
    ci = workflow("pytest") + f"  release: {{{release}}}\n"
    assert Reviewed(project, SUITE | {CI: ci}).places("release-without-tests") == [f"{CI}:9"] * is_found


@pytest.mark.parametrize(("needs", "is_found"), [("", False), ("needs: []", True)])
def test_gitlab_waits_for_earlier_stages_unless_it_has_needs(project, needs, is_found):
    ci = f"unit: {{script: pytest}}\nship: {{stage: deploy, script: twine upload dist/*, {needs}}}"
    assert bool(Reviewed(project, SUITE | {".gitlab-ci.yml": ci}).found("release-without-tests")) == is_found


@pytest.mark.parametrize(
    ("step", "lines"), [("uses: actions/download-artifact@v4", []), ("run: python -m build", [10])]
)
def test_a_release_of_another_build_than_the_tested_one(project, step, lines):
    ci = f"""
        on: push
        jobs:
          build: {{steps: [{{run: python -m build}}, {{uses: actions/upload-artifact@v4}}]}}
          test:
            needs: build
            steps: [{{uses: actions/download-artifact@v4}}, {{run: pip install dist/*.whl && pytest}}]
          release:
            needs: test
            steps:
              - {step}
              - run: twine upload dist/*
    """
    assert [found.line for found in Reviewed(project, SUITE | {CI: ci}).review.findings] == lines


def test_an_image_that_is_built_again_after_its_tests(project):
    scripts = (
        "docker build -t shop .",
        "docker run --rm -e A=1 shop pytest",
        "docker build -t shop .",
        "docker push shop",
    )
    assert Reviewed(project, SUITE | {CI: workflow(*scripts)}).places("release-of-untested-build") == [f"{CI}:11"]
    assert Reviewed(project, {CI: workflow(*scripts[:2], scripts[3])}).review.findings == []


def test_each_kind_of_gate_has_its_row(project):
    scripts = "pytest", "ruff check", "mypy || true", "black --check .", "alembic check", "alembic upgrade head"
    scripts += "msgfmt -c a.po", "pip-audit", "sphinx-build a b", "uv build", "docker build ."
    scripts += "curl -f localhost/health", "helm upgrade a b", "uv publish"
    table = (
        Reviewed(project, SUITE | {CI: workflow(*scripts), ".pre-commit-config.yaml": HOOKS})
        .review.sections[0]
        .blocks[0]
    )
    assert table.columns == ["Gate", "Tools", "Local hooks", "ci.yml"]
    cells = {row[0]: [cell and cell.text for cell in row[2:]] for row in table.rows}
    assert (len(cells), cells["Types"], cells["Tests"]) == (len(scripts), ["blocking", "advisory"], ["", "blocking"])
