import { hash } from 'node:crypto';
import { hostOfUrl, pageId, type PageId } from '../model/mod.js';
import { anchorTextOf } from './anchors.js';
import { type EdgeBatch, EdgeBatchWriter } from './edge-batch.js';

const REMEMBERED_URLS = 100_000;

/** Identifies a host by 48 bits of SHA-256, so that nobody can pass for another host. `url` must be normalised. */
export function hostNumber(url: string): number {
  return hash('sha256', hostOfUrl(url), 'buffer').readUIntBE(0, 6);
}

/** Reduces pages' links to the ids and anchor texts that link analysis reads. */
export class OutLinkWriter {
  private readonly writer = new EdgeBatchWriter();
  /** Ids are cached because a site links to the same few URLs over and over, and hashing is most of the work. */
  private readonly ids = new Map<string, PageId>();

  add(id: PageId, host: number, links: readonly { url: string; text: string; endorsed: boolean }[]): void {
    if (this.ids.size > REMEMBERED_URLS) this.ids.clear();
    for (const { url, text, endorsed } of links) {
      if (!endorsed) continue;
      let target = this.ids.get(url);
      if (target === undefined) this.ids.set(url, (target = pageId(url)));
      if (target !== id) this.writer.add(id, host, target, anchorTextOf(text));
    }
  }

  /** Returns the links that were added since the last call. */
  take(): EdgeBatch {
    return this.writer.take();
  }
}
