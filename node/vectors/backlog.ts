import type { PageId, PartitionSet } from '../../index/mod.js';
import { Part } from '../../protocol/mod.js';
import type { VectorStore } from '../pages/vector-store.js';

/** With more stretches than this, a partition's are joined, and what lies between them is looked at again. */
const MAX_STRETCHES = 32;
/** One call looks at about this many positions of the logs, so that it never holds up a search for long. */
const POSITIONS_PER_CALL = 2000;

interface LogWalk {
  /** These stretches of the log, which include both ends, are still to be read. The latest comes last. */
  stretches: { first: number; last: number }[];
  head: number;
  /** The page at the end of the latest stretch, if it is known to lack vectors. */
  waiting?: { id: PageId; time: number };
  /** It is true if the walk covers the whole log, and has handed out no page. */
  isFruitless: boolean;
  /** This many pages still lacked vectors when the whole log had been read, because they cannot be read. */
  unreadable?: number;
}

/**
 * Finds the pages that lack vectors, newest first. It reads each partition's log backwards, and takes from the partition
 * whose next page was fetched last. It stores nothing, since the vectors themselves say what has been done.
 */
export class EmbeddingBacklog {
  private readonly walks = new Map<number, LogWalk>();

  constructor(private readonly vectors: VectorStore) {}

  isDue(partition: number): boolean {
    const walk = this.walks.get(partition);
    const passedOver = walk?.head === this.vectors.pages.summary(partition).head ? (walk.unreadable ?? 0) : 0;
    return this.vectors.lacking(partition) > passedOver;
  }

  /** Returns the next page, or undefined if there is none or the call must be repeated to find it. */
  next(partitions: PartitionSet): PageId | undefined {
    let newest: LogWalk | undefined;
    const budget = { positions: POSITIONS_PER_CALL };
    for (const partition of partitions) {
      if (!this.isDue(partition)) continue;
      const walk = this.advance(partition, budget);
      if (budget.positions <= 0) return undefined;
      if (walk.waiting !== undefined && walk.waiting.time > (newest?.waiting?.time ?? -1)) newest = walk;
    }
    if (newest?.waiting === undefined) return undefined;
    const { id } = newest.waiting;
    newest.waiting = undefined;
    newest.isFruitless = false;
    newest.stretches[newest.stretches.length - 1].last--;
    return id;
  }

  private advance(partition: number, budget: { positions: number }): LogWalk {
    const { pages } = this.vectors;
    const walk = this.upToDate(partition);
    const { stretches } = walk;
    while (walk.waiting === undefined && stretches.length > 0 && budget.positions-- > 0) {
      const stretch = stretches[stretches.length - 1];
      if (stretch.last < stretch.first) stretches.pop();
      else {
        const change = pages.changeAt(partition, stretch.last);
        const lacks = change?.part === Part.record && change.live && this.vectors.get(change.id) === undefined;
        const record = lacks ? pages.readableRecord(change.id) : undefined;
        if (record === undefined) stretch.last--;
        else walk.waiting = { id: record.id, time: record.header.time };
      }
    }
    if (stretches.length === 0 && walk.isFruitless) walk.unreadable = this.vectors.lacking(partition);
    return walk;
  }

  private upToDate(partition: number): LogWalk {
    const { head } = this.vectors.pages.summary(partition);
    let walk = this.walks.get(partition);
    // A partition that is due although its log has been read has lost vectors, or some of its pages failed.
    if (walk === undefined || (walk.head === head && walk.stretches.length === 0)) {
      this.walks.set(partition, (walk = { stretches: [], head: 0, isFruitless: true }));
    }
    if (walk.head === head) return walk;
    const { stretches } = walk;
    walk.isFruitless = walk.head === 0;
    const joins = stretches.length >= MAX_STRETCHES || stretches.at(-1)?.last === walk.head;
    stretches.push({ first: joins ? stretches.pop()!.first : walk.head + 1, last: head });
    return Object.assign(walk, { head, waiting: undefined, unreadable: undefined });
  }
}
