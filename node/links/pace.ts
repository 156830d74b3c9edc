import type { Clock } from '../../protocol/mod.js';

/** Changes come in bursts, and an epoch waits for the end of one. */
export const STILL_MS = 2000;
/** A crawl that never ends still gets ranks this often. */
const LONGEST_WAIT_MS = 3_600_000;
/** Unless somebody is waiting, epochs take at most a tenth of the time. */
const REST_FACTOR = 9;

/** Says when an epoch that is due may start. */
export class Pace {
  private urgent = false;
  private dueSince: number | undefined;
  private seen: number | undefined;
  private stillSince = 0;
  private restUntil = 0;

  constructor(private readonly clock: Clock) {}

  hurry(): void {
    this.urgent = true;
  }

  /** The milliseconds until it is worth looking again, or 0 to start now. `digest` is of the links as they are. */
  wait(digest: number, quiet: boolean): number {
    const now = this.clock.now();
    const { urgent } = this;
    this.urgent = false;
    this.dueSince ??= now;
    if (digest !== this.seen) this.stillSince = now;
    this.seen = digest;
    const waited = now - this.dueSince;
    if (waited >= LONGEST_WAIT_MS || (quiet && urgent)) return 0;
    if (!quiet) return Math.min(60_000, STILL_MS + waited / 10);
    return Math.max(0, this.stillSince + STILL_MS - now, this.restUntil - now);
  }

  /** Nothing is due any more. */
  clear(): void {
    this.dueSince = undefined;
    this.urgent = false;
  }

  async run<Result>(epoch: () => Promise<Result>): Promise<Result> {
    const start = this.clock.now();
    const result = await epoch();
    const end = this.clock.now();
    this.restUntil = end + Math.min(LONGEST_WAIT_MS, REST_FACTOR * (end - start));
    this.clear();
    return result;
  }
}
