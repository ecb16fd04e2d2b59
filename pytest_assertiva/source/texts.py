"""The one way to turn a project's file into text."""

from importlib.util import decode_source
from io import BytesIO, TextIOWrapper


def decoded(path: str, data: bytes, errors: str = "backslashreplace") -> str:
    """With plain line ends. Python is read as Python reads it, and raises SyntaxError or ValueError where that would.

    Elsewhere a byte that is not UTF-8 is spelled out, so that two versions which differ in one still differ.
    """
    if path.endswith(".py"):
        return decode_source(data)
    return TextIOWrapper(BytesIO(data), "utf-8-sig", errors).read()


def shared_start(one: str, other: str) -> int:
    """How many characters both begin with."""
    differences = (index for index, (left, right) in enumerate(zip(one, other, strict=False)) if left != right)
    return next(differences, min(len(one), len(other)))
