// Notes, inside a test process, each assertion that runs and the test that it runs for.
'use strict';

const { AsyncLocalStorage } = require('node:async_hooks');
const { syncBuiltinESMExports } = require('node:module');
const { stripVTControlCharacters, types } = require('node:util');
const { Sites } = require('./sites.cjs');

// `ok` is left alone: it builds its message from the source text of its caller.
const NODE_ASSERTIONS = /^(?:(?:not)?(?:deep)?(?:strict)?equal|(?:doesNot)?(?:throws?|match)|partialDeep\w+|ifError)$/i;
const IDENTITY = /^(?:toBe|equal|strictEqual)$/;
const LIKENESS = /^(?:toEqual|toStrictEqual|deepEqual|deepStrictEqual)$/;
const PAIR_TRAITS = ['identical', 'same-container'];
const ANY_ERROR = /^(?:toThrow(?:Error)?|throws)$/;
const MISTAKE = /is not (?:defined|a function|a constructor)$|^Cannot read properties of/;
// Of the common matchers only: a project's own are rightly tested by making them fail.
const FAILED_MATCHER = /^expect\(.*\bto(?:Be|Equal|StrictEqual)\b|^expected .* to (?:be|(?:deeply|strictly) equal) /;
const OWN_FRAME = `${__filename}:`;

/**
 * @typedef {import('./sites.cjs').Site} Site
 * @typedef {{ route: Site[], kind: string, runs: number, failures: number, traits: string[], raised?: object }} Assertion
 * @typedef {{ assertion: Assertion, subject?: unknown }} Opened
 */

class Watch {
  /** @type {Map<object, Map<string, Assertion>>} The tests that are running. */
  #running = new Map();
  /** @type {AsyncLocalStorage<object>} It slows every promise, so it is entered only for concurrent tests. */
  #concurrent = new AsyncLocalStorage();
  /** @type {Opened | undefined} */
  #latest;
  /** @type {(() => void)[]} */
  #undo = [];
  #wrappers = new WeakSet();
  #depth = 0;
  #sawNoItems = false;
  /** @type {string | undefined} Set if the record cannot be trusted. */
  fault;

  /** @param {string} root */
  constructor(root) {
    this.sites = new Sites(root);
  }

  /** @param {object} test */
  begin(test) {
    if (!this.#running.has(test)) this.#running.set(test, new Map());
  }

  /** @param {object} test */
  end(test) {
    const assertions = [...(this.#running.get(test)?.values() ?? [])];
    this.#running.delete(test);
    this.#latest = undefined;
    return this.fault ? undefined : assertions;
  }

  /**
   * Runs a test that shares the process with others.
   * @template T
   * @param {object} test
   * @param {() => T} body
   */
  within(test, body) {
    this.begin(test);
    return this.#concurrent.run(test, body);
  }

  /** @param {string} kind */
  note(kind) {
    this.#latest = undefined;
    const owner = this.#concurrent.getStore() ?? (this.#running.size === 1 ? this.#running.keys().next().value : null);
    const seen = owner && this.#running.get(owner);
    if (!seen) return;
    try {
      const route = this.sites.here();
      if (!route.length) return;
      const key = route.join();
      const assertion = seen.get(key) ?? { route, kind, runs: 0, failures: 0, traits: [] };
      seen.set(key, assertion);
      assertion.runs += 1;
      this.#latest = { assertion };
    } catch (error) {
      this.fault ??= String(error);
    }
  }

  /**
   * Tells of the value that the assertion just noted is about. None of the project's code runs.
   * @param {unknown} subject
   */
  describe(subject) {
    if (this.#latest) {
      this.#latest.subject = subject;
      const { assertion } = this.#latest;
      const traits = this.#sawNoItems ? [...traitsOf(subject), 'no-items'] : traitsOf(subject);
      // A trait must hold on every run. That of two values is settled by the matcher.
      const kept = assertion.traits.filter((trait) => PAIR_TRAITS.includes(trait) || traits.includes(trait));
      assertion.traits = assertion.runs === 1 ? traits : kept;
    }
    this.#sawNoItems = false;
  }

  /**
   * Watches the result of each matcher in a table.
   * @param {Record<string, any>} table
   * @param {'jest' | 'chai'} style Jest's take the value and return a verdict. Chai's hold the value, and throw.
   */
  matchers(table, style) {
    // An inline snapshot finds its place in the source by counting frames.
    for (const name of Object.getOwnPropertyNames(table).filter((key) => /^to[A-Z](?!.*Snapshot)/.test(key))) {
      this.#wrap(table, name, (matcher, self, values) => {
        const [holder, key] = style === 'jest' ? [values, 0] : [self?.__flags ?? {}, 'object'];
        const [actual, expected] = [holder[key], values[style === 'jest' ? 1 : 0]];
        const assertion = this.#latest && Object.is(this.#latest.subject, actual) ? this.#latest.assertion : undefined;
        if (assertion && ANY_ERROR.test(name) && expected === undefined) holder[key] = noting(assertion, actual);
        const result = this.#call(assertion, name, actual, expected, () => Reflect.apply(matcher, self, values));
        if (assertion && style === 'jest' && result?.pass === Boolean(self?.isNot)) assertion.failures += 1;
        return result;
      });
    }
  }

  /**
   * Watches functions such as `assert.equal`, which take their values directly.
   * @param {Record<string, any>} library
   * @param {string} kind
   * @param {RegExp} names
   */
  functions(library, kind, names) {
    for (const name of Object.keys(library).filter((key) => names.test(key))) {
      this.#wrap(library, name, (check, self, values) => {
        if (this.#depth) return Reflect.apply(check, self, values);
        this.note(kind);
        this.describe(values[0]);
        const [assertion, [actual, expected]] = [this.#latest?.assertion, values];
        if (assertion && ANY_ERROR.test(name) && expected === undefined) values[0] = noting(assertion, actual);
        return this.#call(assertion, name, actual, expected, () => Reflect.apply(check, self, values));
      });
    }
  }

  nodeAssert() {
    const assert = require('node:assert');
    for (const library of [assert, assert.strict]) this.functions(library, 'node-assert', NODE_ASSERTIONS);
    syncBuiltinESMExports();
    this.#undo.unshift(syncBuiltinESMExports);
  }

  /**
   * `expect(items.every(...)).toBe(true)` says nothing if there are no items.
   * @param {ArrayConstructor} array
   * @param {string} source The text of the test file. Only a file that needs this pays for it.
   */
  emptyLists(array, source) {
    if (!source.includes('.every(')) return;
    this.#wrap(array.prototype, 'every', (every, self, values) => {
      const result = Reflect.apply(every, self, values);
      this.#sawNoItems = Array.isArray(self) && !types.isProxy(self) && self.length === 0;
      return result;
    });
  }

  /** Puts back all that was wrapped. */
  close() {
    for (const undo of this.#undo.splice(0).reverse()) undo();
    this.#concurrent.disable();
  }

  /**
   * @param {Assertion | undefined} assertion
   * @param {string} name
   * @param {unknown} actual
   * @param {unknown} expected
   * @param {() => any} check
   */
  #call(assertion, name, actual, expected, check) {
    if (assertion && (IDENTITY.test(name) || LIKENESS.test(name))) {
      const isSame = actual === expected && Object(actual) === actual;
      const trait = IDENTITY.test(name) ? 'identical' : 'same-container';
      assertion.traits = assertion.traits.filter((known) => known !== trait || (isSame && assertion.runs > 1));
      if (isSame && assertion.runs === 1) assertion.traits.push(trait);
    }
    // A check that is given a function runs it, and the assertions in there count.
    const inner = typeof actual === 'function' ? 0 : 1;
    this.#depth += inner;
    try {
      return check();
    } catch (error) {
      if (assertion) assertion.failures += 1;
      throw withoutOwnFrames(error);
    } finally {
      this.#depth -= inner;
    }
  }

  /**
   * A proxy keeps the function's name, length and properties.
   * @param {Record<string, any>} owner
   * @param {string} name
   * @param {(original: Function, self: any, values: any[]) => any} apply
   */
  #wrap(owner, name, apply) {
    const { value: original, writable } = Object.getOwnPropertyDescriptor(owner, name) ?? {};
    if (typeof original !== 'function' || !writable || this.#wrappers.has(original)) return;
    const wrapper = new Proxy(original, { apply });
    this.#wrappers.add(wrapper);
    owner[name] = wrapper;
    this.#undo.push(() => {
      if (owner[name] === wrapper) Reflect.set(owner, name, original);
    });
  }
}

/**
 * A function that is expected to throw anything, watched for an error that begins in the test's own file.
 * @param {Assertion} assertion
 * @param {unknown} attempt
 */
function noting(assertion, attempt) {
  if (typeof attempt !== 'function') return attempt;
  return () => {
    try {
      return attempt();
    } catch (error) {
      const [[file]] = assertion.route;
      const top = types.isNativeError(error) ? String(error.stack).match(/^\s+at .*/m)?.[0] : undefined;
      const place = top?.includes(`${file}:`) && /:(\d+):(\d+)\)?$/.exec(top);
      if (place && types.isNativeError(error)) {
        const end = [Number(place[1]), Number(place[2])];
        assertion.raised = {
          type: FAILED_MATCHER.test(stripVTControlCharacters(error.message)) ? 'AssertionError' : error.name,
          line: end[0],
          origin: 'test',
          mistake: MISTAKE.test(error.message),
          end,
        };
      }
      throw withoutOwnFrames(error);
    }
  };
}

/** @param {unknown} value */
function traitsOf(value) {
  if (typeof value === 'boolean') return ['reflexive'];
  if (types.isProxy(value)) return [];
  if (types.isPromise(value)) return ['promise'];
  if (typeof value === 'function') return ['function'];
  if (types.isGeneratorObject(value)) return ['iterator'];
  return ['reflexive', 'not-boolean'];
}

/**
 * Runners show the code at the top of a failure's stack, which must stay the test's.
 * @param {any} error
 */
function withoutOwnFrames(error) {
  if (types.isNativeError(error) && typeof error.stack === 'string' && error.stack.includes(OWN_FRAME)) {
    const lines = error.stack.split('\n').filter((line) => !line.includes(OWN_FRAME));
    Reflect.set(error, 'stack', lines.join('\n'));
  }
  return error;
}

module.exports = { Watch };
