import { z } from 'zod';
import { type Engine, LIST_DEPTH, QUERY_MARK, SourceFailure } from './engine.js';
import { firstJson, optionalText, parseJson, readAnswer, uncheckedList, validItems } from './json.js';
import { htmlToText, linkTargets } from './markup.js';

const SITE_INFO = z.object({
  query: z.object({ general: z.object({ sitename: z.string(), server: z.string(), articlepath: z.string() }) }),
});
const REFUSAL = z.object({ error: z.object({ code: z.string(), info: z.string() }) });
const ANSWER = z.object({ query: z.object({ search: uncheckedList }) });
const HIT = z.object({ title: z.string(), snippet: optionalText, timestamp: optionalText });
/** Without `srwhat`, a wiki that searches its own database reads the text only if no title matches. */
const SEARCH = `action=query&list=search&srwhat=text&srprop=snippet%7Ctimestamp&srlimit=${LIST_DEPTH}&format=json`;

/** A MediaWiki, through its Action API. Each of its pages names that API in a link with the relation EditURI. */
export const mediawiki: Engine = {
  operators: [],
  async detect(site) {
    const named = linkTargets(site.page, 'edituri').slice(0, 1);
    const usual = site.folders.flatMap((folder) => [`${folder}api.php`, `${folder}w/api.php`]);
    const urls = [...named, ...usual].map((url) => `${url.split('?')[0]}?action=query&meta=siteinfo&format=json`);
    const found = await firstJson(site, urls, z.union([SITE_INFO, REFUSAL]));
    if (found === undefined) return [];
    if ('error' in found.value) throw refused(found.value);
    const { sitename, server, articlepath } = found.value.query.general;
    // The server may be given without a scheme.
    const articleUrl = URL.parse(server + articlepath, found.url)?.href;
    return [{ template: `${found.url.split('?')[0]}?${SEARCH}&srsearch=${QUERY_MARK}`, title: sitename, articleUrl }];
  },
  read({ text }, { articleUrl = '' }) {
    const refusal = parseJson(text, REFUSAL);
    if (refusal !== undefined) throw refused(refusal);
    return validItems(readAnswer(text, ANSWER).query.search, HIT).map(({ title, snippet, timestamp }) => ({
      url: articleUrl.replace('$1', () => titleInUrl(title)),
      title,
      snippet: htmlToText(snippet),
      date: timestamp,
    }));
  },
};

function refused({ error }: z.output<typeof REFUSAL>): SourceFailure {
  return new SourceFailure(`it says: ${error.info.replace(/\.$/, '')}`);
}

/** Escapes the characters that the wiki does in its own links, so that a crawled page has the same URL. */
function titleInUrl(title: string): string {
  const escaped = encodeURIComponent(title.toWellFormed().replaceAll(' ', '_')).replaceAll("'", '%27');
  return escaped.replace(/%(?:3B|40|24|2C|2F|3A)/g, decodeURIComponent);
}
