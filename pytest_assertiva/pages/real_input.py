"""Takes a step with the browser's own mouse and keyboard, exactly as a person could."""

import base64
from typing import TYPE_CHECKING

from pytest_assertiva.pages.steps import Step
from pytest_assertiva.pages.view import Control

if TYPE_CHECKING:
    from playwright.async_api import FilePayload, Page

_PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
_ATTACHMENTS = {
    "json": ("sample.json", "application/json", b"[]"),
    "csv": ("sample.csv", "text/csv", b"name,amount\nQuokka,3\n"),
    "image": ("sample.png", "image/png", base64.b64decode(_PIXEL)),
    "text": ("sample.txt", "text/plain", b"Quokka\n"),
}
_TYPED_KEY_BY_KEY = 40


def attachment(kind: str) -> FilePayload:
    name, media_type, content = _ATTACHMENTS[kind or "text"]
    return {"name": name, "mimeType": media_type, "buffer": content}


async def perform(page: Page, step: Step, control: Control | None) -> bool:
    """False if a person could not do it."""
    from playwright.async_api import Error

    element = (await page.evaluate_handle("step => __assertiva.aim(step)", step._asdict())).as_element()
    if element is None:
        return False
    match step.act:
        case "click" | "decline" | "dblclick" | "stroke" | "drag":
            return await _point(page, step, control)
        case "fill" if control and control.is_typed and len(step.value) <= _TYPED_KEY_BY_KEY:
            await element.focus()
            await page.keyboard.press("ControlOrMeta+a")
            await (page.keyboard.type(step.value) if step.value else page.keyboard.press("Delete"))
        case "fill":
            try:
                await element.fill(step.value, force=True)
            except Error:
                return False
            await page.keyboard.press("Shift")
        case "leave":
            await element.evaluate("element => element.blur()")
        case "choose":
            await element.focus()
            await element.select_option(label=step.value, force=True)
        case "press":
            if control:
                await element.focus()
            await page.keyboard.press(step.value)
        case "attach":
            await element.set_input_files(attachment(step.value))
    return True


async def _point(page: Page, step: Step, control: Control | None) -> bool:
    async def path() -> list[dict[str, float]]:
        return list(await page.evaluate("step => __assertiva.path(step)", step._asdict()))

    if control and control.hover:
        for point in await path():
            await page.mouse.move(point["x"], point["y"])
    points = await path()
    if not points:
        return False
    first, *rest = points
    if rest:
        await page.mouse.move(first["x"], first["y"])
        await page.mouse.down()
        # A drop needs two moves over its target.
        for point in (*rest, rest[-1]):
            await page.mouse.move(point["x"], point["y"])
        await page.mouse.up()
    else:
        await page.mouse.click(first["x"], first["y"], click_count=2 if step.act == "dblclick" else 1)
    # What shows only under the pointer is not part of the result.
    await page.mouse.move(0, 0)
    return True
