// The first screen, and "What does green prove?".

/** @typedef {[Child, string]} Claim A sentence, if it holds, and its section. */

function overviewSection() {
  const { tone, title, step, command: nextCommand } = conclusion();
  const revision = audit.revision && [audit.revision.branch, audit.revision.commit.slice(0, 8)].filter(Boolean);
  const context = [revision?.join(" @ "), moment(audit.started), audit.duration && duration(audit.duration)].filter(Boolean);
  return el(
    "section",
    { id: "overview", class: tone, "aria-labelledby": "conclusion" },
    el("p", "context", el("strong", "", audit.project), context.map((part) => el("span", "", part))),
    el("h1", { id: "conclusion" }, title),
    audit.incomplete.length > 0 && el("div", "notice warn", bullets(audit.incomplete.map(prose))),
    step.length > 0 &&
      el("div", "next", el("h2", "", t("Next step")), el("p", "", step), nextCommand && command(nextCommand)),
    el(
      "div",
      "columns",
      column("good", t("Confirmed"), confirmed(), t("Nothing is confirmed.")),
      column("bad", t("Needs attention"), needsAttention(), t("Nothing in what was recorded.")),
      column("neutral", t("Not proven"), notProven(), t("Anything beyond this run and this environment.")),
    ),
  );
}

/**
 * @param {Tone} tone
 * @param {string} title
 * @param {Claim[]} claims
 * @param {string} otherwise
 */
function column(tone, title, claims, otherwise) {
  const links = bullets(claims.map(([text, id]) => text && el("a", { href: `#${id}` }, text)));
  return el("div", `column ${links ? tone : "neutral"}`, el("h2", "", title), links || el("p", "muted", otherwise));
}

/** @returns {Claim[]} */
function confirmed() {
  const proven = facts.proofs("proven").length;
  const gates = audit.gates.length - facts.failedGates.length;
  const caught = facts.caught.length;
  const backed = facts.requirements("catching").length;
  return [
    [facts.passed && tn(facts.passed, "{count} test passed", "{count} tests passed"), "details"],
    [facts.linesRun && linesRun(), "source"],
    [caught && tn(caught, "{count} deliberate bug was caught", "{count} deliberate bugs were caught"), "mutation"],
    [proven && tn(proven, "{count} test was shown able to fail", "{count} tests were shown able to fail"), "proof"],
    [backed && tn(backed, "{count} requirement has a test that caught a bug", "{count} requirements have a test that caught a bug"), "requirements"],
    [gates && tn(gates, "{count} gate passed", "{count} gates passed"), "gates"],
    ...sectionClaims("good"),
  ];
}

/** @returns {Claim[]} */
function needsAttention() {
  const [failing, missed, gates] = [facts.failing.length, facts.missed.length, facts.failedGates.length];
  const falseGreens = facts.findings("false-green").length;
  const weak = facts.findings("weak").length;
  const gaps = facts.findings("gap").length;
  const surprising = facts.tests("xpassed").length;
  const unmet = facts.requirements("failing").length + facts.requirements("false-green").length;
  const { flaky, failedImports: imported } = facts;
  return [
    ...sectionClaims("bad"),
    [failing && tn(failing, "{count} test fails", "{count} tests fail"), "details"],
    [falseGreens && tn(falseGreens, "{count} false green", "{count} false greens"), "findings"],
    [missed && tn(missed, "{count} deliberate bug went unnoticed", "{count} deliberate bugs went unnoticed"), "mutation"],
    [gates && tn(gates, "{count} gate failed", "{count} gates failed"), "gates"],
    [unmet && tn(unmet, "{count} requirement has a failing test or a false green", "{count} requirements have a failing test or a false green"), "requirements"],
    [imported && tn(imported, "{count} imported failure", "{count} imported failures"), "imports"],
    [weak && tn(weak, "{count} weak test", "{count} weak tests"), "findings"],
    [gaps && tn(gaps, "{count} gap in protection", "{count} gaps in protection"), "findings"],
    [flaky && tn(flaky, "{count} test passed only on a retry", "{count} tests passed only on a retry"), "details"],
    [surprising && tn(surprising, "{count} expected failure passed", "{count} expected failures passed"), "details"],
    ...sectionClaims("warn"),
  ];
}

/** @returns {Claim[]} */
function notProven() {
  const idle = facts.tests("skipped").length + facts.tests("not-run").length;
  const expected = facts.tests("xfailed").length;
  const unreached = facts.lines - facts.linesRun;
  const unmeasured = audit.coverage?.unmeasured.length ?? 0;
  const unproven = sum(audit.tests, (test) => Number(test.proof !== null && test.proof.verdict !== "proven"));
  const { unobserved, undecided } = facts;
  const open = facts.requirements("passing").length + facts.requirements("not-run").length;
  const shard = audit.mutation?.shard;
  return [
    [facts.incomplete && t("Whatever the incomplete run left out"), "overview"],
    ...sectionClaims("unknown"),
    [facts.aboutSuite && !audit.tests.length && t("Any behaviour: no test was recorded"), "details"],
    [idle && tn(idle, "{count} test was skipped or did not run", "{count} tests were skipped or did not run"), "details"],
    [expected && tn(expected, "{count} test is expected to fail", "{count} tests are expected to fail"), "details"],
    [unobserved && tn(unobserved, "{count} pass with checks not recorded", "{count} passes with checks not recorded"), "details"],
    [facts.suggestsMore && !facts.lines && t("Which lines ran: none was measured"), "source"],
    [unreached && tn(unreached, "{count} line never ran", "{count} lines never ran"), "source"],
    [unmeasured && tn(unmeasured, "{count} file was not measured", "{count} files were not measured"), "source"],
    [hasMutationSection() && !audit.mutation?.mutants.length && t("That bugs would be caught: no mutant was tried"), "mutation"],
    [undecided && tn(undecided, "{count} mutant has no verdict", "{count} mutants have no verdict"), "mutation"],
    [shard && t("The mutants of other shards"), "mutation"],
    [facts.suggestsMore && !facts.hasProofs && t("That each test can fail: not tried"), "proof"],
    [unproven && tn(unproven, "{count} test is not proven", "{count} tests are not proven"), "proof"],
    [open && tn(open, "{count} requirement is not proven", "{count} requirements are not proven"), "requirements"],
  ];
}

function linesRun() {
  return t("{count} of {total} lines ran", { count: facts.linesRun, total: facts.lines });
}

function ledgerSection() {
  if (!facts.aboutSuite) return null;
  const { checks, examples, branches, branchesTaken } = facts;
  const ran = audit.tests.length - facts.tests("skipped").length - facts.tests("not-run").length;
  const tried = audit.mutation?.imported ? 0 : facts.caught.length + facts.mutants("survived").length;
  const inferred = audit.findings.filter((finding) => finding.provenance === "inferred").length;
  const known = audit.findings.filter((finding) => finding.known).length;
  const waived = facts.waived.length;
  const imports = audit.imports.length;
  const required = audit.requirements.length;
  const [caught, proven] = [facts.caught.length, facts.proofs("proven").length];
  const read = audit.code_digest ? facts.tests("not-run").filter((test) => !test.attempts.length).length : 0;
  const hollow = new Set(facts.findings("false-green").map((finding) => finding.test ?? finding)).size;
  const rows = [
    ledgerRow(t("Executed"), t("Ran here, and was recorded"), [
      ran && tn(ran, "{count} test ran", "{count} tests ran"),
      facts.passed && tn(facts.passed, "{count} test passed", "{count} tests passed"),
      checks && tn(checks, "{count} check was evaluated", "{count} checks were evaluated"),
      examples && tn(examples, "{count} generated example ran", "{count} generated examples ran"),
      tried && tn(tried, "{count} mutant was tested", "{count} mutants were tested"),
      caught && tn(caught, "{count} deliberate bug was caught", "{count} deliberate bugs were caught"),
      proven && tn(proven, "{count} test was shown able to fail", "{count} tests were shown able to fail"),
    ]),
    ledgerRow(t("Measured"), t("Counted; running a line is not checking it"), [
      facts.lines && linesRun(),
      branches && t("{count} of {total} branches were taken", { count: branchesTaken, total: branches }),
    ]),
    ledgerRow(t("Inspected"), t("Read in the code, not confirmed by running"), [
      read && tn(read, "{count} test was found and not run", "{count} tests were found and not run"),
      inferred && tn(inferred, "{count} finding is inferred", "{count} findings are inferred"),
    ]),
    ledgerRow(t("Declared"), t("Stated by people or by other tools"), [
      waived && tn(waived, "{count} finding is waived", "{count} findings are waived"),
      known && tn(known, "{count} finding is in the baseline", "{count} findings are in the baseline"),
      imports && tn(imports, "{count} report was imported", "{count} reports were imported"),
      required && tn(required, "{count} requirement is named by tests", "{count} requirements are named by tests"),
      audit.assessment && t("A reviewer's assessment is attached"),
    ]),
    ledgerRow(t("Not proven"), t("Unknown, which is not a pass"), [
      hollow && tn(hollow, "What {count} false green appears to check", "What {count} false greens appear to check"),
      ...notProven().map(([text]) => text),
      t("Anything beyond this run and this environment."),
    ]),
  ];
  const lead = t("Each kind of evidence supports a different claim, so they are not added up into a score.");
  return section("evidence", t("What does green prove?"), lead, el("dl", "ledger", rows), provenance());
}

/** What was run, on which code, when and with what. */
function provenance() {
  const { revision } = audit;
  /** @type {(text?: string | null) => Child} */
  const mono = (text) => text && el("span", "mono", text);
  const content = () => [
    fields([
      [t("Command"), audit.command && command(audit.command)],
      [t("Started"), moment(audit.started)],
      [t("Revision"), revision ? mono(`${revision.commit} ${revision.branch ?? ""}`) : t("None is known.")],
      [t("Digest of the files"), mono(audit.code_digest)],
      [t("Run id"), mono(audit.run_id)],
      [t("Runners"), bullets(audit.components.map(({ path, runner, command: line }) => mono(`${path}: ${line || runner}`)))],
      [t("Imported reports"), bullets(audit.imports.map(({ path, format }) => mono(`${path} (${format})`)))],
      ["Assertiva", audit.version],
      ...Object.entries(audit.environment),
    ]),
  ];
  return el("div", "rows group", drawer("provenance", t("Where this evidence comes from"), null, content));
}

/**
 * @param {string} title
 * @param {string} meaning
 * @param {Child[]} items
 */
function ledgerRow(title, meaning, items) {
  const term = el("dt", "", el("strong", "", title), el("span", "muted", meaning));
  return el("div", "", term, el("dd", "", bullets(items) || el("span", "muted", t("Nothing of this kind."))));
}
