"""Compares our coverage with coverage.py's."""

import ast
import json
import subprocess
import sys


def figures_of(report):
    return {
        file["path"]: {name: file[name] for name in ("executed", "missing", "branches", "branches_missed", "partial")}
        for file in report["coverage"]["files"]
    }


def _docstring_lines(file):
    scopes = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
    nodes = [node for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, scopes)]
    return [node.body[0].lineno for node in nodes if ast.get_docstring(node) is not None]


def figures_in(json_report, root):
    figures = {}
    for path, file in json.loads(json_report.read_text())["files"].items():
        # Older releases list docstrings as executed, though they do not count them.
        uncounted = {*file["excluded_lines"], *_docstring_lines(root / path)}
        executed = sorted(set(file["executed_lines"]) - uncounted)
        figures[path] = {
            "executed": executed,
            "missing": file["missing_lines"],
            "branches": file["summary"].get("num_branches"),
            "branches_missed": file["summary"].get("missing_branches"),
            "partial": sorted({line for line, _ in file.get("missing_branches", ())} & set(executed)),
        }
    return figures


def run_coverage_py(project, *options, **env):
    """The figures of `coverage run --branch -m pytest`, without the probes."""
    for arguments in (["run", "--branch", *options, "-m", "pytest"], ["json", *options, "-o", "../oracle.json"]):
        command = [sys.executable, "-m", "coverage", *arguments]
        done = subprocess.run(command, cwd=project.root, env=project.environment(**env), capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    return figures_in(project.root.parent / "oracle.json", project.root)
