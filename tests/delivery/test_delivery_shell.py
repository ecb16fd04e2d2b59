"""Whether a failure fails its script. The real bash is the judge."""

import os
import subprocess
from pathlib import Path

import pytest
from delivery_projects import CI, SUITE, Reviewed, workflow
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_assertiva.delivery.follow import Follower
from pytest_assertiva.delivery.model import Place, Shell, Site
from pytest_assertiva.delivery.repository import Repository


def status_of(script, shell):
    commands, _ = Follower(Repository(Path(), [])).step(script, Site(Place("script")), shell)
    return next((command.status for command in commands if command.tool == "pytest"), None)


@pytest.fixture(scope="module")
def bash_fails(tmp_path_factory, need):
    """Whether bash fails when pytest does. None if it never starts pytest, or fails anyway."""
    folder = tmp_path_factory.mktemp("bash")
    (folder / "pytest").write_text('#!/bin/sh\n: > "$MARK"\nexit $STATUS\n')
    (folder / "pytest").chmod(0o755)

    def fails(script, shell):
        options = ["-e"] * shell.errexit + ["-o", "pipefail"] * shell.pipefail
        (folder / "mark").unlink(missing_ok=True)
        variables = {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}", "MARK": str(folder / "mark")}
        green, red = (
            subprocess.run(
                [need("bash"), *options, "-c", script],
                env=variables | {"STATUS": status},
                cwd=folder,
                input=b"",
                capture_output=True,
            ).returncode
            for status in "01"
        )
        return None if green or not (folder / "mark").exists() else bool(red)

    return fails


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("pytest", "blocking"),
        ("pytest || true", "advisory"),
        ("pytest || :", "advisory"),
        ("pytest || echo failed", "advisory"),
        ("pytest || exit 0", "advisory"),
        ("pytest || exit $?", "blocking"),
        ("pytest || { cat /dev/null; exit 1; }", "blocking"),
        ("pytest || [ $? -eq 5 ]", "blocking"),
        ("pytest || pytest --lf", "blocking"),
        ("pytest | tee log", "advisory"),
        ("cd . && pytest 2>&1 | tee log", "advisory"),
        ("pytest && echo done 2>&1 | tee log", "blocking"),
        ("set -euo pipefail\npytest | tee log", "blocking"),
        ("pytest | tee log\nexit ${PIPESTATUS[0]}", "blocking"),
        ("set +e\npytest\necho done", "advisory"),
        ('set +e\npytest\ncode=$?\necho "$code"\nexit $code', "blocking"),
        ('failed=0\npytest || failed=1\nif [ "$failed" -ne 0 ]; then exit 1; fi', "blocking"),
        ("pytest && echo ok\necho done", "advisory"),
        ("if ! pytest; then exit 1; fi", "blocking"),
        ("if pytest; then echo good; else echo bad; fi", "advisory"),
        ("out=$(pytest)", "blocking"),
        ("export out=$(pytest)", "advisory"),
        ('echo "$(pytest)"', "advisory"),
        ("rm -f absent || true\npytest", "blocking"),
        ("check() { pytest; echo done; }\ncheck", "blocking"),
        ("check() { pytest; echo done; }\ncheck || exit 1", "advisory"),
        ("for n in 1 2; do pytest && break; done\necho done", "advisory"),
        ("trap 'exit 0' EXIT\npytest", "advisory"),
        ("echo a | sort | uniq\npytest > log || true", "advisory"),
        ("bash -c 'pytest; echo done'", "advisory"),
    ],
)
def test_a_script_is_judged_as_bash_runs_it(script, expected, bash_fails):
    shell = Shell(errexit=True)
    assert status_of(script, shell) == expected
    assert bash_fails(script, shell) == (expected == "blocking")


@pytest.mark.parametrize(
    "script",
    [
        'pytest || echo "failed=yes" >> "$GITHUB_OUTPUT"',
        "pytest || touch failed",
        "pytest | tee log\ngrep -q passed log",
        'pytest || { [ -z "$STRICT" ] || exit 1; }',
        "pytest &\nwait $!",
    ],
)
def test_a_failure_that_may_be_acted_on_later_is_unknown(script):
    assert status_of(script, Shell(errexit=True)) == "unknown"


AROUND = [
    *("{} || true", "{} && true", "true && {}", "false || {}", "{} || exit 3", "( {} )", "{{ {}; }} > /dev/null"),
    *("{{ {}; }} | cat", "{{ {}; true; }}", "{{ set +e; {}; }}", "{{ set -e; {}; }}", "{{ set -o pipefail; {}; }}"),
    *("if {}; then true; fi", "if {}; then true; else false; fi", "for i in a; do {}; done"),
    *("{{ {}; s=$?; echo; exit $s; }}", "{{ {}\necho\n}}"),
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(AROUND), max_size=4), st.booleans(), st.booleans())
def test_any_nesting_agrees_with_bash(bash_fails, layers, errexit, pipefail):
    script, shell = "pytest", Shell(errexit=errexit, pipefail=pipefail)
    for layer in layers:
        script = layer.format(script)
    if (fails := bash_fails(script, shell)) is not None:
        assert status_of(script, shell) == ("blocking" if fails else "advisory"), script


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from(
            [
                *"|&;(){}<>$`'\"\\\n#=![]",
                "pytest",
                " ",
                "if",
                "then",
                "fi",
                "for",
                "do",
                "done",
                "exit",
                "case",
                "in",
                "cd",
                "npm",
                "make",
                "python",
                "-m",
                "uv run",
                "bash",
                "-c",
                "é",
            ]
        ),
        max_size=14,
    )
)
def test_no_text_breaks_the_reader(pieces):
    assert status_of(" ".join(pieces), Shell()) in ("blocking", "advisory", "unknown", None)


@pytest.mark.parametrize(
    ("script", "files", "place"),
    [
        (
            "npm test",
            {"package.json": '{"scripts": {\n"test": "npm run py",\n"py": "pytest || true"}}'},
            "package.json:3",
        ),
        (
            "yarn check",
            {"package.json": '{"scripts": {\n"check": "run-s t:*",\n"t:a": "pytest; echo"}}'},
            "package.json:3",
        ),
        ("make check", {"Makefile": b"RUN = uv run\ncheck: test\ntest:\n\t-$(RUN) pytest\n"}, "Makefile:4"),
        ("make -C sub", {"sub/Makefile": b"all:\n\t@cd .. && \\\n\tpytest | tee log\n"}, "sub/Makefile:3"),
        ("tox -e py", {"tox.ini": "[testenv]\ncommands =\n    - pytest {posargs}\n"}, "tox.ini:3"),
        ("tox", {"tox.ini": "[testenv]\nignore_outcome = true\ncommands = pytest\n"}, "tox.ini:2"),
        ("tox", {"tox.toml": '[env_run_base]\ncommands = [["-", "pytest"]]\n'}, "tox.toml:2"),
        (
            "nox",
            {"noxfile.py": "import nox\n@nox.session\ndef t(s):\n    s.run('pytest', success_codes=[0, 1])\n"},
            "noxfile.py:4",
        ),
        ("./ci/run.sh", {"ci/run.sh": "#!/bin/bash\npython -m pytest\necho done\n"}, "ci/run.sh:2"),
        (
            "pdm run test",
            {"pyproject.toml": '[tool.pdm.scripts]\ntest = {shell = "pytest || true"}\n'},
            "pyproject.toml:2",
        ),
        ("echo\ncoverage run -m pytest || true", {}, f"{CI}:8"),
    ],
)
def test_a_mask_is_found_where_it_is_written(project, script, files, place):
    reviewed = Reviewed(project, SUITE | files | {CI: workflow(script)})
    assert reviewed.places("masked-status") == [place]
    assert len(reviewed.review.findings) == 1


@pytest.mark.parametrize(
    "scripts",
    [
        ["flake8 --select=E9", "flake8 --exit-zero", "pytest"],
        ["pytest || true", "pytest --lf"],
        ["black .", "pytest"],
        ["pip install extra || true", "pytest"],
    ],
)
def test_what_hides_nothing_is_no_finding(project, scripts):
    assert Reviewed(project, SUITE | {CI: workflow(*scripts)}).review.findings == []


@pytest.mark.parametrize(("options", "status"), [("", "blocking"), ("--write", "advisory")])
def test_biome_checks_the_format_unless_it_is_told_to_write(project, options, status):
    assert Reviewed(project, SUITE | {CI: workflow(f"biome format {options}")}).statuses("biome format") == {status}


def test_a_masked_half_of_the_suite_is_found_beside_a_binding_half(project):
    reviewed = Reviewed(project, SUITE | {CI: workflow("pytest tests/unit", "pytest tests/integration || true")})
    assert reviewed.places("masked-status") == [f"{CI}:9"]


@pytest.mark.parametrize(
    ("other", "count"), [("continue-on-error: true, steps: [run: pytest]", 0), ("steps: [run: pytest || true]", 1)]
)
def test_only_a_whole_job_can_be_an_experiment_beside_a_binding_one(project, other, count):
    assert len(Reviewed(project, SUITE | {CI: workflow("pytest") + f"  other: {{{other}}}"}).review.findings) == count


def test_a_comment_waives_a_finding(project):
    script = "# assertiva: waive[masked-status] The nightly build breaks weekly.\npytest || true"
    [finding] = Reviewed(project, SUITE | {CI: workflow(script)}).review.findings
    assert finding.waived == "The nightly build breaks weekly."
