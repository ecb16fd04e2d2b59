from pathlib import Path

from pytest_assertiva.pages import Criterion

SITE = Path(__file__).parent / "site"


def test_the_reading_list(assertiva_page):
    assertiva_page(
        SITE,
        Criterion("A book can be added").fill("Title", "Emma").click("Add").shows("Emma").holds("Title", ""),
        Criterion("A book can be removed").click("Remove", row="Kindred").hides("Kindred").shows("Solaris"),
    )
