"""Serves a folder's files on loopback, and refuses every request that reaches it as a proxy."""

import contextlib
import http.server
import mimetypes
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

if TYPE_CHECKING:
    from pytest_assertiva.pages.site import Site

# The system's own table can be wrong about these, and a browser refuses a module of another type.
_TYPES = {".js": "text/javascript", ".mjs": "text/javascript", ".css": "text/css", ".wasm": "application/wasm"}


def file_within(folder: Path, path: str) -> Path | None:
    """Links that lead outside, and hidden files such as `.env` and `.git`, are not part of a site."""
    with contextlib.suppress(OSError, ValueError):
        file = (folder / path.lstrip("/")).resolve()
        file = (file / "index.html").resolve() if file.is_dir() else file
        if file.is_file() and not any(part.startswith(".") for part in file.relative_to(folder).parts):
            return file
    return None


class FolderServer(http.server.ThreadingHTTPServer):
    site: Site
    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """The browser drops its connections whenever it leaves a page."""


class _Handler(http.server.BaseHTTPRequestHandler):
    server: FolderServer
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
