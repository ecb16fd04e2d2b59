"""Prices an order. Amounts are in cents."""

from dataclasses import dataclass, field

BULK_FROM = 10
FREE_SHIPPING_FROM = 5000


@dataclass
class Line:
    isbn: str
    price: int
    quantity: int

    @property
    def total(self) -> int:
        full = self.price * self.quantity
        return full - full // 10 if self.quantity >= BULK_FROM else full


@dataclass
class Order:
    lines: list[Line] = field(default_factory=list)

    def add(self, isbn: str, price: int, quantity: int = 1) -> None:
        if quantity < 1:
            raise ValueError("Order at least one copy.")
        self.lines.append(Line(isbn, price, quantity))

    def bulk_lines(self) -> list[Line]:
        return [line for line in self.lines if line.quantity >= BULK_FROM]

    def subtotal(self) -> int:
        return sum(line.total for line in self.lines)

    def shipping(self) -> int:
        return 0 if self.subtotal() >= FREE_SHIPPING_FROM else 495

    def total(self) -> int:
        return self.subtotal() + self.shipping()
