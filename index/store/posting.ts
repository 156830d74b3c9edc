import type { ByteReader, ByteWriter } from '../encoding/bytes.js';
import { ANCHORS, BODY, FIELD_COUNT, REST, TITLE, URL_PATH } from '../model/mod.js';

/** These masks have a bit for each field. */
export const ANCHOR_FIELDS: number = 1 << ANCHORS;
export const OWN_FIELDS: number = (1 << FIELD_COUNT) - 1 - ANCHOR_FIELDS;
/** These fields have positions, which a posting stores in this order. */
export const POSITIONED_FIELDS: readonly number[] = [TITLE, URL_PATH, BODY, REST];

/** Stems and unstemmed words share one dictionary. A posting's roles say if its text is a stem, a word or both. */
export const AS_TERM = 1;
export const AS_WORD = 2;
const BEYOND_BODY = 4;
const OTHER_FIELDS = (OWN_FIELDS | ANCHOR_FIELDS) & ~(1 << BODY);
const BODY_UNIT = 8;

/** Writes the roles, and those counts from `counts[at]` on whose bit is in `fields`. Most postings take one byte. */
export function writeCounts(out: ByteWriter, roles: number, counts: Uint32Array, at: number, fields: number): void {
  let others = 0;
  for (let field = 0; field < FIELD_COUNT; field++) if (counts[at + field] > 0) others |= 1 << field;
  others &= fields & OTHER_FIELDS;
  const body = fields & (1 << BODY) ? counts[at + BODY] : 0;
  out.varint(body * BODY_UNIT + (others === 0 ? roles : roles | BEYOND_BODY));
  if (others === 0) return;
  out.varint(others);
  for (let field = 0; field < FIELD_COUNT; field++) if (others & (1 << field)) out.varint(counts[at + field]);
}

/** A posting gives the roles and the field counts that one dictionary text has in one entry. */
export class Posting {
  roles = 0;
  /** This mask has a bit for each field whose count is not 0. */
  fields = 0;
  readonly counts: number[] = [0, 0, 0, 0, 0, 0];

  get positionCount(): number {
    return this.counts[TITLE] + this.counts[URL_PATH] + this.counts[BODY] + this.counts[REST];
  }

  /** Reads what `writeCounts` wrote. */
  readCounts(reader: ByteReader): void {
    const { counts } = this;
    const head = reader.varint();
    const others = head & BEYOND_BODY ? reader.varint() : 0;
    if (others !== (others & OTHER_FIELDS)) throw new RangeError('a term stands in a field that is not its own');
    if (((others | this.fields) & OTHER_FIELDS) !== 0) {
      for (let field = 0; field < FIELD_COUNT; field++) counts[field] = others & (1 << field) ? reader.varint() : 0;
    }
    counts[BODY] = Math.floor(head / BODY_UNIT);
    this.roles = head & (AS_TERM | AS_WORD);
    this.fields = head >= BODY_UNIT ? others | (1 << BODY) : others;
  }
}

/** Iterates over one text's postings in one segment, by rising ordinal. It starts before the first. */
export abstract class PostingCursor extends Posting {
  ordinal = -1;

  abstract next(): boolean;

  /** Moves to the first posting at or after `ordinal`, and returns whether it has exactly that ordinal. */
  abstract advance(ordinal: number): boolean;

  /**
   * Fills the first `positionCount` of `gaps`, which restart in each field. Call it at most once for a posting. To skip
   * a posting's positions and still read those of a later one, move on with `advance` and not with `next`.
   */
  abstract readPositionGaps(gaps: number[]): void;
}
