import { type Engine, type FetchedText, LIST_DEPTH, QUERY_MARK, type SearchEndpoint, SourceFailure } from './engine.js';
import { readFeed } from './feed.js';
import { childElements, linkTargets, type MarkupElement, readMarkup, shownText } from './markup.js';

const FEED_TYPE = /^application\/(?:rss|atom)\+xml\b/i;
const MAX_DESCRIPTIONS = 3;

/** Any engine that has an OpenSearch 1.1 description with results in RSS or Atom. */
export const opensearch: Engine = {
  operators: [],
  async detect(site) {
    const linked = linkTargets(site.page, 'search').slice(0, MAX_DESCRIPTIONS);
    const fetched = await Promise.all(linked.map((url) => site.tryFetch(url)));
    return [site.page, ...fetched].flatMap((document) => (document ? endpointsOf(document) : []));
  },
  read: readFeed,
};

function endpointsOf({ url, text }: FetchedText): SearchEndpoint[] {
  const description = childElements(readMarkup(text, 'xml'), 'opensearchdescription').at(0);
  const field = (name: string): string => shownText(childElements(description, name).at(0)).trim();
  if (/^(?:closed|private)$/i.test(field('syndicationright'))) {
    throw new SourceFailure('its description forbids showing its results elsewhere');
  }
  return childElements(description, 'url').flatMap((element) => {
    const template = isFeedOfResults(element) ? templateOf(element, url) : undefined;
    return template === undefined ? [] : { template, title: field('shortname') };
  });
}

function isFeedOfResults({ attributes: { type = '', rel = '', method = 'get' } }: MarkupElement): boolean {
  return FEED_TYPE.test(type) && /^$|(?:^|\s)results(?:\s|$)/.test(rel) && method.toLowerCase() === 'get';
}

/** Fills in every parameter but the query. Returns undefined if a required one is unknown, or the query has no place. */
function templateOf(element: MarkupElement, base: string): string | undefined {
  const { template = '', indexoffset = '1', pageoffset = '1' } = element.attributes;
  // Descriptions that were written for browsers give the query string as child elements.
  const pairs = childElements(element, 'param', 'parameter').map(
    ({ attributes: { name = '', value = '' } }) => `${encodeURIComponent(name.toWellFormed())}=${value}`,
  );
  const whole = pairs.length === 0 ? template : `${template}${template.includes('?') ? '&' : '?'}${pairs.join('&')}`;
  const defaults = new Map([
    ['count', String(LIST_DEPTH)],
    ['startIndex', indexoffset],
    ['startPage', pageoffset],
    ['inputEncoding', 'UTF-8'],
    ['outputEncoding', 'UTF-8'],
    ['searchTerms', QUERY_MARK],
  ]);
  const filled = whole.replace(/\{([^{}?]*)(\??)\}/g, (parameter, name: string, optional: string) => {
    return defaults.get(name) ?? (optional ? '' : name === 'language' ? '*' : parameter);
  });
  const url = URL.parse(filled, base);
  // Parsing escapes the braces in a path. The query must not choose the host.
  const absolute = url?.href.replaceAll(encodeURIComponent(QUERY_MARK), QUERY_MARK) ?? '';
  const isUsable = !/[{}]/.test(filled.replaceAll(QUERY_MARK, '')) && absolute.includes(QUERY_MARK);
  return isUsable && !url?.host.includes('{') ? absolute : undefined;
}
