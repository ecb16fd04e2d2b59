"""Makes many objects at once without the garbage collector looking at them over and over."""

import contextlib
from collections.abc import Iterator
from gc import get_threshold, set_threshold


@contextlib.contextmanager
def rare_collections() -> Iterator[None]:
    usual = get_threshold()
    set_threshold(usual[0] and 500_000)
    try:
        yield
    finally:
        set_threshold(*usual)
