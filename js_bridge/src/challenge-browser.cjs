// Preloaded into Playwright Test's processes: runs a script in every page of every browser context.
'use strict';

const { createRequire } = require('node:module');
const { realpathSync } = require('node:fs');

const [, main = ''] = process.argv;
const path = process.env.ASSERTIVA_DOM_SCRIPT;

/**
 * @param {any} owner
 * @param {string} name
 * @param {(made: any) => unknown} prepare
 */
function after(owner, name, prepare) {
  const original = owner[name];
  owner[name] = async function (/** @type {unknown[]} */ ...values) {
    const made = await original.apply(this, values);
    await prepare(made);
    return made;
  };
}

if (path && /[\\/]playwright[\\/]lib[\\/]/.test(main)) {
  const playwright = createRequire(realpathSync(main))('playwright-core');
  const prepare = (/** @type {any} */ context) => context.addInitScript({ path });
  for (const type of [playwright.chromium, playwright.firefox, playwright.webkit]) {
    for (const name of ['launch', 'connect']) after(type, name, (browser) => after(browser, 'newContext', prepare));
    after(type, 'launchPersistentContext', prepare);
  }
}
