// For Mocha: `--require @assertiva/bridge/mocha`. Mocha takes only one reporter, so this listens beside it.
'use strict';

const { Journal, describe, standsAside } = require('./journal.cjs');

/** @this {any} Mocha's runner. */
function mochaGlobalSetup() {
  if (standsAside()) return;
  const journal = new Journal('mocha', process.cwd());
  /** @type {Map<string, import('./journal.cjs').Attempt[]>} */
  const retried = new Map();
  let finished = 0;

  /** @param {any} test */
  const about = (test) => ({ file: test.file ?? test.parent?.file ?? '.', name: String(test.fullTitle()) });
  /**
   * @param {any} test
   * @param {import('./journal.cjs').Attempt} attempt
   */
  const conclude = (test, attempt) => {
    const key = JSON.stringify(about(test));
    journal.test(about(test), [...(retried.get(key) ?? []), { ms: test.duration, ...attempt }]);
    retried.delete(key);
    finished += 1;
  };
  /** @type {Record<string, (test: any, error: unknown) => void>} */
  const listeners = {
    pass: (test) => conclude(test, { outcome: 'passed' }),
    pending: (test) => conclude(test, { outcome: 'skipped' }),
    retry(test, error) {
      const key = JSON.stringify(about(test));
      retried.set(key, [...(retried.get(key) ?? []), { outcome: 'failed', failure: describe(error) }]);
    },
    fail(test, error) {
      if (test.type === 'test') conclude(test, { outcome: 'failed', failure: describe(error) });
      else journal.brokenFile(about(test).file, `${about(test).name}\n${describe(error)}`);
    },
  };
  for (const [name, listener] of Object.entries(listeners)) {
    this.on(name, (/** @type {any} */ test, /** @type {unknown} */ error) =>
      journal.guarded(() => listener(test, error)),
    );
  }
  this.once('end', () => {
    // A failed hook, or `--bail`, keeps tests from running, and Mocha says nothing of them.
    const missing = this.failures ? this.total - finished : 0;
    process.once('exit', () => journal.end(missing > 0 ? `${missing} tests were left out after a failure` : undefined));
  });
}

module.exports = { mochaGlobalSetup };
