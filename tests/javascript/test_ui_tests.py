"""Existing UI tests: what they observe, their weaknesses, and the challenge."""

import json

import pytest
from node_projects import audit, example, manifest, named, rules, sites, with_bridge, with_packages

from pytest_assertiva.checks.ui_facts import is_structural

IN_PYTHON = """
import os
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=os.environ["CHROMIUM"])


@pytest.fixture
def page(browser):
    page = browser.new_page()
    page.goto(Path("site/index.html").resolve().as_uri())
    return page


def test_keyboard(page):
    field = page.get_by_label("Item")
    field.fill("Milk")
    field.press("Enter")
    expect(page.get_by_role("listitem")).to_have_text(["Milk"])
    assert page.evaluate("localStorage.length") == 0


def test_count(page):
    page.wait_for_timeout(50)
    expect(page.locator("main > div > div:first-child")).to_have_text("0 items", timeout=2000)
    page.get_by_role("button", name="Add").click()
"""
TESTING_LIBRARY = """
const { fireEvent, screen } = require('@testing-library/dom');
const axe = async () => ({ violations: [] });
beforeEach(() => {
  document.body.innerHTML = '<div><div><span data-testid="count">0</span><button>Add</button></div></div>';
  // The application walks its own markup, which the challenge must not disturb.
  window.eval(`document.querySelector('button').onclick = (event) => event.target.parentNode.firstChild.textContent++`);
});
test('by role', async () => {
  fireEvent.click(screen.getByRole('button', { name: 'Add' }));
  expect(document.querySelector('div [data-testid="count"]').textContent).toBe('1');
  expect((await axe(document.body)).violations).toEqual([]);
});
test('by position', () => {
  const button = screen.getByRole('button');
  expect(document.querySelector('div > div > :first-child').textContent).toBe('0');
  fireEvent.click(button);
});
"""


def section(report, title):
    [found] = [one for one in report["sections"] if one["title"] == title]
    return found


def observed(report):
    table = section(report, "UI tests")["blocks"][-1]
    return {
        row[0].strip("`").partition("::")[2]: {
            kind for kind, cell in zip(table["columns"][2:], row[2:], strict=True) if cell
        }
        for row in table["rows"]
    }


def challenged(report):
    rows = section(report, "Markup changes")["blocks"][0]["rows"]
    return {name.strip("`").partition("::")[2]: cell["tone"] for name, cell in rows}


def test_playwright_test(project, need):
    with_bridge(project.write(example("playwright")))
    report = audit(project, "--challenge-ui", env={"CHROMIUM": need("chromium")})
    assert report["incomplete"] == []
    keyboard = named(report, "adds an item by keyboard")
    assert sites(keyboard["attempts"][0]) == [("e2e/list.spec.js", 9, 1), ("e2e/list.spec.js", 10, 1)]
    assert rules(report, "false-green") == {"shows each item": {"assertion-never-ran"}}
    assert rules(report, "weak") == {
        "counts the items": {"sleep", "structural-locator", "unchecked-action", "brittle-test"}
    }
    assert observed(report)["adds an item by keyboard"] == {"role and name", "text", "keyboard and focus"}
    assert challenged(report) == {
        "adds an item by keyboard": "good",
        "counts the items": "bad",
        "shows each item": "good",
    }


def test_playwright_in_python(project, need):
    project.write({"site/index.html": example("playwright")["site/index.html"], "test_list.py": IN_PYTHON})
    report = audit(project, "--challenge-ui", env={"CHROMIUM": need("chromium")})
    assert rules(report, "false-green") == {}
    assert rules(report, "weak") == {"test_count": {"sleep", "structural-locator", "unchecked-action", "brittle-test"}}
    assert observed(report)["test_keyboard"] == {"role and name", "text", "keyboard and focus", "storage"}
    assert challenged(report) == {"test_keyboard": "good", "test_count": "bad"}


def test_testing_library(project):
    project.write({"package.json": manifest("vitest --globals --environment jsdom"), "count.test.js": TESTING_LIBRARY})
    report = audit(with_packages(project), "--challenge-ui")
    assert rules(report, "weak") == {"by position": {"structural-locator", "unchecked-action", "brittle-test"}}
    assert challenged(report) == {"by role": "good", "by position": "bad"}
    assert "axe's rules" in observed(report)["by role"]
    assert "does not show that a page is accessible" in json.dumps(section(report, "UI tests"))


@pytest.mark.parametrize(
    "selector",
    ["div > div > span", ".app > div", "form :nth-child(2)", "//div/div[2]", "xpath=/html/body/p", "..", ".css-1x9kq2"],
)
def test_incidental_structure(selector):
    assert is_structural(selector)


@pytest.mark.parametrize(
    "selector",
    [
        *("#save", ".todo-list li", "text=a > b > c", "tbody tr:nth-child(2)", "//button[@id='a[1]']", ".card__title"),
        *('[data-testid="a > b"]', "div div > [data-cy=save]", 'button:has-text("div > div > div")', "input[name=q]"),
    ],
)
def test_meaningful_locators(selector):
    assert not is_structural(selector)
