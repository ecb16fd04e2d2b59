// What Python calls. These files are joined in one function that runs before the page's own scripts.

function describePage() {
  const layout = new Layout();
  markListeners(layout);
  const lists = findLists(layout);
  const shown = layout.boxes.filter(({ element }) => element.matches("img, svg, video, iframe, object, canvas"));
  /** @type {(element: Element | null) => string} */
  const colours = (element) =>
    element ? getComputedStyle(element).backgroundColor + getComputedStyle(element).color : "";
  const view = {
    pieces: layout.pieces,
    lists,
    controls: findControls(layout),
    faults: findFaults(layout),
    pictures: shown.map(({ element }) => attribute(element, "src").slice(-200)),
    painted: layout.boxes.some((box) => box.parent && isPainted(box)),
    theme: colours(document.documentElement) + colours(document.body),
    look: layout.look,
    address: location.pathname + location.search + location.hash,
    stored: JSON.stringify([{ ...localStorage }, { ...sessionStorage }]).slice(0, 50_000),
    huge: layout.boxes.length >= MOST_ELEMENTS,
  };
  // `on`, `panel` and `done` have three states. The rest is left out when it has its default.
  return JSON.stringify(view, function (key, value) {
    const isDefault = value === null || value === "" || (value === false && !["on", "panel", "done"].includes(key));
    return isDefault && !Array.isArray(this) ? undefined : value;
  });
}

/** @param {Box} box */
function isPainted({ element, style }) {
  const filled =
    style.backgroundImage !== "none" ||
    style.backgroundColor !== "rgba(0, 0, 0, 0)" ||
    parseFloat(style.borderTopWidth) > 0;
  return (
    (filled && element.getBoundingClientRect().height > 0) ||
    getComputedStyle(element, "::before").content !== "none" ||
    getComputedStyle(element, "::after").content !== "none"
  );
}

function linesShown() {
  return new Layout().pieces.map((piece) => piece.text);
}

/**
 * Whether one of these lines was neither there before the step, nor is now.
 * @param {string[]} lines
 */
function wasFleeting(lines) {
  /** @type {Piece[]} */
  const before = lastView ? JSON.parse(lastView).pieces : [];
  const lasting = new Set([...linesShown(), ...before.map((piece) => piece.text)]);
  return lines.some((line) => !lasting.has(line));
}

let lastView = "";
let drawsBefore = 0;

/** @param {Step} step */
function begin(step) {
  mutationWatcher.takeRecords();
  events = noEvents();
  drawsBefore = clock.draws;
  visit.acting = true;
  visit.declines = step.act === "decline";
  return step.key ? controlBoxes.get(step.key)?.element : focused();
}

const api = {
  /** What happened since the step began, and on a second line the view, unless it is the same as before. */
  async observe(withFrames = false) {
    if (withFrames) await nextFrame().then(nextFrame);
    // The browser hands out the first focus with a frame.
    else if (!lastView && document.querySelector("[autofocus]")) await nextFrame();
    const rests = await calm();
    const early = clock.timers.size && events.mutations ? linesShown() : [];
    const busy = (await passTime()) || !rests;
    const spoke = early.length > 0 && wasFleeting(early);
    const stirred = events.mutations > 0;
    const random = clock.draws > drawsBefore;
    const restless = busy || (await movesByItself(describePage));
    const view = describePage();
    const outcome = {
      ...events,
      mutations: undefined,
      stirred,
      spoke,
      scripted: document.querySelector("script, [onclick]") !== null,
      random,
      restless,
      keeps_data: visit.keepsData || document.cookie !== "",
    };
    const answer = `${JSON.stringify(outcome)}\n${view === lastView ? "" : view}`;
    lastView = view;
    visit.acting = false;
    return answer;
  },

  /** @param {Step} step */
  async act(step) {
    const element = begin(step);
    dispatching = true;
    if (element) await perform(element, step);
    dispatching = false;
    return api.observe();
  },

  /**
   * Begins a step that Python performs with real input, and gives the element.
   * @param {Step} step
   */
  aim(step) {
    const element = begin(step);
    const row = step.key ? controlBoxes.get(step.key) : undefined;
    const shown = row?.onHover ? nearest(row, (box) => !box.onHover)?.element : element;
    if (step.key && shown)
      surfacesOf(shown)
        .find((surface) => surface.checkVisibility())
        ?.scrollIntoView({ block: pointOn(shown) ? "nearest" : "center", behavior: "instant" });
    events = noEvents();
    return element;
  },

  /**
   * Where the real pointer must go: over the row, for a control that shows only then.
   * @param {Step} step
   * @returns {Point[]}
   */
  path(step) {
    const box = controlBoxes.get(step.key);
    if (!box) return [];
    if (step.act === "stroke" || step.act === "drag") return pathOf(box.element, step);
    const point = pointOn(box.element);
    const row = nearest(box, (outer) => !outer.onHover);
    return point ? [{ x: point.x, y: point.y }] : box.onHover && row ? [middleOf(row.element)] : [];
  },

  /** Sends the form that the last step tried to post. */
  post() {
    if (!heldPost) return;
    const form = Object.assign(document.createElement("form"), { method: "post", action: heldPost.url });
    if ([...heldPost.data.values()].some((value) => value instanceof File)) form.enctype = "multipart/form-data";
    const { data } = heldPost;
    form.addEventListener("formdata", ({ formData }) => data.forEach((value, name) => formData.append(name, value)));
    document.body.append(form);
    form.submit();
  },
};

if (options.readOnly) keepRequestsInSight();
if (window === top && location.protocol.startsWith("http")) {
  startVisit();
  installClock();
  installChance();
  watchErrors();
  answerDialogs();
  watchEffects();
  watchWork();
  watchHistory();
  watchElements();
  holdNavigation();
  Object.defineProperty(window, "__assertiva", { value: api });
}
