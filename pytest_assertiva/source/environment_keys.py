"""The environment variables that code reads, and those that an example file lists. A real `.env` is never opened."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_EXAMPLES = (".env.example", ".env.sample", ".env.template")
_KEY = r"([A-Z][A-Z0-9_]*)"
_READS_KEY = re.compile(
    rf"""\b(?:environ(?:\.get|\.pop)?|[gG]etenv|LookupEnv|env::var|env\.get|ENV(?:\.fetch)?|_ENV|process\.env)
    \s*[(\[]\s*["']{_KEY}["'](?!\]\s*=[^=]) | \b(?:process|import\.meta)\.env\.{_KEY}\b(?!\s*=[^=])""",
    re.VERBOSE,
)
_OF_THE_SYSTEM = re.compile(
    r"(?:PATH|HOME|USER(?:NAME|PROFILE)?|LANG|LC_\w+|TERM|SHELL|PWD|TE?MP(?:DIR)?|TZ|CI|NO_COLOR|COLUMNS|EDITOR|PAGER"
    r"|(?:LOCAL)?APPDATA|XDG_\w+|NODE_ENV|VIRTUAL_ENV|PYTHON\w+|GITHUB_\w+|HOSTNAME)$"
)


def keys_read(text: str) -> Iterator[tuple[str, int]]:
    """Each with its line. Those that the system sets are left out."""
    for read in _READS_KEY.finditer(text):
        if not _OF_THE_SYSTEM.match(key := read[1] or read[2]):
            yield key, text.count("\n", 0, read.start()) + 1


def documented_keys(root: Path, path: str) -> tuple[str | None, set[str]]:
    """The example file nearest to a source file, and the keys in all those above it."""
    folders = PurePosixPath(path).parents
    examples = [file for folder in folders for name in _EXAMPLES if (file := root / folder / name).is_file()]
    # An example that is a link may lead to the real thing.
    examples = [example for example in examples if example.resolve().name in _EXAMPLES]
    text = "\n".join(example.read_text(encoding="utf-8-sig", errors="replace") for example in examples)
    keys = set(re.findall(r"^[\s#]*(?:export\s+)?(\w+)\s*(?:[=:]|$)", text, re.MULTILINE))
    return examples[0].relative_to(root).as_posix() if examples else None, keys
