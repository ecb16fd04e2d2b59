import ast
import json
import re
import string
from pathlib import Path

import pytest

import pytest_assertiva
from pytest_assertiva.report.page import ASSETS, PAGE_CATALOG, TRANSLATIONS

PACKAGE = Path(pytest_assertiva.__file__).parent
CATALOGS = {path.name: json.loads(path.read_bytes()) for path in sorted((TRANSLATIONS / "pt-BR").glob("*.json"))}
LITERAL = r'("(?:[^"\\]|\\.)*")'


def literals(node):
    if isinstance(node, ast.IfExp):
        return literals(node.body) + literals(node.orelse)
    return [node.value] if isinstance(node, ast.Constant) else []


def said_templates():
    for path in sorted(PACKAGE.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "say" and node.args:
                yield from ((f"{path.relative_to(PACKAGE)}:{node.lineno}", text) for text in literals(node.args[0]))


def test_each_sentence_has_a_portuguese_entry():
    known = {english for name, catalog in CATALOGS.items() if name != PAGE_CATALOG for english in catalog}
    said = list(said_templates())
    assert said
    missing = [f"{place}: {template}" for place, template in said if template not in known]
    assert not missing, "\n".join(["Add these to a file in report/translations/pt-BR:", *missing])


def test_the_page_catalog_has_exactly_the_pages_words():
    script = "\n".join(path.read_text(encoding="utf-8") for path in ASSETS.glob("*.js"))
    single = re.findall(rf"\bt\(\s*{LITERAL}", script)
    plural = re.findall(rf'\btn\([^"{{]*?(?:\{{[^"]*?)??,\s*{LITERAL},\s*{LITERAL}', script)
    used = {json.loads(text) for text in [*single, *(form for forms in plural for form in forms)]}
    assert used == CATALOGS[PAGE_CATALOG].keys()


@pytest.mark.parametrize("name", CATALOGS)
def test_translations_keep_their_placeholders(name):
    def fields(template):
        return {field for _, field, _, _ in string.Formatter().parse(template) if field is not None}

    assert [english for english, text in CATALOGS[name].items() if fields(english) != fields(text)] == []
