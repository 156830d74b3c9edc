import { BODY, FIELD_COUNT, hashString, type PageSummary, TITLE } from '../model/mod.js';

const KEY_TERMS = 64;
/** Matches a run of ASCII letters, a number with any dotted parts, or one other character that is no common mark. */
const TITLE_PIECE = /[a-z]+|\d+(?:\.[\dx]+)*|[^\p{ASCII}\x80-\xbf\u2000-\u206f]/gu;
const TITLE_SEPARATOR = / (?:[-–—|·•»]|::) /g;

export function keyHash(term: string): number {
  return hashString(term) >>> 16;
}

/** Rounds a count to the nearest power of two, up to 128. */
export function keyCount(count: number): number {
  return Math.min(128, 1 << (31 - Math.clz32(count + (count >> 1))));
}

/** Among equally frequent terms, those that come first in the page are kept. */
export function keyTermsOf(
  terms: readonly string[],
  topical: readonly boolean[],
  counts: Uint32Array,
): Pick<PageSummary, 'keyTerms' | 'keyCounts'> {
  // Each term becomes one integer, so that the sorts need no comparator: 255 - count in the top 8 bits and then its
  // number, and later its hash and then 255 - count.
  const keys = new Uint32Array(topical.length);
  let candidates = 0;
  for (let term = 0; term < keys.length; term++) {
    const count = counts[term * FIELD_COUNT + TITLE] + counts[term * FIELD_COUNT + BODY];
    if (count > 0 && topical[term]) keys[candidates++] = ((255 - Math.min(255, count)) << 24) | term;
  }
  const best = keys.subarray(0, candidates).sort().subarray(0, KEY_TERMS);
  for (let i = 0; i < best.length; i++) best[i] = (keyHash(terms[best[i] & 0xffffff]) << 8) | (best[i] >>> 24);
  const distinct = best.sort().filter((key, i) => i === 0 || key >> 8 !== best[i - 1] >> 8);
  const keyTerms = new Uint16Array(distinct.length);
  const keyCounts = new Uint8Array(distinct.length);
  for (let i = 0; i < distinct.length; i++) {
    keyTerms[i] = distinct[i] >> 8;
    keyCounts[i] = keyCount(255 - (distinct[i] & 0xff));
  }
  return { keyTerms, keyCounts };
}

/** Hashes a title without what may name a version: dotted numbers, a `v`, and the words of the URL's path and query. */
export function titleKeyOf(title: string, url: URL): number {
  const inUrl = new Set(piecesOf(url.pathname + url.search));
  const kept = piecesOf(title).filter((piece) => piece !== 'v' && !piece.includes('.') && !inUrl.has(piece));
  return keyHash(kept.join(''));
}

/** Takes the last part off a title such as `Owls — Bird Trust`. A title of one part is returned as it is. */
export function withoutSiteName(title: string): string {
  return title.slice(0, [...title.matchAll(TITLE_SEPARATOR)].at(-1)?.index);
}

/** Only ASCII is put in lower case, so that Node's version of Unicode changes no key. */
function piecesOf(text: string): string[] {
  return text.replace(/[A-Z]+/g, (capitals) => capitals.toLowerCase()).match(TITLE_PIECE) ?? [];
}
