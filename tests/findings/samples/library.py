"""The product that the sample tests try."""

import asyncio
import contextlib
import dataclasses
import json
import logging
import threading
import warnings

log = logging.getLogger("library")


class Unavailable(Exception):
    def __init__(self, title):
        super().__init__(f"{title} is out")
        self.title = title


@dataclasses.dataclass
class Loan:
    title: str
    days: int = 14

    def is_late(self):
        return self.days < 0

    def overdue(self):
        return self.days < 0

    @property
    def fine(self):
        return fine(-self.days)


class Shelf:
    def __init__(self, mailer=None, **copies):
        self.copies = copies
        self.loans = []
        self.listeners = []
        self.mailer = mailer
        self.state = "open"

    def lend(self, title, days=14):
        if not self.copies[title]:
            raise Unavailable(title)
        self.copies[title] -= 1
        self.loans.append(Loan(title, days))
        if self.mailer:
            self.mailer.send(title)
        for listener in self.listeners:
            listener(title)
        return self.loans[-1]

    def quietly(self, action):
        try:
            action(self)
        except Exception:
            log.exception("listener failed")

    def count(self, title):
        return self.copies.get(title, 0)

    def late(self):
        return [loan for loan in self.loans if loan.is_late()]

    def titles(self):
        yield from self.copies

    def stock(self):
        return self.copies

    def snapshot(self):
        return dict(self.copies)

    def discard(self, title):
        self.copies.pop(title, None)

    def close(self):
        self.state = "closed"

    def postman(self):
        return self.mailer

    def lend_later(self, title, done):
        thread = threading.Thread(target=lambda: done(self.lend(title)))
        thread.start()
        return thread

    @contextlib.contextmanager
    def stocktaking(self):
        self.state = "counting"
        try:
            yield self
        finally:
            self.state = "open"


def fine(days):
    return max(days, 0) * 20


def receipt(days):
    return {"fine": fine(days), "lines": [f"{days} days"]}


def export(shelf):
    return json.dumps(shelf.copies)


def old_fine(days):
    warnings.warn("use fine", DeprecationWarning, stacklevel=2)
    return fine(days)


def vet_isbn(isbn):
    if len(isbn) != 13:
        raise ValueError("13 digits")


def retry(action):
    for _ in range(3):
        with contextlib.suppress(OSError):
            return action()
    return None


async def lookup(title):
    await asyncio.sleep(0)
    if not title:
        raise ValueError("no title")
    return len(title)


async def catalogue(*titles):
    for title in titles:
        yield title


@dataclasses.dataclass
class Response:
    status_code: int
    body: str


def get(path):
    return Response(200 if path == "/" else 404, "home")
