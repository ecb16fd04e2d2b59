"""The HTML page: a fixed shell around the report's JSON, which the browser renders."""

import base64
import hashlib
import json
from pathlib import Path

from pytest_assertiva.home import Cache, digest
from pytest_assertiva.report.encoding import encode

HERE = Path(__file__).parent
ASSETS = HERE / "assets"
TRANSLATIONS = HERE / "translations"
PAGE_CATALOG = "page.json"
EVIDENCE_SLOT = "\0"


def build_page(evidence: bytes, name: str) -> bytes:
    """The page for the bytes of NAME.json."""
    # The shell is cached because importing jinja2 costs more than the rest of the report.
    cache = Cache(HERE, "page")
    key = digest(*(path.read_bytes() for path in (Path(__file__), *sorted(ASSETS.iterdir()), *_catalogs())))
    shell = cache.get(name, key)
    if shell is None:
        shell = _render_shell(name)
        cache.put(name, key, shell)
    return shell.replace(EVIDENCE_SLOT.encode(), _as_script_text(evidence))


def _render_shell(name: str) -> bytes:
    import jinja2

    style = _join(sorted(ASSETS.glob("*.css")))
    script = _join(sorted(ASSETS.glob("*.js"), key=lambda path: (path.name == "main.js", path.name)))
    template = jinja2.Environment(autoescape=True).from_string(_join([ASSETS / "shell.html"]))
    return template.render(
        name=name,
        policy=_policy(style, script),
        style=style,
        script=script,
        translations=_as_script_text(encode(_translations())).decode(),
        report=EVIDENCE_SLOT,
    ).encode()


def _join(paths: list[Path]) -> str:
    # Reading as text turns CRLF into LF, as a browser does before it checks the policy's hashes.
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def _policy(style: str, script: str) -> str:
    """Allows the page's own style and script, and no request of any kind."""
    hashes = (base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in (style, script))
    return (
        "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; "
        "style-src 'sha256-{}'; script-src 'sha256-{}'".format(*hashes)
    )


def _as_script_text(document: bytes) -> bytes:
    # In JSON, "<" occurs only inside strings. Without it there is no "</script>" and no "<!--".
    return document.replace(b"<", rb"\u003c")


def _catalogs() -> list[Path]:
    return sorted(TRANSLATIONS.glob("*/*.json"))


def _translations() -> dict[str, dict[str, dict[str, str]]]:
    """For each language, the page's own words, and the sentences that Python code puts in reports."""
    languages: dict[str, dict[str, dict[str, str]]] = {}
    for path in _catalogs():
        catalogs = languages.setdefault(path.parent.name, {"page": {}, "sentences": {}})
        catalogs["page" if path.name == PAGE_CATALOG else "sentences"].update(json.loads(path.read_bytes()))
    return languages
