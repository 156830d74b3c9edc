import { request } from 'undici';
import { expect } from 'vitest';
import { daemon, file, pageLine, site } from '../e2e/harness.js';
import { rookery, rookeryJson } from '../support/cli.js';
import { browserTest, follow, go, mainText, openPage, PATIENCE, press, search, titles, visit } from './chromium.js';

/** A node with a private page and a private job, and another server on the same host that the page came from. */
async function start() {
  const neighbour = await site({ '*': '<title>Diary</title><p>walnut confidential' });
  const { data, http } = await daemon(['--crawl-delay', '0']);
  await rookery(['import', '--data', data, await file(pageLine('walnut'))]);
  await rookery(['crawl', '--data', data, '--depth', '0', neighbour.url('/diary')]);
  const link = async () => /http:\S+\/sign-in\S+/.exec((await rookery(['status', '--data', data])).stdout)![0];
  return { neighbour, data, http, link };
}

browserTest(
  'another local server that replays all that it receives gets nothing, with scripts or without',
  async () => {
    const { neighbour, data, http, link } = await start();
    for (const javaScriptEnabled of [true, false]) {
      const { page } = await openPage([http, neighbour.origin], { javaScriptEnabled });
      await visit(page, await link());
      await follow(page, 'rookery');
      await search(page, 'confidential');
      expect(page.url().includes('session=')).toBe(!javaScriptEnabled);
      neighbour.log.length = 0;
      await Promise.all([
        page.waitForURL(neighbour.url('/diary')),
        page.getByRole('link', { name: 'Diary', exact: true }).click(),
      ]);
      await go(page, () => page.goBack());
      expect(await titles(page)).toEqual(['Diary']);
      await go(page, () => page.reload());
      expect(await titles(page)).toEqual(['Diary']);
      const tab = await page.context().newPage();
      await visit(tab, page.url());
      expect(await titles(tab)).toEqual(['Diary']);
      for (const path of ['/', '/operator', '/sign-in']) await tab.goto(neighbour.url(path));

      expect(neighbour.log[0].headers.cookie).toContain('rookery-');
      for (const { host: _, ...received } of neighbour.log.map(({ headers }) => headers)) {
        const headers = { ...received, 'sec-fetch-site': 'same-origin' };
        const cookie = received.cookie?.split('=')[1] ?? '';
        for (const path of [
          '/?q=walnut',
          '/complete?q=confid',
          '/operator?',
          '/operator/swarm?',
          '/sign-in?',
          '/api/v1/jobs?',
        ]) {
          for (const guess of ['', `&session=${cookie}`]) {
            const { body } = await request(http + path + guess, { headers, reset: true });
            expect(await body.text()).not.toMatch(/diary|confidential|rookery join|name="token"|data-key=/i);
          }
        }
        const form = { method: 'POST', headers, body: `host=example.org&token=${cookie}`, reset: true } as const;
        const { statusCode, body } = await request(`${http}/operator/block`, form);
        await body.dump();
        expect([401, 403]).toContain(statusCode);
      }
    }
    expect(await rookeryJson(['search', '--data', data, 'walnut'])).toMatchObject({ total: 2 });
  },
);

browserTest('signing out in one tab clears the others, and Back brings nothing private back', async () => {
  const { neighbour, http, link } = await start();
  const { page } = await openPage([http]);
  await visit(page, await link());
  const [jobs, results] = [await page.context().newPage(), await page.context().newPage()];
  await visit(jobs, '/operator');
  await visit(results, '/?q=walnut');
  expect(await mainText(jobs)).toContain(neighbour.host);
  expect(await titles(results)).toContain('Diary');

  await press(page, 'Sign out');
  await jobs.getByRole('heading', { name: 'Sign in' }).waitFor();
  await expect.poll(() => titles(results), PATIENCE).toEqual(['walnut']);
  await go(page, () => page.goBack());
  for (const tab of [page, jobs, results]) expect(await tab.content()).not.toContain(neighbour.host);
});
