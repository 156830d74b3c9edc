import { expect } from 'vitest';
import { pdfOf } from '../crawl/read/pdf.js';
import { folderOf } from '../node/folders/support.js';
import { serveApi } from '../support/api.js';
import { startTestNode } from '../support/swarm.js';
import { browserTest, expectUsable, mainText, openPage, PATIENCE, PHONE, press, titles, visit } from './chromium.js';

const SCRIPT = 'document.title = "ran"';
const SAVED = `<title>Saved</title><p>walnut page</p><script>${SCRIPT}</script><svg onload='${SCRIPT}'></svg><a href="/x">x</a>`;

browserTest('the operator follows a folder and opens its files, whose scripts never run', async () => {
  const folder = folderOf({
    'a #1 100%?.html': SAVED,
    'b.txt': `Note\nwalnut <script>${SCRIPT}</script>`,
    'c.pdf': pdfOf(['walnut'], 'Paper'),
    '<b>broken.docx': 'PK\x03\x04',
    '.hidden.txt': 'walnut',
    '../outside.txt': 'walnut',
  });
  const node = await startTestNode();
  const { url, client } = await serveApi(node);
  const { page, faults } = await openPage([url], PHONE);
  await visit(page, client.signInLink());
  await page.getByLabel('Folder to follow').fill(folder);
  await press(page, 'Follow');
  await expect.poll(() => mainText(page), PATIENCE).toMatch(/3 files indexed, 1 not read[^]*<b>broken.docx: /);
  await expectUsable(page);

  const results = `/?${new URLSearchParams({ q: 'walnut', site: folder }).toString()}`;
  await visit(page, results);
  expect((await titles(page)).sort()).toEqual(['Note', 'Paper', 'Saved']);
  expect(await mainText(page)).toContain(`${folder}/a #1 100%?.html`);
  await page.getByRole('link', { name: 'Saved', exact: true }).click();
  await page.waitForURL(/\/file\/[\w-]{32}\//);
  await page.getByText('walnut page').waitFor();
  expect([await page.title(), await page.evaluate('origin')]).toEqual(['Saved', 'null']);
  expect(faults.splice(0)).toContainEqual(expect.stringContaining('Blocked script execution'));

  // The ticket is of no use without the cookie, to the page's script, or for any other file.
  const ticket = page.url();
  expect((await fetch(ticket)).status).toBe(404);
  const key = (await page.context().storageState()).origins[0].localStorage[0].value;
  const get = (address: string, headers = {}) => page.request.get(address, { headers });
  expect((await get(ticket, { 'rookery-session': key })).status()).toBe(404);
  expect(await (await get(`${ticket}?session=${key}`)).text()).toBe(SAVED);
  const open = (name: string) =>
    get(`/operator/file?url=${encodeURIComponent(`file://${folder}/${name}`)}&session=${key}`);
  for (const name of ['.hidden.txt', '../outside.txt', '%2e%2e/outside.txt', '..%2foutside.txt', '']) {
    expect((await open(name)).status(), name).toBe(404);
  }
  for (const [name, type] of [
    ['b.txt', 'text/plain; charset=utf-8'],
    ['c.pdf', 'application/pdf'],
  ]) {
    const [, onward] = /url=\.\.([^"]+)/.exec(await (await open(name)).text())!;
    expect((await get(onward)).headers()).toMatchObject({ 'content-type': type, 'x-content-type-options': 'nosniff' });
  }

  await visit(page, '/operator');
  await page.getByRole('link', { name: `Stop following ${folder}` }).click();
  await expect.poll(() => mainText(page), PATIENCE).toContain('This takes 3 pages out of your results');
  expect(node.folders.status()).toMatchObject([{ pages: 3 }]);
  await press(page, 'Stop following');
  expect(await mainText(page)).toContain('removed 3 pages');
  expect((await get(ticket)).status()).toBe(404);
});
