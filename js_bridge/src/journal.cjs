// Writes the events of one run, as Assertiva's docs/events.md describes them.
'use strict';

const fs = require('node:fs');
const path = require('node:path');
const { stripVTControlCharacters } = require('node:util');
const { prepareReport, showReport } = require('./report.cjs');

const FAILURE_LIMIT = 4000;
// The marker of a test that the runner fails if it makes no assertion.
const COUNTED = 'has-assertions';

// Set by `assertiva audit`. A run that a test starts must not write there too.
const { ASSERTIVA_JS_EVENTS: givenFile, ASSERTIVA_JS_ROOT: givenRoot } = process.env;
// Tests in the runner's own process can read its arguments, and must find only the project's.
const added = Number(process.env.ASSERTIVA_JS_ADDED);
if (added && process.argv.slice(-added).some((word) => word.includes(__dirname))) process.argv.splice(-added);
const isAudit = Boolean(givenFile);
const watches = !process.env.ASSERTIVA_JS_OUTCOMES_ONLY;
const TAKEN = Symbol.for('assertiva.journal');

/**
 * @typedef {'passed' | 'failed' | 'error' | 'skipped' | 'xfailed' | 'xpassed' | 'not-run'} Outcome
 * @typedef {import('./watch.cjs').Assertion} Assertion
 * @typedef {{ outcome: Outcome, ms?: number | null, failure?: string, assertions?: Assertion[] }} Attempt
 * @typedef {{ file: string, name: string, line?: number, variant?: string, markers?: string[], watched?: string[] }} Test
 * @typedef {{ reportDir?: string, summary?: boolean }} Options
 */

class Journal {
  /** @type {Map<string, number>} */
  #names = new Map();
  /** @type {Set<string>} */
  #observedFiles = new Set();
  #started = Date.now();
  #descriptor;
  #options;

  /**
   * @param {string} runner
   * @param {string} runnerRoot
   * @param {Options} [options]
   * @param {string} [version]
   */
  constructor(runner, runnerRoot, options = {}, version = '') {
    delete process.env.ASSERTIVA_JS_EVENTS;
    this.root = rootOf(runnerRoot);
    this.reportDir = path.resolve(this.root, options.reportDir ?? '.assertiva');
    this.file = givenFile ?? path.join(this.reportDir, runner, 'events.jsonl');
    this.#options = options;
    if (!givenFile) prepareReport(this.reportDir, path.dirname(this.file));
    this.#descriptor = fs.openSync(this.file, 'w');
    this.write({
      event: 'session',
      version: 1,
      root: this.root,
      runner,
      command: runner === 'node-test' ? ['node', '--test'] : ['npx', runner, ...process.argv.slice(2)],
      environment: { node: process.versions.node, platform: process.platform, ...(version && { [runner]: version }) },
      started: this.#started / 1000,
    });
  }

  /** @param {object[]} events */
  write(...events) {
    fs.writeFileSync(this.#descriptor, events.map((event) => `${JSON.stringify(event, wellFormed)}\n`).join(''));
  }

  /** @param {string} file */
  relative(file) {
    return path.relative(this.root, path.resolve(this.root, file)).replaceAll(path.sep, '/');
  }

  /**
   * @param {Test} test
   * @param {Attempt[]} attempts
   */
  test(test, attempts) {
    const file = this.relative(test.file);
    const id = this.#unique(`${file}::${test.name}${test.variant ? `[${test.variant}]` : ''}`);
    this.write(
      { event: 'test', id, path: file, line: test.line, markers: test.markers },
      ...attempts.map((attempt) => this.#attempt(id, attempt)),
    );
    if (attempts.some((attempt) => attempt.assertions) && !this.#observedFiles.has(file)) {
      this.#observedFiles.add(file);
      this.write({ event: 'file', path: file, role: 'test', watched: test.watched });
    }
  }

  /**
   * A failure outside any test, such as a file that does not load.
   * @param {string} file
   * @param {string} failure
   */
  brokenFile(file, failure) {
    const id = this.relative(file) || '.';
    this.write({ event: 'test', id, path: id }, this.#attempt(id, { outcome: 'error', failure }));
  }

  /** @param {Iterable<import('./coverage.cjs').Lines>} files */
  coverage(files) {
    for (const { path: file, ...lines } of files) {
      const name = this.relative(file);
      if (!name.startsWith('../')) this.write({ event: 'coverage', path: name, ...lines });
    }
  }

  /**
   * Runs a step of ours, so that a fault in it cannot change the run's result.
   * @param {() => void} step
   */
  guarded(step) {
    try {
      step();
    } catch (error) {
      this.write({ event: 'fault', message: describe(error) });
    }
  }

  /** @param {string} [interrupted] */
  end(interrupted) {
    this.write({ event: 'end', duration: (Date.now() - this.#started) / 1000, interrupted });
    fs.closeSync(this.#descriptor);
    if (!givenFile) showReport(this.root, path.dirname(this.file), this.reportDir, this.#options.summary ?? true);
  }

  /** @param {string} id */
  #unique(id) {
    const count = (this.#names.get(id) ?? 0) + 1;
    this.#names.set(id, count);
    return count === 1 ? id : `${id}[${count}]`;
  }

  /**
   * @param {string} test
   * @param {Attempt} attempt
   */
  #attempt(test, { outcome, ms, failure, assertions }) {
    return {
      event: 'attempt',
      test,
      outcome,
      duration: (ms ?? 0) / 1000,
      // JavaScript puts the message before the stack, so the beginning is kept.
      failure: failure ? stripVTControlCharacters(failure).slice(0, FAILURE_LIMIT) : undefined,
      observed: Boolean(assertions),
      assertions: assertions?.map(({ route: [[file, line, column], ...callers], ...rest }) => ({
        ...rest,
        path: this.relative(file),
        line,
        column,
        via: callers.map(([caller, at]) => [this.relative(caller), at]),
      })),
    };
  }
}

/**
 * The folder in which the command was given, unless the runner's own root lies outside it.
 * @param {string} runnerRoot
 */
function rootOf(runnerRoot) {
  const isInside = !path.relative(process.cwd(), runnerRoot).startsWith('..');
  return (isAudit && givenRoot) || (isInside ? process.cwd() : runnerRoot);
}

/**
 * Half of a surrogate pair has no form in UTF-8.
 * @param {string} _key
 * @param {unknown} value
 */
function wellFormed(_key, value) {
  return typeof value === 'string' ? value.replace(/\p{Surrogate}/gu, '\uFFFD') : value;
}

/** @param {any} error Anything that was thrown. */
function describe(error) {
  const [message, stack] = [error?.message, error?.stack].map((part) => (typeof part === 'string' ? part : ''));
  if (!message && !stack) return require('node:util').inspect(error);
  return stack.includes(message) ? stack : `${message}\n${stack}`.trim();
}

/**
 * In an audit, a project that names the bridge in its own configuration has it twice, and the second stands aside.
 * So does one in a worker of Stryker's, where a run is made for each mutant.
 */
function standsAside() {
  const shared = /** @type {Record<symbol, boolean>} */ (/** @type {unknown} */ (globalThis));
  const isTaken = shared[TAKEN];
  shared[TAKEN] ||= isAudit;
  return Boolean(isTaken || process.env.STRYKER_MUTATOR_WORKER);
}

module.exports = { COUNTED, Journal, isAudit, standsAside, watches, describe, rootOf };
