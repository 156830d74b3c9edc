import type { Anchor } from '../model/mod.js';

const MAX_ANCHORS = 256;
const MAX_ANCHOR_LENGTH = 100;

/** These limit how many distinct anchor texts one host may give a page, and how many times each may count. */
const FROM_ANOTHER_HOST = { texts: 16, count: 4 };
/** A manual's pages are described mostly by its own links, so these limits are higher. Other hosts still get room. */
const FROM_ITS_OWN_HOST = { texts: 256, count: 32 };

/** Normalises a link's text for counting: it is put on one line and cut to length. */
export function anchorTextOf(text: string): string {
  if (text.length <= MAX_ANCHOR_LENGTH && !text.includes('\n')) return text;
  return text.slice(0, MAX_ANCHOR_LENGTH).replaceAll('\n', ' ').toWellFormed().trim();
}

/** Holds the anchor texts that one host uses for a page, each with the number of its pages that use it. */
export interface HostAnchors {
  own: boolean;
  anchors: Anchor[];
}

/** Chooses a page's anchors, the most used first. If there are too many, it keeps those that most other hosts use. */
export function chooseAnchors(hosts: readonly HostAnchors[]): Anchor[] {
  const merged = new Map<string, Anchor & { others: number }>();
  for (const { own, anchors } of hosts) {
    const limit = own ? FROM_ITS_OWN_HOST : FROM_ANOTHER_HOST;
    const counted = anchors.length > limit.texts ? anchors.toSorted(byUse).slice(0, limit.texts) : anchors;
    for (const { text, count } of counted) {
      let sum = merged.get(text);
      if (sum === undefined) merged.set(text, (sum = { text, count: 0, others: 0 }));
      sum.count += Math.min(count, limit.count);
      if (!own) sum.others++;
    }
  }
  const all = [...merged.values()];
  if (all.length > MAX_ANCHORS) all.sort((a, b) => b.others - a.others || byUse(a, b)).length = MAX_ANCHORS;
  return all.sort(byUse).map(({ text, count }) => ({ text, count }));
}

function byUse(a: Anchor, b: Anchor): number {
  return b.count - a.count || (a.text < b.text ? -1 : 1);
}
