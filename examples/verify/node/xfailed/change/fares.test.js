const assert = require("node:assert/strict");
const { test } = require("node:test");
const fares = require("./fares.js");

test("adult", () => {
  assert.equal(fares.fare(30, 10), 350);
});

test("last child year", { todo: "rounding" }, () => {
  assert.equal(fares.fare(15, 10), 175);
});

test("negative distance", () => {
  assert.throws(() => fares.fare(30, -1), RangeError);
});
