import { type Anchor, packAscending, type PageId, roundRank } from '../../index/mod.js';
import { digestOf, LinkProfile, LinkRank, Part } from '../../protocol/mod.js';
import { derivedEntry, type Entry } from '../pages/entry.js';
import type { PageStore } from '../pages/page-store.js';
import { MAX_IN_LINKS } from './profile.js';

export interface LinkResult {
  anchors: Anchor[];
  rank: number;
  inLinks: Float64Array;
}

export const EMPTY_RESULT: LinkResult = { anchors: [], rank: 0, inLinks: new Float64Array() };

/** Returns new versions of the page's entries that differ from the result. A page that nothing links to needs none. */
export function entriesFor(pages: PageStore, id: PageId, { anchors, rank, inLinks }: LinkResult): Entry[] {
  const linkRank = {
    id,
    rank: inLinks.length === 0 ? 0 : roundRank(rank),
    inLinkCount: inLinks.length,
    inLinks: packAscending(Array.from(inLinks.subarray(0, MAX_IN_LINKS))),
  };
  const revise = (part: Part, empty: boolean, encode: (counter: number) => Uint8Array): Entry[] => {
    const held = pages.version(id, part);
    if (held === undefined ? empty : digestOf(encode(held.counter)) === held.stamp) return [];
    const counter = (held?.counter ?? 0) + 1;
    return [derivedEntry(part, { id, counter }, encode(counter))];
  };
  return [
    ...revise(Part.profile, anchors.length === 0, (counter) => LinkProfile.encode({ id, counter, anchors })),
    ...revise(Part.rank, inLinks.length === 0, (counter) => LinkRank.encode({ ...linkRank, counter })),
  ];
}
