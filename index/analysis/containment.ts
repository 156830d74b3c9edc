/** Shingle hashes below this, one in 16, are sampled. A sample keeps the 16 highest of their 26 bits. */
const SAMPLED_BELOW = 1 << 26;
const DROPPED_BITS = 10;
/** An ordinary page keeps only this many of the least hashes, which is enough to find it in a whole sample. */
const PAGE_SAMPLE = 8;
const MIN_SHARED = 3;
/** The same text shares fewer than all its shingles between formats, because of markup, hyphens and page breaks. */
const MIN_SHARE = 0.6;
/** An HTML page of this many words may be a whole manual. */
const MANUAL_WORDS = 30_000;

/** Tells whether a document may be the source of a web page, or a manual that has several in it. */
export function mayContainPages(isHtml: boolean, words: number): boolean {
  return !isHtml || words >= MANUAL_WORDS;
}

/** Samples a text's shingles by their hashes, as Broder does, so that any two texts sample the same ones. */
export function sampleOf(shingles: Int32Array, isWhole: boolean): Uint16Array {
  const sampled: number[] = [];
  for (let i = 0; i < shingles.length; i++) if (shingles[i] < SAMPLED_BELOW) sampled.push(shingles[i] >> DROPPED_BITS);
  const sorted = Uint16Array.from(sampled).sort();
  return sorted.filter((hash, i) => i === 0 || hash !== sorted[i - 1]).slice(0, isWhole ? undefined : PAGE_SAMPLE);
}

/** Tells whether most of a page's text is in a document of which `whole` is the whole sample. */
export function isContainedIn(page: Uint16Array, whole: Uint16Array): boolean {
  const tested = Math.min(page.length, PAGE_SAMPLE);
  let shared = 0;
  for (let i = 0; i < tested; i++) shared += Number(has(whole, page[i]));
  return shared >= Math.max(MIN_SHARED, MIN_SHARE * tested);
}

function has(ascending: Uint16Array, hash: number): boolean {
  let low = 0;
  for (let high = ascending.length; low < high;) {
    const middle = (low + high) >> 1;
    if (ascending[middle] < hash) low = middle + 1;
    else high = middle;
  }
  return ascending[low] === hash;
}
