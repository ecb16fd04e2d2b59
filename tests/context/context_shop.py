CART = '''
import os


def total(cents: int, quantity: int) -> int:
    """A quantity of 10 or more gets 20% off."""
    if quantity >= 10:
        return int(cents * quantity * 0.8)
    return cents * quantity


def postage(cents: int) -> int:
    if cents >= 5000:
        return 0
    return 499


def refund(user, order):
    require_owner(user, order)


def cancel(user, order):
    require_owner(user, order)


def reopen(user, order):
    return os.environ["SHOP_DATABASE"], "SELECT id FROM orders"


def require_owner(user, order):
    pass
'''
TESTS = """
from shop import cart


def test_total():
    assert cart.total(100, 20) == 1600
    assert cart.total(100, 2) == 200


def test_postage_by_name():
    assert getattr(cart, "postage")(9000) == 0
    assert getattr(cart, "postage")(10) == 499


def test_never_gets_there():
    assert cart.total or cart.postage(1)
"""
SHOP = {
    "shop/__init__.py": "",
    "shop/cart.py": CART,
    "shop/till.py": "from shop.cart import total\n\n\ndef checkout():\n    return total(1, 1)\n",
    "tests/test_cart.py": TESTS,
    "docs/prices.md": "# Prices\n\n`total` must round down.\n\nThe total of visitors is of no interest.\n",
    ".gitignore": "__pycache__/\n",
}
