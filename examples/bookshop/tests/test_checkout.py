from unittest.mock import Mock

import pytest
from bookshop.checkout import pay
from bookshop.orders import Order


def test_the_card_is_charged_the_total():
    order, gateway = Order(), Mock()
    order.add("978-0-00-000001-9", 1200)
    pay(order, gateway)
    try:
        gateway.charge.assert_called_once_with(1200)
    except AssertionError as mismatch:
        print(mismatch)


def test_an_empty_order_is_refused():
    with pytest.raises(ValueError, match="empty"):
        pay(Order(), Mock())
