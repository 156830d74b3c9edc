import { LRUCache } from 'lru-cache';
import { analyseAnchors, type AnalysedPage, type PageId, type TermCounts } from '../../index/mod.js';
import { type LinkProfile, type OpenRecord, Part, peekContent, RecordKind, tryDecode } from '../../protocol/mod.js';
import type { Work } from '../workers/work.js';
import type { PageStore, StoredVersion } from './page-store.js';

/** One term takes roughly this much memory, with its string and counts. */
const TERM_BYTES = 100;

/** Analyses stored pages and caches the results. Under IFG every holder of term partitions asks for each page. */
export class Analyses {
  private readonly recent: LRUCache<number, AnalysedPage> | undefined;
  private readonly running = new Map<number, Promise<AnalysedPage | undefined>>();

  constructor(
    private readonly pages: PageStore,
    private readonly work: Work,
    cacheBytes: number,
  ) {
    if (cacheBytes === 0) return;
    this.recent = new LRUCache({
      maxSize: cacheBytes,
      sizeCalculation: (page) => (page.terms.length + page.words.length + 10) * TERM_BYTES + page.positions.byteLength,
    });
  }

  /** Gives undefined unless the version is a live, readable page. Call it before any await can outdate the version. */
  page({ id, stamp, live }: StoredVersion): Promise<AnalysedPage | undefined> {
    const known = this.recent?.get(stamp) ?? this.running.get(stamp);
    const bytes = live && known === undefined ? this.pages.bytes(id, Part.record) : undefined;
    if (bytes === undefined) return Promise.resolve(known);
    const analysis = this.work
      .analyse(bytes)
      .then((page) => {
        if (page !== undefined) this.recent?.set(stamp, page);
        return page;
      })
      .finally(() => this.running.delete(stamp));
    this.running.set(stamp, analysis);
    return analysis;
  }

  /** Returns the anchor terms of a live page, stemmed in the page's language, or undefined if it never had anchors. */
  anchors(id: PageId): TermCounts | undefined {
    // A damaged entry must not stop the indexing of all others. `doctor` reports it.
    return tryDecode(() => {
      const profile = this.pages.profile(id);
      const record = profile && this.pages.record(id);
      return profile && record?.header.kind === RecordKind.page ? anchorsOf(profile, record) : undefined;
    });
  }
}

export function anchorsOf({ anchors }: Pick<LinkProfile, 'anchors'>, record: OpenRecord): TermCounts {
  return analyseAnchors(anchors, peekContent(record)?.language ?? '');
}
