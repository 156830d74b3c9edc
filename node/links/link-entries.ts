import { type InLinkSummary, packAscending, type PageId } from '../../index/mod.js';
import { LinkProfile, LinkRank, Part, type Version } from '../../protocol/mod.js';
import { derivedEntry, type Entry } from '../pages/entry.js';
import { wholePartition } from '../pages/id-ranges.js';
import type { PageStore, StoredVersion } from '../pages/page-store.js';
import type { Pacer } from './pacer.js';

export const ENTRIES_PER_WRITE = 256;

/** Returns a new version of a page's profile, unless the one held is right. A page that nothing links to needs none. */
export function reviseProfile(id: PageId, held: Version | undefined, summary: InLinkSummary): Entry | undefined {
  if (held === undefined && summary.inLinkCount === 0) return undefined;
  const profile = { id, ...summary, inLinks: packAscending(summary.inLinks) };
  return revise(Part.profile, id, held, (counter) => LinkProfile.encode({ ...profile, counter }));
}

/** Does the same for a rank, which is 0 for a page that nothing links to. */
export function reviseRank(id: PageId, held: Version | undefined, rank: number): Entry | undefined {
  if (held === undefined && rank === 0) return undefined;
  return revise(Part.rank, id, held, (counter) => LinkRank.encode({ id, counter, rank }));
}

function revise(
  part: Part,
  id: PageId,
  held: Version | undefined,
  encode: (counter: number) => Uint8Array,
): Entry | undefined {
  const at = (counter: number): Entry => derivedEntry(part, { id, counter }, encode(counter));
  return held !== undefined && at(held.counter).stamp === held.stamp ? undefined : at((held?.counter ?? 0) + 1);
}

/** Lists the versions of a partition's entries, and lets other work run meanwhile. */
export async function versionsIn(pages: PageStore, partition: number, pacer: Pacer): Promise<StoredVersion[]> {
  const versions: StoredVersion[] = [];
  for await (const some of pages.versionsIn(wholePartition(partition))) {
    versions.push(...some);
    if (pacer.spend(20 * some.length)) await pacer.pause();
  }
  return versions;
}

export async function idsIn(pages: PageStore, partition: number, pacer: Pacer): Promise<PageId[]> {
  return (await versionsIn(pages, partition, pacer)).map(({ id }) => id);
}
