import { BitWriter } from '../../encoding/bits.js';
import { ByteReader } from '../../encoding/bytes.js';
import { eliasFanoBits, writeEliasFano } from '../../encoding/elias-fano.js';
import { codeAtLeast, CODED_LENGTHS } from '../../encoding/length-code.js';
import { type AnalysedPage, FIELD_COUNT, type TermCounts } from '../../model/mod.js';
import { AS_TERM, AS_WORD, POSITIONED_FIELDS, Posting, writeCounts } from './posting.js';
import { keyOfText } from './text-key.js';

/** Positions and unstemmed words are present only in a page index, for a page's own fields. */
export type EntryContent = TermCounts &
  Partial<Pick<AnalysedPage, 'stemmer' | 'day' | 'positions' | 'words' | 'wordTerms'>>;

/** An entry is one version of one part of a page. */
export interface EntryHead {
  stemmer: number;
  day: number;
  lengths: number[];
  /** For each of `POSITIONED_FIELDS`, this has the length code of a number that all its positions are below. */
  spans: number[];
}

const NO_BYTES = new Uint8Array(0);
const NO_COUNTS = new Uint32Array(FIELD_COUNT);
const ALL_FIELDS = (1 << FIELD_COUNT) - 1;
/** These are reused from one entry to the next. */
const out = new BitWriter();
const posting = new Posting();

/**
 * Packs an entry into one buffer: its head, its summary, and then each text with its counts and its positions. The
 * positions have their final code, so flushes and merges only copy their bits.
 */
export function packEntry(content: EntryContent, summary: Uint8Array = NO_BYTES): Uint8Array<ArrayBuffer> {
  const { terms, counts, lengths, positions, words = [], wordTerms = [] } = content;
  const spans = positions === undefined ? POSITIONED_FIELDS.map(() => 0) : spansOf(counts, positions);
  const limits = spans.map((code) => CODED_LENGTHS[code]);
  out.length = 0;
  for (const number of [content.stemmer ?? 0, content.day ?? 0, ...lengths, ...spans]) out.varint(number);
  out.prefixed(summary);

  const roles = Array<number>(terms.length).fill(AS_TERM);
  for (let word = 0; word < words.length; word++) {
    if (words[word] === terms[wordTerms[word]]) roles[wordTerms[word]] |= AS_WORD;
    else {
      writeText(words[word], AS_WORD, NO_COUNTS, 0);
      out.byte(0);
    }
  }
  for (let term = 0, at = 0; term < terms.length; term++) {
    writeText(terms[term], roles[term], counts, term * FIELD_COUNT);
    if (positions === undefined) out.byte(0);
    else at = writePositions(positions, at, counts, term * FIELD_COUNT, limits);
  }
  return out.copy();
}

function writeText(text: string, roles: number, counts: Uint32Array, row: number): void {
  const key = keyOfText(text);
  out.varint(key.length);
  out.latin1(key);
  writeCounts(out, roles, counts, row, ALL_FIELDS);
}

/** Writes the number of bits, and the positions of one term from `at` on. Returns where the next term's start. */
function writePositions(positions: Uint32Array, at: number, counts: Uint32Array, row: number, spans: number[]): number {
  let bits = 0;
  for (let i = 0; i < spans.length; i++) {
    const count = counts[row + POSITIONED_FIELDS[i]];
    if (count > 0) bits += eliasFanoBits(count, spans[i]);
  }
  out.varint(bits);
  for (let i = 0; i < spans.length; i++) {
    const count = counts[row + POSITIONED_FIELDS[i]];
    if (count > 0) writeEliasFano(out, positions, at, count, spans[i]);
    at += count;
  }
  out.align();
  return at;
}

function spansOf(counts: Uint32Array, positions: Uint32Array): number[] {
  const spans = POSITIONED_FIELDS.map(() => 0);
  for (let row = 0, at = 0; row < counts.length; row += FIELD_COUNT) {
    for (let i = 0; i < spans.length; i++) {
      const count = counts[row + POSITIONED_FIELDS[i]];
      at += count;
      if (count > 0 && positions[at - 1] >= spans[i]) spans[i] = positions[at - 1] + 1;
    }
  }
  return spans.map(codeAtLeast);
}

/** Reads what `packEntry` wrote: the head, then the summary with `prefixed`, and then each key and its posting. */
export class PackedEntryReader extends ByteReader {
  /** All readers share this, so it is valid only until any of them reads the next. */
  readonly posting: Posting = posting;
  /** These give the byte at which the last posting's positions start, and their size. */
  positionsAt = 0;
  positionBits = 0;

  head(): EntryHead {
    return {
      stemmer: this.varint(),
      day: this.varint(),
      lengths: Array.from(NO_COUNTS, () => this.varint()),
      spans: POSITIONED_FIELDS.map(() => this.varint()),
    };
  }

  nextPosting(): Posting {
    this.posting.readCounts(this);
    this.positionBits = this.varint();
    this.positionsAt = this.at;
    this.at += (this.positionBits + 7) >> 3;
    return this.posting;
  }
}
