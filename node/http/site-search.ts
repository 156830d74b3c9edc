import { readFile } from 'node:fs/promises';
import type { Context } from 'hono';
import { etag } from 'hono/etag';
import { z } from 'zod';
import { clientGone } from '../api/client-gone.js';
import { filledQuery, oneOf, parseInput, wholeNumber } from '../api/values.js';
import { NodeError } from '../runtime/errors.js';
import { MATCHES, MAX_LIMIT, MAX_RESULTS } from '../search/coordinator/answer.js';
import type { Searcher } from '../search/searcher.js';
import { searchSite } from '../search/site-search.js';
import type { App, AppEnvironment } from './app.js';
import { requireSite, siteOf } from './site-access.js';

// The compiler does not copy the assets to dist/, so the built module reads them from the source folder.
const ASSETS = new URL(import.meta.url.endsWith('.ts') ? 'assets/' : '../../../node/http/assets/', import.meta.url);
const PAGES_IN_BOX = 8;
const SECTIONS_IN_BOX = 3;

const offset = wholeNumber(0, MAX_RESULTS).optional();
const BOX_SEARCH = z.object({ q: z.string(), offset });
const API_SEARCH = z.object({
  q: z.string(),
  limit: wholeNumber(1, MAX_LIMIT).optional(),
  offset,
  match: oneOf(MATCHES).optional(),
  view: z.literal('pages', "a site's search has only the view pages").optional(),
});

/**
 * Serves the sites of `--site-search`. These routes come before the guards of all others, and never see a token or a
 * cookie. A proxy that passes on only `/site-search/` therefore opens nothing else, whatever headers it sends.
 */
export function addSiteSearch(app: App, searcher: Searcher, sites: readonly URL[], anyHost: boolean): void {
  let script: Promise<string> | undefined;
  app.get('/site-search/search.js', etag(), async (c) => {
    if (sites.length === 0) throw new NodeError('not-found', 'no site has a search box; start with --site-search URL');
    return c.body(await (script ??= loadScript()), 200, {
      'content-type': 'text/javascript; charset=utf-8',
      'cache-control': 'no-cache',
      // Pages with an `integrity` attribute or an embedder policy need these.
      'access-control-allow-origin': '*',
      'cross-origin-resource-policy': 'cross-origin',
    });
  });

  app.get('/site-search/results', async (c) => {
    const site = requireSite(sites, c.env.incoming.headers, c.req.query('from'), anyHost);
    const { q, ...range } = admit(c, site, BOX_SEARCH);
    const box = { limit: PAGES_IN_BOX, sections: SECTIONS_IN_BOX, typing: true };
    return c.json(await searchSite(searcher, site, { query: q, ...range, ...box, signal: clientGone(c.env.outgoing) }));
  });

  app.all('/site-search/*', () => {
    throw new NodeError('not-found', 'there is no such route for this method; the script is /site-search/search.js');
  });

  // Any other caller of these two goes on to the guards and the usual routes.
  const callerOf = (c: Context): URL | undefined => siteOf(sites, c.req.header('origin'), c.req.query('from'));
  app.get('/api/v1/search', async (c, next) => {
    const site = callerOf(c);
    if (site === undefined) return next();
    const { q, ...options } = admit(c, site, API_SEARCH);
    return c.json(await searchSite(searcher, site, { query: q, ...options, signal: clientGone(c.env.outgoing) }));
  });
  app.get('/api/v1/suggest', async (c, next) => {
    const site = callerOf(c);
    if (site === undefined) return next();
    const { q } = admit(c, site, API_SEARCH.pick({ q: true }));
    return c.json({ suggestions: await searcher.completeOnSite(site, q, clientGone(c.env.outgoing)) });
  });
}

/** Lets the site's pages read the response, even if it is a failure, and returns the request's input. */
function admit<Input>(c: Context<AppEnvironment>, site: URL, schema: z.ZodType<Input>): Input {
  c.header('access-control-allow-origin', site.origin);
  c.header('vary', 'origin');
  return parseInput(schema, filledQuery(c.req.query()));
}

/** The style sheet travels inside the script, since a page's Content-Security-Policy may forbid loading one. */
async function loadScript(): Promise<string> {
  const read = (name: string): Promise<string> => readFile(new URL(name, ASSETS), 'utf8');
  const [code, style] = await Promise.all([read('site-search.js'), read('site-search.css')]);
  return code.replace("'site-search.css'", () => JSON.stringify(style));
}
