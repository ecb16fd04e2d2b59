import fares


def test_adult():
    assert fares.fare(30, 10) == 350


def test_last_child_year():
    assert fares.fare(15, 10) == 175
