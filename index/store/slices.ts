import { ByteReader, ByteWriter } from '../encoding/bytes.js';
import { FIELD_COUNT, type TermCounts } from '../model/document.js';
import { type PartitionSet, termPartition } from '../model/partition.js';
import { MAX_STEMMERS } from '../model/query.js';
import {
  ANCHOR_PART,
  AS_TERM,
  FIELDS_OF_PART,
  type IndexedPart,
  OWN_PART,
  Posting,
  writeCounts,
} from './postings/posting.js';
import { keyOfText } from './postings/text-key.js';

const MAX_COUNT = 0xffffffff;

/** Encodes the lengths of a page's own fields, and those of its terms that lie in these term partitions. */
export function slicePage(page: TermCounts & { stemmer: number }, termPartitions: PartitionSet): Uint8Array {
  return writeSlice(OWN_PART, page.stemmer, page, termPartitions);
}

/** Encodes the length of a page's anchor field, and those of its terms that lie in these term partitions. */
export function sliceAnchors(anchors: TermCounts, termPartitions: PartitionSet): Uint8Array {
  return writeSlice(ANCHOR_PART, 0, anchors, termPartitions);
}

/**
 * A slice is what a page's home sends to a holder of term partitions. It is 2 × stemmer + part, the lengths of the
 * part's fields, the number of terms, and each term's text and counts. A text is its length and its UTF-16 units, and
 * `writeCounts` has the form of the counts.
 */
function writeSlice(part: IndexedPart, stemmer: number, content: TermCounts, wanted: PartitionSet): Uint8Array {
  const { terms, counts, lengths } = content;
  const fields = FIELDS_OF_PART[part];
  const chosen: number[] = [];
  for (let term = 0; term < terms.length; term++) if (wanted.has(termPartition(terms[term]))) chosen.push(term);
  const out = new ByteWriter();
  out.varint(2 * stemmer + part);
  for (let field = 0; field < FIELD_COUNT; field++) if (fields & (1 << field)) out.varint(lengths[field]);
  out.varint(chosen.length);
  for (const term of chosen) {
    out.text(terms[term]);
    writeCounts(out, AS_TERM, counts, term * FIELD_COUNT, fields);
  }
  return out.copy();
}

/** Decodes and checks a slice from a peer. Throws a RangeError that names what is wrong with it. */
export function readSlice(slice: Uint8Array, part: IndexedPart): TermCounts & { stemmer: number } {
  try {
    return parse(new ByteReader(slice), part);
  } catch (cause) {
    if (!(cause instanceof RangeError)) throw cause;
    throw Object.assign(new RangeError(`malformed slice: ${cause.message}`, { cause }), { code: 'MALFORMED_SLICE' });
  }
}

function parse(reader: ByteReader, part: IndexedPart): TermCounts & { stemmer: number } {
  const fields = FIELDS_OF_PART[part];
  const kind = reader.varint();
  check(kind % 2 === part, part === OWN_PART ? 'it holds anchors, not a page' : 'it holds a page, not anchors');
  const stemmer = Math.floor(kind / 2);
  check(stemmer < MAX_STEMMERS, 'its stemmer is unknown');
  const lengths = Array.from({ length: FIELD_COUNT }, (_, field) => (fields & (1 << field) ? reader.varint() : 0));
  check(Math.max(...lengths) <= MAX_COUNT, 'a field is too long');
  const size = reader.varint();
  check(2 * size <= reader.bytes.length - reader.at, 'the data ends too early');

  const terms: string[] = [];
  const counts = new Uint32Array(size * FIELD_COUNT);
  const posting = new Posting();
  for (let term = 0; term < size; term++) {
    terms.push(reader.text());
    posting.readCounts(reader);
    const inOwnFields = posting.roles === AS_TERM && (posting.fields & ~fields) === 0;
    check(inOwnFields, 'a term stands in a field that is not its own');
    for (let field = 0; field < FIELD_COUNT; field++) {
      check(posting.counts[field] <= MAX_COUNT, 'a count is too large');
      counts[term * FIELD_COUNT + field] = posting.counts[field];
    }
  }
  check(reader.done, 'bytes follow its last term');
  // Texts that are not well formed can differ and yet have one key, which would count the page twice.
  check(new Set(terms.map(keyOfText)).size === size, 'a term is repeated');
  return { stemmer, terms, counts, lengths };
}

function check(condition: boolean, fault: string): void {
  if (!condition) throw new RangeError(fault);
}
