// The reader's language: the page's own words, and the English sentences that a report holds.

/** @typedef {Record<string, string | number>} Values */
/** @typedef {{page: Record<string, string>, sentences: Record<string, string>}} Catalogs */
/** @typedef {{literals: string[], names: string[], translation: string}} Pattern */

/** Python's format syntax: doubled braces, and `{name}` with any conversion or format. */
const PLACEHOLDER = /\{\{|\}\}|\{([^{}!:]+)[^{}]*\}/g;

/** @type {Record<string, Catalogs | undefined>} */
const translations = embedded("translations");
let language = "en";
/** @type {Pattern[]} */
let patterns = [];
/** @type {Map<string, string>} */
const alreadyTranslated = new Map();
let numberFormat = new Intl.NumberFormat(language);

/** @param {string} code */
function useLanguage(code) {
  language = code;
  alreadyTranslated.clear();
  numberFormat = new Intl.NumberFormat(code, { maximumFractionDigits: 2 });
  // The template with the most fixed text is the likeliest origin of a sentence that fits several.
  patterns = Object.entries(translations[code]?.sentences ?? {})
    .map(([english, translation]) => patternOf(english, translation))
    .sort((first, second) => second.literals.join("").length - first.literals.join("").length);
}

/**
 * The page's own words. The template must be a literal, so that the tests find it.
 * @param {string} template
 * @param {Values} [values]
 */
function t(template, values = {}) {
  return fill(translations[language]?.page[template] ?? template, values);
}

/**
 * Like `t`, with one template for a count of one and another for the rest.
 * @param {number} count
 * @param {string} one
 * @param {string} many
 * @param {Values} [values]
 */
function tn(count, one, many, values = {}) {
  return t(count === 1 ? one : many, { count, ...values });
}

/**
 * @param {string} template
 * @param {Values} values
 */
function fill(template, values) {
  return template.replace(PLACEHOLDER, (found, name) => {
    const value = name === undefined ? found[0] : (values[name] ?? found);
    return typeof value === "number" ? numberFormat.format(value) : value;
  });
}

/**
 * Text from the report, translated by finding the template that it was made from. Any other text stays as it is.
 * @param {string} text
 * @returns {string}
 */
function translated(text) {
  if (!patterns.length) return text;
  // A filter translates every row on each keystroke.
  if (!alreadyTranslated.has(text)) alreadyTranslated.set(text, bySentence(text));
  return alreadyTranslated.get(text) ?? text;
}

/** @param {string} text */
function bySentence(text) {
  const sentences = text.split(/(?<=[.?!] )(?=[A-Z`])/);
  const each = sentences.length > 1 ? sentences.map((sentence) => byTemplate(sentence.trimEnd())) : [null];
  // Joined sentences can also fit the first one's template, with the rest taken for a value.
  if (!each.includes(null)) return each.join(" ");
  return byTemplate(text) ?? sentences.map((sentence, index) => (each[index] ?? sentence).trimEnd()).join(" ");
}

/**
 * @param {string} text
 * @returns {string | null}
 */
function byTemplate(text) {
  for (const pattern of patterns) {
    const values = valuesIn(text, pattern);
    if (values) return fill(pattern.translation, values);
  }
  // A phrase can be made a sentence.
  const phrase = /[^.]\.$/.test(text) && byTemplate(text.slice(0, -1));
  return phrase ? `${phrase}.` : null;
}

/**
 * @param {string} text
 * @param {Pattern} pattern
 * @returns {Values | null}
 */
function valuesIn(text, { literals, names }) {
  if (!text.startsWith(literals[0])) return null;
  /** @type {Values} */
  const values = {};
  let position = literals[0].length;
  for (const [index, name] of names.entries()) {
    const literal = literals[index + 1];
    const end = index === names.length - 1 ? text.length - literal.length : text.indexOf(literal, position);
    if (end < position || !text.startsWith(literal, end)) return null;
    const value = text.slice(position, end);
    // A value can be a translatable phrase itself, unless it is quoted as code.
    const isPhrase = value.length < text.length && value.length < 2000 && !literals[index].endsWith("`");
    values[name] = (isPhrase && byTemplate(value)) || value;
    position = end + literal.length;
  }
  return position === text.length ? values : null;
}

/**
 * @param {string} english
 * @param {string} translation
 * @returns {Pattern}
 */
function patternOf(english, translation) {
  /** @type {string[]} */
  const names = [];
  const literals = english
    .replace(PLACEHOLDER, (found, name) => {
      if (name === undefined) return found[0];
      names.push(name);
      return "\0";
    })
    .split("\0");
  return { literals, names, translation };
}

/** @param {number} seconds */
function duration(seconds) {
  const milliseconds = seconds < 0.01 ? seconds * 1000 : Math.round(seconds * 1000);
  return seconds < 1 ? `${numberFormat.format(milliseconds)} ms` : `${numberFormat.format(seconds)} s`;
}

/** @param {string} iso */
function moment(iso) {
  const date = new Date(iso);
  return Number.isNaN(date.getTime()) ? iso : date.toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });
}
