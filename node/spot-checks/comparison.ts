import { interpretResponse, type SampleResponse, type Selectors } from '../../crawl/mod.js';
import { MAX_TITLE_LENGTH, type TitledBody, unpackContent, unpackLinks } from '../../protocol/mod.js';
import type { World } from '../runtime/world.js';

const QUOTE_BEFORE = 30;
const QUOTE_LENGTH = 120;

/** Puts all that a search can show or match of a record into one text. Its date is left out, as servers vary that. */
export function comparableText(record: TitledBody): string {
  const page = unpackContent(record);
  if (page === undefined) return '(an unreadable page)';
  const links = unpackLinks(record).map(({ url, text, endorsed }) => `${url} ${text}${endorsed ? '' : ' (nofollow)'}`);
  const images = page.images.map(({ url, alt, caption }) => `${url} ${alt} ${caption}`);
  return [page.title, page.description, page.text, ...page.headings, ...links, ...images].join('\n');
}

/**
 * Returns the comparable text that an honest crawler would have signed for a response. It returns undefined if the
 * response shows nothing, such as a redirect, an error or a refusal to serve this node.
 */
export async function servedText(
  { work, clock }: Pick<World, 'work' | 'clock'>,
  url: string,
  response: SampleResponse,
  selectors?: Selectors,
): Promise<string | undefined> {
  const request = { url, selectors };
  const seen = await interpretResponse(request, response, (resource) => work.read(resource), clock.now());
  if (seen.kind === 'gone' && seen.confirmed === true) return `(no page: ${seen.reason})`;
  if (seen.kind !== 'page') return undefined;
  const body = await work.pack(seen.page);
  if (typeof body === 'string') return undefined;
  const title = seen.page.title.slice(0, MAX_TITLE_LENGTH).toWellFormed();
  return comparableText({ ...body, header: { url, title } });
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
