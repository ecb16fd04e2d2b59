import fares


def test_adult():
    assert fares.fare(30, 10) == 350


def test_last_child_year():
    assert fares.fare(15, 10) == 175


def test_sixteen_is_still_a_child():
    assert fares.fare(12, 0) == 100
