"""Tests that can fail, and check little."""

import asyncio
import re
import time
from unittest.mock import patch

import pytest

import library


@pytest.fixture
def snapshot():
    return {"fine": 20, "lines": ["1 days"]}


def test_exists(shelf):  # weak: existence-only
    assert shelf.lend("emma") is not None


def test_pattern_is_found(shelf):
    assert re.search(r"^em+a$", next(shelf.titles())) is not None


def test_pattern_matches(shelf):
    found = re.compile(r"em+a").fullmatch(next(shelf.titles()))
    assert found


def test_has_the_type(shelf):
    assert isinstance(shelf.lend("emma"), library.Loan)


def test_exists_and_is_right(shelf):
    loan = shelf.lend("emma")
    assert loan is not None
    assert loan.days == 14


def test_truthy():  # weak: truthiness-only
    assert library.receipt(1)


def test_predicate(shelf):
    assert shelf.lend("emma", -1).is_late()


def test_status():  # weak: status-only
    assert library.get("/").status_code == 200


def test_refusal_status():
    assert library.get("/none").status_code == 404


def test_snapshot(snapshot):  # weak: snapshot-only
    assert library.receipt(1) == snapshot


def test_any_exception(shelf):  # weak: any-exception
    with pytest.raises(Exception):
        shelf.lend("ulysses")


def test_any_exception_with_its_message(shelf):
    with pytest.raises(Exception, match="is out"):
        shelf.lend("ulysses")


def test_original():
    assert library.fine(3) == 60


def test_copy():  # weak: duplicate-test
    """Another name, and the same code."""
    assert library.fine( 3 ) == 60


def test_sleeps():  # weak: sleep
    time.sleep(0.001)
    assert library.fine(4) == 80


async def test_yields_to_other_tasks():
    await asyncio.sleep(0)
    assert await library.lookup("emma") == 4


def test_integration_with_the_catalogue():  # weak: mocked-integration
    with patch("urllib.request.urlopen"):
        assert library.fine(5) == 100
