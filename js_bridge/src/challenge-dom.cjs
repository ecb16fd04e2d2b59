// In jsdom: the test's own selectors and walks see a changed copy of the document. The application sees no change.
'use strict';

const { changeDocument } = require('./dom-changes.cjs');
const { framesAbove } = require('./sites.cjs');

const WALKS = /^(?:(?:first|last)(?:Element)?Child|(?:next|previous)(?:Element)?Sibling|children|childNodes)$/;
const SEARCHES = /^querySelector(?:All)?$/;

/**
 * @param {any} window
 * @param {string} testPath
 */
function challenge(window, testPath) {
  const changes = process.env.ASSERTIVA_DOM_CHANGES?.split(',');
  if (!changes || !window.document) return;
  for (const owner of [window.Node, window.Element, window.Document].map((type) => type.prototype)) {
    for (const name of Object.getOwnPropertyNames(owner).filter((key) => WALKS.test(key) || SEARCHES.test(key))) {
      const described = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(owner, name));
      const key = described.get ? 'get' : 'value';
      const original = described[key];
      /** @this {any} */
      const changed = function (/** @type {unknown[]} */ ...values) {
        const caller = framesAbove(changed, 1)[0]?.getFileName();
        const isAsked = caller?.endsWith(testPath) && !/:(?:focus|hover|active)/.test(String(values[0]));
        if (!isAsked || !(this === window.document || window.document.body.contains(this)))
          return original.apply(this, values);
        return inCopy(window.document, changes, this, (node) => (key === 'get' ? node[name] : node[name](...values)));
      };
      Object.defineProperty(owner, name, { ...described, [key]: changed });
    }
  }
}

/**
 * @param {any} document
 * @param {string[]} changes
 * @param {any} start
 * @param {(node: any) => any} ask
 */
function inCopy(document, changes, start, ask) {
  const copy = document.documentElement.cloneNode(true);
  const [originals, copies] = [nodesOf(document.documentElement), nodesOf(copy)];
  const back = new Map(copies.map((node, index) => [node, originals[index]]));
  changeDocument(copy.querySelector('body'), changes);
  const found = ask(copies[originals.indexOf(start)] ?? copy);
  if (found === null || found.nodeType) return back.get(found) ?? found;
  const list = [...found].map((node) => back.get(node) ?? node);
  return Object.defineProperty(list, 'item', { value: (/** @type {number} */ index) => list[index] ?? null });
}

/**
 * @param {any} node
 * @returns {any[]}
 */
const nodesOf = (node) => [node, ...[...node.childNodes].flatMap(nodesOf)];

module.exports = { challenge };
