// Mutants: the missed ones as diffs, the rest behind disclosure.

const TESTS_NAMED = 3;

/** @returns {Record<MutantStatus, [string, Tone]>} */
function statusWords() {
  return {
    killed: [t("Killed"), "good"],
    timeout: [t("Timed out"), "good"],
    survived: [t("Survived"), "bad"],
    "no-coverage": [t("Reached by no test"), "warn"],
    inconclusive: [t("Inconclusive"), "neutral"],
    "not-run": [t("Not run"), "neutral"],
  };
}

/** @param {Mutant} mutant */
function replayCommand(mutant) {
  if (!mutant.path.endsWith(".py")) {
    return `assertiva audit --mutate=${shellQuoted(mutant.path)} --replay=${shellQuoted(mutant.id)}`;
  }
  return commandWith(`replay=${shellQuoted(mutant.id)}`, `mutate=${shellQuoted(mutant.path)}`);
}

function hasMutationSection() {
  return facts.suggestsMore || audit.mutation !== null;
}

function mutationSection() {
  if (!hasMutationSection()) return null;
  const lead = t("A mutant is a small deliberate bug. If the suite stays green with it, a real one could get through.");
  const content = audit.mutation
    ? mutationResults(audit.mutation)
    : [el("div", "empty", el("p", "", t("Mutation testing was not asked for.")), command(mutateCommand()))];
  return section("mutation", t("Mutation"), lead, content);
}

/** @param {Mutation} mutation */
function mutationResults(mutation) {
  const notRun = facts.mutants("not-run").length;
  const limits = bullets([
    mutation.refusal && el("strong", "", t("Mutation testing was refused")),
    mutation.refusal && prose(mutation.refusal),
    !mutation.refusal && !mutation.mutants.length && t("There was nothing to mutate."),
    notRun && tn(notRun, "Partial result: {count} mutant was not run.", "Partial result: {count} mutants were not run."),
    mutation.shard && t("This is shard {number} of {count}.", { number: mutation.shard[0], count: mutation.shard[1] }),
    ...mutation.notes.map(prose),
  ]);
  const statuses = /** @type {[MutantStatus, [string, Tone]][]} */ (Object.entries(statusWords()));
  const bodies = facts.missed.filter((mutant) => mutant.operator === "body");
  const others = [
    mutantDrawer("inconclusive", t("Inconclusive mutants"), facts.mutants("inconclusive")),
    mutantDrawer("not-run", t("Mutants that were not run"), facts.mutants("not-run")),
    mutantDrawer("caught", t("Caught mutants, each with its test"), facts.caught),
  ];
  return [
    limits && el("div", "notice warn", limits),
    mutation.mutants.length > 0 &&
      tally(statuses.map(([status, [label, tone]]) => [facts.mutants(status).length, tone, label])),
    bodies.length > 0 &&
      group(
        t("Functions whose whole body can go unnoticed"),
        bodies.length,
        t("The suite stays green when they do nothing at all."),
        paged(bodies, mutantRow, 10),
      ),
    facts.missed.length > 0 &&
      group(
        t("Missed mutants"),
        facts.missed.length,
        t("The suite stays green with each of these changes."),
        filtered(t("Filter by file, function or test"), facts.missed, mutantText, missedCard, 8),
      ),
    others.some(Boolean) && el("div", "rows group", others),
  ];
}

/** @param {Mutant} mutant */
function mutantText(mutant) {
  const { path, line, operator, id, killed_by, tests, status } = mutant;
  return [`${path}:${line}`, mutant.function, operator, id, statusWords()[status][0], killed_by, ...tests].join(" ");
}

/**
 * @param {string} key
 * @param {string} title
 * @param {Mutant[]} mutants
 */
function mutantDrawer(key, title, mutants) {
  const content = () => [filtered(t("Filter by file, function or test"), mutants, mutantText, mutantRow)];
  return mutants.length > 0 && drawer(`mutants ${key}`, title, mutants.length, content);
}

/** @param {Mutant} mutant */
function mutantHeading(mutant) {
  return el(
    "span",
    "meta",
    badge(...statusWords()[mutant.status]),
    mutant.function && el("span", "mono title", mutant.function),
    place(mutant.path, mutant.line),
    el("span", "mono", mutant.operator),
    mutant.cached && badge(t("From the cache")),
  );
}

/** @param {Mutant} mutant */
function missedCard(mutant) {
  return el("div", "card", mutantHeading(mutant), mutantEvidence(mutant));
}

/** @param {Mutant} mutant */
function mutantRow(mutant) {
  const killer = mutant.killed_by && el("span", "meta", t("Caught by"), " ", el("span", "mono", mutant.killed_by));
  return disclosure(`mutant ${mutant.id}`, [mutantHeading(mutant), killer], () => mutantEvidence(mutant));
}

/** @param {Mutant} mutant */
function mutantEvidence(mutant) {
  return [
    mutantDiff(mutant),
    fields([
      [t("What is missing"), mutant.missing && prose(mutant.missing)],
      [t("Reason"), mutant.reason && prose(mutant.reason)],
      [t("Run by"), testsThatRan(mutant)],
      [t("Replay"), command(replayCommand(mutant))],
    ]),
  ];
}

/** @param {Mutant} mutant */
function testsThatRan({ id, tests, reached_by }) {
  if (!tests.length) return reached_by && tn(reached_by, "{count} test", "{count} tests");
  const rest = Math.max(reached_by, tests.length) - TESTS_NAMED;
  const unnamed = reached_by - tests.length;
  /** @type {(ids: string[]) => Child} */
  const list = (ids) => bullets(ids.map((test) => el("span", "mono", test)));
  const others = () => [
    list(tests.slice(TESTS_NAMED)),
    unnamed > 0 && tn(unnamed, "and {count} more test", "and {count} more tests"),
  ];
  return [
    list(tests.slice(0, TESTS_NAMED)),
    rest > 0 && disclosure(`ran ${id}`, [tn(rest, "and {count} more test", "and {count} more tests")], others),
  ];
}
