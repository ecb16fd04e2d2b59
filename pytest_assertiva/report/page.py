"""The HTML page: fixed assets around the report's JSON, which the browser renders.

Nothing here depends on the report's content, so the assets are joined without a template engine, whose import alone
would cost more than the whole report.
"""

import base64
import hashlib
import html
import json
from pathlib import Path

from pytest_assertiva.report.encoding import encode

ASSETS = Path(__file__).with_name("assets")
TRANSLATIONS = Path(__file__).with_name("translations")
PAGE_CATALOG = "page.json"


def build_page(evidence: bytes, name: str) -> bytes:
    """The page for the bytes of NAME.json."""
    style = _join(sorted(ASSETS.glob("*.css")))
    script = _join(sorted(ASSETS.glob("*.js"), key=lambda path: (path.name == "main.js", path.name)))
    slots = {
        b"policy": _policy(style, script),
        b"name": html.escape(name).encode(),
        b"style": style,
        b"script": script,
        b"translations": _as_script_text(encode(_translations())),
        b"report": _as_script_text(evidence),
    }
    # Slots are named as @@name@@, so every second piece is a name.
    pieces = _join([ASSETS / "shell.html"]).split(b"@@")
    pieces[1::2] = [slots[slot] for slot in pieces[1::2]]
    return b"".join(pieces)


def _join(paths: list[Path]) -> bytes:
    # A browser turns CRLF into LF before it checks the policy's hashes.
    return b"\n".join(path.read_bytes() for path in paths).replace(b"\r\n", b"\n")


def _policy(style: bytes, script: bytes) -> bytes:
    """Allows the page's own style and script, and no request of any kind."""
    hashes = tuple(base64.b64encode(hashlib.sha256(text).digest()) for text in (style, script))
    return (
        b"default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; "
        b"style-src 'sha256-%b'; script-src 'sha256-%b'" % hashes
    )


def _as_script_text(document: bytes) -> bytes:
    # In JSON, "<" occurs only inside strings. Without it there is no "</script>" and no "<!--".
    return document.replace(b"<", rb"\u003c")


def _translations() -> dict[str, dict[str, dict[str, str]]]:
    """For each language, the page's own words, and the sentences that Python code puts in reports."""
    languages: dict[str, dict[str, dict[str, str]]] = {}
    for path in sorted(TRANSLATIONS.glob("*/*.json")):
        catalogs = languages.setdefault(path.parent.name, {"page": {}, "sentences": {}})
        catalogs["page" if path.name == PAGE_CATALOG else "sentences"].update(json.loads(path.read_bytes()))
    return languages
