import { setImmediate } from 'node:timers/promises';
import { Mutex } from 'async-mutex';
import { NodeError } from '../runtime/errors.js';

export const MAX_SEARCHES = 64;
/** The event loop accepts one connection a turn, and must take in a crowd faster than the node answers it. */
const TURNS_BETWEEN_STARTS = 8;

/** Refuses searches past the bound at once, as a longer queue would only make every answer late. */
export class SearchBound {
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

  /** A search that asks no peer never yields, so without a pause after it the rest would wait unseen in their sockets. */
  private mayStart(): Promise<void> {
    return new Promise((start) => {
      void this.starts.runExclusive(async () => {
        start();
        for (let turn = 0; turn < TURNS_BETWEEN_STARTS; turn++) await setImmediate();
      });
    });
  }
}
