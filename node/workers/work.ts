import { type Page, readResource, type ResourceReader } from '../../crawl/mod.js';
import { analysePage, detectLanguage, keywordsOf, type PackedPage, packPage, withImageTerms } from '../../index/mod.js';
import { openRecord, packBody, type PageBody, unpackContent } from '../../protocol/mod.js';

/** These tasks take much CPU. Their arguments and results are plain data, so that worker threads can run them. */
export interface Work {
  read: ResourceReader;
  /**
   * Detects the page's language and compresses the page. If it is over a limit, the result is a string that says which.
   */
  pack: (page: Page) => Promise<PageBody | string>;
  /** Analyses an encoded page record. The result is undefined if the record is unreadable. */
  analyse: (record: Uint8Array) => Promise<PackedPage | undefined>;
  /** Returns the key terms of an encoded page record. An unreadable record has none. */
  keywords: (record: Uint8Array) => Promise<{ word: string; count: number }[]>;
}

/** Runs the tasks on the calling thread. */
export const inlineWork: Work = {
  read: readResource,
  pack: async (page) => packBody({ ...page, language: await detectLanguage(page.text, page.language) }),
  analyse: (record) => {
    const document = contentOf(record);
    return Promise.resolve(document && packPage(withImageTerms(analysePage(document), document)));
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
