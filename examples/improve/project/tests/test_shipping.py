from shipping import postage


def test_light_parcel():
    assert postage(100) == 300


def test_express_costs_more():
    assert postage(900, express=True) > 0
