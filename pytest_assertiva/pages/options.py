"""How a page is checked."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_assertiva.errors import Refusal


@dataclass(frozen=True)
class Options:
    """Each field is described in docs/pages.md."""

    entry: str | None = None
    login_state: Path | str | None = None
    allow_writes: bool = False
    allow_origins: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    avoid: tuple[str, ...] = ()
    steps: int = 600
    budget: float = 300.0
    browser: str | None = None

    def __post_init__(self) -> None:
        for name in ("allow_origins", "ignore", "avoid"):
            value = getattr(self, name)
            object.__setattr__(self, name, (value,) if isinstance(value, str) else tuple(value))
        if not (self.steps >= 0 and self.budget > 0):
            raise Refusal("--steps must be 0 or more, and --budget more than 0.")
        for origin in self.allow_origins:
            if not origin.startswith(("http://", "https://")) or "*" in origin or "," in origin:
                raise Refusal(f"--allow-origin {origin} is not one origin. Write it like https://cdn.example.com.")

    def login(self) -> dict[str, Any]:
        if self.login_state is None:
            return {}
        advice = "Save one with `playwright open --save-storage=FILE URL`."
        try:
            state = json.loads(Path(self.login_state).expanduser().read_bytes())
            cookies = all(cookie["name"] is not None and "value" in cookie for cookie in state["cookies"])
            stored = [item for entry in state.get("origins", []) if entry["origin"] for item in entry["localStorage"]]
            if cookies and all(item["name"] is not None and "value" in item for item in stored):
                return dict(state)
        except (OSError, ValueError, RecursionError) as error:
            raise Refusal(f"The login state {self.login_state} cannot be read as JSON: {error}. {advice}") from None
        except KeyError, TypeError:
            pass
        raise Refusal(f"{self.login_state} is not Playwright's storage state. {advice}")
