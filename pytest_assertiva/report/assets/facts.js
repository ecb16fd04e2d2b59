// The report, and the counts that several sections share.

/** @type {Audit} */
const audit = embedded("report");

const facts = (() => {
  const tests = grouped(audit.tests, (test) => test.outcome);
  const mutants = grouped(audit.mutation?.mutants ?? [], (mutant) => mutant.status);
  const standing = audit.findings.filter((finding) => finding.waived === null);
  const files = audit.coverage?.files ?? [];
  const attempts = audit.tests.flatMap((test) => test.attempts);
  const passed = tests("passed");
  const observed = passed.filter((test) => test.attempts.some((attempt) => attempt.observed)).length;
  const linesRun = sum(files, (file) => file.executed.length);
  const branches = sum(files, (file) => file.branches);
  return {
    incomplete: !audit.complete || audit.incomplete.length > 0,
    // A command with a headline of its own need not have run any test, and is not told what else it could have run.
    aboutSuite: !audit.headline || audit.tests.length > 0,
    suggestsMore: !audit.headline,
    tests,
    passed: passed.length,
    failing: [...tests("failed"), ...tests("error")],
    flaky: audit.tests.filter((test) => test.flaky).length,
    observed,
    unobserved: passed.length - observed,
    attempts: attempts.length,
    checks: sum(attempts, (attempt) => sum(attempt.assertions, (assertion) => assertion.runs)),
    examples: sum(attempts, (attempt) => attempt.examples ?? 0),
    findings: grouped(standing, (finding) => finding.level),
    waived: audit.findings.filter((finding) => finding.waived !== null),
    requirements: grouped(audit.requirements, (requirement) => requirement.standing),
    mutants,
    caught: [...mutants("killed"), ...mutants("timeout")],
    missed: [...mutants("survived"), ...mutants("no-coverage")],
    undecided: mutants("inconclusive").length + mutants("not-run").length,
    proofs: grouped(audit.tests, (test) => test.proof?.verdict),
    hasProofs: audit.tests.some((test) => test.proof),
    failedGates: audit.gates.filter((gate) => gate.failed),
    failedImports: sum(audit.imports, (item) => item.counts.failed ?? 0),
    linesRun,
    lines: linesRun + sum(files, (file) => file.missing.length),
    branchesTaken: branches - sum(files, (file) => file.branches_missed),
    branches,
  };
})();
