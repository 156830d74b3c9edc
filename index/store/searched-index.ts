import { setImmediate } from 'node:timers/promises';
import type { PartitionSet, Statistics, Term } from '../model/mod.js';
import { AnchorLists } from './search/anchor-lists.js';
import { Snapshot } from './search/snapshot.js';
import { countTerms } from './search/statistics.js';
import { runAtOnce, type Steps, WORK_PER_SLICE, WorkMeter } from './search/work.js';
import type { IndexOptions, IndexStore } from './segments/index-store.js';
import { SegmentSet } from './segments/segment-set.js';

/** A request reads one snapshot, and counts its work. */
export type IndexRequest<Answer> = (snapshot: Snapshot, meter: WorkMeter) => Steps<Answer>;

/** Adds what both kinds of index need to answer requests. */
export abstract class SearchedIndex extends SegmentSet {
  protected readonly anchorLists: AnchorLists = new AnchorLists(this.storage.cache);
  private readonly maxWork: number | undefined;
  private readonly noteSearch: IndexOptions['noteSearch'];
  private unpausedWork = 0;
  private latest: Snapshot | undefined;

  constructor(store: IndexStore, positional: boolean, options: IndexOptions) {
    super(store, positional, options);
    this.maxWork = options.maxWork;
    this.noteSearch = options.noteSearch;
  }

  protected get snapshot(): Snapshot {
    if (this.latest?.version !== this.table.version) this.latest = new Snapshot(this.table);
    return this.latest;
  }

  protected atOnce<Answer>(request: IndexRequest<Answer>): Answer {
    return runAtOnce(request(this.snapshot, new WorkMeter(this.maxWork)));
  }

  /** Lets other work run in between. The answer is that of the index as it is now, whatever changes meanwhile. */
  protected async inSlices<Answer>(request: IndexRequest<Answer>): Promise<Answer> {
    const { snapshot } = this;
    const meter = new WorkMeter(this.maxWork);
    const steps = request(snapshot, meter);
    let step = steps.next();
    if (step.done) {
      // Many short requests in a row must pause too, since promises alone never let the event loop turn.
      this.unpausedWork += meter.done;
      if (this.unpausedWork >= WORK_PER_SLICE) await this.pause();
      return step.value;
    }
    const unpin = snapshot.pin();
    try {
      for (; !step.done; step = steps.next()) {
        await this.pause();
        this.requireOpen();
      }
      return step.value;
    } finally {
      unpin();
    }
  }

  protected statisticsRequest(partitions: PartitionSet, terms: Term[]): IndexRequest<Statistics> {
    const { anchorLists } = this;
    const totals = this.table.totals.of(partitions);
    return function* (snapshot, meter) {
      const scopes = terms.length === 0 ? [] : snapshot.scopes(partitions);
      return { totals, ...(yield* countTerms(snapshot, scopes, anchorLists, terms, meter)) };
    };
  }

  private pause(): Promise<void> {
    this.unpausedWork = 0;
    this.noteSearch?.();
    return setImmediate();
  }
}
