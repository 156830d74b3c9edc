import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { daemon } from '../e2e/harness.js';
import { rookery } from '../support/cli.js';
import { browserTest, expectUsable, follow, mainText, openPage, search, visit } from './chromium.js';

const fixture = (name: string) => fileURLToPath(new URL(`../fixtures/archives/${name}`, import.meta.url));

browserTest('a result leads to its stored copy if it has no site, or if there is no network', async () => {
  const { data, http } = await daemon();
  await rookery(['import', '--data', data, fixture('no-address.zim'), fixture('stack-exchange.zim')]);
  const { page } = await openPage([http]);
  await visit(page, /http:\S+\/sign-in\S+/.exec((await rookery(['status', '--data', data])).stdout)![0]);
  await follow(page, 'rookery');
  await search(page, 'sea caves');
  await follow(page, 'Chough');
  expect(await mainText(page)).toContain('Choughs nest in sea caves');
  expect(await page.locator('a[href^="https:"]').count()).toBe(0);
  await expectUsable(page);

  await search(page, 'dusk');
  const title = 'Why do rooks gather? - Birding Stack Exchange';
  expect(await page.getByRole('link', { name: title }).first().getAttribute('href')).toContain('stackexchange.com');
  // Playwright's own offline mode would cut off the node too.
  await page.evaluate(`Object.defineProperty(navigator, 'onLine', { value: false })`);
  await follow(page, title);
  expect(await mainText(page)).toMatch(/The stored text of[^]*Hundreds come at dusk/);
});
