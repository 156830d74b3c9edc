import { ANCHORS, FIELD_COUNT, hashString, type Term } from '../model/mod.js';
import type { PageTable } from './page-table.js';
import { POSITIONED_FIELDS, type PostingCursor } from './posting.js';
import { ANCHOR_PART, type IndexedPart, OWN_PART, type Segment } from './segment.js';

/** Holds a word's count and positions in each field of a page. A field that stores no positions has an empty list. */
export type WordOccurrences = { counts: number[]; positions: number[][] };

interface OpenCursor {
  postings: PostingCursor | undefined;
  /** This is the last ordinal that was sought. Cursors only move forward, so an earlier one needs a new cursor. */
  asked: number;
}

/** Gives random access to one word's postings, quickest by rising slot. It is valid until the index changes. */
export class WordReader {
  /** For each term, this has its cursor in each segment that was read so far. */
  private readonly cursors: Map<number, OpenCursor>[];
  private lastSlot = -1;
  private last: WordOccurrences = { counts: [], positions: [] };

  constructor(
    private readonly table: PageTable,
    private readonly segments: ReadonlyMap<number, Segment>,
    private readonly terms: Term[],
  ) {
    this.cursors = terms.map(() => new Map<number, OpenCursor>());
  }

  /** Reads the word's occurrences in the page's own fields, which are all but the anchors. */
  own(slot: number): WordOccurrences {
    if (slot === this.lastSlot) return this.last;
    const postings = this.seek(slot, OWN_PART);
    const counts = postings === undefined ? Array<number>(FIELD_COUNT).fill(0) : [...postings.counts];
    const positions = counts.map((): number[] => []);
    if (postings !== undefined && postings.positionCount > 0) {
      const gaps: number[] = [];
      postings.readPositionGaps(gaps);
      let at = 0;
      for (const field of POSITIONED_FIELDS) {
        for (let i = 0, position = 0; i < counts[field]; i++) positions[field].push((position += gaps[at++]));
      }
    }
    this.lastSlot = slot;
    return (this.last = { counts, positions });
  }

  anchorCount(slot: number): number {
    return this.seek(slot, ANCHOR_PART)?.counts[ANCHORS] ?? 0;
  }

  private seek(slot: number, part: IndexedPart): PostingCursor | undefined {
    const stemmer = this.table.stemmers[slot];
    const term = this.terms.findIndex(({ stemmers }) => (stemmers >>> stemmer) & 1);
    const segment = this.segments.get(this.table.segmentOf(slot, part));
    if (term === -1 || segment === undefined) return undefined;
    const ordinal = this.table.ordinalOf(slot, part);
    const key = 2 * segment.number + part;
    let cursor = this.cursors[term].get(key);
    if (cursor === undefined || cursor.asked >= ordinal) {
      const { text } = this.terms[term];
      cursor = { postings: segment.reader.find(text, hashString(text)), asked: ordinal };
      this.cursors[term].set(key, cursor);
    }
    cursor.asked = ordinal;
    return cursor.postings?.advance(ordinal) ? cursor.postings : undefined;
  }
}
