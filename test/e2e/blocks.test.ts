import { expect, test } from 'vitest';
import { rookery, rookeryJson } from '../support/cli.js';
import { html } from '../support/site.js';
import { daemon, expectFailure, found, pageLine, site } from './harness.js';

const CRAWLING = ['--allow-net', '127.0.0.0/8', '--crawl-delay', '0'];

test('block hides pages until unblock, --delete erases them, and a removed page stays out until it is asked for', async () => {
  const orchard = await site({
    '/': html('orchard fruit', '/pear*', '/old'),
    '/pear*': html('pear fruit'),
    '/old': { status: 301, headers: { location: '/plum' } },
    '/plum': html('plum fruit'),
  });
  const { data } = await daemon(CRAWLING);
  const run = (command: string, ...args: string[]) => rookery([command, '--data', data, ...args]);
  await run('crawl', orchard.url('/'));

  expect((await run('block', orchard.host)).stdout).toContain('Hid 3 pages that no other node has');
  expect(await found(data, 'fruit')).toEqual([]);
  await run('unblock', orchard.host);
  expect(await found(data, 'fruit')).toHaveLength(3);

  await run('remove', orchard.url('/pear*'), orchard.url('/plum'));
  // Another job reaches both pages, by a link and by a redirect, and its operator has asked for neither.
  const portal = await site({ '/': html('portal', orchard.url('/pear*'), orchard.url('/old')) });
  await run('crawl', '--scope', 'web', '--depth', '1', portal.url('/'));
  expect(await rookeryJson(['status', '--data', data, '--wait'])).toMatchObject({ pages: { swarm: 2 } });
  await rookeryJson(['import', '--data', data, '-'], { input: pageLine('fruit', { url: orchard.url('/plum') }) });
  expect((await found(data, 'fruit')).sort()).toEqual([orchard.url('/'), orchard.url('/plum')]);

  expectFailure(await run('block', '--delete'), 2, /needs the hosts/);
  expect((await run('block', '--delete', orchard.host)).stdout).toContain('Deleted 2 pages');
  await run('unblock', orchard.host);
  expect(await found(data, 'fruit')).toEqual([]);
});
