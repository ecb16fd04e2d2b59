// Building blocks. Text only ever becomes a text node, never markup.

/** @typedef {Node | string | null | undefined | false | 0} Child */

/** Which disclosures the reader opened or closed, so that they stay so in another language. */
const disclosed = /** @type {Map<string, boolean>} */ (new Map());

/** @param {string} id */
function embeddedText(id) {
  return document.getElementById(id)?.textContent ?? "";
}

/** @param {string} id */
function embedded(id) {
  return JSON.parse(embeddedText(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string>} [attributes] A string is the class.
 * @param {...(Child | Child[])} children
 */
function el(tag, attributes = "", ...children) {
  const element = document.createElement(tag);
  if (typeof attributes !== "string") {
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  } else if (attributes) {
    element.className = attributes;
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * @param {string} label
 * @param {() => void} action
 */
function button(label, action) {
  const element = el("button", { type: "button" }, label);
  element.addEventListener("click", action);
  return element;
}

/**
 * @param {string} label
 * @param {Tone} tone
 */
function badge(label, tone = "neutral") {
  return el("span", `badge ${tone}`, label);
}

/**
 * @param {string} path
 * @param {number | null} line
 */
function place(path, line) {
  return el("span", "mono", line ? `${path}:${line}` : path);
}

/**
 * A sentence from the report, in the reader's language, with what is between backticks shown as code.
 * @param {string} text
 */
function prose(text) {
  const pieces = translated(text).split(/`([^`]+)`/);
  return el("span", "", pieces.map((piece, index) => (index % 2 ? el("code", "", piece) : piece)));
}

/** @param {string} argument */
function shellQuoted(argument) {
  return /^[\w@%+=:,./-]+$/.test(argument) ? argument : `'${argument.replaceAll("'", `'"'"'`)}'`;
}

/** @param {string} text */
function command(text) {
  const code = el("code", "", text);
  const copy = button(t("Copy"), async () => {
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = t("Copied");
      setTimeout(() => (copy.textContent = t("Copy")), 2000);
    } catch {
      getSelection()?.selectAllChildren(code);
    }
  });
  copy.setAttribute("aria-live", "polite");
  return el("div", "command", code, copy);
}

/**
 * @param {string} id
 * @param {Child} title
 * @param {Child} lead
 * @param {...(Child | Child[])} children
 */
function section(id, title, lead, ...children) {
  const heading = el("h2", { id: `${id}-title` }, title);
  return el("section", { id, "aria-labelledby": heading.id }, heading, lead && el("p", "lead", lead), ...children);
}

/**
 * A titled part of a section.
 * @param {string} title
 * @param {number} count
 * @param {string} meaning
 * @param {Child} content
 */
function group(title, count, meaning, content) {
  const heading = el("h3", "", title, " ", el("span", "count", numberFormat.format(count)));
  return el("div", "group", heading, el("p", "muted", meaning), content);
}

/**
 * Labelled values; a row without a value is left out.
 * @param {[string, Child | Child[]][]} rows
 */
function fields(rows) {
  const present = rows.filter(([, value]) => (Array.isArray(value) ? value.some(Boolean) : value));
  const pairs = present.map(([label, value]) => el("div", "", el("dt", "", label), el("dd", "", value)));
  return pairs.length > 0 && el("dl", "fields", pairs);
}

/** @param {Child[]} items */
function bullets(items) {
  const present = items.filter(Boolean);
  return present.length > 0 && el("ul", "plain", present.map((item) => el("li", "", item)));
}

/**
 * Its content is built when it is first opened.
 * @param {string} key
 * @param {Child[]} summary
 * @param {() => Child[]} content
 */
function disclosure(key, summary, content, startsOpen = false) {
  const details = el("details", "", el("summary", "", el("span", "summary", summary)));
  const build = () => {
    if (details.open && details.children.length === 1) details.append(el("div", "disclosed", content()));
  };
  details.open = disclosed.get(key) ?? startsOpen;
  details.addEventListener("toggle", () => {
    disclosed.set(key, details.open);
    build();
  });
  build();
  return details;
}

/**
 * A disclosure that holds a whole list.
 * @param {string} key
 * @param {string} title
 * @param {number | null} count
 * @param {() => Child[]} content
 */
function drawer(key, title, count, content, startsOpen = false) {
  const size = count !== null && el("span", "count", numberFormat.format(count));
  return disclosure(key, [el("span", "title", title, " ", size)], content, startsOpen);
}

/** @typedef {() => [HTMLElement, HTMLElement]} Frame Makes what surrounds a list, and the part that takes its items. */

/**
 * @param {string} className
 * @returns {Frame}
 */
function plainFrame(className) {
  return () => {
    const list = el("div", className);
    return [list, list];
  };
}

/**
 * Shows a list a page at a time.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} render
 * @param {number} size
 */
function paged(items, render, size, frame = plainFrame("rows")) {
  const [whole, list] = frame();
  let shown = 0;
  const extend = () => {
    const added = items.slice(shown, shown + size).map((item) => render(item));
    list.append(...added);
    shown += added.length;
    more.textContent = t("Show more ({count} left)", { count: items.length - shown });
    more.hidden = shown === items.length;
    return added[0];
  };
  const more = button("", () => {
    const first = extend();
    first.tabIndex = -1;
    first.focus({ preventScroll: true });
  });
  more.className = "more";
  extend();
  return el("div", "", whole, more);
}

/**
 * A paged list, with a filter if it is longer than one page.
 * @template Item
 * @param {string} label
 * @param {Item[]} items
 * @param {(item: Item) => string} textOf
 * @param {(item: Item) => HTMLElement} render
 */
function filtered(label, items, textOf, render, size = 25, frame = plainFrame("rows")) {
  const results = el("div", "", paged(items, render, size, frame));
  if (items.length <= size) return results;
  const input = el("input", { type: "search", "aria-label": label, placeholder: label });
  const count = el("span", { role: "status", class: "muted" });
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/);
    const matching = items.filter((item) => {
      const text = textOf(item).toLowerCase();
      return words.every((word) => text.includes(word));
    });
    count.textContent = t("{count} of {total}", { count: matching.length, total: items.length });
    results.replaceChildren(matching.length ? paged(matching, render, size, frame) : "");
  });
  return el("div", "", el("div", "filter", input, count), results);
}

/**
 * Shares of a whole. It is decoration: the same numbers always stand beside it.
 * @param {[number, Tone][]} shares
 */
function bar(shares) {
  const segments = shares.map(([count, tone]) => {
    const segment = el("span", tone);
    segment.style.flexGrow = String(count);
    return count > 0 && segment;
  });
  return el("span", { class: "bar", "aria-hidden": "true" }, segments);
}

/** @param {[number, Tone, string][]} shares */
function tally(shares) {
  const present = shares.filter(([count]) => count > 0);
  const legend = present.map(([count, tone, label]) =>
    el("li", tone, `${label}: `, el("strong", "", numberFormat.format(count))),
  );
  return el("div", "tally", bar(present.map(([count, tone]) => [count, tone])), el("ul", "", legend));
}

/**
 * @template Item, Key
 * @param {Item[]} items
 * @param {(item: Item) => Key} keyOf
 * @returns {(key: Key) => Item[]}
 */
function grouped(items, keyOf) {
  /** @type {Map<Key, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const members = groups.get(key);
    if (members) members.push(item);
    else groups.set(key, [item]);
  }
  return (key) => groups.get(key) ?? [];
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number} valueOf
 */
function sum(items, valueOf) {
  return items.reduce((total, item) => total + valueOf(item), 0);
}
