// Finds the page's lists: tables, real lists, and runs of elements that are built alike.

const ROW_CLASS = /(^|[\s_-])(item|row|line|card|entry|todo|task|note|product|result|expense|contact|comment)$/i;
const LAYOUT_CLASS = /\.(form|field|input|control|col|btn|button|action|toolbar)/;
const STATE_CLASS = /^(is-.*|active|selected|current|done|completed?|checked|open|on|off|odd|even|editing|dragging)$/;
const DONE_CLASS = /\b(done|completed?|checked|finished)\b/;

/** @param {Element} element */
function signature(element) {
  const classes = [...element.classList].filter((name) => !STATE_CLASS.test(name));
  return element.localName + (classes.length ? `.${CSS.escape(classes[0])}` : "");
}

/**
 * @param {Box} box
 * @param {Box[]} alike It and the siblings with its signature.
 */
function isRow(box, alike) {
  const { element } = box;
  if (element.matches("tr")) return !element.closest("thead, tfoot") && element.querySelector("td") !== null;
  if (element.matches("li, [role=listitem]")) return true;
  if (element.matches("[role=row]")) return !element.querySelector("[role=columnheader]");
  if (isOnlyLayout(box, alike)) return false;
  const className = signature(element).split(".")[1] ?? "";
  if (alike.length === 1) return box.parent?.children.length === 1 && (ROW_CLASS.test(className) || isRemovable(box));
  /** @type {(other: Box) => string} */
  const shape = (other) => other.children.map((child) => child.element.localName).join();
  const sameShape = alike.every((other) => shape(other) === shape(box));
  if (!className) return sameShape && (box.hasControl || !element.matches("p, div"));
  return sameShape || (className !== "row" && ROW_CLASS.test(className));
}

/**
 * Panels, the lines of a form and the columns of a grid repeat too, and are not items.
 * @param {Box} box
 * @param {Box[]} alike
 */
function isOnlyLayout({ element, kind }, alike) {
  const canBeAnItem = element.matches("div, article, section, figure, p, a") || element.localName.includes("-");
  return (
    !canBeAnItem ||
    element.matches(kind === "button" ? "[role]" : "[role=tabpanel], [role=dialog]") ||
    LAYOUT_CLASS.test(signature(element)) ||
    alike.some((other) => other.children.some((child) => child.element.matches("ul, ol, table, form")))
  );
}

/**
 * A list's only row has no twin to be known by, but it has its button for removal.
 * @param {Box} box
 */
function isRemovable({ element, parent, children, hasControl, first, end }) {
  const isSmall = children.length > 1 && end - first < 9;
  return hasControl && isSmall && Boolean(parent?.element.id) && /delete|remove|[×✕✖🗑]/iu.test(element.innerText);
}

/** @param {Layout} layout */
function findLists(layout) {
  const lists = [];
  for (const parent of layout.boxes) {
    /** @type {Map<string, Box[]>} */
    const groups = new Map();
    for (const child of parent.children) {
      const key = child.element.matches("li, tr") ? child.element.localName : signature(child.element);
      if (!groups.get(key)?.push(child)) groups.set(key, [child]);
    }
    for (const [selector, alike] of groups) {
      // One decision serves a long run, which keeps this linear.
      const members =
        selector === "tr" ? alike.filter((box) => isRow(box, alike)) : isRow(alike[0], alike) ? alike : [];
      const boxes = members.filter((box) => !isPlaceholder(layout, box, members.length));
      if (!boxes.length) continue;
      const at = `${parent.at} > ${selector}`;
      boxes.forEach((box, index) => (box.row = { box, list: at, index, label: "" }));
      lists.push({ at, parent, boxes });
    }
  }
  // The innermost row owns what is in it.
  for (const box of layout.boxes) box.row ??= box.parent?.row ?? null;
  layout.pieces.forEach((piece, index) => {
    const owner = layout.owners[index];
    piece.row = owner.row !== null;
    piece.control = Boolean(
      nearest(owner, (box) => box.kind === "button" && box.row?.box !== box && box.end - box.first < 3),
    );
  });
  return lists.map(({ at, parent, boxes }) => ({
    at,
    trail: parent.trail,
    columns: columnsOf(layout, parent),
    rows: boxes.map((box) => describeRow(layout, box)),
  }));
}

/**
 * A row that only says that there are none.
 * @param {Layout} layout
 * @param {Box} box
 * @param {number} count
 */
function isPlaceholder(layout, box, count) {
  if (count > 1 || box.hasControl) return false;
  const spans = box.element.querySelector(":scope > td[colspan]:only-child");
  return (
    Boolean(spans) ||
    /empty/.test(attribute(box.element, "class")) ||
    /^(no|nothing)\b|\bempty\b/i.test(layout.textOf(box))
  );
}

/**
 * @param {Layout} layout
 * @param {Box} body
 */
function columnsOf(layout, body) {
  const head = body.element.closest("table")?.querySelector("tr:has(th):not(:has(td))");
  return (head && layout.byElement.get(head)?.children.map((cell) => layout.textOf(cell))) ?? [];
}

/**
 * @param {Layout} layout
 * @param {Box} box
 */
function describeRow(layout, box) {
  /** @type {(part: Box) => string[]} */
  const wordsIn = (part) =>
    layout.pieces.slice(part.first, part.end).flatMap((piece) => (piece.control ? [] : [piece.text]));
  const fields = [...box.element.querySelectorAll("input, textarea")].filter((field) => layout.byElement.has(field));
  const typed = fields.flatMap((field) => (isTickBox(field) ? [] : [/** @type {HTMLInputElement} */ (field).value]));
  const cells = box.element.tagName === "TR" ? box.children.map((cell) => wordsIn(cell).join(" ")) : wordsIn(box);
  const names = [...cells, ...typed];
  const label = (names.find((cell) => /\p{L}{2}/u.test(cell)) ?? names.find(Boolean) ?? "").slice(0, 80);
  if (box.row) box.row.label = label;
  const ticks = fields.filter((field) => field.matches("[type=checkbox]"));
  const struck = layout.owners
    .slice(box.first, box.end)
    .some((owner) => owner.style.textDecorationLine.includes("line-through"));
  const marked = DONE_CLASS.test(attribute(box.element, "class"));
  const done =
    ticks.length === 1
      ? /** @type {HTMLInputElement} */ (ticks[0]).checked
      : marked || (struck && !/\d/.test(cells.join())) || null;
  return {
    at: box.at,
    trail: box.trail,
    label,
    cells,
    typed,
    done,
    look: hash(attribute(box.element, "class") + attribute(box.element, "style")),
  };
}
