import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { type Context, Hono } from 'hono';
import type { Supervisor } from '../admin/moving/supervisor.js';
import { readBody } from '../api/body.js';
import { clientGone } from '../api/client-gone.js';
import { bodyOf, headersOf, publicError, statusOf } from '../api/failures.js';
import type { RequestContext } from '../api/route.js';
import { type ListedRoute, ROUTES } from '../api/routes/mod.js';
import { filledQuery, parseInput } from '../api/values.js';
import type { Node } from '../assembly/node.js';
import { NodeError } from '../runtime/errors.js';
import type { WebApp } from '../web/context.js';
import { PageHistory } from '../web/history.js';
import { checkPath, checkSender, isOperator, offers } from './guards.js';
import { countRequests } from './metrics.js';
import { addSiteSearch } from './site-search.js';
import { sendEvents, sendFile, sendJson } from './streaming.js';
import { addYacyApi } from './yacy.js';

export type AppEnvironment = { Bindings: HttpBindings; Variables: { operator: boolean } };
export type App = Hono<AppEnvironment> & {
  /** The server starts and stops this with the app. */
  history: PageHistory;
};

/** Says who may call beside the operator and the programs of this machine. */
export interface HttpAccess {
  /** Whether a request may name any host, and not only a loopback one. */
  anyHost: boolean;
  /** The pages of each of these sites may search that site. */
  sites?: readonly URL[];
  /** This lasting token opens `/metrics` and nothing else. */
  metricsToken?: string;
}

export interface AppOptions extends HttpAccess {
  node: Node;
  token: string;
  supervisor: Supervisor;
  /** The data folder, which the web pages name in the commands that they suggest. */
  folder?: string;
}

export function createApp({ node, token, anyHost, sites = [], metricsToken, supervisor, folder }: AppOptions): App {
  const history = new PageHistory(node);
  const app: App = Object.assign(new Hono<AppEnvironment>(), { history });
  const { log } = node.world;

  app.use((c, next) => {
    const { incoming, outgoing } = c.env;
    outgoing.setHeader('x-content-type-options', 'nosniff');
    outgoing.setHeader('referrer-policy', 'no-referrer');
    outgoing.setHeader('cache-control', 'no-store');
    checkPath(incoming.url);
    return next();
  });
  // The counting comes first, so that it sees every request.
  const scrape = countRequests(app, node);
  addSiteSearch(app, node.searcher, sites, anyHost);

  app.use((c, next) => {
    const { incoming } = c.env;
    // Without a referrer, browsers post the node's own forms with a null origin. The session's key guards those.
    const isForm = incoming.headers.origin === 'null' && c.req.path.startsWith('/operator/');
    checkSender(incoming.headers.host, isForm ? undefined : incoming.headers.origin, anyHost);
    const { authorization } = incoming.headers;
    const isScrape = c.req.path === '/metrics' && metricsToken !== undefined && offers(authorization, metricsToken);
    c.set('operator', isScrape || isOperator(authorization, token));
    return next();
  });

  app.get('/metrics', scrape);
  addYacyApi(app, node.searcher);
  app.get('/api/v1/openapi.json', async (c) => c.json((await import('./openapi.js')).OPENAPI_DOCUMENT));

  for (const route of ROUTES) {
    app.on(route.method, `/api/v1${route.path}`, async (c) => {
      const operator = c.get('operator');
      if (route.access === 'operator' && !operator) {
        throw new NodeError(
          'unauthorized',
          'this needs the token in the data folder\'s node.json; send "Authorization: Bearer TOKEN"',
        );
      }
      const input = parseInput(route.input, { ...(await fieldsOf(route, c)), ...c.req.param() });
      const context = contextOf(c, { node, operator, supervisor, sites });
      if ('handle' in route) sendJson(c.env.outgoing, await route.handle(input, context));
      else if ('upload' in route) await sendEvents(c.env.outgoing, log, (emit) => route.upload(input, context, emit));
      else {
        const headers = { 'content-type': route.mediaType, ...(await route.headers?.(input, context)) };
        await sendFile(c.env.outgoing, log, headers, route.download(input, context));
      }
      return RESPONSE_ALREADY_SENT;
    });
  }

  let pages: Promise<WebApp> | undefined;
  app.all('*', async (c) => {
    if (c.req.path.startsWith('/api/')) {
      throw new NodeError('not-found', 'there is no such route for this method; docs/api.md lists them');
    }
    pages ??= import('../web/pages.js').then(({ createWebApp }) =>
      createWebApp({ node, history, token, folder, anyHost }),
    );
    return (await pages).fetch(c.req.raw, { ...c.env, hasToken: c.get('operator') });
  });
  app.onError((error, c) => {
    const failure = publicError(error, c.env.outgoing, log);
    return c.json(bodyOf(failure), statusOf(failure), headersOf(failure));
  });
  return app;
}

function contextOf(c: Context<AppEnvironment>, known: Omit<RequestContext, 'signal' | 'body'>): RequestContext {
  return {
    ...known,
    // The signal and the body are made on demand, since most routes need neither.
    get signal() {
      return clientGone(c.env.outgoing);
    },
    // A handler that stops reading early must not close the connection, since it has yet to say why it stopped.
    get body() {
      return c.env.incoming.iterator({ destroyOnReturn: false });
    },
  };
}

async function fieldsOf(route: ListedRoute, c: Context<AppEnvironment>): Promise<object> {
  if (route.method === 'GET' || 'upload' in route) return filledQuery(c.req.query());
  const body = await readBody(c.env.incoming);
  try {
    const fields: unknown = body === '' ? {} : JSON.parse(body);
    if (typeof fields === 'object' && fields !== null && !Array.isArray(fields)) return fields;
  } catch {
    // Malformed JSON is refused below, like any other body that is not an object.
  }
  throw new NodeError('bad-request', 'the body is no JSON object; send one');
}
