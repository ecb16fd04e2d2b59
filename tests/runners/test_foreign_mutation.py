"""Edits under the project's own test command, through `assertiva audit --mutate`."""

import json

import pytest
from runner_support import FIXTURES, QUICK_JVM, contents

from pytest_assertiva.cli import main
from pytest_assertiva.mutation.foreign import trial

C_PROJECT = {
    ".assertiva.toml": 'test-command = "cc -Werror=div-by-zero -o check check.c half.c && ./check"',
    "half.c": "int half(int n) {\n    return n > 0 ? n / 2 : n * 0;\n}\n",
    "unused.c": "int twice(int n) {\n    return n + n;\n}\n",
    "check.c": "int half(int);\nint main(void) { return half(8) != 4; }\n",
}


def mutate(project, *arguments, status=0):
    (project.root / "pyproject.toml").unlink(missing_ok=True)
    before = contents(project.root)
    done = project.assertiva("audit", "--json", "--report-dir", project.home / "report", *arguments, env=QUICK_JVM)
    assert done.returncode == status, done.stderr + done.stdout[:3000]
    assert contents(project.root) == before
    return json.loads(done.stdout)["mutation"]


def verdicts(mutants):
    return {f"{mutant['original']} -> {mutant['replacement']}": mutant["status"] for mutant in mutants}


def test_c_a_mutant_that_does_not_compile_is_no_kill(project, need):
    need("cc")
    mutation = mutate(project.write(C_PROJECT), "--mutate", "half.c", "--mutate", "unused.c")
    assert verdicts(mutation["mutants"]) == {
        "n > 0 -> 0": "killed",
        "n > 0 -> 1": "survived",
        "> -> >=": "survived",
        "/ -> *": "killed",
        "2 -> 3": "killed",
        "0 -> 1": "survived",
        "+ -> -": "no-coverage",
    }
    assert list(verdicts(mutation["unviable"])) == ["* -> /"]
    assert any("neither build nor load `unused.c`" in note for note in mutation["notes"])
    exported = json.loads((project.home / "report/mutation.json").read_text())["files"]["half.c"]["mutants"]
    assert [mutant["replacement"] for mutant in exported if mutant["status"] == "CompileError"] == ["/"]

    chosen = mutation["mutants"][0]
    assert mutate(project, "--mutate", "half.c", "--replay", chosen["id"])["mutants"] == [chosen]
    shards = [mutate(project, "--mutate", "half.c", "--shard", f"{number}/2")["mutants"] for number in (1, 2)]
    assert sorted(m["id"] for shard in shards for m in shard) == sorted(m["id"] for m in mutation["mutants"][:6])


def test_workers_side_by_side_give_the_same_verdicts_and_a_budget_gives_none(project, need):
    need("cc")
    project.write(C_PROJECT | {".assertiva.toml": C_PROJECT[".assertiva.toml"] + "\nparallel = true\nworkers = 3"})
    statuses = [mutant["status"] for mutant in mutate(project, "--mutate", "half.c")["mutants"]]
    assert sorted(statuses) == ["killed"] * 3 + ["survived"] * 3
    project.write({".assertiva.toml": C_PROJECT[".assertiva.toml"] + "\nbudget = 0.001"})
    assert {mutant["status"] for mutant in mutate(project, "--mutate", "half.c")["mutants"]} == {"not-run"}


def test_only_changed_lines_are_mutated(project, need):
    need("cc")
    project.write(C_PROJECT).commit().write({"half.c": C_PROJECT["half.c"] + "int less(int n) { return n - n; }\n"})
    mutation = mutate(project, "--mutate", ".", "--changed-since", "HEAD")
    assert [(mutant["path"], mutant["line"]) for mutant in mutation["mutants"]] == [("half.c", 4)]


def test_go_names_the_killer_and_the_lines_that_no_test_runs(project, need):
    need("go")
    project.write({name: (FIXTURES / "go" / name).read_text() for name in ("go.mod", "cart.go", "cart_test.go")})
    assert "TestTotalFails fails" in mutate(project, "--mutate", "cart.go")["refusal"]
    mutants = mutate(project, "--mutate", "cart.go::Total", "--runner-args=-skip=Fails")["mutants"]
    assert verdicts(mutants) == {
        "count > 10 -> false && (count > 10)": "survived",
        "count > 10 -> true || (count > 10)": "killed",
        "> -> >=": "survived",
        "0 -> 1": "no-coverage",
        "* -> /": "killed",
    }
    assert mutants[-1]["killed_by"].startswith("cart_test.go::TestTotal")


def test_rust_sets_aside_what_its_compiler_refuses(project, need):
    need("cargo")
    project.write(
        {
            "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
            "src/lib.rs": """
                pub fn join(a: String, b: &str) -> String { a + b }
                pub fn area(a: u32, b: u32) -> u32 { a * b }
                #[test]
                fn areas() { assert_eq!(area(2, 3), 6); }
            """,
        }
    )
    mutation = mutate(project, "--mutate", "src")
    assert [(mutant["status"], mutant["killed_by"]) for mutant in mutation["mutants"]] == [
        ("killed", "src/lib.rs::areas")
    ]
    assert list(verdicts(mutation["unviable"])) == ["+ -> -"]


def test_cpp_under_ctest(project, need):
    need("ctest")
    project.write(
        {
            "CMakeLists.txt": """
                cmake_minimum_required(VERSION 4.4)
                project(a CXX)
                set(CMAKE_CXX_STANDARD 23)
                enable_testing()
                add_executable(a a.cpp)
                add_test(NAME a COMMAND a)
            """,
            "a.hpp": "template <class T> T sum(T a, T b) { return a + b; }\n",
            "a.cpp": '#include "a.hpp"\nint main() { return sum(2, 3) != 5; }\n',
        }
    )
    assert verdicts(mutate(project, "--mutate", "a.hpp")["mutants"]) == {"+ -> -": "killed"}


def test_java_with_a_build_command(project, need):
    need("javac")
    project.write(
        {
            ".assertiva.toml": 'build-command = "javac -d out A.java"\ntest-command = "java -ea -cp out A"',
            "A.java": """
                class A {
                    static String join(String a, String b) { return a + b; }
                    static int sum(int a, int b) { return a + b; }
                    public static void main(String[] words) { assert sum(2, 3) == 5; }
                }
            """,
        }
    )
    mutation = mutate(project, "--mutate", "A.java")
    assert [(mutant["function"], mutant["status"]) for mutant in mutation["mutants"]] == [("A.sum", "killed")]
    assert [mutant["function"] for mutant in mutation["unviable"]] == ["A.join"]


@pytest.fixture
def script(project, need):
    need("node")
    return project.write({".assertiva.toml": 'test-command = "node check.js"'})


def test_an_endless_loop_is_a_timeout(script):
    script.write({"a.js": "exports.f = (n) => { while (n) n -= 1; };", "check.js": "require('./a.js').f(3);"})
    assert verdicts(mutate(script, "--mutate", "a.js")["mutants"]) == {"-= -> +=": "timeout"}


def test_files_that_a_mutant_damages_do_not_kill_the_next(script):
    script.write(
        {
            "a.js": "exports.keep = true;\nexports.unchecked = true;\n",
            "data.txt": "",
            "check.js": """
                const fs = require("fs");
                fs.readFileSync("data.txt");
                if (!require("./a.js").keep) fs.rmSync("data.txt");
            """,
        }
    )
    assert [mutant["status"] for mutant in mutate(script, "--mutate", "a.js")["mutants"]] == ["survived"] * 2


def test_tests_that_cannot_run_over_their_own_leftovers_kill_nothing(script):
    script.write(
        {"a.js": "exports.unchecked = true;", "check.js": "require('./a.js');\nrequire('fs').mkdirSync('out');"}
    )
    assert [mutant["status"] for mutant in mutate(script, "--mutate", "a.js")["mutants"]] == ["survived"]


def test_a_kill_does_not_stand_if_the_tests_go_on_failing_without_it(script, tmp_path):
    mark = json.dumps(str(tmp_path / "poisoned"))
    check = f"""
        const fs = require("fs");
        if (!require("./a.js").ok) fs.writeFileSync({mark}, "");
        process.exit(+fs.existsSync({mark}));
    """
    script.write({"a.js": "exports.ok = true;\nexports.unchecked = true;\n", "check.js": check})
    assert [mutant["status"] for mutant in mutate(script, "--mutate", "a.js")["mutants"]] == ["inconclusive"] * 2


def test_code_without_a_runner_is_refused_with_the_next_step(project):
    project.write({"a.cs": "class A { int F() => 1 + 1; }", "test_a.py": "def test_a():\n    assert len('a') == 1\n"})
    assert "Set `test-command`" in mutate(project, "--mutate", "a.cs", status=4)["refusal"]


@pytest.mark.parametrize("target", ["limits.h", "half.c::nothing", "ignored.c", "made"])
def test_code_without_mutants_is_refused_before_the_tests_run(project, tmp_path, target):
    settings = f'test-command = "touch {tmp_path.as_posix()}/ran"\nignore-paths = ["ignored.c"]'
    code = C_PROJECT["half.c"]
    files = {"limits.h": "int half(int);\n", "half.c": code + "void nothing(void) {}\n", "ignored.c": code}
    project.write(files | {".assertiva.toml": settings, "made/a.c": "// @generated\n" + code})
    done = project.assertiva("audit", "--mutate", target)
    assert (done.returncode, f"nothing to mutate in {target}," in done.stderr) == (2, True), done.stdout
    assert not (tmp_path / "ran").exists()


def test_an_allocating_loop_is_stopped_by_its_memory(project, monkeypatch, capsys, need):
    need("node")
    monkeypatch.setattr(trial, "_LEAST_MEMORY", 200 << 20)
    monkeypatch.setenv("ASSERTIVA_HOME", str(project.home))
    (project.root / "pyproject.toml").unlink()
    check = "const kept = [];\nwhile (!require('./a.js').done && kept.length < 60) kept.push(Buffer.alloc(1e7, 1));\n"
    wait = "if (kept.length) setTimeout(() => {}, 60000);"
    project.write(
        {".assertiva.toml": 'test-command = "node check.js"', "a.js": "exports.done = true;", "check.js": check + wait}
    )
    main(["audit", str(project.root), "--mutate", "a.js", "--json"])
    [mutant] = json.loads(capsys.readouterr().out)["mutation"]["mutants"]
    assert (mutant["status"], "memory" in mutant["reason"]) == ("timeout", True)
