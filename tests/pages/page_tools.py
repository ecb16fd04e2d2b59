import contextlib
import http.server
import shutil
import threading


def need_chromium(need):
    if not shutil.which("chromium-headless-shell") and not shutil.which("chromium-browser"):
        need("chromium")


# What pytest-playwright would provide.
PAGE_FIXTURE = """
import shutil
import pytest
from playwright.sync_api import sync_playwright

@pytest.fixture
def page():
    program = next(filter(None, map(shutil.which, ["chromium-headless-shell", "chromium", "chromium-browser"])))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program).new_page()
"""


@contextlib.contextmanager
def app(page):
    """A server on loopback that answers every request with one page, and keeps a list of the requests."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
            requests.append((self.command, self.path, self.headers["Cookie"], body))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.send_header("Access-Control-Allow-Origin", "*")
            self.end_headers()
            self.wfile.write(page.encode())

        do_GET = do_POST = do_DELETE = answer

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
