// Findings, the gravest first. Waived ones stay visible.

/** @type {Level[]} */
const LEVELS = ["false-green", "weak", "gap", "note"];

/** @returns {Record<Level, {one: string, many: string, meaning: string, tone: Tone}>} */
function levelWords() {
  return {
    "false-green": {
      one: t("False green"),
      many: t("False greens"),
      meaning: t("Green, yet they do not check what they appear to."),
      tone: "bad",
    },
    weak: { one: t("Weak"), many: t("Weak tests"), meaning: t("They check little."), tone: "warn" },
    gap: { one: t("Gap"), many: t("Gaps"), meaning: t("Code or a gate with no protection."), tone: "warn" },
    note: { one: t("Note"), many: t("Notes"), meaning: t("Worth knowing."), tone: "neutral" },
  };
}

/** @returns {Record<Provenance, [string, string]>} */
function provenanceWords() {
  return {
    observed: [t("Observed"), t("Seen while the tests ran.")],
    declared: [t("Declared"), t("Stated in the project or by another tool, and not checked.")],
    inferred: [t("Inferred"), t("Suggested by the code, and not confirmed by running it.")],
    unknown: [t("Unknown"), t("It could not be established.")],
  };
}

function findingsSection() {
  if (!facts.suggestsMore && !audit.findings.length) return null;
  const groups = LEVELS.map((level) => {
    const { many, meaning } = levelWords()[level];
    return findingGroup(many, meaning, facts.findings(level));
  });
  const waived = findingGroup(t("Waived"), t("Accepted on purpose, each with its reason."), facts.waived);
  const none = facts.observed
    ? tn(facts.observed, "Nothing was found in {count} passing test.", "Nothing was found in {count} passing tests.")
    : t("No passing test was recorded, so there was nothing to examine.");
  return section("findings", t("Findings"), audit.findings.length ? "" : none, groups, waived);
}

/**
 * @param {string} title
 * @param {string} meaning
 * @param {Finding[]} findings
 */
function findingGroup(title, meaning, findings) {
  /** @type {(finding: Finding) => string} */
  const textOf = ({ path, line, test, rule, message }) => `${path}:${line} ${test} ${rule} ${translated(message)}`;
  /** @type {(finding: Finding) => HTMLElement} */
  const render = (finding) => findingRow(finding, finding === facts.findings("false-green")[0]);
  const label = t("Filter by file, test or rule");
  return findings.length > 0 && group(title, findings.length, meaning, filtered(label, findings, textOf, render));
}

/**
 * @param {Finding} finding
 * @param {boolean} startsOpen
 */
function findingRow(finding, startsOpen) {
  const level = levelWords()[finding.level];
  const [provenance, howKnown] = provenanceWords()[finding.provenance];
  const summary = [
    el("span", "title", prose(finding.message)),
    el(
      "span",
      "meta",
      badge(level.one, finding.waived === null ? level.tone : "neutral"),
      badge(provenance),
      finding.known && badge(t("In the baseline")),
      place(finding.path, finding.line),
      finding.test && el("span", "mono", finding.test.split("::").slice(1).join("::")),
    ),
    finding.waived !== null && el("span", "meta", t("Waived: {reason}", { reason: finding.waived })),
  ];
  const content = () => [
    finding.code && excerpt(finding),
    fields([
      [t("Fix"), finding.fix && prose(finding.fix)],
      [t("Test"), finding.test && el("span", "mono", finding.test)],
      [t("Rule"), el("span", "mono", finding.rule)],
      [t("How it is known"), howKnown],
      [t("Reproduce"), finding.reproduce && command(finding.reproduce)],
    ]),
  ];
  return disclosure(`finding ${audit.findings.indexOf(finding)}`, summary, content, startsOpen);
}
