import { type PartitionSet, sliceAnchors, slicePage, type TermIndex, termsOfPacked } from '../../index/mod.js';
import { type FeedChange, type FeedCursor, type FeedResponse, Part } from '../../protocol/mod.js';
import type { StoredVersion } from '../pages/page-store.js';
import type { PageRepository } from '../pages/repository.js';
import type { FeedReader, FeedSink } from './feed.js';

const PAGES_AT_ONCE = 16;
const RESPONSE_PAGES = 256;
const RESPONSE_BYTES = 512 * 1024;

/** Under IFG, the feed carries those postings of each page that fall in the follower's term partitions. */
export function postingsReader(repository: PageRepository): FeedReader {
  return { debounceMs: 100, maxWaitMs: 500, read: (terms, cursors) => readPostings(repository, terms, cursors) };
}

export function postingsSink(index: TermIndex): FeedSink {
  return {
    always: false,
    checkpoint: index.checkpoint,
    get full() {
      return index.full;
    },
    apply({ id, part, slice }) {
      if (slice === undefined) index.remove(id);
      else if (part === Part.record) index.put(id, slice);
      else index.putAnchors(id, slice);
    },
    retain: (terms) => index.retain(terms),
    flush: (checkpoint) => index.flush(checkpoint),
    close: () => index.close(),
  };
}

async function readPostings(
  repository: PageRepository,
  terms: PartitionSet,
  cursors: FeedCursor[],
): Promise<FeedResponse> {
  const { pages } = repository;
  const response: FeedResponse = { changes: [], cursors: [], more: false };
  let bytes = 0;
  let read = 0;
  for (const asked of cursors) {
    const { home } = asked;
    const { head } = pages.summary(home);
    // A follower that got the same entries from another replica continues from the head of this log.
    let position = asked.digest === pages.logDigest(home) ? head : asked.position > head ? 0 : asked.position;
    let digest = position === head ? pages.logDigest(home) : undefined;
    while (digest === undefined) {
      if (bytes >= RESPONSE_BYTES || read >= RESPONSE_PAGES) {
        response.cursors.push({ home, position });
        return { ...response, more: true };
      }
      const next = pages.changes(home, position, PAGES_AT_ONCE);
      position = next.position;
      if (position === pages.summary(home).head) digest = pages.logDigest(home);
      const changes = (await Promise.all(next.changes.map((change) => changesOf(repository, change, terms)))).flat();
      for (const { slice } of changes) bytes += slice?.length ?? 0;
      response.changes.push(...changes);
      read += Math.max(1, next.changes.length);
    }
    if (position !== asked.position || digest !== asked.digest) response.cursors.push({ home, position, digest });
  }
  return response;
}

async function changesOf(
  { analyses }: PageRepository,
  version: StoredVersion,
  terms: PartitionSet,
): Promise<FeedChange[]> {
  const { id, part } = version;
  const page = await analyses.page(version);
  if (part === Part.record && page === undefined) return [{ id, part }];
  const anchors = analyses.anchors(id);
  const slices: [Part, Uint8Array | undefined][] = [
    [Part.record, page && slicePage(termsOfPacked(page), terms)],
    [Part.profile, anchors && sliceAnchors(anchors, terms)],
  ];
  return slices.flatMap(([of, slice]) => (slice ? { id, part: of, slice: slice as Uint8Array<ArrayBuffer> } : []));
}
