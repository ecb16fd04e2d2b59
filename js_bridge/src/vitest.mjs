// Vitest's reporter: `reporters: ['default', '@assertiva/bridge/vitest']`.
import { readFileSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { fromIstanbul } from './coverage.cjs';
import { COUNTED, Journal, describe, isAudit, standsAside, rootOf, watches } from './journal.cjs';

const WATCHED = ['expect', 'node-assert', 'chai-assert'];
const BUILT_IN =
  /^(?:default|basic|verbose|dot|json|tap(?:-flat)?|junit|tree|html|blob|agent|minimal|hanging-process|github-actions)$/;
const SETUP = fileURLToPath(new URL('vitest-setup.js', import.meta.url)).replaceAll('\\', '/');

/**
 * @typedef {import('vitest').RunnerTask} Task
 * @typedef {import('vitest').RunnerTestFile} File
 * @typedef {import('./journal.cjs').Attempt} Attempt
 * @typedef {{ attempts: Attempt[], fault?: string, counted?: boolean }} Seen
 */

export default class VitestReporter {
  /** @type {InstanceType<typeof Journal> | undefined} */
  #journal;
  /** @type {any} Its shape differs between Vitest's versions. */
  #vitest;
  /** @type {Map<string, Seen>} */
  #seen = new Map();
  /** @type {import('istanbul-lib-coverage').CoverageMap | undefined} */
  #coverage;
  #options;

  /** @param {import('./journal.cjs').Options} [options] */
  constructor(options) {
    this.#options = options;
    if (standsAside()) return /** @type {any} */ ({});
  }

  /** @param {any} vitest */
  async onInit(vitest) {
    this.#vitest = vitest;
    if (!watches) return;
    for (const project of vitest.projects) {
      const { config } = project;
      config.includeTaskLocation = true;
      // A browser or another pool may have none of Node's modules, and there the outcomes alone are recorded.
      const isInNode = !config.browser?.enabled && /^(?:vm)?(?:forks|threads)$/i.test(config.pool);
      if (!isInNode || config.setupFiles.includes(SETUP)) continue;
      config.setupFiles = [SETUP, ...config.setupFiles];
      config.env = { ...config.env, ASSERTIVA_JS_ROOT: rootOf(vitest.config.root) };
      (project.vite ?? project.server).config.server.fs.allow.push(SETUP);
    }
    if (isAudit) await restoreReporters(vitest);
  }

  onTestRunStart() {
    this.#journal ??= new Journal('vitest', this.#vitest.config.root, this.#options, this.#vitest.version);
  }

  // What Vitest 2 calls in its place.
  onPathsCollected() {
    this.onTestRunStart();
  }

  /**
   * Takes our record off a test before other reporters print it.
   * @param {any} test
   */
  onTestCaseResult(test) {
    this.#take(test.task);
  }

  /** @param {import('istanbul-lib-coverage').CoverageMap} map */
  onCoverage(map) {
    this.#coverage = map;
  }

  /**
   * @param {{ task: File }[]} modules
   * @param {any[]} errors
   * @param {string} reason
   */
  onTestRunEnd(modules, errors, reason) {
    const files = modules.map((module) => module.task);
    this.onFinished(files, errors, undefined, reason === 'interrupted');
  }

  /**
   * @param {File[]} files
   * @param {any[]} errors
   * @param {import('istanbul-lib-coverage').CoverageMap} [coverage]
   */
  onFinished(files = [], errors = [], coverage, interrupted = false) {
    this.#coverage ??= coverage;
    const journal = this.#journal;
    if (!journal) return;
    this.#journal = undefined;
    journal.guarded(() => {
      for (const file of files) this.#write(journal, file, file, []);
      for (const error of errors) journal.brokenFile(error?.VITEST_TEST_PATH ?? journal.root, describe(error));
    });
    const finish = () => {
      journal.guarded(() => this.#coverage && journal.coverage(fromIstanbul(this.#coverage)));
      this.#coverage = undefined;
      journal.end(interrupted ? 'Vitest stopped early' : undefined);
    };
    // The coverage and Vitest's own summary may come after this.
    if (this.#vitest.config.watch) setImmediate(finish);
    else process.once('exit', finish);
  }

  /** @param {Task} task */
  #take(task) {
    const meta = /** @type {{ assertiva?: Seen }} */ (task.meta);
    if (meta?.assertiva) this.#seen.set(task.id, meta.assertiva);
    delete meta?.assertiva;
  }

  /**
   * @param {InstanceType<typeof Journal>} journal
   * @param {File} file
   * @param {Task} task
   * @param {string[]} names
   */
  #write(journal, file, task, names) {
    const failure = task.result?.errors?.map(describe).join('\n');
    if (task.type === 'suite') {
      if (task.result?.state === 'fail' && failure) journal.brokenFile(file.filepath, failure);
      for (const child of task.tasks) this.#write(journal, file, child, [...names, child.name]);
      return;
    }
    this.#take(task);
    const seen = this.#seen.get(task.id);
    this.#seen.delete(task.id);
    if (seen?.fault) journal.write({ event: 'fault', message: seen.fault });
    const markers = [...(task.tags ?? []), ...(task.mode === 'todo' ? ['todo'] : [])];
    if (seen?.counted || this.#vitest.config.expect?.requireAssertions) markers.push(COUNTED);
    const test = { file: file.filepath, name: names.join(' '), line: task.location?.line, markers, watched: WATCHED };
    journal.test(test, attemptsOf(task, seen?.attempts ?? [], failure));
  }
}

/** @param {any} vitest */
async function configured(vitest) {
  const { test, configFile, mode } = (vitest.vite ?? vitest.server).config;
  if (test !== vitest.config) return test?.reporters;
  // From version 5, Vitest keeps only the list that it ended up with.
  if (!configFile || !readFileSync(configFile, 'utf8').includes('reporters')) return [];
  const vite = await import(pathToFileURL(createRequire(realpathSync(process.argv[1])).resolve('vite')).href);
  return (await vite.loadConfigFromFile({ command: 'serve', mode }, configFile))?.config.test?.reporters;
}

/**
 * `--reporter` replaces the configured reporters. Vitest's own only print, and the project's are put back.
 * @param {any} vitest
 */
async function restoreReporters(vitest) {
  for (const entry of [(await configured(vitest)) ?? []].flat()) {
    const [name, options] = [entry].flat();
    if (typeof name === 'string' && BUILT_IN.test(name)) continue;
    const load = () => (vitest.import ? vitest.import(name) : vitest.runner.executeId(name));
    const reporter = typeof name === 'string' ? new (await load()).default(options ?? {}) : name;
    if (vitest.reporters.includes(reporter)) continue;
    vitest.reporters.push(reporter);
    await reporter.onInit?.(vitest);
  }
}

/**
 * @param {import('vitest').RunnerTestCase} test
 * @param {Attempt[]} seen
 * @param {string} [failure]
 * @returns {Attempt[]}
 */
function attemptsOf(test, seen, failure) {
  const { state = test.mode, duration = 0, retryCount = 0 } = test.result ?? {};
  if (state === 'skip' || state === 'todo')
    return [{ outcome: 'skipped', failure: /** @type {{ note?: string }} */ (test.result)?.note }];
  if (state !== 'pass' && state !== 'fail') return [];
  const earlier = seen.length ? seen.slice(0, -1) : Array(retryCount).fill({ outcome: 'failed' });
  const outcome = state === 'fail' ? 'failed' : test.fails ? 'xfailed' : 'passed';
  const last = { ms: duration, ...seen.at(-1), outcome, failure: state === 'fail' ? failure : undefined };
  return [...earlier, last];
}
