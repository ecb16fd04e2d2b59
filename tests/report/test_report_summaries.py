"""The terminal summary and the Markdown one."""

from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from report_samples import (
    ANY_TEXT,
    command_report,
    every_status,
    finding,
    full_report,
    mutant,
    mutated,
    recorded,
    report,
    saying_everywhere,
)

from pytest_assertiva.evidence.report import Gate
from pytest_assertiva.evidence.sections import Headline, NextStep, Paragraph, Section, Table
from pytest_assertiva.report.markdown import markdown_summary
from pytest_assertiva.report.terminal import summary_lines
from pytest_assertiva.report.text import cells, printable

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def screen(shown, width=100, name="audit"):
    return [text for text, _ in summary_lines(shown, Path("out"), width, name)]


def crowded(findings=0, mutants=0, sections=0, gates=0):
    shown = full_report()
    shown.findings = [finding(line=line + 1) for line in range(findings)]
    shown.mutation.mutants = every_status() * mutants
    shown.sections = command_report().sections * sections
    shown.gates = [Gate(on="gap", failed=False, reason="Long. " * 50)] * gates + shown.gates
    return shown


@given(st.builds(crowded, *[st.integers(0, 60)] * 4), st.integers(50, 200))
def test_the_summary_fits_one_screen_and_keeps_its_end(shown, width):
    lines = screen(shown, width)
    assert len(lines) <= 40
    assert max(map(cells, lines)) <= width
    assert lines[-1] == f"Report: {Path('out/audit.html')}"
    assert any(line.startswith("Gate false-green failed") for line in lines)


def test_each_finding_has_its_place_or_is_counted():
    lines = screen(report(tests=[recorded()], findings=[finding(line=line) for line in range(1, 101)]))
    places = [line.split()[0] for line in lines if "false green:" in line]
    assert places == [f"tests/test_cart.py:{line}" for line in range(1, 36)]
    assert "  ... 65 more findings in the report" in lines


def test_a_gap_that_many_files_have_takes_one_entry():
    gaps = [finding(rule="untaken-error-path", level="gap", path=f"shop/{n:02}.py", line=3) for n in range(50)]
    lines = screen(report(tests=[recorded()], findings=[finding(), *gaps]))
    assert [line for line in lines if "shop/" in line] == [
        "  shop/00.py:3  gap [untaken-error-path] and 49 more like it"
    ]


def test_a_line_that_tests_inherit_is_listed_once_and_counted_for_each():
    found = [finding(line=line, test=f"t.py::{kind}::test") for line in range(1, 101) for kind in "AB"]
    lines = screen(report(tests=[recorded()], findings=found))
    assert sum(line.endswith(" and 1 more like it") for line in lines) == 35
    assert "  ... 130 more findings in the report" in lines


@pytest.mark.parametrize(("count", "depth"), [(1, 9), (30, 4)])
def test_a_long_path_does_not_hide_the_rule(count, depth):
    found = [finding(path="commerce/" * depth + "CartTest.java", line=line + 1) for line in range(count)]
    lines = screen(report(tests=[recorded()], findings=found))
    assert sum(f"false green [{finding().rule}]" in line for line in lines) == count


def test_an_audit_leads_with_findings_and_says_nothing_twice():
    shown = report(tests=[recorded()], findings=[finding()], incomplete=["BLOCKED: jest. Install it."])
    shown.headline, shown.next_step = Headline(text="BLOCKED", tone="unknown"), NextStep(text="Install it.")
    shown.sections = [Section(title="CI", summary="None.", background=True), Section(title="Only a title", folded=True)]
    text = "\n".join(screen(shown))
    assert text.index("Findings") < text.index("CI: None.")
    assert (text.count("Install it."), text.count("Only a title")) == (1, 0)


def test_a_survivor_is_a_small_diff_with_its_tests():
    lines = screen(mutated(mutant(tests=["tests/test_cart.py::test_total"], reached_by=1)))
    assert lines[-5:-1] == [
        f"  shop/cart.py:8  survived in total [{mutant().id}]",
        "    - if quantity >= BULK:  # a tenth off",
        "    + if quantity > BULK:  # a tenth off",
        "    run by 1 test: test_total",
    ]


def test_a_command_leads_with_its_headline_and_ends_with_its_step():
    lines = screen(command_report(), name="verify")
    assert lines[0] == "The tests are not evidence for this change"
    assert "  tests/test_cart.py::test_bulk   passes without the change  It has no check." in lines
    assert lines[-2:] == ["  pytest -k test_bulk", f"Report: {Path('out/verify.html')}"]
    assert not any("No test" in line or "on: push" in line for line in lines)


@pytest.mark.parametrize(
    "shown",
    [
        report(),
        report(tests=[recorded(outcome="skipped")]),
        report(tests=[recorded()], incomplete=["Interrupted."]),
        report(headline=Headline(text="All is well", tone="good"), complete=False),
    ],
)
def test_doubt_is_never_green(shown):
    tones = {tone for _, tone in summary_lines(shown, Path("out"), 100)}
    assert "good" not in tones
    assert tones & {"warn", "bad"}
    assert "All is well" not in markdown_summary(shown)


@given(ANY_TEXT)
def test_no_text_can_control_the_terminal(text):
    assert all(line.isprintable() for line in screen(saying_everywhere(text)))


def test_markdown_shows_findings_mutants_and_sections():
    shown = full_report()
    shown.sections = command_report().sections
    page = MARKDOWN.render(markdown_summary(shown))
    assert "<td><code>tests/test_cart.py:41</code></td>" in page
    assert "+ if quantity &gt; BULK:" in page
    assert "<td>passes without the change</td>" in page
    assert "<li>Gate false-green failed: 2 false greens.</li>" in page


@given(ANY_TEXT)
@example("1. a | b\\| `c|d` ``e`` :x: @y\n---")
def test_no_text_becomes_markup_in_markdown(text):
    blocks = MARKDOWN.parse(markdown_summary(saying_everywhere(text)))
    kinds = {token.type for block in blocks for token in [block, *(block.children or ())]}
    assert not kinds & {"html_block", "html_inline", "link_open", "image", "em_open", "ordered_list_open", "hr"}
    assert sum(block.type == "heading_open" for block in blocks) == 6


@given(ANY_TEXT.map(lambda text: f"a{text.replace('`', '')}z"))
def test_markdown_keeps_the_text_of_cells_and_paragraphs(text):
    blocks = [Paragraph(text=text), Table(columns=["A", "B"], rows=[[text, f"`{text}`"]])]
    parsed = MARKDOWN.parse(markdown_summary(report(sections=[Section(title="T", blocks=blocks)])))
    texts = ["".join(child.content for child in block.children) for block in parsed if block.type == "inline"]
    assert texts[-5:] == [printable(text), "A", "B", printable(text), printable(text)]


def test_markdown_fits_in_a_comment():
    document = markdown_summary(crowded(findings=500, mutants=500, sections=500))
    assert len(document) < 65_536
    assert "And 450 more rows in the full report." in document
    assert document.endswith("The rest is in the full report.\n")
