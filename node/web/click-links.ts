import type { SearchResult } from '../search/coordinator/answer.js';
import { externalLink, type Html, html, type HtmlPart, pathTo } from './markup.js';

/** A page's script reports a click beside following the link. A browser without scripts goes by a redirect. */
export type ClickReporting = 'script' | 'redirect';

/** `target` is the link's address, which may name a section of the result's page. */
export function reportingLink(
  reporting: ClickReporting | undefined,
  click: { query: string; position: number } & Pick<SearchResult, 'url'>,
  target: string,
  content: HtmlPart,
): Html {
  if (reporting === undefined || !/^https?:\/\//.test(target)) return externalLink(target, content);
  if (reporting === 'redirect') {
    return html`<a href="${pathTo('/operator/open', { ...click, url: target })}" rel="noreferrer">${content}</a>`;
  }
  const fields = new URLSearchParams({ ...click, position: String(click.position) }).toString();
  return html`<a href="${target}" rel="noreferrer" data-click="${fields}">${content}</a>`;
}
