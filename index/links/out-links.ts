import { hash } from 'node:crypto';
import { hostOfUrl, pageId, type PageId } from '../model/mod.js';
import { anchorTextOf } from './anchors.js';

/** This limit keeps a row well under the size of a message. */
const MAX_TEXTS_PER_TARGET = 4096;

/** Identifies a host by 48 bits of SHA-256, so that nobody can pass for another host. `url` must be normalised. */
export function hostNumber(url: string): number {
  return hash('sha256', hostOfUrl(url), 'buffer').readUIntBE(0, 6);
}

/** Maps each URL that a page endorses, other than its own, to the distinct anchor texts that it gives it, as lines. */
export function outLinksOf(
  id: PageId,
  links: readonly { url: string; text: string; endorsed: boolean }[],
): Map<PageId, string> {
  const targets = new Map<PageId, string>();
  const several = new Map<PageId, Set<string>>();
  for (const link of links) {
    const target = link.endorsed ? pageId(link.url) : id;
    if (target === id) continue;
    const text = anchorTextOf(link.text);
    const first = targets.get(target);
    if (!first) targets.set(target, text);
    else if (text !== first && text !== '') several.set(target, (several.get(target) ?? new Set([first])).add(text));
  }
  for (const [target, texts] of several) {
    targets.set(target, [...texts].sort().slice(0, MAX_TEXTS_PER_TARGET).join('\n'));
  }
  return targets;
}
