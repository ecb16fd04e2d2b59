"""Keeps credentials from the tests, and out of reports."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from pytest_assertiva.workspace.texts import text_of

MASK = "[redacted]"

_OF_A_RUNNER = re.compile(
    r"(?:PYTEST_|COV_CORE_|COVERAGE_|ASSERTIVA_|JEST_|VITEST|NODE_TEST_|NYC_|TOX_|GITHUB_|ACTIONS_|RUNNER_|CI_|GIT_"
    r"|BUILDKITE_|CIRCLE_|INPUT_).*|NODE_OPTIONS|NODE_V8_COVERAGE|PYTHON(?:HOME|STARTUP|INSPECT|OPTIMIZE|SAFEPATH)"
    r"|VIRTUAL_ENV|OLDPWD|_"
)
_SECRET_NAME = re.compile(
    r"TOKEN(?!IZ)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|APIKEY|PRIVATE_|COOKIE|WEBHOOK|CONNECTION_?STRING|AUTHORIZATION"
    r"|(?:^|_)(?:KEYS?|PASS|PW|PAT|SK|AUTH|DSN|JWT|SALT|BEARER)(?:_|$)|_PWD$|^PGPASS"
)
# These are not secret in themselves, but lead to an account or a server.
_ACCESS_NAME = re.compile(r"^(?:AWS|AZURE|ARM|GOOGLE|GCLOUD|CLOUDSDK|VAULT|SSH|GPG|MYSQL)_|^PG[A-Z]+$|^KUBECONFIG$")
_PUBLIC = re.compile(r"(?:CA_BUNDLE|CA_CERTS(?:_FILE)?|_CAINFO|INTEGRITY_KEYS|PUBLIC_KEY)$")
_SERVER = re.compile(r"^(?:jdbc:|(?:postgres|mysql|mariadb|mssql|mongodb|redis|amqp|smtp|oracle)[\w+]*://)", re.I)
_SECRET_TEXT = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]*PRIVATE KEY-----)?"
    r"|(?<![\w-])(?:gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b|xox[abeprs]-[\w-]{10,}"
    r"|[sr]k_(?:live|test)_\w{16,}|sk-[\w-]{32,}|AIza[\w-]{35}|npm_[A-Za-z0-9]{36}|pypi-[\w-]{50,}"
    r"|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})"
)
_SECRET_AFTER = re.compile(
    r"(://[^\s:/@]{0,100}:)[^\s/@]{1,200}(?=@)"
    r"|((?:Bearer|Authorization['\"]?: ['\"]?(?:Basic|Token)) )(?=[\w.~+/=-]*[\d=])[\w.~+/=-]{8,}"
    r"|((?:password|passwd|secret|token|api[_-]?key|(?:secret|access|private)[_-]key)"
    r"['\"]?(?:=|: ?| = (?=['\"]))['\"]?)"
    r"(?=[^\s'\",;&()\[\]{}]{0,100}\d)[^\s'\",;&()\[\]{}]{6,}",
    re.I,
)
# A coloured diff can cut a secret in two, and no report can show the codes.
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_SHORTEST = 6
_TELLING = re.compile(r"(?!/)(?:(?=.*\d)(?=.*[A-Za-z])\S{8,}|\S{16,})")


def is_secret(name: str, value: str) -> bool:
    return bool(_SECRET_NAME.search(name.upper()) or _SECRET_TEXT.search(value) or _SECRET_AFTER.search(value))


def scrub(environment: Mapping[str, str], let_through: Iterable[str]) -> tuple[dict[str, str], list[str]]:
    """The variables that tests get, and the names of the credentials that were withheld."""
    patterns = list(let_through)
    kept, withheld = {}, []
    for name, value in environment.items():
        if _PUBLIC.search(name) or any(fnmatchcase(name, pattern) for pattern in patterns):
            kept[name] = value
        elif is_secret(name, value) or _ACCESS_NAME.search(name.upper()) or _SERVER.match(value):
            withheld.append(name)
        elif not _OF_A_RUNNER.fullmatch(name):
            kept[name] = value
    return kept, sorted(withheld)


class Redactor:
    """Masks the values of secret variables, and text in the shape of a credential."""

    def __init__(self, *environments: Mapping[str, str]) -> None:
        pairs = [pair for environment in environments for pair in environment.items()]
        values = {value for name, value in pairs if _SECRET_NAME.search(name.upper()) and not _PUBLIC.search(name)}
        values |= {m[0][len(m[1]) :] for _, value in pairs for m in _SECRET_AFTER.finditer(value) if m[1]}
        # As a failure shows a value: line by line, or escaped.
        forms = {form for v in values for form in (v, *v.splitlines(), repr(v)[1:-1], json.dumps(v)[1:-1])}
        known = sorted((form for form in forms if len(form) >= _SHORTEST), key=len, reverse=True)
        self._telling = [form for form in known if _TELLING.fullmatch(form)]
        self._known = _any_of([*map(re.escape, known), *(cut for form in self._telling for cut in _cut_short(form))])

    @classmethod
    def of(cls, root: Path) -> Redactor:
        """For our own environment, and the `.env` files that a project's tests may load."""
        files = (file for pattern in (".env*", "*/.env*") for file in root.glob(pattern) if file.is_file())
        real = (file for file in files if file.suffix not in (".example", ".sample", ".template", ".dist"))
        return cls(os.environ, *map(_variables_in, real))

    def text(self, text: str) -> str:
        text = self._known.sub(MASK, _COLOUR.sub("", text))
        return _SECRET_AFTER.sub(lambda m: (m[1] or m[2] or m[3]) + MASK, _SECRET_TEXT.sub(MASK, text))

    @property
    def has_telling_values(self) -> bool:
        """Values that cannot be mistaken for a word or a path, and so can be masked wherever they are."""
        return bool(self._telling)

    def is_in(self, text: str) -> bool:
        return any(value in text for value in self._telling)

    def everywhere(self, data: Any) -> Any:
        """Plain data, with the telling values masked in all of its strings."""
        if isinstance(data, dict):
            return {key: self.everywhere(value) for key, value in data.items()}
        if isinstance(data, list | tuple):
            return [*map(self.everywhere, data)]
        for value in self._telling if isinstance(data, str) else ():
            data = data.replace(value, MASK)
        return data

    def event(self, event: dict[str, Any]) -> dict[str, Any]:
        """The fields in which a run's own words appear. A test's parameters can put a secret in its id."""
        for part in (event, event.get("crash") or {}, *event.get("subtests", ())):
            for name in ("failure", "message", "interrupted", "name"):
                if isinstance(part.get(name), str):
                    part[name] = self.text(part[name])
        if self._telling:
            event.update(
                {name: self.everywhere(event[name]) for name in event.keys() & {"id", "test", "effects", "deselected"}}
            )
        return event


def _any_of(patterns: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(patterns) or "(?!)")


def _cut_short(value: str) -> list[str]:
    """Runners show a long value as its start or its end, beside three dots or unittest's `[12 chars]`."""
    lengths = range(min(len(value) - 1, 120), _SHORTEST - 1, -1)
    starts = "|".join(re.escape(value[:length]) for length in lengths)
    ends = "|".join(re.escape(value[-length:]) for length in lengths)
    return [rf"(?:{starts})(?=\.\.\.|\[\d+ chars)", rf"(?:(?<=\.\.\.)|(?<=chars\]))(?:{ends})"]


def _variables_in(file: Path) -> dict[str, str]:
    lines = re.findall(r"(?m)^[ \t]*(?:export +)?(\w+) *= *(?:\"(.*)\"|'(.*)'|(\S+))", text_of(file))
    return {name: "".join(values) for name, *values in lines}
