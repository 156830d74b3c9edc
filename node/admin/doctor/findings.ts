const MAX_EXAMPLES = 5;

export const CHECKS = ['store', 'pages', 'index', 'links', 'model', 'reachability', 'limits'] as const;

export interface Finding {
  check: (typeof CHECKS)[number];
  problem: string;
  /** Tells the operator how to fix the problem. */
  mend: string;
  /** These are some of the pages or members that have the problem. */
  examples: string[];
}

export interface Diagnosis {
  /** Counts the pages that were read and the other members that were asked. */
  checked: { pages: number; members: number };
  findings: Finding[];
  /** Notes are worth knowing, but do not count as problems. */
  notes: string[];
}

export const REBUILD = 'run "rookery doctor --rebuild"';

/** Reports all the cases of one problem as one finding, with the first few as examples. No cases give none. */
export function findingsFor(check: Finding['check'], what: string, cases: string[], advice: string): Finding[] {
  if (cases.length === 0) return [];
  return [{ check, problem: `${what}: ${cases.length}`, mend: advice, examples: cases.slice(0, MAX_EXAMPLES) }];
}

export function causeOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
