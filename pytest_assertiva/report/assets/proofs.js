// For each test: did it object when the code that it runs was broken?

/** @returns {Record<ProofVerdict, [string, Tone, string]>} */
function proofWords() {
  return {
    proven: [t("Proven"), "good", t("One of its own checks objected to a break.")],
    "crash-only": [t("Crash-only"), "warn", t("It failed only when the code crashed; none of its checks objected.")],
    unproven: [t("Unproven"), "bad", t("It stayed green with every break that was tried.")],
    "not-run": [t("Not tried"), "neutral", t("No break was tried, so nothing is known.")],
  };
}

function proofSection() {
  if (!facts.suggestsMore && !facts.hasProofs) return null;
  const lead = t("The code that each test runs is broken on purpose, until one of that test's own checks objects.");
  if (!facts.hasProofs) {
    const offer = el("div", "empty", el("p", "", t("Proof was not asked for.")), command(commandWith("prove")));
    return section("proof", t("Proof"), lead, offer);
  }
  const words = proofWords();
  const verdicts = /** @type {ProofVerdict[]} */ (Object.keys(words));
  const shares = tally(verdicts.map((verdict) => [facts.proofs(verdict).length, words[verdict][1], words[verdict][0]]));
  const gravestFirst = /** @type {ProofVerdict[]} */ (["unproven", "crash-only", "not-run", "proven"]);
  const drawers = gravestFirst.map((verdict) => {
    const tests = facts.proofs(verdict);
    const [title, , meaning] = words[verdict];
    const content = () => [el("p", "muted", meaning), filtered(t("Filter by test"), tests, testText, proofRow, 10)];
    return tests.length > 0 && drawer(`proofs ${verdict}`, title, tests.length, content, verdict === "unproven");
  });
  return section("proof", t("Proof"), lead, shares, el("div", "rows group", drawers));
}

/** @param {Test} test */
function proofRow(test) {
  return el("div", "card", el("span", "mono title", test.id), test.proof && proofEvidence(test.proof));
}

/** @param {Proof} proof */
function proofEvidence(proof) {
  const [label, tone] = proofWords()[proof.verdict];
  return [
    el(
      "span",
      "meta",
      badge(label, tone),
      el("span", "", tn(proof.tried, "{count} break tried", "{count} breaks tried")),
      proof.verdict !== "proven" && proof.exhausted && el("span", "", t("none left to try")),
      proof.path && el("span", "", proof.verdict === "proven" ? t("It caught") : t("It crashed on")),
      proof.path && place(proof.path, proof.line),
    ),
    proof.original !== null && diff(proof.original, proof.replacement ?? ""),
  ];
}
