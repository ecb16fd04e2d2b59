"""Takes payment for an order."""

from typing import Protocol

from bookshop.orders import Order


class Gateway(Protocol):
    def charge(self, cents: int) -> str: ...


def pay(order: Order, gateway: Gateway) -> str:
    if not order.lines:
        raise ValueError("The order is empty.")
    return gateway.charge(order.total())
