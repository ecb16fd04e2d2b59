"""Checks that run and cannot fail, and statements that only look like checks."""

import copy
import math
import re
import unittest
from unittest import mock
from unittest.mock import ANY, AsyncMock, MagicMock, Mock, patch

import pytest

import library
from tests import support


def test_message_alone(shelf):  # false-green: always-true
    shelf.lend("emma")
    assert f"{shelf.count('emma')} == 1"


def test_quoted_condition(shelf):  # false-green: always-true
    assert "shelf.count('emma') == 2"


def test_list_of_verdicts(shelf):  # false-green: always-true
    assert [shelf.count(title) == 2 for title in shelf.titles()]


def test_list_of_matches(shelf):
    assert [title for title in shelf.titles() if title == "emma"]


def test_tuple_in_a_variable():  # false-green: always-true
    verdict = (library.fine(2) == 40, "wrong fine")
    assert verdict


def test_trailing_comma():  # false-green: always-true
    right = library.fine(2) == 40,
    assert right


def test_alternative_text(shelf):  # false-green: always-true
    assert shelf.state == "closed" or "open"


def test_alternative_before_in(shelf):  # false-green: always-true
    assert "emma" or "dune" in shelf.copies


def test_alternative_list():  # false-green: always-true
    assert library.fine(2) == 40 or [40]


def test_differs_from_one_of_two(shelf):  # false-green: always-true
    assert shelf.state != "closed" or shelf.state != "counting"


def test_above_or_below():  # false-green: always-true
    cents = library.fine(2)
    assert cents > 0 or cents <= 0


def test_real_alternatives(shelf):
    assert shelf.state == "open" or shelf.state == "counting"


def test_conditional_expression(shelf):  # false-green: always-true
    assert shelf.count("emma") == 7 if shelf.loans else True


def test_conditional_expression_that_checks(shelf):
    assert shelf.count("emma") == 2 if shelf.copies else True


def test_size_above_minus_one(shelf):  # false-green: always-true
    assert len(shelf.loans) > -1


def test_size_is_not_none(shelf):  # false-green: always-true
    assert len(shelf.loans) is not None


def test_verdict_is_not_none():  # false-green: always-true
    assert (library.fine(2) == 40) is not None


def test_text_is_not_none(shelf):  # false-green: always-true
    assert str(shelf.lend("emma")) is not None


def test_type_as_a_verdict(shelf):  # false-green: always-true
    assert type(shelf.count("emma") == 2)


def test_empty_text_is_in_any(shelf):  # false-green: always-true
    assert "" in library.export(shelf)


def test_pattern_matches_any(shelf):  # false-green: always-true
    assert re.match(".*", library.export(shelf))


def test_equal_to_anything():  # false-green: always-true
    assert library.fine(2) == ANY


def test_partly_anything():
    assert library.receipt(2) == {"fine": 40, "lines": ANY}


def test_verdict_is_a_boolean(shelf):  # false-green: always-true
    assert bool(shelf.loans) in (True, False)


def test_approx_alone():  # false-green: always-true
    assert library.fine(2), pytest.approx(40)


def test_comma_for_equals():  # false-green: always-true
    assert library.fine(2), 40


def test_fine_is_not_negative():
    assert library.fine(-2) >= 0


def test_uncalled_method(shelf):  # false-green: always-true
    assert shelf.lend("emma", -1).overdue


def test_uncalled_method_in_a_variable(shelf):  # false-green: always-true
    late = shelf.lend("emma", -1).is_late
    assert late


def test_uncalled_method_beside_a_check(shelf):  # false-green: always-true
    loan = shelf.lend("emma", -1)
    assert loan.title == "emma" and loan.is_late


def test_uncalled_method_differs(shelf):  # false-green: always-true
    assert shelf.state.upper != "CLOSED"


def test_property_is_checked(shelf):  # weak: truthiness-only
    assert shelf.lend("emma", -1).fine


def test_generator_is_true(shelf):  # false-green: always-true
    assert shelf.titles()


def test_filter_is_true(shelf):  # false-green: always-true
    found = filter(str.islower, shelf.titles())
    assert found


def test_generator_in_a_variable(shelf):  # false-green: always-true
    verdicts = (shelf.count(title) == 2 for title in shelf.titles())
    assert verdicts


def test_all_of_nothing(shelf):  # false-green: always-true
    assert all([loan.fine == 20 for loan in shelf.late()])


def test_all_of_an_empty_map(shelf):  # false-green: always-true
    assert all(map(library.Loan.is_late, shelf.late()))


def test_all_of_an_empty_list(shelf):  # false-green: always-true
    verdicts = [loan.fine == 20 for loan in shelf.late()]
    assert all(verdicts)


def test_all_of_something(shelf):
    verdicts = [title.islower() for title in shelf.titles()]
    assert all(verdicts)


def test_none_is_late(shelf):
    assert not any(loan.fine for loan in shelf.late())


def test_any_is_true(shelf):
    assert any(title == "emma" for title in shelf.titles())


def test_marker_of_the_right_path(shelf):
    try:
        shelf.lend("ulysses")
        assert False
    except library.Unavailable:
        assert True


def test_flag_set_by_a_listener(shelf):
    called = False

    def listener(title):
        nonlocal called
        called = True

    shelf.listeners.append(listener)
    shelf.lend("emma")
    assert called


def test_list_filled_by_the_product(shelf):
    seen = []
    shelf.listeners.append(seen.append)
    shelf.lend("emma")
    assert seen == ["emma"]


def test_only_its_own_data(shelf):  # false-green: always-true
    expected = {"emma": 1}
    shelf.lend("emma")
    assert expected["emma"] == 1


def test_data_handed_to_the_product():
    copies = {"emma": 1}
    shelf = library.Shelf()
    shelf.copies = copies
    shelf.lend("emma")
    assert copies["emma"] == 0


def test_result_is_overwritten():  # false-green: always-true
    expected = 40
    cents = library.fine(2)
    cents = expected
    assert cents == expected


def test_expected_on_both_sides():  # false-green: self-comparison
    cents, expected = library.fine(2), 40
    assert expected == expected


def test_alias_on_both_sides():  # false-green: self-comparison
    cents = library.fine(2)
    expected = cents
    assert cents == pytest.approx(expected)


def test_float_on_both_sides():  # false-green: self-comparison
    euros = library.fine(2) / 100
    assert euros == euros


def test_result_is_not_nan():
    euros = library.fine(3) / 100
    assert euros == euros


def test_close_on_both_sides():  # false-green: self-comparison
    cents = library.fine(2)
    assert math.isclose(cents, cents)


def test_sorted_on_both_sides(shelf):  # false-green: self-comparison
    titles = list(shelf.titles())
    assert sorted(titles) == sorted(titles)


def test_is_sorted(shelf):
    titles = list(shelf.titles())
    assert titles == sorted(titles)


def test_helper_gets_one_value_for_both(shelf):  # false-green: self-comparison
    cents = library.fine(2)
    support.check_if_strict(cents, cents, strict=True)


def test_saved_container(shelf):  # false-green: self-comparison
    before = shelf.stock()
    shelf.count("emma")
    after = shelf.stock()
    assert after == before


def test_input_is_aliased():  # false-green: self-comparison
    shelf = library.Shelf(emma=1)
    original = shelf.copies
    saved = original
    library.export(shelf)
    assert original == saved


def test_saved_copy(shelf):
    before = copy.copy(shelf.copies)
    shelf.count("emma")
    assert shelf.copies == before


def test_saved_number(shelf):
    before = shelf.count("emma")
    shelf.discard("dune")
    assert shelf.count("emma") == before


def test_same_object_is_handed_out(shelf):
    assert shelf.stock() is shelf.copies


def test_equal_values():
    assert library.Loan("emma") == library.Loan("emma")


def test_own_equality():
    loan = library.Loan("emma")
    assert loan == loan


def test_expected_from_the_subject():  # false-green: self-comparison
    expected = library.fine(2)
    assert library.fine(2) == expected


def test_method_on_both_sides(shelf):  # weak: same-subject
    assert shelf.count("emma") == shelf.count("emma")


def test_fine_is_deterministic():
    assert library.fine(3) == library.fine(3)


def test_comparison_with_a_message():  # false-green: never-evaluated
    library.fine(2) == 40, "wrong fine"


def test_membership_is_dropped(shelf):  # false-green: never-evaluated
    assert shelf.state == "open"
    "emma" in shelf.copies


def test_comparison_in_a_block(shelf):  # false-green: never-evaluated
    with shelf.stocktaking():
        shelf.state == "counting"
    assert shelf.state == "open"


def test_comparisons_in_a_list(shelf):  # false-green: never-evaluated
    assert shelf.state == "open"
    [shelf.count(title) == 2 for title in shelf.titles()]


def test_comparison_is_returned():  # false-green: never-evaluated
    return library.fine(2) == 40


def test_predicate_is_dropped(shelf):  # false-green: never-evaluated
    support.matches(shelf, "emma", 2)


def test_helper_forgets_to_assert(shelf):  # false-green: never-evaluated
    support.assert_stock(shelf, "emma", 2)


def test_helper_is_only_named(shelf):  # false-green: no-check
    shelf.lend("emma")
    support.has


def test_raises_is_not_entered(shelf):  # false-green: never-evaluated
    pytest.raises(library.Unavailable, match="out")
    shelf.lend("emma")


def test_comparison_that_warns():
    with pytest.warns(DeprecationWarning):
        library.old_fine(1) == 20


async def test_helper_is_not_awaited():  # false-green: never-evaluated
    support.finds("emma", 4)


async def test_coroutine_is_not_none():  # false-green: never-evaluated
    found = library.lookup("emma")
    assert found is not None


async def test_coroutine_differs():  # false-green: never-evaluated
    assert library.lookup("emma") != 0


async def test_await_check_is_misspelt():  # false-green: never-evaluated
    send = AsyncMock()
    await library.retry(send)
    assert send.awaited_once()


def test_mock_question_is_invented(mailer):  # false-green: never-evaluated
    library.Shelf(mailer, emma=1).lend("emma")
    assert mailer.send.was_called


def test_mock_check_is_invented(mailer):  # false-green: never-evaluated
    library.Shelf(mailer, emma=1).lend("emma")
    mailer.send.toHaveBeenCalledWith("emma")


def test_mock_verify_is_invented(mailer):  # false-green: never-evaluated
    shelf = library.Shelf(mailer, emma=1)
    assert shelf.lend("emma").days == 14
    mailer.send.verify_call("emma")


def test_mock_count_is_assigned(mailer):  # false-green: never-evaluated
    shelf = library.Shelf(mailer, emma=1)
    assert shelf.lend("emma").days == 14
    mailer.send.call_count = 1


def test_mock_count_is_reset(mailer):
    shelf = library.Shelf(mailer, emma=2)
    shelf.lend("emma")
    mailer.send.call_count = 0
    shelf.lend("emma")
    assert mailer.send.call_count >= 1


def test_mock_attribute_is_true(mailer):  # false-green: always-true
    library.Shelf(mailer, emma=1).lend("emma")
    assert mailer.send


def test_mock_was_called(mailer):
    library.Shelf(mailer, emma=1).lend("emma")
    assert mailer.send.called


def test_mock_is_handed_back(mailer):  # weak: existence-only
    assert library.Shelf(mailer).postman() is not None


def test_mock_is_kept(mailer):
    assert library.Shelf(mailer).mailer


def test_mock_from_a_fixture(mailer):  # false-green: mock-echo
    assert mailer.send("emma") == "sent"


def test_mock_against_its_own_setting(mailer):  # false-green: mock-echo
    assert mailer.send("emma") == mailer.send.return_value


def test_mock_against_a_variable():  # false-green: mock-echo
    loan = library.Loan("emma")
    shelf = Mock()
    shelf.lend.return_value = loan
    assert shelf.lend("emma") == loan


def test_mock_result_is_looked_into():  # false-green: mock-echo
    shelf = MagicMock()
    shelf.late.return_value = [1, 2]
    late = shelf.late()
    assert len(late) == 2
    assert late[0] == 1


def test_mock_attribute():  # false-green: mock-echo
    loan = Mock(days=14)
    assert loan.days == 14


def test_mock_is_called_by_the_test(mailer):  # false-green: mock-echo
    library.Shelf(mailer, emma=1)
    mailer.send("emma")
    mailer.send.assert_called_once_with("emma")


def test_mock_count_is_the_tests_own(mailer):  # false-green: mock-echo
    mailer.send("emma")
    assert mailer.send.call_count == 1


def test_mock_raises():  # false-green: wrong-exception
    shelf = Mock(**{"lend.side_effect": library.Unavailable("emma")})
    with pytest.raises(library.Unavailable):
        shelf.lend("emma")


async def test_async_mock():  # false-green: mock-echo
    lookup = AsyncMock(return_value=4)
    assert await lookup("emma") == 4


def test_mock_value_passes_through():
    action = Mock(return_value=7)
    assert library.retry(action) == action.return_value


def test_mock_error_passes_through():
    with pytest.raises(KeyError):
        library.retry(Mock(side_effect=KeyError))


def test_mock_is_changed_by_the_product():
    shelf = Mock(state="open")
    library.Shelf.close(shelf)
    assert shelf.state == "closed"


def test_spy():
    spy = Mock(wraps=library.fine)
    assert spy(2) == 40


def test_spy_on_an_object(shelf):
    spy = Mock(wraps=shelf)
    assert spy.count("emma") == 2


def test_spy_by_side_effect():
    with patch("library.fine", side_effect=library.fine):
        assert library.fine(2) == 40


def test_method_is_patched(shelf):  # false-green: subject-patched
    with patch.object(library.Shelf, "count", return_value=5):
        assert shelf.count("emma") == 5


@patch("library.fine", return_value=60)
def test_function_is_patched(fine):  # false-green: subject-patched
    cents = library.fine(3)
    assert cents == 60


@patch("library.Shelf")
def test_class_is_patched(made):  # false-green: mock-echo
    made.return_value.count.return_value = 2
    shelf = library.Shelf(emma=2)
    assert shelf.count("emma") == 2


def test_method_is_assigned(shelf):  # false-green: subject-patched
    shelf.count = lambda title: 5
    assert shelf.count("emma") == 5


def test_patched_by_a_fixture(free_fines):  # false-green: subject-patched
    assert library.fine(-3) == 0


def test_patched_with_a_function(monkeypatch):  # false-green: subject-patched
    def fake(days):
        return days * 20

    monkeypatch.setattr("library.fine", fake)
    assert library.fine(3) == 60


def test_fake_shows_what_the_product_did(shelf, monkeypatch):
    seen = []
    monkeypatch.setattr(shelf, "late", lambda: seen)
    shelf.listeners.append(seen.append)
    shelf.lend("emma")
    assert shelf.late() == ["emma"]


def test_bound_method_is_replaced(shelf):
    before = shelf.count
    shelf.count = shelf.lend
    assert before != shelf.count


def test_object_on_both_sides(shelf):  # false-green: self-comparison
    loan = shelf.lend("emma")
    assert loan == loan


def test_works_with_autospec():
    shelf = mock.create_autospec(library.Shelf, instance=True)
    shelf.count.return_value = 2
    assert shelf.count(title="emma") == 2


def test_collaborator_is_patched(free_fines):
    assert library.receipt(3)["fine"] == 0


def test_misspelt_method(shelf):  # false-green: wrong-exception
    with pytest.raises(Exception):
        shelf.lned("ulysses")


def test_misspelt_name(shelf):  # false-green: wrong-exception
    with pytest.raises(Exception):
        shlef.lend("ulysses")


def test_short_isbn_is_refused():  # false-green: wrong-exception
    with pytest.raises((TypeError, ValueError)):
        library.vet_isbn()


def test_text_is_refused():  # false-green: wrong-exception
    with pytest.raises(TypeError):
        library.fine(dayz="two")


def test_days_are_required():
    with pytest.raises(TypeError):
        library.fine()


def test_argument_fails_first():  # false-green: wrong-exception
    with pytest.raises(ValueError):
        library.vet_isbn(str(int("97-8")))


def test_set_up_fails_first(shelf):  # false-green: assertion-never-ran
    with pytest.raises(KeyError):
        title = {"first": "dune"}["frist"]
        shelf.lend(title)


def test_called_form_with_a_wrong_call(shelf):  # false-green: wrong-exception
    pytest.raises(Exception, shelf.lend, "ulysses", weeks=2)


def test_raises_by_itself(shelf):  # false-green: wrong-exception
    with pytest.raises(ValueError):
        shelf.lend("emma")
        raise ValueError


def test_error_passes_through_the_block(shelf):
    with pytest.raises(ValueError), shelf.stocktaking():
        shelf.count("emma")
        raise ValueError
    assert shelf.state == "open"


def test_result_lacks_a_key():
    with pytest.raises(KeyError):
        library.receipt(1)["total"]


def test_loan_has_no_owner():
    with pytest.raises(AttributeError):
        library.Loan("emma").owner


def test_property_is_read_only():
    with pytest.raises(AttributeError):
        library.Loan("emma").fine = 1


def test_loans_have_no_order():
    with pytest.raises(TypeError):
        library.Loan("a") < library.Loan("b")


def test_listener_error_passes_through(shelf):
    def listener(title):
        raise RuntimeError

    shelf.listeners.append(listener)
    with pytest.raises(RuntimeError):
        shelf.lend("emma")


class TestInUnittest(unittest.TestCase):
    def setUp(self):
        self.shelf = Mock()
        self.shelf.count.return_value = 2

    def test_expected_text_as_message(self):  # false-green: always-true
        self.assertTrue(library.Shelf().state, "open")

    def test_message(self):  # weak: truthiness-only
        self.assertTrue(library.Shelf().state, "has no state")

    def test_method_is_named(self):  # false-green: never-evaluated
        library.fine(2)
        self.assertEqual

    def test_result_on_both_sides(self):  # false-green: self-comparison
        cents = library.fine(2)
        self.assertEqual(cents, cents)

    def test_bound(self):  # false-green: always-true
        self.assertGreaterEqual(len(library.receipt(1)), 0)

    def test_verdict_exists(self):  # false-green: always-true
        self.assertIsNotNone(library.fine(2) == 40)

    def test_mock_from_set_up(self):  # false-green: mock-echo
        self.assertEqual(self.shelf.count("emma"), 2)

    def test_raises_is_not_entered(self):  # false-green: never-evaluated
        self.assertRaises(ValueError)
        library.vet_isbn("9780141439587")

    def test_called_form_with_a_wrong_call(self):  # false-green: wrong-exception
        self.assertRaises(Exception, library.vet_isbn, isbm="1")

    def test_called_form_calls_too_early(self):  # false-green: wrong-exception
        self.assertRaises(TypeError, library.fine(2))

    def test_called_form(self):
        self.assertRaises(ValueError, library.vet_isbn, "1")
