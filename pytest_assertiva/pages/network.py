"""What the page may ask for, and the record of what it was refused."""

import asyncio
import re
from typing import TYPE_CHECKING

from pytest_assertiva.pages.site import Site, origin_of

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, ProxySettings, Request, Response, Route, WebSocketRoute

_READING = ("GET", "HEAD", "OPTIONS")
# The page works the same without these.
_DECORATION = re.compile(r"font|icon|analytics|googletagmanager|gtag|plausible|sentry|hotjar|normalize|reset", re.I)
_CODE = ("script", "stylesheet")
_DATA = ("fetch", "xhr", "eventsource", "document")
_PATIENCE = 20


class Network:
    def __init__(self, site: Site, allowed_origins: tuple[str, ...], allow_writes: bool) -> None:
        self._site = site
        self._origins = {site.origin, *map(origin_of, allowed_origins)}
        self.is_read_only = not allow_writes and (site.folder is None or len(self._origins) > 1)
        """There is real data within reach, and it must not change."""
        self.blocked: dict[str, str] = {}
        """The kind of each request to another origin, by its URL."""
        self.withheld: set[str] = set()
        """The requests that would have changed a running app's data."""
        self.missing: dict[str, str] = {}
        """The kind of each file of the site that was not found."""
        self.hindrances = 0
        self._loading: set[Request] = set()
        self._idle = asyncio.Event()

    @property
    def proxy(self) -> ProxySettings:
        """Unlike a route, a proxy also catches redirects, workers and sockets, and it leaves the cache on."""
        hosts = []
        for origin in sorted(self._origins):
            scheme, _, host = origin.partition("://")
            hosts.append(host if re.search(r":\d+$", host) else f"{host}:{443 if scheme == 'https' else 80}")
        return {"server": self._site.proxy, "bypass": ",".join(["<-loopback>", *hosts])}

    def lacks(self, kind: str) -> list[str]:
        """The scripts, or the stylesheets, that were blocked and that the page may depend on."""
        return [url for url, its_kind in self.blocked.items() if its_kind == kind and not _DECORATION.search(url)]

    async def watch(self, context: BrowserContext) -> None:
        context.on("request", self._on_request)
        context.on("response", self._on_response)
        context.on("requestfinished", self._on_end)
        context.on("requestfailed", self._on_end)
        context.on("page", lambda page: page.on("websocket", lambda socket: self._note(socket.url, "websocket")))
        if self.is_read_only:
            await context.route(lambda url: origin_of(url) in self._origins, self._only_read)
            await context.route_web_socket(lambda url: origin_of(url) in self._origins, self._only_listen)

    def _note(self, url: str, kind: str) -> None:
        if origin_of(url) not in self._origins:
            self.blocked.setdefault(url.partition("?")[0], kind)
            self.hindrances += kind in (*_DATA, "websocket") and not _DECORATION.search(url)

    def _on_request(self, request: Request) -> None:
        if request.url.startswith("http"):
            is_framed = request.resource_type == "document" and request.frame.parent_frame is not None
            self._note(request.url, "frame" if is_framed else request.resource_type)
            if request.resource_type in _CODE:
                self._loading.add(request)

    def _on_response(self, response: Response) -> None:
        kind = response.request.resource_type
        if response.status >= 400 and self._site.folder and kind in (*_CODE, *_DATA):
            self.missing.setdefault(self._site.place_of(response.url), kind)
            # A folder has no back end to answer.
            self.hindrances += kind in _DATA

    def _on_end(self, request: Request) -> None:
        self._loading.discard(request)
        self._idle.set()

    async def _only_read(self, route: Route) -> None:
        if route.request.method in _READING:
            await route.continue_()
        else:
            self.withhold(route.request.method, route.request.url)
            await route.abort()

    def _only_listen(self, socket: WebSocketRoute) -> None:
        socket.connect_to_server()
        socket.on_message(lambda _: self.withhold("WebSocket", socket.url))

    def withhold(self, method: str, url: str) -> None:
        self.withheld.add(f"{method} {self._site.place_of(url.partition('?')[0])}")
        self.hindrances += 1

    def forget_loading(self) -> None:
        self._loading.clear()

    async def code_arrived(self) -> bool:
        """Waits for the scripts and styles that are on their way, and says whether there were any."""
        waited = bool(self._loading)
        try:
            while self._loading:
                self._idle.clear()
                await asyncio.wait_for(self._idle.wait(), _PATIENCE)
        except TimeoutError:
            self._loading.clear()
        return waited
