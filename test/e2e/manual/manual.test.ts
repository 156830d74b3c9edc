// Follows the README and each task page as their reader would, with the package that `npm pack` makes.
import { copyFileSync, mkdtempSync, readFileSync, symlinkSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { html } from '../../support/site.js';
import { site } from '../harness.js';
import { Machine } from './machine.js';
import { type Installation, installPacked } from './packed.js';
import { Page } from './page.js';

const TIMEOUT_MS = 600_000;
const INSTALLS = 'it needs a registry; `installPacked` packs and installs the package without one';

const folder = mkdtempSync(join(tmpdir(), 'rookery-packed-'));
let installed: Installation;
beforeAll(async () => void (installed = await installPacked(folder)), TIMEOUT_MS);
afterAll(() => rm(folder, { recursive: true, force: true }));

const read = (name: string) => readFileSync(join(installed.files, name), 'utf8');
const followed: string[] = [];

function follow(name: string, steps: (page: Page) => Promise<void>): void {
  followed.push(name);
  test(`${name} works as written`, { timeout: TIMEOUT_MS }, async () => {
    const page = new Page(read(name));
    await steps(page);
    page.finish();
  });
}

/** Serves what the manual calls example.org. */
async function exampleSite(): Promise<Record<string, string>> {
  const { origin, host } = await site({
    '/docs/': html('Welcome to the documentation', 'install.html', 'faq.html', '/blog/'),
    '/docs/install.html':
      '<title>Install guide</title><p>This guide shows how to install the program on Linux and macOS.</p>',
    '/docs/faq.html': html('Questions and answers'),
    '/blog/': html('News of the week'),
  });
  return { 'https://example.org': origin, 'example.org': host };
}

const textAt = async (url: string) => (await fetch(url)).text();

test('every task page that the README lists is followed here', () => {
  const tasks = read('README.md')
    .split(/^## /m)
    .find((section) => section.startsWith('What do you want to do?'))!;
  expect(['README.md', ...tasks.match(/(?<=\()docs\/[^)#]+/g)!]).toEqual(followed);
});

follow('README.md', async (page) => {
  const machine = new Machine(installed, { 'npm ci': `cd ${installed.files}` });
  machine.env.TMPDIR = machine.home;
  const demo = await machine.leaveRunning(page.next('npm run demo'), 'Ctrl-C ends the demo');
  const [, address] = /Search it yourself at (\S+)/.exec(demo.printed())!;
  expect(await textAt(`${address}/?q=limpets`)).toContain('The tide pools');
  demo.pressCtrlC();
  await demo.ended;
  page.setAside('npm test', 'it is what runs this test');
  page.setAside('npm install -g', INSTALLS);

  symlinkSync(join(installed.files, 'docs'), join(machine.home, 'docs'));
  await machine.leaveRunning(page.next('# terminal 1'));
  await machine.leaveRunning(page.next('# terminal 2'));
  expect(await machine.run(page.next('# terminal 3'))).toMatch(/^1\. .*\n +http:\/\/127\.0\.0\.1:8701\/share\.md/m);
});

follow('docs/search-sites.md', async (page) => {
  const machine = new Machine(installed, await exampleSite());
  await machine.run(page.next('rookery crawl'));
  await machine.run(page.next('rookery why'));
  const node = await machine.leaveRunning(page.next('rookery start'));
  expect(await textAt(`${machine.http}/?q=week`)).toContain('News of the');
  expect(await machine.run(page.next('rookery remove'))).toContain('Deleted 1 page');
  expect(await node.ended).toBe(0);
});

follow('docs/share.md', async (page) => {
  const examples = await exampleSite();
  const [you, friend] = [new Machine(installed, examples), new Machine(installed, examples)];
  await you.leaveRunning(page.next('--name desk'));
  await you.run('rookery crawl https://example.org/docs/');
  await you.run(page.next('rookery invite'));
  copyFileSync(join(you.home, 'invitation.txt'), join(friend.home, 'invitation.txt'));
  await friend.leaveRunning(page.next('rookery join'));
  await friend.run(page.next('rookery peers'));
  await friend.run(page.next('rookery leave'));
  await you.run(page.next('rookery expel'));
  expect(await you.run('rookery search install guide')).toContain('1.  Install guide');
});

follow('docs/upgrade.md', async (page) => {
  const machine = new Machine(installed, await exampleSite());
  const before = await machine.leaveRunning('rookery start');
  await machine.run('rookery crawl https://example.org/docs/');
  await machine.run(page.next('rookery backup'));
  expect(await before.ended).toBe(0);
  page.setAside('npm install -g', INSTALLS);
  await machine.leaveRunning(page.next('rookery start'));
  await machine.run(page.next('rookery doctor'));
  const wayBack = 'rookery restore before-upgrade.backup --data old && rookery search --data old install guide';
  expect(await machine.run(wayBack)).toContain('1.  Install guide');
});
