"""Sound tests that resemble false greens, and some false greens that resemble sound tests."""

import asyncio
import contextlib
import logging
import multiprocessing.dummy
import os
import threading
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from unittest.mock import AsyncMock, MagicMock, Mock, call, patch

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

import library
from library import fine
from tests import support

quick = settings(max_examples=10, derandomize=True, database=None, deadline=None)
expect_fine = lambda days, cents: support.demand(fine(days) == cents)
SEEN = []


class Expect:
    def __init__(self, value):
        self.value = value

    def __eq__(self, other):
        assert self.value == other
        return True


@dataclass
class Ledger:
    limit: int

    def __enter__(self):
        return self

    def __exit__(self, *details):
        if self.limit < 0:
            raise AssertionError("overdrawn")


def fail_on_call(*arguments):
    pytest.fail("called")


def settled(shelf):
    if shelf.state != "closed":
        raise RuntimeError("still open")
    return shelf


def matches_or_raises(value, expected):
    assert value == expected
    return value == expected


def each(values, check):
    for value in values:
        check(value)


@pytest.fixture
def counted(shelf):
    before = shelf.count("emma")
    yield shelf
    if shelf.count("emma") != before - 1:
        pytest.fail("no copy went out")


@pytest.fixture
def lent(shelf):
    loan = shelf.lend("emma")
    assert loan.days == 14
    return loan


@pytest.fixture
def strict():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        yield


@pytest.fixture
def offline(monkeypatch):
    monkeypatch.setattr(library, "retry", fail_on_call)


def test_operator_checks():
    Expect(fine(2)) == 40


def test_lambda_helper():
    expect_fine(2, 40)


def test_exit_checks():
    with Ledger(fine(2)):
        pass


def test_helper_returns_or_raises(shelf):
    shelf.close()
    settled(shelf)


def test_helper_checks_and_returns():
    matches_or_raises(fine(2), 40)


def test_check_is_handed_over(shelf):
    def is_lower(title):
        assert title.islower()

    each(shelf.titles(), is_lower)


def test_teardown_fails(counted):
    counted.lend("emma")


def test_fixture_acts_and_checks(lent):
    pass


def test_fixture_turns_warnings_into_errors(strict):
    cents = fine(2)


def test_fixture_forbids_a_call(offline):
    cents = fine(2)


def test_patched_to_raise():  # weak: no-check
    with patch("library.retry", side_effect=RuntimeError):
        cents = fine(2)


def test_walrus():
    assert (cents := fine(2)) == 40


def test_chain():
    assert 0 < fine(2) <= 40


def test_tuples_are_compared():
    assert (fine(1), fine(2)) == (20, 40)


def test_bracketed_condition():
    assert (
        fine(2) == 40
    ), "wrong"


def test_number_as_message():
    cents = fine(2)
    assert cents == 40, cents


def test_code_as_message(shelf):
    assert shelf.lend("emma", -1).is_late(), 404


def test_value_as_message(shelf):
    loan = shelf.lend("emma", -1)
    assert loan.is_late(), loan.days


def test_default_before_comparison(shelf):
    assert (shelf.mailer or "none") == "none"


def test_implication(shelf):
    loan = shelf.lend("emma", -1)
    assert not loan.is_late() or loan.fine == 20


def test_one_of_two(shelf):
    assert shelf.state in ("open", "counting")


def test_size_has_a_floor(shelf):
    assert len(list(shelf.titles())) >= 2


def test_counter_starts_as_a_constant(shelf):
    total = 0
    for title in shelf.titles():
        total += shelf.count(title)
    assert total == 2


def test_flag_is_set_in_a_handler(shelf):
    refused = False
    try:
        shelf.lend("ulysses")
    except library.Unavailable:
        refused = True
    assert refused


def test_variable_is_used_twice(shelf):
    count = shelf.count("emma")
    before = count
    shelf.lend("emma")
    count = shelf.count("emma")
    assert count == before - 1


def test_rebound_after_saving(shelf):
    state = shelf.state
    before = state
    with shelf.stocktaking():
        pass
    state = shelf.state
    assert state == before


def test_box_is_filled(shelf):
    box = {"title": None}

    def listener(title):
        box["title"] = title

    shelf.listeners.append(listener)
    shelf.lend("emma")
    assert box["title"] == "emma"


def test_input_is_left_alone():
    shelf = library.Shelf(emma=1)
    copies = {"emma": 1}
    shelf.copies = copies
    library.export(shelf)
    assert copies == {"emma": 1}


def test_module_list_is_filled(shelf):
    shelf.listeners.append(SEEN.append)
    shelf.lend("emma")
    for title in SEEN:
        assert title == "emma"


def test_order_of_arguments_is_free():
    assert fine(1) + fine(2) == fine(2) + fine(1)


def test_two_roads():
    assert fine(-1) == fine(0)


def test_lending_yields_the_stored_loan(shelf):
    loan = shelf.lend("emma")
    assert shelf.loans[0] == loan


def test_copy_is_unchanged(shelf):
    before = shelf.snapshot()
    shelf.count("emma")
    assert shelf.snapshot() == before


def test_restored_state(shelf):
    before = shelf.state
    with shelf.stocktaking():
        pass
    assert shelf.state == before


def test_dataclass_is_replaced():
    loan = library.Loan("emma")
    assert replace(loan, days=14) == loan


def test_listener_is_stored(shelf):
    shelf.listeners.append(shelf.count)
    assert shelf.listeners == [shelf.count]


def test_method_exists(shelf):  # weak: existence-only
    assert callable(shelf.count)


def test_first_of_generator(shelf):
    assert next(shelf.titles()) == "emma"


def test_all_after_a_size_check(shelf):
    assert len(shelf.copies) == 2
    assert all(count >= 0 for count in shelf.copies.values())


def test_list_is_empty(shelf):
    assert not [loan for loan in shelf.late()]


def test_none_late_and_all_fined(shelf):  # false-green: always-true
    assert shelf.state == "open"
    assert all(loan.fine > 0 for loan in shelf.late())


def test_nothing_is_left_over(shelf):
    for loan in shelf.late():
        raise AssertionError(loan)


def test_no_call_is_made(mailer):
    library.Shelf(mailer, emma=1).count("emma")
    mailer.send.assert_not_called()


def test_calls_are_listed(mailer):
    library.Shelf(mailer, emma=1).lend("emma")
    assert mailer.mock_calls == [call.send("emma")]


def test_argument_is_read_back(mailer):
    library.Shelf(mailer, emma=1).lend("emma")
    (title,) = mailer.send.call_args.args
    assert title == "emma"


def test_mock_is_primed_by_the_test(mailer):
    mailer.send("warm-up")
    library.Shelf(mailer, emma=1).lend("emma")
    assert mailer.send.call_count == 2


def test_product_does_not_call_again(mailer):
    mailer.send("warm-up")
    library.Shelf(mailer, emma=1).count("emma")
    assert mailer.send.call_count == 1


def test_mock_result_is_the_input():
    source = Mock(return_value=2)
    assert fine(source()) == 40


def test_mock_supplies_the_expectation():
    source = Mock(return_value=7)
    assert library.retry(source) == source()


def test_returned_object_is_changed_by_the_product():
    factory = Mock()
    library.Shelf.close(factory.return_value)
    assert factory().state == "closed"


def test_mock_handed_back_by_the_product(mailer):
    postman = library.Shelf(mailer).postman()
    assert postman.send("emma") == "sent"


def test_patch_of_a_namesake(shelf):
    other = library.Shelf()
    with patch.object(other, "count", return_value=9):
        assert shelf.count("emma") == 2


def test_patch_has_ended():
    with patch("library.fine", return_value=0):
        pass
    assert library.fine(2) == 40


def test_imported_name_escapes_the_patch():
    with patch("library.fine", return_value=0):
        assert fine(2) == 40


def test_patch_is_checked_then_used():
    with patch("library.fine", return_value=7):
        assert library.fine(1) == 7
        assert library.receipt(1)["fine"] == 7


def test_patch_is_used_then_checked():
    with patch("library.fine", return_value=7) as fake:
        assert library.receipt(1)["fine"] == 7
    fake.assert_called_once_with(1)


def test_patch_and_a_spare_echo():
    with patch("library.fine", return_value=7) as fake:
        assert library.receipt(1)["fine"] == fake.return_value


def test_set_up_inside_raises(shelf):
    with pytest.raises(library.Unavailable):
        shelf.lend("emma")
        shelf.lend("emma")
        shelf.lend("emma")


def test_unreachable_marker_inside_raises(shelf):
    with pytest.raises(library.Unavailable):
        shelf.lend("ulysses")
        pytest.fail("lent")


def test_check_before_the_failing_call(shelf):
    with pytest.raises(library.Unavailable):
        assert shelf.count("ulysses") == 0
        shelf.lend("ulysses")


def test_any_exception_is_looked_at(shelf):
    with pytest.raises(Exception) as caught:
        shelf.lend("ulysses")
    assert caught.value.title == "ulysses"


def test_unknown_title(shelf):
    with pytest.raises(KeyError):
        shelf.lend("dune")


def test_discarded_title_is_gone(shelf):
    shelf.discard("emma")
    with pytest.raises(KeyError):
        shelf.copies["emma"]


def test_titles_run_out():
    with pytest.raises(StopIteration):
        next(library.Shelf().titles())


def test_text_as_days():
    with pytest.raises(TypeError):
        fine("two")


def test_handler_and_fall_through(shelf):
    try:
        shelf.lend("ulysses")
    except library.Unavailable as error:
        assert error.title == "ulysses"
        return
    pytest.fail("lent")


def test_handler_and_own_raise(shelf):
    try:
        shelf.lend("ulysses")
    except library.Unavailable as error:
        assert error.title == "ulysses"
    else:
        raise RuntimeError("lent")


def test_handler_and_a_later_check(shelf):
    try:
        shelf.lend("ulysses")
    except library.Unavailable as error:
        assert error.title == "ulysses"
    assert shelf.loans == []


def test_error_must_stay_away(shelf):
    try:
        shelf.lend("emma")
    except library.Unavailable:
        pytest.fail("refused")


def test_check_in_else():
    try:
        cents = fine(2)
    except Exception:
        cents = None
    assert cents == 40


def test_check_in_finally(shelf):
    try:
        with contextlib.suppress(Exception):
            shelf.lend("ulysses")
    finally:
        assert shelf.loans == []


def test_failures_are_grouped():
    errors = []
    for days in (1, 2):
        try:
            assert fine(days) == days * 20
        except AssertionError as error:
            errors.append(error)
    if errors:
        raise ExceptionGroup("fines", errors)


def test_failure_gets_a_note():
    try:
        assert fine(2) == 40
    except AssertionError as error:
        error.add_note("two days")
        raise error


def test_last_failure_is_kept():
    failure = None
    for _ in range(2):
        try:
            assert fine(2) == 40
            return
        except AssertionError as error:
            failure = error
    raise failure


def test_successes_are_counted():
    right = 0
    for days in (1, 2):
        with contextlib.suppress(AssertionError):
            assert fine(days) == days * 20
            right += 1
    assert right == 2


def test_first_handler_lets_failures_through():
    try:
        assert fine(2) == 40
    except AssertionError:
        raise
    except Exception:
        print("other")


def test_guard_that_skips(shelf):
    if shelf.state != "open":
        pytest.skip("closed")
    assert shelf.count("emma") == 2


def test_guard_that_returns(shelf):
    if shelf.state != "open":
        return
    assert shelf.count("emma") == 2


def test_three_ways(shelf):
    for title in shelf.titles():
        if shelf.count(title) > 5:
            assert title == "dune"
        elif shelf.count(title):
            assert title == "emma"
        else:
            assert title == "ulysses"


def test_search_and_check(shelf):
    for title in shelf.titles():
        if title == "ulysses":
            assert shelf.count(title) == 0
            return
    assert False


def test_optional_library():
    try:
        import no_such_library
    except ImportError:
        no_such_library = None
    assert fine(2) == 40
    if no_such_library:
        assert no_such_library.fine(2) == 40


def test_subtests_fixture_like():
    for days in (1, 2):
        with support.Timer():
            assert fine(days) == days * 20


@quick
@given(st.integers(-5, 5))
def test_assumed(days):
    assume(days > 0)
    assert fine(days) == days * 20


@quick
@given(st.integers(0, 5))
@example(-1)
def test_explicit_example_takes_the_branch(days):
    if days < 0:
        assert fine(days) == 0


def test_futures_are_read(shelf):
    with ThreadPoolExecutor(1) as pool:
        for future in as_completed([pool.submit(support.has, shelf, "emma", 2)]):
            future.result()


def test_future_errors_are_read(shelf):
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(support.has, shelf, "emma", 2)
    assert future.exception() is None


def test_future_is_read_by_a_helper(shelf):
    with ThreadPoolExecutor(1) as pool:
        futures = [pool.submit(support.has, shelf, "emma", 2)]
    each(futures, type(futures[0]).result)


def test_pool_raises_again(shelf):
    with multiprocessing.dummy.Pool(1) as pool:
        pool.map(lambda title: support.has(shelf, title, 2), ["emma"])


def test_thread_hands_back_a_result(shelf):
    counts = []
    thread = threading.Thread(target=lambda: counts.append(shelf.count("emma")))
    thread.start()
    thread.join()
    assert counts == [2]


def test_thread_errors_are_raised_again(shelf):
    errors = []

    def guarded(action):
        try:
            action()
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=guarded, args=[lambda: support.has(shelf, "emma", 2)])
    thread.start()
    thread.join()
    if errors:
        raise errors[0]


def test_thread_acts_after_its_check(shelf):
    def worker():
        assert shelf.count("emma") == 2
        shelf.lend("emma")

    thread = threading.Thread(target=worker)
    thread.start()
    thread.join()
    assert shelf.count("emma") == 1


async def test_awaited_later():
    pending = library.lookup("emma")
    assert await pending == 4


async def test_gathered():
    await asyncio.gather(*(support.finds(title, len(title)) for title in ("emma", "dune")))


async def test_waited_for_and_read():
    task = asyncio.create_task(support.finds("emma", 4))
    done, _ = await asyncio.wait([task])
    done.pop().result()


async def test_with_a_time_limit():
    await asyncio.wait_for(support.finds("emma", 4), 30)


def test_is_a_coroutine():
    pending = library.lookup("emma")
    assert asyncio.iscoroutine(pending)
    pending.close()


async def test_await_is_checked():
    send = AsyncMock()
    await library.retry(send)
    send.assert_awaited_once_with()


class CheckedAfterwards(unittest.TestCase):
    def setUp(self):
        self.shelf = library.Shelf(emma=1)

    def tearDown(self):
        self.assertEqual(self.shelf.state, "open")

    def test_stocktaking(self):
        with self.shelf.stocktaking():
            pass

    def test_third_argument_is_a_message(self):
        self.assertEqual(fine(2), 40, 2)

    def test_almost(self):
        self.assertAlmostEqual(fine(2) / 100, 0.4, 2)

    def test_boolean_with_details(self):
        self.assertTrue(fine(2) == 40, [fine(2)])

    def test_flag_with_a_word(self):
        self.assertTrue(library.Loan("emma", -1).is_late(), "late")

    def lends_one_copy(self):
        self.shelf.lend("emma")
        self.assertEqual(self.shelf.count("emma"), 0)

    def test_by_a_method(self):
        self.lends_one_copy()


async def test_starts_with_a_decorated_function():
    @contextlib.contextmanager
    def day():
        yield 2

    if os.name == "none":
        assert fine(0) == 0
    with day() as days:
        assert fine(days) == 40


async def test_starts_with_a_declaration():
    global SEEN
    cents: int
    cents = fine(2)
    if os.name == "none":
        assert SEEN == []
    assert cents == 40


def test_starts_with_a_declaration_and_adds_the_fines():  # false-green: no-check
    global SEEN
    print(fine(2))


def test_the_fines_overlap():
    assert len({fine(1), fine(2)} & {fine(2), fine(3)}) > 0


def test_a_fine_is_missing():
    assert {fine(1), fine(2)} - {fine(2)}


def test_issue188_hang_on_a_long_loan():
    print(fine(10**9))


def test_what_was_swapped_out_comes_back():
    shelf = library.Shelf(emma=1)
    shelf.notes = ["old"]
    before = shelf.notes
    with patch.object(shelf, "notes", ["new"]):
        assert shelf.notes == ["new"]
    assert shelf.notes == before


def test_bare_days():
    # Make sure we can fine a loan of a single day.
    cents = fine(1)
