import pytest

from pytest_assertiva.verify.change import ChangedFile, Version
from pytest_assertiva.verify.code_change import CodeChange
from pytest_assertiva.verify.refactoring import reading_of

CART = """
function total(items, member) {
  let sum = 0;
  for (const item of items) {
    sum += item.price * item.count;
  }
  if (member && sum > 5000) {
    return Math.floor(sum * 0.9);
  } else {
    return sum;
  }
}
function label(name) {
  return "Dear " + name.toLowerCase();
}
function unused(n) {
  return n % 12;
}
module.exports = { total, label };
"""
LOOP = "  let sum = 0;\n  for (const item of items) {\n    sum += item.price * item.count;\n  }\n"
CHOICE = "  if (member && sum > 5000) {\n    return Math.floor(sum * 0.9);\n  } else {\n    return sum;\n  }\n"
REFACTORINGS = {
    "variable renamed": ("sum", "amount"),
    "constant named": ("5000", "LIMIT", "function total", "const LIMIT = 5_000;\nfunction total"),
    "function extracted": (
        *("item.price * item.count", "cost(item)"),
        *("function label", "function cost(line) {\n  return line.price * line.count;\n}\nfunction label"),
    ),
    "variable extracted": (
        "    sum += item.price * item.count",
        "    const cost = item.price * item.count;\n sum += cost",
    ),
    "loop to reduce": (LOOP, "  const sum = items.reduce((all, item) => all + item.price * item.count, 0);\n"),
    "conditional": (CHOICE, "  return member && sum > 5000 ? Math.floor(sum * 0.9) : sum;\n"),
    "guard clause": (CHOICE, "  if (!member || sum <= 5000) return sum;\n  return Math.floor(sum * 0.9);\n"),
    "no else": ("  } else {\n    return sum;\n  }\n", "  }\n  return sum;\n"),
    "template": ('"Dear " + name.toLowerCase()', "`Dear ${name.toLowerCase()}`"),
    "dead code": ("function unused(n) {\n  return n % 12;\n}\n", ""),
    "const": ("let sum", "var sum"),
}
FIXES = {
    "comparison": ("sum > 5000", "sum >= 5000"),
    "limit": ("5000", "4000"),
    "logic": ("&&", "||"),
    "negation": ("(member &&", "(!member &&"),
    "rounding": ("floor", "round"),
    "call added": ("name.toLowerCase()", "name.trim().toLowerCase()"),
    "call removed": ("name.toLowerCase()", "name"),
    "call added through a variable": ('  return "Dear " + name', '  const own = name.trim();\n  return "Dear " + own'),
    "guard added": ("  let sum", "  if (!items) return 0;\n  let sum"),
    "bare guard added": ("    sum +=", "    if (item.gift) continue;\n    sum +="),
    "condition dropped": ("member && ", ""),
    "operands swapped": ("sum > 5000", "5000 > sum"),
    "other variable": ("return sum;", "return items;"),
    "other field": ("item.count", "item.price"),
    "start": ("sum = 0", "sum = 1"),
    "renamed and fixed": ("sum", "amount", "> 5000", ">= 5000"),
    "extracted and fixed": (*REFACTORINGS["function extracted"], "price * line", "price + line"),
    "rewritten with another rate": (*REFACTORINGS["conditional"], "0.9", "0.8"),
    "rewritten with another comparison": (*REFACTORINGS["conditional"], "sum > ", "sum >= "),
}


def reading(edits):
    new = CART
    for old, other in zip(edits[::2], edits[1::2], strict=True):
        assert old in new
        new = new.replace(old, other)
    files = [ChangedFile("cart.js", Version(CART.encode()), Version(new.encode()))]
    return reading_of(CodeChange(files), files)


@pytest.mark.parametrize("name", REFACTORINGS)
def test_a_refactoring_reads_as_one(name):
    assert reading(REFACTORINGS[name]) in ("rearranged", "rewritten")


@pytest.mark.parametrize("name", FIXES)
def test_a_fix_does_not(name):
    assert reading(FIXES[name]) == "altered"
