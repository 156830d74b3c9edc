import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { app, attemptsOn, BROWSER, json, renderTest, script, startBystander } from '../support/apps.js';
import { rookery } from '../support/cli.js';
import { redirect } from '../support/site.js';
import { ANY_PEER_PORT, expectFailure, found, scratch, site } from './harness.js';

const SETTINGS = [...ANY_PEER_PORT, '--allow-net', '127.0.0.1/32', '--crawl-delay', '0'];

renderTest('a single-page app is crawled with its links, and reaches nothing outside --allow-net', async () => {
  const bystander = await startBystander();
  const outside = `http://${bystander.host}/`;
  const shell = '<!doctype html><title>Birds</title><div id="app"></div><script type="module" src="/main.js"></script>';
  const birds = await site({
    '/': shell,
    '/waders': shell,
    '/leave': app(`location.href = '${outside}'`),
    '/main.js': script(`${attemptsOn(bystander.host)}
      document.getElementById('app').innerHTML = await (await fetch('/api' + location.pathname)).json();`),
    '/api/': json('<p>The nuthatch climbs down trees.</p><a href="/waders">Waders</a> <a href="/leave">Leave</a>'),
    '/api/waders': json('<p>The avocet sweeps the mud with its bill.</p>'),
    '/bounce': redirect(outside, 302),
  });
  const [data, folder] = [scratch(), scratch()];
  const browser = join(folder, 'browser');
  writeFileSync(browser, `#!/bin/sh\necho $$ > ${folder}/pid\nexec "${BROWSER}" "$@"\n`, { mode: 0o755 });
  const crawl = ['crawl', '--data', data, ...SETTINGS, '--browser', browser, birds.url('/')];

  const plain = await rookery(crawl);
  expect(plain.stdout + plain.stderr).toContain('--render');
  expect(birds.hits('/main.js')).toBe(0);

  expect(await rookery([...crawl, '--render'])).toMatchObject({ code: 0 });
  expect(await found(data, 'nuthatch')).toEqual([birds.url('/')]);
  expect(await found(data, 'avocet')).toEqual([birds.url('/waders')]);
  expect(birds.hits('/bounce')).toBeGreaterThan(0);
  expect(birds.hits('/leave')).toBe(1);
  expect(birds.hits('/service-worker.js')).toBe(0);
  expect(bystander.seen).toEqual([]);
  const pid = Number(readFileSync(join(folder, 'pid'), 'utf8'));
  await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow('ESRCH'), { timeout: 60_000 });
});

test('without a browser, --render says how to get one before anything is fetched', async () => {
  const served = await site({});
  const missing = ['--browser', join(scratch(), 'chromium')];
  const exit = await rookery(['crawl', '--data', scratch(), ...SETTINGS, ...missing, '--render', served.url('/')]);
  expectFailure(exit, 1, /cannot render pages: .*install one/);
  expect(served.log).toEqual([]);
});
