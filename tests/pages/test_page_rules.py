"""Each rule objects to its bug, and to nothing on the same steps through the working page."""

import contextlib

import pytest
from page_tools import need_chromium
from planted_bugs import BUGS, SITES

from pytest_assertiva.pages.chromium import open_chromium
from pytest_assertiva.pages.options import Options
from pytest_assertiva.pages.rules import RULES, doubts_about
from pytest_assertiva.pages.site import open_site
from pytest_assertiva.pages.steps import Step
from pytest_assertiva.pages.tab import Tab, Unreachable


@pytest.fixture(scope="module")
def visit(tmp_path_factory, need):
    need_chromium(need)
    folder = tmp_path_factory.mktemp("site")
    (folder / "index.html").touch()
    with open_site(str(folder)) as site, open_chromium() as chromium:
        tab, home = Tab(chromium, site, Options()), site.url

        def rules_that_object(page, steps):
            name = f"{len(list(folder.iterdir()))}.html"
            (folder / name).write_text(page, encoding="utf-8")
            site.url = home + name
            tab.start()
            rules = {rule.name for rule, _ in doubts_about(tab.trace, list(RULES.values()))}
            with contextlib.suppress(Unreachable):
                for words in filter(None, steps.split("; ")):
                    tab.take(step_for(words, tab.view))
                    rules |= {rule.name for rule, _ in doubts_about(tab.trace, list(RULES.values()))}
            return rules

        yield rules_that_object


def step_for(words, view):
    act, _, words = words.partition(":") if ":" in words.partition("=")[0] else ("", "", words)
    words, has_value, value = words.partition("=")
    name, _, row = words.partition("@")
    if not name and act != "stroke":
        return Step(act, "", value)
    fitting = [control for control in view.usable if name in (control.name, control.at) and row in control.item]
    if not fitting:
        raise Unreachable
    sets = "choose" if fitting[0].kind == "select" else "fill"
    return Step(act or (sets if has_value else "click"), fitting[0].key, value)


@pytest.mark.parametrize("bug", BUGS, ids=lambda bug: f"{bug.site}-{bug.rule}")
def test_a_rule_objects_to_its_bug_alone(visit, bug):
    assert bug.rule in visit(bug.page(), bug.steps)
    assert visit((SITES / f"{bug.site}.html").read_text(encoding="utf-8"), bug.steps) == set()


def test_every_rule_has_a_planted_bug():
    assert {bug.rule for bug in BUGS} == RULES.keys()
