import { LRUCache } from 'lru-cache';
import type { PackedPage } from '../../index/mod.js';

/** This is enough for a full outbox of ordinary pages. */
const MAX_BYTES = 48 * 1024 * 1024;
const OVERHEAD_BYTES = 400;

/** It is called once, with the stamp of the write's record, or with none if the write was not signed. */
export type SigningListener = (stamp?: number) => void;

/**
 * Holds the analyses that were made as this node prepared its own writes, until the index comes to those pages. One
 * that is missing here is made from the stored record.
 */
export class EarlyAnalyses {
  /** An analysis lies under a symbol until its record is signed, and then under the record's stamp. */
  private readonly held = new LRUCache<symbol | number, PackedPage>({
    maxSize: MAX_BYTES,
    sizeCalculation: (analysis) => analysis.length + OVERHEAD_BYTES,
  });

  hold(analysis: PackedPage): SigningListener {
    const key = Symbol();
    this.held.set(key, analysis);
    return this.listenerFor(key);
  }

  take(key: symbol | number): PackedPage | undefined {
    const analysis = this.held.peek(key);
    this.held.delete(key);
    return analysis;
  }

  /** The listener is made here, where it cannot keep an evicted analysis alive. */
  private listenerFor(key: symbol): SigningListener {
    return (stamp) => {
      const analysis = this.take(key);
      if (stamp !== undefined && analysis !== undefined) this.held.set(stamp, analysis);
    };
  }
}
