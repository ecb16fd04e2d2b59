import pytest
from bookshop.orders import Order


@pytest.fixture
def order():
    order = Order()
    order.add("978-0-00-000001-9", 1200, 2)
    return order


def test_subtotal(order):
    assert order.subtotal() == 2400


def test_a_small_order_pays_for_shipping(order):
    assert order.total() == 2895


def test_a_large_order_ships_free(order):
    order.add("978-0-00-000002-6", 9900)
    assert order.shipping() == 0


def test_bulk_lines_are_cheaper(order):
    order.add("978-0-00-000003-3", 800, 8)
    for line in order.bulk_lines():
        assert line.total < line.price * line.quantity


def test_no_copies_is_refused(order):
    with pytest.raises(ValueError, match="at least one"):
        order.add("978-0-00-000003-3", 800, 0)
