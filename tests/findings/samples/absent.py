"""Checks that are missing, or never run."""

import asyncio
import json
import os
import subprocess
import sys
import unittest
import warnings
from contextlib import nullcontext
from unittest.mock import Mock, create_autospec, patch

import numpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import library
from tests import support

THOROUGH = False
CASES = []


def test_lending(shelf):  # false-green: no-check
    loan = shelf.lend("emma")
    expected = 14


def test_placeholder():  # false-green: no-check
    pass


def test_placeholder_with_fixture(shelf):  # false-green: no-check
    """Lending lowers the count."""
    ...


def test_commented_out(shelf):  # false-green: no-check
    shelf.lend("emma")
    # assert shelf.count("emma") == 1


def test_only_the_fixture_checks(vetted_shelf):  # false-green: no-check
    vetted_shelf.lend("emma")


def test_result_is_logged(shelf):  # false-green: no-check
    shelf.lend("emma")
    if shelf.count("emma") != 1:
        print("wrong count")


def test_flag_is_set_and_forgotten(shelf):  # false-green: no-check
    shelf.lend("emma")
    right = shelf.count("emma") == 1


def test_exception_is_made_and_dropped(shelf):  # false-green: no-check
    shelf.lend("emma")
    if shelf.count("emma") != 1:
        AssertionError("wrong count")


def test_refusal_is_caught(shelf):  # false-green: no-check
    try:
        shelf.lend("ulysses")
    except library.Unavailable:
        pass


def test_mismatch_skips(shelf):  # false-green: no-check
    if library.fine(2) != 40:
        pytest.skip("fines changed")


def test_helper_is_off_by_default():  # false-green: no-check
    support.check_if_strict(library.fine(2), 40)


def test_helper_loops_over_nothing(shelf):  # false-green: no-check
    shelf.lend("emma")
    support.all_fined(shelf.late())


def test_helper_gets_no_fields(shelf):  # false-green: no-check
    support.compare_fields(shelf.lend("emma"))


@support.forgetful
def test_decorator_never_calls_it():  # false-green: assertion-never-ran
    assert library.fine(2) == 40


def test_closing_does_not_raise(shelf):
    shelf.close()


def test_second_close(shelf):
    shelf.close()
    shelf.close()  # must not raise


def test_closing_twice(shelf):  # weak: no-check
    shelf.close()
    shelf.close()


def test_unknown_title_is_ignored(shelf):  # weak: no-check
    shelf.discard("dune")


def test_discarding_a_missing_title(shelf):  # weak: no-check
    shelf.discard("dune")


def test_thirteen_digits():  # weak: no-check
    library.vet_isbn("9780141439587")


def test_export_is_json(shelf):  # weak: no-check
    json.loads(library.export(shelf))


def test_one_loan(shelf):  # weak: no-check
    shelf.lend("emma")
    [loan] = shelf.loans


def test_receipt_has_a_fine():  # weak: no-check
    library.receipt(1)["fine"]


def test_emma_is_listed(shelf):  # weak: no-check
    next(title for title in shelf.titles() if title == "emma")


def test_emma_has_a_place(shelf):  # weak: no-check
    list(shelf.titles()).index("emma")


def test_in_a_child():  # weak: no-check
    subprocess.run([sys.executable, "-S", "-c", "assert 2 * 20 == 40"], check=True)


def test_new_name_is_current():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        library.fine(1)


def test_refusal_sends_nothing():
    with support.refused():
        library.Shelf(support.ForbiddenMailer(), emma=0).lend("emma")


def test_counting_sends_nothing():
    library.Shelf(support.ForbiddenMailer(), emma=0).count("emma")


def test_stocktaking_keeps_the_mailer_idle():  # weak: no-check
    library.Shelf(support.BrokenMailer(), emma=0).count("emma")


def test_counting_keeps_the_mailer_idle():  # weak: no-check
    mailer = Mock(**{"send.side_effect": RuntimeError})
    library.Shelf(mailer, emma=0).count("emma")


def test_mailer_is_called_as_declared():  # weak: no-check
    library.Shelf(create_autospec(support.StrictMailer, instance=True), emma=1).lend("emma")


def test_fake_checks():
    library.Shelf(support.StrictMailer(), emma=1).lend("emma")


def test_side_effect_checks():
    def send(title):
        assert title == "emma"

    library.Shelf(Mock(send=Mock(side_effect=send)), emma=1).lend("emma")


def test_helper_raises_its_own_error():
    support.demand(library.fine(2) == 40)


def test_raises_its_own_error():
    if library.fine(2) != 40:
        raise ValueError("wrong fine")


def test_exits():  # weak: no-check
    if library.fine(2) != 40:
        sys.exit("wrong fine")


def test_fails_in_an_expression():
    library.fine(2) == 40 or pytest.fail("wrong fine")


def test_numpy_checks():
    numpy.testing.assert_allclose([library.fine(2)], [40])


def test_aliased_helper():
    same = unittest.TestCase().assertEqual
    same(library.fine(2), 40)


def test_fixture_hands_over_a_check(shelf, has_copies):
    shelf.lend("emma")
    has_copies("emma", 1)


def test_teardown_checks(left_open):
    with left_open.stocktaking():
        pass


def test_finalizer_checks(shelf, request):
    request.addfinalizer(lambda: support.has(shelf, "emma", 1))
    shelf.lend("emma")


def test_context_checks(shelf):
    with support.unchanged(shelf):
        shelf.count("emma")


def test_called_form_of_raises(shelf):
    pytest.raises(library.Unavailable, shelf.lend, "ulysses")


def test_match_statement(shelf):
    match shelf.lend("emma"):
        case library.Loan(days=14):
            pass
        case other:
            pytest.fail(f"got {other}")


def test_search_with_else(shelf):
    for title in shelf.titles():
        if title == "emma":
            break
    else:
        pytest.fail("not listed")


def test_return_from_handler(shelf):
    try:
        shelf.lend("ulysses")
    except library.Unavailable:
        return
    assert False


def test_loop_over_no_cases():  # false-green: assertion-never-ran
    for days, cents in CASES:
        assert library.fine(days) == cents


def test_spent_generator(shelf):  # false-green: assertion-never-ran
    titles = shelf.titles()
    assert len(list(titles)) == 2
    for title in titles:
        assert title.islower()


def test_zip_with_nothing(shelf):  # false-green: assertion-never-ran
    for loan, days in zip(shelf.late(), [1, 2]):
        assert loan.days == days


def test_while_with_nothing(shelf):  # false-green: assertion-never-ran
    late = shelf.late()
    while late:
        assert late.pop().fine == 20


def test_empty_range(shelf):  # false-green: assertion-never-ran
    for index in range(len(shelf.loans) - 1):
        assert shelf.loans[index].days <= shelf.loans[index + 1].days


def test_no_call_to_look_at(mailer):  # false-green: assertion-never-ran
    library.Shelf(mailer, emma=1).lend("emma")
    for call in mailer.post.call_args_list:
        assert call.args == ("emma",)


def test_no_record_to_look_at(shelf, caplog):  # false-green: assertion-never-ran
    shelf.lend("emma")
    for record in caplog.records:
        assert record.message == "lent emma"


def test_no_error_is_logged(shelf, caplog):
    shelf.lend("emma")
    for record in caplog.records:
        assert record.levelname != "ERROR"


def test_every_item_is_skipped(shelf):  # false-green: assertion-never-ran
    for title in shelf.titles():
        if not title.isupper():
            continue
        assert shelf.count(title) == 2


def test_loop_is_left_first(shelf):  # false-green: assertion-never-ran
    for title in shelf.titles():
        if title:
            break
        assert shelf.count(title) == 2


def test_helper_in_an_empty_loop(shelf):  # false-green: assertion-never-ran
    for loan in shelf.late():
        support.has(shelf, loan.title, 1)


def test_switch_is_off():  # false-green: assertion-never-ran
    cents = library.fine(2)
    if THOROUGH:
        assert cents == 40


def test_variable_is_unset():  # false-green: assertion-never-ran
    cents = library.fine(2)
    if os.environ.get("LIBRARY_THOROUGH"):
        assert cents == 40


def test_other_platform():
    cents = library.fine(2)
    assert cents == 40
    if sys.platform == "plan9":
        assert cents > 0


def test_only_on_another_platform():  # false-green: assertion-never-ran
    if sys.platform == "plan9":
        assert library.fine(2) == 40


def test_wrong_type_guard(shelf):  # false-green: assertion-never-ran
    loan = shelf.lend("emma")
    if isinstance(loan, dict):
        assert loan["days"] == 14


def test_second_check_is_guarded(shelf):  # false-green: assertion-never-ran
    loan = shelf.lend("emma")
    assert loan.title == "emma"
    if loan.is_late():
        assert loan.fine == 20


def test_no_case_matches(shelf):  # false-green: assertion-never-ran
    match shelf.lend("emma"):
        case {"days": days}:
            assert days == 14


def test_return_left_behind(shelf):  # false-green: assertion-never-ran
    shelf.lend("emma")
    return
    assert shelf.count("emma") == 1


def test_error_returns_early(shelf):  # false-green: assertion-never-ran
    try:
        loan = shelf.lend("ulysses")
    except library.Unavailable:
        return
    assert loan.days == 14


def test_error_skips_the_check(shelf):  # false-green: assertion-never-ran
    try:
        loan = shelf.lend("ulysses")
        assert loan.days == 14
    except library.Unavailable:
        pass


def test_else_is_not_reached(shelf):  # false-green: assertion-never-ran
    try:
        loan = shelf.lend("ulysses")
    except library.Unavailable:
        print("out")
    else:
        assert loan.days == 14


def test_nothing_is_raised(shelf):  # false-green: assertion-never-ran
    try:
        shelf.lend("emma")
    except library.Unavailable as error:
        assert error.title == "emma"


def test_exception_is_optional(shelf):  # false-green: optional-exception
    try:
        shelf.lend("ulysses")
    except library.Unavailable as error:
        assert error.title == "ulysses"


def test_check_after_the_raise(shelf):  # false-green: assertion-never-ran
    with pytest.raises(library.Unavailable):
        shelf.lend("ulysses")
        support.has(shelf, "ulysses", 0)


def test_two_calls_in_one_block():  # false-green: assertion-never-ran
    with pytest.raises(ValueError):
        library.vet_isbn("1")
        library.vet_isbn("")


def test_loop_in_one_block():  # false-green: assertion-never-ran
    with pytest.raises(ValueError):
        for isbn in ["1", "9780141439587", ""]:
            library.vet_isbn(isbn)


def test_loop_until_it_runs_out(shelf):
    with pytest.raises(library.Unavailable):
        for _ in range(3):
            shelf.lend("emma")


def test_assertion_as_the_failing_call(shelf):
    with pytest.raises(library.Unavailable):
        assert shelf.lend("ulysses")


def test_listener_is_never_added(shelf):  # false-green: assertion-never-ran
    def listener(title):
        assert title == "emma"

    shelf.lend("emma")


def test_lambda_is_never_called(shelf):  # false-green: no-check
    shelf.listeners.append(lambda title: support.has(shelf, title, 1))
    shelf.count("emma")


def test_inner_coroutine_is_never_run():  # false-green: never-evaluated
    async def scenario():
        assert await library.lookup("emma") == 4

    scenario()


def test_inner_coroutine_is_run():
    async def scenario():
        assert await library.lookup("emma") == 4

    asyncio.run(scenario())


def test_checks_in_a_lazy_map(shelf):  # false-green: no-check
    map(lambda title: support.has(shelf, title, 2), shelf.titles())


def test_checks_in_a_generator(shelf):  # false-green: no-check
    (support.has(shelf, title, 2) for title in shelf.titles())


def test_listener_must_stay_idle(shelf):
    def listener(title):
        assert False, title

    shelf.listeners.append(listener)
    shelf.count("emma")


@pytest.mark.parametrize("days", [0, 3])
def test_each_side_has_a_case(days):
    if days:
        assert library.fine(days) == 60
    else:
        assert library.fine(days) == 0


@pytest.mark.parametrize(("title", "outcome"), [("emma", nullcontext()), ("ulysses", pytest.raises(library.Unavailable))])
def test_outcome_as_a_parameter(shelf, title, outcome):
    with outcome:
        assert shelf.lend(title).title == title


@pytest.mark.parametrize("days", [1, pytest.param(-1, marks=pytest.mark.skip)])
def test_skipped_case_may_reach_it(days):
    if days < 0:
        assert library.fine(days) == 0


@pytest.mark.parametrize("days", [[], [1, 2]])
def test_one_case_has_items(days):
    for day in days:
        assert library.fine(day) == day * 20


def test_offenders_are_searched_for(shelf):
    for title in shelf.titles():
        if shelf.count(title) < 0:
            pytest.fail(title)


def test_emptiness_is_checked_first(shelf):  # false-green: assertion-never-ran
    late = shelf.late()
    assert late == []
    for loan in late:
        assert loan.fine > 0


def test_polls(shelf):
    while shelf.count("emma"):
        shelf.lend("emma")
    assert len(shelf.loans) == 2


@settings(max_examples=10, derandomize=True, database=None, deadline=None)
@given(st.integers(0, 9))
def test_examples_all_return(days):  # false-green: assertion-never-ran
    if days < 10:
        return
    assert library.fine(days) >= 200


@settings(max_examples=10, derandomize=True, database=None, deadline=None)
@given(st.lists(st.integers(0, 9)))
def test_some_examples_have_items(days):
    assert all(library.fine(day) == day * 20 for day in days)


async def test_no_item_is_awaited():  # false-green: assertion-never-ran
    async for title in library.catalogue():
        assert title == "emma"


class TestInUnittest(unittest.TestCase):
    def setUp(self):
        self.shelf = library.Shelf(emma=1, ulysses=0)

    def test_subtests_over_nothing(self):  # false-green: assertion-never-ran
        for loan in self.shelf.late():
            with self.subTest(loan):
                self.assertEqual(loan.fine, 20)

    def test_subtests(self):
        for days in (1, 2):
            with self.subTest(days):
                self.assertEqual(library.fine(days), days * 20)

    def test_check_after_the_raise(self):  # false-green: assertion-never-ran
        with self.assertRaises(library.Unavailable) as caught:
            self.shelf.lend("ulysses")
            self.assertEqual(caught.exception.title, "ulysses")

    def test_cleanup_checks(self):
        self.addCleanup(lambda: self.assertEqual(self.shelf.count("emma"), 0))
        self.shelf.lend("emma")

    def test_cleanup_is_a_check(self):
        mailer = self.shelf.mailer = Mock()
        self.addCleanup(mailer.send.assert_called_once_with, "emma")
        self.shelf.lend("emma")

    def test_logs(self):
        with self.assertLogs("library"):
            self.shelf.quietly(None)

    def test_attribute_guard(self):  # false-green: assertion-never-ran
        if self.shelf.loans:
            self.assertEqual(self.shelf.loans[0].days, 14)

    async def test_async_in_a_plain_case(self):  # false-green: assertion-never-ran
        self.assertEqual(await library.lookup("emma"), 4)
