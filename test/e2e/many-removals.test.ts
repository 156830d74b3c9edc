import { expect, test } from 'vitest';
import { rookeryJson } from '../support/cli.js';
import { html } from '../support/site.js';
import { daemon, found, site } from './harness.js';

test('more removals than a job can list stay removed when the job runs on', async () => {
  const removed = Array.from({ length: 1100 }, (_, i) => `/${i}`);
  const linked = [...removed.slice(0, 10), ...removed.slice(-10)];
  let release = (): void => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  const web = await site({
    '/': () => released.then(() => html('home', ...linked, '/kept')),
    '/kept': html('walnut kept'),
    ...Object.fromEntries(linked.map((path, i) => [path, html(`walnut number${i}`)])),
  });
  const { data } = await daemon(['--allow-net', '127.0.0.0/8', '--crawl-delay', '0']);
  const here = ['--data', data];

  await rookeryJson(['crawl', ...here, '--detach', web.url('/')]);
  await rookeryJson(['remove', ...here, ...removed.map((path) => web.url(path))]);
  release();

  expect(await rookeryJson(['status', ...here, '--wait'])).toMatchObject({ pages: { swarm: 2 } });
  expect(await found(data, 'walnut')).toEqual([web.url('/kept')]);
}, 300_000);
