import { expect, test } from 'vitest';
import { homeOf, pageId, PartitionSet } from '../../index/mod.js';
import { Placement } from '../../protocol/mod.js';
import { rookery, rookeryJson } from '../support/cli.js';
import { html } from '../support/site.js';
import { daemon, found, pageLine, site } from './harness.js';

const CRAWLING = ['--allow-net', '127.0.0.0/8', '--crawl-delay', '0'];

const lines = (urls: string[], word = 'walnut'): string => urls.map((url) => pageLine(word, { url })).join('');

function urlsOf(exported: string): string[] {
  return exported
    .split('\n')
    .flatMap((line) => (line === '' ? [] : (JSON.parse(line) as { url: string }).url))
    .sort();
}

test('block keeps single copies from members that sleep, and deletes nothing that those hold', async () => {
  const writer = await daemon(['--replicas', '2']);
  const other = await daemon(['--bootstrap', writer.addresses[0]]);
  const run = (command: string, ...args: string[]) => rookery([command, '--data', writer.data, ...args]);
  const add = (input: string) => rookeryJson(['import', '--data', writer.data, '-'], { input });
  const [same, updated, once, twice] = ['same', 'updated', 'once', 'twice'].map((path) => `https://a.example/${path}`);
  await run('status', '--wait');
  await add(lines([same, updated]));

  other.process.kill('SIGSTOP');
  await add(lines([same, once, twice, 'https://b.example/']));
  await add(lines([updated, twice], 'walnut hazel'));
  expect((await run('block', 'a.example')).stdout).toContain('Hid 2 pages that no other node has');
  expect((await run('block', '--delete', 'b.example')).stdout).toContain('Deleted 1 page');
  expect((await run('export')).stderr).toContain('leaves out 4 pages of blocked hosts');

  other.process.kill('SIGCONT');
  await run('status', '--wait');
  expect((await found(other.data, 'walnut')).sort()).toEqual([same, updated]);
  await run('unblock', 'a.example', 'b.example');
  await run('status', '--wait');
  expect((await found(other.data, 'walnut')).sort()).toEqual([once, same, twice, updated]);
}, 300_000);

test('imports that wait for a holder are exported, and can be removed or made private', async () => {
  const writer = await daemon(['--replicas', '1', ...CRAWLING]);
  const other = await daemon(['--bootstrap', writer.addresses[0], ...CRAWLING]);
  const here = ['--data', writer.data];
  await rookeryJson(['status', ...here, '--wait']);
  const members = [writer, other].map(({ peerId }) => ({ id: peerId, declined: PartitionSet.NONE }));
  const placement = new Placement(members, 1);
  const heldByOther = (urlOf: (i: number) => string): string | undefined =>
    Array.from({ length: 64 }, (_, i) => urlOf(i)).find((url) =>
      placement.replicasOf(homeOf(pageId(url))).includes(other.peerId),
    );
  const [kept, byUrl, bySite, byImport] = ['kept', 'url', 'site', 'import'].map((name) =>
    heldByOther((i) => `https://${name}${i}.example/`)!,
  );
  let byCrawl: string | undefined;
  while (byCrawl === undefined) {
    const web = await site({ '/': html('home') });
    byCrawl = heldByOther((i) => web.url(`/${i}`));
  }
  const all = [kept, byUrl, bySite, byImport, byCrawl];

  await other.stop('SIGKILL');
  await rookeryJson(['import', ...here, '-'], { input: lines(all) });
  const exported = await rookery(['export', ...here]);
  expect(urlsOf(exported.stdout)).toEqual(all.toSorted());
  expect((await rookery(['remove', ...here, byUrl])).stdout).toContain('Deleted 1 page');
  expect((await rookery(['remove', ...here, '--site', new URL(bySite).host])).stdout).toContain('Deleted 1 page');
  const madePrivate = await rookery(['import', ...here, '--private', '-'], { input: lines([byImport]) });
  expect(madePrivate.stderr).toContain('Withdrew 1 page');
  const crawl = await rookery(['crawl', ...here, '--private', new URL('/', byCrawl).href]);
  expect(crawl.stdout + crawl.stderr).toContain('Withdrew 1 page');
  await rookery(['search', ...here, 'walnut']);
  expect((await rookery(['export', ...here])).stderr).toMatch(/export may be stale: .* cut off from its swarm/);

  await daemon([...CRAWLING, '--bootstrap', writer.addresses[0]], other.data);
  await rookeryJson(['status', ...here, '--wait']);
  expect(urlsOf((await rookery(['export', '--data', other.data, '--swarm'])).stdout)).toEqual([kept]);
}, 300_000);
