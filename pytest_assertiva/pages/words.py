"""What a control promises by its name, and what a text is by its words. English, and the commonest Portuguese."""

import re
from functools import cache

from pytest_assertiva.wording import brief


def pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


# The first that fits wins. Each is matched from the start of the name.
_VERBS = {
    "sweep": r"(clear|remove|delete|archive) (all )?(completed|done|finished|checked|ticked|bought|selected)\b",
    "empty": r"(clear|remove|delete|empty) (all|cart|basket|list|everything|history)\b",
    "less": r"[-−–➖]\s?\d*$|(decrease|decrement|minus|fewer|less$|remove one|one (less|fewer)|zoom out|diminuir)",
    "more": r"[+＋➕]\s?\d*$|(increase|increment|plus|add one|one more|zoom in|aumentar)",
    "remove": r"[x×✕✖✗❌🗑]\ufe0f?$|(delete|remove|destroy|trash|excluir|remover|apagar)\b",
    "cancel": r"(cancel|discard|keep|no|never mind|cancelar)\b",
    "undo": r"(undo|desfazer)\b",
    "redo": r"(redo|refazer)\b",
    "reset": r"(reset|start over|restart|(try|play) again|retake|clear$|limpar$|reiniciar)",
    "swap": r"[⇄⇅↔⇆]\ufe0f?$|(swap|switch units|reverse)\b",
    "up": r"[↑▲⬆]\ufe0f?$|(move\b.*\bup|up)$",
    "down": r"[↓▼⬇]\ufe0f?$|(move\b.*\bdown|down)$",
    "next": r"[>›→❯▶]\ufe0f?$|(next|continue|forward|próxim[oa]|avançar)\b|move\b.*\b(right|forward)$",
    "back": r"[<‹←❮◀]\ufe0f?$|(previous|prev|back$|go back$|anterior|voltar$)|move\b.*\b(left|back)$",
    "move": r"(move|mover)\b",
    "edit": r"[✎✏]\ufe0f?$|(edit|rename|editar)\b",
    "add": r"(add|create|insert|new|post|adicionar|criar)\b",
    "apply": r"(apply|calculate|compute|convert|recalculate|redeem|aplicar|calcular)\b",
    "search": r"(search|find|filter|go$|buscar|pesquisar)",
    "sort": r"(sort|order by|ordenar)\b",
    "submit": r"(submit|save(?! draft| for)|send|sign ?(up|in)|log ?in|register|confirm|book|reserve|pay|place order|"
    r"finish|subscribe|update|ok$|yes\b|check ?out|join|salvar|enviar)",
}
_BY_NAME = [(verb, pattern(text)) for verb, text in _VERBS.items()]
_BY_HINT = [
    ("remove", pattern(r"\b(delete|remove|destroy|trash|del)\b")),
    ("next", pattern(r"\bnext\b")),
    ("back", pattern(r"\bprev(ious)?\b")),
    ("more", pattern(r"\b(plus|increase|increment|inc)\b")),
    ("less", pattern(r"\b(minus|decrease|decrement|dec)\b")),
    ("edit", pattern(r"\bedit\b")),
    ("swap", pattern(r"\bswap\b")),
]
INVERSES = {"next": "back", "back": "next", "more": "less", "less": "more", "up": "down", "down": "up", "swap": "swap"}
SUBMITTING = frozenset({"add", "apply", "search", "submit", "next"})

LETTERS = re.compile(r"[^\W\d_]{2}")
SEARCH = pattern(r"search|filter|\bfind\b|buscar|pesquis")
# These count or date what the user did, so they rightly differ when the user comes back to the same place.
HISTORY = pattern(
    r"\b(un)?saved|chang(e|es|ed)\b|\bedit(s|ed)\b|\bmoves?\b|click|press|attempt|\btries\b|\btimes\b|version|revision|"
    r"updated|history|\bundo|\bredo|\bbest\b|highest|lowest|record|streak|\bago\b|elapsed|\d:\d\d|viewed|visit|seen|"
    r"\b(last|max|min|peak)\b|toggled|flips|render|\bcalls?\b|\bruns?\b|conversions|calculations"
)
SUCCESS = pattern(r"\b(thanks?|success(ful(ly)?)?|confirmed|submitted|welcome|registered|booked|created|sent|saved)\b")
COMPLAINT = pattern(
    r"\b(invalid|required|must|please|error|cannot|can't|not|enter an?|too (short|long|many)|at least|fix|only|"
    r"already|unknown|failed|missing|limit|maximum|minimum|choose|select an?|needs?)\b"
)
NEVER_FALLS = pattern(r"added|created|\bever\b|so far|all[- ]time|\bnext\b|\bid\b|#|\blaps?\b|\bround|\bgame")
SELECT_ALL = pattern(r"\b(select|check|mark|toggle)[ -]all\b")


@cache
def verb_of(name: str, hint: str) -> str:
    """What pressing a control should do, or "" if its name does not say."""
    # "← Back" and "+ Add" are named by their words.
    words = re.sub(r"^\W+|\W+$", "", name) if LETTERS.search(name) else name
    for verb, expression in _BY_NAME:
        if expression.match(words):
            return verb
    if not re.search(r"\w", name):
        for verb, expression in _BY_HINT:
            if expression.search(hint.replace("_", " ")):
                return verb
    return ""


def quoted(text: str, limit: int = 60) -> str:
    """The page's own text, as it goes into a sentence of ours."""
    return f'"{brief(text, limit)}"'
