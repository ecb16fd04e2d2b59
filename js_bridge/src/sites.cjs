// Tells which lines of the project are on the stack.
'use strict';

const path = require('node:path');
const { fileURLToPath } = require('node:url');

// A test may replace the global one.
const { Error } = globalThis;
const FRAME_LIMIT = 30;
const POSITION = /(?:\(|at (?:async )?)((?:[a-z]:|file:\/\/)?[^\n]*?):(\d+):(\d+)\)?\s*$/i;

/** @typedef {[file: string, line: number, column: number]} Site Lines count from 1, and columns from 0. */

class Sites {
  /** @type {Map<string, boolean>} */
  #isOwn = new Map();
  /** @type {Map<string, Site>} */
  #mapped = new Map();
  #root;

  /** @param {string} root */
  constructor(root) {
    this.#root = path.join(root, path.sep);
  }

  /** @returns {Site[]} The project's frames, innermost first. */
  here() {
    const route = [];
    for (const frame of framesAbove(this.here, FRAME_LIMIT)) {
      const name = frame.getFileName();
      if (name && this.#belongs(name)) route.push(this.#original(name, frame));
    }
    return route;
  }

  /** @param {string} name */
  #belongs(name) {
    let known = this.#isOwn.get(name);
    if (known === undefined) {
      const file = asPath(name);
      const inside = file.startsWith(this.#root) && !file.slice(this.#root.length).includes('node_modules');
      this.#isOwn.set(name, (known = inside && path.dirname(file) !== __dirname));
    }
    return known;
  }

  /**
   * The runner knows the source maps, so it is asked, once for each place, to print that one frame.
   * @param {string} name
   * @param {NodeJS.CallSite} frame
   */
  #original(name, frame) {
    const [line, column] = [frame.getLineNumber() ?? 0, frame.getColumnNumber() ?? 1];
    const key = `${line}:${column}:${name}`;
    let site = this.#mapped.get(key);
    if (!site) {
      const printed = Error.prepareStackTrace?.({ name: 'Error', message: '' }, [frame]);
      const found = typeof printed === 'string' ? POSITION.exec(printed) : null;
      site = [asPath(name), found ? Number(found[2]) : line, (found ? Number(found[3]) : column) - 1];
      this.#mapped.set(key, site);
    }
    return site;
  }
}

/**
 * @param {Function} callee
 * @param {number} limit
 */
function framesAbove(callee, limit) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder = { stack: /** @type {NodeJS.CallSite[]} */ ([]) };
  try {
    Error.stackTraceLimit = limit;
    Error.prepareStackTrace = (_, sites) => sites;
    Error.captureStackTrace(holder, callee);
    return holder.stack;
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** @param {string} name */
function asPath(name) {
  return path.normalize(name.startsWith('file:') ? fileURLToPath(name) : name);
}

module.exports = { Sites, framesAbove };
