import { expect, test } from 'vitest';
import type { JobStatus } from '../../node/mod.js';
import { response } from '../node/import/support.js';
import { rookery, rookeryJson } from '../support/cli.js';
import { html, redirect, type Route } from '../support/site.js';
import { daemon, file, found, pageLine, site } from './harness.js';

const CRAWLING = ['--allow-net', '127.0.0.1/32', '--crawl-delay', '0'];

async function exported(data: string, ...flags: string[]) {
  const { stdout, stderr } = await rookery(['export', '--data', data, ...flags]);
  const lines = stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line) as { title: string });
  return { titles: lines.map(({ title }) => title).sort(), stderr };
}

test("an archive's pages stay private, and only an export that is the operator's own holds them", async () => {
  const { data } = await daemon();
  const list = '{"format":"json-pages-1.0","id":"pages"}\n{"url":"https://example.org/bare"}\n' + pageLine('listed');
  const headless = pageLine('dated', { ts: '2024-03-01T12:00:00Z' }) + pageLine('open');
  const captures = [
    response('https://example.org/kept', html('kept')),
    response('https://example.org/kept', '', { status: 302, headers: { Location: '/maintenance' } }),
  ];
  const files = await Promise.all([list, headless, Buffer.concat(captures)].map(file));
  expect(await rookeryJson(['import', '--data', data, ...files])).toMatchObject({ shared: 1, private: 3, skipped: 2 });
  expect(await rookeryJson(['import', '--data', data, '--publish', files[0]])).toMatchObject({ shared: 0 });

  const all = { titles: ['dated', 'kept', 'listed', 'open'], stderr: expect.stringContaining('holds 3 private pages') };
  expect(await exported(data)).toEqual(all);
  expect(await exported(data, '--swarm', '--with-private')).toEqual(all);
  expect(await exported(data, '--swarm')).toEqual({ titles: ['open'], stderr: expect.stringContaining('left out') });
  expect(await rookeryJson(['import', '--data', data, '--private', files[1]])).toMatchObject({ private: 2 });
  expect((await exported(data, '--swarm')).titles).toEqual([]);
});

test('a temporary redirect keeps a stored page, and a 304 brings new directives', async () => {
  const { data } = await daemon(CRAWLING);
  let tags: Record<string, string> = {};
  const tagged =
    (word: string): Route =>
    (request) => {
      const headers = { etag: '"1"', ...(word in tags && { 'x-robots-tag': tags[word] }) };
      return request.headers['if-none-match'] ? { status: 304, headers } : { headers, body: html(`walnut ${word}`) };
    };
  const paths = ['/down', '/login-only', '/moved', '/hidden', '/quiet'];
  const web = await site({
    ...Object.fromEntries(paths.map((path) => [path, tagged(path.slice(1))])),
    '/': html('home', ...paths),
    '/login': html('please log in'),
    '/maintenance': { status: 503, headers: { 'retry-after': '0' } },
  });
  await rookery(['crawl', '--data', data, web.url('/')]);
  expect(await found(data, 'walnut')).toHaveLength(5);

  tags = { hidden: 'noindex', quiet: 'nosnippet' };
  web.routes['/down'] = redirect('/maintenance', 302);
  web.routes['/login-only'] = redirect('/login', 307);
  web.routes['/moved'] = redirect('/login', 301);
  await rookery(['crawl', '--data', data, web.url('/')]);
  expect((await found(data, 'walnut')).sort()).toEqual(['/down', '/login-only', '/quiet'].map((path) => web.url(path)));
  expect(await rookeryJson(['search', '--data', data, 'quiet'])).toMatchObject({ results: [{ snippet: '' }] });
  expect((await rookery(['why', '--data', data, web.url('/down')])).stdout).toContain('redirects temporarily');
});

test('typing asks no peer, and adding a shared site as private withdraws it', async () => {
  const first = await daemon([...CRAWLING, '--replicas', '1']);
  const second = await daemon([...CRAWLING, '--bootstrap', first.addresses[0]]);
  const settle = () => rookery(['status', '--wait', '--data', first.data]);
  const web = await site({ '/': html('walnut home', '/a'), '/a': html('walnut tree') });
  const words = Array.from({ length: 9 }, (_, i) => `quince${'abcdefghi'[i]}`);
  const lines = words.flatMap((word) => pageLine(word, { url: `https://${word}.example/` }));
  await settle();
  await rookery([
    'import',
    '--data',
    second.data,
    await file(lines.join('') + pageLine('walnut', { url: web.url('/theirs') })),
  ]);
  await rookery(['crawl', '--data', first.data, web.url('/')]);
  await settle();

  // Each word is on one node alone, so a node that asked its peer would offer a word that it does not hold.
  for (const { data, http } of [first, second]) {
    const held = (await exported(data)).titles.filter((title) => words.includes(title));
    for (const path of ['/complete', '/suggest.json', '/api/v1/suggest']) {
      const answer = await (await fetch(`${http}${path}?q=quin`)).text();
      expect(words.filter((word) => answer.includes(word))).toEqual(held);
    }
  }

  expect(await found(second.data, 'walnut')).toHaveLength(3);
  const { stdout, stderr } = await rookery(['crawl', '--json', '--private', '--data', first.data, web.url('/')]);
  expect(stderr).toContain(
    'Withdrew 2 pages that this node had shared. The swarm keeps 1 page that other members brought.',
  );
  expect(JSON.parse(stdout) as JobStatus).toMatchObject({ pages: 2, withdrawn: { pages: 2, kept: 1 } });
  await settle();
  expect(await found(second.data, 'walnut')).toEqual([web.url('/theirs')]);
  expect(await found(first.data, 'walnut')).toHaveLength(3);
});
