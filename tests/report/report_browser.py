"""Report pages in real Chromium."""

import contextlib
import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 740}
OPEN_EVERYTHING = """async () => {
  for (let closed; (closed = document.querySelectorAll("details:not([open])")).length; ) {
    const sample = [...closed].filter((details) => [...details.parentNode.children].indexOf(details) < 8);
    if (!sample.length) break;
    await Promise.all(sample.map((details) => new Promise((done) => {
      details.addEventListener("toggle", done);
      details.open = true;
    })));
  }
}"""


@contextlib.contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextlib.contextmanager
def visit(browser, file, viewport=DESKTOP, locale="en", **options):
    """Every visit checks that the page asks for nothing but itself, and logs no error."""
    page = browser.new_page(viewport=viewport, locale=locale, **options)
    requests, problems = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("dialog", lambda dialog: (problems.append(f"dialog: {dialog.message}"), dialog.dismiss()))
    with contextlib.closing(page):
        page.goto(file.as_uri())
        yield page
    assert problems == []
    assert {url.partition("#")[0] for url in requests if not url.startswith("data:")} == {file.as_uri()}
