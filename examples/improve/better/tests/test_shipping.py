import pytest
from shipping import postage


def test_light_parcel():
    assert postage(100) == 300


def test_express_costs_more():
    assert postage(900, express=True) == 1200


@pytest.mark.parametrize(("grams", "cents"), [(1, 300), (500, 300), (501, 600)])
def test_band_edges(grams, cents):
    assert postage(grams) == cents


def test_empty_parcel():
    with pytest.raises(ValueError, match=r"^a parcel must weigh something$"):
        postage(0)
