import type { ByteReader, ByteWriter } from '../../encoding/bytes.js';
import { ANCHORS, BODY, FIELD_COUNT, REST, TITLE, URL_PATH } from '../../model/mod.js';

/** A page is indexed in two parts, which are replaced independently and joined when a term is read. */
export const OWN_PART = 0;
export const ANCHOR_PART = 1;
export type IndexedPart = typeof OWN_PART | typeof ANCHOR_PART;

/** These masks have a bit for each field. */
export const ANCHOR_FIELDS: number = 1 << ANCHORS;
export const OWN_FIELDS: number = (1 << FIELD_COUNT) - 1 - ANCHOR_FIELDS;
export const FIELDS_OF_PART: Record<IndexedPart, number> = [OWN_FIELDS, ANCHOR_FIELDS];
/** These fields have positions, which a posting stores in this order. */
export const POSITIONED_FIELDS: readonly number[] = [TITLE, URL_PATH, BODY, REST];

/** Stems and unstemmed words share one dictionary. A posting's roles say if its text is a stem, a word or both. */
export const AS_TERM = 1;
export const AS_WORD = 2;
const BEYOND_BODY = 4;
const OTHER_FIELDS = (OWN_FIELDS | ANCHOR_FIELDS) & ~(1 << BODY);
const BODY_UNIT = 8;

/**
 * A text's postings are divided into tiers, each with a list of its own. Most lie in the body tier, whose scores are too
 * low for most searches to read its counts. A filter term lies there too.
 */
export const BODY_TIER = 0;
/** The term stands in the title, a heading, the URL or the anchors. */
export const TOP_TIER = 1;
/** The term stands in the rest and nowhere else. */
export const REST_TIER = 2;
/** The text is a word of the page whose stem is another text. Only the vocabulary reads this tier. */
export const WORD_TIER = 3;
export const TIERS = 4;

export function tierOf({ roles, fields }: Posting): number {
  if (!(roles & AS_TERM)) return WORD_TIER;
  if (fields & ~((1 << BODY) | (1 << REST))) return TOP_TIER;
  return fields === 1 << REST ? REST_TIER : BODY_TIER;
}

/**
 * Writes the roles, and those counts from `counts[at]` on whose bit is in `fields`. Most postings take one byte. The
 * first varint is 8 × the body's count + the roles, plus 4 if a mask of other fields and their counts follow.
 */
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
