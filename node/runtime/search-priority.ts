import { type Clock, sleep } from '../../protocol/mod.js';
import type { Work } from '../workers/work.js';

/** Searches count as waiting until none has used the main thread for this long. */
const QUIET_MS = 3;
/** Background work takes a step at least this often, so that no crowd can stop it. */
export const LONGEST_DEFERRAL_MS = 50;

/**
 * Keeps background work behind searches. It goes by when a search last ran and not by the length of their queue, since
 * the event loop accepts one connection a turn, and most of a crowd waits unseen in the operating system.
 */
export class SearchPriority {
  private lastSearch = -Infinity;
  private deferral: Promise<void> | undefined;

  constructor(private readonly clock: Clock) {}

  noteSearch(): void {
    this.lastSearch = this.clock.now();
  }

  /** Resolves when background work may take its next step. It is undefined if that is now. */
  giveWay(): Promise<void> | undefined {
    if (this.isSearching) this.deferral ??= this.defer().finally(() => (this.deferral = undefined));
    return this.deferral;
  }

  /** Makes each task give way before it starts. Every page that is crawled, imported or indexed needs such a task. */
  behindSearches(work: Work): Work {
    const deferred =
      <Input extends unknown[], Output>(task: (...input: Input) => Promise<Output>) =>
      (...input: Input): Promise<Output> =>
        this.giveWay()?.then(() => task(...input)) ?? task(...input);
    return {
      ...work,
      read: deferred(work.read),
      pack: deferred(work.pack),
      readLines: deferred(work.readLines),
      analyse: deferred(work.analyse),
    };
  }

  private get isSearching(): boolean {
    return Math.abs(this.clock.now() - this.lastSearch) < QUIET_MS;
  }

  private async defer(): Promise<void> {
    const started = this.clock.now();
    do await sleep(this.clock, QUIET_MS);
    while (this.isSearching && Math.abs(this.clock.now() - started) < LONGEST_DEFERRAL_MS);
  }
}
