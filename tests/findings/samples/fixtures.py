from unittest.mock import Mock

import pytest

import library


@pytest.fixture
def shelf():
    return library.Shelf(emma=2, ulysses=0)


@pytest.fixture
def vetted_shelf(shelf):
    assert shelf.state == "open"
    return shelf


@pytest.fixture
def left_open(shelf):
    yield shelf
    assert shelf.state == "open"


@pytest.fixture
def has_copies(shelf):
    def check(title, count):
        assert shelf.count(title) == count

    return check


@pytest.fixture
def mailer():
    return Mock(**{"send.return_value": "sent"})


@pytest.fixture
def free_fines(monkeypatch):
    monkeypatch.setattr(library, "fine", lambda days: 0)


@pytest.fixture
def problems():
    found = []
    yield found
    assert not found


@pytest.fixture
def mocker(monkeypatch):
    def replace(name, **options):
        monkeypatch.setattr(library, name, stand_in := Mock(**options))
        return stand_in

    return replace
