// What the page does besides drawing: errors, dialogs, requests, listeners, and attempts to leave.

const MOST_DIALOGS = 50;
// These come from the lack of a person, a device or a codec, not from the page.
const NOT_THE_PAGES_FAULT =
  /^(NotAllowedError|NotSupportedError|AbortError|NotFoundError: Requested device)|ResizeObserver loop/;

const visit = { reloads: 0, acting: false, declines: false, observes: false, keepsData: false };

function noEvents() {
  return {
    /** @type {{message: string, url: string, line: number}[]} */
    errors: [],
    /** @type {string[]} */
    dialogs: [],
    /** @type {string[]} */
    effects: [],
    asked: false,
    endless: false,
    leaves: "",
    posts: false,
    mutations: 0,
  };
}
let events = noEvents();

/** @type {WeakMap<EventTarget, Set<string>>} */
const listeners = new WeakMap();
/** @type {Set<Promise<unknown>>} Work that ends in real time. */
const pending = new Set();
/** @type {WeakMap<HTMLCanvasElement, string>} */
const canvasKinds = new WeakMap();
let messagesInFlight = 0;
const mutationWatcher = new MutationObserver((records) => (events.mutations += records.length));
const EVERY_MUTATION = { subtree: true, childList: true, attributes: true, characterData: true };

/**
 * Calls `after` with the object, the arguments and the result of each call of a method.
 * @param {any} owner
 * @param {string} name
 * @param {(self: any, values: any[], result: any) => unknown} after
 */
function spy(owner, name, after) {
  if (typeof owner?.[name] !== "function") return;
  owner[name] = new Proxy(owner[name], {
    apply(method, self, values) {
      const result = Reflect.apply(method, self, values);
      after(self ?? window, values, result);
      return result;
    },
  });
}

/** @param {Promise<unknown>} work */
function awaitLater(work) {
  const done = () => pending.delete(watched);
  /** @type {Promise<unknown>} */
  const watched = work.then(done, done);
  pending.add(watched);
}

/**
 * Watching a promise marks its rejection as handled, so the page gets a new one.
 * @param {any} owner
 * @param {string} name
 */
function awaitCalls(owner, name) {
  if (typeof owner?.[name] !== "function") return;
  owner[name] = new Proxy(owner[name], {
    apply(method, self, values) {
      const work = /** @type {Promise<unknown>} */ (Reflect.apply(method, self, values));
      awaitLater(work);
      return work.then((result) => result);
    },
  });
}

/**
 * @param {EventTarget} target
 * @param {string[]} types
 */
function awaitEvent(target, ...types) {
  awaitLater(new Promise((done) => types.forEach((type) => target.addEventListener(type, done))));
}

/** `window.name` outlives a load, so it tells a clean start from a reload. */
function startVisit() {
  const [, reloads] = /^assertiva-reload-(\d+)$/.exec(window.name) ?? [];
  visit.reloads = Number(reloads ?? 0);
  if (window.name === "assertiva-clean") {
    localStorage.clear();
    sessionStorage.clear();
    for (const [key, value] of Object.entries(options.storage)) localStorage.setItem(key, value);
  }
  window.name = `assertiva-reload-${visit.reloads + 1}`;
}

function watchErrors() {
  /** @type {(thrown: any, message: string, url?: string, line?: number) => void} */
  const record = (thrown, message, url = "", line = 0) => {
    const frame = /(https?:\/\/[^\s)]+):(\d+):\d+/.exec(thrown?.stack ?? "");
    const text = thrown instanceof Error ? `${thrown.name}: ${thrown.message}` : message;
    if (events.endless || NOT_THE_PAGES_FAULT.test(text) || events.errors.length >= 5) return;
    events.errors.push({ message: text.slice(0, 300), url: frame?.[1] ?? url, line: Number(frame?.[2] ?? line) });
  };
  addEventListener(
    "error",
    (event) => event.message && record(event.error, event.message, event.filename, event.lineno),
  );
  addEventListener("unhandledrejection", (event) => record(event.reason, `Unhandled rejection: ${event.reason}`));
}

function answerDialogs() {
  /** @type {<T>(message: unknown, asks: boolean, answer: T) => T} */
  const shown = (message, asks, answer) => {
    events.asked ||= asks;
    if (events.dialogs.length >= MOST_DIALOGS) {
      events.endless = true;
      throw new Error("Too many dialogs");
    }
    events.dialogs.push(String(message ?? "").slice(0, 200));
    return answer;
  };
  window.alert = (message) => shown(message, false, undefined);
  window.confirm = (message) => shown(message, true, !visit.declines);
  window.prompt = (message, offered) => {
    const wantsNumber = /^[\d.]+$/.test(offered ?? "") || /number|how m|amount|quantity|\bage\b/i.test(message ?? "");
    return shown(message, true, visit.declines ? null : wantsNumber ? "3" : options.answer);
  };
}

function watchEffects() {
  /** @type {(what: string) => () => void} */
  const note = (what) => () => void events.effects.push(what);
  window.open = () => (note("window")(), null);
  window.print = note("print");
  window.close = note("window");
  // The system's clipboard is the user's.
  if (navigator.clipboard) navigator.clipboard.writeText = navigator.clipboard.write = async () => note("clipboard")();
  spy(document, "execCommand", note("command"));
  spy(HTMLMediaElement.prototype, "play", note("sound"));
  spy(AudioScheduledSourceNode.prototype, "start", note("sound"));
  spy(window.speechSynthesis, "speak", note("sound"));
  spy(Element.prototype, "animate", note("animation"));
  spy(Element.prototype, "requestFullscreen", note("window"));
  spy(Worker.prototype, "postMessage", note("worker"));
  spy(WebSocket.prototype, "send", note("socket"));
  spy(navigator, "sendBeacon", note("request"));
  spy(window, "fetch", note("request"));
  spy(XMLHttpRequest.prototype, "send", note("request"));
  for (const name of ["scrollIntoView", "scrollTo", "scrollBy", "scroll"]) {
    for (const owner of [window, Element.prototype]) spy(owner, name, note("scroll"));
  }
  addEventListener("invalid", note("refused"), true);
}

function watchWork() {
  awaitCalls(window, "fetch");
  for (const name of ["json", "text", "blob", "arrayBuffer"]) {
    for (const owner of [Response.prototype, Blob.prototype]) awaitCalls(owner, name);
  }
  awaitCalls(window.SubtleCrypto?.prototype, "digest");
  spy(XMLHttpRequest.prototype, "send", (request) => request.readyState !== 4 && awaitEvent(request, "loadend"));
  for (const name of ["readAsText", "readAsDataURL", "readAsArrayBuffer"]) {
    spy(FileReader.prototype, name, (reader) => awaitEvent(reader, "loadend"));
  }
  spy(IDBFactory.prototype, "open", (_self, _values, request) => {
    visit.keepsData = true;
    awaitEvent(request, "success", "error", "blocked");
  });
  spy(IDBDatabase.prototype, "transaction", (_self, _values, work) => awaitEvent(work, "complete", "abort"));
  // React schedules its rendering through a channel.
  window.MessageChannel = class extends real.Channel {
    constructor() {
      super();
      for (const port of [this.port1, this.port2]) {
        spy(port, "postMessage", () => (messagesInFlight += 1));
        port.addEventListener("message", () => (messagesInFlight = Math.max(0, messagesInFlight - 1)));
      }
    }
  };
  for (const kind of [ResizeObserver, IntersectionObserver])
    spy(kind.prototype, "observe", () => (visit.observes = true));
}

/** Going back takes real time, and must not leave the document. */
function watchHistory() {
  const { navigation } = /** @type {any} */ (window);
  const go = history.go.bind(history);
  history.go = (distance = 0) => {
    if (!distance) return location.reload();
    events.effects.push("history");
    if (!navigation?.entries()[navigation.currentEntry.index + distance]?.sameDocument) return;
    awaitEvent(window, "popstate");
    go(distance);
  };
  history.back = () => history.go(-1);
  history.forward = () => history.go(1);
}

function watchElements() {
  spy(EventTarget.prototype, "addEventListener", (target, [type]) => {
    listeners.set(target, (listeners.get(target) ?? new Set()).add(type));
  });
  spy(HTMLCanvasElement.prototype, "getContext", (canvas, [kind], made) => made && canvasKinds.set(canvas, kind));
  spy(Element.prototype, "attachShadow", (_self, _values, root) => mutationWatcher.observe(root, EVERY_MUTATION));
  mutationWatcher.observe(document, EVERY_MUTATION);
  // Only a real pointer can be captured, and ours is not always real.
  for (const name of /** @type {const} */ (["setPointerCapture", "releasePointerCapture"])) {
    const method = Element.prototype[name];
    Element.prototype[name] = function (/** @type {number} */ id) {
      if (!dispatching) method.call(this, id);
    };
  }
}

/** What outlives a page, or runs beside it, gets past the check on requests. So it is made an ordinary request. */
function keepRequestsInSight() {
  const send = window.fetch;
  window.fetch = (input, details) => send(input, { ...details, keepalive: false });
  navigator.sendBeacon = (url, body) => (send(url, { method: "POST", body }).catch(() => {}), true);
  for (const name of ["SharedWorker", "fetchLater"]) Reflect.deleteProperty(window, name);
}

/** Python decides what to do about another document, so that a step never ends in mid-air. */
function holdNavigation() {
  /** @type {any} */ (window).navigation?.addEventListener("navigate", (/** @type {any} */ event) => {
    if (!visit.acting || event.destination.sameDocument) return;
    // A router may still claim it, in a listener that runs after this one.
    if (event.canIntercept && routesItself) return;
    if (event.downloadRequest !== null) events.effects.push("download");
    else events.leaves = event.destination.url;
    events.posts = Boolean(event.formData);
    heldPost = event.formData ? { url: event.destination.url, data: event.formData } : null;
    event.preventDefault();
  });
  spy(
    /** @type {any} */ (window).navigation,
    "addEventListener",
    (_self, [type]) => (routesItself ||= type === "navigate"),
  );
}
let routesItself = false;
/** @type {{url: string, data: FormData} | null} */
let heldPost = null;

/**
 * Whether the element itself reacts to one of these events, by any of the usual means.
 * @param {any} element
 * @param {string[]} types
 */
function listensTo(element, types) {
  const added = listeners.get(element);
  if (types.some((type) => added?.has(type) || element[`__${type}`])) return true;
  const props = Object.keys(element).find((key) => key.startsWith("__reactProps"));
  if (!props) return types.some((type) => element[`on${type}`]);
  const handled = Object.keys(element[props]).map((name) => name.toLowerCase().replace("double", "dbl"));
  return types.some((type) => handled.includes(`on${type}`));
}
