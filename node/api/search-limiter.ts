import { setImmediate } from 'node:timers/promises';
import { Mutex } from 'async-mutex';
import { NodeError } from '../runtime/errors.js';

export const MAX_SEARCHES = 64;
/** The event loop accepts one connection a turn. It must accept faster than the node answers, to see an overload. */
const TURNS_BETWEEN_STARTS = 8;

/** Limits concurrent searches. One past the limit is refused at once, as a queue would only make every answer late. */
export class SearchLimiter {
  private running = 0;
  private readonly starts = new Mutex();

  async admit<T>(search: () => T | Promise<T>): Promise<T> {
    if (this.running >= MAX_SEARCHES) {
      throw new NodeError('busy', `the node is answering ${MAX_SEARCHES} searches already; try again in a moment`);
    }
    this.running++;
    try {
      await this.mayStart();
      return await search();
    } finally {
      this.running--;
    }
  }

  /** Spaces out the starts. A search that asks no peer never yields, so the others would wait uncounted in their sockets. */
  private async mayStart(): Promise<void> {
    const release = await this.starts.acquire();
    void skipTurns(TURNS_BETWEEN_STARTS).then(release);
  }
}

async function skipTurns(turns: number): Promise<void> {
  for (let turn = 0; turn < turns; turn++) await setImmediate();
}
