import { EXTRACTOR_VERSION, hostOf, interpretResponse, type SampleResponse, type Selectors } from '../../crawl/mod.js';
import { peekContent, type StoredLink, type TitledBody, unpackContent, unpackLinks } from '../../protocol/mod.js';
import type { World } from '../runtime/world.js';

const QUOTE_BEFORE = 30;
const QUOTE_LENGTH = 120;

/** Another extractor gets another text from the same bytes, so its pages prove nothing about their signer. */
export function isOfThisExtractor(record: TitledBody): boolean {
  const content = peekContent(record);
  return content === undefined || content.extractor === EXTRACTOR_VERSION;
}

/** Puts a record's content into one text. Its dates, comments and furniture are left out, as servers vary those. */
export function comparableText(record: TitledBody): string {
  const page = unpackContent(record);
  if (page === undefined) return '(an unreadable page)';
  const links = comparedLinks(page, unpackLinks(record)).map(
    ({ url, text, endorsed }) => `${url} ${text}${endorsed ? '' : ' (nofollow)'}`,
  );
  const images = page.images.map(({ url, alt, caption }) => `${url} ${alt} ${caption}`);
  return [page.title, page.description, page.text, ...page.headings, ...links, ...images].join('\n');
}

/**
 * Leaves out the links that furniture rotates: those whose words are not in the content, if they stay on the host or
 * pass no rank. An endorsed link to another host is what a liar gains most from, so it is compared wherever it stands.
 */
function comparedLinks({ url, text }: { url: string; text: string }, links: StoredLink[]): StoredLink[] {
  const words = wordsOf(text);
  const inContent = new Set([...words, ...pairsOf(words)]);
  const host = hostOf(url);
  return links.filter((link) => {
    if (link.endorsed && (!URL.canParse(link.url) || hostOf(link.url) !== host)) return true;
    const own = wordsOf(link.text);
    return own.length > 0 && [...own, ...pairsOf(own)].every((piece) => inContent.has(piece));
  });
}

function wordsOf(text: string): string[] {
  return text.match(/[\p{L}\p{N}]+/gu) ?? [];
}

function pairsOf(words: string[]): string[] {
  return words.slice(1).map((word, i) => `${words[i]} ${word}`);
}

/**
 * Returns the comparable text that an honest crawler would have signed for a response. It returns undefined if the
 * response shows nothing, such as a redirect, an error, a wall or a refusal to serve this node.
 */
export async function servedText(
  { work, clock }: Pick<World, 'work' | 'clock'>,
  url: string,
  response: SampleResponse,
  selectors?: Selectors,
): Promise<string | undefined> {
  const request = { url, selectors };
  const seen = await interpretResponse(request, response, (resource) => work.read(resource), clock.now());
  // The page may have been signed before its `unavailable_after` date.
  if (seen.kind === 'gone' && seen.expired) return undefined;
  if (seen.kind === 'gone' && seen.confirmed === true) return `(no page: ${seen.reason})`;
  if (seen.kind !== 'page') return undefined;
  const body = await work.pack(seen.page);
  if (typeof body === 'string') return undefined;
  return comparableText({ ...body, header: { url, title: body.title } });
}

/** Quotes two texts from just before their first difference. */
export function quoteDifference(signed: string, fetched: string): { signed: string; fetched: string } {
  let at = 0;
  while (at < signed.length && signed[at] === fetched[at]) at++;
  const from = Math.max(0, at - QUOTE_BEFORE);
  // The round trip through bytes makes a copy, where a slice would keep the whole text in memory.
  const quote = (text: string): string =>
    Buffer.from(
      text
        .slice(from, from + QUOTE_LENGTH)
        .replace(/\s+/g, ' ')
        .trim(),
    ).toString();
  return { signed: quote(signed), fetched: quote(fetched) };
}
