// Stands around jest-circus in each worker, outside the tests' sandbox, and adds what it sees to the file's result.
'use strict';

const fs = require('node:fs');
const { challenge } = require('./challenge-dom.cjs');
const { COUNTED, describe } = require('./journal.cjs');
const { Watch } = require('./watch.cjs');

const MATCHERS = Symbol.for('$$jest-matchers-object');

/**
 * @typedef {import('@jest/types').Circus.TestEntry} Entry
 * @typedef {import('@jest/types').Circus.DescribeBlock} Block
 * @typedef {{ line?: number, markers: string[], attempts: import('./journal.cjs').Attempt[] }} Seen
 */

class FileWatch {
  /** @type {Map<Entry, Seen>} */
  #seen = new Map();
  /** @type {Seen[]} In the order of Jest's results. */
  tests = [];
  #global;
  #path;

  /**
   * @param {any} global
   * @param {string} root
   * @param {string} testPath
   */
  constructor(global, root, testPath) {
    this.watch = new Watch(root);
    this.#global = global;
    this.#path = testPath;
  }

  /**
   * @param {import('@jest/types').Circus.Event} event
   * @param {import('@jest/types').Circus.State} state
   */
  handle(event, state) {
    switch (event.name) {
      case 'setup':
        return this.#install(event.runtimeGlobals);
      case 'add_test':
        return this.#add(/** @type {Entry} */ (state.currentDescribeBlock.children.at(-1)));
      case 'run_start':
        return this.watch.matchers(this.#global[MATCHERS].matchers, 'jest');
      case 'test_fn_start':
      case 'test_started':
        return this.watch.begin(event.test);
      case 'test_fn_success':
        if (this.#global[MATCHERS].state.isExpectingAssertions) this.#seen.get(event.test)?.markers.push(COUNTED);
        return;
      case 'test_done':
        return this.#conclude(event.test);
      case 'run_finish':
        this.tests = entriesOf(state.rootDescribeBlock).map((test) => this.#seen.get(test) ?? unseen());
    }
  }

  /** @param {any} globals The object from which `@jest/globals` is served too. */
  #install(globals) {
    const { watch } = this;
    const original = globals.expect;
    globals.expect = new Proxy(original, {
      apply(expect, self, values) {
        watch.note('expect');
        watch.describe(values[0]);
        return Reflect.apply(expect, self, values);
      },
    });
    if (this.#global.expect === original) this.#global.expect = globals.expect;
    watch.nodeAssert();
    challenge(this.#global, this.#path);
    watch.emptyLists(this.#global.Array, fs.readFileSync(this.#path, 'utf8'));
  }

  /** @param {Entry} test */
  #add(test) {
    if (test?.type !== 'test' || this.#seen.has(test)) return;
    const { watch } = this;
    const line = watch.sites.here().find(([file]) => file === this.#path)?.[1];
    this.#seen.set(test, { line, markers: test.failing ? ['failing'] : [], attempts: [] });
    if (test.concurrent) {
      test.fn = new Proxy(test.fn, {
        apply: (fn, self, values) => watch.within(test, () => Reflect.apply(fn, self, values)),
      });
    }
  }

  /** @param {Entry} test */
  #conclude(test) {
    const errors = test.errors.map((error) => describe(Array.isArray(error) ? (error[0] ?? error[1]) : error));
    this.#seen.get(test)?.attempts.push({
      outcome: errors.length ? 'failed' : 'passed',
      ms: test.duration,
      failure: errors.join('\n'),
      assertions: this.watch.end(test),
    });
  }
}

/** @returns {Seen} */
const unseen = () => ({ markers: [], attempts: [] });

/**
 * @param {Block} block
 * @returns {Entry[]}
 */
const entriesOf = (block) => block.children.flatMap((child) => (child.type === 'test' ? child : entriesOf(child)));

/**
 * @param {unknown} globalConfig
 * @param {{ assertiva: { runner: string, root: string } }} config
 * @param {any} environment
 * @param {unknown} runtime
 * @param {string} testPath
 * @param {unknown[]} rest
 */
module.exports = async function run(globalConfig, config, environment, runtime, testPath, ...rest) {
  const file = new FileWatch(environment.global, config.assertiva.root, testPath);
  const theirs = environment.handleTestEvent?.bind(environment);
  environment.handleTestEvent = (/** @type {any} */ event, /** @type {any} */ state) => {
    try {
      file.handle(event, state);
    } catch (error) {
      file.watch.fault ??= describe(error);
    }
    return theirs?.(event, state);
  };
  const circus = require(config.assertiva.runner);
  try {
    const result = await (circus.default ?? circus)(globalConfig, config, environment, runtime, testPath, ...rest);
    return Object.assign(result, { assertiva: { tests: file.tests, fault: file.watch.fault } });
  } finally {
    file.watch.close();
  }
};
