"""One imagined run of a shell script. No program is started: each succeeds, unless it is the one chosen to fail."""

import contextlib
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Literal

from pytest_assertiva.delivery.model import Place, Site, is_unknown, unknown
from pytest_assertiva.delivery.repository import TOP, Repository
from pytest_assertiva.delivery.shell_state import Call, Script, State
from pytest_assertiva.delivery.shell_words import BREAK, Expander, holds, parse_shell
from pytest_assertiva.source.parsers import text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

Key = tuple[Place, int, tuple[str, ...]]
Absorber = Literal["pipe", "or", "condition", "substitution", "background"]
WRITES = ">"
"""The first word of a call that stands for a redirection into a file."""
UNREAD = "(unread)"

_PREDICATES = frozenset({"grep", "egrep", "diff", "cmp", "jq", "read", "test", "wait"})
_RERUNS = frozenset({"--lf", "--last-failed", "--onlyFailures", "--rerun-failed", "--only-failures"})
_MOST_TURNS, _DEEPEST = 50, 20


class _Leave(Exception):
    def __init__(self, how: str, status: int) -> None:
        self.how, self.status = how, status


class ShellRun:
    """`choices` settle the conditions that nothing else does. Any that is not among them holds."""

    def __init__(
        self,
        repository: Repository,
        site: Site,
        state: State,
        choices: Mapping[Key, bool],
        failing: Key | None,
        spend: Callable[[], None],
        doubts_all: bool,
    ) -> None:
        self.state = state
        self.calls: dict[Key, Call] = {}
        self.asked: dict[Key, bool] = {}
        """The conditions that were met, and whether each may be reading what the failed program left."""
        self.has_failed = False
        self.absorber: Absorber | None = None
        self.is_unsure = False
        self._repository, self._site, self._choices, self._failing = repository, site, choices, failing
        self._spend, self._doubts_all = spend, doubts_all
        self._expand = Expander(self._variable, self._substitution)
        self._status, self._tested, self._depth = 0, 0, 0
        self._traps: list[Script] = []

    def run(self, script: Script, arguments: Sequence[str]) -> int:
        self._script, self._arguments = script, list(arguments)
        try:
            status = self._do(script.tree)
        except _Leave as leaving:
            status = leaving.status
        for trap in self._traps[:]:
            self._status = status
            try:
                self._enter(trap, self._arguments)
            except _Leave as leaving:
                status = leaving.status
        return status

    def _do(self, node: Node) -> int:
        self._spend()
        handler: Callable[[Node], int] = getattr(self, f"_{node.type}", self._sequence)
        self._status = handler(node)
        return self._status

    def _sequence(self, node: Node) -> int:
        return self._each(node.named_children)

    def _each(self, nodes: Sequence[Node]) -> int:
        status = 0
        for node in nodes:
            if node.next_sibling and node.next_sibling.type == "&":
                self._absorb("background", self._apart(node))
                status = self._status = 0
            elif node.type != "comment":
                status = self._do(node)
        return status

    def _checked(self, status: int) -> int:
        if status and self.state.errexit and not self._tested:
            raise _Leave("exit", status)
        return status

    @contextlib.contextmanager
    def _testing(self) -> Iterator[None]:
        self._tested += 1
        try:
            yield
        finally:
            self._tested -= 1

    def _absorb(self, absorber: Absorber, status: int) -> None:
        if status and self.has_failed:
            self.absorber = self.absorber or absorber

    def _key(self, node: Node, words: Sequence[str] = ()) -> Key:
        start = self._script.place
        return Place(start.path, start.line + node.start_point[0]), node.start_byte, tuple(words)

    def _choose(self, key: Key, may_read_results: bool = True) -> bool:
        self.asked.setdefault(key, self.has_failed and may_read_results)
        return self._choices.get(key, True)

    def _apart(self, node: Node, whole: bool = True) -> int:
        """In a subshell."""
        outer, self.state = self.state, self.state.copy()
        try:
            return self._do(node) if whole else self._sequence(node)
        except _Leave as leaving:
            return leaving.status
        finally:
            self.state = outer

    def _subshell(self, node: Node) -> int:
        return self._checked(self._apart(node, whole=False))

    def _list(self, node: Node, piped_into: Sequence[Node] = (), redirected: Node | None = None) -> int:
        """The grammar gives a whole list the redirection, and then the pipe, that belong to its last command."""
        left, sign, *_, right = (child for child in node.children if child.type != "comment")
        with self._testing():
            status = self._do(left)
        if (sign.type == "&&") == bool(status):
            return status
        self._absorb("or", status)
        self._redirections(redirected or node)
        return self._pipe([right, *piped_into]) if piped_into else self._do(right)

    def _pipeline(self, node: Node) -> int:
        return self._pipe([child for child in node.named_children if child.type != "comment"])

    def _pipe(self, parts: list[Node]) -> int:
        first = parts[0].child_by_field_name("body") if parts[0].type == "redirected_statement" else parts[0]
        if first and first.type == "list":
            return self._list(first, parts[1:], parts[0])
        if first and first.type == "negated_command":
            return self._negated_command(first, parts[1:])
        if first and first.type == "pipeline":
            return self._pipe([*first.named_children, *parts[1:]])
        statuses = [self._apart(part) for part in parts]
        self.state.variables["PIPESTATUS"] = BREAK.join(map(str, statuses))
        status = next(filter(None, reversed(statuses)), 0) if self.state.pipefail else statuses[-1]
        self._absorb("pipe", not status and any(statuses))
        return self._checked(status)

    def _negated_command(self, node: Node, piped_into: Sequence[Node] = ()) -> int:
        with self._testing():
            status = self._pipe([*node.named_children, *piped_into]) if piped_into else self._sequence(node)
        self._absorb("condition", status)
        return int(not status)

    def _redirected_statement(self, node: Node) -> int:
        body = node.child_by_field_name("body")
        if body and body.type == "list":
            return self._list(body, redirected=node)
        self._redirections(node)
        return self._do(body) if body else 0

    def _redirections(self, node: Node) -> None:
        for redirect in node.children_by_field_name("redirect"):
            target = self._expand.words(redirect.children_by_field_name("destination")[:1])
            if target and ">" in text_of(redirect) and not re.fullmatch(r"\d|-|/dev/(null|std\w+)", target[0]):
                self._note(redirect, [WRITES, *target, str(self._status)])
            elif redirect.type == "heredoc_redirect":
                # What follows a here-document's start is hidden in it.
                inner = [child for child in walk(redirect) if child.type == "command"]
                self.is_unsure |= bool(inner)
                for command in inner:
                    self._apart(command)

    def _if_statement(self, node: Node) -> int:
        children = node.children
        then = next((index for index, child in enumerate(children) if child.type == "then"), 0)
        clauses = [clause for clause in children if clause.type in ("elif_clause", "else_clause")]
        if self._passes([child for child in children[:then] if child.is_named]):
            return self._each([child for child in children[then:] if child.is_named and child not in clauses])
        for clause in clauses:
            then = next((index for index, child in enumerate(clause.children) if child.type == "then"), 0)
            if not then or self._passes([child for child in clause.children[:then] if child.is_named]):
                return self._each([child for child in clause.children[then:] if child.is_named])
        return 0

    def _passes(self, condition: Sequence[Node]) -> bool:
        with self._testing():
            status = self._each(condition)
        self._absorb("condition", status)
        return not status

    def _while_statement(self, node: Node) -> int:
        before = self.has_failed
        passes = self._passes([child for child in node.children_by_field_name("condition") if child.is_named])
        status = self._turns(node, [None]) if passes == (node.children[0].type == "while") else 0
        # A loop around a failure is a retry, whose end depends on a counter.
        self.is_unsure |= self.has_failed and not before
        return status

    def _for_statement(self, node: Node) -> int:
        values = node.children_by_field_name("value")
        words = self._expand.words(values) if values else self._arguments
        is_open = len(words) > _MOST_TURNS or any(re.search(r"[*?{]", word) for word in words)
        return self._turns(node, [unknown("each")] if is_open else words)

    def _c_style_for_statement(self, node: Node) -> int:
        return self._turns(node, [None])

    def _turns(self, node: Node, values: Sequence[str | None]) -> int:
        status, body = 0, node.child_by_field_name("body")
        for value in values if body else ():
            if value is not None:
                self.state.variables[text_of(node.child_by_field_name("variable"))] = value
            try:
                status = self._do(body or node)
            except _Leave as leaving:
                if leaving.how not in ("break", "continue"):
                    raise
                status = 0
                if leaving.how == "break":
                    break
        return status

    def _case_statement(self, node: Node) -> int:
        subject = "".join(self._expand.words(node.children_by_field_name("value")))
        for item in (child for child in node.named_children if child.type == "case_item"):
            patterns = item.children_by_field_name("value")
            fits = any(fnmatchcase(subject, self._expand.value(pattern)) for pattern in patterns)
            if self._choose(self._key(item)) if is_unknown(subject) or self._doubts_all else fits:
                return self._each([child for child in item.named_children if child not in patterns])
        return 0

    def _test_command(self, node: Node) -> int:
        def flat(part: Node) -> list[str]:
            if part.type.endswith("_expression") or part.type == "test_command":
                return [word for child in part.children for word in flat(child)]
            return [self._expand.value(part)]

        return self._test(node, flat(node)[1:-1])

    def _test(self, node: Node, words: Sequence[str]) -> int:
        result = None if self._doubts_all else holds(words)
        return self._checked(int(not (self._choose(self._key(node)) if result is None else result)))

    def _compound_statement(self, node: Node) -> int:
        if node.children[0].type != "((":
            return self._sequence(node)
        self.state.variables |= {name: unknown(name) for name in re.findall(r"[A-Za-z_]\w*", text_of(node))}
        return self._test(node, [unknown("arithmetic")])

    def _function_definition(self, node: Node) -> int:
        if body := node.child_by_field_name("body"):
            self.state.functions[text_of(node.child_by_field_name("name"))] = replace(self._script, tree=body)
        return 0

    def _variable_assignment(self, node: Node) -> int:
        self._substituted = 0
        self.state.variables |= self._assigned(node)
        return self._checked(self._substituted)

    def _declaration_command(self, node: Node) -> int:
        self._substituted = 0
        for child in node.named_children:
            if child.type == "variable_assignment":
                self.state.variables |= self._assigned(child)
            else:
                self._expand.value(child)
        self._absorb("substitution", self._substituted)
        return 0

    def _unset_command(self, node: Node) -> int:
        self.state.variables |= dict.fromkeys(map(text_of, node.named_children), "")
        return 0

    def _assigned(self, node: Node) -> dict[str, str]:
        name, given = text_of(node.child_by_field_name("name")), node.child_by_field_name("value")
        value = self._expand.value(given) if given else ""
        if any(child.type == "+=" for child in node.children):
            value = self.state.variables.get(name, "") + (BREAK if given and given.type == "array" else "") + value
        return {name: value}

    def _variable(self, name: str) -> str | None:
        if name.isdecimal():
            return "".join([self._script.name or unknown("0"), *self._arguments][int(name) : int(name) + 1])
        special = {
            "?": str(self._status),
            "#": str(len(self._arguments)),
            "@": BREAK.join(self._arguments),
            "*": " ".join(self._arguments),
            "PWD": posixpath.join(TOP, self.state.folder),
            "BASH_SOURCE": self._script.name or None,
        }
        return special.get(name, self.state.variables.get(name))

    def _substitution(self, node: Node) -> str:
        status, self._printed = self._status, ""
        self._substituted = self._apart(node, whole=False)
        self._status = status
        return self._printed or unknown(text_of(node))

    def _command(self, node: Node) -> int:
        self._substituted = 0
        assigned: dict[str, str] = {}
        for child in node.named_children:
            assigned |= self._assigned(child) if child.type == "variable_assignment" else {}
        words = self._expand.words([*node.children_by_field_name("name"), *node.children_by_field_name("argument")])
        self._absorb("substitution", self._substituted)
        self._redirections(node)
        self._printed = ""
        if not words:
            return 0
        if words[0] in self.state.functions:
            return self._checked(self._enter(self.state.functions[words[0]], words[1:]))
        status = self._builtin(node, words)
        status = self._external(node, words, assigned) if status is None else status
        if words[0] == "exec" and words[1:]:
            raise _Leave("exit", status)
        self.state.variables["PIPESTATUS"] = str(status)
        return self._checked(status)

    def _external(self, node: Node, words: list[str], assigned: dict[str, str]) -> int:
        key = self._note(node, words, assigned)
        is_again = self._failing and (key[2] == self._failing[2] or not _RERUNS.isdisjoint(words))
        if key == self._failing or (self.has_failed and is_again):
            self.has_failed = True
            return 1
        is_predicate = words[0] in _PREDICATES
        return int(not self._choose(key, is_predicate)) if self._tested or is_predicate else 0

    def _note(self, node: Node, words: Sequence[str], assigned: Mapping[str, str] | None = None) -> Key:
        key = self._key(node, words)
        variables = self.state.variables | dict(assigned or {})
        self.calls[key] = Call(key[2], replace(self._site, place=key[0], folder=self.state.folder, variables=variables))
        return key

    def _builtin(self, node: Node, words: list[str]) -> int | None:
        match words:
            case ["exit" | "return" | "break" | "continue" as how, *rest]:
                if rest and not rest[0].isdecimal():
                    raise _Leave(how, int(not self._choose(self._key(node))))
                raise _Leave(how, int(rest[0][:9]) if rest else self._status)
            case ["false", *_]:
                return 1
            case ["test", *rest]:
                return self._test(node, rest)
            case ["set", *rest]:
                self.state.set_options(rest[: rest.index("--") if "--" in rest else None])
                self._arguments = rest[rest.index("--") + 1 :] if "--" in rest else self._arguments
            case ["shift", *rest]:
                self._arguments = self._arguments[int(rest[0]) if rest and rest[0].isdecimal() else 1 :]
            case ["cd" | "pushd" | "popd" as how, *rest]:
                self.state.move(how, next((word for word in rest if word == "-" or word[:1] != "-"), "~"))
            case ["pwd", *_]:
                self._printed = posixpath.join(TOP, self.state.folder)
            case ["dirname", *_, path] if not is_unknown(path):
                self._printed = posixpath.dirname(path) or "."
            case ["source" | ".", path, *rest] if file := self._repository.first(self.state.folder, path):
                return self._enter(self._parsed(self._repository.script(file), Place(file)), rest or self._arguments)
            case ["eval", *rest]:
                return self._enter(self._parsed(" ".join(rest), self._key(node)[0]), self._arguments)
            case ["trap", action, *signals]:
                self._traps.append(self._parsed(action.strip("-"), self._key(node)[0]))
                self.is_unsure |= "ERR" in signals
            case ["echo", message] if re.match(r"##vso\[task\.(complete|setvariable)|::set-output", message):
                self._note(node, [WRITES, "GITHUB_OUTPUT", message])
            case _:
                return 0 if words[0] in ("true", ":", "echo", "printf") else None
        return 0

    def _parsed(self, text: str, place: Place) -> Script:
        script = Script(parse_shell(text), place, posixpath.join(TOP, place.path))
        if script.tree.has_error:
            self.is_unsure = True
            self.calls[place, 0, (UNREAD,)] = Call((UNREAD,), replace(self._site, place=place))
        return script

    def _enter(self, script: Script, arguments: Sequence[str]) -> int:
        if self._depth > _DEEPEST:
            self.is_unsure = True
            return 0
        outer = self._script, self._arguments, self._depth
        self._script, self._arguments, self._depth = script, list(arguments), self._depth + 1
        try:
            return self._do(script.tree)
        except _Leave as leaving:
            if leaving.how != "return":
                raise
            return leaving.status
        finally:
            self._script, self._arguments, self._depth = outer
