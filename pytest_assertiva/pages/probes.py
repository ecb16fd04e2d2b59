"""Short sequences of steps, each of which gives some rule a chance to see a contradiction.

A probe is a generator: it yields a step, and finds the result in the trace when it is resumed.
"""

import re
from collections.abc import Callable, Iterator

from pytest_assertiva.pages import samples
from pytest_assertiva.pages.rules.access import promises_keyboard
from pytest_assertiva.pages.rules.base import grown_lists, new_controls
from pytest_assertiva.pages.rules.returns import opposite_of
from pytest_assertiva.pages.rules.silence import keys_told
from pytest_assertiva.pages.steps import Moment, Step, Trace
from pytest_assertiva.pages.view import Control, Form, View
from pytest_assertiva.pages.words import LETTERS, pattern

Steps = Iterator[Step]
Probe = Callable[[Trace, Control], Steps]
_MOST_PAGES, _MOST_OPTIONS, _MOST_FIELDS = 25, 8, 20
_PROMPT = pattern(r"\W*$|\W*(select|choose|pick)|--")
_FILE_KINDS = {"json": "json", "csv": "csv", "image": "image", "png": "image"}
_CONSENT = pattern(r"agree|accept|terms|consent|confirm")
_REPEATS = pattern(r"confirm|repeat|again")


def click(control: Control) -> Step:
    return Step("click", control.key)


def _now(trace: Trace, control: Control) -> Control:
    """The control as it is after the latest step."""
    return trace[-1].view.by_key.get(control.key, control)


def _set(trace: Trace, control: Control) -> Steps:
    """Gives an input another value than it has. Values differ from field to field, so that each can be recognised."""
    control = _now(trace, control)
    turn = sum(moment.step.act == "fill" for moment in trace)
    if control.kind == "field":
        values = (samples.ordinary(control, trace[-1].view, turn + more) for more in range(3))
        yield Step("fill", control.key, next((value for value in values if value != control.value), control.value))
    elif control.kind != "select":
        yield click(control)
    elif others := [option for option in control.options if option != control.value and not _PROMPT.match(option)]:
        yield Step("choose", control.key, others[(turn + len(trace)) % len(others)])


def _fill_in(trace: Trace, form: Form, anew: bool = False) -> Steps:
    answered = {field.group for field in form.fields if field.on}
    latest = ""
    for field in (_now(trace, field) for field in form.fields[:_MOST_FIELDS]):
        if field.kind == "field" and latest and _REPEATS.search(f"{field.name} {field.hint}"):
            yield Step("fill", field.key, latest)
        elif _needs_input(field, answered) or (anew and field.is_typed):
            answered.add(field.group)
            yield from _set(trace, field)
            latest = trace[-1].step.value


def _needs_input(field: Control, answered: set[str]) -> bool:
    if field.role == "radio":
        return field.group not in answered
    if field.on is not None:
        return not field.on and bool(field.required or _CONSENT.search(field.name))
    return field.invalid or not field.value.strip() or (field.kind == "select" and bool(_PROMPT.match(field.value)))


def _send(trace: Trace, form: Form) -> Steps:
    if form.button:
        yield click(trace[-1].view.by_place.get(form.button.at, form.button))
    else:
        yield from (Step("press", field.key, "Enter") for field in form.fields[-1:] if field.kind == "field")


def use(trace: Trace, control: Control) -> Steps:
    """The plainest use of a control."""
    view = trace[-1].view
    form = view.form_of(control)
    if form and (form.button is control or (form.button is None and control.is_typed and not control.is_search)):
        yield from _fill_in(trace, form, anew=True)
        yield from _send(trace, form)
    elif control.is_search and (words := _listed_words(view)):
        yield from _search(trace, control, "" if control.value else words[len(trace) % len(words)].lower())
    elif control.kind in ("field", "select"):
        yield from _set(trace, control)
    elif control.kind == "canvas":
        yield Step("stroke", control.key, str(len(trace) % 3))
    elif control.kind == "handle":
        places = _drop_places(view, control)
        yield Step("drag", control.key, places[len(trace) % len(places)] if places else "")
    elif control.kind == "file":
        kinds = (kind for accepted, kind in _FILE_KINDS.items() if accepted in control.pattern)
        yield Step("attach", control.key, next(kinds, "text"))
    else:
        yield Step("dblclick" if control.kind == "twice" else "click", control.key)


def _drop_places(view: View, handle: Control) -> list[str]:
    rows = [row.at for listing in view.lists.values() for row in listing.rows if not handle.trail.startswith(row.trail)]
    return rows[::-1][:6]


def follow_through(trace: Trace, control: Control) -> Steps:
    """Uses a control, and then does whatever should repeat, undo or keep its effect."""
    yield from use(trace, control)
    done = trace[-1]
    again = done.after
    if done.view.with_verb("undo") and not done.unchanged and control.verb not in ("undo", "redo"):
        yield click(done.view.with_verb("undo")[0])
        yield from map(click, trace[-1].view.with_verb("redo")[:1])
    elif done.step.act == "stroke":
        yield Step("stroke", control.key, str(len(trace) % 3))
    elif done.step.act != "click" and not done.sent:
        return
    elif not done.unchanged and (opposite := opposite_of(done.view, control)):
        yield click(opposite)
        if control.verb in ("more", "less"):
            yield from (click(control), click(control))
        elif done.sent:
            yield from use(trace, _now(trace, control))
    elif remover := _remover_of_new_row(done):
        yield click(remover)
    elif again and again.usable and done.pressed:
        yield click(again)


def _remover_of_new_row(moment: Moment) -> Control | None:
    removers = (control for control in moment.view.with_verb("remove") if control.listing in grown_lists(moment))
    return next((control for control in removers if control.item not in moment.before.labels(control.listing)), None)


def keep(trace: Trace, control: Control) -> Steps:
    yield from use(trace, control)
    if trace[-1].view.stores and not trace[-1].unchanged:
        yield Step("reload")
        if trace[-2].sent:
            yield Step("reload")


def run_out(trace: Trace, control: Control) -> Steps:
    """Presses on until nothing more happens: to the last page, or below zero."""
    for _ in range(_MOST_PAGES if control.verb == "next" and trace[-1].view.lists else 6):
        yield click(control)
        if trace[-1].unchanged or trace[-1].view.appearance in (moment.before.appearance for moment in trace[-6:-1]):
            break
    if opposite := opposite_of(trace[-1].view, control):
        yield from (click(opposite), click(opposite))


def abandon(trace: Trace, control: Control) -> Steps:
    """Opens an editor or a question, and backs out by each way that there is."""
    for way in ("click", "press"):
        yield Step("dblclick" if control.kind == "twice" else "click", control.key)
        opened = new_controls(trace[-1])
        cancel = next((other for other in opened if other.verb == "cancel"), None)
        if cancel is None and not any(other.dialog for other in opened):
            return
        for field in [other for other in opened if other.is_typed][:2]:
            yield from _set(trace, field)
        yield click(cancel) if cancel and way == "click" else Step("press", "", "Escape")


def save_edit(trace: Trace, control: Control) -> Steps:
    yield click(control)
    for field in [other for other in new_controls(trace[-1]) if other.is_typed][:1]:
        yield from _set(trace, field)
        if form := trace[-1].view.form_of(_now(trace, field)):
            yield from _send(trace, form)
            yield from [Step("reload")] if trace[-1].view.stores else []


def send_by_enter(trace: Trace, control: Control) -> Steps:
    if form := trace[-1].view.form_of(control):
        yield from _fill_in(trace, form)
        yield from (Step("press", field.key, "Enter") for field in [f for f in form.fields if f.kind == "field"][:1])


def enter_again(trace: Trace, control: Control) -> Steps:
    """Uses a control between two entries of the same number."""
    for field in _numeric_fields(trace[-1].view, control)[:1]:
        yield from _set(trace, field)
        entry = trace[-1].step
        yield from use(trace, control) if not control.is_input else _set(trace, control)
        yield from _leave(trace)
        yield entry


def _numeric_fields(view: View, besides: Control) -> list[Control]:
    return [
        field
        for field in view.usable
        if field.kind == "field" and samples.wants_number(field) and field.key != besides.key
    ]


def decline(trace: Trace, control: Control) -> Steps:
    yield Step("decline", control.key)


def look_again(trace: Trace, control: Control) -> Steps:
    """Puts a control that seemed to do nothing between two uses of one that only draws the page again."""
    view = trace[-1].view
    for idle in [
        other
        for other in view.usable
        if other.kind == "button" and not other.verb and not other.is_input and not other.href and other.column < 0
    ][:1]:
        yield from (click(idle), click(idle), click(control), click(idle))


def by_keyboard(trace: Trace, control: Control) -> Steps:
    for key in ("Enter", "Space") if control.focusable else ():
        yield Step("press", control.key, key)
        if not trace[-1].silent:
            return
    yield click(control)


def every_option(trace: Trace, control: Control) -> Steps:
    options = (
        control.options
        if len(control.options) <= _MOST_OPTIONS
        else [*control.options[: _MOST_OPTIONS - 1], control.options[-1]]
    )
    others = [option for option in options if option != control.value]
    for option in [*others, control.value, *others[:1]]:
        yield Step("choose", control.key, option)
        form = trace[-1].view.form_of(_now(trace, control))
        if form and form.button and form.button.verb == "apply":
            yield from _fill_in(trace, form)
            yield from _send(trace, form)


def odd_values(trace: Trace, control: Control) -> Steps:
    """Empty, long and marked-up text, and numbers at their limits, each sent with an otherwise good form."""
    # Sending may lead away from the field, so first each value is only typed.
    for value in samples.unusual(control) if samples.wants_number(control) else ():
        yield Step("fill", control.key, value)
    for value in samples.unusual(control):
        form = trace[-1].view.form_of(_now(trace, control))
        if form is None or not (form.button or control.is_typed):
            return
        yield from _fill_in(trace, Form(form.button, [field for field in form.fields if field.key != control.key]))
        yield Step("fill", control.key, value)
        yield from _send(trace, Form(form.button, [control]))


def refusals(trace: Trace, control: Control) -> Steps:
    """Sends what the field forbids, or nothing at all, and then corrects it."""
    form = trace[-1].view.form_of(control)
    if form is None:
        return
    if control is form.fields[0] and len(form.fields) > 1 and not control.value:
        yield from _send(trace, form)
        yield from _set(trace, control)
        yield from _send(trace, form)
    for value in samples.forbidden(control) or [""]:
        yield from _fill_in(trace, Form(form.button, [field for field in form.fields if field.key != control.key]))
        if control.kind == "field":
            yield Step("fill", control.key, value)
        yield from _send(trace, form)
    yield from _set(trace, control)
    yield from _fill_in(trace, form)
    yield from _send(trace, form)
    if control.key not in trace[-1].view.by_key:
        yield from map(click, trace[-1].view.with_verb("back")[:1])


def come_back(trace: Trace, control: Control) -> Steps:
    """Sets the other inputs, then moves this one away and back, and then resets."""
    others = [
        other
        for other in trace[-1].view.usable
        if other.is_input and other.key != control.key and not other.is_search and other.role != "radio"
    ]
    near = others[: _MOST_FIELDS // 3]
    for other in [*(other for other in near if not other.value and other.kind == "field"), control]:
        yield from _set(trace, other)
    yield from _leave(trace)
    for other in [other for other in near if other.key in trace[-1].view.by_key][:1]:
        was = trace[-1].view.by_key[other.key]
        yield from _set(trace, other)
        yield from _leave(trace)
        yield (
            click(was) if was.on is not None else Step("choose" if was.kind == "select" else "fill", was.key, was.value)
        )
        yield from _leave(trace)
    for reset in trace[-1].view.with_verb("reset")[:1]:
        for other in near[:1]:
            yield from _set(trace, other)
        yield click(reset)


def two_strokes(trace: Trace, control: Control) -> Steps:
    yield from (Step("stroke", control.key, place) for place in "01")


def _leave(trace: Trace) -> Steps:
    if trace[-1].step.act == "fill":
        yield Step("leave", trace[-1].step.key)


def start_over(trace: Trace, control: Control) -> Steps:
    yield from (click(control), click(control))
    for reset in trace[-1].view.with_verb("reset")[:1]:
        yield from (click(reset), click(control))


def _listed_words(view: View) -> list[str]:
    longest = max(view.lists.values(), key=lambda listing: sum(len(row.text) for row in listing.rows), default=None)
    cells = [cell for row in longest.rows[:4] for cell in row.cells[:3] if LETTERS.search(cell)] if longest else []
    cells = [*(row.label for row in longest.rows[:2]), *cells] if longest else []
    return list(dict.fromkeys(word for cell in cells for word in re.findall(r"[^\W\d_]{3,}", cell)[:1]))


def _search(trace: Trace, field: Control, query: str) -> Steps:
    yield Step("fill", field.key, query)
    form = trace[-1].view.form_of(_now(trace, field))
    if form and not trace[-1].stirred:
        yield from _send(trace, Form(form.button, [field]))


def search(trace: Trace, control: Control) -> Steps:
    words = _listed_words(trace[-1].view)
    for query in [
        *(form for word in words[:2] for form in dict.fromkeys([word.lower(), word])),
        samples.ORDINARY[0],
        "",
    ]:
        yield from _search(trace, control, query)


def told_keys(trace: Trace) -> Steps:
    for key in dict.fromkeys(key for key, _ in keys_told(trace[-1].view)):
        fields = [field for field in trace[-1].view.usable if field.is_typed] if key == "Enter" else []
        for field in fields[:1]:
            yield from _set(trace, field)
        yield Step("press", fields[0].key if fields else "", key)


# Their rules compare with the clean page.
FROM_THE_START: tuple[Probe, ...] = (start_over, come_back, two_strokes)


def probes_for(control: Control, view: View) -> list[Probe]:
    """What is worth trying on a control, besides `follow_through`."""
    form = view.form_of(control)
    is_sent = form is not None and (form.button is not None or control.is_typed)
    wanted: dict[Probe, object] = {
        run_out: control.verb in ("next", "back", "less", "more"),
        by_keyboard: promises_keyboard(control, view),
        send_by_enter: control.submits and form is not None,
        enter_again: control.kind != "field"
        and not control.item
        and not (form and form.button)
        and _numeric_fields(view, control),
        two_strokes: control.kind == "canvas" and control.listens,
        every_option: control.kind == "select",
        search: control.is_search,
        odd_values: control.kind == "field",
        refusals: is_sent
        and not control.is_search
        and control.is_input
        and (
            control.required
            or samples.forbidden(control)
            or (form and control is form.fields[0] and control.kind == "field")
        ),
        come_back: control.is_input
        and not control.is_search
        and any(c.is_input and c is not control for c in view.usable)
        and view.figures,
        start_over: control.kind == "button"
        and not control.is_input
        and control.verb != "reset"
        and any(c.verb == "reset" for c in view.controls),
    }
    return [probe for probe, is_wanted in wanted.items() if is_wanted]
