// One walk over the visible elements, which gives their boxes and their text in reading order.

const MOST_ELEMENTS = 20_000;
const UNSEEN = new Set(["SCRIPT", "STYLE", "TEMPLATE", "NOSCRIPT", "HEAD", "OPTION", "OPTGROUP", "DATALIST", "BR"]);
const SEALED = new Set(["SELECT", "TEXTAREA", "CANVAS", "IFRAME", "VIDEO", "AUDIO", "OBJECT"]);
const ERROR_CLASS = /(^|[\s_-])(err|errors?|invalid|danger|problem|warning)($|[\s_-])|Err(or)?\b/;

/** @param {string} text */
function tidy(text) {
  return text.replace(/\s+/g, " ").trim();
}

/**
 * @param {string} text
 * @param {number} seed
 */
function hash(text, seed = 0) {
  for (let at = 0; at < text.length; at++) seed = Math.imul(seed ^ text.charCodeAt(at), 0x01000193) + 1;
  return seed | 0;
}

/**
 * @param {Element} element
 * @param {string} name
 */
function attribute(element, name) {
  return element.getAttribute(name) ?? "";
}

/**
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function isCollapsed(element, style) {
  if (style.overflowY === "visible" || style.display === "contents" || element === document.body) return false;
  const { width, height } = element.getBoundingClientRect();
  return width < 1 || height < 1;
}

/** @param {Element} element */
function isTickBox(element) {
  return element instanceof HTMLInputElement && ["checkbox", "radio", "file"].includes(element.type);
}

/** @returns {string} A selector for what the page's style shows only under the pointer. */
function hoverSelector() {
  /** @type {(rules: CSSRuleList) => string[]} */
  const revealing = (rules) =>
    [...rules].flatMap((rule) => {
      if (!(rule instanceof CSSStyleRule)) return rule instanceof CSSGroupingRule ? revealing(rule.cssRules) : [];
      const { display, visibility, opacity } = rule.style;
      const shows = (display && display !== "none") || visibility === "visible" || Number(opacity) > 0;
      return shows && /:hover[\s>]/.test(rule.selectorText) ? [rule.selectorText.replaceAll(":hover", "")] : [];
    });
  const sheets = [...document.styleSheets].filter(
    (sheet) => !sheet.href || sheet.href.startsWith(`${location.origin}/`),
  );
  if (hoverRules.sheets !== sheets.length) {
    hoverRules.sheets = sheets.length;
    hoverRules.selector = `:is(${sheets.flatMap((sheet) => revealing(sheet.cssRules)).join(",")})`;
  }
  return hoverRules.selector;
}
const hoverRules = { sheets: -1, selector: "" };

/** @param {HTMLElement} element */
function shownChildren(element) {
  if (SEALED.has(element.tagName)) return [];
  if (element instanceof HTMLDetailsElement && !element.open) return [...element.querySelectorAll(":scope > summary")];
  if (element instanceof HTMLSlotElement && element.assignedNodes().length) return element.assignedNodes();
  return (element.shadowRoot ?? element).childNodes;
}

class Layout {
  /** @type {Box[]} */
  boxes = [];
  /** @type {Map<Element, Box>} */
  byElement = new Map();
  /** @type {Piece[]} */
  pieces = [];
  /** @type {Box[]} The box that holds each piece. */
  owners = [];
  /** Changes with any class or style. */
  look = 0;
  /** @type {{text: string, owner: Box | null}} */
  run = { text: "", owner: null };
  hover = hoverSelector();
  /** @type {Set<string>} */
  ids = new Set();

  constructor() {
    this.look = hash(attributesOf(document.documentElement));
    if (document.body) this.enter(document.body, null, "body", "0");
  }

  /**
   * @param {HTMLElement} element
   * @param {Box | null} parent
   * @param {string} path
   * @param {string} trail
   */
  enter(element, parent, path, trail) {
    if (this.boxes.length >= MOST_ELEMENTS) return;
    const style = getComputedStyle(element);
    const display = style.display;
    const hidden = display === "none" || style.visibility !== "visible" || style.opacity === "0";
    const onHover = Boolean(parent?.onHover) || (display !== "" && element.matches(this.hover));
    const styledOver = isTickBox(element) && (display !== "none" || labelsOf(element).some((label) => label.checkVisibility()));
    if (!styledOver && ((hidden && !onHover) || isCollapsed(element, style))) return;

    const steady =
      /^[A-Za-z][\w-]*$/.test(element.id) && !/\d{3}|[\da-f]{8}/.test(element.id) && !this.ids.has(element.id);
    this.ids.add(element.id);
    const at = steady && element.getRootNode() === document ? `#${element.id}` : path;
    const breaks = display !== "inline" || element.tagName === "BUTTON";
    if (breaks) this.endRun();
    /** @type {Box} */
    const box = {
      element,
      style,
      at,
      trail,
      parent,
      children: [],
      first: this.pieces.length,
      end: 0,
      kind: "",
      hasControl: false,
      onHover: (onHover && hidden) || Boolean(parent?.onHover),
      row: null,
    };
    this.boxes.push(box);
    this.byElement.set(element, box);
    parent?.children.push(box);
    this.look = hash(attributesOf(element), this.look);
    box.kind = kindOf(box);
    const separate = breaks || box.kind !== "" || element.matches("label, [id]:is(h1, h2, h3, h4, legend)");
    if (separate) this.endRun();
    box.first = this.pieces.length;
    this.walk(box);
    if (separate) this.endRun();
    box.end = this.pieces.length;
  }

  /** @param {Box} box */
  walk(box) {
    /** @type {Record<string, number>} */
    const seen = {};
    let position = 0;
    let afterElement = false;
    for (const node of shownChildren(box.element)) {
      if (node instanceof Text) {
        if (!box.onHover) this.run.text += node.data;
        if (node.data.trim() && !box.onHover) {
          this.run.owner = commonBox(this.run.owner ?? box, box);
          afterElement = false;
        }
      } else if (node instanceof Element) {
        const tag = node.localName;
        seen[tag] = (seen[tag] ?? 0) + 1;
        position += 1;
        // Two elements side by side are two things, such as a name and a price.
        if (afterElement || tag === "br") this.endRun();
        afterElement = true;
        if (UNSEEN.has(tag.toUpperCase())) continue;
        const path = `${box.at} > ${CSS.escape(tag)}:nth-of-type(${seen[tag]})`;
        this.enter(/** @type {HTMLElement} */ (node), box, path, `${box.trail}.${position}`);
      }
    }
  }

  endRun() {
    const { text, owner } = this.run;
    this.run = { text: "", owner: null };
    if (!owner) return;
    const { element, at, trail } = owner;
    const marks = [element, element.parentElement].map((near) =>
      near ? `${near.id} ${attribute(near, "class")}` : "",
    );
    this.owners.push(owner);
    this.pieces.push({
      text: tidy(text).slice(0, 2000),
      at,
      trail,
      error:
        ERROR_CLASS.test(marks[0]) ||
        Boolean(element.closest("[role=alert]")) ||
        (element.tagName === "SMALL" && ERROR_CLASS.test(marks[1])),
      live: Boolean(element.closest("[role=status], [role=alert], [role=log], [class*=toast], [class*=snack]")),
      code: Boolean(element.closest("code, pre, kbd, samp")),
    });
  }

  /** @param {Box} box */
  textOf(box) {
    return this.pieces
      .slice(box.first, box.end)
      .map((piece) => piece.text)
      .join(" ");
  }
}

/** @param {Element} element */
function attributesOf(element) {
  let all = element.localName;
  if (element.hasAttributes()) {
    for (const name of element.getAttributeNames()) {
      const value = attribute(element, name);
      if (name !== "id" && name !== "for" && (value || (name !== "class" && name !== "style")))
        all += name + value.slice(-300);
    }
  }
  return all;
}

/** @param {Element} element */
function labelsOf(element) {
  const { labels } = /** @type {HTMLInputElement} */ (element);
  return [...(labels ?? [])];
}

/**
 * @param {Box} one
 * @param {Box} other
 */
function commonBox(one, other) {
  while (one.parent && !`${other.trail}.`.startsWith(`${one.trail}.`)) one = one.parent;
  return one;
}

/**
 * @param {Box | null} box
 * @param {(box: Box) => unknown} wanted
 */
function nearest(box, wanted) {
  while (box && !wanted(box)) box = box.parent;
  return box;
}
