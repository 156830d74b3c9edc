import { setImmediate } from 'node:timers/promises';
import { type AnalysedPage, ANCHORS, BODY, FIELD_COUNT, type TermCounts, TITLE } from '../model/document.js';
import type { PageId, PartitionSet } from '../model/partition.js';
import type { Term, WeightedQuery } from '../model/query.js';
import type { Hit } from '../model/scoring.js';
import type {
  BodyPositions,
  Evidence,
  PageSource,
  Ranking,
  Statistics,
  VocabularyEntry,
  VocabularyQuery,
} from '../model/shard.js';
import type { IndexOptions, IndexStore } from './index-store.js';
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

/** A visitor is called for each live page that has `term`, with the term's impact there. */
type PostingVisitor = (term: string, id: PageId, stemmer: number, impact: number, isRestOnly: boolean) => void;

/** Opens the positional index of a node's own pages, as of its last flush. */
export function openPageIndex(store: IndexStore, options: IndexOptions = {}): Promise<PageIndex> {
  return new PageIndex(store, options).load();
}

export class PageIndex extends SegmentSet implements PageSource {
  protected readonly positional = true;

  /** Adds or replaces a page's own fields. Its anchors stay. */
  put(id: PageId, page: AnalysedPage): void {
    const { stemmer, day, lengths } = page;
    this.putPart({ id, part: OWN_PART, stemmer, day, lengths: [...lengths] }, page, encodeSummary(page));
  }

  /** Replaces a page's anchor field. Anchors may come before their page, and count only while it is there. */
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

  bodyPositions(ids: PageId[], words: Term[][]): (BodyPositions | undefined)[] {
    const readers = words.map((terms) => new WordReader(this.table, this.segments, terms));
    return this.inSlotOrder(ids, (slot) => ({
      positions: readers.map((word) => word.own(slot).positions[BODY]),
      textOffsets: decodeTextOffsets(this.summaryRecord(slot)),
    }));
  }

  vocabulary(partitions: PartitionSet, lookup: VocabularyQuery, limit: number): VocabularyEntry[] {
    return vocabulary([...this.segments.values()], this.lists.liveIn(partitions), lookup, limit);
  }

  /** Visits every posting of these partitions, one term after another, and yields to other work as it goes. */
  async scan(partitions: PartitionSet, averages: number[], visit: PostingVisitor): Promise<void> {
    const { table } = this;
    // The cursors are opened anew after each pause, because a merge may have erased what they were reading.
    const scanFrom = (from: string): string | undefined => {
      const scope = this.lists.liveIn(partitions);
      const segments = [...this.segments.values()];
      const cursors = segments.map((segment) => segment.sequentialReader().terms(from));
      let work = 0;
      for (const [term, holders] of unionOfTerms(cursors)) {
        if (work > SCAN_WORK_PER_TURN) return term;
        const sources = holders.map((i) => ({ postings: cursors[i].postings(), slots: segments[i].slots }));
        const list = this.lists.uncached(sources, averages);
        list.forEach((slot, index, isRestOnly) => {
          if (hasSlot(scope, slot)) visit(term, table.ids[slot], table.stemmers[slot], list.impacts[index], isRestOnly);
        });
        work += SCAN_TERM_WORK + list.size;
      }
      return undefined;
    };
    for (let next = scanFrom(''); next !== undefined; next = scanFrom(next)) await setImmediate();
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
