const MAX_EXAMPLES = 5;

export const CHECKS = ['pages', 'index', 'reachability', 'limits'] as const;

export interface Finding {
  check: (typeof CHECKS)[number];
  problem: string;
  mend: string;
  /** Some of the pages or members that it is about. */
  examples: string[];
}

export interface Diagnosis {
  /** The pages that were read, and the other members that were asked. */
  checked: { pages: number; members: number };
  findings: Finding[];
  /** What is worth knowing and needs no mending. */
  notes: string[];
}

export const REBUILD = 'run "rookery doctor --rebuild"';

/** Counts the cases of one fault, and keeps the first few. */
export class Cases {
  private count = 0;
  private readonly examples: string[] = [];

  add(example: string): void {
    if (this.count++ < MAX_EXAMPLES) this.examples.push(example);
  }

  /** None, if there was no case. */
  findings(check: Finding['check'], what: string, mend: string): Finding[] {
    return this.count === 0 ? [] : [{ check, problem: `${what}: ${this.count}`, mend, examples: this.examples }];
  }
}

export function causeOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
