const assert = require("node:assert/strict");
const { test } = require("node:test");
const fares = require("./fares.js");

for (const [age, cents] of [[30, 350], [15, 175], [3, 175]]) {
  test(`age ${age} pays ${cents}`, () => {
    assert.equal(fares.fare(age, 10), cents);
  });
}
