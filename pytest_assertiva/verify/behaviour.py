from typing import NamedTuple


class Difference(NamedTuple):
    call: str
    old: str
    new: str
