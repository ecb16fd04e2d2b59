// Every test, with each of its attempts.

/** @returns {Record<Outcome, [string, Tone]>} */
function outcomeWords() {
  return {
    failed: [t("Failed"), "bad"],
    error: [t("Error"), "bad"],
    xpassed: [t("Passed unexpectedly"), "warn"],
    "not-run": [t("Not run"), "neutral"],
    skipped: [t("Skipped"), "neutral"],
    xfailed: [t("Failed as expected"), "neutral"],
    passed: [t("Passed"), "good"],
  };
}

/** @param {Test} test */
function testText(test) {
  return `${test.id} ${test.outcome}`;
}

function testList() {
  if (!audit.tests.length) return [el("p", "", t("No test was recorded, so nothing is proven"))];
  const words = outcomeWords();
  const outcomes = /** @type {Outcome[]} */ (Object.keys(words));
  const gravestFirst = outcomes.flatMap((outcome) => facts.tests(outcome).sort((a, b) => +b.flaky - +a.flaky));
  const flaky = t("Flaky");
  /** @type {(test: Test) => string} */
  const textOf = (test) => `${testText(test)} ${words[test.outcome][0]} ${test.flaky ? flaky : ""}`;
  return [
    tally(outcomes.map((outcome) => [facts.tests(outcome).length, words[outcome][1], words[outcome][0]])),
    filtered(t("Filter by test or outcome"), gravestFirst, textOf, testRow),
  ];
}

/** @param {Test} test */
function testRow(test) {
  const summary = el(
    "span",
    "file",
    el("span", "mono title", test.id),
    test.flaky && badge(t("Flaky"), "warn"),
    badge(...outcomeWords()[test.outcome]),
  );
  return disclosure(`test ${test.id}`, [summary], () => [
    fields([
      [t("Defined at"), test.path && place(test.path, test.line)],
      [t("Markers"), test.markers.join(", ")],
      [t("Waivers"), bullets(test.waivers.map(({ rule, reason }) => (rule ? `${rule}: ${reason}` : reason)))],
      [t("Proof"), test.proof && proofEvidence(test.proof)],
    ]),
    test.attempts.length ? el("div", "rows", test.attempts.map(attemptCard)) : t("No attempt was recorded."),
  ]);
}

/**
 * @param {Attempt} attempt
 * @param {number} index
 */
function attemptCard(attempt, index) {
  const reach = Object.entries(attempt.reach).map(([path, mask]) => {
    const count = BigInt(`0x${mask || 0}`).toString(2).replaceAll("0", "").length;
    return el("span", "", place(path, null), " ", el("span", "muted", tn(count, "{count} line", "{count} lines")));
  });
  const checks = bullets(attempt.assertions.map(assertionLine)) || t("None ran.");
  return el(
    "div",
    "card",
    el(
      "span",
      "meta",
      el("span", "title", t("Attempt {number}", { number: index + 1 })),
      badge(...outcomeWords()[attempt.outcome]),
      duration(attempt.duration),
    ),
    attempt.failure && el("pre", "", attempt.failure),
    fields([
      [t("Checks"), attempt.observed || attempt.assertions.length ? checks : t("Not recorded.")],
      [t("Subtests"), attempt.subtests.length > 0 && paged(attempt.subtests, subtestCard, 25)],
      [t("Examples"), attempt.examples !== null && numberFormat.format(attempt.examples)],
      [t("Reached"), bullets(reach)],
      [t("Outside effects"), attempt.effects.join(", ")],
    ]),
  );
}

/** @param {Assertion} assertion */
function assertionLine({ path, line, kind, runs, failures }) {
  const counts = [
    kind,
    tn(runs, "ran once", "ran {count} times"),
    failures && tn(failures, "failed once", "failed {count} times"),
  ];
  return el("span", "", place(path, line), " ", el("span", "muted", counts.filter(Boolean).join(", ")));
}

/** @param {Attempt["subtests"][number]} subtest */
function subtestCard({ name, outcome, failure }) {
  const heading = el("span", "meta", badge(...outcomeWords()[outcome]), el("span", "mono", name));
  return el("div", "card", heading, failure && el("pre", "", failure));
}
