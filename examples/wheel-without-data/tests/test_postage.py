from postage import price


def test_a_parcel_at_home():
    assert price("home", 2) == 500


def test_a_parcel_abroad():
    assert price("abroad", 3) == 2100
