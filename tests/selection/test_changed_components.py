import json
import subprocess

import pytest

from pytest_assertiva.selection.changes import Changes
from pytest_assertiva.selection.components import Reach
from pytest_assertiva.selection.kinds import differences
from pytest_assertiva.workspace.components import find_components


def package(name, *needs):
    manifest = {"name": f"@shop/{name}", "scripts": {"test": "jest"}, "devDependencies": {"jest": "*"}}
    manifest["dependencies"] = {f"@shop/{other}": "*" for other in needs}
    return {
        f"packages/{name}/package.json": json.dumps(manifest),
        f"packages/{name}/index.js": "exports.one = () => 1;\n",
        f"packages/{name}/index.test.js": "test('one', () => expect(require('.').one()).toBe(1));\n",
    }


def affected_in(project):
    components = find_components(project.root)
    reach = Reach(Changes(project.root, "HEAD"), components)
    return [component.path for component in components if reach.reason(component)]


def test_a_changed_letter_in_a_latin_1_file_is_a_change(project):
    project.write(package("menu") | {"packages/menu/index.js": b"exports.one = 'caf\xe9';"}).commit()
    assert "packages/menu" in affected_in(project.write({"packages/menu/index.js": b"exports.one = 'caf\xe8';"}))


@pytest.fixture(scope="module")
def monorepo(make_project):
    files = package("base") | package("cart", "base") | package("till", "cart") | package("blog")
    files |= {"api/go.mod": "module example.invalid/api\n", "api/a_test.go": "package api\n", "schema.proto": ""}
    project = make_project(files)
    (project.root / "pyproject.toml").unlink()
    return project.commit()


@pytest.mark.parametrize(
    ("path", "text", "affected"),
    [
        ("packages/base/index.js", "exports.one = () => 2;\n", "base cart till"),
        ("packages/till/index.js", "exports.one = () => 2;\n", "till"),
        ("packages/base/index.js", "// One.\nexports.one   = () =>\n  1;\n", ""),
        ("packages/blog/index.js", "// @jest-environment jsdom\nexports.one = () => 1;\n", "blog"),
        ("api/a_test.go", "package api\nvar A = 1\n", "api"),
        ("schema.proto", "message A {}", "api base blog cart till"),
        ("README.md", "Hello", ""),
    ],
)
def test_a_change_reaches_its_component_and_those_that_depend_on_it(monorepo, path, text, affected):
    monorepo.write({path: text})
    try:
        found = affected_in(monorepo)
    finally:
        for command in (["checkout", "-q", "."], ["clean", "-qfd"]):
            subprocess.run(["git", *command], cwd=monorepo.root, check=True)
    assert sorted(folder.rpartition("/")[2] for folder in found) == affected.split()


@pytest.mark.parametrize(
    ("path", "old", "new", "told"),
    [
        ("requirements.txt", "a==1\nb\n", "\ufeff# Note\r\nB\r\n\r\na == 1  # Why\r\n", ""),
        ("requirements.txt", "a==1\nb\n", "a==2\nc\n", "a ==1 to ==2, b removed, c added"),
        ("requirements.txt", "", "--index-url https://me:secret@example.invalid\n", "its options or addresses"),
        ("uv.lock", "[[package]]\nname='a'\nversion='1'", "[[package]]\nname='a'\nversion='2'", "a ==1 to ==2"),
        ("tox.ini", "[pytest]\na = 1\n", "[flake8]\nb = 1\n[pytest]\n# Note\na=1\n", ""),
        ("pytest.ini", "[pytest]\n", "[pytest]\nxfail_strict = true\n", "pytest.xfail_strict"),
        ("pyproject.toml", "a = 1", "a = [", "its content"),
        (".env", "KEY=old", "KEY=secret", "its content"),
    ],
)
def test_a_change_of_settings_is_named_without_its_secrets(path, old, new, told):
    assert differences(path, old.encode(), new.encode()) == told
