"""Reads sample tests that carry their expected finding in a comment: `# false-green: no-check`."""

import ast
import re
from pathlib import Path

SAMPLES = Path(__file__).parent / "samples"
LABEL = re.compile(r"  # (false-green|weak): ([a-z-]+)$", re.MULTILINE)
SUITES = ("absent", "hidden", "hollow", "unseen", "shallow", "lookalikes")
SETTINGS = '[tool.pytest.ini_options]\npythonpath = ["."]\nasyncio_mode = "auto"\n'


def sample(name):
    return (SAMPLES / f"{name}.py").read_text(encoding="utf-8")


def files():
    """The labels are taken out, since rules read comments."""
    return {
        "pyproject.toml": SETTINGS,
        "library.py": sample("library"),
        "tests/__init__.py": "",
        "tests/conftest.py": sample("fixtures"),
        "tests/support.py": sample("support"),
        **{f"tests/test_{name}.py": LABEL.sub("", sample(name)) for name in SUITES},
    }


def expected(suite):
    """For each test or look-alike of a suite, its level and rule, if it has any."""
    text, labels = sample(suite), {}
    lines = text.split("\n")

    def visit(node, prefix):
        for child in node.body:
            if isinstance(child, ast.ClassDef):
                visit(child, f"{prefix}{child.name}::")
            elif isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
                label = LABEL.search(lines[child.lineno - 1])
                if label or (node is tree or isinstance(node, ast.ClassDef)):
                    labels.setdefault(prefix + child.name, set()).update([label.groups()] if label else [])
                visit(child, prefix)

    tree = ast.parse(text)
    visit(tree, f"tests/test_{suite}.py::")
    return labels


def found(report):
    findings = {}
    for finding in report["findings"]:
        if finding["level"] in ("false-green", "weak"):
            findings.setdefault(finding["test"], set()).add((finding["level"], finding["rule"]))
    return findings
