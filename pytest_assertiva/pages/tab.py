"""One browser tab on the page. It takes steps, and keeps the trace of the current visit."""

import contextlib
import json
import time
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from pytest_assertiva.errors import Unanswered
from pytest_assertiva.pages import real_input
from pytest_assertiva.pages.chromium import HANG_CPU_SECONDS, Chromium, Hang
from pytest_assertiva.pages.network import Network
from pytest_assertiva.pages.options import Options
from pytest_assertiva.pages.samples import ORDINARY
from pytest_assertiva.pages.site import Site, origin_of
from pytest_assertiva.pages.steps import Moment, Step, Thrown, Trace
from pytest_assertiva.pages.view import View
from pytest_assertiva.wording import say

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, CDPSession, Page

VIEWPORT = (1280, 900)
# A folder is always visited on the same day, a Wednesday, so that its findings do not depend on the date.
EPOCH_MS = 1_781_085_600_000
_SCRIPTS = Path(__file__).parent / "browser"
_view_of = lru_cache(maxsize=200)(View)


class Unreachable(Exception):
    """The step's control is not there to be used."""


class CutOff(Exception):
    """The page would not stop. The message says how."""


@cache
def _program() -> str:
    paths = sorted(_SCRIPTS.glob("*.js"), key=lambda path: (path.name == "main.js", path.name))
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


class Tab:
    page: Page
    _session: CDPSession

    def __init__(self, chromium: Chromium, site: Site, options: Options) -> None:
        self.chromium, self.site, self.options = chromium, site, options
        self.network = Network(site, options.allow_origins, options.allow_writes)
        self.trace: Trace = []
        self.steps_taken = 0
        self.loads = 0
        self.elsewhere: set[str] = set()
        """The other pages that it tried to go to."""
        self._login = options.login()
        self._epoch = EPOCH_MS if site.folder else int(time.time() * 1000)
        self._context: BrowserContext | None = None
        self._is_soiled = False

    @property
    def view(self) -> View:
        return self.trace[-1].view

    def start(self) -> Moment:
        """Begins a visit to a clean page."""
        self.trace = []
        return self._record(Step("load"), real=False)

    def take(self, step: Step, real: bool = False) -> Moment:
        """`real` uses the browser's own mouse and keyboard, which is slower."""
        control = self.view.by_key.get(step.key)
        if step.key and not (control and control.usable and (step.act != "choose" or step.value in control.options)):
            raise Unreachable
        self.steps_taken += 1
        return self._record(step, real)

    def screenshot(self) -> bytes:
        return self.chromium.run(self.page.screenshot(caret="initial"))

    def _record(self, step: Step, real: bool) -> Moment:
        from playwright.async_api import Error

        hindrances = self.network.hindrances
        try:
            outcome, document = self.chromium.run(self._perform(step, real))
        except Hang:
            self._is_soiled = True
            raise CutOff(
                say("The page was cut off after {seconds} s of work without an answer.", seconds=HANG_CPU_SECONDS)
            ) from None
        except Error as error:
            if not self.chromium.browser.is_connected():
                raise
            self._is_soiled = True
            raise CutOff(say("The page crashed or went away: {reason}", reason=error.message.splitlines()[0])) from None
        if outcome.pop("endless"):
            raise CutOff(say("The page was cut off after {count} dialogs in a row.", count=len(outcome["dialogs"])))
        self._is_soiled |= outcome.pop("keeps_data")
        view = _view_of(document) if document else self.view
        outcome["errors"] = [Thrown(**error) for error in outcome["errors"]]
        outcome["hindered"] = outcome.get("hindered", False) or self.network.hindrances > hindrances
        self.trace.append(Moment(step, self.view if self.trace else view, view, **outcome))
        return self.trace[-1]

    async def _perform(self, step: Step, real: bool) -> tuple[dict[str, Any], str]:
        if step.act == "load":
            await self._clean()
            return await self._arrive(self.site.url)
        if step.act == "reload":
            return await self._arrive(None)
        if real or step.act == "attach":
            if not await real_input.perform(self.page, step, self.view.by_key.get(step.key)):
                raise Unreachable
            return await self._follow(await self._ask("observe(true)"))
        return await self._follow(await self._ask(f"act({json.dumps(step._asdict())})"))

    async def _ask(self, call: str) -> tuple[dict[str, Any], str]:
        """Goes straight to the page, which saves most of what Playwright's `evaluate` costs."""
        from playwright.async_api import Error

        request = {"expression": f"__assertiva.{call}", "awaitPromise": True, "returnByValue": True}
        answer = await self._session.send("Runtime.evaluate", request)
        if "exceptionDetails" in answer:
            raise Error(answer["result"].get("description", "its scripts broke ours"))
        head, _, document = answer["result"]["value"].partition("\n")
        outcome = json.loads(head)
        if await self.network.code_arrived():
            outcome, later = await self._ask("observe(true)")
            document = later or document
        return outcome, document

    async def _follow(self, answer: tuple[dict[str, Any], str]) -> tuple[dict[str, Any], str]:
        """A page may load itself again. It is not followed to any other."""
        outcome, document = answer
        destination, posts = outcome.pop("leaves"), outcome.pop("posts")
        if not destination:
            return answer
        is_home = origin_of(destination) == self.site.origin
        if posts and self.site.folder is None and is_home and self.options.allow_writes:
            async with self.page.expect_navigation(timeout=0):
                await self._session.send("Runtime.evaluate", {"expression": "__assertiva.post()"})
            landed, document = await self._observe_load()
        elif not posts and is_home and urlsplit(destination).path == urlsplit(self.view.address).path:
            landed, document = await self._arrive(destination.partition("#")[0])
        else:
            if posts and self.site.folder is None:
                self.network.withhold("POST", destination)
            else:
                self.elsewhere.add(self.site.place_of(destination.partition("?")[0]))
            return outcome | {"hindered": True}, document
        both = {name: outcome[name] + landed[name] for name in ("errors", "dialogs", "effects")}
        return landed | both | {"stirred": True, "reloaded": True}, document

    async def _arrive(self, url: str | None) -> tuple[dict[str, Any], str]:
        from playwright.async_api import Error

        self.loads += 1
        self.network.forget_loading()
        try:
            response = await (self.page.goto(url, timeout=0) if url else self.page.reload(timeout=0))
        except Error as error:
            if self.trace or "net::" not in error.message:
                raise
            for elsewhere in [url for url, kind in self.network.blocked.items() if kind == "document"]:
                raise Unanswered(
                    f"{self.site.entry} leads to another origin, {elsewhere}. If that is a login, use --login-state."
                ) from None
            cause = error.message.partition("net::")[2].split()[0]
            raise Unanswered(f"Cannot open {self.site.entry}: {cause}. Start the app, or correct the URL.") from None
        if not self.trace and response and response.status >= 400:
            raise Unanswered(
                f"{self.site.entry} answers with status {response.status}. "
                "Correct the URL, or log in with --login-state."
            )
        return await self._observe_load()

    async def _observe_load(self) -> tuple[dict[str, Any], str]:
        from playwright.async_api import Error

        # A page may send the visitor on to another as soon as it has loaded.
        for _ in range(5):
            with contextlib.suppress(Error):
                outcome, document = await self._ask("observe()")
                break
            await self.page.wait_for_load_state(timeout=0)
        else:
            outcome, document = await self._ask("observe()")
        del outcome["leaves"], outcome["posts"]
        return outcome, document

    async def _clean(self) -> None:
        """Reusing the tab is several times quicker than a new one, but does not clear databases or a hang."""
        if self._context and not self._is_soiled:
            await self._session.send("Runtime.evaluate", {"expression": "window.name = 'assertiva-clean'"})
            if self.site.folder is None:
                await self._context.clear_cookies()
                await self._context.add_cookies(self._login.get("cookies", []))
            if "#" in self.site.url:
                self._is_soiled = True
            else:
                return
        if self._context:
            await self._context.close()
        self._is_soiled = False
        self._context = await self.chromium.browser.new_context(
            viewport={"width": VIEWPORT[0], "height": VIEWPORT[1]},
            locale="en-US",
            timezone_id="UTC",
            proxy=self.network.proxy,
            service_workers="block",
            accept_downloads=False,
            ignore_https_errors=not self.options.allow_origins,
            storage_state=self._login or None,  # type: ignore[arg-type]
        )
        await self.network.watch(self._context)
        saved = [entry for entry in self._login.get("origins", []) if entry["origin"] == self.site.origin]
        storage = {item["name"]: item["value"] for entry in saved for item in entry.get("localStorage", [])}
        options = json.dumps(
            {"epoch": self._epoch, "storage": storage, "answer": ORDINARY[0], "readOnly": self.network.is_read_only}
        )
        await self._context.add_init_script(f'(() => {{"use strict"; const options = {options};\n{_program()}\n}})()')
        self.page = await self._context.new_page()
        self._session = await self._context.new_cdp_session(self.page)
