"""Bugs to plant in the working pages of `sites/`, each with the rule that must find it and the steps that show it."""

from pathlib import Path
from typing import NamedTuple

SITES = Path(__file__).parent / "sites"


class Bug(NamedTuple):
    site: str
    rule: str
    right: str
    wrong: str
    steps: str
    """Separated by ";". `Name` clicks, `Name@row` clicks in a row, `Name=text` fills or chooses, `act:Name=value`."""

    def page(self):
        text = (SITES / f"{self.site}.html").read_text(encoding="utf-8")
        assert text.count(self.right) == 1, self
        return text.replace(self.right, self.wrong)


NAMED = "Full name=Quokka; Email=a@example.com; Next"
SPENT = "Item=Quokka; Shop=Narwhal; Amount=3; Add expense"
# ruff: noqa: E501
# fmt: off
BUGS = [
    Bug("wizard", "limit-ignored", "!input.validity.valid", "input.validity.valueMissing", "Full name=Quokka; Email=no good; Next"),
    Bug("wizard", "limit-ignored", "if (bad) return", "if (bad && step !== 2) return", f"{NAMED}; Next; Confirm"),
    Bug("wizard", "limit-ignored", "if (bad) return", "if (bad && !bad.validity.rangeOverflow) return", f"{NAMED}; Seats=7; Next"),
    Bug("wizard", "error-stays", '  $("error").textContent = "";\n', "", f"Next; {NAMED}"),
    Bug("wizard", "opposites", "step -= 1;", 'step -= 1; $("form").reset();', f"{NAMED}; Back"),
    Bug("wizard", "opposites", "step -= 1;", "step = 0;", f"{NAMED}; Next; Back"),
    Bug("wizard", "order-matters", "input.oninput = price", 'input.oninput = input.id === "lunch" ? null : price', f"{NAMED}; Lunch; Full day; Basic"),
    Bug("wizard", "nonsense", 'Number($("seats").value)', 'parseInt($("seats").value)', f"{NAMED}; Seats="),
    Bug("wizard", "wiring", 'for="name"', 'for="fullname"', ""),
    Bug("wizard", "wiring", 'value="full"', 'value="basic"', NAMED),
    Bug("wizard", "wiring", "e.g. AB123", "e.g. AB-123", ""),
    Bug("board", "move-loses", "columns[from].splice(at, 1)", "columns[from].slice(at, at + 1)", "Move right@Order seeds"),
    Bug("board", "wrong-row", "columns[column].splice(at, 1))),", "columns[column].splice(at))),", "Delete@Paint the fence"),
    Bug("board", "wrong-row", "columns[column].splice(at, 1))),", "columns[column].splice(0, 1))),", "Delete@Order seeds"),
    Bug("board", "undo-fails", "structuredClone(columns)", "[...columns]", "Delete@Order seeds; Undo"),
    Bug("board", "forgets", 'getItem("board")', 'getItem("boards")', "Card title=Quokka; Add card; reload:"),
    Bug("board", "forgets", "  edit();\n  draw();\n  save();", "  save();\n  edit();\n  draw();", "Delete@Order seeds; reload:"),
    Bug("board", "count-off", "(${titles.length})", "(${[2, 1, 0][column]})", "Delete@Order seeds"),
    Bug("board", "blank-row", "  if (!title) return;\n", "", "Add card"),
    Bug("board", "markup-runs", "{ textContent: title }", "{ innerHTML: title }", "Card title=<b data-typed>Gecko</b>; Add card"),
    Bug("board", "key-ignored", 'event.key === "Enter"', 'event.key === "enter"', "Card title=Quokka; press:Card title=Enter"),
    Bug("board", "no-effect", '$("title").value.trim()', '$("title").textContent.trim()', "Card title=Quokka; Add card"),
    Bug("board", "throws", "column === 2", "column === 3", "Move right@Fix the gate; Move right@Fix the gate"),
    Bug("trip", "order-matters", '"from", "to", "toll"', '"from", "to"', "Toll road; From=miles; From=km"),
    Bug("trip", "toggle-leaves", 'const toll = $("toll").checked ? 8 : 0;', 'if ($("toll").checked) window.paid = 8; const toll = window.paid ?? 0;', "Toll road; Toll road"),
    Bug("trip", "opposites", '[$("from").value, $("to").value] = [$("to").value, $("from").value];', '$("from").value = $("to").value; $("to").value = $("from").value;', "Swap; Swap"),
    Bug("trip", "uneven-steps", "people = Math.max(1, people - 1); update();", 'people = Math.max(1, people - 1); $("people").textContent = people;', "+; −; +; +"),
    Bug("trip", "nonsense", "Math.max(1, people - 1)", "Math.max(0, people - 1)", "−; −"),
    Bug("trip", "reset-incomplete", ' $("toll").checked = false;', "", "Distance=3; Toll road; Reset"),
    Bug("trip", "reset-incomplete", "  people = 2;\n  update();", "  people = 2;", "Distance=3; Reset"),
    Bug("trip", "reset-incomplete", "  people = 2;\n  update();", "  const was = people; people = 2; update(); people = was;", "+; Reset; +"),
    Bug("trip", "nothing-responds", "let people = 2;", "let people = 2; document.addEventListener('click', (event) => event.stopPropagation(), true); document.addEventListener('input', (event) => event.stopPropagation(), true);", "Distance=3; Swap; −; +; Reset"),
    Bug("gallery", "past-the-end", "(at + by + PHOTOS.length)", "(at + by)", "Previous"),
    Bug("gallery", "opposites", "onclick = () => go(-1)", "onclick = () => go(1)", "Next; Previous"),
    Bug("gallery", "toggle-leaves", "on ? 1 : -1", "1", "Like; Like"),
    Bug("gallery", "toggle-leaves", 'classList.toggle("dark", $("dark").checked);', 'classList.add("dark");', "Dark mode; Dark mode"),
    Bug("gallery", "keyboard", '["Enter", " "]', "[]", "press:Like=Enter; press:Like=Space; Like"),
    Bug("gallery", "keyboard", ' tabindex="0"', "", "Like"),
    Bug("gallery", "aria-stale", ' $("about").ariaExpanded = !$("story").hidden;', "", "About"),
    Bug("gallery", "cancel-commits", 'if (key === "Escape") dialog(false);', 'if (key === "Escape" && !$("veil").hidden) save();', "Rename; Album name=Quokka; press:=Escape"),
    Bug("gallery", "key-ignored", 'key === "Escape"', 'key === "Esc"', "Rename; press:=Escape"),
    Bug("gallery", "key-ignored", 'key.startsWith("Arrow")', 'key.startsWith("arrow")', "press:=ArrowRight"),
    Bug("gallery", "not-shown", '$("album").textContent = $("draft").value.trim() || "Untitled"; ', "", "Rename; Album name=Quokka; Save"),
    Bug("gallery", "draft-stays", '$("draft").value = $("album")', '$("draft").value ||= $("album")', "Rename; Album name=Quokka; Cancel; Rename"),
    Bug("gallery", "out-of-reach", '$("cancel").onclick = () => dialog(false)', '$("cancel").onclick = () => ($("veil").hidden = true)', "Rename; Cancel"),
    Bug("gallery", "forgets", 'localStorage.dark === "true"', "localStorage.dark === true", "Dark mode; reload:"),
    Bug("ledger", "wrong-row", "rows.indexOf(row)", "at", "#sort; Delete@Tea"),
    Bug("ledger", "cancel-commits", 'if (!confirm("Delete it?")) return;', 'confirm("Delete it?");', "decline:Delete@Tea"),
    Bug("ledger", "not-shown", '$("shop").value,', '$("item").value,', SPENT),
    Bug("ledger", "sort-order", "(a[2] - b[2])", "String(a[2]).localeCompare(b[2])", "#sort"),
    Bug("ledger", "sort-loses", "direction = direction > 0 ? -1 : 1;", "direction = direction > 0 ? -1 : 1; rows = rows.slice(1);", "#sort"),
    Bug("ledger", "search-loses", "const shown = rows.filter", "const shown = rows = rows.filter", "Search=tea; Search="),
    Bug("ledger", "found-count", "${shown.length} results", "${rows.length} results", "Search=tea"),
    Bug("ledger", "filter-ignored", "-1 : 1; draw();", '-1 : 1; draw("");', "Search=tea; #sort"),
    Bug("ledger", "sum-off", "rows.splice(rows.indexOf(row), 1); draw();", "rows.splice(rows.indexOf(row), 1); line.remove(); $('found').textContent = '';", "Delete@Tea"),
    Bug("ledger", "row-stays", "rows.splice(rows.indexOf(row), 1);", "rows.filter((other) => other !== row);", "Delete@Tea"),
    Bug("ledger", "limit-ignored", '<form id="form">', '<form id="form" novalidate>', "Amount=3; Add expense"),
    Bug("order", "negative", "Math.max(1, line.count - 1)", "line.count - 1", "−@Oat; −@Oat"),
    Bug("order", "line-off", "money(line.price * line.count)}", "money(line.price)}", "+@Oat"),
    Bug("order", "sum-off", "sum + line.price * line.count", "sum + line.price", "+@Oat"),
    Bug("order", "total-off", "subtotal - subtotal * rate", "subtotal + subtotal * rate", "Voucher code=CRUMB5; Apply"),
    Bug("order", "repeats-itself", "? 0.05 : 0", "? rate + 0.05 : 0", "Voucher code=CRUMB5; Apply; Apply"),
    Bug("order", "count-stale", "lines.filter((line) => !line.packed).length", "lines.length", "Packed@Oat"),
    Bug("order", "wrong-row", "line.count += 1;", "lines[0].count += 1;", "+@Oat"),
    Bug("order", "wrong-move", "lines.splice(at - 1, 0,", "lines.splice(0, 0,", "Up@Oat"),
    Bug("order", "wrong-rows", "lines = lines.filter((line) => !line.packed);", "lines = lines.filter((line) => line.packed);", "Packed@Oat; Remove ticked"),
    Bug("order", "one-behind", "line.count += 1; draw();", "if (line.stale) draw(); line.stale = true; line.count += 1;", "+@Oat; +@Oat"),
    Bug("trip", "stale-result", '$("from").value]; update(); };', '$("from").value]; };', "Distance=20; Swap; Distance=20"),
    Bug("wizard", "enter-misfires", '<button type="button" id="back">', '<button id="back">', f"{NAMED}; press:Seats=Enter"),
    Bug("ledger", "no-effect", "  event.preventDefault();\n", "", SPENT),
    Bug("ledger", "remove-leaves", '$("total").textContent = "$" + shown.reduce((sum, row) => sum + row[2], 0).toFixed(2);', '$("total").textContent = (window.most = Math.max(window.most ?? 0, rows.length * 10)) + " points";', f"{SPENT}; Delete@Quokka"),
    Bug("ledger", "search-finds-none", "row[0].toLowerCase()", "row[0].toUpperCase()", "Search=train; Search=Train; Search=coffee; Search=Coffee"),
    Bug("board", "edit-misplaced", "columns[column][at] = name", "columns[column].push(name)", "Edit@Order seeds; New title=Quokka; Save"),
    Bug("sketch", "never-drawn", '<canvas id="pad" width="300" height="200"></canvas>', '<canvas id="chart"></canvas><script>chart.getContext("2d")</script><canvas id="pad" hidden></canvas>', "Undo; Clear"),
    Bug("sketch", "canvas-dead", "pen.stroke();", "", "stroke:=0; stroke:=1"),
    Bug("sketch", "canvas-dead", "strokes.push([]); });", "strokes.push([]); }, { once: true });", "stroke:=0; stroke:=1"),
    Bug("sketch", "undo-fails", "strokes.pop(); draw();", "strokes.pop();", "stroke:=0; Undo"),
    Bug("directory", "sort-order", "(a[1] - b[1])", "(b[1] - a[1])", "Length"),
    Bug("directory", "search-misses", ".trim().toLowerCase()", ".trim()", "Search trails=alder; Search trails=Alder"),
    Bug("directory", "past-the-end", "{ page = 0; draw(); }", "draw()", "Next; Search trails=elm"),
    Bug("directory", "pages-disagree", "Math.ceil", "Math.floor", "Next"),
    Bug("directory", "aria-stale", "  other.ariaSelected = other === tab;\n", "", "Options"),
    Bug("directory", "stuck-toggle", 'ariaChecked !== "true"', "ariaChecked !== true", "Options; Weather alerts; Weather alerts"),
    Bug("directory", "late-update", "{ page += 1; draw(); };", '{ page += 1; }; $("place").onclick = draw;', "#place; #place; Next; #place"),
    Bug("directory", "blank", "let page = 0,", "document.body.style.display = 'none';\nlet page = 0,", ""),
]
# fmt: on


def manual():
    """docs/rules/pages.md, with each rule's shortest bug."""
    shortest = {}
    for bug in sorted(BUGS, key=lambda bug: -len(bug.right + bug.wrong)):
        shortest[bug.rule] = bug
    text = (
        "# Rules about a web page\n\n"
        "[`assertiva page`](../pages.md#rules) says what each rule means. Here each has a bug, planted in a working page: `-` is\n"
        "the sound code and `+` the flagged code. In the steps, `Name` clicks, `Name@row` clicks in a row, and `Name=text` fills\n"
        "or chooses. `python tests/pages/planted_bugs.py` prints this page.\n"
    )
    for rule, bug in sorted(shortest.items()):
        steps = f"after `{bug.steps}`" if bug.steps else "on loading"
        lines = [
            f"{sign} {line}".rstrip()
            for sign, code in (("-", bug.right), ("+", bug.wrong))
            for line in code.splitlines()
        ]
        text += f"\n## `{rule}`\n\nIn [{bug.site}.html](../../tests/pages/sites/{bug.site}.html), {steps}:\n\n```diff\n"
        text += "\n".join(lines) + "\n```\n"
    return text


if __name__ == "__main__":
    print(manual(), end="")
