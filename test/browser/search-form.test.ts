import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import { servePages } from '../support/pages.js';
import { settle, startSwarm, startTestNode } from '../support/swarm.js';
import { browserTest, follow, go, mainText, openPage, PATIENCE, press, search, titles, visit } from './chromium.js';
import { GERMAN, NOTES, startOrchard } from './orchard.js';

const RECORDS = [
  { url: 'https://example.org/my notes/walnut', title: 'Walnut', text: 'walnut trees grow slowly', language: 'en' },
  { url: 'https://example.org/almond', title: 'Almond', text: 'almond trees flower early', language: 'en' },
  { url: 'https://baum.example/walnuss', title: 'Walnuss', text: 'walnut heißt Walnuss', language: 'de' },
  { url: 'https://baum.example/mandel', title: 'Mandel', text: 'almond heißt Mandel', language: 'de' },
  { url: 'https://diary.example/', title: 'Diary', text: 'a confidential hazel', private: true },
];

async function start(records: object[] = RECORDS) {
  const served = await servePages(await startTestNode());
  await served.add(records);
  return served;
}

const field = (page: Page, label: string) => page.getByLabel(label, { exact: true });

async function openFilters(page: Page) {
  if (!(await field(page, 'Site').isVisible())) await page.getByText('Filters', { exact: true }).click();
}

browserTest('the query and the filters are one form, which Back keeps in step with the results', async () => {
  const served = await start();
  for (const javaScriptEnabled of [true, false]) {
    const { page } = await openPage([served.url], { javaScriptEnabled });
    await visit(page, '/?q=walnut');
    await openFilters(page);
    await field(page, 'Search words').fill('almond');
    await field(page, 'Site').focus();
    await field(page, 'Language').selectOption('de');
    await press(page, 'Apply');
    expect(await titles(page)).toEqual(['Mandel']);

    await field(page, 'Language').selectOption('en');
    await search(page, 'walnut');
    expect(await titles(page)).toEqual(['Walnut']);

    const shown = async () => [
      await field(page, 'Search words').inputValue(),
      await field(page, 'Language').inputValue(),
      ...(await titles(page)).sort(),
    ];
    await page.goBack({ waitUntil: 'commit' });
    await expect.poll(shown, PATIENCE).toEqual(['almond', 'de', 'Mandel']);
    await page.goBack({ waitUntil: 'commit' });
    await expect.poll(shown, PATIENCE).toEqual(['walnut', '', 'Walnuss', 'Walnut']);
  }
});

browserTest('Site offers the sites that its viewer may know, and a bad value can be corrected', async () => {
  const served = await start();
  const { page, faults } = await openPage([served.url]);
  const offered = () =>
    page.evaluate<string[]>("Array.from(document.getElementById('site').list.options, (o) => o.value)");
  await visit(page, '/?q=trees&lang=en');
  expect(await offered()).toEqual(['baum.example', 'example.org']);

  await field(page, 'Site').fill('example org');
  await press(page, 'Apply');
  expect(faults.splice(0)).toEqual([expect.stringContaining('400')]);
  expect(await page.getByRole('alert').innerText()).toContain('“example org” is not a site');
  expect([await field(page, 'Site').inputValue(), await field(page, 'Language').inputValue()]).toEqual([
    'example org',
    'en',
  ]);
  expect(await offered()).toEqual(['baum.example', 'example.org']);
  await field(page, 'Site').fill('example.org/my notes/');
  await press(page, 'Apply');
  expect(await titles(page)).toEqual(['Walnut']);

  await visit(page, served.link());
  await visit(page, '/?q=trees');
  expect(await offered()).toEqual(['baum.example', 'diary.example', 'example.org']);
});

browserTest('Escape takes a completion back, and no control covers another at 320 px', async () => {
  const served = await start();
  const { page } = await openPage([served.url], { viewport: { width: 320, height: 640 } });
  await visit(page, '/?q=trees');
  const box = field(page, 'Search words');
  await box.fill('alm');
  await page.getByRole('option', { name: 'almond' }).waitFor();
  await page.keyboard.press('ArrowDown');
  expect(await box.inputValue()).toBe('almond');
  await page.keyboard.press('Escape');
  expect([await box.inputValue(), await page.getByRole('listbox').isVisible()]).toEqual(['alm', false]);

  for (const width of [320, 400, 513, 900]) {
    await page.setViewportSize({ width, height: 640 });
    const filters = (await page.getByText('Filters', { exact: true }).boundingBox())!;
    const hubs = (await page.getByRole('link', { name: 'Hubs' }).boundingBox())!;
    const isApart = filters.y >= hubs.y + hubs.height - 1 || filters.x >= hubs.x + hubs.width;
    expect({ width, isApart }).toEqual({ width, isApart: true });
  }
});

browserTest("the stored copy marks the query's words, and opens at the first of them", async () => {
  const filler = Array.from({ length: 200 }, (_, i) => `This is line ${i}.`).join('\n');
  const text = `${filler}\nThe grafts of spring.\n${filler}\nGrafting again.`;
  const served = await start([{ url: 'https://example.org/long', title: 'Long', text }]);
  for (const [javaScriptEnabled, signedIn] of [
    [true, true],
    [false, false],
  ]) {
    const { page } = await openPage([served.url], { javaScriptEnabled });
    if (signedIn) await visit(page, served.link());
    await visit(page, '/?q=how+to+graft');
    await follow(page, 'Stored copy');
    expect(await page.locator('mark').allInnerTexts()).toEqual(['grafts', 'Grafting']);
    const isInView = async () => {
      const { y } = (await page.locator('mark').first().boundingBox())!;
      return y >= 0 && y < page.viewportSize()!.height;
    };
    await expect.poll(isInView, PATIENCE).toBe(true);
  }
});

browserTest('the language and the file type narrow a crawled site, alone and together', async () => {
  const { site, release } = await startOrchard();
  release();
  const node = await startTestNode();
  await node.crawling.crawl({ seeds: [site.url('/')] });
  await settle(node);
  const { page } = await openPage([(await servePages(node)).url]);
  const filtered = async (language: string, type: string) => {
    await openFilters(page);
    await field(page, 'Language').selectOption({ label: language });
    await field(page, 'Type').selectOption({ label: type });
    await press(page, 'Apply');
    return titles(page);
  };
  await visit(page, '/?q=winter');
  expect(await filtered('German', 'Any type')).toEqual([GERMAN]);
  expect(await filtered('English', 'Any type')).toEqual([NOTES]);
  expect(await filtered('Any language', 'Text')).toEqual([NOTES]);
  expect(await filtered('English', 'Text')).toEqual([NOTES]);
  expect(await filtered('German', 'Text')).toEqual([]);
  expect(await filtered('Any language', 'PDF')).toEqual([]);
  await follow(page, 'Search without the filters');
  expect((await titles(page)).sort()).toEqual([GERMAN, NOTES]);
});

browserTest('a visitor is warned of a partial answer while a holder is away, and no longer', async () => {
  const [node, holder] = await startSwarm(2, { shape: { replicas: 1 } });
  const served = await servePages(node);
  await served.add(Array.from({ length: 40 }, (_, i) => ({ url: `https://host${i}.example/`, text: `walnut ${i}` })));
  const { page } = await openPage([served.url], { javaScriptEnabled: false });
  await visit(page, '/?q=walnut');
  expect(await mainText(page)).toMatch(/40 pages/);
  expect(await page.getByRole('alert').count()).toBe(0);

  const { size: answering } = node.holdings.whole;
  await holder.stop();
  await go(page, () => page.reload());
  expect(await mainText(page)).toContain(`This answer is partial: ${answering} of 256 partitions answered`);
  expect(await page.locator('.summary').innerText()).toMatch(new RegExp(`^${node.shared.pages.pages} pages`));

  await holder.restart();
  await settle(node);
  await go(page, () => page.reload());
  expect(await mainText(page)).toMatch(/40 pages/);
  expect(await page.getByRole('alert').count()).toBe(0);
});
