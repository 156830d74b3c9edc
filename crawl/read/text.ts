/** A page's text is cut after this many characters. */
export const MAX_TEXT = 2_000_000;
export const TEXT_CUT = `only the first ${MAX_TEXT} characters were read`;

/** Matches white space and control characters, except a lone space, which needs no replacing. */
// oxlint-disable-next-line no-control-regex
const GAP = /[\s\x00-\x1f\x7f-\x9f]{2,}|[^\S ]|[\x00-\x1f\x7f-\x9f]/g;

export function oneLine(text: string): string {
  return text.replace(GAP, ' ').trim();
}

/** Returns at most `limit` characters, with no half of a surrogate pair at the end. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return text.slice(0, (text.charCodeAt(limit - 1) & 0xfc00) === 0xd800 ? limit - 1 : limit).trimEnd();
}

/** Copies a string by slicing a join. V8 keeps a substring as a view, so a title could keep a whole page in memory. */
export function detach(text: string): string {
  return ` ${text}`.slice(1);
}

/** Returns a short one-line copy of the text. The first clip bounds the work, and leaves room for indentation. */
export function label(text: string, limit: number): string {
  return detach(clip(oneLine(clip(text, 20 * limit)), limit));
}
