// Source files, annotated with how many tests reach each line and with the mutants that they miss.

/** @typedef {{path: string, coverage: FileCoverage | undefined, missed: Mutant[]}} SourceFile */

function sourceSection() {
  if (!facts.suggestsMore && !audit.coverage && !audit.mutation) return null;
  const coverage = grouped(audit.coverage?.files ?? [], (file) => file.path);
  const missed = grouped(facts.missed, (mutant) => mutant.path);
  const paths = new Set([...(audit.coverage?.files ?? []), ...(audit.mutation?.mutants ?? [])].map(({ path }) => path));
  /** @type {SourceFile[]} */
  const files = [...paths].sort().map((path) => ({ path, coverage: coverage(path)[0], missed: missed(path) }));
  const unmeasured = bullets((audit.coverage?.unmeasured ?? []).map((path) => place(path, null)));
  return section(
    "source",
    t("Source"),
    files.length ? t("Which lines the tests reach, and where a bug went unnoticed.") : t("No source line was measured."),
    unmeasured && el("div", "notice warn", t("These files ran in a way that hides their lines:"), unmeasured),
    files.length > 0 && filtered(t("Filter by file"), files, (file) => file.path, sourceRow),
  );
}

/** @param {SourceFile} file */
function sourceRow(file) {
  const { path, coverage, missed } = file;
  const [run, unreached] = [coverage?.executed.length ?? 0, coverage?.missing.length ?? 0];
  const summary = el(
    "span",
    "file",
    el("span", "mono title", path),
    missed.length > 0 && badge(tn(missed.length, "{count} missed mutant", "{count} missed mutants"), "bad"),
    el("span", "muted", coverage ? t("{count} of {total} lines ran", { count: run, total: run + unreached }) : t("Not measured")),
    bar([[run, "good"], [unreached, "warn"]]),
  );
  return disclosure(`source ${path}`, [summary], () => annotatedSource(file));
}

/** @param {SourceFile} file */
function annotatedSource({ path, coverage, missed }) {
  if (!Object.hasOwn(audit.sources, path)) return [el("p", "muted", t("The report does not hold this file's text."))];
  const [run, unreached, partial] = [coverage?.executed, coverage?.missing, coverage?.partial].map((lines) => new Set(lines));
  const missedAt = grouped(missed, (mutant) => mutant.line);
  /** @type {(entry: [number, Child[]]) => HTMLElement} */
  const render = ([index, content]) => {
    const number = index + 1;
    const tests = coverage?.tests_by_line[number];
    const state = unreached.has(number) ? "unreached" : partial.has(number) ? "partial" : run.has(number) ? "run" : "";
    const reach = state === "unreached" ? "✕" : state && `${state === "partial" ? "◐ " : ""}${tests || "·"}`;
    const line = codeLine(state, [String(number), reach], content);
    const mutants = missedAt(number);
    if (!mutants.length) return line;
    const label = tn(mutants.length, "{count} missed mutant", "{count} missed mutants");
    const cards = () => [el("div", "rows", mutants.map(missedCard))];
    return el("div", "", line, disclosure(`line ${path}:${number}`, [label], cards));
  };
  const legend = [
    t("Beside each line: how many tests reach it"),
    `· ${t("ran outside any test")}`,
    `◐ ${t("a branch was never taken")}`,
    `✕ ${t("never ran")}`,
  ];
  return [
    coverage && el("p", "meta", legend.map((text) => el("span", "", text))),
    paged([...highlighted(path, audit.sources[path]).entries()], render, 1500, plainFrame("code annotated")),
  ];
}
