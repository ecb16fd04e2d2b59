// Finds everything that a person could use, and says what state it is in.

const PRESSED_ROLES = /^(button|tab|switch|checkbox|radio|option|menuitem\w*|treeitem|link)$/;
const PRESSES = ["click", "mousedown", "pointerdown", "mouseup", "pointerup"];
// These tell apart buttons that have only an icon.
const DIRECTIONS = /\b(left|right|up|down|prev|next|plus|minus|edit|delete|remove|trash|close|copy)\b/g;
const INPUT_KINDS = /** @type {Record<string, string>} */ ({
  button: "button",
  submit: "button",
  reset: "button",
  image: "button",
  checkbox: "button",
  radio: "button",
  file: "file",
  hidden: "",
});
const INPUT_ROLES = /** @type {Record<string, string>} */ ({
  checkbox: "checkbox",
  radio: "radio",
  range: "slider",
  number: "spinbutton",
  search: "searchbox",
});

/**
 * How the element is used, if it is a control by its tag, its role, its cursor or its listeners.
 * @param {Box} box
 */
function kindOf({ element, style, parent }) {
  if (element instanceof HTMLInputElement) return INPUT_KINDS[element.type] ?? "field";
  if (element instanceof HTMLTextAreaElement) return "field";
  if (element instanceof HTMLSelectElement) return "select";
  if (element instanceof HTMLCanvasElement) return "canvas";
  if (element.isContentEditable) return parent?.element.isContentEditable ? "" : "field";
  if (element.matches("button, summary, a[href]") || PRESSED_ROLES.test(attribute(element, "role"))) return "button";
  if (!parent || (element instanceof HTMLLabelElement && element.control)) return "";
  // A cursor is inherited, and the children of one control are not more controls.
  const cursor = style.cursor === parent.style.cursor ? "" : style.cursor;
  if (attribute(element, "draggable") === "true" || /^(grab|move)$/.test(cursor)) return "handle";
  if (nearest(parent, (outer) => outer.element.matches("button, summary, a[href], label"))) return "";
  return cursor === "pointer" ? "button" : "";
}

/**
 * Adds the elements that only a listener marks out. One that serves the controls inside it is not a control itself.
 * @param {Layout} layout
 */
function markListeners(layout) {
  for (const box of [...layout.boxes].reverse()) {
    const { element, children, parent } = box;
    if (!box.kind && parent && !element.matches("label, form, dialog") && listensTo(element, PRESSES)) {
      const alike =
        children.length > 1 && children.every((child) => signature(child.element) === signature(children[0].element));
      const cells = layout.boxes.filter(
        (cell) => !box.hasControl && cell.element.matches("td, th") && element.contains(cell.element),
      );
      const served = cells.length ? cells : alike && !box.hasControl && children.length > 2 ? children : [];
      for (const cell of served) cell.kind = "button";
      box.hasControl ||= served.length > 0;
      if (!box.hasControl || element.matches("li, tr")) box.kind = "button";
    }
    if (!box.kind && parent && !box.hasControl && listensTo(element, ["dblclick"])) box.kind = "twice";
    if (parent && (box.kind || box.hasControl)) parent.hasControl = true;
  }
}

/**
 * @param {Layout} layout
 * @param {Box} box
 */
function nameOf(layout, box) {
  const element = /** @type {HTMLInputElement} */ (box.element);
  const root = /** @type {Document} */ (element.getRootNode());
  /** @type {(label: Element | null) => string} */
  const words = (label) => {
    const shown = label && layout.byElement.get(label);
    return (shown && layout.textOf(shown)) || (label?.contains(element) ? "" : label?.textContent) || "";
  };
  const holdsValue = ["field", "select", "file"].includes(box.kind);
  const candidates = [
    () =>
      attribute(element, "aria-labelledby")
        .split(" ")
        .map((id) => words(root.getElementById(id)))
        .join(" "),
    () => attribute(element, "aria-label"),
    () => labelsOf(element).map(words).join(" "),
    () =>
      holdsValue
        ? ""
        : element.matches("input:not([type=checkbox], [type=radio])")
          ? element.value
          : layout.textOf(box),
    () => (box.onHover ? element.textContent : ""),
    () => attribute(element, "title") || attribute(element, "placeholder") || attribute(element, "alt"),
    () => (holdsValue ? "" : element.querySelector("img[alt]")?.getAttribute("alt")),
  ];
  for (const candidate of candidates) {
    const name = tidy(candidate() ?? "");
    if (name) return name.slice(0, 80);
  }
  return "";
}

/** @param {Box} box */
function roleOf({ element, kind }) {
  if (element.hasAttribute("role")) return attribute(element, "role");
  if (element instanceof HTMLInputElement)
    return INPUT_ROLES[element.type] ?? (kind === "field" ? "textbox" : "button");
  if (element.matches("a[href]")) return "link";
  if (element.matches("button, summary")) return "button";
  return { select: "combobox", field: "textbox" }[kind] ?? "";
}

/**
 * The element that takes the pointer for a control: a styled tick box is used through its label.
 * @param {HTMLElement} element
 */
function surfacesOf(element) {
  return [element, ...(isTickBox(element) ? labelsOf(element) : [])];
}

/**
 * A point at which the pointer would reach the control. Null if it is covered, and undefined if it is out of view.
 * @param {HTMLElement} element
 */
function pointOn(element) {
  let covered = false;
  for (const surface of surfacesOf(element)) {
    const { left, top, width, height } = surface.getClientRects()[0] ?? new DOMRect();
    if (width < 1 || height < 1) continue;
    for (const [across, down] of [
      [0.5, 0.5],
      [0.15, 0.5],
      [0.85, 0.2],
    ]) {
      const [x, y] = [left + width * across, top + height * down];
      const hit = /** @type {Document} */ (surface.getRootNode()).elementFromPoint(x, y);
      const inner = hit?.closest("button, a[href], input, select, textarea");
      if (hit && surface.contains(hit) && (!inner || inner === element || !surface.contains(inner)))
        return { x, y, hit };
      // What a scrolling box has clipped shows that box's surroundings, and is only out of view.
      covered ||= Boolean(hit) && !isScrolledAway(surface, x, y);
    }
  }
  return covered ? null : undefined;
}

/**
 * @param {Element} element
 * @param {number} x
 * @param {number} y
 */
function isScrolledAway(element, x, y) {
  for (let outer = element.parentElement; outer && outer !== document.body; outer = outer.parentElement) {
    const { left, right, top, bottom } = outer.getBoundingClientRect();
    if ((x < left || x > right || y < top || y > bottom) && /auto|scroll/.test(getComputedStyle(outer).overflow))
      return true;
  }
  return false;
}

/**
 * @param {Box} box
 * @param {Element | null} veil What covers the whole window, if anything does.
 */
function isOutOfReach(box, veil) {
  const { element } = box;
  if (element.closest("[inert]")) return true;
  const point = box.onHover ? undefined : pointOn(element);
  if (point !== undefined) return point === null;
  const areas = surfacesOf(element).map((surface) => surface.getBoundingClientRect());
  const offPage = areas.every(
    (area) => area.right + scrollX <= 0 || area.bottom + scrollY <= 0 || !area.width || !area.height,
  );
  const pinnedAway =
    areas[0].left >= innerWidth &&
    nearest(box, (outer) => outer.style.position === "fixed" || outer.style.overflowX === "hidden");
  return (!box.onHover && (offPage || Boolean(pinnedAway))) || Boolean(veil && !veil.contains(element));
}

/** @param {Layout} layout */
function findVeil(layout) {
  const hit = document.elementFromPoint(innerWidth - 30, innerHeight - 3);
  const fixed = nearest((hit && layout.byElement.get(hit)) ?? null, (box) => box.style.position === "fixed");
  const area = fixed?.element.getBoundingClientRect();
  const fills = area && area.width > innerWidth * 0.9 && area.height > innerHeight * 0.9;
  return document.querySelector("dialog:modal") ?? (fixed && fills ? fixed.element : null);
}

/**
 * @param {Element} element
 * @param {string} name
 */
function ariaFlag(element, name) {
  return { true: true, false: false }[attribute(element, `aria-${name}`)];
}

/**
 * @param {Layout} layout
 * @param {HTMLElement} element
 */
function pressState(layout, element) {
  const root = /** @type {Document} */ (element.getRootNode());
  const panel = root.getElementById(attribute(element, "aria-controls"));
  const header = /** @type {HTMLTableCellElement | null} */ (element.closest("th, [role=columnheader]"));
  const link = element instanceof HTMLAnchorElement && element.href ? element : null;
  const stated = ["checked", "pressed", "selected", "expanded"].find((name) => ariaFlag(element, name) !== undefined);
  const group = element.parentElement?.closest(":has(> * > *, > * + *)") ?? element;
  return {
    on: isTickBox(element) ? /** @type {HTMLInputElement} */ (element).checked : stated && ariaFlag(element, stated),
    aria: isTickBox(element) ? "" : stated,
    alone: stated && (group.parentElement ?? group).querySelectorAll(`[aria-${stated}]`).length < 2,
    current: !["", "false"].includes(attribute(element, "aria-current")),
    panel: panel ? layout.byElement.has(panel) && isInPlace(panel) : undefined,
    column: header?.parentElement ? [...header.parentElement.children].indexOf(header) : undefined,
    sort: header && attribute(header, "aria-sort"),
    href: link && (link.target === "_blank" || link.hasAttribute("download") ? "about:blank" : link.href),
    submits:
      Boolean(/** @type {HTMLButtonElement} */ (element).form) && element.matches("[type=submit], button:not([type])"),
    group: element.matches("[type=radio]") && attribute(element, "name"),
    popup: element.hasAttribute("aria-haspopup"),
  };
}

/**
 * A drawer that has slid out of the window is closed.
 * @param {Element} panel
 */
function isInPlace(panel) {
  const { left, right, bottom } = panel.getBoundingClientRect();
  return right + scrollX > 0 && bottom + scrollY > 0 && left < innerWidth;
}

/** @param {HTMLElement} element */
function fieldState(element) {
  const field = /** @type {HTMLInputElement} */ (element);
  const choices = element instanceof HTMLSelectElement ? [...element.options].filter((option) => !option.disabled) : [];
  const limits = ["min", "max", "step", "pattern", "minlength", "maxlength", "placeholder", "inputmode"];
  return {
    ...Object.fromEntries(limits.map((name) => [name, attribute(element, name)])),
    value:
      element instanceof HTMLSelectElement
        ? tidy(element.selectedOptions[0]?.label ?? "")
        : (field.value ?? tidy(element.innerText)),
    options: choices.slice(0, 300).map((option) => tidy(option.label)),
    readonly: field.readOnly,
  };
}

/** @param {HTMLCanvasElement} canvas */
function canvasState(canvas) {
  const kind = canvasKinds.get(canvas);
  const state = { draws: listensTo(canvas, ["mousemove", "pointermove"]), listens: listensTo(canvas, PRESSES) };
  if ((kind && kind !== "2d") || !canvas.width || !canvas.height) return state;
  if (!kind) return { ...state, value: "flat" };
  try {
    const { data } = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d")).getImageData(
      0,
      0,
      canvas.width,
      canvas.height,
    );
    const pixels = new Int32Array(data.buffer);
    let [sum, flat] = [0, true];
    for (let at = 0; at < pixels.length; at++) {
      sum = (Math.imul(sum, 31) + pixels[at] + (pixels[at] >>> 24)) | 0;
      flat &&= pixels[at] === pixels[0];
    }
    return { ...state, value: flat ? `flat ${pixels[0]}` : String(sum) };
  } catch {
    return state; // An image from another origin makes it unreadable.
  }
}

/**
 * What the markup says about a control besides its name.
 * @param {Element} element
 */
function hintWords(element) {
  const own = ["id", "name", "class", "title", "autocomplete"].map((name) => attribute(element, name));
  return tidy([...own, element.firstElementChild?.getAttribute("class")].join(" ")).slice(0, 120);
}

/** @type {Map<string, Box>} The controls of the latest view. */
let controlBoxes = new Map();

/**
 * @param {Layout} layout
 * @returns {Control[]}
 */
function findControls(layout) {
  controlBoxes = new Map();
  const veil = findVeil(layout);
  /** @type {Map<string, number>} */
  const repeats = new Map();
  return layout.boxes
    .filter((box) => box.kind)
    .map((box) => {
      const { element, kind, row, at, trail } = box;
      const field = /** @type {HTMLInputElement} */ (element);
      const [role, name] = [roleOf(box), nameOf(layout, box)];
      // A count in a name changes; the control stays the same one.
      const stem = /\p{L}/u.test(name) ? name.replace(/\d+/g, "#") : name;
      const hasId = at.startsWith("#") && !at.includes(" ") && !row?.label;
      const mark = hasId ? at : [signature(element), ...(hintWords(element).match(DIRECTIONS) ?? [])].join(" ");
      const identity = [role || kind, stem || mark, row?.label.replace(/\d+/g, "#") ?? ""].join("|");
      repeats.set(identity, (repeats.get(identity) ?? 0) + 1);
      const key = `${identity}|${repeats.get(identity)}`;
      controlBoxes.set(key, box);
      const named =
        row?.label && name.includes(row.label.slice(0, 40))
          ? name.replace(row.label, "").replace(/\d+/g, "#").slice(0, 20)
          : stem;
      const family = [
        role || kind,
        row?.box === box ? "" : /^[\d\s]+$/.test(named) ? "#" : named || mark.replace(/\d+/g, "#"),
        row?.list.replace(/\(\d+\)/g, "") ?? "",
      ];
      return {
        key,
        kind,
        role,
        name,
        at,
        trail,
        family: family.join("|"),
        type:
          element instanceof HTMLInputElement || element instanceof HTMLButtonElement
            ? element.type
            : element.localName,
        hint: hintWords(element),
        look: attribute(element, "class"),
        disabled: element.matches(":disabled") || Boolean(element.closest("[aria-disabled=true]")),
        covered: isOutOfReach(box, veil),
        hover: box.onHover,
        native: element.matches("button, summary, a[href], input, select, textarea"),
        focusable:
          element.tabIndex >= 0 ||
          element.hasAttribute("tabindex") ||
          Boolean(element.closest("[aria-activedescendant]")),
        twice: listensTo(element, ["dblclick"]),
        required: field.required || ariaFlag(element, "required"),
        invalid: field.validity && field.willValidate && !field.validity.valid,
        beyond: field.validity?.rangeOverflow || field.validity?.rangeUnderflow,
        form: field.form && layout.byElement.get(field.form)?.trail,
        dialog: nearest(
          box,
          (outer) => outer.element.matches("dialog, [role=dialog], [role=alertdialog]") || outer.element === veil,
        )?.trail,
        listing: row?.list,
        index: row?.index,
        ...(kind === "button" ? pressState(layout, element) : {}),
        ...(kind === "field" || kind === "select" ? fieldState(element) : {}),
        ...(element instanceof HTMLCanvasElement ? canvasState(element) : {}),
        ...(kind === "file" ? { pattern: field.accept } : {}),
      };
    });
}
