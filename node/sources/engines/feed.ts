import { type EngineResult, type FetchedText, LIST_DEPTH, SourceFailure } from './engine.js';
import { childElements, descendants, htmlToText, type MarkupElement, readMarkup, shownText } from './markup.js';

/** Reads a list of results in RSS 2.0, RSS 1.0 or Atom. */
export function readFeed({ url, text }: FetchedText): EngineResult[] {
  const root = childElements(readMarkup(text, 'xml'), 'rss', 'rdf', 'feed').at(0);
  if (root === undefined) throw new SourceFailure('its answer is neither RSS nor Atom');
  const isAtom = root.name === 'feed';
  const base = baseOf(root, url);
  return descendants(root, isAtom ? 'entry' : 'item')
    .slice(0, LIST_DEPTH)
    .flatMap((item) => {
      const result = isAtom ? atomEntry(item) : rssItem(item);
      const target = result.url === '' ? null : URL.parse(result.url, baseOf(item, base));
      return target === null ? [] : { ...result, url: target.href };
    });
}

function baseOf({ attributes }: MarkupElement, outer: string): string {
  return URL.parse(attributes['xml:base'] ?? '', outer)?.href ?? outer;
}

/** Extensions have a `title` or `content` of their own, so a field must have its item's prefix. */
function field(item: MarkupElement, ...names: string[]): MarkupElement | undefined {
  return names.flatMap((name) => childElements(item, name)).find(({ prefix }) => prefix === item.prefix);
}

function rssItem(item: MarkupElement): EngineResult {
  const guid = field(item, 'guid');
  const permalink = guid?.attributes.ispermalink !== 'false' && /^\s*https?:/.test(shownText(guid));
  return {
    url: shownText(field(item, 'link')).trim() || (permalink ? shownText(guid).trim() : ''),
    title: shownText(field(item, 'title')),
    snippet: htmlToText(shownText(field(item, 'description'))),
    date: shownText(childElements(item, 'pubdate', 'date').at(0)),
  };
}

function atomEntry(entry: MarkupElement): EngineResult {
  const link = childElements(entry, 'link').find(({ attributes: { rel = 'alternate' } }) => rel === 'alternate');
  return {
    url: link?.attributes.href?.trim() ?? '',
    title: atomText(field(entry, 'title')),
    snippet: atomText(field(entry, 'summary', 'content')),
    date: shownText(field(entry, 'published', 'updated')),
  };
}

function atomText(element: MarkupElement | undefined): string {
  return element?.attributes.type?.match(/^(?:text\/)?html$/) ? htmlToText(shownText(element)) : shownText(element);
}
