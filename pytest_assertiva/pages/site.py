"""Where the page comes from: a folder served on loopback, or an app that is already running on this machine."""

import contextlib
import http.server
import ipaddress
import json
import mimetypes
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from pytest_assertiva.errors import Refusal, Unanswered

_SOURCE_SCRIPT = re.compile(
    r"""<script\b(?![^>]*text/babel)[^>]*\bsrc=["']?([^"'\s>:]+\.(?:tsx?|jsx|vue|svelte))\b""", re.I
)
_BUILD_FOLDERS = ("dist", "build", "out", "dist/browser")
_TEXT_SUFFIXES = (".html", ".htm", ".js", ".mjs", ".json")
# The system's own table can be wrong about these, and a browser refuses a module of another type.
_TYPES = {".js": "text/javascript", ".mjs": "text/javascript", ".css": "text/css", ".wasm": "application/wasm"}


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
    with _Server(("127.0.0.1", 0), _Handler) as server:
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


def file_within(folder: Path, path: str) -> Path | None:
    """Links that lead outside, and hidden files such as `.env` and `.git`, are not part of a site."""
    with contextlib.suppress(OSError, ValueError):
        file = (folder / path.lstrip("/")).resolve()
        file = (file / "index.html").resolve() if file.is_dir() else file
        if file.is_file() and not any(part.startswith(".") for part in file.relative_to(folder).parts):
            return file
    return None


class _Server(http.server.ThreadingHTTPServer):
    site: Site
    request_queue_size = 64

    def handle_error(self, request: Any, client_address: Any) -> None:
        """The browser drops its connections whenever it leaves a page."""


class _Handler(http.server.BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        site = self.server.site
        # A request that comes through us as a proxy has a whole URL for its path.
        if site.folder is None or not self.path.startswith("/") or f"http://{self.headers['Host']}" != site.origin:
            self.close_connection = True
            return
        path = unquote(self.path.partition("?")[0])
        file = file_within(site.folder, path) or self._under_base(site.folder, path)
        if file is None:
            self.send_error(404)
            return
        site.served[path] = file
        data = file.read_bytes()
        kind = _TYPES.get(file.suffix.lower()) or mimetypes.guess_type(file.name)[0] or "application/octet-stream"
        declares = b"charset" in data[:1024].lower()
        self.send_response(200)
        self.send_header("Content-Type", f"{kind}; charset=utf-8" if kind == "text/html" and not declares else kind)
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Cache-Control", "max-age=3600")
        self.end_headers()
        self.wfile.write(data)

    def _under_base(self, folder: Path, path: str) -> Path | None:
        """A build made for a sub-path asks for `/app/assets/x.js`, and a router's own addresses all get the page."""
        if self.headers["Sec-Fetch-Dest"] == "document" and not Path(path).suffix:
            return file_within(folder, self.server.site.entry)
        is_asset = self.headers["Sec-Fetch-Dest"] in ("script", "style") and path.count("/") > 2
        return file_within(folder, path.split("/", 2)[2]) if is_asset else None

    def do_CONNECT(self) -> None:
        self.close_connection = True

    def log_message(self, format: str, *args: Any) -> None:
        pass
