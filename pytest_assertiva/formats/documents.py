"""A file that another tool wrote, parsed at most once however many importers look at it."""

import codecs
import contextlib
import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

SIZE_LIMIT = 512 << 20
# Runners copy terminal colours into their XML, although no XML reader may accept them.
_ESCAPED_CONTROLS = re.compile(rb"&#(?:x0*(?:1[0-9a-fA-F]|[0-8bceBCEfF])|0*(?:[0-8]|1[124-9]|2[0-9]|3[01]));")


class Malformed(ValueError):
    """The message completes a sentence that begins with the file's name."""


class Document:
    """`xml` and `json` are None for a file in another syntax, and raise `Malformed` for a broken one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file():
            raise Malformed("is not a regular file")
        if path.stat().st_size > SIZE_LIMIT:
            raise Malformed(f"is larger than {SIZE_LIMIT >> 20} MB")
        self.data = path.read_bytes()
        self._encoding = json.detect_encoding(self.data)
        self.start = self.data[:4096].decode(self._encoding, "replace").lstrip()
        if not self.start and not self.text.strip():
            raise Malformed("is empty")

    @cached_property
    def text(self) -> str:
        return self.data.decode(self._encoding, "replace")

    @cached_property
    def xml(self) -> ElementTree.Element | None:
        """Tags are given without their namespace."""
        if not self.start.startswith("<"):
            return None
        data = self.data if self._encoding.startswith("utf-8") else self.text.encode()
        data = _ESCAPED_CONTROLS.sub(b"", data.removeprefix(codecs.BOM_UTF8).lstrip())
        declared = None if self._encoding == "utf-8" else "utf-8"
        try:
            _refuse_entities(data, declared)
            root = ElementTree.fromstring(data, ElementTree.XMLParser(encoding=declared))
        except (expat.ExpatError, ElementTree.ParseError, LookupError) as error:
            raise Malformed(f"is cut short or is not well-formed XML ({error})") from None
        if root.tag.startswith("{"):
            for element in root.iter():
                element.tag = element.tag.rpartition("}")[2]
        return root

    @cached_property
    def json(self) -> Any:
        """A file with one JSON value on each of several lines gives a tuple of them."""
        if not self.start.startswith(("{", "[")):
            return None
        try:
            try:
                return json.loads(self.text)
            except json.JSONDecodeError as error:
                if error.msg != "Extra data":
                    raise
                return tuple(json.loads(line) for line in self.text.split("\n") if line.strip())
        except ValueError as error:
            raise Malformed(f"is cut short or is not valid JSON ({error})") from None

    @property
    def object(self) -> dict[str, Any]:
        """The JSON object that the file holds, or an empty one."""
        return self.json if isinstance(self.json, dict) else {}

    def root(self, *tags: str) -> ElementTree.Element | None:
        """The XML root, if it has one of these tags."""
        return self.xml if self.xml is not None and self.xml.tag in tags else None


def _refuse_entities(data: bytes, encoding: str | None) -> None:
    """A DOCTYPE is welcome, and is never loaded. Entities can only be declared there, so the scan ends at the root."""

    def declared(*_: object) -> None:
        raise Malformed("declares XML entities, which no report needs and which can hide or multiply content")

    def reached_root(*_: object) -> None:
        raise StopIteration

    parser = expat.ParserCreate(encoding)
    parser.EntityDeclHandler = declared
    parser.StartElementHandler = reached_root
    with contextlib.suppress(StopIteration):
        parser.Parse(data, True)
