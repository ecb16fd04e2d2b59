// Source text: excerpts and diffs.

const PYTHON_TOKEN = new RegExp(
  [
    /(#.*)/.source,
    /("""[^]*?"""|'''[^]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')/.source,
    /\b(?:and|as|assert|async|await|break|class|continue|def|del|elif|else|except|False|finally|for|from)\b/.source,
    /\b(?:global|if|import|in|is|lambda|None|nonlocal|not|or|pass|raise|return|True|try|while|with|yield)\b/.source,
  ].join("|"),
  "g",
);
const LONGEST_DIFF = 10;

/** @type {Map<string, string[]>} */
const splitSources = new Map();

/** @param {string} path */
function sourceLines(path) {
  if (!splitSources.has(path) && Object.hasOwn(audit.sources, path)) {
    splitSources.set(path, audit.sources[path].split(/\r?\n/));
  }
  return splitSources.get(path) ?? [];
}

/**
 * The text, line by line, with Python's comments, strings and keywords marked.
 * @param {string} path
 * @param {string} source
 */
function highlighted(path, source) {
  const text = source.replaceAll("\r\n", "\n").replace(/\n$/, "");
  /** @type {Child[][]} */
  const lines = [[]];
  /** @type {(piece: string, kind: string) => void} */
  const add = (piece, kind) =>
    piece.split("\n").forEach((part, index) => {
      if (index) lines.push([]);
      lines[lines.length - 1].push(kind && part ? el("span", kind, part) : part);
    });
  let position = 0;
  for (const token of path.endsWith(".py") ? text.matchAll(PYTHON_TOKEN) : []) {
    add(text.slice(position, token.index), "");
    add(token[0], token[1] ? "comment" : token[2] ? "string" : "keyword");
    position = token.index + token[0].length;
  }
  add(text.slice(position), "");
  return lines;
}

/**
 * @param {string} className
 * @param {Child[]} gutters
 * @param {Child[]} content
 */
function codeLine(className, gutters, content) {
  return el("div", `line ${className}`, gutters.map((text) => el("span", "gutter", text)), el("code", "", content));
}

/** @param {Finding} finding */
function excerpt(finding) {
  const lines = highlighted(finding.path, finding.code).map((content, index) => {
    const number = finding.code_line && finding.code_line + index;
    return codeLine(number && number === finding.line ? "accused" : "", [number && String(number)], content);
  });
  return el("div", "code", lines);
}

/** @param {Mutant} mutant */
function mutantDiff(mutant) {
  const lines = sourceLines(mutant.path);
  // Columns count characters, and a JavaScript string counts UTF-16 units.
  const head = [...(lines[mutant.line - 1] ?? "")].slice(0, mutant.column - 1).join("");
  const tail = [...(lines[mutant.end_line - 1] ?? "")].slice(mutant.end_column - 1).join("");
  return diff(mutant.original, mutant.replacement, head, tail);
}

/**
 * @param {string} original
 * @param {string} replacement
 * @param {string} head What stands before the change on its first line.
 * @param {string} tail What follows it on its last line.
 */
function diff(original, replacement, head = "", tail = "") {
  const indent = head.slice(0, head.length - head.trimStart().length);
  /** @type {(text: string) => string} */
  const dedented = (text) => (text.startsWith(indent) ? text.slice(indent.length) : text);
  /** @type {(text: string, className: string, sign: string) => Child[]} */
  const side = (text, className, sign) => {
    const parts = text.split(/\r?\n/);
    const lines = parts.slice(0, LONGEST_DIFF).map((part, index) => {
      const change = el("mark", "", index ? dedented(part) : part);
      return codeLine(className, [sign], [index === 0 && dedented(head), change, index === parts.length - 1 && tail]);
    });
    const rest = parts.length - lines.length;
    return [...lines, rest && codeLine(className, ["⋯"], [tn(rest, "{count} more line", "{count} more lines")])];
  };
  return el("div", "code diff", side(original, "removed", "−"), side(replacement, "added", "+"));
}
