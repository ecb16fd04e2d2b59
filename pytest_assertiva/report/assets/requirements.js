// From each requirement to its tests, and from those to what they ran, checked and caught.

/** @returns {Record<Standing, [string, Tone]>} */
function standingWords() {
  return {
    failing: [t("Failed"), "bad"],
    "false-green": [t("Rests on a false green"), "bad"],
    "not-run": [t("Not all run"), "warn"],
    passing: [t("Passed, with no bug caught"), "neutral"],
    catching: [t("Passed, and caught a bug"), "good"],
  };
}

function requirementsSection() {
  if (!audit.requirements.length) return null;
  const lead = t("The link from a test to a requirement is declared. What the test ran, checked and caught is recorded.");
  /** @type {(requirement: Requirement) => string} */
  const textOf = ({ id, tests }) => [id, ...tests.map(({ test }) => test)].join(" ");
  const list = filtered(t("Filter by requirement or test"), audit.requirements, textOf, requirementRow, 20);
  return section("requirements", t("Requirements"), lead, list);
}

/** @param {Requirement} requirement */
function requirementRow({ id, standing, tests }) {
  const count = el("span", "", tn(tests.length, "{count} test", "{count} tests"));
  const summary = el("span", "meta", el("span", "mono title", id), badge(...standingWords()[standing]), count);
  return disclosure(`requirement ${id}`, [summary], () => tests.map(witnessCard));
}

/** @param {Witness} witness */
function witnessCard({ test, standing, code, assertions, reaches, caught, missed, findings, last_run: run }) {
  /** @type {(quotes: Quote[]) => Child} */
  const quoted = (quotes) => bullets(quotes.map(({ path, line, text }) => el("span", "", place(path, line), " ", el("code", "", text))));
  const lastRun = run && [outcomeWords()[run.outcome][0], moment(run.started), run.commit?.slice(0, 8)];
  return el(
    "div",
    "card",
    el("span", "meta", el("span", "mono title", test), badge(...standingWords()[standing])),
    code && block({ kind: "code", ...code }),
    fields([
      [run?.earlier ? t("Earlier run") : t("Last run"), lastRun?.filter(Boolean).join(" · ") ?? t("None is known.")],
      [t("Checks"), quoted(assertions) || t("None is known.")],
      [t("Code that it runs"), quoted(reaches)],
      [t("Bugs that it caught"), quoted(caught) || t("None is known.")],
      [t("Bugs that it missed"), quoted(missed)],
      [t("Findings"), findings.length > 0 && el("a", { href: "#findings" }, findings.join(", "))],
    ]),
  );
}
