"""Groovy as a Jenkinsfile uses it: statements that have arguments and blocks. Tokens come from Pygments."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from pygments.lexers.jvm import GroovyLexer
from pygments.token import Comment, String, is_token_subtype

_PAIRS = {"(": ")", "[": "]", "{": "}"}
_GOES_ON = (",", "+", "=", ".", "&", "|", "?", ":")


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    line: int
    is_string: bool = False


@dataclass
class Statement:
    tokens: list[Token] = field(default_factory=list)
    blocks: list[list[Statement]] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.tokens[0].text if self.tokens else ""

    def mentions(self, *words: str) -> bool:
        return any(token.text in words for token in self.tokens) or any(
            s.mentions(*words) for b in self.blocks for s in b
        )

    def after(self, word: str) -> list[Token]:
        """The tokens of the argument that follows a word, such as `sh` or `script:`."""
        texts = [token.text for token in self.tokens]
        rest = self.tokens[texts.index(word) + 1 :] if word in texts else []
        rest = rest[bool(rest) and rest[0].text == "(" :]
        return rest[: next((n for n, token in enumerate(rest) if token.text in (",", ")")), None)]


def parse(text: str) -> list[Statement]:
    return _block(_tokens(text), "")


def _tokens(text: str) -> Iterator[Token]:
    line = 1
    for _, kind, value in GroovyLexer().get_tokens_unprocessed(f"{text}\n"):
        is_string = is_token_subtype(kind, String)
        if value.strip() and not is_token_subtype(kind, Comment):
            yield Token(value.strip(), line, is_string)
        if "\n" in value and not is_string:
            yield Token("\n", line)
        line += value.count("\n")


def _block(tokens: Iterator[Token], closer: str) -> list[Statement]:
    statements, awaited = [Statement()], list[str]()
    for token in tokens:
        current = statements[-1]
        if token.text == "{":
            # A brace may stand on the line after its statement.
            current = statements[-2] if len(statements) > 1 and not current.tokens else current
            current.blocks.append(_block(tokens, "}"))
            if not awaited and current.name != "parallel":
                statements.append(Statement())
        elif token.text in _PAIRS.values():
            if not awaited and token.text == closer:
                return [statement for statement in statements if statement.tokens or statement.blocks]
            if not awaited or awaited.pop() != token.text:
                raise SyntaxError(f"`{token.text}` closes nothing", ("", token.line, 0, ""))
            current.tokens.append(token)
        elif token.text not in ("\n", ";"):
            awaited += [_PAIRS[token.text]] if token.text in _PAIRS else []
            current.tokens.append(token)
        elif not awaited and current.tokens and not current.tokens[-1].text.endswith(_GOES_ON):
            statements.append(Statement())
    if closer or awaited:
        raise SyntaxError("a bracket is never closed")
    return [statement for statement in statements if statement.tokens or statement.blocks]
