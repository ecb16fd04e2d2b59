// Turns a runner's coverage into lines, counted as the runner counts them.
'use strict';

/**
 * @typedef {object} Lines
 * @property {string} path
 * @property {number[]} executed
 * @property {number[]} missing
 * @property {number} branches
 * @property {number} branches_missed
 * @property {number[]} partial
 * @typedef {{ line: number, count: number }} Count
 */

/**
 * @param {string} path
 * @param {Count[]} lines
 * @param {Count[]} branches
 * @returns {Lines}
 */
function linesOf(path, lines, branches) {
  const ran = new Set(lines.filter(({ count }) => count > 0).map(({ line }) => line));
  const missed = branches.filter(({ count }) => count <= 0).map(({ line }) => line);
  return {
    path,
    executed: [...ran],
    missing: lines.map(({ line }) => line).filter((line) => !ran.has(line)),
    branches: branches.length,
    branches_missed: missed.length,
    partial: [...new Set(missed)].filter((line) => ran.has(line)),
  };
}

/** @param {import('istanbul-lib-coverage').CoverageMap} map */
function fromIstanbul(map) {
  return map.files().map((path) => {
    const file = map.fileCoverageFor(path);
    const lines = Object.entries(file.getLineCoverage()).map(([line, count]) => ({ line: Number(line), count }));
    const branches = Object.entries(file.b).flatMap(([key, counts]) =>
      counts.map((count) => ({ line: file.branchMap[key].loc.start.line, count })),
    );
    return linesOf(path, lines, branches);
  });
}

module.exports = { fromIstanbul, linesOf };
