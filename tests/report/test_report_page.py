import contextlib
import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from hypothesis import example, given, settings
from playwright.sync_api import expect
from report_browser import DESKTOP, OPEN_EVERYTHING, PHONE, chromium, visit
from report_samples import (
    ANY_TEXT,
    command_report,
    finding,
    full_report,
    mutant,
    mutated,
    recorded,
    report,
    saying_everywhere,
)

from pytest_assertiva.evidence.run import Proof
from pytest_assertiva.evidence.sections import Cell, Headline, Section, Table
from pytest_assertiva.report.files import write_report

MARKUP = "</script><script>alert(1)</script><img src=x onerror=alert(2)><!--"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, chromium() as running:
        patch.setenv("ASSERTIVA_HOME", str(tmp_path_factory.mktemp("home")))
        yield running


@pytest.fixture
def show(browser, tmp_path):
    with contextlib.ExitStack() as pages:
        yield lambda shown, name="audit", **options: pages.enter_context(
            visit(browser, write_report(shown, tmp_path, name), **options)
        )


@pytest.mark.parametrize("sample", [full_report, command_report])
@pytest.mark.parametrize(("locale", "theme", "viewport"), [("en", "light", DESKTOP), ("pt-BR", "dark", PHONE)])
def test_the_opened_page_is_accessible_and_fits_the_screen(show, sample, locale, theme, viewport):
    page = show(sample(), locale=locale, color_scheme=theme, viewport=viewport)
    page.evaluate(OPEN_EVERYTHING)
    violations = Axe().run(page).response["violations"]
    assert [(found["id"], found["nodes"][0]["html"]) for found in violations] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
    assert page.locator("html").get_attribute("lang") == locale


def test_a_real_test_named_like_markup_stays_text(browser, project):
    source = f"import pytest\n@pytest.mark.parametrize('text', [{MARKUP!r}])\ndef test_it(text):\n    assert not text\n"
    result = project.write({"test_markup.py": source}).run("--assertiva")
    with visit(browser, result.folder / "audit.html") as page:
        page.evaluate(OPEN_EVERYTHING)
        expect(page.locator("h1")).to_have_text("1 test fails")
        expect(page.locator("#details .file .title")).to_have_text(f"test_markup.py::test_it[{MARKUP}]")
        assert page.locator("#page script, #page img").count() == 0


def test_markup_stays_text_in_every_field(show):
    page = show(saying_everywhere(MARKUP), viewport=PHONE)
    page.evaluate(OPEN_EVERYTHING)
    expect(page.locator("h1")).to_have_text(MARKUP)
    assert page.locator("#page script, #page img:not([src^='data:image/png'])").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_the_browser_reads_any_text_as_it_was_written(browser, tmp_path):
    with visit(browser, write_report(report(), tmp_path)) as page:

        @settings(max_examples=15)
        @given(ANY_TEXT)
        @example("<!--<script>\u2028\0{{ name }}\ud800")
        def check(text):
            write_report(saying_everywhere(text), tmp_path)
            page.reload()
            embedded = json.loads(page.locator("#report").text_content())
            assert embedded == json.loads((tmp_path / "audit.json").read_bytes())
            assert page.locator("footer").count() == 1

        check()


def test_the_first_screen_has_the_conclusion_the_step_and_three_columns(show):
    page = show(full_report())
    expect(page.locator("h1")).to_have_text("The suite is green, but 2 tests do not check what they appear to")
    expect(page.locator(".next code").last).to_have_text("pytest --assertiva tests/test_cart.py::test_bulk")
    expect(page.locator(".column h2")).to_have_text(["Confirmed", "Needs attention", "Not proven"])
    expect(page.locator(".columns")).to_be_in_viewport(ratio=1)
    targets = page.eval_on_selector_all("a[href^='#']", "links => links.map((link) => link.hash)")
    assert [target for target in set(targets) if page.locator(target).count() != 1] == []


@pytest.mark.parametrize(
    ("shown", "conclusion"),
    [
        (report(), "No test was recorded, so nothing is proven"),
        (report(tests=[recorded(outcome="skipped")]), "No test passed, so nothing is proven"),
        (report(tests=[recorded()], complete=False), "This report is incomplete"),
        (report(headline=Headline(text="All is well", tone="good"), complete=False), "This report is incomplete"),
        (report(tests=[recorded(attempts=[])]), "not every test's checks were recorded"),
        (report(tests=[recorded(proof=Proof(verdict="unproven"))]), "not every test is proven"),
        (report(tests=[recorded()], sections=[Section(title="CI", tone="bad")]), "something needs attention"),
        (mutated(mutant(status="inconclusive")), "only partly done"),
        (mutated(refusal="The suite is red."), "Mutation testing was refused"),
        (mutated(mutant()), "misses 1 deliberate bug"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_doubt_is_never_shown_as_a_pass(show, shown, conclusion):
    page = show(shown)
    expect(page.locator("h1")).to_contain_text(conclusion)
    assert page.locator("#overview").get_attribute("class") != "good"


def test_mutants_and_proofs_are_shown(show):
    page = show(full_report())
    statuses = ["Killed: 1", "Timed out: 1", "Survived: 2", "Reached by no test: 1", "Inconclusive: 1", "Not run: 1"]
    expect(page.locator("#mutation .tally li")).to_have_text(statuses)
    expect(page.locator("#mutation .group", has_text="whole body").locator(".title")).to_have_text(["remember"])
    card = page.locator("#mutation .card", has_text="boundary")
    expect(card.locator(".added code")).to_have_text("if quantity > BULK:  # a tenth off")
    replay = f"pytest --assertiva-replay={mutant().id} --assertiva-mutate=shop/cart.py"
    expect(card.locator(".command code")).to_have_text(replay)
    expect(page.locator("#proof .tally li")).to_have_text(
        ["Proven: 30", "Crash-only: 1", "Unproven: 1", "Not tried: 1"]
    )
    expect(page.locator("#proof .card")).to_contain_text("test_bulk")


def test_a_command_shows_its_own_sections_and_nothing_about_a_suite(show):
    page = show(command_report(), "verify")
    expect(page.locator("h1")).to_have_text("The tests are not evidence for this change")
    expect(page.locator("main > section:not(#overview) > h2")).to_have_text(["New tests", "Old tests", "CI", "Details"])
    claims = ["Old tests: None was weakened.", "New tests: 1 of 2 passes without the change.", "CI: Not read."]
    expect(page.locator(".column li")).to_have_text(claims)
    expect(page.locator("td .bad")).to_have_text("passes without the change")
    expect(page.locator(".added code")).to_have_text("if n >= BULK:")
    expect(page.get_by_alt_text("The cart page")).to_have_js_property("naturalWidth", 320)
    page.get_by_text("Raw JSON").click()
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save verify.json").click()
    assert json.loads(saved.value.path().read_bytes())["headline"]["tone"] == "bad"


def test_the_keyboard_reaches_and_works_the_controls(show):
    page = show(full_report())

    def tab_to(text):
        for _ in range(80):
            page.keyboard.press("Tab")
            if text in page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.textContent"):
                assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
                return
        pytest.fail(f"Tab never reached {text!r}")

    tab_to("Português")
    page.keyboard.press("Enter")
    expect(page.locator("#findings > h2")).to_have_text("Achados")
    expect(page.get_by_role("button", name="Português")).to_be_focused()
    tab_to("Tema escuro")
    page.keyboard.press("Space")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    tab_to("The failure is swallowed.")
    page.keyboard.press("Enter")
    expect(page.locator("#findings dd", has_text="test_cart.py::test_tax")).to_be_visible()
    page.reload()
    expect(page.locator("html")).to_have_attribute("lang", "pt-BR")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_a_sentence_made_in_python_is_translated_with_its_values(show):
    page = show(report(incomplete=["3 of 40 tests did not run.", "Our own words."]), locale="pt-BR")
    expect(page.locator("#overview .notice li")).to_have_text(["3 de 40 testes não rodaram.", "Our own words."])


def test_an_audits_findings_come_before_its_ci_whose_words_stay_whole_and_are_translated(show):
    row = ["The selected tests pass.", *[Cell(text="blocking", tone="good")] * 8]
    ci = Section(title="CI", background=True, blocks=[Table(columns=["nightly-release.yml"] * 9, rows=[row])])
    headline = Headline(text="NOT RUN", tone="unknown")
    page = show(report(headline=headline, findings=[finding()], sections=[ci]), locale="pt-BR")
    assert page.locator("#findings").bounding_box()["y"] < page.locator("table").first.bounding_box()["y"]
    assert max(badge.bounding_box()["height"] for badge in page.locator("td .badge").all()) < 30
    expect(page.locator("td").first).not_to_contain_text("selected")


def test_fifty_thousand_tests_open_and_filter_without_a_stall(show):
    one, accused = recorded(), finding()
    tests = [one.model_copy(update={"id": f"tests/test_cart.py::test_total[{n}]"}) for n in range(50_000)]
    findings = [accused.model_copy(update={"line": n}) for n in range(5_000)]
    page = show(report(tests=tests, findings=findings), locale="pt-BR")
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def cpu_seconds_for(action):
        def used():
            metrics = devtools.send("Performance.getMetrics")["metrics"]
            return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

        before = used()
        action()
        return used() - before

    assert cpu_seconds_for(page.reload) < 4
    page.locator("#details summary").first.click()
    assert cpu_seconds_for(lambda: page.locator("#details input").fill("total[49999]")) < 0.5
    expect(page.locator("#details .file .title")).to_have_text(["tests/test_cart.py::test_total[49999]"])
    assert cpu_seconds_for(lambda: page.locator("#findings input").fill(":4321 ")) < 0.5
    expect(page.locator("#findings details")).to_have_count(1)
    assert page.locator("#page *").count() < 2_000
