"""Writes a finding as a Playwright test, which fails until the bug is fixed and needs nothing of ours."""

import json
import re
from typing import TYPE_CHECKING

from pytest_assertiva.pages.real_input import attachment
from pytest_assertiva.pages.rules import Expect
from pytest_assertiva.pages.samples import ORDINARY
from pytest_assertiva.pages.steps import Moment, Trace
from pytest_assertiva.pages.view import Control, View

if TYPE_CHECKING:
    from playwright.async_api import Locator, Page

_STROKES = ((0.2, 0.25, 0.45, 0.4), (0.6, 0.7, 0.85, 0.55), (0.25, 0.8, 0.45, 0.6))
_STATE = (
    "element => [element.outerHTML, ...[element, ...element.querySelectorAll('canvas, input')]"
    ".map(part => part.toDataURL?.() ?? part.checked)]"
)
_IS_ON = "control => String(control.ariaChecked ?? control.ariaPressed ?? control.ariaExpanded ?? control.checked)"
_CONTENT = "element => element.value ?? element.innerText"
_FOLDER = """
@pytest.fixture
def address():
    folder = Path(__file__).parent / {folder}
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{{server.server_port}}" + {path}
        server.shutdown()
"""
_RUNNING = """
@pytest.fixture
def address():
    return {url}
"""
_MODULE = '''"""Needs pytest-playwright, or another `page` fixture. Written by `assertiva page`."""

{imports}import pytest
from playwright.sync_api import expect

{address}

def {name}(page, address):
{body}
'''
_SERVER_IMPORTS = """from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

"""


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.isprintable()) if all(ord(c) < 0x10000 for c in text) else ascii(text)


async def locator_for(page: Page, control: Control, view: View) -> str:
    """The locator that a person would write, if Playwright finds exactly this control by it."""
    row = control.row
    scopes: list[tuple[str, Page | Locator]] = [("page", page)]
    if row and row.label:
        code = f"page.locator({_literal(control.listing)}).filter(has_text={_literal(row.label)})"
        scopes.append((code, page.locator(control.listing).filter(has_text=row.label)))
    for code, scope in scopes if control.role and control.name and not control.hover else ():
        found = scope.get_by_role(control.role, name=control.name, exact=True)  # type: ignore[arg-type]
        if await found.count() == 1 == await found.and_(page.locator(control.at)).count():
            return f"{code}.get_by_role({_literal(control.role)}, name={_literal(control.name)}, exact=True)"
    return f"page.locator({_literal(control.at)})"


def _action(moment: Moment, target: str) -> list[str]:
    act, _, value = moment.step
    control = moment.control
    row = control.row if control and control.hover else None
    lines = [f"page.locator({_literal(row.at)}).hover()"] if row else []
    if moment.dialogs:
        answer = "dismiss()" if act == "decline" else f"accept({_literal(ORDINARY[0])})"
        lines.append(f'page.once("dialog", lambda dialog: dialog.{answer})')
    match act:
        case "click" | "decline":
            # A styled tick box may itself be invisible.
            is_tick = control is not None and control.type in ("checkbox", "radio")
            lines.append(f'{target}.dispatch_event("click")' if is_tick else f"{target}.click()")
        case "dblclick":
            lines.append(f"{target}.dblclick()")
        case "fill":
            lines += [f"{target}.fill({_literal(value)})", 'page.keyboard.press("Shift")']
        case "leave":
            lines.append(f"{target}.blur()")
        case "choose":
            lines.append(f"{target}.select_option(label={_literal(value)})")
        case "press":
            lines.append(f"{target or 'page.keyboard'}.press({_literal(value)})")
        case "attach":
            lines.append(f"{target}.set_input_files({attachment(value)!r})")
        case "drag" if value:
            lines.append(f"{target}.drag_to(page.locator({_literal(value)}))")
        case "drag" | "stroke":
            parts = _STROKES[int(value or 0) % len(_STROKES)]
            points = [
                f'box["x"] + box["width"] * {x}, box["y"] + box["height"] * {y}' for x, y in (parts[:2], parts[2:])
            ]
            lines += [f"box = {target}.bounding_box()", f"page.mouse.move({points[0]})", "page.mouse.down()"]
            lines += [f"page.mouse.move({points[1]}, steps=3)", "page.mouse.up()"]
        case "reload":
            lines.append("page.reload()")
    return [*lines, "page.clock.run_for(4000)"]


def _assertion(expect: Expect) -> list[str]:
    place, value = f"page.locator({_literal(expect.at)})", _literal(expect.value)
    match expect.kind:
        case "text":
            return [f"expect({place}.filter(has_text={value})).not_to_have_count(0)"]
        case "no-text":
            texts = f"texts = {place}.filter(visible=True).all_inner_texts()"
            return [texts, f'assert not any({value} in " ".join(text.split()) for text in texts)']
        case "value":
            return [f'assert {place}.evaluate("field => field.selectedOptions?.[0].label ?? field.value") == {value}']
        case "state":
            return [f"assert {place}.evaluate({_literal(_IS_ON)}) == {value}"]
        case "attribute":
            name, _, wanted = expect.value.partition("=")
            return [f"expect({place}).to_have_attribute({_literal(name)}, {_literal(wanted)})"]
        case "count":
            return [f"expect({place}).to_have_count({expect.value})"]
        case "script":
            return [f"assert {place}.{'evaluate_all' if expect.value.startswith('rows =>') else 'evaluate'}({value})"]
        case "quiet":
            return ["assert errors == []"]
        case "change" | "no-change":
            return [f"assert {place}.evaluate({_literal(_STATE)}) {'!=' if expect.kind == 'change' else '=='} before"]
        case "any-change":
            return ["assert any(state != states[0] for state in states)"]
        case "same":
            return [f"assert {place}.evaluate({_literal(_CONTENT)}) == before"]
        case "pages":
            return [f"assert rows + {place}.count() == {expect.value}"]


def test_body(trace: Trace, locators: list[str], expect: Expect) -> list[str]:
    moments = list(zip(trace[1:], locators, strict=True))[: expect.after]
    place = f"page.locator({_literal(expect.at)})"
    lines = ["page.clock.install()", "page.goto(address)", "page.clock.run_for(4000)"]
    if expect.kind == "quiet":
        lines[:0] = ["errors = []", 'page.on("pageerror", lambda error: errors.append(error))']
    if expect.kind == "pages":
        lines.append("rows = 0")
    if expect.kind == "any-change":
        lines.append(f"states = [{place}.evaluate({_literal(_STATE)})]")
    for number, (moment, target) in enumerate(moments, 1):
        action = _action(moment, target)
        if expect.kind.endswith("change") and number == len(moments):
            lines.append(f"before = {place}.evaluate({_literal(_STATE)})")
        if expect.kind == "pages" and all(later.verb == "next" for later, _ in moments[number - 1 :]):
            count = f"rows += {place}.count()"
            lines += [f"while {target}.is_enabled() and rows < 10_000:", *(f"    {line}" for line in (count, *action))]
            break
        if (
            expect.kind in ("no-text", "count", "script", "quiet")
            and number == len(moments)
            and moment.pressed
            and moment.verb
            and not moment.pressed.hover
        ):
            # Taking the control away is one way to fix it.
            action = [f"if {target}.is_visible() and {target}.is_enabled():", *(f"    {line}" for line in action)]
        lines += action
        if expect.kind == "any-change":
            lines.append(f"states.append({place}.evaluate({_literal(_STATE)}))")
        if expect.kind == "same" and str(number) == expect.value:
            lines.append(f"before = {place}.evaluate({_literal(_CONTENT)})")
    return [*lines, *_assertion(expect)]


def test_module(name: str, message: str, body: list[str], url: str, folder: str | None) -> str:
    """`folder` is the site's, as seen from the test's own."""
    path = "/" + url.split("/", 3)[3]
    address = (
        _RUNNING.format(url=_literal(url))
        if folder is None
        else _FOLDER.format(folder=_literal(folder), path=_literal(path))
    )
    lines = [f"# {' '.join(message.split())}", *body]
    return _MODULE.format(
        imports="" if folder is None else _SERVER_IMPORTS,
        address=address,
        name="test_" + re.sub(r"\W", "_", name),
        body="\n".join(f"    {line}" for line in lines),
    )
