"""What a command adds to a report, in a form that the page, the terminal and Markdown can all show.

Sentences, titles and table cells are translated if they come from `wording.say`. Text between backticks is code.
"""

import base64
from typing import Annotated, Literal, Self

from pydantic import Field

from pytest_assertiva.evidence.base import Record

Tone = Literal["good", "bad", "warn", "unknown", "neutral"]


class Paragraph(Record):
    kind: Literal["paragraph"] = "paragraph"
    text: str
    tone: Tone = "neutral"


class Cell(Record):
    """A table cell that states a verdict."""

    text: str
    tone: Tone


class Table(Record):
    kind: Literal["table"] = "table"
    columns: list[str]
    rows: list[list[str | Cell]]


class Code(Record):
    kind: Literal["code"] = "code"
    text: str
    path: str = ""
    line: int = Field(default=0, description="The number of its first line, or 0 for no numbers.")

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


class Diff(Record):
    kind: Literal["diff"] = "diff"
    text: str = Field(description="A unified diff.")


class Image(Record):
    kind: Literal["image"] = "image"
    png: str = Field(description="A PNG file in base64.")
    alt: str = Field(description="What it shows.")

    @classmethod
    def of(cls, png: bytes, alt: str) -> Self:
        return cls(png=base64.b64encode(png).decode(), alt=alt)


class Command(Record):
    kind: Literal["command"] = "command"
    text: str


Block = Annotated[Paragraph | Table | Code | Diff | Image | Command, Field(discriminator="kind")]


class Section(Record):
    title: str
    summary: str = Field(default="", description="One sentence.")
    tone: Tone = Field(
        default="neutral",
        description="Lists the summary under Confirmed (good), Needs attention (bad, warn) or Not proven (unknown).",
    )
    blocks: list[Block] = Field(default_factory=list)
    folded: bool = Field(default=False, description="The blocks start closed on the page and are not in the terminal.")
    background: bool = Field(default=False, description="It follows the findings, also in a report with a headline.")
    page_only: bool = Field(default=False, description="The terminal leaves it out, because a finding says the same.")


class Headline(Record):
    text: str
    tone: Tone


class NextStep(Record):
    text: str
    command: str = ""
