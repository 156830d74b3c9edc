import { JobState } from '../../protocol/mod.js';
import type { SeedStatus } from './contract.js';
import type { OwnJob } from './own-job.js';
import type { UrlStatusLookup } from './url-status.js';

const SEEDS_IN_A_POLL = 200;

/** Tracks whether each seed of one of this node's jobs has been fetched. */
export class SeedTracker {
  private readonly known = new Map<string, SeedStatus>();

  constructor(
    private readonly record: OwnJob,
    private readonly statuses: UrlStatusLookup,
  ) {
    for (const status of record.unfetched ?? []) this.known.set(status.url, status);
  }

  list(): SeedStatus[] {
    const { shared, private: own, unfetched } = this.record;
    const state = unfetched ? 'fetched' : 'pending';
    return [...shared.seeds, ...own.seeds].map((url) => this.known.get(url) ?? { url, state });
  }

  clear(): void {
    this.known.clear();
  }

  /** Looks up some of the pending seeds, or every seed if `all` is set, as it is when the job has ended. */
  async lookUp(all: boolean): Promise<void> {
    const { record, known } = this;
    for (const part of [record.shared, record.private]) {
      const isOpen = (url: string): boolean => (known.get(url)?.state ?? 'pending') === 'pending';
      const urls = all ? part.seeds : part.seeds.filter(isOpen).slice(0, SEEDS_IN_A_POLL);
      for (const status of await this.statuses.ofSeeds(urls, part === record.private)) {
        // A failure stands while an ended job tries the seed again.
        if (record.state === JobState.finished && status.state === 'pending') continue;
        // Until the job has ended, a failure on record may be an earlier round's.
        if (all || status.state !== 'failed' || record.round === 1) known.set(status.url, status);
      }
    }
    if (all) record.unfetched = [...known.values()].filter(({ state, reason }) => state !== 'fetched' || reason);
  }
}
