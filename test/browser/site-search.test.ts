import { request } from 'node:http';
import axe from 'axe-core';
import type { Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { serveApiAt } from '../support/api.js';
import { plain, type Route, type Site, startSite } from '../support/site.js';
import { settle, startTestNode } from '../support/swarm.js';
import { browserTest, openPage, PATIENCE } from './chromium.js';

const HOSTILE_TITLE = '<img src=x onerror=alert(1)> "quince"';
const HOSTILE_STYLE = `
  html { font-size: 4px }
  body > :not(main), body > :not(main)::before, dialog, input, a, button {
    display: none !important; color: #eee !important; font-size: 90px !important; text-transform: uppercase !important;
    opacity: 0.1 !important; visibility: hidden !important; pointer-events: none !important; --ink: #fff !important;
  }
  main { font-size: 16px }
  section { min-height: 150vh }`;
const GUIDE = [
  ['load', 'Loading', 'Stack the shelves of the kiln evenly, and leave a finger of air between the pots.'],
  ['clay', 'Clay', 'Wedge it well before you throw it, or else the bubbles in it will burst.'],
  ['fire', 'Firing the kiln', 'A kiln must warm slowly, so watch the thermocouple for the first hours.'],
  ['', 'Cooling down', 'Leave the kiln shut overnight, since a draught cracks whatever is still hot.'],
].map(([id, title, text]) => `<section><h2${id && ` id="${id}"`}>${title}</h2><p>${text}</p></section>`);
const NOTES = 'ash barium cobalt copper feldspar iron nickel rutile tin zinc'.split(' ');

async function listen(): Promise<Site> {
  const site = await startSite({ '/favicon.ico': { status: 204 }, '/style.css': plain(HOSTILE_STYLE, 'text/css') });
  onTestFinished(() => site.close());
  return site;
}

/** A page whose styles attack everything but its own text, and whose policy allows no more than the manual asks for. */
function pageOf(node: string, title: string, body: string): Route {
  const policy = `default-src 'none'; img-src 'self'; style-src 'self'; script-src ${node}; connect-src ${node}; require-trusted-types-for 'script'`;
  const escaped = title.replaceAll('<', '&lt;');
  return {
    headers: { 'content-security-policy': policy, 'referrer-policy': 'no-referrer' },
    body: `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
      <title>${escaped}</title><link rel="stylesheet" href="/style.css"><script src="${node}/site-search/search.js"></script>
      <main><h1>${escaped}</h1>${body}</main>`,
  };
}

async function serve() {
  const [site, third] = [await listen(), await listen()];
  const node = await startTestNode();
  const api = await serveApiAt(node, '127.0.0.1:0', { sites: [new URL(site.origin)] });
  const links = ['guide', 'odd', ...NOTES].map((path) => `<a href="/${path}">more</a>`).join(' ');
  site.routes['/'] = pageOf(api.url, 'Welcome', `<p>We write about what we make. ${links}`);
  site.routes['/guide'] = pageOf(api.url, 'Pottery guide', GUIDE.join(''));
  site.routes['/odd'] = pageOf(
    api.url,
    HOSTILE_TITLE,
    `<p>This tree bears fruit.<h2 id='"><b>'>&lt;b>quince&lt;/b></h2><p>A quince &lt;script>alert(1)&lt;/script>`,
  );
  for (const name of NOTES) site.routes[`/${name}`] = pageOf(api.url, name, `<p>A glaze with ${name}.`);
  site.routes['/diary'] = pageOf(api.url, 'Diary', '<p>The kiln exploded.');
  third.routes['/'] = pageOf(api.url, 'Rival', '<p>Our kiln is better.');
  return { site, third, api, node };
}

async function serveCrawled() {
  const served = await serve();
  const { api, site, third, node } = served;
  await api.client.post('/jobs', { seeds: [site.url('/'), third.url('/')] });
  await api.client.post('/jobs', { seeds: [site.url('/diary')], depth: 0, private: true });
  await settle(node);
  return served;
}

const box = (page: Page) => page.getByRole('combobox', { name: 'Search this site' });
const shown = (page: Page) => page.getByRole('option').locator('.title').allInnerTexts();
const chosen = (page: Page) => page.getByRole('option', { selected: true }).innerText();
const status = (page: Page) => expect.poll(() => page.getByRole('status').innerText(), PATIENCE);

async function expectAccessible(page: Page): Promise<void> {
  await page.evaluate(axe.source);
  const { violations, passes } = await page.evaluate<axe.AxeResults>(`axe.run({ preload: false })`);
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
  expect(JSON.stringify(passes.find(({ id }) => id === 'color-contrast'))).toContain('rookery-search');
}

browserTest('a site on another origin searches by keyboard, and lands on the right section', async () => {
  const { site, third, api } = await serveCrawled();
  expect((await api.client.search({ query: 'kiln' })).total).toBe(3);
  const { page, faults } = await openPage([site.origin, third.origin, api.url]);
  await page.goto(api.client.signInLink());
  await page.waitForURL(/operator/);
  await page.goto(site.url('/'));
  await expectAccessible(page);

  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await expectAccessible(page);
  await page.keyboard.type('kil');
  await status(page).toBe('1 page matches.');
  expect(await shown(page)).toEqual(['Pottery guide', 'Firing the kiln', 'Cooling down', 'Loading']);
  expect(await page.getByRole('group', { name: 'Pottery guide' }).locator('mark').first().innerText()).toBe('kiln');
  await expectAccessible(page);
  await page.keyboard.press('Escape');
  expect(await page.getByRole('button', { name: 'Search' }).evaluate((button) => button.matches(':focus'))).toBe(true);

  await page.keyboard.press('/');
  expect(await chosen(page)).toMatch(/^Firing/);
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('Enter');
  await page.waitForURL(/guide/);
  // This heading has no anchor.
  const topOf = async (name: string) => (await page.getByRole('heading', { name }).boundingBox())!.y;
  await expect.poll(() => topOf('Cooling down'), PATIENCE).toBeLessThan(page.viewportSize()!.height);

  // Enter comes before the answer, and leads to a section of the page that is open.
  await page.keyboard.press('Control+k');
  await page.keyboard.type('thermoc');
  await page.keyboard.press('Enter');
  await page.waitForURL(site.url('/guide#fire'));
  await expect.poll(async () => Math.abs(await topOf('Firing the kiln')), PATIENCE).toBeLessThan(2);
  expect(await page.getByRole('dialog').count()).toBe(0);

  await page.keyboard.press('Control+k');
  await box(page).fill('quince');
  await expect.poll(() => shown(page), PATIENCE).toEqual([HOSTILE_TITLE, '<b>quince</b>']);
  expect(await page.getByRole('dialog').locator('img, b, script').count()).toBe(0);
  for (const query of ['exploded', `better site:${third.host}`]) {
    await box(page).fill(query);
    await status(page).toBe(`No page matches “${query}”.`);
  }
  await box(page).fill('thermocuople');
  await page.getByRole('option', { name: 'Did you mean “thermocouple”?' }).click();
  await status(page).toBe('1 page matches.');

  expect(faults).toEqual([]);
  await page.goto(third.url('/'));
  await page.keyboard.press('Control+k');
  await box(page).fill('kiln');
  await status(page).toContain(`was not started with --site-search ${third.origin}`);
  expect(await shown(page)).toEqual([]);
  expect(faults.splice(0).join()).toContain('CORS');
});

browserTest('the dialog fits a phone, is dark at night, lists more, and drops an answer that comes late', async () => {
  const { site, api } = await serveCrawled();
  const viewport = { width: 320, height: 568 };
  const { page } = await openPage([site.origin, api.url], {
    viewport,
    isMobile: true,
    hasTouch: true,
    colorScheme: 'dark',
  });
  // The late answer must arrive although the script has called its request off.
  await page.addInitScript(`{
    const send = fetch;
    fetch = async (url) => {
      const response = await send(url);
      if (url.includes('q=kiln')) await new Promise((go) => (globalThis.release = go));
      return response;
    };
  }`);
  await page.goto('/');
  await page.getByRole('button', { name: 'Search' }).tap();
  await box(page).fill('kiln');
  await expect.poll(() => page.evaluate('typeof release'), PATIENCE).toBe('function');
  await box(page).fill('glaze');
  await status(page).toBe('10 pages match.');
  await page.evaluate('release(), new Promise((done) => setTimeout(done, 200))');
  expect(await shown(page)).toHaveLength(8);
  await expectAccessible(page);
  await page.getByRole('option', { name: 'More results' }).tap();
  await expect.poll(async () => (await shown(page)).sort(), PATIENCE).toEqual(NOTES);

  const dialog = page.getByRole('dialog');
  const { x, y, width, height } = (await dialog.boundingBox())!;
  expect([x >= 0, y >= 0, x + width <= viewport.width, y + height <= viewport.height]).toEqual([
    true,
    true,
    true,
    true,
  ]);
  const look = 'getComputedStyle(document.querySelector("rookery-search").shadowRoot.querySelector("dialog"))';
  expect(await page.evaluate(`[${look}.backgroundColor, ${look}.fontSize]`)).toEqual(['rgb(29, 31, 38)', '16px']);
  await page.getByRole('button', { name: 'Close' }).tap();
  expect(await dialog.count()).toBe(0);
});

browserTest(
  "behind a proxy on the site itself, the page's own button opens a box that says why it is empty",
  async () => {
    const { site, api } = await serve();
    site.routes['/own'] = pageOf(
      site.origin,
      'Own',
      '<span role="button" tabindex="0" data-rookery-search>Find</span>',
    );
    site.routes['*'] = ({ url, headers }, response) => {
      request(api.url + url, { headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
      ).end();
    };
    const { page } = await openPage([site.origin]);
    await page.goto('/own');
    expect(await page.getByRole('button').allInnerTexts()).toEqual(['Find']);
    await page.getByRole('button').click();
    await page.keyboard.type('kiln');
    await status(page).toMatch(/no shared page.*has not been crawled, or was crawled privately/);
    await expectAccessible(page);
  },
);
