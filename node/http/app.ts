import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { type Context, Hono } from 'hono';
import type { Supervisor } from '../admin/moving/supervisor.js';
import { readBody } from '../api/body.js';
import { Download } from '../api/download.js';
import { explain, statusOf } from '../api/failures.js';
import { type Call, parseInput, type Route } from '../api/route.js';
import { ROUTES } from '../api/routes/mod.js';
import { SearchBound } from '../api/search-bound.js';
import type { Node } from '../assembly/node.js';
import { NodeError } from '../runtime/errors.js';
import type { Log } from '../runtime/world.js';
import { PageHistory } from '../web/history.js';
import type { Pages } from '../web/pages.js';
import { checkSender, isOperator } from './guards.js';
import { addIntegrations } from './integrations.js';

export type AppEnvironment = { Bindings: HttpBindings; Variables: { operator: boolean } };
export type App = Hono<AppEnvironment> & {
  /** Runs while the app is served. */
  history: PageHistory;
};

export interface AppOptions {
  node: Node;
  token: string;
  /** Whether it may be reached under any name. */
  anyHost: boolean;
  supervisor: Supervisor;
}

/** What the routes outside the table share with those in it. */
export interface AppContext {
  node: Node;
  bound: SearchBound;
}

export function createApp({ node, token, anyHost, supervisor }: AppOptions): App {
  const history = new PageHistory(node);
  const app: App = Object.assign(new Hono<AppEnvironment>(), { history });
  const bound = new SearchBound();
  const { log } = node.world;

  app.use((c, next) => {
    const { incoming, outgoing } = c.env;
    outgoing.setHeader('x-content-type-options', 'nosniff');
    outgoing.setHeader('referrer-policy', 'no-referrer');
    outgoing.setHeader('cache-control', 'no-store');
    // Without a referrer, browsers post the page's own forms with no origin. Those carry a token of their own.
    const isForm = incoming.headers.origin === 'null' && c.req.path.startsWith('/operator/');
    checkSender(incoming.headers.host, isForm ? undefined : incoming.headers.origin, anyHost);
    c.set('operator', isOperator(incoming.headers.authorization, token));
    return next();
  });

  // First, so that its middleware sees every route.
  addIntegrations(app, { node, bound });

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
      const call = callOf(c, { node, operator, supervisor });
      if ('upload' in route) return answerInLines(c, log, (emit) => route.upload(input, call, emit));
      const answer = route.bounded ? bound.admit(() => route.handle(input, call)) : route.handle(input, call);
      const output = await answer;
      if (!(output instanceof Download)) return c.json(output as object);
      await output.send(c.env.outgoing, (error) => explain(error, c, log));
      return RESPONSE_ALREADY_SENT;
    });
  }

  let pages: Promise<Pages> | undefined;
  app.all('*', async (c) => {
    if (c.req.path.startsWith('/api/')) {
      throw new NodeError('not-found', 'there is no such route for this method; docs/api.md lists them');
    }
    pages ??= import('../web/pages.js').then(({ createPages }) => createPages({ node, bound, history, token }));
    return (await pages).fetch(c.req.raw, { ...c.env, hasToken: c.get('operator') });
  });
  app.onError((error, c) => {
    const failure = explain(error, c, log);
    if (failure.code === 'busy') c.header('retry-after', '1');
    if (failure.code === 'unauthorized') c.header('www-authenticate', 'Bearer');
    return c.json(bodyOf(failure), statusOf(failure));
  });
  return app;
}

function callOf(c: Context<AppEnvironment>, known: Pick<Call, 'node' | 'operator' | 'supervisor'>): Call {
  return {
    ...known,
    // Both are made on demand, since most routes need neither.
    get signal() {
      const gone = new AbortController();
      c.env.outgoing.once('close', () => gone.abort());
      return gone.signal;
    },
    // A reader that stops early must not close the connection, on which it is still to say why.
    get body() {
      return c.env.incoming.iterator({ destroyOnReturn: false });
    },
  };
}

/** A parameter that is left empty, as forms do, is not given. */
function queryOf(c: Context<AppEnvironment>): object {
  return Object.fromEntries(Object.entries(c.req.query()).filter(([name, value]) => value !== '' || name === 'q'));
}

async function fieldsOf(route: Route, c: Context<AppEnvironment>): Promise<object> {
  if (route.method === 'GET' || 'upload' in route) return queryOf(c);
  const body = await readBody(c.env.incoming);
  try {
    const fields: unknown = body === '' ? {} : JSON.parse(body);
    if (typeof fields === 'object' && fields !== null && !Array.isArray(fields)) return fields;
  } catch {
    // Refused below, like any other body that is no object.
  }
  throw new NodeError('bad-request', 'the body is no JSON object; send one');
}

async function answerInLines(
  c: Context<AppEnvironment>,
  log: Log,
  produce: (emit: (value: unknown) => void) => Promise<void>,
): Promise<Response> {
  const { outgoing } = c.env;
  const emit = (value: unknown): void => void outgoing.write(`${JSON.stringify(value)}\n`);
  outgoing.writeHead(200, { 'content-type': 'application/x-ndjson' }).flushHeaders();
  await produce(emit).catch((error: unknown) => emit(bodyOf(explain(error, c, log))));
  outgoing.end();
  return RESPONSE_ALREADY_SENT;
}

function bodyOf({ code, message }: NodeError): object {
  return { error: { code, message } };
}
