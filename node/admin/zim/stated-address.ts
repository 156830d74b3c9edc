import { decodeHTMLAttribute } from 'entities';
import { normaliseUrl } from '../../../crawl/mod.js';

// Each of Kiwix's scrapers leaves a page's own address somewhere in its markup.

/** zimit puts its script first in a page's head. */
const HEAD_LENGTH = 16 * 1024;

/** Returns an attribute of the first tag that `tag` matches. */
function attribute(html: string, tag: RegExp, name: string): string | undefined {
  const value = new RegExp(`\\s${name}=(?:"([^"]*)"|'([^']*)'|([^\\s>]+))`, 'i').exec(tag.exec(html)?.[0] ?? '');
  return value === null ? undefined : decodeHTMLAttribute(value[1] ?? value[2] ?? value[3]);
}

function absolute(href: string | undefined): string | undefined {
  return href === undefined ? undefined : normaliseUrl(href);
}

export function canonicalAddress(html: string): string | undefined {
  return absolute(attribute(html, /<link\s(?=[^<>]*\brel=["']?canonical\b)[^<>]*>/i, 'href'));
}

export function isWikiPage(html: string): boolean {
  return /\sid=["']mw-content-text["']/.test(html);
}

/** Old versions of mwoffliner wrote no canonical link, and linked to the article's revision in a footer. */
export function wikiAddress(html: string): string | undefined {
  const footer = html.slice(Math.max(0, html.lastIndexOf('<!--htdig_noindex-->')));
  const revision = attribute(footer, /<a\s(?=[^<>]*\boldid=)[^<>]*>/, 'href');
  return canonicalAddress(html) ?? absolute(revision?.replace(/[?&]oldid=.*/, '').replace('?title=', ''));
}

/** DevDocs ends each page with a link to the page that it was made from. */
export function attributedAddress(html: string): string | undefined {
  return absolute(attribute(html, /<a\s(?=[^<>]*\b_attribution-link\b)[^<>]*>/, 'href'));
}

/** zimit passes the host, the scheme and the address to the script that replays the page. */
export function replayedAddress(html: string): string | undefined {
  const call = /getWombatInfo\(\s*current_url,(?:\s*[^\s,]+,){2}\s*(["'])(https?:\S+)\1,/;
  return absolute(call.exec(html.slice(0, HEAD_LENGTH))?.[2]);
}

/** sotoki links a question's heading to the question. The result is its path in the archive and on the site. */
export function questionPath(html: string): string | undefined {
  const href = attribute(html, /<h1\b[^<>]*>\s*<a\s(?=[^<>]*\bquestion-hyperlink\b)[^<>]*>/, 'href');
  return href?.replace(/^(?:\.\.?\/)*/, '');
}
