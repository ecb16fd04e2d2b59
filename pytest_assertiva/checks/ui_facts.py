"""What a UI test does and looks at. Playwright has the same words in Python and JavaScript, so one reading serves."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from pytest_assertiva.checks.cases import Case
from pytest_assertiva.source.facts import Call
from pytest_assertiva.wording import say

# Names are compared in lower case and without underscores.
_DRIVES_A_PAGE = re.compile(r"goto|setcontent|getby(?:role|text|label|testid|placeholder)|locator")
_RENDERS = re.compile(r"render\w*|(?:get|find|query)(?:all)?by\w+|userevent|fireevent")
_ACTIONS = frozenset(
    {"click", "dblclick", "fill", "press", "presssequentially", "check", "uncheck", "setchecked", "selectoption", "tap"}
    | {"dragto", "draganddrop", "setinputfiles", "type", "selectoptions", "upload", "paste", "keyboard", "tab", "hover"}
)
_WAITS_FOR_AN_EFFECT = re.compile(
    r"waitfor(?!timeout|loadstate)\w*|expect\w*|assert\w*|to[bhcm]\w+|(?:get|find)\w*by\w+"
)
_LOOKS_AT_NOTHING = re.compile(r"getby\w+|locator|first|last|nth|filter|waitfor(?:timeout|loadstate)|sleep|log|print")
_LETS_GO = re.compile(r"(?:Up|Leave|Out|End|blur)$")
_TIDIES_UP = re.compile(r"clean ?up|tear ?down|log ?out|sign ?out|finally", re.IGNORECASE)
_LOCATES = re.compile(
    r"""(?:locator|query_?selector(?:_?all)?|closest|wait_?for_?selector|\$\$?|page\.(?:click|fill|hover|check|press))"""
    r"""(?:<\w+>)?\(\s*[rf]?(["'`])((?:\\.|(?!\1).)*)\1""",
    re.IGNORECASE,
)
_WALKS = re.compile(
    r"(?:\.(?:parentElement|parentNode|(?:first|last|next|previous)(?:Element)?(?:Child|Sibling))\b[?!]?"
    r"|\.child(?:ren|Nodes)\[\d+\][?!]?){2,}"
)
_TEST_ID = re.compile(r"data-(?:test(?:-?id)?|cy|qa|pw|automation-id)\b")
_POSITION = re.compile(r":(?:nth-(?:last-)?(?:child|of-type)|(?:first|last)-(?:child|of-type))")
_GENERATED_CLASS = re.compile(
    r"\.(?:(?:css|sc|jss|svelte|emotion|jsx)-?\w*\d\w*|sc-\w+|Mui\w+-\w+|\w+__?(?=\w*\d)\w{5,6}\b)"
)
_LAYOUT = re.compile(r"(?:div|span|body|html|section)?(?:\.[\w\\:-]+)*")
# What a check looks at, by the words in it.
_OBSERVATIONS = (
    (say("role and name"), r"byrole|bylabel|byalttext|accessible(?:name|description)|tohaverole|ariasnapshot"),
    (say("state"), r"tobe(?:checked|disabled|enabled|editable|required|invalid|valid)|is(?:checked|disabled|enabled)"
                   r"|aria-|tohave(?:display|form)?value|inputvalue"
                   r"|(?:checked|expanded|pressed|selected)\s*[:=]"),
    (say("text"), r"bytext|tohavetext|tocontaintext|textcontent|innertext"),
    (say("presence"), r"tobe(?:visible|hidden|attached|inthedocument)|isvisible|tohavecount|\.count\("),
    (say("keyboard and focus"), r"tobefocused|tohavefocus|activeelement"),
    (say("visuals"), r"screenshot|imagesnapshot|tohave(?:css|style)|boundingbox|computedstyle|inviewport"),
    (say("address and title"), r"tohave(?:url|title)|page\.url|waitforurl|location\."),
    (say("storage"), r"localstorage|sessionstorage|cookie|indexeddb|storagestate"),
    (say("network"), r"(?:waitfor|expect)(?:request|response)|postdata"
                     r"|\bon\(.re(?:quest|sponse)|\bfetch\w*\)|page\.route"),
    (say("back-end effects"), r"\b(?:request|api|client)\.(?:get|post|fetch)\("
                              r"|\b(?:db|database|prisma|knex|cursor)\.|\.objects\."),
    (say("axe's rules"), r"\baxe|violations|checka11y"),
)  # fmt: skip
AXE = _OBSERVATIONS[-1][0]
_DEPTH = 3


def plain(text: str) -> str:
    return text.lower().replace("_", "")


@dataclass
class UiTest:
    case: Case
    in_browser: bool

    @cached_property
    def lines(self) -> list[str]:
        return self.case.store.lines(self.case.path)

    @cached_property
    def actions(self) -> list[Call]:
        calls = self.case.function.calls
        found = (call for call in calls if call.owner and (plain(call.name) in _ACTIONS or call.owner == "fireEvent"))
        return sorted(found, key=lambda call: call.end)

    @cached_property
    def checking_lines(self) -> list[tuple[int, int]]:
        """Of assertions, of waits that fail if nothing happens, and of calls of helpers that may hold either."""
        case = self.case
        spans = [(check.line, check.end_line) for check in case.function.checks]
        spans += [(line, line) for use in case.uses for path, line in use.route if path == case.path]
        for call in case.function.calls:
            name = plain(call.name)
            is_query = "by" in name and self.in_browser
            is_helper = any(helper.checks for _, helper in case.helpers.get(call.name, ()))
            if is_helper or (_WAITS_FOR_AN_EFFECT.fullmatch(name) and not is_query):
                spans.append((call.line, call.end[0]))
        return spans

    @cached_property
    def unchecked_action(self) -> Call | None:
        """The first of the actions after which nothing is checked."""
        case, function = self.case, self.case.function
        own = [(first, last) for first, last in self.checking_lines if function.line < first <= function.end_line]
        checks_later = any(use.assertion and use.assertion.phase == "teardown" for use in case.uses)
        if not own or checks_later or any(use.check.form == "tripwire" for use in case.uses):
            return None
        end = max(last for _, last in own)
        # An action in a loop or a callback, or in a block that waits for its effect, may come before a check above it.
        late = (call for call in self.actions if call.line > end and not call.guards and not _LETS_GO.search(call.name))
        action = next(late, None)
        since = "\n".join(self.lines[end - 1 : function.end_line])
        is_awaited = re.search(r"with .*expect_|\bawait \w+;?$", since, re.MULTILINE)
        # Any other call after it, as of a page object, may check.
        after = (call for call in function.calls if action and call.end > action.end and call not in self.actions)
        may_check = any(not _LOOKS_AT_NOTHING.fullmatch(plain(call.name)) for call in after)
        return None if is_awaited or may_check or _TIDIES_UP.search(since) else action

    @cached_property
    def observes(self) -> list[str]:
        case = self.case
        texts = ["\n".join(self.lines[first - 1 : last]) for first, last in self.checking_lines]
        texts += ["\n".join(case.store.lines(use.path)[use.check.line - 1 : use.check.end_line]) for use in case.uses]
        text = "\n".join(texts)
        # A checked name stands for what it was given.
        given = re.findall(r"\b(\w+)(?:: [\w<>\[\]]+)? = ((?:.|\n\s+\.)*)|with (.*) as (\w+)", case.text)
        values = {name or alias: value or opened for name, value, opened, alias in given}
        for _ in range(_DEPTH):
            text += "".join(f"\n{values.pop(name)}" for name in sorted({*re.findall(r"\w+", text)} & values.keys()))
        uses_keys = any(plain(call.name) in ("press", "keyboard", "tab", "keydown") for call in self.actions)
        text = plain(text) + " tobefocused" * (uses_keys and bool(texts))
        return [name for name, words in _OBSERVATIONS if re.search(words, text)]

    def _code(self) -> Iterator[tuple[str, int, str]]:
        """Its own lines, and those of the helpers that it calls."""
        case = self.case
        helpers = [found for call in case.function.calls for found in case.helpers.get(call.name, ())]
        for path, function in [(case.path, case.function), *helpers]:
            for number, text in enumerate(case.store.lines(path)[function.line - 1 : function.end_line], function.line):
                if not text.lstrip().startswith(("#", "//")):
                    yield path, number, text

    @cached_property
    def fixed_waits(self) -> list[tuple[str, int]]:
        return [(path, line) for path, line, text in self._code() if ".waitfortimeout(" in plain(text)]

    @cached_property
    def structural_locators(self) -> list[tuple[str, int, str]]:
        found = []
        for path, line, text in self._code():
            found += [(path, line, match[2]) for match in _LOCATES.finditer(text) if is_structural(match[2])]
            found += [(path, line, match[0].lstrip(".")) for match in _WALKS.finditer(text)]
        return found

    @property
    def can_see_markup(self) -> bool:
        """Whether anything in it could notice a change that users cannot."""
        text = "\n".join(text for _, _, text in self._code())
        words = (
            r"(?:first|last)(?:element)?child|sibling|\.child(?:ren|nodes)|tohaveclass|classname|html\b|matchsnapshot"
        )
        return bool(_LOCATES.search(text) or re.search(words, plain(text)))


def is_structural(selector: str) -> bool:
    """Whether a selector rests on positions, nesting or generated names. A test id is a promise, and is never one."""
    selector = re.sub(r"""(["']).*?\1""", "", selector.strip().removeprefix("css="))
    if re.match(r"xpath=|\(*/|\.\.|\./", selector):
        steps = re.sub(r"\[[^\]]*[@(][^\]]*]", "[]", selector)
        return bool(re.search(r"\[\d+]|\.\.|^(?:xpath=)?/html|(?:/(?:div|span)\b(?!\[]).*){2}", steps))
    if re.match(r"[\w-]+=", selector):
        return False
    parts = re.split(r"\s*[>+~\s]\s*", re.sub(r"\([^)]*\)", "", selector))
    if _TEST_ID.search(parts[-1]) and not _POSITION.search(selector):
        return False
    # The place of a row or an item in its list is content.
    placed = (part for part in parts if _POSITION.search(part) and not re.match(r"(?:li|tr|td|th|option)\b", part))
    layout = [part for part in parts if _LAYOUT.fullmatch(part)]
    is_nested = len(layout) >= 3 or (len(layout) == 2 and bool(re.search(r">\s*(?:div|span)\b", selector)))
    return any(placed) or is_nested or bool(_GENERATED_CLASS.search(selector))


def ui_test(case: Case) -> UiTest | None:
    facts = case.store.facts(case.path)
    names = case.function.mentions
    sources = " ".join(facts.imports.values()) if facts else ""
    has_page = "page" in names or "page" in case.function.parameters
    if "playwright" in sources or (has_page and any(_DRIVES_A_PAGE.fullmatch(plain(name)) for name in names)):
        return UiTest(case, in_browser=True)
    renders = ("@testing-library/" in sources or "screen" in names) and not case.path.endswith(".py")
    return (
        UiTest(case, in_browser=False) if renders and any(_RENDERS.fullmatch(plain(name)) for name in names) else None
    )
