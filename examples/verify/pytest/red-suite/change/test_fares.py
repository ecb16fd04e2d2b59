import fares
import pytest


def test_adult():
    assert fares.fare(30, 10) == 350


def test_last_child_year():
    assert fares.fare(15, 10) == 175


def test_negative_distance():
    with pytest.raises(ValueError, match="negative"):
        fares.fare(30, -1)
