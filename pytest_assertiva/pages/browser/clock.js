// Time and chance under our control: the page's timers run when we say so, and its random numbers repeat.

const real = {
  setTimeout: window.setTimeout.bind(window),
  frame: window.requestAnimationFrame.bind(window),
  Channel: MessageChannel,
};
const FRAME_MS = 16;

const clock = {
  now: 0,
  reads: 0,
  lastId: 0,
  /** How many random numbers the page has drawn. */
  draws: 0,
  /** @type {Map<number, {due: number, every: number, run: () => void}>} */
  timers: new Map(),
};

function elapsed() {
  // A loop that waits for the time to pass must end.
  if (++clock.reads % 2000 === 0) clock.now += 1;
  return clock.now;
}

/**
 * @param {TimerHandler} handler
 * @param {unknown} delay
 * @param {boolean} repeats
 * @param {unknown[]} values
 */
function schedule(handler, delay, repeats, values) {
  const wait = Math.max(Number(delay) || 0, 1);
  const run = () => (typeof handler === "function" ? handler.apply(window, values) : window.eval(handler));
  clock.timers.set(++clock.lastId, { due: clock.now + wait, every: repeats ? wait : 0, run });
  return clock.lastId;
}

/**
 * Runs the next timer that is due by then, if there is one.
 * @param {number} limit
 */
function fireTimer(limit) {
  let next;
  for (const entry of clock.timers) if (entry[1].due <= limit && (!next || entry[1].due < next[1].due)) next = entry;
  if (!next) return false;
  const [id, timer] = next;
  clock.now = Math.max(clock.now, timer.due);
  if (timer.every) timer.due = clock.now + timer.every;
  else clock.timers.delete(id);
  try {
    timer.run();
  } catch (error) {
    reportError(error);
  }
  return true;
}

function installClock() {
  /** @type {(id?: number) => void} */
  const cancel = (id) => void clock.timers.delete(Number(id));
  window.setTimeout = (handler, delay, ...values) => schedule(handler, delay, false, values);
  window.setInterval = (handler, delay, ...values) => schedule(handler, delay, true, values);
  window.requestAnimationFrame = (draw) => schedule(() => draw(clock.now), FRAME_MS, false, []);
  window.requestIdleCallback = (work) => schedule(work, 1, false, [{ didTimeout: false, timeRemaining: () => 50 }]);
  window.clearTimeout = window.clearInterval = window.cancelAnimationFrame = window.cancelIdleCallback = cancel;
  performance.now = elapsed;
  // Frameworks drop an event that seems older than its listener.
  Object.defineProperty(Event.prototype, "timeStamp", { get: elapsed });

  // A reload must not turn the time back: pages make ids from it.
  const epoch = options.epoch + visit.reloads * 3_600_000;
  const now = () => epoch + elapsed();
  window.Date = new Proxy(Date, {
    construct: (target, values, made) => Reflect.construct(target, values.length ? values : [now()], made),
    apply: (target) => new target(now()).toString(),
  });
  Date.now = now;
}

function installChance() {
  let state = 0x2545f491 + visit.reloads;
  Math.random = () => {
    clock.draws += 1;
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32;
  };
  Object.assign(crypto, {
    /** @param {Uint8Array} array */
    getRandomValues(array) {
      const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
      bytes.forEach((_, at) => (bytes[at] = Math.random() * 256));
      return array;
    },
    randomUUID: () =>
      "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () => ((Math.random() * 16) | 0).toString(16)),
  });
}
