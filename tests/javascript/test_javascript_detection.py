"""Which runner a package gets, and with what command. Nothing is run."""

import json

import pytest
from assertiva_shims.node_package import Package
from assertiva_shims.node_runners import Jest

from pytest_assertiva.workspace.components import find_components


def components(tmp_path, packages):
    for path, fields in packages.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(json.dumps(fields), "utf-8-sig")
    return [(found.path, found.runner.name) for found in find_components(tmp_path)]


@pytest.mark.parametrize(
    ("script", "runner"),
    [
        ("jest --coverage", "jest"),
        ("cross-env TZ=UTC NODE_OPTIONS='--a --b' jest", "jest"),
        ("node --experimental-vm-modules node_modules/jest/bin/jest.js", "jest"),
        ("react-scripts test", "jest"),
        ("tsc --noEmit && vitest run", "vitest"),
        ("c8 --reporter lcov mocha 'test/**/*.js'", "mocha"),
        ("node --import tsx --test test/*.ts", "node-test"),
        ("playwright test", "playwright"),
        ("echo jest && exit 1", None),
        ("eslint --plugin jest .", None),
        ("ava", None),
    ],
)
def test_the_test_script_names_the_runner(tmp_path, script, runner):
    assert components(tmp_path, {"package.json": {"scripts": {"test": script}}}) == [("", runner)] * bool(runner)


def test_the_test_script_outweighs_a_leftover_dependency(tmp_path):
    fields = {"scripts": {"test": "jest", "e2e": "playwright test"}, "devDependencies": {"vitest": "4"}}
    assert components(tmp_path, {"package.json": fields}) == [("", "jest"), ("", "playwright")]


def test_projects_of_one_configuration_run_once(tmp_path):
    top = {"scripts": {"test": "jest"}, "jest": {"projects": ["packages/*"]}}
    inner = {"scripts": {"test": "jest"}}
    assert components(tmp_path, {"package.json": top, "packages/a/package.json": inner}) == [("", "jest")]


def test_scripts_are_followed_to_the_runner(tmp_path):
    scripts = {
        "pretest": "npm run lint; npm run build",
        "test": "run-s test:*",
        "test:loop": "npm run test:loop",
        "test:unit": "TZ=UTC npm run --silent unit -- --verbose",
        "unit": 'jest -t "a && b"',
        "lint": "eslint .",
        "build": "tsc -p .",
    }
    components(tmp_path, {"package.json": {"scripts": scripts}})
    assert Package(tmp_path).invocation(Jest.program) == ("test", ["tsc -p .", 'TZ=UTC jest -t "a && b" --verbose'])
