// Waits until the page has finished reacting, by watching what it does rather than by sleeping.

const HORIZON_MS = 4000;
const MOST_TIMERS = 150;
const MOST_ROUNDS = 60;
// Real time, for a request that is meant to stay open.
const PATIENCE_MS = 8000;

const turns = new real.Channel();
let openDialogs = 0;
let neverRests = false;

function nextTask() {
  return new Promise((done) => {
    turns.port1.onmessage = done;
    turns.port2.postMessage(0);
  });
}

function nextFrame() {
  return new Promise((done) => real.frame(done)).then(nextTask);
}

/** Jumps to the end of each transition, and says whether the page is waiting to hear of it. */
function finishAnimations() {
  let awaited = false;
  for (const animation of document.getAnimations()) {
    if (animation.playState !== "running") continue;
    const effect = /** @type {KeyframeEffect} */ (animation.effect);
    if (
      effect.getComputedTiming().endTime === Infinity ||
      !animation.playbackRate ||
      animation.timeline !== document.timeline
    ) {
      animation.pause();
      continue;
    }
    animation.finish();
    awaited ||= Boolean(animation.onfinish) || listeners.has(animation);
    for (let node = /** @type {Node | null} */ (effect.target); node && !awaited; node = node.parentNode) {
      awaited = listensTo(node, ["transitionend", "animationend"]);
    }
  }
  return awaited;
}

/** Resolves to false if some work did not end. */
async function finishWork() {
  const patience = new Promise((done) => real.setTimeout(() => done(false), PATIENCE_MS));
  const ended = await Promise.race([Promise.all(pending), patience]);
  if (!ended) pending.clear();
  return Boolean(ended);
}

/** Lets everything run that needs no time to pass. Resolves to false if the page did not come to rest. */
async function calm() {
  let framed = false;
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const before = events.mutations;
    await nextTask();
    if (pending.size) {
      if (!(await finishWork())) return false;
      continue;
    }
    if (messagesInFlight && round < MOST_ROUNDS / 2) continue;
    messagesInFlight = 0;
    // Observers, a dialog's `close` and the ends of transitions are delivered only with a frame.
    const dialogs = document.querySelectorAll("dialog[open]").length;
    if (finishAnimations() || dialogs < openDialogs || (visit.observes && events.mutations && !framed)) {
      openDialogs = dialogs;
      framed = true;
      await nextFrame();
      continue;
    }
    openDialogs = dialogs;
    if (round && events.mutations === before) return true;
  }
  return false;
}

/** Lets a few seconds of the page's time pass. Resolves to true if the page goes on changing by itself. */
async function passTime() {
  const start = clock.now;
  let [rests, fired] = [true, 0];
  // A game or an endless animation would use up the whole allowance at every step.
  const most = neverRests ? MOST_TIMERS / 10 : MOST_TIMERS;
  for (; fired < most && fireTimer(start + HORIZON_MS); fired++) {
    await nextTask();
    if (pending.size || messagesInFlight) rests = (await calm()) && rests;
  }
  if (fired) rests = (await calm()) && rests;
  neverRests = fired >= most;
  if (!neverRests) clock.now = Math.max(clock.now, start + HORIZON_MS);
  clock.now += 1;
  return !rests || neverRests;
}

/**
 * Whether a clock, a slide show or a game is running: some timer is left, and the page changes while nobody acts.
 * @param {() => string} look
 */
async function movesByItself(look) {
  const next = Math.min(...[...clock.timers.values()].map((timer) => timer.due));
  const repeats = [...clock.timers.values()].some((timer) => timer.every);
  if (next > clock.now + (repeats ? 4 : 2) * HORIZON_MS) return false;
  const before = look();
  for (let fired = 0; fired < 3 && fireTimer(next + HORIZON_MS); fired++) {
    await calm();
    if (look() !== before) return clock.timers.size > 0;
  }
  return false;
}
