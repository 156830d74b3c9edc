import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, test, vi } from 'vitest';
import { ROUTES } from '../../../node/api/routes/mod.js';
import { site } from '../../e2e/harness.js';
import { AS_OPERATOR, jsonLines, serveApi } from '../../support/api.js';
import { html } from '../../support/site.js';
import { settle, startTestNode } from '../../support/swarm.js';

const PAGE = 'https://example.org/';

type Body = { content: Record<string, { schema?: object }> };

interface Operation {
  operationId: string;
  parameters: { name: string; in: string; required?: boolean; schema: { type?: unknown } }[];
  requestBody?: Body;
  responses: Record<string, Body>;
}

interface OpenApi {
  openapi: string;
  servers: { url: string }[];
  components: object;
  paths: Record<string, Record<string, Operation>>;
}

/** The document allows fields that it does not name, for later versions. This one must name all that it sends. */
function closed(schema: unknown) {
  return JSON.parse(JSON.stringify(schema), (_, value) =>
    value?.type === 'object' && value.properties ? { additionalProperties: false, ...value } : value,
  );
}

async function serve() {
  const node = await startTestNode();
  const api = await serveApi(node);
  const document = (await (await fetch(`${api.url}/api/v1/openapi.json`)).json()) as OpenApi;
  const ajv = new Ajv2020({ strict: false });
  const expectFit = (schema: object, value: unknown, what: string) => {
    const fits = ajv.validate(closed({ ...schema, components: document.components }), value);
    expect(fits, `${what}: ${JSON.stringify(ajv.errors)}`).toBe(true);
  };

  /** Makes a request as the document describes it, and checks the answer against the document. */
  async function call(name: string, input: Record<string, unknown> = {}, file?: string) {
    const [method, template] = name.split(' ');
    const { parameters, requestBody, responses } = document.paths[template][method.toLowerCase()];
    const fields = { ...input };
    const query = new URLSearchParams();
    let path = template;
    for (const parameter of parameters.filter((each) => each.name in fields)) {
      expectFit(parameter.schema, fields[parameter.name], parameter.name);
      if (parameter.in === 'path') path = path.replace(`{${parameter.name}}`, String(fields[parameter.name]));
      else query.set(parameter.name, String(fields[parameter.name]));
      delete fields[parameter.name];
    }
    expectFit(requestBody?.content['application/json']?.schema ?? { maxProperties: 0 }, fields, name);
    const body = method === 'GET' ? {} : { body: file ?? JSON.stringify(fields) };
    const response = await fetch(`${api.url}${document.servers[0].url}${path}?${query.toString()}`, {
      method,
      ...body,
      ...AS_OPERATOR,
    });
    const type = response.headers.get('content-type')!.split(';')[0];
    const { schema } = (responses[response.status] ?? responses.default).content[type];
    const text = await response.text();
    const values =
      schema === undefined
        ? []
        : text
            .trim()
            .split('\n')
            .map((line) => JSON.parse(line));
    for (const value of values) expectFit(schema!, value, name);
    return { status: response.status, value: values.at(-1) };
  }
  return { ...api, node, document, ajv, call };
}

test('the document describes every route, and real answers fit it', async () => {
  const { node, document, ajv, call } = await serve();
  const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ name: `${method.toUpperCase()} ${path}`, ...operation })),
  );
  expect(document.openapi).toBe('3.1.0');
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(ROUTES.length);
  for (const { name, parameters } of operations) {
    const inPath = parameters.filter((each) => each.in === 'path' && each.required).map((each) => `{${each.name}}`);
    expect(inPath).toEqual(name.match(/\{\w+\}/g) ?? []);
    for (const { schema } of parameters) expect(ajv.validateSchema(schema) && schema.type, name).toBeTruthy();
  }

  const web = await site({ '/': html('walnut', PAGE) });
  const pages = [
    { url: PAGE, text: 'walnut', date: '2024-03-01', images: [{ url: '/w.png', alt: 'walnut' }] },
    { url: `${PAGE}mine`, text: 'my walnut', private: true },
    {},
  ];
  await call('POST /import', { private: false }, jsonLines(pages));
  await call('POST /import/finish', { ids: [] });
  const { id } = (await call('POST /jobs', { seeds: [web.url('/'), web.url('/absent')], depth: 0 })).value;
  await settle(node);
  const plain = operations.filter(
    ({ name, parameters }) => name.startsWith('GET') && !parameters.some(({ required }) => required),
  );
  for (const { name } of plain) await call(name);
  const calls: [string, Record<string, unknown>][] = [
    ['GET /search', { q: 'walnut', explain: true, limit: 5, match: 'any' }],
    ['GET /search', { q: 'walnut', view: 'images' }],
    ['GET /search', { q: 'wallnut' }],
    ['GET /suggest', { q: 'wal' }],
    ['GET /page', { url: PAGE }],
    ['GET /why', { url: PAGE }],
    ['GET /why', { url: web.url('/absent') }],
    ['GET /jobs/{id}', { id }],
    ['POST /jobs/{id}/{action}', { id, action: 'cancel' }],
    ['POST /weights', { host: 'example.org', weight: 2 }],
    ['POST /remove', { urls: [PAGE] }],
    ['POST /block', { hosts: ['example.net'] }],
    ['POST /unblock', { hosts: ['example.net'] }],
    ['POST /stop', {}],
  ];
  for (const [name, input] of calls) expect((await call(name, input)).status, name).toBe(200);
});

test('the answers of a node that is upgrading fit the document', async () => {
  const { node, call } = await serve();
  const reindexing = { done: 3, total: 8 };
  const upgrade = { reindexing, outdated: [node.swarm.self] };
  const [status, answer] = [await node.observer.status(), await node.searcher.search({ query: 'walnut' })];
  vi.spyOn(node.observer, 'status').mockResolvedValue({ ...status, upgrade });
  vi.spyOn(node.searcher, 'search').mockResolvedValue({ ...answer, reindexing });
  expect((await call('GET /status')).value.upgrade).toEqual(upgrade);
  expect((await call('GET /search', { q: 'walnut' })).value.reindexing).toEqual(reindexing);
});

test('errors fit the document, and keep their codes', async () => {
  const { call } = await serve();
  await call('POST /block', { hosts: ['127.0.0.1:9'] });
  const failures: [string, Record<string, unknown>, number, string][] = [
    ['GET /search', {}, 400, 'bad-request'],
    ['POST /import', { private: true, publish: true }, 400, 'bad-request'],
    ['GET /search', { q: 'word '.repeat(5000) }, 400, 'query-limit'],
    ['GET /search', { q: 'walnut', plan: 'fagin' }, 400, 'plan-unavailable'],
    ['GET /page', { url: PAGE }, 404, 'not-found'],
    ['GET /jobs/{id}', { id: 'absent' }, 404, 'no-such-job'],
    ['POST /jobs', { seeds: ['http://127.0.0.1:9/'] }, 409, 'blocked'],
  ];
  for (const [name, input, status, code] of failures) {
    expect(await call(name, input)).toMatchObject({ status, value: { error: { code } } });
  }
});
