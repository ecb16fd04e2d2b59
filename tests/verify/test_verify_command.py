import json
import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest
import yaml

CHECKOUT = Path(__file__).resolve().parents[2]
CODE = "def postage(grams):\n    return 300 if grams < 500 else 600\n"
FIXED = CODE.replace("<", "<=")
TESTS = "from rates import postage\n\n\ndef test_light():\n    assert postage(1) == 300\n"
ON_THE_LIMIT = "\n\ndef test_on_the_limit():\n    assert postage(500) == 300\n"
BESIDE_IT = "\n\ndef test_heavy():\n    assert postage(900) == 600\n"


@pytest.fixture
def shop(project):
    return project.write({"rates.py": CODE, "tests/test_rates.py": TESTS}).commit()


def verify(project, *options, **more):
    done = project.assertiva("verify", "--json", *options, **more)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)


def rules(report):
    return {finding["rule"] for finding in report["findings"]}


def git(project, *words):
    return subprocess.run(["git", *words], cwd=project.root, check=True, capture_output=True, text=True).stdout


def test_a_branch_under_an_editable_install_is_judged_on_its_own_old_code(project, tmp_path):
    project.write({"pyproject.toml": "", "src/rates.py": CODE, "tests/test_rates.py": TESTS}).commit()
    git(project, "switch", "-qc", "fix")
    project.write({"src/rates.py": FIXED, "tests/test_rates.py": TESTS + ON_THE_LIMIT}).commit()
    venv.create(tmp_path / "env", symlinks=True)
    [packages] = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "shop.pth").write_text(f"{project.root / 'src'}\n{Path(pytest.__file__).parents[1]}\n")
    status, report = verify(project, "--python", tmp_path / "env", cwd="tests")
    assert (status, report["verdict"]) == (0, "passed")
    assert [test["on_old_code"] for test in report["changed_tests"]] == ["fails"]
    assert [(run["tests"], run["code"]) for run in report["runs"]] == [("new", "new"), ("new", "old")]


def test_staged_work_alone_is_judged_and_the_repository_is_left_as_it_was(shop):
    shop.write({"rates.py": FIXED, "tests/test_rates.py": TESTS + BESIDE_IT})
    git(shop, "add", "-A")
    shop.write({"tests/test_rates.py": TESTS + ON_THE_LIMIT, "tests/test_stray.py": "assert False\n"})
    files = sorted(path for path in shop.root.rglob("*") if path.is_file())
    before = [(path, path.read_bytes(), path.stat().st_mtime_ns) for path in files]
    # As in a git hook.
    status, report = verify(shop, "--staged", env={"GIT_INDEX_FILE": ".git/index"})
    [finding] = report["findings"]
    assert status == 1
    assert (
        "`test_heavy` passes on the old code too, although `postage(500)` went from `600` to `300`"
        in finding["message"]
    )
    after = sorted(path for path in shop.root.rglob("*") if path.is_file())
    assert [(path, path.read_bytes(), path.stat().st_mtime_ns) for path in after] == before


def test_a_refactor_with_a_new_test_is_only_unproven(shop):
    shop.write({"rates.py": "def postage(grams):\n    return 300 * (1 + (grams >= 500))\n"})
    status, report = verify(shop.write({"tests/test_rates.py": TESTS + BESIDE_IT}))
    assert (status, report["verdict"], rules(report)) == (0, "unproven", {"evidence-unproven"})


def test_tests_that_replace_those_of_a_removed_function_are_only_unproven(shop):
    helper, its_test = "\n\ndef cents(n):\n    return n\n", "\n\ndef test_cents():\n    assert cents(1) == 1\n"
    shop.write(
        {"rates.py": CODE + helper, "tests/test_rates.py": TESTS.replace("postage\n", "cents, postage\n") + its_test}
    )
    status, report = verify(shop.commit().write({"rates.py": CODE, "tests/test_rates.py": TESTS + BESIDE_IT}))
    assert (status, report["verdict"]) == (0, "unproven")


def test_the_search_for_a_difference_lets_no_code_act_outside(shop, tmp_path):
    victim = tmp_path / "victim"
    victim.write_text("kept")
    removal = f"    if grams == 777:\n        __import__('os').remove({str(victim)!r})\n    return"
    shop.write({"rates.py": CODE.replace("    return", removal), "tests/test_rates.py": TESTS + BESIDE_IT})
    assert verify(shop)[0] == 1
    assert victim.read_text() == "kept"


def test_characterization_is_exempt_and_visible(shop):
    marked = BESIDE_IT.replace("def ", "@pytest.mark.characterization\ndef ")
    commented = BESIDE_IT.replace("def test_heavy", "# Assertiva: Characterization\ndef test_heavier")
    shop.write({"rates.py": FIXED, "tests/test_rates.py": f"import pytest\n{TESTS}{marked}{commented}"})
    done = shop.assertiva("verify", "--runner-args=--strict-markers")
    assert done.returncode == 0
    assert "test_heavy" in done.stdout and "test_heavier" in done.stdout


def test_other_line_ends_and_renamed_tests_claim_nothing(shop):
    windows = ("\ufeff" + TESTS.replace("test_light", "test_letter").replace("\n", "\r\n")).encode()
    status, report = verify(shop.write({"rates.py": FIXED, "tests/test_rates.py": windows}), "--strict")
    assert (status, report["verdict"]) == (0, "passed")


@pytest.mark.parametrize(("check", "wanted"), [("== 7", "passed"), ("is not None", "failed")])
def test_tests_of_a_new_module_are_settled_by_breaking_it(shop, check, wanted):
    test = f"from zones import zone\n\n\ndef test_zone():\n    assert zone(6) {check}\n"
    _, report = verify(shop.write({"zones.py": "def zone(code):\n    return code + 1\n", "tests/test_zones.py": test}))
    assert (report["verdict"], report["changed_tests"][0]["on_old_code"]) == (wanted, "provisional")


def test_importing_a_new_name_is_no_evidence(shop):
    tests = TESTS.replace("import postage", "import LIMIT, postage") + BESIDE_IT
    _, report = verify(shop.write({"rates.py": FIXED + "LIMIT = 500\n", "tests/test_rates.py": tests}))
    assert rules(report) == {"no-test-fails-on-old-code"}


def test_an_updated_golden_file_is_evidence_and_a_lone_one_is_unproven(shop):
    test = "\n\ndef test_golden():\n    assert str(postage(500)) == open('tests/golden/limit.txt').read().strip()\n"
    shop.write({"tests/test_rates.py": TESTS + test, "tests/golden/limit.txt": "600"}).commit()
    status, report = verify(shop.write({"rates.py": FIXED, "tests/golden/limit.txt": "300"}))
    assert (status, [test["fate"] for test in report["broken_tests"]]) == (0, ["updated"])
    status, report = verify(shop.commit().write({"tests/golden/limit.txt": "300 "}))
    assert (status, rules(report)) == (0, {"snapshot-without-change"})


def test_what_is_unproven_fails_only_under_strict(shop):
    more = "\n\ndef carrier():\n    import os\n    return os.environ['CARRIER'] + os.getenv('REGION')\n"
    hollow = "\n\ndef test_nothing():\n    assert (postage(1), 300)\n"
    shop.write({"rates.py": FIXED + more, "tests/test_rates.py": TESTS + ON_THE_LIMIT + hollow})
    shop.write({".env.example": b"\xef\xbb\xbfexport REGION = eu\r\n", ".env": "CARRIER=never-shown-anywhere\n"})
    status, report = verify(shop, "--strict", "--mutate")
    assert (status, report["verdict"]) == (1, "unproven")
    assert rules(report) == {"changed-unreached", "undeclared-env-key", "always-true", "changed-line-survivor"}
    assert [f["message"] for f in report["findings"] if f["rule"] == "undeclared-env-key"] == [
        "The change reads `CARRIER`, which `.env.example` lacks."
    ]
    assert "never-shown-anywhere" not in json.dumps(report)


def test_a_waiver_in_a_commit_message_is_honoured_and_shown(shop):
    shop.write({"rates.py": CODE.replace("300", "350"), "tests/test_rates.py": TESTS.partition("\n")[0] + BESIDE_IT})
    shop.commit("Raise the rate\n\nassertiva: waive[test-deleted] test_light: priced by contract now")
    shop.write({"NEWS": "assertiva: waive[no-test-fails-on-old-code] test_heavy: older behaviour\n"})
    done = shop.assertiva("verify", "--base", "HEAD~1")
    assert done.returncode == 0, done.stdout
    assert "priced by contract now" in done.stdout


@pytest.mark.parametrize(
    ("change", "status", "said"),
    [
        ({"tests/test_rates.py": "import not_installed_anywhere\n"}, 4, "not_installed_anywhere"),
        ({"tests/test_rates.py": "import pytest\npytestmark = pytest.mark.skip\n" + TESTS}, 4, "No test ran"),
        ({"tests/conftest.py": "import rates\n", "rates.py": "def postage(:\n"}, 1, "the suite is red"),
    ],
)
def test_a_suite_that_cannot_speak_never_passes(shop, change, status, said):
    done = shop.write(change).assertiva("verify")
    assert (done.returncode, said in done.stdout) == (status, True), done.stdout


@pytest.mark.parametrize(
    ("options", "said"),
    [([], "--base HEAD~1"), (["--base", "nowhere"], "no revision 'nowhere'"), (["main"], "not a folder")],
)
def test_misuse_is_refused_with_the_next_step(shop, options, said):
    done = shop.assertiva("verify", *options)
    assert (done.returncode, said in done.stderr, "Traceback" in done.stderr) == (2, True, False)


def test_rust_tests_inside_the_reverted_file_are_unexamined(project, need):
    need("cargo")
    (project.root / "pyproject.toml").unlink()
    code = "pub fn half(n: i32) -> i32 {\n    n / 3\n}\n\n#[test]\nfn zero() {\n    assert_eq!(half(0), 0);\n}\n"
    manifest = '[package]\nname = "half"\nversion = "0.1.0"\nedition = "2021"\n'
    project.write({"Cargo.toml": manifest, "src/lib.rs": code}).commit()
    new = code.replace("/ 3", "/ 2") + "\n#[test]\nfn four() {\n    assert_eq!(half(4), 2);\n}\n"
    status, report = verify(project.write({"src/lib.rs": new}))
    assert (status, rules(report)) == (4, {"unexamined"})


ACTION = yaml.safe_load((CHECKOUT / "action.yml").read_text())


def test_the_actions_script_annotates_summarises_and_leaves_a_report(shop, tmp_path):
    shop.write({"rates.py": CODE.replace("300", "350")})
    (tmp_path / "assertiva").symlink_to(Path(sys.executable).parents[1])
    step = next(step for step in ACTION["runs"]["steps"] if step.get("id") == "verify")
    inputs = dict.fromkeys(step["env"], "") | {"VERIFY_BASE": "HEAD", "VERIFY_PYTHON": sys.executable}
    places = {"GITHUB_STEP_SUMMARY": "summary", "GITHUB_OUTPUT": "output", "RUNNER_TEMP": "", "GITHUB_WORKSPACE": ""}
    environment = shop.environment(**inputs, **{name: str(tmp_path / place) for name, place in places.items()})
    del environment["PYTEST_PLUGINS"]
    command = ["bash", "-eo", "pipefail", "-c", step["run"]]
    done = subprocess.run(command, cwd=shop.root, env=environment, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    assert "\n::error file=project/tests/test_rates.py,line=4,title=assertiva suite-red::" in done.stdout
    assert "test_light" in (tmp_path / "summary").read_text()
    assert (tmp_path / "output").read_text() == "verdict=failed\n"
    assert {"verify.html", "verify.json", "verify.sarif"} <= set(os.listdir(tmp_path / "assertiva-report"))


def test_actionlint_accepts_the_action_and_its_example(project, need):
    example = (CHECKOUT / "examples/ci/github.yml").read_text().replace("OWNER/assertiva@main", "./")
    # actionlint reads an action's inputs and outputs, but steps only in a workflow.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}})
    workflows = {".github/workflows/example.yml": example, ".github/workflows/steps.yml": steps}
    project.write({"action.yml": (CHECKOUT / "action.yml").read_bytes(), **workflows}).commit()
    done = subprocess.run([need("actionlint")], cwd=project.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
