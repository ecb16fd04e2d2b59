"""Checks whose failure does not reach the runner."""

import asyncio
import contextlib
import queue
import threading
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

import library
from tests import support


def test_bare_handler():  # false-green: swallowed-failure
    try:
        assert library.fine(2) == 40
    except:
        pass


def test_failure_becomes_a_warning():  # false-green: swallowed-failure
    try:
        assert library.fine(2) == 40
    except (KeyError, AssertionError) as error:
        warnings.warn(str(error))


def test_failure_becomes_a_skip():  # false-green: swallowed-failure
    try:
        assert library.fine(2) == 40
    except AssertionError:
        pytest.skip("differs")


def test_failure_becomes_false():  # false-green: swallowed-failure
    try:
        assert library.fine(2) == 40
    except AssertionError:
        return False


def test_failure_is_counted():  # false-green: swallowed-failure
    failures = 0
    try:
        assert library.fine(2) == 40
    except AssertionError:
        failures += 1
    print(failures)


def test_return_in_finally():  # false-green: swallowed-failure
    try:
        assert library.fine(2) == 40
    finally:
        return


def test_handler_tidies_up(shelf):  # false-green: swallowed-failure
    try:
        assert shelf.lend("emma").days == 14
    except Exception:
        shelf.close()


def test_retries_and_gives_up():  # false-green: swallowed-failure
    for _ in range(3):
        try:
            assert library.fine(2) == 40
            break
        except AssertionError:
            continue


def test_retries_and_fails():
    for _ in range(3):
        try:
            assert library.fine(2) == 40
            break
        except AssertionError:
            continue
    else:
        pytest.fail("never right")


def test_retries_and_raises_at_last():
    for attempt in range(3):
        try:
            assert library.fine(2) == 40
            break
        except AssertionError:
            if attempt == 2:
                raise


def test_helper_logs(shelf):  # false-green: swallowed-failure
    support.has_or_logs(shelf, "emma", 2)


def test_helper_is_suppressed(shelf):  # false-green: swallowed-failure
    with contextlib.suppress(Exception):
        support.has(shelf, "emma", 2)


def test_own_context_manager():  # false-green: swallowed-failure
    with support.lenient():
        assert library.fine(2) == 40


def test_own_context_class():  # false-green: swallowed-failure
    with support.Muffled():
        assert library.fine(2) == 40


def test_context_that_explains():
    with support.explained("fine"), support.Timer():
        assert library.fine(2) == 40


@support.flaky
def test_decorator_swallows():  # false-green: swallowed-failure
    assert library.fine(2) == 40


@support.twice
def test_decorator_retries():
    assert library.fine(2) == 40


def test_helper_retries(shelf):
    support.eventually(lambda: support.has(shelf, "emma", 2))


def test_verdict_of_helper_is_dropped(shelf):  # false-green: swallowed-failure
    support.attempt(lambda: support.has(shelf, "emma", 2))


def test_verdict_of_helper_is_checked(shelf):
    assert support.attempt(lambda: support.has(shelf, "emma", 2))


def test_product_swallows(shelf):  # false-green: swallowed-failure
    def listener(same):
        assert same.count("emma") == 2

    shelf.quietly(listener)


def test_product_swallows_and_the_test_notices(shelf):
    seen = []

    def listener(same):
        assert same.count("emma") == 2
        seen.append(same)

    shelf.quietly(listener)
    assert len(seen) == 1


def test_product_logs_and_the_test_reads_the_log(shelf, caplog):
    def listener(same):
        assert same.count("emma") == 2

    shelf.quietly(listener)
    assert not caplog.records


def test_own_failure_is_caught(shelf):  # false-green: swallowed-failure
    try:
        shelf.lend("ulysses")
        assert False, "lent"
    except Exception:
        pass


def test_runner_failure_is_not_an_exception(shelf):
    try:
        shelf.lend("ulysses")
        pytest.fail("lent")
    except Exception:
        pass


def test_failure_is_raised_again():
    try:
        assert library.fine(2) == 40
    except AssertionError:
        print("differs")
        raise


def test_failure_is_turned_into_another():
    try:
        assert library.fine(2) == 40
    except Exception as error:
        pytest.fail(str(error))


def test_failure_sets_a_flag():
    right = True
    try:
        assert library.fine(2) == 40
    except AssertionError:
        right = False
    assert right


def test_failures_are_checked_in_teardown(problems):
    try:
        assert library.fine(2) == 40
    except AssertionError as error:
        problems.append(error)


def test_second_opinion():
    try:
        assert library.fine(2) == 40
    except AssertionError:
        assert library.fine(2) == 41


def test_failure_is_expected(shelf):
    with pytest.raises(AssertionError):
        support.has(shelf, "emma", 3)


def test_error_is_raised_to_be_handled(shelf):
    try:
        raise RuntimeError("on purpose")
    except Exception:
        print("handled")
    assert shelf.state == "open"


def test_other_error_is_suppressed():
    with contextlib.suppress(KeyError):
        assert library.fine(2) == 40


def test_error_cuts_the_check_short():  # false-green: swallowed-failure
    with contextlib.suppress(KeyError):
        assert library.receipt(2)["total"] == 40


def test_check_inside_any_exception(shelf):  # false-green: wrong-exception
    with pytest.raises(Exception):
        assert shelf.lend("emma").days == 7


def test_helper_as_thread(shelf):  # false-green: swallowed-failure
    thread = threading.Thread(target=support.has, args=(shelf, "emma", 2))
    thread.start()
    thread.join()


def test_timer(shelf):  # false-green: swallowed-failure
    timer = threading.Timer(0, lambda: support.has(shelf, "emma", 2))
    timer.start()
    timer.join()


def test_callback_in_the_products_thread(shelf):  # false-green: swallowed-failure
    def done(loan):
        assert loan.days == 14

    shelf.lend_later("emma", done).join()


def test_thread_and_an_unrelated_check(shelf):  # false-green: swallowed-failure
    def worker():
        assert shelf.lend("emma").days == 14

    thread = threading.Thread(target=worker)
    thread.start()
    thread.join()
    assert not thread.is_alive()


def test_thread_reports_errors(shelf):
    errors = queue.Queue()

    def worker():
        try:
            assert shelf.count("emma") == 2
        except AssertionError as error:
            errors.put(error)

    thread = threading.Thread(target=worker)
    thread.start()
    thread.join()
    assert errors.empty()


def test_thread_signals_success(shelf):
    done = threading.Event()

    def worker():
        assert shelf.count("emma") == 2
        done.set()

    threading.Thread(target=worker).start()
    assert done.wait(30)


def test_thread_that_raises_on_join(shelf):
    worker = support.Worker(target=support.has, args=(shelf, "emma", 2))
    worker.start()
    worker.join()


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_thread_errors_fail_the_test(shelf):
    thread = threading.Thread(target=support.has, args=(shelf, "emma", 2))
    thread.start()
    thread.join()


def test_thread_hook_collects(shelf, monkeypatch):
    errors = []
    monkeypatch.setattr(threading, "excepthook", errors.append)
    thread = threading.Thread(target=support.has, args=(shelf, "emma", 2))
    thread.start()
    thread.join()
    assert errors == []


def test_future_is_dropped(shelf):  # false-green: swallowed-failure
    with ThreadPoolExecutor(1) as pool:
        pool.submit(support.has, shelf, "emma", 2)


def test_future_is_only_waited_for(shelf):  # false-green: swallowed-failure
    with ThreadPoolExecutor(1) as pool:
        wait([pool.submit(lambda: support.has(shelf, "emma", 2))])


def test_map_is_not_read(shelf):  # false-green: swallowed-failure
    def check(title):
        assert shelf.count(title) == 2

    with ThreadPoolExecutor(1) as pool:
        pool.map(check, ["emma"])


def test_map_is_read(shelf):
    def check(title):
        assert shelf.count(title) == 2

    with ThreadPoolExecutor(1) as pool:
        list(pool.map(check, ["emma"]))


async def test_task_is_dropped():  # false-green: swallowed-failure
    asyncio.create_task(support.finds("emma", 4))
    for _ in range(5):
        await asyncio.sleep(0)


async def test_task_is_only_waited_for():  # false-green: swallowed-failure
    task = asyncio.create_task(support.finds("emma", 4))
    await asyncio.wait([task])


async def test_task_is_awaited():
    task = asyncio.create_task(support.finds("emma", 4))
    await task


async def test_task_group():
    async with asyncio.TaskGroup() as group:
        group.create_task(support.finds("emma", 4))


async def test_gather_hides_errors():  # false-green: swallowed-failure
    await asyncio.gather(support.finds("emma", 4), return_exceptions=True)


async def test_gather_returns_errors():
    assert await asyncio.gather(support.finds("emma", 4), return_exceptions=True) == [None]


async def test_in_another_thread(shelf):
    await asyncio.to_thread(support.has, shelf, "emma", 2)


async def test_loop_callback(shelf):  # false-green: swallowed-failure
    asyncio.get_running_loop().call_soon(support.has, shelf, "emma", 2)
    await asyncio.sleep(0)


class TestInUnittest(unittest.TestCase):
    def test_own_failure_is_caught(self):  # false-green: swallowed-failure
        try:
            library.vet_isbn("1")
            self.fail("accepted")
        except Exception:
            pass

    def test_right_error_is_caught(self):
        try:
            library.vet_isbn("1")
            self.fail("accepted")
        except ValueError:
            pass
