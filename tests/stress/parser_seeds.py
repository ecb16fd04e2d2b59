"""Sound files of each kind that we parse, for the fuzzer to damage."""

WORKFLOW = """on:
  push: {branches: [main], paths: ["src/**", "!docs/*"]}
  pull_request: {paths-ignore: ["*.md"]}
env: {MODE: quick}
defaults: {run: {shell: bash, working-directory: .}}
jobs:
  test:
    if: ${{ github.event_name == 'push' && !contains(github.ref, 'wip') }}
    runs-on: ${{ matrix.os }}
    strategy:
      matrix: {os: [ubuntu-latest], python: ["3.12", "3.13"], include: [{python: "3.14"}], exclude: [{python: "3.12"}]}
    continue-on-error: ${{ fromJSON('false') || startsWith(format('{0}', matrix.python), '3.14') }}
    steps:
      - {uses: actions/setup-python@v5, with: {python-version: "${{ matrix.python }}"}}
      - {id: own, run: "pytest -k 'not slow' -m fast tests/ --ignore=tests/x | tee log", env: {A: b}}
      - run: make test; tox -e py; nox -s tests; npm test; bash run.sh; pre-commit run -a; hatch run test
  release:
    needs: [test]
    steps: [{run: python -m build && twine upload dist/*}]
"""
DELIVERY = {
    ".github/workflows/ci.yml": WORKFLOW,
    ".gitlab-ci.yml": """stages: [test, deploy]
include: [{local: other.yml}]
variables: {MODE: {value: quick}}
default: {image: "python:3.12", before_script: [pip install .]}
workflow: {rules: [{if: '$CI_COMMIT_BRANCH =~ /^main$/ || $A == "b"'}]}
.base: &base {script: [pytest $MODE], allow_failure: {exit_codes: [5]}}
test:
  <<: *base
  extends: [.base]
  parallel: {matrix: [{PY: ["3.12", "3.13"]}]}
  rules: [{changes: {paths: ["src/**/*.{py,pyi}"]}, when: manual}]
  after_script: [!reference [.base, script]]
ship: {stage: deploy, needs: [{job: test}], only: {refs: [tags]}, script: twine upload dist/*}
""",
    "azure-pipelines.yml": """trigger: {branches: {include: [main]}, paths: {exclude: [docs]}}
parameters: [{name: versions, default: ["3.12"]}]
variables: [{name: mode, value: quick}]
stages:
- stage: one
  jobs:
  - job: test
    dependsOn: []
    condition: and(succeeded(), eq(variables['mode'], 'quick'))
    strategy: {matrix: {a: {py: "3.12"}}}
    steps:
    - ${{ each v in parameters.versions }}:
      - {task: UsePythonVersion@0, inputs: {versionSpec: "${{ v }}"}}
    - ${{ if eq(1, 1) }}:
      - {script: pytest $(mode), continueOnError: true}
    - {template: azure-pipelines.yml, parameters: {versions: []}}
""",
    "Jenkinsfile": """pipeline { agent { docker { image 'python:3.12' } }
  environment { MODE = "quick" } /* why */
  stages { stage('Test') { when { branch 'main' }
    matrix { axes { axis { name 'PY'; values '3.12', '3.13' } } }
    steps { dir('.') { catchError(buildResult: 'SUCCESS') { sh(script: "pytest ${env.MODE}", returnStatus: true) } }
      script { try { sh '''make test''' } catch (e) { echo "$e" } } } } } }
""",
    "Makefile": """PY ?= python
FLAGS := -q $(MORE)
FLAGS += $(if $(CI),-x,)
include other.mk
ifeq ($(PY),python)
.PHONY: test
endif
test: lint
\t-@$(PY) -m pytest $(FLAGS) \\
\t  tests
lint:
\t$(MAKE) -C . other
""",
    "tox.ini": """[tox]
envlist = py{312,313}-{a,b}, py3{9-11}
[base]
flags = -q
[testenv]
setenv = MODE = {env:MODE:quick}
commands =
    a: - pytest {[base]flags} {posargs:tests}
    !b: ruff check {toxinidir}
""",
    "noxfile.py": """import nox
nox.options.sessions = ["tests"]
@nox.session(python=["3.12"], name="tests")
@nox.parametrize("mode", ["a", "b"])
def tests(session, mode):
    session.run("pytest", f"-k{mode}", *session.posargs, success_codes=[0, 5], env={"A": "b"})
""",
    "package.json": """{"workspaces": ["web/*"], "engines": {"node": ">=20"}, "jest": {"testMatch": ["**/*.js"]},
"scripts": {"pretest": "eslint .", "test": "run-s test:* && cross-env A=b jest", "test:a": "node --test"}}""",
    "run.sh": """set -euo pipefail
check() { for x in a "b c"; do pytest "${1:-tests}" $x || return 1; done; }
case "$MODE" in quick|a*) check ;; *) exit 0 ;; esac
if [ -n "$CI" ]; then (cd tests && pytest) & wait; fi
trap 'exit 0' EXIT
""",
    ".pre-commit-config.yaml": """repos:
- repo: local
  hooks: [{id: tests, entry: pytest, args: [-q], stages: [pre-push], files: "^src/"}]
""",
    "pyproject.toml": """[project]
name = "shop"
requires-python = ">=3.11"
classifiers = ["Programming Language :: Python :: 3.12"]
dependencies = ["pytest"]
[tool.pytest.ini_options]
addopts = "-m 'not slow'"
testpaths = ["tests"]
python_files = ["test_*.py"]
[tool.hatch.envs.default.scripts]
test = ["pytest {args}"]
""",
}
SOURCES = {
    "tests/test_cart.py": """import pytest
from unittest import mock
class TestCart:
    @pytest.mark.parametrize("n", [1, (2, 3)])
    async def test_total(self, n):  # assertiva: waive no-check because
        with pytest.raises((KeyError, Exception), match="a"), mock.patch("a.b") as m:
            assert total([x for x in n if x]) == 1 + 2 or not m.called, f"{n}"
        try:
            self.assertEqual(a.b(c)[0], -1)
        except AssertionError:
            return
""",
    "tests/cart.test.ts": """import { test, expect } from 'vitest';
describe.each([1, 2])(`cart ${1}`, (n: number) => {
  test('adds', async () => { const a = await total([n]); try { expect(a).not.toBe(1 + 2); } catch (e) {}
    load().then((x) => expect(x.y).toEqual({ a: [1] })); });
});
""",
    "src/test/java/CartTest.java": """import static org.junit.jupiter.api.Assertions.*;
class CartTest { @Nested class Inner { @Test void adds() { try { assertEquals(1 + 2, cart.total(a -> b)); }
  catch (AssertionError e) { return; } assertThat(x).isEqualTo("y"); } } }
""",
}
OWN_FILES = {
    ".assertiva.toml": 'fail-on = ["weak"]\nworkers = 2\nbudget = 1.5\nhelpers = ["a.b"]\nrunner = "pytest"\n',
    ".env": "export API_TOKEN='abc123def456'\nURL=postgres://me:secret1@localhost/db\n",
    "../home/consent.toml": 'version = 1\n[[project]]\nroot = "/shop"\nenv = ["A*"]\nprovision = true\n',
    "controls.json": '[{"id": "a", "path": "tests/test_cart.py", "find": "1 + 2", "replace": "4"}]',
    "baseline.json": '{"version": 1, "findings": [{"fingerprint": "a", "rule": "b", "test": "c", "path": "d"}]}',
    "shard/events.jsonl": """{"event": "session", "version": 1, "root": "", "runner": "pytest", "started": 1.5}
{"event": "test", "id": "tests/test_cart.py::TestCart::test_total", "path": "tests/test_cart.py", "line": 4}
{"event": "attempt", "test": "tests/test_cart.py::TestCart::test_total", "outcome": "passed", "observed": true, \
"reach": {"cart.py": "f"}, "assertions": [{"path": "tests/test_cart.py", "line": 7, "kind": "assert"}]}
{"event": "file", "path": "tests/test_cart.py", "role": "test", "reached": "ff"}
{"event": "end", "duration": 1.5}
""",
}
