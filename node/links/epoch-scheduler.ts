import type { Clock } from '../../protocol/mod.js';

/** Changes come in bursts, so an epoch waits until there has been none for this long. */
export const DEBOUNCE_MS = 2000;
/** A crawl that never ends still gets ranks this often. */
const LONGEST_WAIT_MS = 3_600_000;
/** After an epoch comes a pause of this many times its length, unless a caller is waiting. */
const PAUSE_FACTOR = 9;

export class EpochScheduler {
  private urgent = false;
  private dueSince: number | undefined;
  private seen: number | undefined;
  private changedAt = 0;
  private pausedUntil = 0;

  constructor(private readonly clock: Clock) {}

  expedite(): void {
    this.urgent = true;
  }

  /** Returns the milliseconds until the next check, or 0 to start at once. `digest` is that of the current links. */
  wait(digest: number, quiet: boolean): number {
    const now = this.clock.now();
    const { urgent } = this;
    this.urgent = false;
    this.dueSince ??= now;
    if (digest !== this.seen) this.changedAt = now;
    this.seen = digest;
    const waited = now - this.dueSince;
    if (waited >= LONGEST_WAIT_MS || (quiet && urgent)) return 0;
    if (!quiet) return Math.min(60_000, DEBOUNCE_MS + waited / 10);
    return Math.max(0, this.changedAt + DEBOUNCE_MS - now, this.pausedUntil - now);
  }

  /** Call this when no epoch is due any more. */
  clear(): void {
    this.dueSince = undefined;
    this.urgent = false;
  }

  async run<Result>(epoch: () => Promise<Result>): Promise<Result> {
    const start = this.clock.now();
    const result = await epoch();
    const end = this.clock.now();
    this.pausedUntil = end + Math.min(LONGEST_WAIT_MS, PAUSE_FACTOR * (end - start));
    this.clear();
    return result;
  }
}
