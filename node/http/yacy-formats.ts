import { MAX_RESULTS, type SearchResult } from '../search/coordinator/answer.js';

/** XML cannot hold most of these at all, and the others would act on a terminal. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\u2028\u2029\ufffe\uffff]/gu;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

/** One page of results, which YaCy's formats call a channel. */
export interface YacyChannel {
  query: string;
  /** The URL of the same search on the node's web page. */
  link: string;
  total: number;
  start: number;
  perPage: number;
  results: SearchResult[];
  partial?: boolean;
  /** Pages with these words were left out. */
  excluded?: string[];
}

export function asJson(channel: YacyChannel): object {
  const { query, total, start, perPage, results } = channel;
  const items = results.map((result, i) => {
    const { hostname, pathname } = new URL(result.url);
    return {
      ...itemOf(result),
      guid: result.image ?? result.url,
      host: hostname,
      path: pathname,
      image: result.image,
      // Open WebUI sorts by this. Scores would not do, since they need not fall along the list.
      ranking: MAX_RESULTS - start - i,
    };
  });
  // YaCy gives these numbers as strings.
  const counts = { totalResults: `${total}`, startIndex: `${start}`, itemsPerPage: `${perPage}` };
  return { channels: [{ ...headOf(channel), ...counts, searchTerms: encodeURIComponent(query), items }] };
}

export function asRss(channel: YacyChannel): string {
  const { query, total, start, perPage, results } = channel;
  const items = results.map((result) => {
    const image = result.image === undefined ? '' : `<media:content medium="image" url="${escape(result.image)}"/>`;
    return `<item>${elements({ ...itemOf(result), guid: result.image ?? result.url })}${image}</item>`;
  });
  const counts = {
    'opensearch:totalResults': total,
    'opensearch:startIndex': start,
    'opensearch:itemsPerPage': perPage,
  };
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<rss version="2.0" xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/" xmlns:media="http://search.yahoo.com/mrss/">',
    `<channel>${elements({ ...headOf(channel), ...counts })}`,
    `<opensearch:Query role="request" searchTerms="${escape(query)}"/>`,
    ...items,
    '</channel></rss>\n',
  ].join('\n');
}

/** A title is plain text and a description is HTML, in both formats. */
function headOf({ query, link, partial, excluded }: YacyChannel): Record<string, string> {
  const without = excluded
    ? `. Excluded: ${excluded.join(', ')}. To search for one instead, leave out its minus sign.`
    : '';
  return {
    title: `rookery: ${printable(query)}`,
    link,
    description: `${partial ? 'Partial results' : 'Results'} for ${escape(query + without)}`,
  };
}

function itemOf({ url, title, snippet, highlights, lacks, date = '' }: SearchResult): Record<string, string> {
  let [description, at] = ['', 0];
  for (const [start, end] of highlights) {
    if (start < at) continue;
    description += `${escape(snippet.slice(at, start))}<b>${escape(snippet.slice(start, end))}</b>`;
    at = end;
  }
  return {
    title: printable(title) || url,
    link: url,
    description: description + escape(snippet.slice(at) + (lacks ? ` (Lacks: ${lacks.join(', ')})` : '')),
    // SearXNG drops the whole answer if one item has a date that it cannot read.
    ...(/^[1-9]\d{3}-/.test(date) && { pubDate: new Date(date).toUTCString() }),
  };
}

function elements(values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([name, value]) => `<${name}>${escape(`${value}`)}</${name}>`)
    .join('');
}

function printable(text: string): string {
  return text.replace(UNPRINTABLE, ' ');
}

function escape(text: string): string {
  return printable(text).replace(/[&<>"]/g, (character) => ENTITIES[character]);
}
