import fares
import pytest


@pytest.mark.parametrize(("age", "cents"), [(30, 350), (3, 175)])
def test_by_age(age, cents):
    assert fares.fare(age, 10) == cents


def test_negative_distance():
    with pytest.raises(ValueError, match="negative"):
        fares.fare(30, -1)
