"""The committed list of accepted findings."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.report import Finding
from pytest_assertiva.home import write_atomically

VERSION = 1
_SIZE_LIMIT = 50_000_000
_FIELDS = ("path", "test", "rule", "fingerprint")

Entry = dict[str, str]


def read_baseline(path: Path) -> list[Entry]:
    if not path.exists():
        return []
    again = "Restore it, or delete it and run with --assertiva-write-baseline."
    try:
        if path.stat().st_size > _SIZE_LIMIT:
            raise ValueError("it is larger than 50 MB")
        document = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise Refusal(f"The baseline {path.name} cannot be read as JSON: {error}. {again}") from None
    match document:
        case {"version": int(version)} if version > VERSION:
            raise Refusal(f"The baseline {path.name} has format version {version}. Upgrade Assertiva.")
        case {"version": 1, "findings": list(entries)} if all(map(_is_entry, entries)):
            return entries
    raise Refusal(f"{path.name} is not a baseline of findings. {again}")


def _is_entry(entry: object) -> bool:
    return isinstance(entry, dict) and all(isinstance(entry.get(name), str) for name in _FIELDS)


def write_baseline(path: Path, findings: Iterable[Finding], keep: Callable[[Entry], bool] | None = None) -> None:
    """`keep` picks the earlier entries that this run could not judge."""
    entries = [entry for entry in read_baseline(path) if keep(entry)] if keep else []
    entries += [{name: getattr(found, name) or "" for name in _FIELDS} for found in findings if not found.waived]
    # One sorted entry a line keeps diffs and merges small.
    lines = ",\n".join(sorted({f"    {json.dumps(entry, ensure_ascii=False)}" for entry in entries}))
    text = f'{{\n  "version": {VERSION},\n  "findings": [\n{lines}\n  ]\n}}\n'
    try:
        write_atomically(path, text.encode("utf-8", "backslashreplace"))
    except OSError as error:
        raise Refusal(
            f"Cannot write the baseline {path}: {error.strerror}. Name another place with `baseline`."
        ) from None
