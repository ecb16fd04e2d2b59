// Has the `assertiva` command turn the events of an ordinary test run into the summary and the report.
'use strict';

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

/**
 * Removes what an earlier run left, so that it cannot pass for this one.
 * @param {string} reportDir
 * @param {string} eventsDir
 */
function prepareReport(reportDir, eventsDir) {
  if (!fs.existsSync(reportDir)) {
    fs.mkdirSync(reportDir, { recursive: true });
    fs.writeFileSync(path.join(reportDir, '.gitignore'), '*\n');
  }
  fs.mkdirSync(eventsDir, { recursive: true });
  for (const name of ['audit.json', 'audit.html']) fs.rmSync(path.join(reportDir, name), { force: true });
}

/**
 * Everything goes to standard error, because the runner may be printing JSON.
 * @param {string} root
 * @param {string} eventsDir
 * @param {string} reportDir
 * @param {boolean} wanted
 */
function showReport(root, eventsDir, reportDir, wanted) {
  if (!wanted) return;
  const [events, report] = [eventsDir, reportDir].map((folder) => path.relative(process.cwd(), folder) || '.');
  const words = ['merge', events, '--report-dir', report];
  const command = `assertiva ${words.map((word) => (/^[\w./\\-]+$/.test(word) ? word : `"${word}"`)).join(' ')}`;
  const { error, status } = spawnSync(findAssertiva(root), words, { stdio: ['ignore', 2, 2] });
  if (error) {
    fs.writeSync(2, `\nAssertiva recorded this run. To see what it proves:\n`);
    fs.writeSync(2, `  pip install 'pytest-assertiva[languages]'\n  ${command}\n`);
  } else if (status === 1 && fs.existsSync(path.join(reportDir, 'audit.json'))) {
    // A gate that the project's settings ask for.
    process.exitCode ||= 1;
  }
}

/** @param {string} root */
function findAssertiva(root) {
  const local = ['bin/assertiva', 'Scripts/assertiva.exe'].map((file) => path.join(root, '.venv', file));
  return process.env.ASSERTIVA_COMMAND ?? local.find(fs.existsSync) ?? 'assertiva';
}

module.exports = { prepareReport, showReport };
