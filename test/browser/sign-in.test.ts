import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { request } from 'undici';
import { expect, onTestFinished } from 'vitest';
import { SESSION_SECONDS } from '../../node/web/sessions.js';
import { LINK_LIFETIME_MS } from '../../node/web/sign-in-link.js';
import { daemon, file, pageLine, scratch, site } from '../e2e/harness.js';
import { noOpenssl, selfSigned } from '../support/certificate.js';
import { rookery, rookeryJson } from '../support/cli.js';
import { servePages } from '../support/pages.js';
import { startTestNode } from '../support/swarm.js';
import {
  browserTest,
  follow,
  go,
  mainText,
  openPage,
  PATIENCE,
  press,
  PUBLIC_NAME,
  search,
  titles,
  visit,
} from './chromium.js';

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

browserTest('the command in the sign-in help prints a link that signs in', async () => {
  const { data, http } = await daemon([], join(scratch(), "Ann's node"));
  const { page } = await openPage([http]);
  await visit(page, '/operator');
  const command = await page.locator('pre').innerText();
  const words = execFileSync('sh', ['-c', `printf '%s\\n' ${command}`], { encoding: 'utf8' })
    .trimEnd()
    .split('\n');
  expect(words).toEqual(['rookery', 'status', '--data', data]);
  await visit(page, /http:\S+\/sign-in\S+/.exec((await rookery(words.slice(1))).stdout)![0]);
  expect(await mainText(page)).toContain('Add a site');
});

browserTest(
  'the operator signs in, searches and signs out behind a TLS proxy',
  async () => {
    const { data, http } = await daemon(['--public-http']);
    await rookery(['import', '--data', data, '--private', await file(pageLine('walnut'))]);
    const proxy = createServer(selfSigned(), (incoming, outgoing) => {
      const headers = { ...incoming.headers, 'x-forwarded-proto': 'https' };
      const onward = httpRequest(http + incoming.url!, { method: incoming.method, headers }, (answer) =>
        answer.pipe(outgoing.writeHead(answer.statusCode!, answer.headers)),
      );
      incoming.pipe(onward.on('error', () => outgoing.destroy()));
    }).listen(0, '127.0.0.1');
    await once(proxy, 'listening');
    onTestFinished(() => proxy.close().closeAllConnections());
    const origin = `https://${PUBLIC_NAME}:${(proxy.address() as AddressInfo).port}`;

    for (const javaScriptEnabled of [true, false]) {
      const { page } = await openPage([origin], { javaScriptEnabled, ignoreHTTPSErrors: true });
      await visit(page, '/operator');
      expect(await mainText(page)).toContain('--data');
      expect(await page.content()).not.toContain(data);
      const [, link] = /http:\S+(\/sign-in\S+)/.exec((await rookery(['status', '--data', data])).stdout)!;
      await visit(page, link);
      expect(await page.context().cookies()).toMatchObject([{ domain: PUBLIC_NAME, secure: true, httpOnly: true }]);
      await follow(page, 'rookery');
      await search(page, 'walnut');
      expect(await titles(page)).toEqual(['walnut']);
      await follow(page, 'Operator');
      await press(page, 'Sign out');
      await search(page, 'walnut');
      expect([await titles(page), await page.context().cookies()]).toEqual([[], []]);
    }
  },
  noOpenssl ? 'there is no openssl on PATH' : undefined,
);

browserTest('a link ends after an hour, and a session after 30 days, also in a tab that is open', async () => {
  const node = await startTestNode();
  let ahead = 0;
  const clock = { ...node.world.clock, now: () => node.world.clock.now() + ahead };
  const served = await servePages({ ...node, world: { ...node.world, clock } });
  await served.add([{ url: 'https://example.org/diary', title: 'Diary', text: 'walnut', private: true }]);
  const { page, faults } = await openPage([served.url]);
  const [late, timely] = [served.link(), served.link()];
  const MARGIN_MS = 600_000;

  ahead = LINK_LIFETIME_MS + MARGIN_MS;
  await visit(page, late);
  expect(await page.getByRole('alert').innerText()).toContain('over an hour old');
  expect(faults.splice(0)).toEqual([expect.stringContaining('401')]);
  ahead = LINK_LIFETIME_MS - MARGIN_MS;
  await visit(page, timely);

  ahead += SESSION_SECONDS * 1000 - MARGIN_MS;
  await visit(page, '/?q=walnut');
  expect(await titles(page)).toEqual(['Diary']);
  await follow(page, 'Operator');
  expect(await mainText(page)).toContain('Add a site');
  ahead += 2 * MARGIN_MS;
  await page.getByRole('heading', { name: 'Sign in' }).waitFor();
  await visit(page, '/?q=walnut');
  expect(await titles(page)).toEqual([]);
});
