import { createRequire } from 'node:module';
import type * as Cheerio from 'cheerio/slim';
import type { Selectors } from './resource.js';

let cheerio: typeof Cheerio | undefined;

/** Few jobs have selectors, so cheerio loads on first use. */
function load(html: string, xhtml: boolean): Cheerio.CheerioAPI {
  cheerio ??= createRequire(import.meta.url)('cheerio/slim') as typeof Cheerio;
  return cheerio.load(html, { xml: { xmlMode: false, recognizeSelfClosing: xhtml } });
}

/** Returns the reason why one of the selectors is invalid, if one is. */
export function checkSelectors({ keep, drop }: Selectors): string | undefined {
  for (const selector of [...keep, ...drop]) {
    if (selector.trim() === '') return 'a CSS selector is empty';
    try {
      load('<p></p>', false).root().find(selector);
    } catch (error) {
      return `${JSON.stringify(selector)} is not a CSS selector: ${(error as Error).message.trim()}`;
    }
  }
  return undefined;
}

/** Returns the markup that the selectors leave, in document order, or undefined if `keep` matches nothing. */
export function select(html: string, xhtml: boolean, { keep, drop }: Selectors): string | undefined {
  const $ = load(html, xhtml);
  for (const selector of drop) $.root().find(selector).replaceWith(' ');
  if (keep.length === 0) return $.html();
  const kept = new Set<unknown>($.root().find(keep.join(',')));
  const outermost = $.root()
    .find('*')
    .toArray()
    .filter((element) => {
      if (!kept.has(element)) return false;
      for (let parent = element.parent; parent !== null; parent = parent.parent) if (kept.has(parent)) return false;
      return true;
    });
  return outermost.length === 0 ? undefined : outermost.map((element) => $.html(element)).join('<br>');
}
