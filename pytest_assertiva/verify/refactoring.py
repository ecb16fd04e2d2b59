"""Whether a change reads as a refactoring. It speaks only where the two versions could not be called side by side."""

import difflib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Literal

from pytest_assertiva.verify.change import ChangedFile
from pytest_assertiva.verify.code_change import CodeChange
from pytest_assertiva.verify.outline import Outline, Statement, Tokens, Unit, is_literal, is_name

Reading = Literal["rearranged", "rewritten", "altered"]

_NOISE = frozenset(
    re.findall(
        r"\S+",
        """( ) { } , . : = => return end do then def func fn fun function const let var val mut final static public
        private protected export async self this void int long double float boolean bool String string number""",
    )
)
_FLOW = frozenset(re.findall(r"\S+", "if else elif elsif unless ? switch case default match when break"))
_LOGIC = frozenset({"!", "not", "&&", "||", "and", "or"})
_PLAIN_VALUES = frozenset({"0", "1", '"', "true", "false", "True", "False"})
_OPERATOR = re.compile(r"[-+*/%&|?<>]{2}")
_SMALL_EDIT = 4
_RENAMED = 0.6


def reading_of(code: CodeChange, files: list[ChangedFile]) -> Reading:
    """`rearranged`: the same values, operators and calls, under other names or in other functions.

    `rewritten`: the same values, reached by other means. `altered`: anything else, such as an edit in place.
    """
    if not all(file.is_program for file in files):
        return "altered"
    old, new = ([getattr(file, side) for file in code.meaningful] for side in ("before", "after"))
    declared = [set().union(*map(_declared, side)) for side in (old, new)]
    own, differing = declared[0] | declared[1], declared[0] ^ declared[1]
    edits = [code.edits[file.path] for file in code.meaningful]
    gone, come = ([s for edit in edits for s in edit[side] if not s.is_import] for side in (0, 1))
    # A function that went or came with all its uses does not act on the code that stays.
    gone, come = _without_idle(gone, old, differing), _without_idle(come, new, differing)
    was, now = ([*_terms(side, differing)] for side in (gone, come))
    if was == now:
        return "rearranged"
    blocks = difflib.SequenceMatcher(None, was, now, autojunk=False).get_matching_blocks()
    is_small = len(was) + len(now) - 2 * sum(block.size for block in blocks) <= _SMALL_EDIT
    is_reshaped = bool(differing) or _FLOW.intersection(was) != _FLOW.intersection(now) or len(gone) != len(come)
    before, after = (Counter(t for t in side if t and t not in own and t not in _FLOW) for side in (was, now))
    called = (unit for outline in new for unit in outline.units if unit.name in now)
    added, lost = set(after - before), before.keys() - after.keys() - {t for u in called for t in _terms(u.statements)}
    values = {term for term in added | lost if is_literal(term)}
    if values - _PLAIN_VALUES or Counter(was) == Counter(now):
        return "altered"
    if not added and not lost:
        return "rearranged" if is_reshaped else "altered"
    if not added or not lost or (len(added) == len(lost) == 1 and (added | lost).isdisjoint(_LOGIC)):
        return "altered"
    return "altered" if is_small and not is_reshaped else "rewritten"


def renames(code: CodeChange) -> dict[str, str]:
    """The new name of each function that has another one, and much the same body."""
    found = {}
    for file in code.files:
        fresh = [unit for unit in file.after.units if unit.name not in file.before.words]
        for unit in (unit for unit in file.before.units if unit.name in code.removed_names):
            if unit.key not in file.after.by_key and (twins := [u for u in fresh if _are_alike(unit, u)]):
                found[unit.name] = twins[0].name if len(twins) == 1 else ""
    return {old: new for old, new in found.items() if new and [*found.values()].count(new) == 1}


def _are_alike(old: Unit, new: Unit) -> bool:
    one, other = ([token for tokens in unit.body for token in tokens if token not in _NOISE] for unit in (old, new))
    return old.owner == new.owner and difflib.SequenceMatcher(None, one, other).ratio() >= _RENAMED


def _declared(outline: Outline) -> Iterator[str]:
    """Functions, parameters, variables and constants."""
    for unit in outline.units:
        heading = next((s.tokens for s in unit.statements if s.line == unit.line), ())
        yield from filter(is_name, heading[: heading.index("{") if "{" in heading else None])
    for statement in outline.statements:
        yield statement.assigned
        yield from (name for name, then in pairwise(statement.tokens) if then in ("=>", "of", "in") and is_name(name))


def _without_idle(statements: list[Statement], outlines: list[Outline], differing: set[str]) -> list[Statement]:
    uses = Counter(
        token for outline in outlines for s in outline.statements for token in s.tokens if token in differing
    )
    idle = {id(s) for outline in outlines for u in outline.units if uses[u.name] == 1 for s in u.statements}
    return [statement for statement in statements if id(statement) not in idle]


def _terms(statements: Iterable[Statement], nameless: Iterable[str] = ()) -> Iterator[str]:
    """What computes something. A name that only one version declares is an empty string."""
    for statement in statements:
        yield from ("" if term in nameless else term for term in _joined(statement.tokens) if term not in _NOISE)


def _joined(tokens: Tokens) -> Iterator[str]:
    """`&&` is one term, `1_000` is `1000`, and a template is its pieces of text."""
    pending = list(reversed(tokens))
    while pending:
        token = pending.pop()
        if pending and _OPERATOR.fullmatch(token + pending[-1]):
            token += pending.pop()
        if token[0] == '"' and re.search(r"[$#]\{", token):
            for at, piece in enumerate(re.split(r"[$#]\{([^{}]*)\}", token[1:])):
                yield from ("+", *re.findall(r"[\w$]+|\S", piece)) if at % 2 else [f'"{piece}'] * bool(piece)
        elif token != "->":
            yield token.replace("_", "") if token[0].isdigit() else token
