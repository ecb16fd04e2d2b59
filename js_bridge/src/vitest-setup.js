// Runs before each test file in Vitest, and leaves what it sees in each test's `meta`.
// As a `.js` file with imports, it is one that Vitest loads by itself, anew for each test file, also from node_modules.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import * as vitest from 'vitest';

// Loaded by Node itself, once a process, so that no mock or transform applies to them.
const load = createRequire(import.meta.url);
const { Watch } = /** @type {typeof import('./watch.cjs')} */ (load('./watch.cjs'));
const { challenge } = /** @type {typeof import('./challenge-dom.cjs')} */ (load('./challenge-dom.cjs'));
const { framesAbove } = /** @type {typeof import('./sites.cjs')} */ (load('./sites.cjs'));
const { describe } = /** @type {typeof import('./journal.cjs')} */ (load('./journal.cjs'));

const CURRENT = Symbol.for('assertiva.watch');
const shared = /** @type {any} */ (globalThis);
const { chai } = /** @type {any} */ (vitest);
const clock = Date.now;

// Without isolation, one process runs this file again for each test file.
const earlier = shared[CURRENT];
const watch = new Watch(process.env.ASSERTIVA_JS_ROOT ?? process.cwd());
Object.defineProperty(shared, CURRENT, { value: watch, configurable: true });
try {
  if (earlier) earlier.close();
  else hookExpect();
  watch.fault = earlier?.fault;
  watch.matchers(chai.Assertion.prototype, 'chai');
  watch.functions(chai.assert, 'chai-assert', /^[a-z]/);
  watch.nodeAssert();
  const testPath = String(vitest.expect.getState().testPath);
  watch.emptyLists(Array, readFileSync(testPath, 'utf8'));
  challenge(shared, testPath);
} catch (error) {
  watch.fault = describe(error);
}

// Before Vitest 4.1, a test's function has to be replaced to run it in a context of its own.
const { aroundEach } = /** @type {Partial<typeof vitest>} */ (vitest);
const suite = 'vitest/suite'; // Vite refuses a literal that Vitest 5 no longer exports.
const older = aroundEach ? undefined : await import(/* @vite-ignore */ suite);
aroundEach?.((run, { task }) => (task.concurrent ? watch.within(task, run) : run()));

vitest.beforeEach(({ task, onTestFinished }) => {
  const started = clock();
  const knownErrors = task.result?.errors?.length ?? 0;
  watch.begin(task);
  if (older && task.concurrent && !task.result?.retryCount) {
    const body = older.getFn(task);
    older.setFn(task, () => watch.within(task, body));
  }
  onTestFinished(() => {
    const meta = /** @type {{ assertiva?: import('./vitest.mjs').Seen }} */ (task.meta);
    const errors = task.result?.errors?.slice(knownErrors) ?? [];
    meta.assertiva ??= { attempts: [] };
    meta.assertiva.fault = watch.fault;
    meta.assertiva.counted = vitest.expect.getState().isExpectingAssertions;
    meta.assertiva.attempts.push({
      outcome: errors.length ? 'failed' : 'passed',
      ms: clock() - started,
      failure: errors.map(describe).join('\n'),
      assertions: watch.end(task),
    });
  });
});

/** Every `expect`, global or a test's own, counts its calls in one table, and then hands its value to `withTest`. */
function hookExpect() {
  const states = shared[Symbol.for('matchers-object')];
  const { get } = states;
  let isHeard = false;
  states.get = (/** @type {object} */ expect) => {
    const callers = framesAbove(states.get, 2).map((frame) => frame.getFunctionName());
    if (/^setState\S* expect\S*$/.test(callers.join(' '))) {
      isHeard = true;
      shared[CURRENT].note('expect');
    }
    return get.call(states, expect);
  };
  // Were this to go unheard, every test would seem to check nothing.
  vitest.expect(states);
  if (!isHeard) throw new Error('this version of Vitest hides the calls of `expect`');
  const { withTest } = chai.Assertion.prototype;
  chai.Assertion.prototype.withTest = function (/** @type {unknown} */ test) {
    shared[CURRENT].describe(this.__flags?.object);
    return withTest.call(this, test);
  };
}
