// The one thing that the reader most needs to know, and what to do about it.

/** @typedef {{tone: Tone, title: Child, step: Child[], command?: string}} Conclusion */

/** @returns {Conclusion} */
function conclusion() {
  const { headline, next_step: next } = audit;
  // No command can call an incomplete report good.
  if (facts.incomplete && (!headline || headline.tone === "good")) {
    const step = [t("Remove the cause and run again. What is missing here is unknown, not passed.")];
    return { tone: "warn", title: t("This report is incomplete"), step, command: audit.command };
  }
  const drawn = headline
    ? { tone: headline.tone, title: prose(headline.text), step: [] }
    : (missingEvidence() ?? problem() ?? doubt() ?? cleanResult());
  return next ? { ...drawn, step: [prose(next.text)], command: next.command } : drawn;
}

/** @returns {Conclusion | undefined} */
function missingEvidence() {
  if (!audit.tests.length) {
    const title = audit.imports.length
      ? t("No test ran here; the results are imported")
      : t("No test was recorded, so nothing is proven");
    const step = [t("Check that the tests are found, then run them with Assertiva.")];
    return { tone: "warn", title, step, command: audit.again ?? "pytest --collect-only" };
  }
  if (!facts.passed && !facts.failing.length) {
    const step = [t("Find out why the tests were skipped or did not run.")];
    return { tone: "warn", title: t("No test passed, so nothing is proven"), step, command: audit.again ? audit.command : "pytest -ra" };
  }
}

/** @returns {Conclusion | undefined} */
function problem() {
  if (facts.failing.length) {
    return {
      tone: "bad",
      title: tn(facts.failing.length, "{count} test fails", "{count} tests fail"),
      step: [t("Get the suite green first, starting with this test.")],
      command: `pytest ${shellQuoted(facts.failing[0].id)}`,
    };
  }
  const falseGreens = facts.findings("false-green");
  if (falseGreens.length) {
    const title = tn(
      new Set(falseGreens.map((finding) => finding.test ?? `${finding.path}:${finding.line}`)).size,
      "The suite is green, but {count} test does not check what it appears to",
      "The suite is green, but {count} tests do not check what they appear to",
    );
    return { tone: "bad", title, ...stepFor(falseGreens) };
  }
  if (facts.missed.length) {
    const [mutant] = facts.missed;
    const title = tn(
      facts.missed.length,
      "The suite is green, but it misses {count} deliberate bug",
      "The suite is green, but it misses {count} deliberate bugs",
    );
    const advice = mutant.missing ? prose(mutant.missing) : t("Add a test that notices this change.");
    const step = [placeLink("mutation", mutant), " ", advice];
    return { tone: "bad", title, step, command: replayCommand(mutant) };
  }
  if (facts.failedGates.length) {
    return { tone: "bad", title: t("The suite is green, but a gate failed"), step: [prose(facts.failedGates[0].reason)] };
  }
  if (facts.failedImports) {
    const step = [t("Look at the failures in the imported files.")];
    return { tone: "bad", title: t("The suite is green here, but imported results have failures"), step };
  }
  return sectionConclusion("bad");
}

/**
 * @param {Tone} tone
 * @returns {Conclusion | undefined}
 */
function sectionConclusion(tone) {
  const claim = sectionClaims(tone).find(([text]) => text);
  if (!claim) return;
  const [summary, id] = claim;
  return { tone, title: t("The suite is green, but something needs attention"), step: [el("a", { href: `#${id}` }, summary)] };
}

/** @returns {Conclusion | undefined} */
function doubt() {
  const mutation = audit.mutation;
  if (mutation?.refusal) {
    return { tone: "warn", title: t("Mutation testing was refused"), step: [prose(mutation.refusal)] };
  }
  if (facts.undecided || mutation?.shard) {
    const step = [t("See which mutants have no verdict here, and why, under Mutation.")];
    return { tone: "warn", title: t("The suite is green, but mutation testing is only partly done"), step };
  }
  const lesser = [...facts.findings("weak"), ...facts.findings("gap")];
  if (lesser.length) {
    const title = tn(
      lesser.length,
      "The suite is green, with {count} weak spot",
      "The suite is green, with {count} weak spots",
    );
    return { tone: "warn", title, ...stepFor(lesser) };
  }
  if (facts.proofs("unproven").length || facts.proofs("crash-only").length || facts.proofs("not-run").length) {
    const step = [t("Look at the tests that are not proven, under Proof.")];
    return { tone: "warn", title: t("The suite is green, but not every test is proven"), step };
  }
  if (facts.flaky) {
    const step = [t("Read the first attempt of each flaky test, under Details.")];
    return { tone: "warn", title: t("The suite is green only after a retry"), step };
  }
  if (facts.unobserved || facts.tests("not-run").length) {
    const step = [t("Run every test with Assertiva, so that its checks are recorded.")];
    return { tone: "warn", title: t("The suite is green, but not every test's checks were recorded"), step };
  }
  return sectionConclusion("warn");
}

/** @returns {Conclusion} */
function cleanResult() {
  const title = facts.caught.length
    ? t("The suite is green, and it caught every deliberate bug")
    : facts.waived.some((finding) => finding.level === "false-green")
      ? t("The suite is green, and its only false greens are waived")
      : t("The suite is green, and no false green was found");
  if (!facts.caught.length) {
    const step = [t("Find out which bugs these tests would miss.")];
    return { tone: "good", title, step, command: mutateCommand() };
  }
  if (!facts.hasProofs) {
    return { tone: "good", title, step: [t("Check that each test can fail.")], command: commandWith("prove") };
  }
  const step = [t("Keep it so: make new findings fail the build.")];
  return { tone: "good", title, step, command: commandWith("fail-on=new") };
}

/** @param {Finding[]} findings */
function stepFor(findings) {
  const finding = findings.find((candidate) => !candidate.known) ?? findings[0];
  const step = [placeLink("findings", finding), " ", prose(finding.fix || finding.message)];
  return { step, command: finding.reproduce };
}

/**
 * @param {string} sectionId
 * @param {{path: string, line: number}} where
 */
function placeLink(sectionId, { path, line }) {
  return el("a", { href: `#${sectionId}` }, place(path, line));
}

/** Suggests the file in which the tests run the most lines. */
function mutateCommand() {
  const files = [...(audit.coverage?.files ?? [])].sort((a, b) => b.executed.length - a.executed.length);
  return commandWith(`mutate=${files.length ? shellQuoted(files[0].path) : "PATH"}`);
}

/**
 * The plugin's command with these options, or the audit's if that made the report.
 * @param {string[]} options
 */
function commandWith(...options) {
  const [start, prefix] = audit.again ? [`${audit.again} --execute`, "--"] : ["pytest", "--assertiva-"];
  return [start, ...options.map((option) => prefix + option)].join(" ");
}
