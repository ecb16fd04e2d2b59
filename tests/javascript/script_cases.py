"""Green JavaScript tests with known verdicts. `mocker` stands for `jest` or `vi`."""

SOURCE = """
class Cart {
  constructor(log = { write() {} }) { this.items = []; this.log = log; this.listeners = {}; }
  on(name, listener) { this.listeners[name] = listener; }
  add(name, price) {
    if (price < 0) throw new RangeError('negative price');
    this.items.push({ name, price });
    this.log.write('add', name);
    this.listeners.add?.(name);
    return this;
  }
  each(visit) {
    for (const item of this.items) {
      try {
        visit(item);
      } catch {}
    }
  }
  cheaperThan(limit) { return this.items.filter((item) => item.price < limit); }
  isEmpty() { return this.items.length === 0; }
  total() { return this.items.reduce((sum, item) => sum + item.price, 0); }
  async pay(card) {
    await null;
    if (!card) throw new Error('no card');
    return this.total();
  }
}
const cache = new Map();
const rate = (code) => cache.get(code) ?? cache.set(code, { code }).get(code);
const tax = (net) => net * 1.25;
const sorted = (list) => [...list].sort();
const later = (callback) => setTimeout(() => callback(3), 1);
module.exports = { Cart, rate, tax, sorted, later };
"""

SUPPORT = """
function costs(cart, total) {
  expect(cart.total()).toBe(total);
}
async function pays(cart, total) {
  const paid = await cart.pay('visa');
  expect(paid).toBe(total);
}
function mustHold(cart, count) {
  if (cart.items.length !== count) throw new Error('wrong count');
}
function fill(cart) {
  cart.add('tea', 3);
}
module.exports = { costs, pays, holds: mustHold, mustHold, fill };
"""

PRELUDE = """
const assert = require('node:assert');
const shop = require('../src/shop');
const { costs, pays, holds, fill } = require('./support');
const { Cart, rate, tax, sorted, later } = shop;
const verbose = false;
let cart;
let log;
beforeEach(() => {
  log = { write: mocker.fn() };
  cart = new Cart(log).add('jam', 2);
});
afterEach(() => mocker.restoreAllMocks());
"""

# The rule, the test's name, and its body. A `;` at the end of a line is a line break.
FALSE_GREENS = [
    ("no-check", "adds up the prices", "cart.add('tea', 3);\ncart.total();"),
    ("no-check", "counts what a helper added", "fill(cart);\nconsole.debug;\nconst total = cart.total();"),
    ("no-check", "is written later", ""),
    ("never-evaluated", "has no matcher", "expect(cart.total() === 9);"),
    ("never-evaluated", "has no matcher after await", "expect(await cart.pay('visa'));"),
    ("never-evaluated", "names a matcher", "expect(cart.isEmpty()).not.toBeTruthy;"),
    ("never-evaluated", "drops a comparison", "cart.total() === 9;"),
    ("never-evaluated", "prints a failure", "console.assert(cart.total() === 2);"),
    ("never-evaluated", "looks at the wrapper", "expect(cart.pay('visa')).toBeTruthy();"),
    ("always-true", "checks a constant", "cart.add('tea', 3);\nexpect(true).toBe(true);"),
    ("always-true", "bounds a length", "const found = cart.cheaperThan(1);\nexpect(found.length >= 0).toBe(true);"),
    ("always-true", "bounds a size", "expect(cart.items.length).toBeGreaterThan(-1);"),
    ("always-true", "has an alternative", "expect(cart.total() === 9 || true).toBe(true);"),
    ("always-true", "defines a comparison", "expect(cart.total() === 9).toBeDefined();"),
    ("always-true", "filters", "expect(cart.items.filter((item) => item.price > 5)).toBeTruthy();"),
    ("always-true", "forgets the call", "expect(cart.isEmpty).toBeTruthy();"),
    ("always-true", "asks all of none", "expect(cart.cheaperThan(1).every((item) => item.price < 1)).toBe(true);"),
    ("always-true", "puts the value in the message", "assert.ok(cart.total(), 9);"),
    ("always-true", "wraps async code", "expect(async () => cart.pay('visa')).not.toThrow();"),
    ("always-true", "matches the empty object", "expect(cart.items[0]).toMatchObject({});"),
    ("self-comparison", "compares one name", "const total = cart.total();\nexpect(total).toBe(total);"),
    ("self-comparison", "works out the tax", "const expected = tax(4);\nexpect(tax(4)).toBeCloseTo(expected);"),
    (
        "self-comparison",
        "does not mutate the list",
        "const list = [2, 1];\nconst original = list;\nsorted(list);\nexpect(list).toEqual(original);",
    ),
    ("mock-echo", "reads a stub", "const price = mocker.fn().mockReturnValue(4);\nexpect(price('tea')).toBe(4);"),
    (
        "mock-echo",
        "reads an async stub",
        "const api = { get: mocker.fn().mockResolvedValue({ id: 1 }) };\nconst user = await api.get();\n"
        "expect(user.id).toBe(1);",
    ),
    ("mock-echo", "calls the mock", "log.write('add', 'tea');\nexpect(log.write).toHaveBeenCalledWith('add', 'tea');"),
    (
        "subject-patched",
        "replaces the subject",
        "mocker.spyOn(cart, 'total').mockImplementation(() => 7);\nexpect(cart.total()).toBe(7);",
    ),
    ("wrong-exception", "refuses a negative price", "expect(() => cart.ad('tea', -1)).toThrow();"),
    ("swallowed-failure", "catches all", "try {\nexpect(cart.total()).toBe(9);\n} catch (error) {\nvoid error;\n}"),
    ("swallowed-failure", "catches a helper", "try {\ncosts(cart, 9);\n} catch {}"),
    ("swallowed-failure", "catches node's", "try { assert.strictEqual(cart.total(), 9); } catch {}"),
    (
        "swallowed-failure",
        "catches its own trap",
        "try {\ncart.add('tea', 1);\nthrow new Error('no error');\n} catch (error) {\nexpect(error).toBeDefined();\n}",
    ),
    (
        "swallowed-failure",
        "catches a chain",
        "await cart.pay('visa')\n.then((paid) => expect(paid).toBe(9))\n.catch(() => {});",
    ),
    ("swallowed-failure", "checks where the source catches", "cart.each((item) => {\nexpect(item.price).toBe(9);\n});"),
    (
        "assertion-never-ran",
        "loops over none",
        "for (const item of cart.cheaperThan(1)) {\nexpect(item.price).toBe(0);\n}",
    ),
    ("assertion-never-ran", "maps over none", "cart.cheaperThan(1).map((item) => assert.equal(item.price, 0));"),
    (
        "assertion-never-ran",
        "helps over none",
        "for (const item of cart.cheaperThan(1)) {\ncosts(cart, item.price);\n}",
    ),
    ("assertion-never-ran", "takes no branch", "if (cart.isEmpty()) {\nexpect(cart.total()).toBe(0);\n}"),
    ("assertion-never-ran", "leaves early", "if (!cart.isEmpty()) return;\nexpect(cart.total()).toBe(0);"),
    ("assertion-never-ran", "listens in vain", "cart.on('added', (name) => expect(name).toBe('tea'));\nfill(cart);"),
    ("assertion-never-ran", "sets a timer", "setTimeout(() => {\nexpect(tax(4)).toBe(5);\n}, 0);"),
    (
        "assertion-never-ran",
        "gets no error",
        "try {\ncart.add('tea', 1);\n} catch (e) {\nexpect(e.message).toBe('x');\n}",
    ),
    (
        "assertion-never-ran",
        "checks after the error",
        "expect(() => {\ncart.add('tea', -1);\nexpect(cart.total()).toBe(9);\n}).toThrow(RangeError);",
    ),
    (
        "optional-exception",
        "checks in a catch",
        "try {\ncart.add('tea', -1);\n} catch (error) {\nexpect(error.message).toMatch(/negative/);\n}",
    ),
    (
        "optional-exception",
        "checks in a chain's catch",
        "await cart.pay().catch((e) => expect(e.message).toBe('no card'));",
    ),
    ("unawaited-assertion", "drops a chain", "cart.pay('visa').then((paid) => {\nexpect(paid).toBe(2);\n});"),
    (
        "unawaited-assertion",
        "drops each",
        "['visa'].forEach(async (card) => {\nexpect(await cart.pay(card)).toBe(2);\n});",
    ),
    ("unawaited-assertion", "drops a helper", "pays(cart, 2);"),
    ("unawaited-assertion", "keeps a chain unused", "const paid = cart.pay('visa').then((n) => expect(n).toBe(2));"),
    ("swallowed-failure", "returns at last", "try {\ncosts(cart, 9);\n} finally {\nreturn;\n}"),
    ("swallowed-failure", "settles all", "await Promise.allSettled([pays(cart, 9)]);"),
    ("wrong-exception", "expects its own failure", "expect(() => {\nexpect(cart.total()).toBe(9);\n}).toThrow();"),
    ("always-true", "is not a new list", "expect(sorted([2, 1])).not.toBe([1, 2]);"),
    ("always-true", "asks with async", "expect(cart.items.every(async (item) => item.price > 9)).toBe(true);"),
    ("self-comparison", "sorts its result", "const list = sorted([2, 1]);\nexpect(list).toEqual(list.sort());"),
    ("mock-echo", "wires no mock", "const spy = mocker.fn();\nfill(cart);\nexpect(spy).not.toHaveBeenCalled();"),
    ("subject-patched", "assigns the subject", "cart.total = () => 7;\nexpect(cart.total()).toBe(7);"),
    (
        "subject-patched",
        "stubs the rejection",
        "mocker.spyOn(cart, 'pay').mockRejectedValue(new Error('no'));\n"
        "await expect(cart.pay()).rejects.toThrow('no');",
    ),
    (
        "optional-exception",
        "refuses after a first check",
        "expect(cart.total()).toBe(2);\ntry {\ncart.add('a', -1);\n"
        "} catch (e) {\nexpect(e.name).toBe('RangeError');\n}",
    ),
]

SOUND = [
    ("uses a helper", "costs(cart, 2);"),
    ("uses an async helper in a loop", "await Promise.all([2].map((total) =>\npays(cart, total)));"),
    ("uses a renamed helper that throws", "holds(cart, 1);"),
    ("uses assert alone", "assert(cart.total() === 2);"),
    ("uses assert in a loop", "for (const item of cart.items) {\nassert.ok(item.price === 2);\n}"),
    ("does not throw on a free item", "cart.add('air', 0);"),
    ("throws by hand", "if (cart.total() !== 2) throw new Error('wrong');"),
    (
        "takes one of two",
        "if (cart.isEmpty()) {\nexpect(cart.total()).toBe(0);\n} else {\nexpect(cart.total()).toBe(2);\n}",
    ),
    (
        "asks the platform",
        "expect(cart.total()).toBe(2);\nif (process.platform === 'aix') {\nexpect(tax(1)).toBe(1);\n}",
    ),
    ("asks a setting", "expect(cart.total()).toBe(2);\nif (verbose) {\nexpect(tax(1)).toBe(1);\n}"),
    ("counts", "expect.assertions(1);\ntry {\nawait cart.pay();\n} catch (e) {\nexpect(e.message).toBe('no card');\n}"),
    (
        "sets a trap",
        "try {\ncart.add('tea', -1);\nexpect(true).toBe(false);\n"
        "} catch (e) {\nexpect(e.message).toBe('negative price');\n}",
    ),
    (
        "keeps the error",
        "let caught;\ntry {\ncart.add('tea', -1);\n"
        "} catch (e) {\ncaught = e;\n}\nexpect(caught.name).toBe('RangeError');",
    ),
    ("throws again", "try {\ncosts(cart, 2);\n} catch (e) {\nconsole.error(cart);\nthrow e;\n}"),
    ("checks after a catch", "try { cart.add('tea', -1); } catch {} expect(cart.total()).toBe(2);"),
    ("checks a caught value", "expect(await cart.pay().catch(() => null)).toBe(null);"),
    (
        "retries",
        "for (let i = 0; i < 3; i++) {\ntry {\ncosts(cart, 2);\nreturn;\n} catch {}\n}\nthrow new Error('never');",
    ),
    ("returns its chain", "return cart.pay('visa').then((paid) => {\nexpect(paid).toBe(2);\n});"),
    ("keeps its chain", "const done = expect(cart.pay()).rejects.toThrow('no card');\nawait done;"),
    (
        "waits for a callback",
        "await new Promise((resolve) => {\nlater((value) => {\nexpect(value).toBe(3);\nresolve();\n});\n});",
    ),
    ("waits for an event", "await new Promise((resolve) => {\ncart.on('add', resolve);\nfill(cart);\n});"),
    ("keeps one object", "expect(rate('EUR')).toBe(rate('EUR'));"),
    ("is deterministic", "expect(tax(4)).toBe(tax(4));"),
    ("reads before and after", "const before = cart.total();\nsorted(cart.items);\nexpect(cart.total()).toBe(before);"),
    ("gives a promise", "expect(cart.pay('visa')).toBeDefined();"),
    ("has the method", "expect(cart.isEmpty).toBeDefined();\ncosts(cart, 2);"),
    ("asks all of some", "expect(cart.items.every((item) => item.price < 3)).toBe(true);"),
    ("stubs a neighbour", "mocker.spyOn(cart, 'total').mockReturnValue(7);\nexpect(await cart.pay('visa')).toBe(7);"),
    ("spies and calls on", "mocker.spyOn(cart, 'total');\nexpect(cart.total()).toBe(2);"),
    ("wraps real code", "const taxed = mocker.fn((net) => tax(net));\nexpect(taxed(4)).toBe(5);"),
    (
        "sets a flag",
        "let heard = false;\ncart.on('add', () => { heard = true; });\nfill(cart);\nexpect(heard).toBe(true);",
    ),
    ("fills a list", "const names = [];\ncart.each((item) => names.push(item.name));\nexpect(names).toEqual(['jam']);"),
    ("expects any error", "expect(() => cart.add('tea', -1)).toThrow();"),
    (
        "wires a mock",
        "const spy = mocker.fn();\ncart.on('drop', spy);\nfill(cart);\nexpect(spy).not.toHaveBeenCalled();",
    ),
    (
        "finds none on purpose",
        "const found = cart.cheaperThan(0);\nexpect(found).toEqual([]);\nfound.forEach((one) => expect(one).toBe(1));",
    ),
    (
        "collects failures",
        "const errors = [];\ntry {\ncosts(cart, 2);\n} catch (e) {\nerrors.push(e);\n}\nexpect(errors).toEqual([]);",
    ),
    ("parses [brackets] as text", "costs(cart, 2);"),
]

TABLES = """
test.each([[1], [5]])('finds under %i', (limit) => {
  for (const item of cart.cheaperThan(limit)) {
    expect(item.price).toBeLessThan(limit);
  }
});
for (const limit of [0, 1]) {
  test(`finds none under ${limit}`, () => {
    for (const item of cart.cheaperThan(limit)) {
      expect(item.price).toBeLessThan(limit);
    }
  });
}
describe('with a hook', () => {
  afterEach(() => expect(cart.total()).toBe(5));
  test('adds an item', () => {
    cart.add('tea', 3);
  });
});
"""
# Vitest has no `done`.
CALLBACKS = """
test('calls done', (done) => {
  cart.pay().catch((error) => {
    expect(error.message).toBe('no card');
    done();
  });
});
test('calls done too soon', (done) => {
  cart.on('drop', (name) => expect(name).toBe('jam'));
  done();
});
test('calls done on a failure', (done) => {
  cart.pay('visa').then((paid) => {
    expect(paid).toBe(9);
    done();
  }).catch(() => done());
});
"""


def suite_for(mocker):
    cases = [*((name, body) for _, name, body in FALSE_GREENS), *SOUND]
    tests = [f"test({name!r}, async () => {{\n{body}\n}});" for name, body in cases]
    return "\n".join([PRELUDE, *tests, TABLES, CALLBACKS if mocker == "jest" else ""]).replace("mocker", mocker)
