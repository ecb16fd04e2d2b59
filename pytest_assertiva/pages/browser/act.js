// Uses a control with events made in the page, which is quick. A finding is replayed with real input.

let dispatching = false;
const BUBBLING = { bubbles: true, cancelable: true, composed: true };
const KEY_CODES = /** @type {Record<string, number>} */ ({
  Enter: 13,
  Escape: 27,
  " ": 32,
  ArrowLeft: 37,
  ArrowUp: 38,
  ArrowRight: 39,
  ArrowDown: 40,
});
// Where each stroke on a canvas starts and ends, in parts of its size.
const STROKES = [
  [0.2, 0.25, 0.45, 0.4],
  [0.6, 0.7, 0.85, 0.55],
  [0.25, 0.8, 0.45, 0.6],
];

/** @typedef {{x: number, y: number}} Point */

/**
 * @param {Element} target
 * @param {string} phase
 * @param {Point} point
 */
function pointer(target, phase, { x, y }) {
  const details = { ...BUBBLING, view: window, clientX: x, clientY: y, buttons: phase === "up" ? 0 : 1, detail: 1 };
  target.dispatchEvent(
    new PointerEvent(`pointer${phase}`, { ...details, pointerId: 1, pointerType: "mouse", isPrimary: true }),
  );
  return target.dispatchEvent(new MouseEvent(`mouse${phase}`, details));
}

/** @param {Element} element */
function middleOf(element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return { x: left + width / 2, y: top + height / 2 };
}

function focused() {
  let active = document.activeElement;
  while (active?.shadowRoot?.activeElement) active = active.shadowRoot.activeElement;
  return /** @type {HTMLElement} */ (active ?? document.body);
}

/** @type {HTMLElement | null} A field that was typed in, and has not yet sent its `change`. */
let edited = null;

function commitEdit() {
  const field = edited;
  edited = null;
  field?.dispatchEvent(new Event("change", { bubbles: true }));
}

/** @param {HTMLElement} element */
function moveFocus(element) {
  if (focused() === element) return;
  commitEdit();
  element.focus({ preventScroll: true });
  if (focused() !== element) focused().blur();
}

/**
 * @param {HTMLElement} element
 * @param {number} count
 */
async function click(element, count = 1) {
  const point = pointOn(element) ?? { ...middleOf(element), hit: element };
  const details = { ...BUBBLING, view: window, clientX: point.x, clientY: point.y };
  for (let detail = 1; detail <= count; detail++) {
    if (pointer(point.hit, "down", point)) moveFocus(element);
    await null;
    pointer(point.hit, "up", point);
    point.hit.dispatchEvent(new PointerEvent("click", { ...details, detail, pointerType: "mouse" }));
  }
  if (count > 1) point.hit.dispatchEvent(new MouseEvent("dblclick", { ...details, detail: count }));
}

/**
 * @param {Element} target
 * @param {string} type
 * @param {string} key
 */
function keyEvent(target, type, key) {
  const keyCode = KEY_CODES[key] ?? key.toUpperCase().charCodeAt(0);
  const code = key === " " ? "Space" : key.length === 1 ? `Key${key.toUpperCase()}` : key;
  const charCode = type === "keypress" ? keyCode : 0;
  return target.dispatchEvent(new KeyboardEvent(type, { ...BUBBLING, key, code, keyCode, charCode, which: keyCode }));
}

/**
 * @param {HTMLElement} element
 * @param {string} value
 */
async function fill(element, value) {
  moveFocus(element);
  await null;
  keyEvent(element, "keydown", "End");
  if (element.isContentEditable) element.textContent = value;
  // React puts its own `value` on the element, to tell its changes from the user's.
  else Reflect.set(Object.getPrototypeOf(element), "value", value, element);
  element.dispatchEvent(new InputEvent("input", { ...BUBBLING, inputType: "insertText", data: value }));
  await null;
  keyEvent(element, "keyup", "End");
  edited = element;
  if (!element.matches("textarea, [contenteditable], input:not([type]), [type=text], [type=search]")) commitEdit();
}

/**
 * @param {HTMLElement} element
 * @param {string} key
 */
async function press(element, key) {
  const typesSomething = key === "Enter" || key.length === 1;
  const allowed = keyEvent(element, "keydown", key) && (!typesSomething || keyEvent(element, "keypress", key));
  await null;
  if (allowed && key === "Escape") /** @type {any} */ (document.querySelector("dialog:modal"))?.requestClose?.();
  else if (allowed && key === "Enter" && element instanceof HTMLInputElement) {
    commitEdit();
    const submit = element.form?.querySelector("[type=submit], button:not([type])");
    if (submit instanceof HTMLElement) submit.click();
    else if (element.form?.isConnected) element.form.requestSubmit();
  } else if (allowed && ["Enter", " "].includes(key) && element.matches("button, summary, a[href]")) element.click();
  keyEvent(element, "keyup", key);
}

/**
 * The points that the pointer passes in a stroke on a canvas, or in a drag to another element.
 * @param {HTMLElement} element
 * @param {Step} step
 * @returns {Point[]}
 */
function pathOf(element, { act, value }) {
  const { left, top, width, height } = element.getBoundingClientRect();
  let [from, to] = [pointOn(element) ?? middleOf(element), middleOf(element)];
  if (act === "stroke") {
    const [x1, y1, x2, y2] = STROKES[Number(value) % STROKES.length];
    [from, to] = [
      { x: left + width * x1, y: top + height * y1 },
      { x: left + width * x2, y: top + height * y2 },
    ];
  } else {
    const onto = value && document.querySelector(value);
    to = onto ? middleOf(onto) : { x: from.x + 60, y: from.y + 40 };
    to.y += 4;
  }
  return [0, 0.3, 0.7, 1].map((part) => ({ x: from.x + (to.x - from.x) * part, y: from.y + (to.y - from.y) * part }));
}

/**
 * @param {HTMLElement} element
 * @param {Step} step
 */
async function drag(element, step) {
  element.scrollIntoView({ block: "nearest", behavior: "instant" });
  events.effects.pop();
  const [start, ...rest] = pathOf(element, step);
  const end = rest[rest.length - 1];
  /** @type {(point: Point) => Element} */
  const under = ({ x, y }) => (step.act === "stroke" ? element : (document.elementFromPoint(x, y) ?? element));
  pointer(element, "down", start);
  await nextTask();
  if (attribute(element, "draggable") !== "true") {
    for (const point of rest) pointer(under(point), "move", point);
    await nextTask();
    pointer(under(end), "up", end);
    if (step.act === "stroke")
      element.dispatchEvent(new MouseEvent("click", { ...BUBBLING, clientX: end.x, clientY: end.y }));
    return;
  }
  const details = { ...BUBBLING, dataTransfer: new DataTransfer(), clientX: end.x, clientY: end.y };
  element.dispatchEvent(new DragEvent("dragstart", details));
  await calm().then(passTime);
  under(end).dispatchEvent(new DragEvent("dragenter", details));
  if (!under(end).dispatchEvent(new DragEvent("dragover", details)))
    under(end).dispatchEvent(new DragEvent("drop", details));
  element.dispatchEvent(new DragEvent("dragend", details));
}

/**
 * @param {HTMLElement} element
 * @param {Step} step
 */
async function perform(element, step) {
  const { act, value } = step;
  if (act === "click" || act === "decline") return click(element);
  if (act === "dblclick") return click(element, 2);
  if (act === "fill") return fill(element, value);
  if (act === "leave") return (commitEdit(), element.blur());
  if (act === "stroke" || act === "drag") return drag(element, step);
  if (act === "press") {
    if (step.key) moveFocus(element);
    return press(element, value === "Space" ? " " : value);
  }
  if (act === "choose" && element instanceof HTMLSelectElement) {
    moveFocus(element);
    element.selectedIndex = [...element.options].findIndex((option) => tidy(option.label) === value);
    for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true }));
  }
}
