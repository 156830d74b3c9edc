import { type CollectionTotals, FIELD_COUNT, homeOf, MAX_STEMMERS, type PartitionSet } from '../../model/mod.js';
import type { EntryColumns } from '../postings/columns.js';
import { OWN_PART } from '../postings/posting.js';

/** Each partition has a row of sums, in which these are the offsets. */
const PAGES = 0;
const LENGTHS = 1;
const FILLED = LENGTHS + FIELD_COUNT;
const STEMMERS = FILLED + FIELD_COUNT;
const ROW = STEMMERS + MAX_STEMMERS;

/** Keeps the totals of each partition's live pages up to date, so that no search has to count them. */
export class PartitionTotals {
  private readonly rows: (Float64Array | undefined)[] = [];
  private readonly all = new Float64Array(ROW);

  /** Adds one part of a live page to the sums, or takes it out. */
  count(columns: EntryColumns, ordinal: number, sign: 1 | -1): void {
    const row = (this.rows[homeOf(columns.ids[ordinal])] ??= new Float64Array(ROW));
    const add = (at: number, amount: number): void => {
      row[at] += amount;
      this.all[at] += amount;
    };
    if (columns.part === OWN_PART) {
      add(PAGES, sign);
      add(STEMMERS + columns.stemmers[ordinal], sign);
    }
    for (let field = 0; field < FIELD_COUNT; field++) {
      const lengths = columns.lengths[field];
      if (lengths.length === 0 || lengths[ordinal] === 0) continue;
      add(LENGTHS + field, sign * lengths[ordinal]);
      add(FILLED + field, sign);
    }
  }

  /** Tells whether every live page lies in one of these partitions. */
  areAllIn(partitions: PartitionSet): boolean {
    return this.rows.every((row, partition) => row![PAGES] === 0 || partitions.has(partition));
  }

  of(partitions: PartitionSet): CollectionTotals {
    let sum = this.all;
    if (!this.areAllIn(partitions)) {
      sum = new Float64Array(ROW);
      for (const partition of partitions) {
        const row = this.rows[partition];
        if (row !== undefined) for (let i = 0; i < ROW; i++) sum[i] += row[i];
      }
    }
    return {
      pages: sum[PAGES],
      lengths: [...sum.subarray(LENGTHS, FILLED)],
      filled: [...sum.subarray(FILLED, STEMMERS)],
      stemmers: sum.subarray(STEMMERS).reduce((bits, pages, stemmer) => (pages > 0 ? bits + 2 ** stemmer : bits), 0),
    };
  }
}
