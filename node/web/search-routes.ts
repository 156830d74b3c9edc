import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { catchExpected, headersOf, statusOf } from '../api/failures.js';
import { parseInput } from '../api/values.js';
import type { Node } from '../assembly/node.js';
import { NodeError } from '../runtime/errors.js';
import type { SearchAnswer, SearchRequest } from '../search/coordinator/answer.js';
import type { Asker } from '../search/searcher.js';
import { assetPath } from './assets.js';
import type { ClickReporting } from './click-links.js';
import {
  askerOf,
  filledFields,
  isEncrypted,
  isFromElsewhere,
  isPrefetch,
  type WebApp,
  type WebContext,
} from './context.js';
import { copyPage } from './copy-view.js';
import { KEY_PARAMETER } from './keyed-links.js';
import { type KnownSiteParts, type KnownSites, MAX_KNOWN_SITES } from './known-sites.js';
import { html } from './markup.js';
import { takeNotice } from './operator-frame.js';
import {
  ANY_LANGUAGE,
  filterText,
  LANGUAGE_CODE,
  overridesLanguage,
  PAGE_SIZE,
  SEARCH_FORM,
  type SearchForm,
  searchPath,
  siteFault,
  withFilters,
} from './search-form.js';
import { homePage, refusedPage, resultsPage, type SearchOutcome } from './search-view.js';
import { isForeign } from './sources-view.js';

const LANGUAGE_COOKIE = 'rookery-language';
const YEAR_SECONDS = 365 * 86_400;
/** A page never waits for sources. Its script asks again, and each such request waits this long for them. */
const SOURCES_POLL_MS = 1000;

type PageAsker = Asker & Pick<SearchRequest, 'local'>;

export type SearchRouteParts = KnownSiteParts & Pick<Node, 'world' | 'searcher' | 'metasearch' | 'clicks' | 'observer'>;

export function addSearchRoutes(pages: WebApp, node: SearchRouteParts, known: KnownSites): void {
  pages.get('/', async (c) => {
    const { viewer } = c.var;
    const form = parseInput(SEARCH_FORM, filledFields(Object.entries(c.req.query())));
    if (c.req.query('remember') !== undefined) return rememberLanguage(c, form);
    if (form.q === '') return c.html(homePage(viewer, await isEmpty(node, askerOf(c))));
    // A browser may load results ahead while a query is still being typed in its address bar.
    if (isPrefetch(c)) return c.body(null, 503);
    const sources = node.metasearch.sources.offeredTo(viewer.operator).map(({ name }) => name);
    // A link on another site is not the user's wish to send a query out.
    if (sources.length === 0 || isFromElsewhere(c) || (form.view ?? 'pages') !== 'pages') form.sources = undefined;
    const continues = c.req.query('continued') !== undefined;
    // Peers and sources see a query, and the Site filter offers private sites, so a search of one stays on this node.
    const local = viewer.operator && form.site !== undefined && (await isPrivateSite(node, form.site, askerOf(c)));
    if (local) form.sources = undefined;
    const asker = { ...askerOf(c), local, continues, wait: c.req.query('live') === undefined ? 0 : SOURCES_POLL_MS };
    const choices = { sites: offeredSites(await known.list(viewer.operator)), preferred: preferredLanguage(c) };
    const fault = form.site && siteFault(form.site);
    if (fault) return c.html(refusedPage(viewer, form, { ...choices, siteFault: fault }), 400);
    const found = await catchExpected(() => find(node, form, choices.preferred, asker));
    if (found instanceof NodeError) {
      return c.html(refusedPage(viewer, form, choices, found), statusOf(found), headersOf(found));
    }
    // This node may hold no page of a site that the swarm has.
    const sites = offeredSites([...hostsOf(found.answer), ...choices.sites]);
    const reporting = viewer.session && node.clicks.history.learning ? reportingOf(c) : undefined;
    return c.html(
      resultsPage(viewer, form, found, {
        sources: local ? [] : sources,
        sites,
        local,
        reporting,
        notice: takeNotice(c),
      }),
    );
  });

  // The answer has OpenSearch's format for suggestions, so that the browser's address bar can use it too.
  pages.get('/complete', async (c) => {
    const query = c.req.query('q') ?? '';
    const completions = await node.searcher.complete(query, askerOf(c));
    return c.json([query, completions]);
  });

  pages.get('/copy', async (c) => {
    const { viewer } = c.var;
    const page = await node.searcher.page(c.req.query('url') ?? '', askerOf(c));
    return c.html(copyPage(viewer, page, c.req.query('q') ?? '', c.req.query('section')));
  });

  pages.get('/opensearch.xml', async (c) => {
    const origin = `${isEncrypted(c) ? 'https' : 'http'}://${c.req.header('host')}`;
    // prettier-ignore
    const description = await html`<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>rookery</ShortName>
  <Description>Search the pages of this node's swarm</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image width="16" height="16" type="image/svg+xml">${origin}${assetPath('icon.svg')}</Image>
  <Url type="text/html" method="get" template="${origin}/?q={searchTerms}"/>
  <Url type="application/x-suggestions+json" method="get" template="${origin}/complete?q={searchTerms}"/>
</OpenSearchDescription>
`;
    return c.body(description.toString(), 200, { 'content-type': 'application/opensearchdescription+xml' });
  });
}

/** Whether a Site filter names a host of which this node has private pages and no shared ones. No peer is asked. */
async function isPrivateSite({ own, searcher }: SearchRouteParts, site: string, { signal }: Asker): Promise<boolean> {
  const host = URL.parse(`http://${site.replace(/^(?:https?:\/\/|\*?\.)/i, '')}`)?.host;
  if (host === undefined || own.pages.pages === 0) return false;
  const finds = async (withPrivate: boolean): Promise<boolean> => {
    const request = { query: `site:${host}`, limit: 1, local: true, meaning: false, rerank: false, signal };
    return (await searcher.search({ ...request, private: withPrivate })).results.length > 0;
  };
  return !(await finds(false)) && finds(true);
}

function offeredSites(hosts: string[]): string[] {
  return [...new Set(hosts)].slice(0, MAX_KNOWN_SITES).sort();
}

function hostsOf({ results }: SearchAnswer): string[] {
  return results.flatMap((result) => (!isForeign(result) && !result.private && URL.parse(result.url)?.host) || []);
}

function reportingOf(c: WebContext): ClickReporting {
  return c.req.query(KEY_PARAMETER) === undefined ? 'script' : 'redirect';
}

function preferredLanguage(c: WebContext): string | undefined {
  const language = getCookie(c, LANGUAGE_COOKIE) ?? '';
  return LANGUAGE_CODE.test(language) && language !== ANY_LANGUAGE ? language : undefined;
}

function rememberLanguage(c: WebContext, form: SearchForm): Response {
  if (isFromElsewhere(c)) return c.redirect(searchPath(form, {}), 303);
  if (form.lang === undefined || form.lang === ANY_LANGUAGE) deleteCookie(c, LANGUAGE_COOKIE);
  else setCookie(c, LANGUAGE_COOKIE, form.lang, { httpOnly: true, sameSite: 'Lax', maxAge: YEAR_SECONDS });
  return c.redirect(searchPath(form, { lang: undefined }), 303);
}

/** A preferred language narrows a search only if some page in it matches. */
async function find(
  node: SearchRouteParts,
  form: SearchForm,
  preferred: string | undefined,
  asker: PageAsker,
): Promise<SearchOutcome> {
  const applies = preferred !== undefined && form.lang === undefined && !overridesLanguage(form.q);
  if (applies) {
    // Most sources ignore the language, so the swarm alone decides whether it narrows the search.
    const own = await search(node, { ...form, lang: preferred, sources: undefined }, asker);
    if (own.total > 0) {
      const answer = form.sources === undefined ? own : await search(node, { ...form, lang: preferred }, asker);
      return { answer, preferred, preference: 'applied', empty: false };
    }
  }
  const answer = await search(node, form, asker);
  const empty = answer.total === 0 && answer.sources === undefined && (await isEmpty(node, asker));
  return { answer, preferred, preference: applies ? 'unmatched' : undefined, empty };
}

async function search(node: SearchRouteParts, form: SearchForm, asker: PageAsker): Promise<SearchAnswer> {
  const filters = filterText(form, node.world.clock.now());
  const answer = await node.metasearch.search({
    query: withFilters(form.q, filters),
    view: form.view,
    topic: form.topic,
    sources: form.sources !== undefined,
    offset: ((form.page ?? 1) - 1) * PAGE_SIZE,
    limit: PAGE_SIZE,
    explain: true,
    ...asker,
  });
  // The other queries end in the same filters as this one. Those are cut off, since the form adds them again.
  const cut = (query: string): string => query.slice(0, query.length - filters.length);
  const [excluded, flags] = [answer.excluded, answer.flags].map((alternatives) =>
    alternatives?.map(({ text, instead }) => ({ text, instead: cut(instead) })),
  );
  // A private site lacks nothing for the partitions that other members hold.
  const isWhole = asker.local && answer.reindexing === undefined;
  const coverage = isWhole ? { ...answer.coverage, answered: answer.coverage.of } : answer.coverage;
  return { ...answer, coverage, suggestion: answer.suggestion && cut(answer.suggestion), excluded, flags };
}

/** Whether there is nothing at all for this viewer to find. Peers are asked only if this node holds no page. */
async function isEmpty({ shared, own, observer }: SearchRouteParts, asker: Asker): Promise<boolean> {
  if (shared.pages.pages > 0 || (asker.private && own.pages.pages > 0)) return false;
  const { pages, partitions } = await observer.queuedStatus(asker.signal);
  return pages.swarm === 0 && partitions.lost === 0;
}
