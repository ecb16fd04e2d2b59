// The parts of audit.json that the page reads. docs/audit.schema.json describes each field.

type Outcome = "passed" | "failed" | "error" | "skipped" | "xfailed" | "xpassed" | "not-run";
type Tone = "good" | "bad" | "warn" | "unknown" | "neutral";
type Level = "false-green" | "weak" | "gap" | "note";
type Provenance = "observed" | "declared" | "inferred" | "unknown";
type MutantStatus = "killed" | "timeout" | "survived" | "no-coverage" | "inconclusive" | "not-run";
type ProofVerdict = "proven" | "crash-only" | "unproven" | "not-run";

interface Assertion {
  path: string;
  line: number;
  kind: string;
  runs: number;
  failures: number;
}

interface Attempt {
  outcome: Outcome;
  duration: number;
  failure: string | null;
  subtests: { name: string; outcome: Outcome; failure: string | null }[];
  assertions: Assertion[];
  examples: number | null;
  reach: Record<string, string>;
  effects: string[];
  observed: boolean;
}

interface Proof {
  verdict: ProofVerdict;
  tried: number;
  exhausted: boolean;
  path: string | null;
  line: number | null;
  original: string | null;
  replacement: string | null;
}

interface Test {
  id: string;
  outcome: Outcome;
  path: string;
  line: number | null;
  markers: string[];
  waivers: { rule: string | null; reason: string }[];
  flaky: boolean;
  attempts: Attempt[];
  proof: Proof | null;
}

interface Finding {
  rule: string;
  level: Level;
  provenance: Provenance;
  test: string | null;
  path: string;
  line: number;
  message: string;
  fix: string;
  reproduce: string;
  code: string;
  code_line: number;
  waived: string | null;
  known: boolean;
}

interface Mutant {
  id: string;
  path: string;
  line: number;
  column: number;
  end_line: number;
  end_column: number;
  operator: string;
  original: string;
  replacement: string;
  function: string | null;
  status: MutantStatus;
  killed_by: string | null;
  reason: string | null;
  reached_by: number;
  tests: string[];
  missing: string | null;
  cached: boolean;
}

interface Mutation {
  targets: string[];
  mutants: Mutant[];
  duration: number;
  workers: number;
  shard: [number, number] | null;
  refusal: string | null;
  notes: string[];
  imported: boolean;
}

interface FileCoverage {
  path: string;
  executed: number[];
  missing: number[];
  branches: number;
  branches_missed: number;
  partial: number[];
  tests_by_line: Record<string, number>;
}

type Cell = string | { text: string; tone: Tone };

type Block =
  | { kind: "paragraph"; text: string; tone: Tone }
  | { kind: "table"; columns: string[]; rows: Cell[][] }
  | { kind: "code"; text: string; path: string; line: number }
  | { kind: "diff"; text: string }
  | { kind: "image"; png: string; alt: string }
  | { kind: "command"; text: string };

interface Section {
  title: string;
  summary: string;
  tone: Tone;
  blocks: Block[];
  background: boolean;
  folded: boolean;
}

type Standing = "failing" | "false-green" | "not-run" | "passing" | "catching";

interface Quote {
  path: string;
  line: number;
  text: string;
}

interface Witness {
  test: string;
  standing: Standing;
  code: Quote | null;
  assertions: Quote[];
  reaches: Quote[];
  caught: Quote[];
  missed: Quote[];
  findings: string[];
  last_run: { started: string; outcome: Outcome; commit: string | null; earlier: boolean } | null;
}

interface Requirement {
  id: string;
  standing: Standing;
  tests: Witness[];
}

interface Audit {
  requirements: Requirement[];
  components: { path: string; runner: string; command: string; environment: Record<string, string> }[];
  assessment: object | null;
  run_id: string | null;
  code_digest: string | null;
  version: string;
  project: string;
  started: string;
  duration: number;
  command: string;
  again?: string | null;
  environment: Record<string, string>;
  revision: { commit: string; branch: string | null } | null;
  complete: boolean;
  incomplete: string[];
  headline: { text: string; tone: Tone } | null;
  next_step: { text: string; command: string } | null;
  sections: Section[];
  tests: Test[];
  findings: Finding[];
  imports: { path: string; format: string; counts: Record<string, number> }[];
  coverage: { files: FileCoverage[]; unmeasured: string[] } | null;
  mutation: Mutation | null;
  gates: { on: string; failed: boolean; reason: string }[];
  sources: Record<string, string>;
}
