// The sections that a command adds to its report.

const LINES_AT_ONCE = 200;

/**
 * @param {Tone} tone
 * @returns {Claim[]}
 */
function sectionClaims(tone) {
  return audit.sections.map(({ title, summary, tone: own }, index) => [
    own === tone && el("span", "", prose(title), summary && [": ", prose(summary)]),
    sectionId(index),
  ]);
}

/** @param {number} index */
function sectionId(index) {
  return `section-${index + 1}`;
}

/**
 * @param {Section} added
 * @param {number} index
 */
function addedSection({ title, summary, tone, blocks, folded }, index) {
  const id = sectionId(index);
  const content = () => [el("div", "blocks", blocks.map(block))];
  const body = folded ? el("div", "rows", drawer(id, t("Show the details"), null, content)) : content();
  const element = section(id, prose(title), summary && prose(summary), blocks.length > 0 && body);
  element.className = `from-command ${tone}`;
  // Titles can repeat, and regions with one name cannot be told apart.
  element.removeAttribute("aria-labelledby");
  return element;
}

/**
 * @param {Block} item
 * @returns {Child}
 */
function block(item) {
  switch (item.kind) {
    case "paragraph":
      return el("p", item.tone === "neutral" ? "" : `notice ${item.tone}`, prose(item.text));
    case "table":
      return item.rows.length > 0 && table(item.columns, item.rows);
    case "code":
      return el("figure", "", item.path && el("figcaption", "", place(item.path, item.line)), listing(item));
    case "diff":
      return paged(item.text.replace(/\r?\n$/, "").split(/\r?\n/), patchLine, LINES_AT_ONCE, plainFrame("code diff"));
    case "image":
      return el(
        "figure",
        "",
        el("figcaption", { "aria-hidden": "true" }, prose(item.alt)),
        el("img", { src: `data:image/png;base64,${item.png}`, alt: translated(item.alt) }),
      );
    case "command":
      return command(item.text);
  }
}

/** @param {{text: string, path: string, line: number}} code */
function listing({ text, path, line }) {
  /** @type {(entry: [number, Child[]]) => HTMLElement} */
  const render = ([index, content]) => codeLine("", line ? [String(line + index)] : [], content);
  return paged([...highlighted(path, text).entries()], render, LINES_AT_ONCE, plainFrame("code"));
}

/** @param {string} line */
function patchLine(line) {
  if (/^(--- |\+\+\+ |@@ )|^[^-+ ]/.test(line)) return codeLine("comment", [""], [line]);
  const className = { "+": "added", "-": "removed" }[line[0]] ?? "";
  return codeLine(className, [line[0]], [line.slice(1) || " "]);
}

/**
 * @param {string[]} columns
 * @param {Cell[][]} rows
 */
function table(columns, rows) {
  const titles = columns.map(translated);
  /** @type {(cell: Cell) => Child} */
  const shown = (cell) => (typeof cell === "string" ? cell && prose(cell) : el("span", `badge ${cell.tone}`, prose(cell.text)));
  /** @type {(row: Cell[]) => HTMLElement} */
  const render = (row) => el("tr", "", row.map((cell, at) => el("td", { "data-column": titles[at] ?? "" }, shown(cell))));
  /** @type {(row: Cell[]) => string} */
  const textOf = (row) => row.map((cell) => translated(typeof cell === "string" ? cell : cell.text)).join(" ");
  /** @type {Frame} */
  const frame = () => {
    const body = el("tbody");
    const head = el("thead", "", el("tr", "", titles.map((title) => el("th", { scope: "col" }, title))));
    return [el("div", "rows", el("table", "", head, body)), body];
  };
  return filtered(t("Filter the rows"), rows, textOf, render, 25, frame);
}
