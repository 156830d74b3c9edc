import { expect } from 'vitest';
import { serve, tree } from '../node/crawling/support.js';
import { servePages } from '../support/pages.js';
import { html } from '../support/site.js';
import { settle, startTestNode } from '../support/swarm.js';
import { browserTest, follow, mainText, openPage, PATIENCE, press, visit } from './chromium.js';
import { startOrchard } from './orchard.js';

async function signedIn(javaScriptEnabled: boolean) {
  const node = await startTestNode();
  const served = await servePages(node);
  const { page } = await openPage([served.url], { javaScriptEnabled });
  await visit(page, served.link());
  const add = async (address: string) => {
    await page.getByLabel("Site's address").fill(address);
    await press(page, 'Add site');
  };
  /** Returns the text of the list of jobs, once the node has nothing left to do. */
  const jobs = async () => {
    await settle(node);
    await visit(page, page.url());
    return page.locator('#jobs').innerText();
  };
  const found = async (query: string) => (await node.searcher.search({ query })).total;
  return { node, served, page, add, jobs, found };
}

browserTest('a site is removed and a failed job is cleared, each with a way back', async () => {
  const { served, page, add, jobs, found } = await signedIn(false);
  const site = await serve(tree('hazel', 5));
  const [plain, secure] = [`http://${site.host}`, `https://${site.host}`];
  await add(secure);
  await add(plain);
  await jobs();
  expect((await page.locator('#jobs h3').allInnerTexts()).sort()).toEqual([plain, secure]);

  await follow(page, `Remove ${plain}`);
  expect(await found('hazel')).toBe(5);
  await press(page, 'Remove 5 pages');
  expect(await jobs()).toMatch(/removed\s+0 pages, 5 removed/);
  expect(await found('hazel')).toBe(0);
  await press(page, `Crawl again ${plain}`);
  expect(await jobs()).toMatch(/finished\s+5 pages ·/);
  expect(await found('hazel')).toBe(5);

  await press(page, `Clear ${secure}`);
  expect(await jobs()).not.toContain(secure);
  await press(page, `Crawl again ${secure}`);
  expect(await jobs()).toMatch(/failed\s+0 pages/);

  await served.add([1, 2].map((i) => ({ url: `https://example.org/old notes/${i}`, text: `walnut ${i}` })));
  await page.getByLabel('Site to remove').fill('example.org/old notes/');
  await press(page, 'Remove');
  await press(page, 'Remove 2 pages');
  await jobs();
  expect(await found('walnut')).toBe(0);
});

browserTest("a page's address among the blocked hosts blocks nothing until the operator agrees", async () => {
  const { node, page, add, jobs, found } = await signedIn(true);
  const site = await serve(tree('hazel', 5));
  await add(site.url('/'));
  await jobs();
  const ask = async (path: string) => {
    await page.getByLabel('Host to block').fill(site.url(path));
    await press(page, 'Block');
  };
  await ask('/p4');
  expect(await mainText(page)).toMatch(new RegExp(`Block all of ${site.host}\\?\\s+This hides 5 pages`));
  expect(node.blocklist.blockedHosts()).toEqual([]);
  await follow(page, 'Remove only that page');
  await press(page, 'Remove the page');
  expect(await jobs()).toMatch(/finished\s+4 pages, 1 removed/);

  await ask('/p3');
  expect(await mainText(page)).toContain('This hides 4 pages');
  await press(page, `Block ${site.host}`);
  expect(await jobs()).toMatch(/blocked\s+0 pages/);
  await press(page, `Unblock ${site.host}`);
  expect(await jobs()).toMatch(/finished\s+4 pages/);
  expect(await found('hazel')).toBe(4);
});

browserTest('the banner follows a job to its end, and an address keeps the space in its path', async () => {
  const { page, add, jobs } = await signedIn(true);
  const { site, release } = await startOrchard();
  const banner = () => page.locator('#followed').innerText();
  await add(site.url('/'));
  await press(page, /^Pause/);
  expect(await banner()).toMatch(/is paused\.$/);
  await press(page, /^Resume/);
  expect(await banner()).toMatch(/is running\.$/);
  release();
  await expect.poll(banner, PATIENCE).toMatch(/has finished\.$/);

  const other = await serve({ '/my%20notes.html': html('notes') });
  await add(other.url('/my notes.html'));
  expect(await jobs()).toMatch(/\/my notes\.html\s+finished\s+1 page/);
});
