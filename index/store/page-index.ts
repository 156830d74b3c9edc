import { setImmediate } from 'node:timers/promises';
import { BODY, type TermCounts, TITLE } from '../model/document.js';
import type { PageId, PartitionSet } from '../model/partition.js';
import { ANY_STEMMER, type Term, type WeightedQuery } from '../model/query.js';
import type { Hit } from '../model/scoring.js';
import type {
  BodyPositions,
  Evidence,
  PageShard,
  PageSource,
  Ranking,
  Statistics,
  VocabularyEntry,
  VocabularyQuery,
} from '../model/shard.js';
import type { PackedPage } from './packed-page.js';
import { OWN_PART } from './postings/posting.js';
import { type TextKey, textOfKey } from './postings/text-key.js';
import {
  addOccurrences,
  fieldLengths,
  findPages,
  type FoundPage,
  probePages,
  readWords,
} from './search/page-requests.js';
import { visitPostings } from './search/term-postings.js';
import { openWords, TopKSearch } from './search/top-k.js';
import { vocabulary } from './search/vocabulary.js';
import { READ_WORK, runAtOnce, WorkMeter } from './search/work.js';
import { type IndexRequest, SearchedIndex } from './searched-index.js';
import type { IndexOptions, IndexStore } from './segments/index-store.js';
import { TermUnion } from './segments/term-cursor.js';
import { decodeLayout, decodeSummary } from './summary-record.js';

/** A visitor is called for each live page that has `term`, with the term's impact there. */
type ScanVisitor = (term: string, id: PageId, stemmer: number, impact: number, isRestOnly: boolean) => void;

/** Opens the positional index of a node's own pages, as of its last flush. */
export function openPageIndex(store: IndexStore, options: IndexOptions = {}): Promise<PageIndex> {
  return new PageIndex(store, true, options).load();
}

/** A request that needs too much work throws an error with the code `QUERY_TOO_COSTLY`. */
export class PageIndex extends SearchedIndex implements PageSource {
  /** This gives the same answers as the methods below, and lets other work run while it is at a long request. */
  readonly shard: PageShard & {
    bodyPositions(ids: PageId[], words: Term[][]): Promise<(BodyPositions | undefined)[]>;
  } = {
    statistics: (...question) => this.inSlices(this.statisticsRequest(...question)),
    top: (...question) => this.inSlices(this.topRequest(...question)),
    probe: (ids, query) => this.inSlices((snapshot, meter) => probePages(snapshot, ids, query, meter)),
    evidence: (...question) => this.inSlices(evidenceRequest(...question)),
    bodyPositions: (...question) => this.inSlices(positionsRequest(...question)),
    vocabulary: (...question) => this.inSlices(vocabularyRequest(...question)),
  };

  /** Adds or replaces a page's own fields. Its anchors stay. */
  put(id: PageId, page: PackedPage): void {
    this.putPart(id, OWN_PART, page);
  }

  /** Replaces a page's anchor field. Anchors may come before their page, and count only while it is there. */
  putAnchors(id: PageId, anchors: TermCounts): void {
    this.putAnchorPart(id, anchors);
  }

  removePartitions(partitions: PartitionSet): void {
    for (const id of this.table.knownIds(partitions)) this.remove(id);
  }

  ids(partitions: PartitionSet): PageId[] {
    return this.table.liveIds(partitions).sort((a, b) => a - b);
  }

  statistics(partitions: PartitionSet, terms: Term[]): Statistics {
    return this.atOnce(this.statisticsRequest(partitions, terms));
  }

  top(partitions: PartitionSet, query: WeightedQuery, k: number, after?: Hit): Ranking {
    return this.atOnce(this.topRequest(partitions, query, k, after));
  }

  probe(ids: PageId[], query: WeightedQuery): Hit[] {
    return this.atOnce((snapshot, meter) => probePages(snapshot, ids, query, meter));
  }

  evidence(ids: PageId[], words: Term[][]): (Evidence | undefined)[] {
    return this.atOnce(evidenceRequest(ids, words));
  }

  vocabulary(partitions: PartitionSet, lookup: VocabularyQuery, limit: number): VocabularyEntry[] {
    return this.atOnce(vocabularyRequest(partitions, lookup, limit));
  }

  /** Visits every posting of these partitions, one term after another, and yields to other work as it goes. */
  async scan(partitions: PartitionSet, averages: number[], visit: ScanVisitor): Promise<void> {
    // The cursors are opened anew after each pause, because a merge may have erased what they were reading.
    const scanFrom = (from: TextKey): TextKey | undefined => {
      const { snapshot, anchorLists } = this;
      const source = { snapshot, anchorLists, scopes: snapshot.scopes(partitions) };
      const cursors = [...snapshot.pages, ...snapshot.anchors].map(({ segment }) => segment.reader.terms(from));
      const union = new TermUnion(cursors);
      for (const slice = new WorkMeter(Infinity); union.next();) {
        if (slice.isSliceOver) return union.key;
        const [text, meter] = [textOfKey(union.key), new WorkMeter(Infinity)];
        const steps = visitPostings(
          source,
          { text, stemmers: ANY_STEMMER },
          averages,
          meter,
          ({ columns }, ordinal, ...posting) =>
            visit(text, columns.ids[ordinal], columns.stemmers[ordinal], ...posting),
        );
        runAtOnce(steps);
        slice.done += meter.done;
      }
      return undefined;
    };
    for (let next = scanFrom(''); next !== undefined; next = scanFrom(next)) await (this.giveWay?.() ?? setImmediate());
  }

  private topRequest(partitions: PartitionSet, query: WeightedQuery, k: number, after?: Hit): IndexRequest<Ranking> {
    const { anchorLists } = this;
    return function* (snapshot, meter) {
      const scopes = snapshot.scopes(partitions);
      const words = yield* openWords(snapshot, anchorLists, query, meter);
      return yield* new TopKSearch(snapshot, words, query, k, after, meter).run(scopes);
    };
  }
}

function summaryRecord({ view, ordinal }: FoundPage, meter: WorkMeter): Uint8Array {
  meter.done += READ_WORK;
  return view.segment.reader.summary(ordinal);
}

function evidenceRequest(ids: PageId[], words: Term[][]): IndexRequest<(Evidence | undefined)[]> {
  return function* (snapshot, meter) {
    const pages = findPages(snapshot, ids);
    const answers: (Evidence | undefined)[] = ids.map(() => undefined);
    for (const page of pages) {
      const [summary, lengths] = [decodeSummary(summaryRecord(page, meter)), fieldLengths(snapshot, page)];
      answers[page.index] = { summary, counts: [], lengths, titlePositions: [], bodyPositions: [] };
      if (meter.isSliceOver) yield;
    }
    yield* readWords(snapshot, pages, words, meter, (word, index) => addOccurrences(answers[index]!, word));
    return answers;
  };
}

function positionsRequest(ids: PageId[], words: Term[][]): IndexRequest<(BodyPositions | undefined)[]> {
  return function* (snapshot, meter) {
    const pages = findPages(snapshot, ids);
    const answers: (BodyPositions | undefined)[] = ids.map(() => undefined);
    for (const page of pages) {
      answers[page.index] = { positions: [], titlePositions: [], ...decodeLayout(summaryRecord(page, meter)) };
    }
    yield* readWords(snapshot, pages, words, meter, (word, index) => {
      answers[index]!.titlePositions.push(word.positions(TITLE));
      answers[index]!.positions.push(word.positions(BODY));
    });
    return answers;
  };
}

function vocabularyRequest(
  partitions: PartitionSet,
  lookup: VocabularyQuery,
  limit: number,
): IndexRequest<VocabularyEntry[]> {
  return (snapshot, meter) => vocabulary(snapshot.scopes(partitions), lookup, limit, meter);
}
