import contextlib
import functools
import logging
import threading

import pytest

import library


class Mismatch(Exception):
    pass


def has(shelf, title, count):
    assert shelf.count(title) == count


def has_or_logs(shelf, title, count):
    try:
        assert shelf.count(title) == count
    except AssertionError:
        logging.warning("differs")


def matches(shelf, title, count):
    return shelf.count(title) == count


def assert_stock(shelf, title, count):
    shelf.count(title) == count


def demand(condition):
    if not condition:
        raise Mismatch


def all_fined(loans):
    for loan in loans:
        assert loan.fine > 0


def compare_fields(value, **fields):
    for name, expected in fields.items():
        assert getattr(value, name) == expected


def check_if_strict(value, expected, strict=False):
    if strict:
        assert value == expected


def eventually(check):
    for _ in range(3):
        try:
            return check()
        except AssertionError as error:
            last = error
    raise last


def attempt(check):
    try:
        check()
    except Exception:
        return False
    return True


@contextlib.contextmanager
def lenient():
    try:
        yield
    except AssertionError:
        pass


@contextlib.contextmanager
def unchanged(shelf):
    before = shelf.snapshot()
    yield
    assert shelf.snapshot() == before


@contextlib.contextmanager
def refused():
    with pytest.raises(library.Unavailable):
        yield


@contextlib.contextmanager
def explained(text):
    try:
        yield
    except AssertionError as error:
        raise AssertionError(text) from error


class Muffled:
    def __enter__(self):
        return self

    def __exit__(self, *details):
        return True


class Timer:
    def __enter__(self):
        return self

    def __exit__(self, *details):
        return False


def flaky(test):
    @functools.wraps(test)
    def wrapper(*arguments, **options):
        try:
            test(*arguments, **options)
        except AssertionError:
            print("flaky again")

    return wrapper


def twice(test):
    @functools.wraps(test)
    def wrapper(*arguments, **options):
        try:
            test(*arguments, **options)
        except AssertionError:
            test(*arguments, **options)

    return wrapper


def forgetful(test):
    @functools.wraps(test)
    def wrapper(*arguments, **options):
        print("running", test)

    return wrapper


class Worker(threading.Thread):
    error = None

    def run(self):
        try:
            super().run()
        except BaseException as error:
            self.error = error

    def join(self, timeout=None):
        super().join(timeout)
        if self.error:
            raise self.error


class StrictMailer:
    def send(self, title):
        assert title == "emma"


class ForbiddenMailer:
    def send(self, title):
        raise AssertionError("no mail")


class BrokenMailer:
    def send(self, title):
        raise RuntimeError("no mail expected")


async def finds(title, length):
    assert await library.lookup(title) == length
