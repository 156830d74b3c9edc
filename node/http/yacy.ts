import type { Context } from 'hono';
import { z } from 'zod';
import { UNKNOWN_LANGUAGE } from '../../index/mod.js';
import { clientGone } from '../api/client-gone.js';
import { parseInput, wholeNumber } from '../api/values.js';
import { MAX_LIMIT, MAX_RESULTS } from '../search/coordinator/answer.js';
import type { Asker, Searcher } from '../search/searcher.js';
import type { App, AppEnvironment } from './app.js';
import { asJson, asRss, type YacyChannel } from './yacy-formats.js';

/** No node indexes these kinds of content. Any unknown kind means text, as searx sends "0" for that. */
const NOT_INDEXED = new Set(['audio', 'video', 'app']);

/** Clients send many more of YaCy's parameters, which are ignored. */
const SEARCH = z.object({
  query: z.string().default(''),
  startRecord: wholeNumber(0).default(0),
  maximumRecords: wholeNumber(0).default(10),
  contentdom: z.string().toLowerCase().default('text'),
  resource: z.string().toLowerCase().default('global'),
  lr: z.string().default(''),
});

/** Serves the part of YaCy's search API that its clients use. */
export function addYacyApi(app: App, searcher: Searcher): void {
  async function find(
    asked: z.output<typeof SEARCH>,
    asker: Asker,
  ): Promise<Pick<YacyChannel, 'total' | 'results' | 'partial' | 'excluded'>> {
    if (asked.query.trim() === '' || NOT_INDEXED.has(asked.contentdom)) return { total: 0, results: [] };
    const { total, results, coverage, stale, excluded } = await searcher.search({
      query: inLanguage(asked.query, asked.lr),
      // A client that asks past a limit gets what there is, as from YaCy.
      offset: Math.min(asked.startRecord, MAX_RESULTS),
      limit: Math.max(1, Math.min(asked.maximumRecords, MAX_LIMIT)),
      view: asked.contentdom === 'image' ? 'images' : 'pages',
      local: asked.resource === 'local',
      ...asker,
    });
    return {
      total,
      results: results.slice(0, asked.maximumRecords),
      excluded: excluded?.map(({ text }) => text),
      partial: coverage.answered < coverage.of || !!stale,
    };
  }

  async function channelFor(c: Context<AppEnvironment>): Promise<YacyChannel> {
    const url = new URL(c.req.url);
    const asked = parseInput(SEARCH, Object.fromEntries([...url.searchParams].filter(([, value]) => value !== '')));
    return {
      query: asked.query,
      link: `${url.origin}/?q=${encodeURIComponent(asked.query)}`,
      start: asked.startRecord,
      perPage: Math.min(asked.maximumRecords, MAX_LIMIT),
      ...(await find(asked, askerOf(c))),
    };
  }

  app.get('/yacysearch.json', async (c) => c.json(asJson(await channelFor(c))));
  app.get('/yacysearch.rss', async (c) =>
    c.body(asRss(await channelFor(c)), 200, {
      'content-type': 'application/rss+xml; charset=utf-8',
    }),
  );
  app.get('/suggest.json', async (c) => {
    const query = c.req.query('query') ?? c.req.query('q') ?? '';
    return c.json([query, await searcher.complete(query, askerOf(c))]);
  });
}

function askerOf(c: Context<AppEnvironment>): Asker {
  return { private: c.get('operator'), signal: clientGone(c.env.outgoing) };
}

/** Keeps to the language in `lr`, such as `lang_de`, and to pages of unknown language, unless the user typed a `lang:`. */
function inLanguage(query: string, lr: string): string {
  const language = /^(?:lang_)?([a-z]{2,3})(?:[-_][a-z\d-]+)?$/i.exec(lr)?.[1].toLowerCase();
  if (language === undefined || language === 'all' || /(?:^|[\s(])lang:\w/i.test(query)) return query;
  // A leading OR is an ordinary word. It is put in lower case, or it would become an operator after the filter.
  return `lang:${language} OR lang:${UNKNOWN_LANGUAGE} ${query.replace(/^[\s()]*OR\b/, (start) => start.toLowerCase())}`;
}
