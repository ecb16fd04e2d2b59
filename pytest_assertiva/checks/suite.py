"""What a rule sees."""

from dataclasses import dataclass
from pathlib import Path

from pytest_assertiva.evidence.run import Run
from pytest_assertiva.settings import Settings


@dataclass
class Suite:
    root: Path
    run: Run
    settings: Settings
