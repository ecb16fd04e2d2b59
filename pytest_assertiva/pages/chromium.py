"""Starts Chromium, and waits for its answers only so long."""

import asyncio
import contextlib
import os
import shutil
import time
from collections.abc import Awaitable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from unittest import mock

from pytest_assertiva.errors import Refusal, Unanswered
from pytest_assertiva.extras import install_command
from pytest_assertiva.workspace.scratch import marked, scratch_folder

if TYPE_CHECKING:
    from playwright.async_api import Browser, Playwright


# A page is cut off by the processor time that it uses, which a busy machine does not change.
HANG_CPU_SECONDS = 5
HANG_SECONDS = 60
# Chromium makes a socket in the temporary folder, and a socket's path is limited.
_LONGEST_TEMP = 55
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "chrome", "microsoft-edge")
_FLAGS = (
    "--disable-gpu",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-smooth-scrolling",
    "--disable-site-isolation-trials",
)


class Hang(Exception):
    """The page did not answer."""


class Chromium:
    """Playwright's asynchronous API on a loop of our own, because the synchronous one cannot give up on a script."""

    def __init__(self, loop: asyncio.AbstractEventLoop, browser: Browser) -> None:
        self._loop = loop
        self.browser = browser

    def run[T](self, work: Awaitable[T]) -> T:
        return self._loop.run_until_complete(self._watched(asyncio.ensure_future(work, loop=self._loop)))

    async def _watched[T](self, task: asyncio.Future[T]) -> T:
        started, cpu_at_first = time.monotonic(), None
        while not (await asyncio.wait([task], timeout=1))[0]:
            cpu = await self._page_cpu()
            cpu_at_first = cpu if cpu_at_first is None else cpu_at_first
            if cpu - cpu_at_first > HANG_CPU_SECONDS - 1 or time.monotonic() - started > HANG_SECONDS:
                task.cancel()
                raise Hang
        return task.result()

    async def _page_cpu(self) -> float:
        session = await self.browser.new_browser_cdp_session()
        processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
        await session.detach()
        return float(sum(process["cpuTime"] for process in processes if process["type"] == "renderer"))


@contextlib.contextmanager
def open_chromium(program: str | None = None) -> Iterator[Chromium]:
    try:
        from playwright.async_api import Error, async_playwright
    except ImportError:
        raise Unanswered(f"Checking a page needs Playwright. Run: {install_command('pages')}") from None
    if program and not shutil.which(program):
        raise Refusal(f"--browser {program} is not a program. Give the path of Chromium or Chrome.")
    with scratch_folder() as scratch, asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        loop = runner.get_loop()
        inside = marked(scratch) | dict.fromkeys(("TMPDIR", "TEMP"), str(scratch))
        # Playwright's driver, which makes the profile, takes our environment and no other.
        with mock.patch.dict(os.environ, inside):
            playwright = loop.run_until_complete(async_playwright().start())
        variables = os.environ | (inside if len(bytes(scratch)) <= _LONGEST_TEMP else marked(scratch))
        try:
            browser = loop.run_until_complete(_launch(playwright, program, variables))
            try:
                yield Chromium(loop, browser)
            finally:
                with contextlib.suppress(Error):
                    loop.run_until_complete(browser.close())
        except Error as error:
            raise Unanswered(f"Chromium failed: {error.message.splitlines()[0]} Run the check again.") from None
        finally:
            loop.run_until_complete(playwright.stop())


async def _launch(playwright: Playwright, program: str | None, variables: dict[str, str]) -> Browser:
    from playwright.async_api import Error

    on_path = filter(None, map(shutil.which, [program] if program else _PROGRAMS))
    has_own = not program and Path(playwright.chromium.executable_path).parents[2].is_dir()
    problem = "none was found"
    for path in [*([None] if has_own else []), *on_path]:
        # Chromium's sandbox cannot start as root, nor in most containers.
        for sandbox in (True, False):
            try:
                return await playwright.chromium.launch(
                    executable_path=path, args=_FLAGS, chromium_sandbox=sandbox, env={**variables}
                )
            except Error as error:
                problem = error.message.splitlines()[0]
    raise Unanswered(
        f"Checking a page needs Chromium ({problem}). "
        "Run `python -m playwright install chromium`, or put chromium or google-chrome on PATH."
    )
