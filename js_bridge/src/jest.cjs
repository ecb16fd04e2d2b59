// Jest's reporter: `reporters: ['default', '@assertiva/bridge/jest']`.
'use strict';

const path = require('node:path');
const { fromIstanbul } = require('./coverage.cjs');
const { Journal, describe, standsAside, watches } = require('./journal.cjs');

/**
 * @typedef {import('@jest/reporters').Test} TestFile
 * @typedef {import('./jest-runner.cjs').Seen} Seen
 * @typedef {import('./journal.cjs').Attempt} Attempt
 * @typedef {import('@jest/reporters').TestResult & { assertiva?: { tests: Seen[], fault?: string } }} FileResult
 */

const WATCHED = ['expect', 'node-assert'];
const OWN_FILES = `^${__dirname.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}`;

class JestReporter {
  /** @type {WeakSet<object>} */
  #prepared = new WeakSet();
  #expectedFiles = 0;
  #finishedFiles = 0;
  #config;
  #options;
  #journal = /** @type {InstanceType<typeof Journal>} */ (/** @type {unknown} */ (undefined));

  /**
   * @param {import('@jest/types').Config.GlobalConfig} config
   * @param {import('./journal.cjs').Options} [options]
   */
  constructor(config, options) {
    this.#config = config;
    this.#options = options;
    if (standsAside()) return /** @type {any} */ ({});
  }

  /** @param {import('@jest/reporters').AggregatedResult} results */
  onRunStart(results) {
    this.#expectedFiles = results.numTotalTestSuites;
    this.#finishedFiles = 0;
    this.#journal = new Journal('jest', this.#config.rootDir, this.#options);
  }

  /**
   * Jest waits for this before it hands the project's configuration to a worker.
   * @param {TestFile} file
   */
  onTestFileStart({ context }) {
    const { config } = context;
    if (!watches || this.#prepared.has(config) || !/jest-circus/.test(config.testRunner)) return;
    const watched = {
      ...config,
      testRunner: path.join(__dirname, 'jest-runner.cjs'),
      transformIgnorePatterns: [...config.transformIgnorePatterns, OWN_FILES],
      assertiva: { runner: config.testRunner, root: this.#journal.root },
    };
    this.#prepared.add(watched);
    context.config = Object.freeze(watched);
  }

  /**
   * @param {TestFile} file
   * @param {FileResult} result
   */
  onTestFileResult(file, result) {
    const journal = this.#journal;
    const { tests = [], fault } = result.assertiva ?? {};
    delete result.assertiva;
    this.#finishedFiles += 1;
    journal.guarded(() => {
      if (fault) journal.write({ event: 'fault', message: fault });
      result.testResults.forEach((test, index) => {
        /** @type {Seen | undefined} */
        const seen = tests.length === result.testResults.length ? tests[index] : undefined;
        const [name, line] = [test.fullName, seen?.line ?? test.location?.line];
        const markers = test.status === 'todo' ? ['todo'] : seen?.markers;
        journal.test({ file: file.path, name, line, markers, watched: WATCHED }, attemptsOf(test, seen));
      });
      if (result.testExecError) journal.brokenFile(file.path, result.failureMessage || describe(result.testExecError));
    });
  }

  /**
   * @param {unknown} _contexts
   * @param {import('@jest/reporters').AggregatedResult} results
   */
  onRunComplete(_contexts, results) {
    const unfinished = this.#expectedFiles - this.#finishedFiles;
    const finish = () => {
      const { coverageMap } = results;
      if (coverageMap) this.#journal.guarded(() => this.#journal.coverage(fromIstanbul(coverageMap)));
      this.#journal.end(unfinished > 0 ? `${unfinished} of ${this.#expectedFiles} test files did not run` : undefined);
    };
    // Jest's own reporters add the coverage and print their summary after this one is called.
    if (this.#config.watch || this.#config.watchAll) setImmediate(finish);
    else process.once('exit', finish);
  }
}

/**
 * @param {FileResult['testResults'][number]} test
 * @param {Seen} [seen]
 * @returns {Attempt[]}
 */
function attemptsOf(test, seen) {
  if (test.status !== 'passed' && test.status !== 'failed') return [{ outcome: 'skipped' }];
  const unseen = Array.from({ length: test.invocations || 1 }, () => /** @type {Attempt} */ ({ outcome: 'failed' }));
  const attempts = seen?.attempts.length ? seen.attempts : unseen;
  const expectsFailure = seen?.markers.includes('failing');
  const outcome = test.status === 'passed' && expectsFailure ? 'xfailed' : test.status;
  const last = { ...attempts.at(-1), outcome, ms: test.duration, failure: test.failureMessages.join('\n') };
  return [...attempts.slice(0, -1), /** @type {Attempt} */ (last)];
}

module.exports = JestReporter;
