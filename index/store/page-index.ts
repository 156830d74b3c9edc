import { setImmediate } from 'node:timers/promises';
import { type AnalysedPage, ANCHORS, BODY, FIELD_COUNT, type TermCounts, TITLE } from '../model/document.js';
import type { PageId, PartitionSet } from '../model/partition.js';
import { ANY_STEMMER, type Term, type WeightedQuery } from '../model/query.js';
import type { Hit } from '../model/scoring.js';
import type { BodyPositions, Evidence, Ranking, Statistics, VocabularyEntry, VocabularyQuery } from '../model/shard.js';
import type { IndexOptions, IndexStore, PageIndex, PostingVisitor } from './indexes.js';
import { ClauseMatcher } from './matcher.js';
import { NO_SLOT } from './page-table.js';
import { SegmentSet } from './segment-set.js';
import { OWN_PART } from './segment.js';
import { hasSlot, slotsOf } from './slot-set.js';
import { decodeSummary, decodeTextOffsets, encodeSummary } from './summary-record.js';
import { unionOfTerms } from './term-union.js';
import { type BoundQuery, topK } from './top-k.js';
import { vocabulary } from './vocabulary.js';
import { WordReader } from './word-reader.js';

/** A scan yields to the event loop after this much work, counted in postings. */
const SCAN_WORK_PER_TURN = 30_000;
const SCAN_TERM_WORK = 30;

/** Opens the positional index of a node's own pages, as of its last flush. */
export function openPageIndex(store: IndexStore, options: IndexOptions = {}): Promise<PageIndex> {
  return new SegmentedPageIndex(store, options).load();
}

class SegmentedPageIndex extends SegmentSet implements PageIndex {
  protected readonly positional = true;

  put(id: PageId, page: AnalysedPage): void {
    const { stemmer, day, lengths, summary, landmarks } = page;
    this.putPart({ id, part: OWN_PART, stemmer, day, lengths: [...lengths] }, page, encodeSummary(summary, landmarks));
  }

  putAnchors(id: PageId, anchors: TermCounts): void {
    this.putAnchorPart(id, anchors);
  }

  removePartitions(partitions: PartitionSet): void {
    for (const id of this.table.knownIds(partitions)) this.remove(id);
  }

  ids(partitions: PartitionSet): PageId[] {
    return Array.from(slotsOf(this.lists.liveIn(partitions)), (slot) => this.table.ids[slot]).sort((a, b) => a - b);
  }

  statistics(partitions: PartitionSet, terms: Term[]): Statistics {
    return this.lists.statistics(partitions, terms);
  }

  top(partitions: PartitionSet, query: WeightedQuery, k: number, after?: Hit): Ranking {
    return topK(this.table, this.lists.liveIn(partitions), this.bind(query), k, after);
  }

  probe(ids: PageId[], query: WeightedQuery): Hit[] {
    const { lists, matcher } = this.bind(query);
    return this.inSlotOrder(ids, (slot): Hit | undefined => {
      if (!matcher.matches(query.clause, slot)) return undefined;
      const score = lists.reduce((sum, list, word) => sum + query.words[word].multiplier * list.impactOf(slot), 0);
      return { id: this.table.ids[slot], score, day: query.order === 'date' ? this.table.days[slot] : 0 };
    }).filter((hit) => hit !== undefined);
  }

  evidence(ids: PageId[], words: Term[][]): (Evidence | undefined)[] {
    const { table, segments } = this;
    const readers = words.map((terms) => new WordReader(table, segments, terms));
    return this.inSlotOrder(ids, (slot) => {
      const own = readers.map((word) => word.own(slot));
      return {
        summary: decodeSummary(this.summaryRecord(slot)),
        counts: own.map(({ counts }, word) => counts.with(ANCHORS, readers[word].anchorCount(slot))),
        lengths: [...table.lengths.subarray(slot * FIELD_COUNT, (slot + 1) * FIELD_COUNT)],
        titlePositions: own.map(({ positions }) => positions[TITLE]),
        bodyPositions: own.map(({ positions }) => positions[BODY]),
      };
    });
  }

  places(ids: PageId[], words: Term[][]): (BodyPositions | undefined)[] {
    const readers = words.map((terms) => new WordReader(this.table, this.segments, terms));
    return this.inSlotOrder(ids, (slot) => ({
      positions: readers.map((word) => word.own(slot).positions[BODY]),
      landmarks: decodeTextOffsets(this.summaryRecord(slot)),
    }));
  }

  vocabulary(partitions: PartitionSet, lookup: VocabularyQuery, limit: number): VocabularyEntry[] {
    return vocabulary([...this.segments.values()], this.lists.liveIn(partitions), lookup, limit);
  }

  async scan(partitions: PartitionSet, averages: number[], visit: PostingVisitor): Promise<void> {
    let from = this.scanFrom('', partitions, averages, visit);
    while (from !== undefined) {
      await setImmediate();
      from = this.scanFrom(from, partitions, averages, visit);
    }
  }

  protected keeps(): boolean {
    return true;
  }

  /** One turn of a scan. Returns the term to go on from: no cursor is kept, as a merge may erase what it reads. */
  private scanFrom(
    from: string,
    partitions: PartitionSet,
    averages: number[],
    visit: PostingVisitor,
  ): string | undefined {
    const { ids, stemmers } = this.table;
    const scope = this.lists.liveIn(partitions);
    const segments = [...this.segments.values()];
    const cursors = segments.map((segment) => segment.sequentialReader().terms(from));
    let work = 0;
    for (const [term, holders] of unionOfTerms(cursors)) {
      if (work > SCAN_WORK_PER_TURN) return term;
      const sources = holders.map((i) => ({
        postings: cursors[i].postings(),
        slots: segments[i].slots,
        stemmers: ANY_STEMMER,
      }));
      const list = this.lists.uncached(sources, averages);
      list.forEach((slot, index) => {
        if (hasSlot(scope, slot)) visit(term, ids[slot], stemmers[slot], list.impacts[index]);
      });
      work += SCAN_TERM_WORK + list.size;
    }
    return undefined;
  }

  private summaryRecord(slot: number): Uint8Array {
    const { reader } = this.segments.get(this.table.segmentOf(slot, OWN_PART))!;
    return reader.summary(this.table.ordinalOf(slot, OWN_PART));
  }

  private bind(query: WeightedQuery): BoundQuery {
    const { table, segments } = this;
    const lists = query.words.map(({ terms }) => this.lists.ofWord(terms, query.averages));
    const matcher = new ClauseMatcher(
      table,
      lists,
      (word, field) => this.lists.ofWord(query.words[word].terms, query.averages, field),
      (word) => new WordReader(table, segments, query.words[word].terms),
    );
    return { query, lists, matcher };
  }

  /** Calls `read` for each live page in slot order, which is mostly disk order, and answers in the order of `ids`. */
  private inSlotOrder<Answer>(ids: PageId[], read: (slot: number) => Answer): (Answer | undefined)[] {
    const answers: (Answer | undefined)[] = ids.map(() => undefined);
    const asked = ids.map((id, index) => ({ slot: this.table.liveSlotOf(id), index })).sort((a, b) => a.slot - b.slot);
    for (const { slot, index } of asked) if (slot !== NO_SLOT) answers[index] = read(slot);
    return answers;
  }
}
