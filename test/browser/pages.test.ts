import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { readInvite } from '../../node/membership/invite.js';
import { FREE_PORTS, launch, rookery } from '../support/cli.js';
import { servePages } from '../support/pages.js';
import { settle, startSwarm, startTestNode } from '../support/swarm.js';
import {
  browserTest,
  expectUsable,
  follow,
  go,
  mainText,
  openPage,
  PATIENCE,
  PHONE,
  press,
  search,
  titles,
  visit,
} from './chromium.js';
import { GERMAN, NOTES, PAGE_COUNT, RECENT, startOrchard } from './orchard.js';

async function filter(page: Page, label: string, choice: string) {
  if (!(await page.getByLabel(label, { exact: true }).isVisible()))
    await page.getByText('Filters', { exact: true }).click();
  await page.getByLabel(label, { exact: true }).selectOption({ label: choice });
  await press(page, 'Apply');
}

/** The titles on this page of results and on all that follow. */
async function allTitles(page: Page) {
  const found = await titles(page);
  while (await page.getByRole('link', { name: 'Next', exact: true }).isVisible()) {
    await follow(page, 'Next');
    found.push(...(await titles(page)));
  }
  return found;
}

browserTest('from an empty node through a crawl to searching, filtering and paging', async () => {
  const { site, release } = await startOrchard();
  const data = await mkdtemp(join(tmpdir(), 'rookery-'));
  const flags = ['--allow-net', '127.0.0.1/32', '--crawl-delay', '0'];
  const daemon = launch(['start', '--data', data, ...FREE_PORTS, ...flags]);
  onTestFinished(() => daemon.stop().then(() => rm(data, { recursive: true })));
  const [link, origin, code] = await daemon.printed(/(http:\S+)\/sign-in\?code=(\S+)/);
  const { page } = await openPage([origin, site.origin]);

  await visit(page, '/');
  await search(page, 'orchard');
  expect(await mainText(page)).toMatch(/No shared page is indexed yet[^]*rookery crawl/);
  await expectUsable(page);

  await visit(page, link);
  expect(page.url()).toBe(`${origin}/operator`);
  await follow(page, 'rookery');
  expect(await mainText(page)).toContain('Nothing is indexed yet');
  await expectUsable(page);
  await page.getByLabel("Site's address").fill(site.url('/'));
  await press(page, 'Add site');

  const jobs = () => page.locator('#jobs').innerText();
  await expect.poll(jobs, PATIENCE).toMatch(/running[^]*\b[1-9]\d* page/);
  await press(page, /^Pause/);
  expect(await jobs()).toContain('paused');
  await press(page, /^Resume/);
  await expectUsable(page);
  // Progress must arrive by itself, and leave alone what is being typed.
  await page.getByLabel('URL to look up').fill(site.url('/olive'));
  release();
  await expect.poll(jobs, PATIENCE).toMatch(new RegExp(`finished\\s+${PAGE_COUNT} pages`));
  await expect
    .poll(() => page.locator('#growth').getByRole('img').getAttribute('aria-label'), PATIENCE)
    .toMatch(new RegExp(`^0 pages .* ago, ${PAGE_COUNT} now`));
  await press(page, 'Look up');
  expect(await page.locator('#why').innerText()).toMatch(/indexed Fetched by this node/);
  expect((await rookery(['status', '--wait', '--data', data])).code).toBe(0);

  await follow(page, 'rookery');
  // Autofocus comes with the first frame, which may be later than the load event.
  await page.locator('[name=q]:focus').waitFor();
  await page.keyboard.type('orch');
  await page.getByRole('option', { name: 'orchard' }).waitFor();
  await page.keyboard.press('ArrowDown');
  await expectUsable(page);
  await go(page, () => page.keyboard.press('Enter'));
  expect(await page.locator('.summary').innerText()).toMatch(/^27 pages · this node answered alone in [\d.]+ ms$/);
  expect(new Set(await page.locator('mark').allInnerTexts())).toEqual(new Set(['orchard']));
  await page.getByText('Why this result').first().click();
  expect(await page.getByRole('table').innerText()).toMatch(/orchard: once in its text[^]*Score/);
  await expectUsable(page);

  const listed = async (options: string) => {
    const { results } = await (await page.request.get(`/api/v1/search?q=orchard&${options}`)).json();
    return results.map(({ title }: { title: string }) => title);
  };
  expect(await allTitles(page)).toEqual(await listed('limit=100'));
  await visit(page, '/?q=orchard&page=4');
  expect(await mainText(page)).toContain('The results end before this page');

  await page.keyboard.press('/');
  await page.keyboard.type('orchrad');
  await go(page, () => page.keyboard.press('Enter'));
  await follow(page, 'orchard');
  await filter(page, 'Type', 'Text');
  expect(await titles(page)).toEqual([NOTES]);
  await expectUsable(page);
  await follow(page, 'Clear');
  await filter(page, 'Date', 'Past week');
  expect(await titles(page)).toEqual([RECENT]);
  await follow(page, 'Clear');
  await filter(page, 'Language', 'German');
  expect(await titles(page)).toEqual([GERMAN]);

  await follow(page, 'Always prefer German');
  await visit(page, '/?q=orchard');
  expect(await titles(page)).toEqual([GERMAN]);
  await search(page, 'quinces');
  expect(await mainText(page)).toContain('Nothing matches in German');
  await follow(page, 'Forget German');

  await follow(page, 'Images');
  expect(await titles(page)).toEqual(['A basket of quinces']);
  expect(site.hits('/basket.png')).toBe(0);
  await expectUsable(page);
  await visit(page, '/?q=orchard');
  await follow(page, 'Authorities');
  const authorities = await listed('view=authorities');
  expect(authorities).not.toEqual(await listed('view=pages'));
  expect(await titles(page)).toEqual(authorities);

  await visit(page, '/?q=intitle:medlar');
  await follow(page, 'Similar');
  expect((await titles(page))[0]).toMatch(/^The (?!medlar)\w+ tree$/);
  await page.goBack();
  await follow(page, 'Stored copy');
  expect(await page.getByRole('article').innerText()).toContain('The medlar stands in row 20');
  await expectUsable(page);
  await page.goBack();
  await page.getByRole('link', { name: 'The medlar tree', exact: true }).click();
  await page.waitForURL(site.url('/medlar'));
  expect(
    site.log
      .filter(({ path }) => path === '/medlar')
      .map(({ headers }) => headers.referer)
      .at(-1),
  ).toBeUndefined();
  expect(page.url()).toBe(site.url('/medlar'));

  await page.goto('about:blank');
  expect((await daemon.stop()).stderr).not.toMatch(new RegExp(`${code}|orchard`));
});

browserTest('all of it works without JavaScript', async () => {
  const { site, release } = await startOrchard();
  const node = await startTestNode();
  const served = await servePages(node);
  await served.add([{ url: 'https://example.org/elsewhere', title: 'Elsewhere', text: 'another orchard' }]);
  const { page, faults } = await openPage([served.url, site.origin], { javaScriptEnabled: false });

  // A terminal that runs in a browser opens the link from another origin.
  site.routes['/terminal'] = `<a rel="noreferrer" href="${served.link()}">link</a>`;
  await page.goto(site.url('/terminal'));
  await page.getByRole('link').click();
  await page.waitForURL(/\/operator\?session=/);
  await page.getByLabel("Site's address").fill('javascript:alert(1)');
  await press(page, 'Add site');
  expect(await page.getByRole('alert').innerText()).toContain('is not an http or https URL');
  expect(await page.getByLabel("Site's address").inputValue()).toBe('javascript:alert(1)');
  expect(faults.splice(0)).toEqual([expect.stringContaining('400')]);

  await page.getByLabel("Site's address").fill(site.url('/silent'));
  await press(page, 'Add site');
  await press(page, /^Cancel/);
  expect(await page.locator('#jobs').innerText()).toContain('cancelled');
  release();
  await page.getByLabel("Site's address").fill(site.url('/'));
  await page.getByLabel('Private').check();
  await press(page, 'Add site');
  await settle(node);
  await page.reload();
  expect(await page.locator('#jobs').innerText()).toMatch(new RegExp(`finished\\s+${PAGE_COUNT} pages.*private`));

  await follow(page, 'rookery');
  await search(page, 'orchard');
  expect(new Set(await allTitles(page)).size).toBe(PAGE_COUNT + 1);
  await filter(page, 'Language', 'German');
  expect(await titles(page)).toEqual([GERMAN]);
  await follow(page, 'Clear');
  await page.getByText('Filters', { exact: true }).click();
  await page.getByLabel('Site', { exact: true }).fill('example.org');
  await press(page, 'Apply');
  expect(await titles(page)).toEqual(['Elsewhere']);

  await follow(page, 'Operator');
  await page.getByLabel('Host to block').fill('example.org');
  await press(page, 'Block');
  await press(page, 'Block example.org');
  await visit(page, '/?q=orchard&site=example.org');
  expect(await mainText(page)).toMatch(/No shared page is indexed yet[^]*sign in/);
  await page.goBack();
  await press(page, 'Unblock example.org');
  expect(node.blocklist.blockedHosts()).toEqual([]);

  await press(page, 'Sign out');
  await search(page, 'medlar');
  expect(await titles(page)).toEqual([]);
});

browserTest('hostile titles, snippets, URLs and queries stay text, on a phone in the dark', async () => {
  const served = await servePages(await startTestNode());
  const markup = `"'></title></a><img src=x onerror=alert(1)><script>alert(2)</script>`;
  const hostile = [markup, 'bell\u0007 \u001b[2Jred\r\nline \u202eevil', 'W'.repeat(200), '&lt;b&gt; &amp; ${1} `'];
  await served.add(
    hostile.map((text, i) => ({
      url: `https://host${i}.example/${i}/${text.replace(/[\p{Cc}]/gu, '')}`,
      title: text,
      text: `walnut ${text} javascript:alert(3) ${'xyz'.repeat(i + 1)}`,
    })),
  );
  const { page } = await openPage([served.url], { ...PHONE, colorScheme: 'dark' });
  const expectInert = async () => {
    expect(await page.locator('main :is(img, script), [onerror], [href^="javascript" i]').count()).toBe(0);
    expect(await page.content()).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
    await expectUsable(page);
  };

  await visit(page, '/?q=walnut');
  const shown = await titles(page);
  expect(shown).toHaveLength(hostile.length);
  expect(shown).toEqual(expect.arrayContaining([hostile[0], hostile[3], expect.stringMatching(/^bell.*red line/)]));
  await expectInert();

  await search(page, markup);
  expect(await page.getByLabel('Search words').inputValue()).toBe(markup);
  expect(await page.title()).toBe(`${markup} · rookery`);
  await follow(page, 'Stored copy');
  expect(await page.getByRole('article').innerText()).toContain(`walnut ${markup}`);
  await expectInert();

  await visit(page, served.link());
  const typed = encodeURIComponent(hostile.join(' '));
  for (const path of ['/?q=', '/operator?url=', '/operator/query?q=']) {
    await visit(page, path + typed);
    await expectInert();
  }
});

browserTest("the swarm's pictures show its rounds and its losses, and the invitation is copied", async () => {
  const nodes = await startSwarm(2, { shape: { replicas: 1 } });
  const served = await servePages(nodes[0]);
  await served.add(Array.from({ length: 12 }, (_, i) => ({ url: `https://host${i}.example/`, text: `walnut ${i}` })));
  const { page } = await openPage([served.url], { ...PHONE, permissions: ['clipboard-read', 'clipboard-write'] });

  await visit(page, served.link());
  await visit(page, '/?q=walnut');
  expect(await mainText(page)).toContain('pages · 1 peer answered in');
  await go(page, () => page.locator('.summary a').click());
  expect(await page.locator('#rounds').innerText()).toMatch(/[1-9] rounds to 1 peer[^]*statistics[a-z ]+\s+1[^]*top-k/);
  await expectUsable(page);

  await follow(page, 'Swarm');
  expect(nodes[0].swarm.tickets.all()).toEqual([]);
  await go(page, () => page.getByRole('button', { name: 'Make an invitation' }).click());
  await page.getByRole('button', { name: 'Copy' }).click();
  await page.getByRole('button', { name: 'Copied' }).waitFor();
  const copied = await page.evaluate<string>('navigator.clipboard.readText()');
  expect(copied).toMatch(/^rookery join rookery2_[\w-]+$/);
  expect(nodes[0].swarm.tickets.refusal(readInvite(copied).ticket!.secret)).toBeUndefined();

  const map = () => page.getByRole('img', { name: /^Partitions/ }).getAttribute('aria-label');
  expect(await map()).toContain('256 fully replicated');
  const { size: lost } = nodes[1].holdings.whole;
  await nodes[1].stop();
  await expect.poll(map, PATIENCE).toContain(`, ${lost} unreachable`);
  expect(await page.locator('.map .lost').count()).toBe(lost);
  await expectUsable(page);

  await visit(page, '/?q=walnut');
  expect(await page.getByRole('alert').allInnerTexts()).toEqual([
    expect.stringContaining('may be stale'),
    expect.stringContaining(`partial: ${256 - lost} of 256 partitions answered`),
  ]);
});
