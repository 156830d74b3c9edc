import { inspect } from 'node:util';
import { expect, test, vi } from 'vitest';
import { ROUTES } from '../../../node/api/routes/mod.js';
import { AS_OPERATOR, jsonLines, serveApi, serveApiAt } from '../../support/api.js';
import { settle, startTestNode, type TestNodeOptions } from '../../support/swarm.js';

const SECRET = 'quetzalcoatl';
const SEARCHES = [
  '/?q=',
  '/api/v1/search?q=',
  '/api/v1/suggest?q=',
  '/yacysearch.json?query=',
  '/yacysearch.rss?query=',
  '/suggest.json?q=',
];

test('metrics count requests by route, and tell of private pages only with the token', async () => {
  const { url, load } = await serveApi(await startTestNode());
  await load(
    jsonLines([
      { url: 'https://example.org/', text: 'walnut' },
      { url: 'https://example.org/mine', text: 'pear', private: true },
    ]),
  );
  for (const path of [...SEARCHES, '/api/v1/search?limit=x&q=', '/api/v1/jobs/', '/', '/api/v1/']) {
    await (await fetch(url + path + SECRET)).text();
  }
  const response = await fetch(`${url}/metrics`);
  const metrics = await response.text();
  expect(response.headers.get('content-type')).toMatch(/^text\/plain; version=0.0.4/);
  expect(metrics.split('\n')).toEqual(
    expect.arrayContaining([
      'rookery_pages_held 1',
      'rookery_http_requests_total{route="/api/v1/search",status="200"} 1',
      'rookery_http_requests_total{route="/api/v1/search",status="400"} 1',
      'rookery_http_requests_total{route="/api/v1/import",status="200"} 1',
      'rookery_http_requests_total{route="/api/v1/jobs/:id",status="401"} 1',
      'rookery_http_requests_total{route="other",status="404"} 2',
      'rookery_http_request_duration_seconds_count{route="/yacysearch.rss"} 1',
    ]),
  );
  expect(metrics).not.toMatch(new RegExp(`${SECRET}|private|crawler`));
  expect(await (await fetch(`${url}/metrics`, AS_OPERATOR)).text()).toContain('\nrookery_pages_private 1\n');
});

test('the token for metrics reads them all, and nothing else', async () => {
  const { url } = await serveApiAt(await startTestNode(), '127.0.0.1:0', { metricsToken: SECRET });
  const headers = { authorization: `Bearer ${SECRET}` };
  expect(await (await fetch(`${url}/metrics`, { headers })).text()).toContain('\nrookery_pages_private 0\n');
  const others = [
    ...ROUTES.map(({ method, path }) => ({ method, path: `/api/v1${path}` })),
    ...[...SEARCHES, '/operator', '/metrics/'].map((path) => ({ method: 'GET', path })),
  ];
  for (const { method, path } of others) expect((await fetch(url + path, { method, headers })).status, path).toBe(401);
});

test("no log holds a query: neither the asker's nor a peer's, at any level, even when the search fails", async () => {
  const entries: string[] = [];
  const keep = (...entry: unknown[]) => void entries.push(inspect(entry, { depth: 10 }));
  const world: TestNodeOptions['world'] = (usual) => ({
    ...usual,
    log: { debug: keep, info: keep, warn: keep, error: keep },
  });
  const asker = await startTestNode({ world, shape: { replicas: 1 } });
  const peer = await startTestNode({ world, bootstrap: [asker.address] });
  await settle(asker);
  const { url, load } = await serveApi(asker);
  await load(
    jsonLines(Array.from({ length: 20 }, (_, i) => ({ url: `https://host${i}.example/`, text: `${SECRET} ${i}` }))),
  );
  const searchEverywhere = (query: string) =>
    Promise.all(SEARCHES.map(async (path) => (await fetch(url + path + query)).status));

  expect(new Set(await searchEverywhere(SECRET))).toEqual(new Set([200]));
  expect(await searchEverywhere(`${SECRET}+`.repeat(5000))).toContain(400);
  await peer.stop();
  await searchEverywhere(SECRET);
  for (const method of ['search', 'complete'] as const)
    vi.spyOn(asker.searcher, method).mockRejectedValue(new Error('a fault'));
  expect(new Set(await searchEverywhere(SECRET))).toEqual(new Set([500]));
  expect(entries.join()).toContain('a fault');
  expect(entries.join()).not.toContain(SECRET.slice(0, 6));
});
