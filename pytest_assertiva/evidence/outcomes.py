"""How a test can end. Apart from the model, so that reading history does not import pydantic."""

from typing import Literal

Outcome = Literal["passed", "failed", "error", "skipped", "xfailed", "xpassed", "not-run"]
RED: tuple[Outcome, ...] = ("failed", "error")
