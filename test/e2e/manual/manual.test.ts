// Follows the README and each task page as their reader would, with the package that `npm pack` makes.
import { copyFileSync, existsSync, mkdtempSync, readFileSync, symlinkSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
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
    '/': html('Home', '/docs/'),
    '/docs/': html('Welcome to the documentation', 'install.html', 'faq.html', '/blog/'),
    '/docs/install.html':
      '<title>Install guide</title><p>This guide shows how to install the program on Linux and macOS.</p>',
    '/docs/faq.html': html('Questions and answers'),
    '/blog/': html('News of the week'),
  });
  return { 'https://docs.example.org': origin, 'https://example.org': origin, 'example.org': host };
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

follow('docs/search-files.md', async (page) => {
  const machine = new Machine(installed);
  const note = join(machine.home, 'notes/garden.md');
  expect(await machine.run(page.next('rookery folder add'))).toContain(note);
  const filtered = await machine.run(page.next('site:~/notes'));
  expect(filtered.match(/Prune the walnut tree.*\n\n1 page/g)).toHaveLength(2);
  expect(await machine.run(page.next('rookery folder remove'))).toContain('garden.md is indexed');
  expect(await machine.run('rookery search walnut')).not.toContain('garden.md');
  expect(existsSync(note)).toBe(true);
});

follow('docs/search-archives.md', async (page) => {
  const machine = new Machine(installed);
  const archives = {
    'wikipedia.zim': 'wikipedia.zim',
    'crawl.warc.wet.gz': 'site.warc.wet.gz',
    'site.wacz': 'site.wacz',
  };
  for (const [name, fixture] of Object.entries(archives)) {
    machine.write(name, readFileSync(new URL(`../../fixtures/archives/${fixture}`, import.meta.url)));
  }
  await machine.run(page.next('wikipedia.zim'));
  expect(await machine.run(page.next('--publish'))).toMatch(
    /Imported \d+ pages: [1-9]\d* shared with the swarm, 0 private/,
  );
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

follow('docs/site-search.md', async (page) => {
  const machine = new Machine(installed, await exampleSite());
  await machine.leaveRunning(page.next('--site-search'));
  const [, script] = /<script src="(.*?)"/.exec(await machine.run(page.next('rookery crawl')))!;
  expect(await textAt(script)).toContain('data-rookery-search');
  const origin = machine.localise('https://docs.example.org');
  const answer = await fetch(new URL('/api/v1/search?q=install', script), { headers: { origin } });
  expect(answer.headers.get('access-control-allow-origin')).toBe(origin);
  expect(await answer.text()).toContain(`${origin}/docs/install.html`);
});

follow('docs/assistant.md', async (page) => {
  const machine = new Machine(installed, await exampleSite());
  await machine.run(page.next('rookery crawl'));
  const [node, rookery] = (await machine.run(page.next('command -v'))).split('\n');
  const { mcpServers } = JSON.parse(page.block('json')) as {
    mcpServers: { rookery: { command: string; args: string[] } };
  };
  const withPath = { ...mcpServers.rookery, env: machine.env };
  const withoutPath = { command: node, args: [rookery, ...withPath.args], env: { ...machine.env, PATH: '' } };
  for (const server of [withPath, withoutPath]) {
    const assistant = new Client({ name: 'test', version: '0' });
    onTestFinished(() => assistant.close());
    await assistant.connect(new StdioClientTransport(server));
    const answer = await assistant.callTool({ name: 'search', arguments: { query: 'how to install this' } });
    expect(JSON.stringify(answer.content)).toContain('/docs/install.html');
  }
});

follow('docs/run-for-good.md', async (page) => {
  const machine = new Machine(installed, await exampleSite());
  const unit = join(machine.home, '.config/systemd/user/rookery.service');
  expect(await machine.run(page.next('rookery service install'))).toContain('systemctl --user enable rookery');
  expect(existsSync(unit)).toBe(true);
  await machine.run(page.next('rookery service uninstall'));
  expect(existsSync(unit)).toBe(false);

  await machine.run(page.next('--config rookery.toml'));
  // A colon before the command only tells systemd to expand no variables in it.
  const [, command] = /^ExecStart=:?(.*)/m.exec(readFileSync(unit, 'utf8'))!;
  expect(command).toContain(installed.files);
  await machine.leaveRunning(`cd / && ${command}`, '"event":"ready"');
  expect(await machine.run('rookery status')).toContain(machine.localise('search box of https://docs.example.org/'));
  page.setAside('systemctl', 'it needs root and systemd, and would change the machine');
  expect(read('systemd/rookery.service')).toContain('User=rookery');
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
