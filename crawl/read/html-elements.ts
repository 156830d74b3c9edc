import type { Attributes } from './visibility.js';

/** The element starts and ends a line. */
export const BLOCK = 1;
/** The element is set off from its neighbours by a space. */
export const SPACED = 2;
export const PREFORMATTED = 8;
/** The element's content is never text of the page. */
export const UNSEEN = 16;
export const NOSCRIPT = 32;
/** The element holds SVG or MathML, where a `<title>` is not the page's. */
export const FOREIGN = 64;

const KINDS: [number, string][] = [
  [
    BLOCK,
    'address article aside blockquote body caption center dd details dialog dir div dl fieldset figcaption figure ' +
      'footer form header hgroup hr legend li main menu nav ol p search section select summary table tbody td tfoot ' +
      'th thead tr ul h1 h2 h3 h4 h5 h6 dt',
  ],
  [BLOCK | PREFORMATTED, 'pre listing plaintext xmp textarea'],
  [SPACED, 'br button img input label option optgroup q text'],
  [SPACED | FOREIGN, 'math svg'],
  [BLOCK | NOSCRIPT, 'noscript'],
  [SPACED | UNSEEN, 'audio canvas iframe video'],
  [UNSEEN, 'annotation annotation-xml datalist desc metadata noembed noframes rp rt script style template title'],
];

/** This maps elements to their traits. An element that is not listed is inline, so `<b>M</b>ango` is one word. */
export const TRAITS: ReadonlyMap<string, number> = new Map(
  KINDS.flatMap(([traits, names]) => names.split(' ').map((name): [string, number] => [name, traits])),
);

/** Returns the URL of an `<img>`, unless it is a spacer or a tracking pixel. */
export function imageSource(attributes: Attributes): string | undefined {
  if (/^[0-2](?:px)?$/.test(attributes.width ?? '') || /^[0-2](?:px)?$/.test(attributes.height ?? '')) return undefined;
  // Lazy loaders keep a placeholder in `src`.
  const src = attributes['data-src'] || attributes['data-lazy-src'] || attributes.src;
  if (src && !isInline(src)) return src;
  return firstCandidate(attributes.srcset ?? attributes['data-srcset'] ?? '');
}

/** In a srcset a URL ends at white space, not at a comma: data URLs have commas of their own. */
function firstCandidate(srcset: string): string | undefined {
  for (const [, url] of srcset.matchAll(/([^\s,](?:\S*[^\s,])?)[^,]*/g)) {
    if (!isInline(url)) return url;
  }
  return undefined;
}

function isInline(url: string): boolean {
  return /^\s*data:/i.test(url);
}
