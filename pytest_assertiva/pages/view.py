"""What a page shows at one moment, as the scripts in `browser/` describe it."""

import json
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pytest_assertiva.pages.numbers import numbers_in
from pytest_assertiva.pages.words import LETTERS, SEARCH, SUBMITTING, quoted, verb_of

_TYPED = frozenset({"text", "search", "email", "url", "tel", "password", "textarea"})


def kinship(trail: str, other: str) -> int:
    """How deep the nearest common ancestor of two elements lies. A trail is an element's path of child positions."""
    depth = 0
    for one, two in zip(trail.split("."), other.split("."), strict=False):
        if one != two:
            break
        depth += 1
    return depth


def is_within(trail: str, outer: str) -> bool:
    return f"{trail}.".startswith(f"{outer}.")


@dataclass(slots=True)
class Piece:
    """A run of visible text. `at` is a CSS selector, here and below."""

    text: str
    at: str
    trail: str
    control: bool = False
    row: bool = False
    error: bool = False
    live: bool = False
    code: bool = False
    field: bool = False
    """It is the value of a field."""
    phrase: str = ""
    """Its text, with the label beside it if it is a bare number."""


@dataclass(slots=True)
class Row:
    at: str
    trail: str
    cells: list[str]
    typed: list[str]
    look: int
    label: str = ""
    done: bool | None = None

    @property
    def text(self) -> str:
        return " ".join(filter(None, [*self.cells, *self.typed]))


@dataclass(slots=True)
class Listing:
    at: str
    trail: str
    columns: list[str]
    rows: list[Row]


@dataclass(slots=True)
class Control:
    key: str
    """Finds it again after the page has been drawn anew."""
    family: str
    """The same for its twins in other rows."""
    kind: str
    at: str
    trail: str
    role: str = ""
    name: str = ""
    type: str = ""
    hint: str = ""
    look: str = ""
    disabled: bool = False
    covered: bool = False
    hover: bool = False
    native: bool = False
    focusable: bool = False
    twice: bool = False
    form: str = ""
    dialog: str = ""
    listing: str = ""
    index: int = -1
    row: Row | None = None
    """The row that it stands in, which is the one at `index` in `listing`."""
    # Things to press.
    on: bool | None = None
    aria: str = ""
    """The ARIA attribute that `on` comes from."""
    alone: bool = False
    current: bool = False
    panel: bool | None = None
    """Whether the element that it controls is visible."""
    column: int = -1
    sort: str = ""
    href: str = ""
    submits: bool = False
    group: str = ""
    popup: bool = False
    # Fields.
    value: str = ""
    options: list[str] = field(default_factory=list)
    readonly: bool = False
    required: bool = False
    invalid: bool = False
    beyond: bool = False
    """Its number is outside `min` and `max`."""
    min: str = ""
    max: str = ""
    step: str = ""
    pattern: str = ""
    minlength: str = ""
    maxlength: str = ""
    placeholder: str = ""
    inputmode: str = ""
    # Canvases.
    draws: bool = False
    listens: bool = False

    @property
    def verb(self) -> str:
        is_plain = self.kind == "button" and self.role in ("button", "link", "menuitem", "") and self.on is None
        return verb_of(self.name, self.hint) if is_plain else ""

    @property
    def usable(self) -> bool:
        return not (self.disabled or self.covered or self.readonly)

    @property
    def is_input(self) -> bool:
        """It holds a value that the user sets."""
        return self.kind in ("field", "select") or self.role in ("checkbox", "radio", "switch")

    @property
    def is_typed(self) -> bool:
        return self.kind == "field" and (self.type in _TYPED or not self.native)

    @property
    def is_search(self) -> bool:
        return self.is_typed and bool(self.type == "search" or SEARCH.search(f"{self.name} {self.placeholder}"))

    @property
    def setting(self) -> str | bool | None:
        return self.value if self.on is None else self.on

    def as_piece(self) -> Piece:
        return Piece(self.value, self.at, self.trail, field=True, phrase=f"{self.name} {self.value}".strip())

    @property
    def item(self) -> str:
        """The label of its row. A mere bar of buttons has none."""
        return self.row.label if self.row else ""

    @property
    def title(self) -> str:
        row = self.item
        name = quoted(self.name) if self.name else f"`{self.at.rpartition(' > ')[2]}`"
        return f"{name} ({quoted(row, 30)})" if LETTERS.search(row) and row not in name else name


@dataclass(slots=True)
class Fault:
    rule: str
    at: str
    name: str = ""
    detail: str = ""


@dataclass(slots=True)
class Form:
    """Fields, and the button that sends them. Without a button, Enter does."""

    button: Control | None
    fields: list[Control]


class View:
    def __init__(self, document: str) -> None:
        data: dict[str, Any] = json.loads(document)
        self.pieces = [Piece(**piece) for piece in data["pieces"] if "text" in piece]
        self.controls = [Control(**control) for control in data["controls"]]
        self.faults = [Fault(**fault) for fault in data["faults"]]
        self.lists = {
            entry["at"]: Listing(**entry | {"rows": [Row(**row) for row in entry["rows"]]}) for entry in data["lists"]
        }
        self.pictures: list[str] = data["pictures"]
        self.photos = [source for source in self.pictures if source]
        self.painted: bool = data.get("painted", False)
        self.huge: bool = data.get("huge", False)
        self.theme: str = data["theme"]
        self.look: int = data["look"]
        self.address: str = data["address"]
        self.stored: str = data["stored"]
        self.by_key = {control.key: control for control in self.controls}
        self.by_place = {control.at: control for control in self.controls}
        for control in self.controls:
            control.row = self.lists[control.listing].rows[control.index] if control.listing else None
        for index, piece in enumerate(self.pieces):
            piece.phrase = self._phrase(index)
        # A field that cannot be typed in shows a result.
        results = [
            control for control in self.controls if control.kind == "field" and (control.readonly or control.disabled)
        ]
        self.pieces += [control.as_piece() for control in results if control.value]

    def _phrase(self, index: int) -> str:
        piece = self.pieces[index]
        if LETTERS.search(piece.text) or (piece.row and not numbers_in(piece.text)):
            return piece.text
        around = [at for at in (index - 1, index + 1) if 0 <= at < len(self.pieces)]
        labels = [at for at in around if LETTERS.search(self.pieces[at].text) and not self.pieces[at].control]
        if not labels:
            return piece.text
        nearest = max(labels, key=lambda at: kinship(self.pieces[at].trail, piece.trail))
        label = self.pieces[nearest]
        if kinship(label.trail, piece.trail) < piece.trail.count(".") - 1:
            return piece.text
        return f"{label.text} {piece.text}" if nearest < index else f"{piece.text} {label.text}"

    @cached_property
    def text(self) -> str:
        return "\n".join(piece.text for piece in self.pieces)

    @cached_property
    def texts(self) -> frozenset[str]:
        return frozenset(piece.text for piece in self.pieces)

    @cached_property
    def placed(self) -> dict[str, Piece]:
        """The pieces that are alone in their element."""
        counts = Counter(piece.at for piece in self.pieces)
        return {piece.at: piece for piece in self.pieces if counts[piece.at] == 1}

    @cached_property
    def figures(self) -> list[Piece]:
        """The pieces that hold a number."""
        return [piece for piece in self.pieces if numbers_in(piece.text) and not piece.code]

    @cached_property
    def settings(self) -> dict[str, str | bool | None]:
        return {
            control.key: control.setting
            for control in self.controls
            if control.is_input and not (control.readonly or (control.disabled and control.kind == "field"))
        }

    @cached_property
    def appearance(self) -> tuple[object, ...]:
        """Equal for two views that a person could not tell apart."""
        states = [(control.key, control.setting, control.disabled) for control in self.controls]
        return self.text, self.look, self.address, tuple(states)

    @cached_property
    def usable(self) -> list[Control]:
        return [control for control in self.controls if control.usable]

    @cached_property
    def has_pager(self) -> bool:
        """Some rows may be out of sight."""
        return any(
            (control.verb in ("next", "back") and not control.column >= 0 and not control.item)
            or control.name.lower().startswith(("load more", "show more", "page ", "show all"))
            or (control.name == "2" and control.kind == "button")
            for control in self.controls
        )

    @property
    def stores(self) -> bool:
        return self.stored != "[{},{}]"

    @property
    def is_paged(self) -> bool:
        return self.has_pager and bool(self.lists)

    @cached_property
    def has_keypad(self) -> bool:
        """On a calculator, plus and minus undo nothing."""
        return {*"1234567890"} <= {control.name for control in self.controls}

    def rows(self, at: str) -> list[Row]:
        return self.lists[at].rows if at in self.lists else []

    def labels(self, at: str) -> list[str]:
        return [row.label for row in self.rows(at)]

    def with_verb(self, *verbs: str) -> list[Control]:
        return [control for control in self.usable if control.verb in verbs]

    @cached_property
    def forms(self) -> list[Form]:
        forms: dict[str, Form] = {}
        buttons = [c for c in self.controls if not c.covered and (c.submits or c.verb in (*SUBMITTING, "more"))]
        for control in self.usable:
            if control.is_input and (control.form or control.kind == "field" or not control.item):
                button = self._sender(control, buttons)
                forms.setdefault(button.key if button else control.form or control.key, Form(button, [])).fields += [
                    control
                ]
        return list(forms.values())

    def _sender(self, control: Control, buttons: list[Control]) -> Control | None:
        def belongs(button: Control) -> bool:
            if button.dialog != control.dialog or button.form != control.form:
                return False
            if control.form:
                return button.verb not in ("back", "cancel", "reset", "remove", "less")
            if control.is_search or button.verb == "search":
                return control.is_search and button.verb == "search"
            if button.item and button.row is not control.row:
                return False
            return kinship(button.trail, control.trail) >= control.trail.count(".") - (3 if control.is_typed else 2)

        def fitness(button: Control) -> tuple[bool, bool, int]:
            return button.submits, button.verb in SUBMITTING, kinship(button.trail, control.trail)

        return max(filter(belongs, buttons), key=fitness, default=None)

    def form_of(self, control: Control) -> Form | None:
        """The form that this button sends, or that this field is in."""
        return next(
            (form for form in self.forms if control is form.button or any(control is f for f in form.fields)), None
        )
