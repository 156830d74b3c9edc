import { readResource, type ResourceReader } from '../../crawl/mod.js';
import { analysePage, keywordsOf, type PackedPage } from '../../index/mod.js';
import { openRecord, unpackContent } from '../../protocol/mod.js';
import type { LineItem } from '../json-lines/batch.js';
import type { ImportedLines } from './prepared-lines.js';
import { analysisOf, type PreparedPage, preparePage } from './prepared-page.js';

/** These tasks take much CPU. Their arguments and results are plain data, so that worker threads can run them. */
export interface Work {
  read: ResourceReader;
  pack: typeof preparePage;
  /** Parses imported JSON Lines, and prepares their pages. */
  readLines: (lines: ImportedLines) => Promise<LineItem<PreparedPage>[]>;
  /** Analyses an encoded page record. The result is undefined if the record is unreadable. */
  analyse: (record: Uint8Array) => Promise<PackedPage | undefined>;
  /** Returns the key terms of an encoded page record. An unreadable record has none. */
  keywords: (record: Uint8Array) => Promise<{ word: string; count: number }[]>;
}

/** Runs the tasks on the calling thread. */
export const inlineWork: Work = {
  read: readResource,
  pack: preparePage,
  // The schemas take long to load, and a thread that serves a crawl never needs them.
  readLines: async (lines) => (await import('./prepared-lines.js')).prepareLines(lines),
  analyse: (record) => {
    const document = contentOf(record);
    return Promise.resolve(document && analysisOf(document));
  },
  keywords: (record) => {
    const document = contentOf(record);
    return Promise.resolve(document ? keywordsOf(analysePage(document)) : []);
  },
};

function contentOf(record: Uint8Array): ReturnType<typeof unpackContent> {
  try {
    return unpackContent(openRecord(record));
  } catch {
    return undefined;
  }
}
