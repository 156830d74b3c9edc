import { setImmediate } from 'node:timers/promises';
import { type Clock, Refusal, sleep } from '../../protocol/mod.js';
import type { SearchPriority } from '../runtime/search-priority.js';

/** Work is counted in steps of about a quarter of a microsecond. Counting, unlike timing, lets a simulation be replayed. */
const STEPS_PER_SLICE = 10_000;
/** A slice that seems to take longer has mostly waited for the network or the disk. */
const LONGEST_SLICE_MS = 50;
/** Rests add up to this length before one is taken, since timers are coarse. */
const SHORTEST_REST_MS = 20;

/** Cuts work into slices of a few milliseconds, between which searches run, and keeps it to a share of the time. */
export class Pacer {
  /** The work takes at most this share of the time. It may be changed at any moment. */
  share = 1;
  private steps = 0;
  private since = 0;
  private owed = 0;
  private readonly abandoned = new AbortController();

  constructor(
    private readonly clock: Clock,
    private readonly priority: Pick<SearchPriority, 'giveWay'>,
  ) {}

  /** Call this when work goes on after a time that it did not use. */
  resume(): void {
    if (this.abandoned.signal.aborted) throw new Refusal('not-ready', 'that epoch was given up');
    this.since = this.clock.now();
    this.steps = 0;
  }

  /** Counts work, and says whether it is time to `pause`. */
  spend(steps: number): boolean {
    return (this.steps += steps) >= STEPS_PER_SLICE;
  }

  /** Lets other work run, and throws if this work was abandoned. */
  async pause(): Promise<void> {
    const worked = Math.max(0, Math.min(LONGEST_SLICE_MS, this.clock.now() - this.since));
    this.owed += worked / this.share - worked;
    if (this.owed < SHORTEST_REST_MS) await setImmediate();
    else {
      await sleep(this.clock, this.owed, this.abandoned.signal);
      this.owed = 0;
    }
    await this.priority.giveWay();
    this.resume();
  }

  abandon(): void {
    this.abandoned.abort();
  }
}
