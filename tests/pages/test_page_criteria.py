import asyncio

import pytest
from hypothesis import given, strategies
from page_tools import need_chromium
from planted_bugs import SITES

from pytest_assertiva.errors import Refusal
from pytest_assertiva.pages import Criterion, check_page
from pytest_assertiva.pages.numbers import amounts_in, numbers_in


def test_criteria_are_judged_also_inside_an_event_loop(need):
    need_chromium(need)
    added = Criterion("kept").fill("Card title", "Rake").press("Enter").reload().shows("Rake")
    criteria = [
        added,
        Criterion("dragged").drag("Order seeds ← → ✎ ×", onto="Done").changes().shows("Done (1)"),
        Criterion("refused").click("Add card").changes_nothing(),
        Criterion("wrong").click("Delete", row="Order seeds").shows("To do (2)"),
        Criterion("misspelt").click("Add cart").changes(),
        Criterion("disabled").click("Undo").changes(),
    ]

    async def from_a_loop():
        return check_page(SITES / "board.html", criteria, steps=0)

    assert [finding.message for finding in asyncio.run(from_a_loop()).findings] == [
        'The criterion "wrong" is not met. The page does not show "To do (2)".',
        'The criterion "misspelt" is not met. The page has no control "Add cart". Did you mean \'Add card\'?',
        'The criterion "disabled" is not met. "Undo" cannot be used in that way.',
    ]


@pytest.mark.parametrize("criterion", [Criterion("none").click("Add"), Criterion("empty").shows(" "), "click Add"])
def test_a_criterion_that_cannot_fail_is_refused(criterion):
    with pytest.raises(Refusal, match="criterion"):
        check_page(SITES / "board.html", [criterion])


@given(cents=strategies.integers(-(10**10), 10**10))
def test_amounts_are_read_as_people_write_them(cents):
    sign, english = "-" * (cents < 0), f"{abs(cents) / 100:,.2f}"
    continental = english.translate(str.maketrans(",.", ".,"))
    for text in (f"Total {sign}${english}", f"2 ${sign}{english}", f"{sign}{continental} €", f"{sign}R$ {continental}"):
        assert amounts_in(text) == [cents / 100]


def test_a_range_and_a_date_hold_no_negative_number():
    assert [number.value for number in numbers_in("1-5 of 1,200 since 2031-03-10")] == [1, 5, 1200, 2031, 3, 10]
