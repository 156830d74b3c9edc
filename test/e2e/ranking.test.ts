import { expect, test } from 'vitest';
import type { PageLinkInfo, SearchAnswer } from '../../node/mod.js';
import { rookery, rookeryJson } from '../support/cli.js';
import { redirect } from '../support/site.js';
import { daemon, expectFailure, found, site } from './harness.js';

const OPEN = ['--allow-net', '127.0.0.0/8', '--crawl-delay', '0'];

async function searchAt(http: string, q: string, more: Record<string, string> = {}) {
  const answer = await fetch(`${http}/api/v1/search?${new URLSearchParams({ q, ...more }).toString()}`);
  return ((await answer.json()) as SearchAnswer).results;
}

test('links, views and host weights work from the command line and the API', async () => {
  const birds = await site({
    '/rooks': '<title>Rooks</title><p>Rooks nest in elms. <img src="/p/colony.jpg" alt="A colony at dusk">',
    '/old': redirect('/rooks'),
  });
  const walks = await site({ '/lane': '<title>Lane</title><p>Walk past the farm, where a nest hangs in the hedge.' });
  const [rooks, lane] = [birds.url('/rooks'), walks.url('/lane')];
  const list = await site({
    '/': `<title>Links</title><p>Where to see a nest: <a href="${birds.url('/old')}">corvids</a> <a href="${lane}">a walk</a>`,
  });
  const fan = await site({ '/': `<title>Diary</title><p>I liked <a href="${rooks}">this</a>.` });
  const { data, http, addresses } = await daemon(OPEN);
  const other = await daemon([...OPEN, '--bootstrap', addresses[0]]);
  const at = ['--data', data];
  await rookeryJson(['crawl', ...at, '--scope', 'web', list.url('/'), fan.url('/')]);
  await rookeryJson(['status', ...at, '--wait']);
  const urls = async (q: string, more = {}, node = http) => (await searchAt(node, q, more)).map(({ url }) => url);

  expect(await urls('corvids')).toContain(rooks);
  expect((await urls(`link:${rooks}`)).sort()).toEqual([list.url('/'), fan.url('/')].sort());
  expect((await urls(`related:${rooks}`))[0]).toBe(lane);
  expect(await found(data, '--view', 'authorities', 'nest')).toEqual([rooks, lane]);
  expect(await urls('nest', { view: 'hubs' })).toEqual([list.url('/'), fan.url('/')]);
  const pictures = await rookery(['search', ...at, '--view', 'images', 'colony']);
  expect(pictures.stdout).toContain(`${rooks}\n    image: ${birds.url('/p/colony.jpg')}\n`);
  expectFailure(await rookery(['search', ...at, '--view', 'maps', 'nest']), 2, /view/);

  const { standing } = await rookeryJson<{ standing: PageLinkInfo }>(['why', '--data', other.data, rooks]);
  expect(standing).toMatchObject({ rank: expect.closeTo(0.15 + 0.85 * 0.15 * 1.5, 4), inLinks: 2 });
  expect(standing.best.map(({ url }) => url).sort()).toEqual([list.url('/'), fan.url('/')].sort());
  expect((await rookery(['why', ...at, lane])).stdout).toContain(
    `Its PageRank is 0.21, from 1 in-link. The best:\n  0.15  ${list.url('/')}\n`,
  );

  const usual = await urls('nest');
  expect(usual[0]).not.toBe(lane);
  expect(await rookeryJson(['weight', ...at, walks.host, '10'])).toEqual({
    weights: [{ host: walks.host, weight: 10 }],
  });
  expect((await rookery(['search', ...at, '--explain', '--limit', '1', 'nest'])).stdout).toMatch(
    /^1\. +Lane\n[^]*This is result 1 because[^]*\(your host weight\) .* you have given its host a weight/,
  );
  expect(await urls('nest', {}, other.http)).toEqual(usual);
  expect((await fetch(`${http}/api/v1/weights`)).status).toBe(401);
  expectFailure(await rookery(['weight', ...at, walks.host, '0']), 2, /0\.01 to 100/);
  expect(await rookeryJson(['weight', ...at, walks.host, '1'])).toEqual({ weights: [] });
  expect(await urls('nest')).toEqual(usual);
}, 120_000);
