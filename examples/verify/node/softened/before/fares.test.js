const assert = require("node:assert/strict");
const { test } = require("node:test");
const fares = require("./fares.js");

test("adult", () => {
  assert.equal(fares.fare(30, 10), 350);
});

test("last child year", () => {
  assert.equal(fares.fare(15, 10), 175);
});
