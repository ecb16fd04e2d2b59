// Playwright Test's reporter: `reporter: [['list'], ['@assertiva/bridge/playwright']]`.
'use strict';

const path = require('node:path');
const { Journal, describe, standsAside } = require('./journal.cjs');

/**
 * @typedef {import('@playwright/test/reporter').TestCase} TestCase
 * @typedef {import('@playwright/test/reporter').TestStep} Step
 * @typedef {import('./watch.cjs').Assertion} Assertion
 */

class PlaywrightReporter {
  /** @type {InstanceType<typeof Journal> | undefined} */
  #journal;
  /** @type {TestCase[]} */
  #tests = [];
  /** @type {Set<TestCase>} */
  #written = new Set();
  /** @type {import('@playwright/test/reporter').TestError[]} */
  #errors = [];
  #hasProjects = false;
  /** @type {string | undefined} */
  #stopped;
  #options;

  /** @param {import('./journal.cjs').Options} [options] */
  constructor(options) {
    this.#options = options;
    if (standsAside()) return /** @type {any} */ ({ printsToStdio: () => false });
  }

  printsToStdio() {
    return false;
  }

  /**
   * @param {import('@playwright/test/reporter').FullConfig} config
   * @param {import('@playwright/test/reporter').Suite} suite
   */
  onBegin(config, suite) {
    const root = config.configFile ? path.dirname(config.configFile) : config.rootDir;
    this.#journal = new Journal('playwright', root, this.#options, config.version);
    this.#tests = suite.allTests();
    this.#hasProjects = config.projects.length > 1;
  }

  /** @param {import('@playwright/test/reporter').TestError} error */
  onError(error) {
    this.#errors.push(error);
  }

  /**
   * @param {TestCase} test
   * @param {import('@playwright/test/reporter').TestResult} _result
   */
  onTestEnd(test, _result) {
    // Until the retries are used up, a serial group may bring even a passed test back.
    if (test.results.length > test.retries) this.#write(test);
  }

  /** @param {import('@playwright/test/reporter').FullResult} result */
  onEnd({ status }) {
    for (const test of this.#tests) this.#write(test);
    if (status === 'interrupted' || status === 'timedout') this.#stopped = `Playwright's status is "${status}"`;
  }

  async onExit() {
    const journal = this.#journal ?? new Journal('playwright', process.cwd(), this.#options);
    for (const error of this.#errors.filter(({ message }) => !message?.includes('No tests found'))) {
      journal.brokenFile(error.location?.file ?? journal.root, describe(error));
    }
    process.once('exit', () => journal.end(this.#stopped));
  }

  /** @param {TestCase} test */
  #write(test) {
    if (this.#written.has(test)) return;
    this.#written.add(test);
    const [, project, , ...names] = test.titlePath();
    let { parent } = test;
    while (parent.type !== 'file' && parent.parent) parent = parent.parent;
    const file = parent.location?.file ?? test.location.file;
    const about = {
      file,
      name: names.filter(Boolean).join(' '),
      line: file === test.location.file ? test.location.line : undefined,
      variant: this.#hasProjects ? project : undefined,
      watched: ['expect'],
      markers: test.tags.map((tag) => tag.replace(/^@/, '')),
    };
    const attempts = test.results.map((result) => attemptOf(test, result));
    this.#journal?.guarded(() => this.#journal?.test(about, attempts));
  }
}

/**
 * @param {TestCase} test
 * @param {import('@playwright/test/reporter').TestResult} result
 * @returns {import('./journal.cjs').Attempt}
 */
function attemptOf({ expectedStatus }, { status, duration, errors, steps }) {
  if (status === 'skipped' || status === 'interrupted') {
    return { outcome: expectedStatus === 'skipped' ? 'skipped' : 'not-run' };
  }
  /** @type {Map<string, Assertion>} */
  const assertions = new Map();
  collect(steps, [], assertions);
  return {
    outcome: status !== expectedStatus ? 'failed' : status === 'passed' ? 'passed' : 'xfailed',
    ms: duration,
    failure: errors.map(describe).join('\n'),
    assertions: [...assertions.values()],
  };
}

/**
 * @param {Step[]} steps
 * @param {import('./sites.cjs').Site[]} callers
 * @param {Map<string, Assertion>} found
 */
function collect(steps, callers, found) {
  for (const { location, category, error, steps: inner } of steps) {
    /** @type {typeof callers} */
    const route = location ? [[location.file, location.line, location.column - 1], ...callers] : callers;
    if (category === 'expect' && location) {
      const assertion = found.get(route.join()) ?? { route, kind: 'expect', runs: 0, failures: 0, traits: [] };
      assertion.runs += 1;
      assertion.failures += error ? 1 : 0;
      found.set(route.join(), assertion);
    }
    collect(inner, route, found);
  }
}

module.exports = PlaywrightReporter;
