/** A unit of work is about what decoding one posting takes, or some 5 ns. */
export const WORK_PER_SLICE = 250_000;
const MAX_WORK = 400_000_000;
/** One request may hold this many bytes of decoded lists at once. */
const MAX_HELD_BYTES = 64 * 2 ** 20;
/** This is charged for what may need a read from the store, whether or not it does, so that caches change no refusal. */
export const READ_WORK = 1000;

/** Steps are a computation that yields wherever it may pause. */
export type Steps<Result> = Generator<void, Result, void>;

/** Counts the work of one request, and refuses it past a budget. */
export class WorkMeter {
  done = 0;
  private sliceEnd = WORK_PER_SLICE;
  private heldBytes = 0;

  constructor(private readonly budget: number = MAX_WORK) {}

  /** Tells whether a slice's work has been done since it last said so. The caller must then yield. */
  get isSliceOver(): boolean {
    if (this.done > this.budget) throw tooCostly();
    if (this.done < this.sliceEnd) return false;
    this.sliceEnd = this.done + WORK_PER_SLICE;
    return true;
  }

  /** Counts memory that the request holds. A negative number frees it. */
  hold(bytes: number): void {
    this.heldBytes += bytes;
    if (this.heldBytes > MAX_HELD_BYTES) throw tooCostly();
  }
}

function tooCostly(): Error {
  const message = 'the query needs more work than one search may take; use fewer common words or shorter phrases';
  return Object.assign(new Error(message), { code: 'QUERY_TOO_COSTLY' });
}

export function runAtOnce<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}
