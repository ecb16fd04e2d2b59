// Gates, imported reports, and what stays behind disclosure: tests, metrics and the raw JSON.

const JSON_PIECE = 20000;

function gatesSection() {
  const rows = audit.gates.map(({ on, failed, reason }) => {
    const verdict = failed ? badge(t("Failed"), "bad") : badge(t("Passed"), "good");
    return el("div", "card", el("span", "meta", verdict, el("span", "mono title", on)), reason && prose(reason));
  });
  return rows.length > 0 && section("gates", t("Gates"), "", el("div", "rows", rows));
}

function importsSection() {
  /** @type {Map<string, [string, Tone]>} */
  const words = new Map(Object.entries({ ...statusWords(), ...outcomeWords(), flaky: [t("Flaky"), "warn"] }));
  const rows = audit.imports.map(({ path, format, counts }) => {
    const figures = Object.entries(counts).map(([name, count]) => {
      const [label, tone] = words.get(name) ?? [name, "neutral"];
      return badge(`${label}: ${numberFormat.format(count)}`, count ? tone : "neutral");
    });
    return el("div", "card", el("span", "meta", el("span", "mono title", path), format), el("span", "meta", figures));
  });
  const lead = t("Other tools wrote these. They were read, not run again.");
  return rows.length > 0 && section("imports", t("Imported reports"), lead, el("div", "rows", rows));
}

function detailsSection() {
  const drawers = [
    facts.aboutSuite && drawer("tests", t("Every test and attempt"), audit.tests.length || null, testList, facts.failing.length > 0),
    drawer("metrics", t("Metrics"), null, metrics),
    drawer("json", t("Raw JSON"), null, rawJson),
  ];
  return section("details", t("Details"), "", el("div", "rows", drawers));
}

function metrics() {
  const { mutation } = audit;
  /** @type {(count: number, total: number) => string} */
  const share = (count, total) => (total ? t("{count} of {total}", { count, total }) : t("Not measured"));
  const cached = sum(mutation?.mutants ?? [], (mutant) => +mutant.cached);
  return [
    fields([
      [t("Suite time"), duration(audit.duration)],
      [t("Attempts"), facts.attempts && numberFormat.format(facts.attempts)],
      [t("Checks"), facts.observed || facts.checks ? numberFormat.format(facts.checks) : t("Not recorded.")],
      [t("Lines run"), share(facts.linesRun, facts.lines)],
      [t("Branches taken"), share(facts.branchesTaken, facts.branches)],
      [t("Mutated"), mutation && el("span", "mono", mutation.targets.join(", "))],
      [t("Mutation time"), mutation && duration(mutation.duration)],
      [t("Workers"), mutation && String(mutation.workers)],
      [t("From the cache"), mutation && cached && share(cached, mutation.mutants.length)],
    ]),
  ];
}

function rawJson() {
  const name = `${document.body.dataset.name}.json`;
  const save = button(t("Save {name}", { name }), () => {
    const address = URL.createObjectURL(new Blob([embeddedText("report")], { type: "application/json" }));
    el("a", { href: address, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(address), 60000);
  });
  const text = JSON.stringify(audit, null, 2);
  const starts = Array.from({ length: Math.ceil(text.length / JSON_PIECE) }, (_, index) => index * JSON_PIECE);
  const pieces = paged(starts, (start) => el("span", "", text.slice(start, start + JSON_PIECE)), 1, plainFrame("json"));
  return [el("div", "", save), pieces];
}
