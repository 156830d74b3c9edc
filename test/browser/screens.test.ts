import { renameSync } from 'node:fs';
import { expect } from 'vitest';
import { crawl } from '../node/crawling/support.js';
import { folderOf, follow, PATIENCE } from '../node/folders/support.js';
import { servePages } from '../support/pages.js';
import { startSwarm } from '../support/swarm.js';
import { browserTest, expectUsable, openPage, press, visit } from './chromium.js';
import { startOrchard } from './orchard.js';

const LOOKS = [
  { viewport: { width: 320, height: 640 }, colorScheme: 'dark' },
  { viewport: { width: 1200, height: 800 }, colorScheme: 'light' },
] as const;

browserTest('axe finds no violation on any screen, on a phone in the dark or on a desk in the light', async () => {
  const { site, release } = await startOrchard();
  release();
  const [node] = await startSwarm(2);
  const served = await servePages(node);
  await served.add([{ url: 'https://diary.example/', title: 'Diary', text: 'our orchard', private: true }]);
  const { id } = await crawl(node, { seeds: [site.url('/')] });
  const failed = await crawl(node, { seeds: [site.url('/missing/')] });
  const cleared = await crawl(node, { seeds: [site.url('/cleared/')] });
  await node.crawling.control(cleared.id, 'clear');
  await node.crawling.block(['spam.example']);
  const olive = site.url('/olive');
  const note = `${'a_long_name_with_no_space_'.repeat(4)}.md`;
  const [folder, gone] = [
    folderOf({ [note]: '# Pruning\n\norchard', [`${note}.pdf`]: '%PDF-' }),
    folderOf({ 'a.txt': 'a' }),
  ];
  for (const each of [folder, gone]) await follow(node, each);
  renameSync(gone, `${gone}-away`);
  await expect.poll(() => node.folders.status().map(({ state }) => state), PATIENCE).toContain('missing');

  const refusals = ['/?q=orchard&site=a+b', '/?q=orchard&view=films', '/nothing', '/sign-in?code=used'];
  const forVisitors = ['/', '/operator', '/?q=zzzz&lang=de', '/?q=orchrad', ...refusals];
  const forOperator = [
    ...['pages', 'topics', 'topics&topic=1', 'images', 'hubs'].map((view) => `/?q=orchard+quinces&view=${view}`),
    `/copy?q=olive&url=${olive}`,
    `/operator?job=${failed.id}&url=${olive}`,
    `/operator?job=${cleared.id}`,
    ...[`job=${id}`, `site=${site.host}`, 'site=none.example', `url=${olive}`].map(
      (what) => `/operator/remove?${what}`,
    ),
    `/operator/block?host=${olive}`,
    `/?q=orchard&site=${folder}`,
    `/copy?q=orchard&url=file://${folder}/${note}`,
    `/operator?url=${folder}/${note}`,
    ...[folder, gone].map((path) => `/operator/remove-folder?path=${path}`),
    '/operator/searching',
    '/operator/query?q=orchrad+tree',
    '/operator/swarm',
  ];
  for (const look of LOOKS) {
    const { page, faults } = await openPage([served.url], look);
    const check = async (path: string) => {
      await visit(page, path);
      await page.evaluate(
        "document.querySelectorAll('details:not(li + li details)').forEach((each) => (each.open = true))",
      );
      await expectUsable(page);
    };
    for (const path of forVisitors) await check(path);
    expect(faults.splice(0)).toEqual(refusals.map(() => expect.stringMatching(/status of 40\d/)));
    await visit(page, served.link());
    for (const path of forOperator) await check(path);
    await press(page, 'Make an invitation');
    await expectUsable(page);
  }
});
