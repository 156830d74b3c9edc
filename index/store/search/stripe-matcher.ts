import { addBit, type BitSet, emptyBitSet, lowestBit } from '../../encoding/bit-set.js';
import type { Clause, SearchField } from '../../model/mod.js';
import { NOT_FOUND } from '../postings/columns.js';
import { PAST_ALL_WINDOWS } from '../postings/window-list.js';
import { type ClauseOf, FIELD_NUMBERS, isDated } from './page-matcher.js';
import type { SegmentView } from './snapshot.js';
import { STRIPE, type WordCursor } from './word-cursor.js';
import type { WorkMeter } from './work.js';

const CLAUSE_WORK = 16;
const ID_WORK = 5;
/** This has two sets for each level of clauses. They hold nothing between two calls of `narrow`. */
const scratch: BitSet[] = [];

function scratchAt(index: number): BitSet {
  return (scratch[index] ??= new Int32Array(STRIPE));
}

/** Decides which pages of a segment's stripes match a clause, with operations on bit sets. It reads no positions. */
export class StripeMatcher {
  private readonly listed = new Map<Clause, BitSet>();
  private stripe = 0;

  constructor(
    private readonly view: SegmentView,
    private readonly words: WordCursor[],
    private readonly meter: WorkMeter,
  ) {}

  /** Returns a window from `from` on, before which no page matches. */
  nextWindow(clause: Clause, from: number): number {
    this.meter.done += 4;
    switch (clause.kind) {
      case 'word':
        return this.words[clause.word].nextWindow(from);
      case 'phrase':
        return clause.words.reduce((next, word) => Math.max(next, this.words[word].nextWindow(from)), from);
      case 'and':
        return clause.clauses.reduce((next, part) => Math.max(next, this.nextWindow(part, from)), from);
      case 'or': {
        let next = PAST_ALL_WINDOWS;
        for (let i = 0; i < clause.clauses.length && next >= from + STRIPE; i++)
          next = Math.min(next, this.nextWindow(clause.clauses[i], from));
        return next >= from + STRIPE ? next : from;
      }
      case 'among': {
        const listed = this.among(clause);
        while (from < listed.length && listed[from] === 0) from++;
        return from;
      }
      case 'not':
      case 'dated':
        return from;
    }
  }

  /**
   * Keeps those of a stripe's `pages` that may match if `upper` is set, or else those that match whatever their
   * positions are. Returns whether any is left.
   */
  match(clause: Clause, stripe: number, pages: BitSet, upper: boolean): boolean {
    this.stripe = stripe;
    return this.narrow(clause, pages, upper, 0);
  }

  private narrow(clause: Clause, pages: BitSet, upper: boolean, depth: number): boolean {
    this.meter.done += CLAUSE_WORK;
    switch (clause.kind) {
      case 'word':
        return this.narrowToWord(clause.word, clause.field, pages, depth);
      case 'phrase':
        if (upper) return clause.words.every((word) => this.narrowToWord(word, clause.field, pages, depth));
        return clear(pages);
      case 'and':
        return clause.clauses.every((part) => this.narrow(part, pages, upper, depth));
      case 'or':
        return intersect(pages, this.unionOf(clause.clauses, pages, upper, depth), 0, 0);
      case 'not': {
        const excluded = copy(pages, scratchAt(depth));
        this.narrow(clause.clause, excluded, !upper, depth + 1);
        return intersect(pages, excluded, 0, -1);
      }
      case 'dated':
        return this.narrowToDays(clause, pages);
      case 'among':
        return intersect(pages, this.among(clause), this.stripe, 0);
    }
  }

  private narrowToWord(word: number, field: SearchField | undefined, pages: BitSet, depth: number): boolean {
    const cursor = this.words[word];
    this.meter.done += CLAUSE_WORK;
    if (!cursor.load(this.stripe)) return clear(pages);
    if (field !== undefined) cursor.inField(FIELD_NUMBERS[field], scratchAt(depth));
    return intersect(pages, field === undefined ? cursor.any : scratchAt(depth), 0, 0);
  }

  private unionOf(clauses: Clause[], pages: BitSet, upper: boolean, depth: number): BitSet {
    const union = scratchAt(depth);
    clear(union);
    for (const part of clauses) {
      let found = scratchAt(depth + 1);
      if (part.kind === 'word' && part.field === undefined) {
        if (!this.words[part.word].load(this.stripe)) continue;
        found = this.words[part.word].any;
      } else if (!this.narrow(part, copy(pages, found), upper, depth + 2)) continue;
      for (let window = 0; window < STRIPE; window++) union[window] |= found[window];
      this.meter.done += CLAUSE_WORK;
    }
    return union;
  }

  private narrowToDays(clause: ClauseOf<'dated'>, pages: BitSet): boolean {
    const { days } = this.view.columns;
    let left = 0;
    for (let window = 0; window < STRIPE; window++) {
      for (let bits = pages[window]; bits !== 0; bits &= bits - 1, this.meter.done++) {
        if (!isDated(clause, days[32 * (this.stripe + window) + lowestBit(bits)])) pages[window] ^= bits & -bits;
      }
      left |= pages[window];
    }
    return left !== 0;
  }

  private among(clause: ClauseOf<'among'>): BitSet {
    let listed = this.listed.get(clause);
    if (listed === undefined) {
      const { columns, live, size } = this.view;
      this.listed.set(clause, (listed = emptyBitSet(size + 32 * STRIPE)));
      for (const id of clause.ids) {
        const ordinal = columns.find(id, live);
        if (ordinal !== NOT_FOUND) addBit(listed, ordinal);
      }
      this.meter.done += ID_WORK * clause.ids.length + listed.length;
      this.meter.hold(listed.byteLength);
    }
    return listed;
  }
}

function clear(pages: BitSet): false {
  for (let window = 0; window < STRIPE; window++) pages[window] = 0;
  return false;
}

export function copy(pages: BitSet, into: BitSet): BitSet {
  for (let window = 0; window < STRIPE; window++) into[window] = pages[window];
  return into;
}

/** Keeps the pages that are in `other` from its window `first` on, or with `flip` at -1 those that are not. */
export function intersect(pages: BitSet, other: BitSet, first: number, flip: 0 | -1): boolean {
  let left = 0;
  for (let window = 0; window < STRIPE; window++) left |= pages[window] &= other[first + window] ^ flip;
  return left !== 0;
}
