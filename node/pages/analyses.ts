import { LRUCache } from 'lru-cache';
import { analyseAnchors, type PackedPage, type PageId, type TermCounts } from '../../index/mod.js';
import { type LinkProfile, type OpenRecord, Part, peekContent, RecordKind, tryDecode } from '../../protocol/mod.js';
import type { Work } from '../workers/work.js';
import { EarlyAnalyses } from './early-analyses.js';
import type { PageStore, StoredVersion } from './page-store.js';

/** A cached page's objects take about this many bytes beyond its contents. */
const OVERHEAD_BYTES = 400;

/** Analyses stored pages and caches the results. Under IFG every holder of term partitions asks for each page. */
export class Analyses {
  readonly early = new EarlyAnalyses();
  private readonly recent: LRUCache<number, PackedPage> | undefined;
  private readonly running = new Map<number, Promise<PackedPage | undefined>>();

  constructor(
    private readonly pages: PageStore,
    private readonly work: Work,
    cacheBytes: number,
  ) {
    if (cacheBytes === 0) return;
    this.recent = new LRUCache({
      maxSize: cacheBytes,
      sizeCalculation: (page) => page.length + OVERHEAD_BYTES,
    });
  }

  /** Gives undefined unless the version is a live, readable page. Call it before any await can outdate the version. */
  page({ id, stamp, live }: StoredVersion): Promise<PackedPage | undefined> {
    const early = this.early.take(stamp);
    if (early !== undefined) this.recent?.set(stamp, early);
    const known = early ?? this.recent?.get(stamp) ?? this.running.get(stamp);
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

  async keywords(id: PageId): ReturnType<Work['keywords']> {
    const bytes = this.pages.version(id, Part.record)?.live ? this.pages.bytes(id, Part.record) : undefined;
    return bytes === undefined ? [] : this.work.keywords(bytes);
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
