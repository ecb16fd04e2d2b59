"""Each CI service's own rules, and files that are broken."""

import pytest
from delivery_projects import CI, SUITE, Reviewed, workflow

GITLAB, AZURE = ".gitlab-ci.yml", "azure-pipelines.yml"


@pytest.mark.parametrize(("shell", "status"), [("", "advisory"), ("bash", "blocking"), ("bash -l {0}", "advisory")])
def test_github_has_pipefail_only_when_bash_is_named(project, shell, status):
    defaults = f"defaults: {{run: {{shell: '{shell}'}}}}"
    assert Reviewed(project, {CI: workflow("pytest | tee log", job=defaults)}).statuses("pytest") == {status}


def test_a_github_matrix_is_expanded_with_its_conditions(project):
    ci = """
        on: [push]
        jobs:
          test:
            continue-on-error: ${{ matrix.experimental || false }}
            strategy:
              matrix:
                python: [3.9, 3.10]
                suite: [unit, integration]
                exclude: [{python: 3.9, suite: integration}]
                include: [{python: 3.14, suite: unit, experimental: true}, {python: 3.10, lint: true}]
            steps:
              - uses: actions/setup-python@v5
                with: {python-version: "${{ matrix.python }}"}
              - run: pytest tests/${{ matrix.suite }}
              - run: mypy
                if: matrix.lint
              - run: pylint shop
                if: matrix.python == '2.7'
    """
    reviewed = Reviewed(project, SUITE | {CI: ci})
    assert (reviewed.job("test").legs, reviewed.job("test").runtimes) == (4, {"python": {"3.9", "3.10", "3.14"}})
    assert reviewed.commands("tests") == ["pytest tests/integration", "pytest tests/unit"]
    assert reviewed.statuses("pytest") == {"blocking", "advisory"}
    assert (reviewed.commands("types"), reviewed.commands("lint"), reviewed.review.findings) == (["mypy"], [], [])


def test_local_workflows_and_actions_are_followed_with_their_inputs(project):
    files = {
        CI: """
            on: push
            jobs:
              checks:
                uses: ./.github/workflows/checks.yml
                with: {folder: tests/unit}
              release:
                needs: checks
                steps: [{run: twine upload dist/*}]
        """,
        ".github/workflows/checks.yml": """
            on: {workflow_call: {inputs: {folder: {default: tests}}}}
            jobs:
              unit:
                steps:
                  - uses: ./.github/actions/test
                    with: {target: "${{ inputs.folder }}"}
        """,
        ".github/actions/test/action.yml": """
            inputs: {target: {}, more: {default: -q}}
            runs:
              using: composite
              steps:
                - run: pytest ${{ inputs.target }} ${{ inputs.more }}
                  shell: bash
        """,
    }
    reviewed = Reviewed(project, SUITE | files)
    assert reviewed.commands("tests") == ["pytest tests/unit -q"]
    assert reviewed.job("release").needs == ["checks/unit"]
    assert [(found.rule, found.path, found.line) for found in reviewed.review.findings] == [
        ("tests-not-in-ci", ".github/actions/test/action.yml", 5)
    ]


def test_a_tolerated_step_whose_outcome_is_read_is_unknown(project):
    ci = """
        on: push
        jobs:
          test:
            steps:
              - {id: tests, run: pytest, continue-on-error: true}
              - {run: mypy, continue-on-error: true}
              - {if: steps.tests.outcome == 'failure', run: exit 1}
    """
    reviewed = Reviewed(project, SUITE | {CI: ci})
    assert (reviewed.statuses("pytest"), reviewed.places("masked-status")) == ({"unknown"}, [f"{CI}:6"])


def test_gitlab_merges_includes_extends_anchors_and_references(project):
    files = {
        GITLAB: """
            include: [{local: /ci/*.yml}]
            .lenient: &lenient
              allow_failure: true
            .never: {script: [pylint shop]}
            unit:
              extends: .python
              variables: {SUITE: unit}
              script:
                - !reference [.enter, script]
                - pytest $SUITE $QUIET | tee log
            types:
              <<: *lenient
              script: mypy
            by-hand: {script: [bandit -r .], when: manual}
            held: {script: [ruff check], rules: [{when: manual}]}
        """,
        "ci/common.yml": """
            .python:
              image: python:3.12-slim
              variables: {SUITE: all, QUIET: -q}
              script: [flake8]
              after_script: [isort --check .]
            .enter: {script: [cd tests]}
        """,
    }
    reviewed = Reviewed(project, SUITE | files)
    assert (reviewed.commands("tests"), reviewed.commands("lint")) == (["pytest unit -q"], ["ruff check"])
    statuses = [reviewed.statuses(tool) for tool in ("pytest", "mypy", "bandit", "ruff")]
    assert statuses == [{"blocking"}, {"advisory"}, {"advisory"}, {"blocking"}]
    assert sorted(reviewed.places("masked-status")) == [f"{GITLAB}:3", "ci/common.yml:5"]
    assert (reviewed.unselected, reviewed.job("unit").runtimes) == (["test_save"], {"python": {"3.12-slim"}})


def test_azure_expands_templates_and_counts_only_the_last_status(project):
    files = {
        AZURE: """
            variables: {lenient: false}
            jobs:
              - job: Tests
                continueOnError: ${{ variables['lenient'] }}
                strategy: {matrix: {old: {lenient: true, PY: '3.11'}, new: {PY: '3.13'}}}
                steps:
                  - task: UsePythonVersion@0
                    inputs: {versionSpec: $(PY)}
                  - template: ci/steps.yml
                    parameters: {suites: [unit, integration]}
        """,
        "ci/steps.yml": """
            parameters:
              - {name: suites, type: object}
              - {name: strict, default: false}
            steps:
              - ${{ each suite in parameters.suites }}:
                - bash: pytest tests/${{ suite }}
              - ${{ if eq(parameters.strict, true) }}:
                - script: pylint shop
              - ${{ else }}:
                - script: |
                    flake8
                    echo done
        """,
    }
    reviewed = Reviewed(project, SUITE | files)
    assert (reviewed.commands("tests"), reviewed.commands("lint")) == (
        ["pytest tests/integration", "pytest tests/unit"],
        ["flake8"],
    )
    assert (reviewed.statuses("pytest"), reviewed.job("Tests").runtimes) == ({"blocking"}, {"python": {"3.11", "3.13"}})
    assert [(found.rule, found.path, found.line) for found in reviewed.review.findings] == [
        ("masked-status", "ci/steps.yml", 11)
    ]


@pytest.mark.parametrize(("inputs", "status"), [("{}", "advisory"), ("{failTaskOnFailedTests: true}", "unknown")])
def test_azure_publishing_results_fails_only_when_told_to(project, inputs, status):
    pipeline = f"steps:\n- script: pytest || true\n- task: PublishTestResults@2\n  inputs: {inputs}\n"
    assert Reviewed(project, {AZURE: pipeline}).statuses("pytest") == {status}


def test_a_jenkinsfile_is_read_stage_by_stage(project):
    jenkinsfile = '''
        def lint() { sh 'ruff check' }
        pipeline {
          agent { docker { image 'python:3.12' } }
          environment { SUITE = 'unit' }
          stages {
            stage('Checks') {
              parallel {
                stage('Tests') { steps { dir('tests') { sh """
                    pytest ${SUITE}
                """ } } }
                stage('Early') { steps { sh 'twine upload dist/*' } }
              }
            }
            stage('Quality') {
              steps {
                lint()
                sh script: 'mypy', returnStatus: true  // sh 'pylint'
                catchError(buildResult: 'SUCCESS', stageResult: 'FAILURE') { sh 'bandit -r .' }
                script {
                  try { sh 'flake8' } catch (e) { echo 'no' }
                  try { sh 'pyright' } catch (e) { throw e } finally { echo 'done' }
                  def status = sh(script: 'black --check .', returnStatus: true)
                }
              }
            }
            stage('Late') { when { branch 'main' }; steps { sh 'uv publish' } }
          }
        }
    '''
    reviewed = Reviewed(project, SUITE | {"Jenkinsfile": jenkinsfile})
    statuses = {tool: reviewed.statuses(tool) for tool in ("pytest", "ruff", "pyright", "black", "pylint")}
    assert statuses == {
        "pytest": {"blocking"},
        "ruff": {"blocking"},
        "pyright": {"blocking"},
        "black": {"unknown"},
        "pylint": set(),
    }
    assert reviewed.places("masked-status") == ["Jenkinsfile:17", "Jenkinsfile:18", "Jenkinsfile:20"]
    assert (reviewed.places("tests-not-in-ci"), reviewed.unselected) == (["Jenkinsfile:9"], ["test_save"])
    assert reviewed.places("release-without-tests") == ["Jenkinsfile:11"]


@pytest.mark.parametrize(
    "files",
    [
        {CI: workflow("pytest tests/unit", "./mystery --all")},
        {CI: workflow("pytest tests/unit") + "      - uses: someone/does-things@v1\n"},
        {CI: workflow("pytest tests/unit") + "  more:\n    uses: org/shared/.github/workflows/x.yml@v1\n"},
        {CI: workflow("pytest tests/unit"), ".circleci/config.yml": ""},
        {GITLAB: "include: {project: a/b, file: c.yml}\nunit: {script: [pytest tests/unit]}"},
        {AZURE: "steps:\n- script: pytest tests/unit\n- template: more.yml@shared"},
        {"Jenkinsfile": "node { sh 'pytest tests/unit'\n runOurChecks() }"},
    ],
)
def test_what_is_unknown_turns_a_finding_into_a_question(project, files):
    review = Reviewed(project, SUITE | files).review
    assert review.findings == []
    assert [one.question for one in review.open] == [
        "Whether CI runs these tests: `tests/integration/test_db.py::test_save`."
    ]


def test_arguments_that_only_ci_knows_leave_the_selection_open(project):
    review = Reviewed(project, SUITE | {CI: workflow("pytest tests/unit $MORE")}).review
    assert (review.findings, [str(one.depends_on[0]) for one in review.open]) == ([], [f"{CI}:7"])


def test_a_status_saved_for_a_later_gitlab_line_is_not_masked(project):
    ci = "unit: {script: [FAILED=0, pytest || FAILED=1, exit $FAILED]}"
    assert Reviewed(project, {GITLAB: ci}).statuses("pytest") == {"unknown"}


def test_tox_runs_the_environments_that_its_table_maps_to_the_jobs_python(project):
    tox = "[tox]\nenvlist = py3{11-13}, lint\n[gh]\npython = 3.12 = py312\n"
    tox += "[testenv]\ncommands =\n py312: pytest\n lint: flake8"
    ci = "on: push\njobs: {a: {steps: [{uses: actions/setup-python@v5, with: {python-version: 3.12}}, {run: tox}]}}"
    reviewed = Reviewed(project, {CI: ci, "tox.ini": tox})
    assert (reviewed.commands("tests"), reviewed.places("check-not-in-ci")) == (["pytest"], ["tox.ini:8"])


def test_tests_that_only_run_by_hand_are_masked(project):
    assert Reviewed(project, SUITE | {GITLAB: "unit: {script: pytest, when: manual}"}).places("masked-status") == [
        f"{GITLAB}:1"
    ]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 20))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({GITLAB: "test:\n  script: [pytest\n"}, "not valid YAML"),
        ({GITLAB: b"\x00\x01\xff binary"}, "not valid YAML"),
        ({GITLAB: BOMB}, "With its aliases it has over"),
        ({GITLAB: "a: &a [*a]"}, "has no finished anchor"),
        ({GITLAB: "[" * 101 + "]" * 101}, "nested more than"),
        ({GITLAB: "#" * 3_000_000}, "larger than 2 MB"),
        ({GITLAB: "include: a.yml", "a.yml": "include: b.yml", "b.yml": "include: a.yml"}, "`a.yml` includes itself"),
        ({GITLAB: "a: {extends: b}\nb: {extends: a}"}, "go round in a circle"),
        ({GITLAB: "a: {script: !reference [a, script]}"}, "go round in a circle"),
        ({AZURE: "steps: [{template: a.yml}]", "a.yml": "steps: [{template: a.yml}]"}, "`a.yml` includes itself"),
        ({AZURE: "just words"}, "It has no `steps`"),
        ({".github/workflows/a.yml": "on: push\njobs: {a: {uses: ./.github/workflows/a.yml}}"}, "includes itself"),
        ({"Jenkinsfile": "pipeline { stages {"}, "never closed"),
        ({GITLAB: "a: {script: npm test}", "package.json": "{"}, "cannot be read as JSON"),
    ],
)
def test_a_broken_file_is_named_and_the_rest_goes_on(project, files, cause):
    reviewed = Reviewed(project, files | {CI: workflow("mypy || true")})
    [section] = [section for section in reviewed.review.sections if section.title == "Unknown about CI"]
    assert section.tone == "unknown"
    assert cause in section.blocks[0].text
    assert reviewed.places("masked-status") == [f"{CI}:7"]


def test_scripts_that_call_each_other_end_as_unknown(project):
    scripts = '{"scripts": {"test": "npm run again", "again": "npm test"}}'
    reviewed = Reviewed(project, {CI: workflow("npm test"), "package.json": scripts})
    assert (len(reviewed.commands("unknown")), reviewed.commands("test")) == (1, [])


def test_a_workflow_saved_on_windows_reads_the_same(project):
    saved = b"\xef\xbb\xbf" + workflow("pytest \\\n  tests/unit || true").replace("\n", "\r\n").encode()
    reviewed = Reviewed(project, SUITE | {CI: saved})
    assert (reviewed.places("masked-status"), reviewed.unselected) == ([f"{CI}:7"], ["test_save"])


OLD_MAC = {
    "Jenkinsfile": "// build\nnode {\n  sh 'tox'\n  sh 'make test'\n  sh './lint.sh'\n  sh '. ./more.sh'\n}\n",
    "tox.ini": "# checks\n[testenv]\ncommands =\n    mypy .\n",
    "ci/build.yml": "# build\ntrigger: [main]\nsteps:\n- script: pylint shop\n",
    "Makefile": "# checks\ntest:\n\tpytest\n",
    "lint.sh": "#!/bin/sh\nflake8\n",
    "more.sh": "# more\nbandit -r shop\n",
}


@pytest.mark.parametrize(
    ("path", "unread"),
    [(path, None) for path in ("Jenkinsfile", "tox.ini", "ci/build.yml")]
    + [("Makefile", "pytest"), ("lint.sh", "flake8"), ("more.sh", "bandit")],
)
def test_a_carriage_return_ends_a_line_only_where_the_real_tool_says_so(project, path, unread):
    reviewed = Reviewed(project, SUITE | OLD_MAC | {path: OLD_MAC[path].replace("\n", "\r").encode()})
    tools = {"mypy", "pylint", "pytest", "flake8", "bandit"}
    assert {tool for tool in tools if reviewed.statuses(tool)} == tools - {unread}
    told = {place.path: "carriage return" in cause for place, cause in reviewed.inventory.problems.items()}
    assert told == ({path: True} if unread else {})


def rows_of(reviewed):
    tables = (block for section in reviewed.review.sections for block in section.blocks if hasattr(block, "rows"))
    return {row[0].strip("`"): row for table in tables for row in table.rows}


def test_the_report_has_gitlabs_retries_reports_rules_and_hidden_jobs(project):
    common = """
        default:
          retry: {max: 2, when: [runner_system_failure]}
        .report:
          artifacts: {reports: {junit: out.xml, coverage_report: {coverage_format: cobertura, path: cov.xml}}}
        .unused: {extends: .unused}
    """
    ci = """
        include: /ci/common.yml
        variables:
          IMAGE: !reference [.elsewhere, variables, IMAGE]
        .base: &base
          rules: [{if: $A}, {when: manual, allow_failure: true}]
        unit: {<<: *base, extends: .report, script: pytest}
        flaky: {<<: [*base], retry: 1, rules: [{if: $B}], script: pytest}
    """
    rows = rows_of(Reviewed(project, {GITLAB: ci, "ci/common.yml": common}))
    assert rows["unit"][-1] == (
        "Stage `test`. It builds on `base`, `.report`. Inherited rules: 2. Rule 2 is manual, and may fail. "
        "Retries: 2, on `runner_system_failure`. A failing script is not retried. "
        "It publishes `out.xml` as `junit`. It publishes `cov.xml` as `coverage_report`. "
        "Taken from a file that is not here: `IMAGE`. Its shell has `-e -o pipefail`."
    )
    assert "`base`. Rules of its own: 1. Retries: 1, on `always`. So a check that fails and" in rows["flaky"][-1]
    assert rows[".report"][-1].startswith("It publishes `out.xml`")
    assert (rows[GITLAB][2:], rows["ci/common.yml"][2:]) == (["2", "1"], ["0", "2"])


@pytest.mark.parametrize(
    ("inputs", "said"), [("{}", "fails nothing"), ("{failTaskOnFailedTests: true}", "fails the job")]
)
def test_the_report_says_whether_azure_fails_on_published_results(project, inputs, said):
    ci = f"steps:\n- bash: pytest\n- task: PublishTestResults@2\n  inputs: {inputs}\n"
    assert said in rows_of(Reviewed(project, {AZURE: ci}))["job"][-1]
