import fares
import pytest


@pytest.mark.parametrize(("age", "cents"), [(30, 350), (15, 175), (3, 175)])
def test_by_age(age, cents):
    assert fares.fare(age, 10) == cents
