import { type AnalysedPage, type PageSummary, type TermCounts } from '../model/mod.js';
import { PackedEntryReader, packEntry } from './postings/packed-entry.js';
import { AS_TERM } from './postings/posting.js';
import { textOfKey } from './postings/text-key.js';
import { decodeSummary, encodeSummary } from './summary-record.js';

/** A packed page is a page's analysis in one flat buffer, which a worker thread makes and a page index takes as it is. */
export type PackedPage = Uint8Array<ArrayBuffer>;

export function packPage(page: AnalysedPage): PackedPage {
  return packEntry(page, encodeSummary(page));
}

export function termsOfPacked(page: PackedPage): TermCounts & { stemmer: number } {
  const reader = new PackedEntryReader(page);
  const { stemmer, lengths } = reader.head();
  reader.prefixed();
  const terms: string[] = [];
  const counts: number[] = [];
  while (!reader.done) {
    const key = reader.latin1(reader.varint());
    const posting = reader.nextPosting();
    if (!(posting.roles & AS_TERM)) continue;
    terms.push(textOfKey(key));
    counts.push(...posting.counts);
  }
  return { stemmer, lengths, terms, counts: Uint32Array.from(counts) };
}

export function summaryOfPacked(page: PackedPage): PageSummary {
  const reader = new PackedEntryReader(page);
  reader.head();
  return decodeSummary(reader.prefixed());
}
