import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_assertiva.mutation.foreign.operators import candidates
from pytest_assertiva.mutation.foreign.targets import files_at, find_targets
from pytest_assertiva.settings import Settings
from pytest_assertiva.source.parsers import language_of, parse

BODY = "if (a < b && !c) { save(a); log.info(a + b); } /* a > b */ return a * 2;"
PROGRAMS = {
    "a.js": f"function f(a, b, c) {{ {BODY} }}",
    "a.ts": f"type T = true | 1;\nconst f = (a: Array<1>, b, c) => {{ {BODY} }}",
    "A.java": f"class A {{ @Limit(1 + 1) int f() {{ {BODY} }} }}",
    "a.c": f"#if A > 1\n#endif\nint f(int a) {{ {BODY} }}",
    "a.cpp": f"int A::f(std::array<int, 1 + 1> a) {{ {BODY} }}",
    "a.cs": f"class A {{ int f() {{ {BODY} }} }}",
    "a.go": "package a\nfunc f() int {\nif a < b && !c {\nsave(a)\nlog.Print(a + b)\n}\nreturn a * 2\n}\n",
    "a.rs": "fn f() -> u8 { if a < b && !c { save(a); info!(a); } a * 2 }\n#[cfg(test)]\nmod t { fn g() { 1 + 1; } }",
}


def found_in(folder, name, data, **options):
    (folder / name).write_bytes(data)
    [target] = find_targets(folder, [name], [name], Settings())
    return target, candidates(target, Settings(**options))


@pytest.mark.parametrize("name", PROGRAMS)
def test_each_language_gets_the_same_edits_and_none_in_inert_code(tmp_path, name):
    target, found = found_in(tmp_path, name, PROGRAMS[name].encode())
    assert [(mutant.operator, mutant.original.rstrip(";")) for mutant, _ in found] == [
        ("condition", "a < b && !c"),
        ("condition", "a < b && !c"),
        ("boundary", "<"),
        ("boolean", "&&"),
        ("negation", "!c"),
        ("statement", "save(a)"),
        ("arithmetic", "*"),
        ("number", "2"),
    ]
    assert {mutant.function.rpartition(".")[2] for mutant, _ in found} == {"f"}
    assert not [edit for _, edit in found if parse(target.source.edited([edit]), language_of(name)).root_node.has_error]


@settings(max_examples=30)
@given(
    st.text("aé€😀\t", max_size=5), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])
)
def test_a_location_is_exact_however_the_file_was_saved(tmp_path_factory, word, newline, encoding):
    text = f'f("{word}",\n  a+-b);\nif ("{word}" <\n  b) x = "{word}" ? 1 : 2;\n'.replace("\n", newline)
    target, found = found_in(tmp_path_factory.getbasetemp(), "saved.js", text.encode(encoding))
    assert target.text.encode(target.source.encoding) == text.encode(encoding)
    assert ("+", "- ") in [(mutant.original, mutant.replacement) for mutant, _ in found]
    lines = text.splitlines(keepends=True)
    for mutant, edit in found:
        before = "".join(lines[: mutant.line - 1]) + lines[mutant.line - 1][: mutant.column - 1]
        after = lines[mutant.end_line - 1][mutant.end_column - 1 :] + "".join(lines[mutant.end_line :])
        assert before + mutant.replacement + after == target.source.edited([edit])
        assert target.source.edited([edit]).count("\n") == text.count("\n")


def test_what_the_user_excludes_is_left_alone(tmp_path):
    text = b"a = b + c; // pragma: no mutate\nmetrics.count(a + b);\nd = e - f; // cosmetic\ng = h * i;\n"
    _, found = found_in(tmp_path, "a.js", text, ignore_calls=["metrics.*"], ignore_lines=["cosmetic"])
    assert [mutant.line for mutant, _ in found] == [4]


def test_a_folder_gives_only_the_code_under_test():
    own = ["a.go", "src/lib.rs", "src/main/java/build/LoadTest.java", "src/a.ts", "include/a.h"]
    others = ["a_test.go", "tests/a.rs", "src/test/java/A.java", "src/a.test.ts", "src/a.d.ts", "vite.config.ts"]
    others += ["target/A.java", "vendor/a.go", "build.rs", "tests/check.h", "run.sh", "a.py", ".github/a.js"]
    assert files_at(".", own + others) == own
    assert files_at("vendor", own + others) == ["vendor/a.go"]
