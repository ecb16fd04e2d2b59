"""What the index knows of one file. It is plain data, because loading it is most of a warm run."""

from typing import NamedTuple


class Definition(NamedTuple):
    name: str
    """With its classes and outer functions, joined by dots."""
    owner: str
    """The class of which it is a method."""
    line: int
    end_line: int
    is_property: bool = False


class Call(NamedTuple):
    caller: int
    """The number of a definition in the same file."""
    receiver: str
    """What stands before the name: nothing, a dotted name, a type, or `?` for any other expression."""
    name: str
    is_read: bool = False
    """It is not called, only read, which runs a property."""
    is_on_instance: bool = False
    """The receiver is a variable's declared type, so a subclass may answer."""


class Outline(NamedTuple):
    definitions: list[Definition]
    calls: list[Call]
    imports: dict[str, tuple[str, str]]
    """For each local name, the module and the name there, which is empty for the module itself.

    In JavaScript, `default` has the name of the file's own default export.
    """
    bases: dict[str, list[str]]
    problem: str = ""


class Details(NamedTuple):
    """One function, read closely."""

    name: str
    line: int
    signature: str
    documentation: str
    parameters: list[tuple[str, str]]
    """Each with its type, or else its default, as written."""
    guards: list[str]
    """Decorators, calls that validate, and conditions on which it leaves early."""
    literals: list[tuple[int, str]]
