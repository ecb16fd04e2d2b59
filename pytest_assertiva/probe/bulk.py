"""Makes many objects at once without the garbage collector looking at them over and over."""

import contextlib
from collections.abc import Callable, Iterator
from gc import freeze, get_freeze_count, get_threshold, set_threshold, unfreeze


@contextlib.contextmanager
def rare_collections() -> Iterator[None]:
    usual = get_threshold()
    set_threshold(usual[0] and 500_000)
    try:
        yield
    finally:
        set_threshold(*usual)


def set_aside() -> Callable[[], None]:
    """Keeps what exists now, before any project code has run, out of collections. Returns how to undo it."""
    if get_freeze_count():
        return lambda: None
    freeze()
    return unfreeze
