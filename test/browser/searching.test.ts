import { expect } from 'vitest';
import { daemon, file, site } from '../e2e/harness.js';
import { results, serveEngine } from '../node/sources/support.js';
import { jsonLines } from '../support/api.js';
import { rookery, rookeryJson } from '../support/cli.js';
import { html } from '../support/site.js';
import {
  browserTest,
  expectUsable,
  follow,
  go,
  mainText,
  openPage,
  PATIENCE,
  press,
  search,
  titles,
  visit,
} from './chromium.js';

browserTest('the operator adds a source, asks it, crawls a result, and teaches the node by clicking', async () => {
  const web = await site({ '*': html('Walnut oil'), '/robots.txt': { status: 404 } });
  const engine = await serveEngine();
  const { data, http } = await daemon(['--crawl-delay', '0', '--allow-net', '127.0.0.0/8']);
  const pages = ['Alpha', 'Beta'].map((title) => ({ url: web.url(`/${title}`), title, text: `walnut ${title}` }));
  await rookery(['import', '--data', data, await file(jsonLines(pages))]);
  const link = async () => /http:\S+\/sign-in\S+/.exec((await rookery(['status', '--data', data])).stdout)![0];
  const { page } = await openPage([http, web.origin]);
  await visit(page, await link());
  await follow(page, 'Searching');
  await page.getByLabel("Engine's address").fill(engine.origin);
  await press(page, 'Add source');
  await go(page, () => page.getByRole('switch', { name: 'Learn from my clicks' }).click());
  await expectUsable(page);

  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  engine.routes['*'] = () =>
    released.then(() => results({ url: web.url('/oil'), title: '<b>Oil</b>', snippet: 'walnut' }));
  await follow(page, 'rookery');
  await search(page, 'walnut');
  const [first, second] = await titles(page);
  await go(page, () => page.getByRole('switch', { name: 'Other engines' }).click());
  expect(await titles(page)).toEqual([first, second]);
  expect(await mainText(page)).toContain(`Waiting for ${engine.host}`);
  release();
  await expect.poll(() => titles(page), PATIENCE).toEqual([first, '<b>Oil</b>', second]);
  await expectUsable(page);
  await press(page, /^Crawl this page/);
  expect(await mainText(page)).toContain('is being crawled, into the swarm');
  await expect.poll(() => web.hits('/oil'), PATIENCE).toBe(1);
  expect(engine.log.filter(({ path }) => path.includes('walnut'))).toHaveLength(1);

  const { page: scriptless } = await openPage([http, web.origin], { javaScriptEnabled: false });
  await visit(scriptless, await link());
  const clicks = async () => (await rookeryJson<{ clicks: object[] }>(['clicks', '--data', data])).clicks;
  for (const [i, tab] of [page, scriptless].entries()) {
    await follow(tab, 'rookery');
    await search(tab, 'walnut -oil');
    await Promise.all([tab.waitForURL(web.url(`/${second}`)), tab.getByRole('link', { name: second }).click()]);
    await expect.poll(clicks, PATIENCE).toHaveLength(i + 1);
  }
  expect(await clicks()).toMatchObject([{ position: 1 }, { query: 'walnut -oil', position: 2 }]);

  // A link in a mail gets the session's key from the page's script, and still records nothing.
  const { page: mail, faults } = await openPage([http]);
  await visit(mail, await link());
  await visit(mail, `/operator/open?query=walnut&position=9&url=${web.url('/planted')}`);
  expect(faults.splice(0)).toEqual([expect.stringContaining('403')]);
  await visit(mail, '/operator/searching');
  expect(await mainText(mail)).not.toContain('planted');
  await press(mail, 'Erase all');
  expect(await mainText(mail)).toContain('Erased 2 clicks.');
});
