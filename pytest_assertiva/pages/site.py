"""Where the page comes from: a folder served on loopback, or an app that is already running on this machine."""

import contextlib
import ipaddress
import json
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from pytest_assertiva.errors import Refusal, Unanswered
from pytest_assertiva.pages.folder_server import FolderServer, file_within

_SOURCE_SCRIPT = re.compile(
    r"""<script\b(?![^>]*text/babel)[^>]*\bsrc=["']?([^"'\s>:]+\.(?:tsx?|jsx|vue|svelte))\b""", re.I
)
_BUILD_FOLDERS = ("dist", "build", "out", "dist/browser")
_TEXT_SUFFIXES = (".html", ".htm", ".js", ".mjs", ".json")


@dataclass
class Site:
    url: str
    proxy: str
    """Every request to another origin is sent here, and refused."""
    folder: Path | None = None
    entry: str = ""
    served: dict[str, Path] = field(default_factory=dict)

    @property
    def origin(self) -> str:
        return origin_of(self.url)

    def place_of(self, url: str) -> str:
        """A URL as the user knows it: a file of the folder, or else the URL."""
        if self.folder is None or origin_of(url) != self.origin:
            return url
        file = self.served.get(unquote(urlsplit(url).path))
        return file.relative_to(self.folder).as_posix() if file else unquote(urlsplit(url).path).lstrip("/")

    def sources(self) -> dict[str, str]:
        """The text of the page and its scripts, the page first."""
        files = sorted(set(self.served.values()), key=lambda file: (file.suffix not in (".html", ".htm"), file))
        return {
            file.relative_to(self.folder).as_posix(): file.read_text(encoding="utf-8", errors="replace")
            for file in files
            if self.folder and file.suffix.lower() in _TEXT_SUFFIXES
        }


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    scheme = {"ws": "http", "wss": "https"}.get(parts.scheme, parts.scheme)
    host = parts.netloc.rpartition("@")[2].lower().removesuffix(":443" if scheme == "https" else ":80")
    return f"{scheme}://{host}"


def is_url(target: str) -> bool:
    return bool(re.match(r"https?://|(localhost|127\.0\.0\.1|\[::1\]):\d", target, re.I))


@contextlib.contextmanager
def open_site(target: str, entry: str | None = None) -> Iterator[Site]:
    url = _local_url(target) if is_url(target) else None
    if url and entry:
        raise Refusal("--entry names a page in a folder. With a running app, put the page's path in the URL.")
    folder, page = (None, "") if url else _locate(Path(target).expanduser(), entry)
    with FolderServer() as server:
        address = f"http://127.0.0.1:{server.server_port}"
        # Routers know the front page as "/".
        path = quote(re.sub(r"(^|/)index\.html$", r"\1", page))
        server.site = Site(url or f"{address}/{path}", address, folder, page or url or "")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.site
        finally:
            server.shutdown()


def _local_url(target: str) -> str:
    url = target if "://" in target else f"http://{target}"
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname or "", parts.port
    except ValueError as error:
        raise Refusal(f"{target} is not a URL: {error}. Write it like http://localhost:3000/.") from None
    with contextlib.suppress(ValueError):
        host = "localhost" if ipaddress.ip_address(host).is_loopback else host
    if host != "localhost" and not host.endswith(".localhost"):
        raise Refusal(
            f"{target} is not on this machine, and the check presses every button. "
            "Run the app locally and give its localhost URL, or give the folder of its build."
        )
    return parts._replace(path=parts.path or "/").geturl()


def _locate(target: Path, entry: str | None) -> tuple[Path, str]:
    if not target.exists():
        raise Refusal(f"There is no {target}. Give a folder, an HTML file or a URL such as http://localhost:3000/.")
    if target.is_file():
        target, entry = target.parent, target.name
    folder = target.resolve()
    pages = sorted(path.name for path in folder.iterdir() if path.suffix.lower() in (".html", ".htm"))
    if entry is None:
        fronts = [name for name in pages if name.lower().startswith("index.")] or pages
        if len(fronts) > 1:
            raise Refusal(f"{target} has several pages. Choose one with --entry: {', '.join(fronts[:8])}.")
        if not fronts:
            raise Unanswered(f"{target} has no HTML page. {build_advice(folder) or 'Name one with --entry.'}")
        entry = fronts[0]
    page = file_within(folder, entry.replace("\\", "/"))
    if page is None or page.suffix.lower() not in (".html", ".htm"):
        raise Refusal(f"{entry} is not an HTML page inside {target}. Name one that is.")
    text = page.read_text(encoding="utf-8", errors="replace")
    source = _SOURCE_SCRIPT.search(text)
    if source or "%PUBLIC_URL%" in text:
        why = f"it loads {source[1]}, which a browser cannot run" if source else "it still holds %PUBLIC_URL%"
        advice = build_advice(folder) or build_advice(folder.parent) or "Build it, and check the built folder."
        raise Unanswered(f"{entry} is unbuilt source: {why}. {advice}")
    return folder, page.relative_to(folder).as_posix()


def build_advice(folder: Path) -> str:
    """What to run first, if the folder is a project that needs building."""
    if not (folder / "package.json").is_file():
        return ""
    for name in _BUILD_FOLDERS:
        if (folder / name / "index.html").is_file():
            return f"Build it again if it has changed, and check its build: `assertiva page {folder / name}`."
    locks = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun"}
    tool = next((tool for lock, tool in locks.items() if (folder / lock).exists()), "npm")
    with contextlib.suppress(ValueError, KeyError, TypeError):
        if json.loads((folder / "package.json").read_bytes())["scripts"]["build"]:
            return f"Run `{tool} install && {tool} run build` first, then check the folder that it writes."
    return "Start its development server, and give that URL."
