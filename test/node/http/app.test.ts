import { readFile } from 'node:fs/promises';
import { request } from 'undici';
import { expect, test } from 'vitest';
import { ROUTES } from '../../../node/api/routes/mod.js';
import { serveApi } from '../../support/api.js';
import { settle, startTestNode, type TestNodeOptions } from '../../support/swarm.js';

const OPERATOR = { authorization: 'Bearer secret' };
const MARKUP = '"><script>alert(1)</script>';
const PAGES = [
  { url: 'https://example.org/open', title: MARKUP, text: `walnut ${MARKUP}` },
  { url: 'https://example.org/diary', text: 'walnut confidential', private: true },
  { url: 'https://me:password@example.org/wiki', text: 'walnut' },
]
  .map((page) => `${JSON.stringify(page)}\n`)
  .join('');

async function serve(options?: TestNodeOptions) {
  const node = await startTestNode(options);
  const server = await serveApi(node);
  const call = async (path: string, headers: Record<string, string> = {}, body?: string) => {
    const response = await request(server.url + path, {
      method: body === undefined ? 'GET' : 'POST',
      headers,
      body,
      reset: true,
    });
    const text = await response.body.text();
    const json = path.startsWith('/api') ? JSON.parse(text.trim().split('\n').at(-1)!) : undefined;
    return { status: response.statusCode, headers: response.headers, text, json };
  };
  const imported = (await call('/api/v1/import', OPERATOR, PAGES)).json;
  await settle(node);
  return { node, call, imported };
}

test('private pages and hosts show only with the token', async () => {
  const { call, imported } = await serve();
  expect(imported).toMatchObject({ event: 'done', shared: 1, private: 2, queued: 0, refused: 0 });
  expect((await call('/api/v1/search?q=walnut&limit=&plan=')).json).toMatchObject({ total: 1 });
  expect((await call('/api/v1/search?q=walnut', OPERATOR)).json).toMatchObject({ total: 3 });
  expect((await call('/api/v1/suggest?q=confid')).json).toEqual({ suggestions: [] });
  expect((await call('/api/v1/suggest?q=confid', OPERATOR)).json).toEqual({ suggestions: ['confidential'] });
  const { json: status } = await call('/api/v1/status');
  expect([status.pages, status.crawler]).toEqual([{ local: 1, swarm: 1 }, undefined]);
  expect((await call('/?q=confidential')).text).not.toContain('diary');
});

test('only the routes that read shared pages answer without the token', async () => {
  const { call } = await serve();
  const open = [];
  for (const { method, path } of ROUTES) {
    const { status } = await call(`/api/v1${path}`, {}, method === 'POST' ? '{}' : undefined);
    if (status !== 401) open.push(`${method} ${path}`);
  }
  expect(open).toEqual(['GET /search', 'GET /suggest', 'GET /page', 'GET /health', 'GET /status']);
});

test('answers are what their routes declare', async () => {
  const { call } = await serve();
  const inJson = ROUTES.filter((route) => 'output' in route);
  for (const { path, output } of inJson.filter(({ method, path }) => method === 'GET' && !path.includes(':'))) {
    const { json } = await call(`/api/v1${path}?q=walnut&explain=true&url=https://example.org/open`, OPERATOR);
    expect(output.parse(json)).toEqual(json);
  }
});

test('bad requests get their status and code', async () => {
  const { call } = await serve();
  const cases: [Parameters<typeof call>, number, string][] = [
    [['/api/v1/search'], 400, 'bad-request'],
    [['/api/v1/search?q=a&limit=101'], 400, 'bad-request'],
    [['/api/v1/search?q=a&plan=fagin'], 400, 'plan-unavailable'],
    [[`/api/v1/search?q=${'a+'.repeat(20_000)}`], 400, 'query-limit'],
    [['/api/v1/search?q=a', { authorization: 'Bearer wrong' }], 401, 'unauthorized'],
    [['/api/v1/search?q=a', { host: 'localhost.example' }], 403, 'bad-host'],
    [['/api/v1/stop', { ...OPERATOR, origin: 'https://other.example' }, '{}'], 403, 'bad-origin'],
    [['/api/v1/nothing'], 404, 'not-found'],
    [['/api/v1/jobs/ffff', OPERATOR], 404, 'no-such-job'],
    [['/api/v1/jobs', OPERATOR, '{"seeds":'], 400, 'bad-request'],
    [['/api/v1/jobs', OPERATOR, '{"seeds":["http://127.0.0.1/"],"privat":true}'], 400, 'bad-request'],
    [['/api/v1/import?privat=true', OPERATOR, PAGES], 400, 'bad-request'],
    [['/api/v1/block', OPERATOR, ' '.repeat(1024 * 1024 + 1)], 413, 'too-large'],
  ];
  for (const [args, status, code] of cases)
    expect(await call(...args)).toMatchObject({ status, json: { error: { code } } });
});

test('markup in a page or a query stays text', async () => {
  const { call } = await serve();
  const { text, headers } = await call(`/?q=${encodeURIComponent(`walnut ${MARKUP}`)}`);
  expect(text).toContain('<mark>walnut</mark>');
  expect(text).not.toContain('<script>');
  expect(headers).toMatchObject({
    'content-security-policy': expect.stringContaining("default-src 'none'"),
    'referrer-policy': 'no-referrer',
  });
});

test('an import stops at the disk limit, and says from which line', async () => {
  const { imported } = await serve({
    maxDiskBytes: 1,
    world: (world) => ({ ...world, disk: async () => ({ used: 2, free: Infinity }) }),
  });
  expect(imported).toMatchObject({ shared: 0, stopped: expect.stringMatching(/--max-disk.*line 1 on/) });
});

test('the manual lists every route', async () => {
  const manual = await readFile(new URL('../../../docs/api.md', import.meta.url), 'utf8');
  const names = ROUTES.map(({ method, path }) => `${method} ${path}`);
  expect(names.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});
