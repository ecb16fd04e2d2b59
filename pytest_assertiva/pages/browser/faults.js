// Contradictions in the markup itself. Python words them.

/**
 * @param {Layout} layout
 * @returns {Fault[]}
 */
function findFaults(layout) {
  /** @type {Fault[]} */
  const faults = [];
  /** @type {Set<string>} */
  const radioValues = new Set();
  for (const box of layout.boxes) {
    const { element, at } = box;
    /** @type {(rule: string, detail?: string) => void} */
    const found = (rule, detail = "") => void faults.push({ rule, at, name: nameOf(layout, box), detail });
    if (element instanceof HTMLLabelElement && element.htmlFor && isMiswired(layout, element))
      found("label", element.htmlFor);
    if (element.hasAttribute("data-typed")) found("markup");
    if (element.matches("[role=dialog][aria-hidden=true]") && box.hasControl && pointOn(element))
      found("hidden-dialog");
    if (!(element instanceof HTMLInputElement)) continue;
    if (element.type === "radio" && element.name && element.hasAttribute("value")) {
      const value = JSON.stringify([
        element.form && layout.byElement.get(element.form)?.trail,
        element.name,
        element.value,
      ]);
      if (radioValues.has(value)) found("radio", element.value);
      radioValues.add(value);
    }
    const example = exampleIn(element.placeholder);
    if (example && element.pattern && !fitsPattern(example, element.pattern)) found("example", example);
  }
  return faults;
}

/**
 * The label stands beside a field that has none, and names something else.
 * @param {Layout} layout
 * @param {HTMLLabelElement} label
 */
function isMiswired(layout, label) {
  const fields = "input:not([type=hidden], [type=submit], [type=button]), select, textarea";
  const beside = [label.querySelector(fields), label.nextElementSibling, label.previousElementSibling];
  // A label may be wired by script, or serve only as decoration.
  if (
    (label.control && beside.includes(label.control)) ||
    listensTo(label, PRESSES) ||
    !parseFloat(getComputedStyle(label).fontSize)
  )
    return false;
  const orphan = beside.some((field) => field?.matches(fields) && layout.byElement.has(field) && !labelsOf(field).length);
  const named = /** @type {Document} */ (label.getRootNode()).getElementById(label.htmlFor);
  return orphan && (!named || labelsOf(named).length > 1);
}

/**
 * A placeholder is an example if it says so, or if it is one word with a digit. "Enter a code" and "XXX-XXX" are not.
 * @param {string} placeholder
 */
function exampleIn(placeholder) {
  const said = /(?:e\.g\.|for example)[:,]?\s*([^,()]+)$/i.exec(placeholder)?.[1].trim();
  const example =
    said ?? (/\d/.test(placeholder) && !/[a-z]{3}|[xX#*]{2}|^\d+\s?[-–]\s?\d+$/.test(placeholder) ? placeholder : "");
  return / or /.test(example) ? "" : example;
}

/**
 * @param {string} text
 * @param {string} pattern
 */
function fitsPattern(text, pattern) {
  return !Object.assign(document.createElement("input"), { pattern, value: text }).validity.patternMismatch;
}
