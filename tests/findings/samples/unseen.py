"""Tests that the runner never sees."""

import unittest

import pytest

import library


def test_twin():  # false-green: shadowed-test
    assert library.fine(1) == 20


def test_twin():
    assert library.fine(2) == 40


class TestTwin:
    def test_first(self):  # false-green: shadowed-test
        assert library.fine(3) == 60


class TestTwin:
    def test_second(self):
        assert library.fine(4) == 80

    def test_method(self):  # false-green: shadowed-test
        assert library.fine(5) == 100

    def test_method(self):
        assert library.fine(6) == 120

    def tset_typo(self):  # false-green: uncollected-test
        assert library.fine(7) == 140


class TestWithConstructor:
    def __init__(self):
        self.days = 8

    def test_fine(self):  # false-green: uncollected-test
        assert library.fine(self.days) == 160


class FineTests:
    def test_named_the_other_way(self):  # false-green: uncollected-test
        assert library.fine(9) == 180


class DatabaseTests:
    def test_name_only_holds_a_template_word(self):  # false-green: uncollected-test
        assert library.fine(9) == 9 * 20


class ForgotItsParent:
    def test_fine(self):  # false-green: uncollected-test
        self.assertEqual(library.fine(10), 200)


class FineMixin:
    def test_inherited(self):
        assert library.fine(self.days) == self.days * 20


class TestOneDay(FineMixin):
    days = 1


class TestTemplate:
    __test__ = False

    def test_for_others(self):
        assert library.fine(11) == 220


class NamedFreely(unittest.TestCase):
    def test_collected_for_its_base(self):
        self.assertEqual(library.fine(12), 240)

    def fine_for_two_weeks(self):  # false-green: uncollected-test
        self.assertEqual(library.fine(14), 280)


def test_outer():
    assert library.fine(13) == 260

    def test_indented():  # false-green: uncollected-test
        assert library.fine(14) == 280


def fine_is_capped(shelf):  # false-green: uncollected-test
    assert shelf.lend("emma", -1).fine == 20


def Test_capital():  # false-green: uncollected-test
    assert library.fine(15) == 300


def _test_switched_off():  # weak: uncollected-test
    assert library.fine(16) == 320


@pytest.fixture
def test_is_a_fixture():  # false-green: uncollected-test
    assert library.fine(17) == 340


@pytest.fixture
def test_data():
    assert library.fine(0) == 0
    return 18


@pytest.mark.usefixtures("shelf")
def test_only_asks_for_a_fixture():
    assert library.fine(19) == 380


def test_uses_the_fixture(test_data):
    assert library.fine(test_data) == 360


def assert_is_a_spare_helper(loan):
    assert loan.days == 14
