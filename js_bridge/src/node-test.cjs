// The reporter for node:test: `--test-reporter=@assertiva/bridge/node-test --test-reporter-destination=stdout`.
'use strict';

const path = require('node:path');
const { fileURLToPath } = require('node:url');
const { linesOf } = require('./coverage.cjs');
const { Journal, describe, standsAside } = require('./journal.cjs');

/** @param {AsyncIterable<{ type: string, data: any }>} source */
module.exports = async function* report(source) {
  if (standsAside()) {
    for await (const _ of source);
    return;
  }
  const journal = new Journal('node-test', process.cwd());
  /** @type {string[]} Starts and results come in the order of definition, so this is the way to the current test. */
  const names = [];
  for await (const { type, data } of source) {
    journal.guarded(() => {
      if (type === 'test:start') names.splice(data.nesting, Infinity, data.name);
      else if (type === 'test:pass' || type === 'test:fail') record(journal, data, names, type === 'test:pass');
      else if (type === 'test:coverage') journal.coverage(data.summary.files.map(covered));
    });
  }
  process.once('exit', () => journal.end());
};

/**
 * @param {InstanceType<typeof Journal>} journal
 * @param {any} test
 * @param {string[]} names
 * @param {boolean} passed
 */
function record(journal, test, names, passed) {
  const { type, error, duration_ms: ms } = test.details;
  const file = test.file?.startsWith('file:') ? fileURLToPath(test.file) : (test.file ?? test.name);
  const failure = passed ? undefined : describe(error?.cause ?? error);
  // Node reports a file as a test of its own if it has none, or fails outside them.
  const isFile = test.nesting === 0 && path.resolve(test.name) === path.resolve(file);
  if (isFile || type === 'suite') {
    if (failure && error?.failureType !== 'subtestsFailed') journal.brokenFile(file, failure);
    return;
  }
  const isLeftOut = [test.skip, test.todo].some((reason) => reason !== undefined && reason !== false);
  const outcome = isLeftOut ? 'skipped' : passed ? 'passed' : 'failed';
  const name = [...names.slice(0, test.nesting), test.name].join(' ');
  const reason = typeof test.skip === 'string' ? test.skip : undefined;
  journal.test({ file, name, line: test.line }, [{ outcome, ms, failure: failure ?? reason }]);
}

/** @param {any} file */
const covered = (file) => linesOf(file.path, file.lines ?? [], file.branches ?? []);
