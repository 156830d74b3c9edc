import { expect, test } from 'vitest';
import type { JobStatus } from '../../node/mod.js';
import { rookery, rookeryJson } from '../support/cli.js';
import { html, plain } from '../support/site.js';
import { daemon, expectFailure, found, site } from './harness.js';

test('crawl and jobs give the account of a job, and the cause of one that failed', async () => {
  const { data } = await daemon(['--crawl-delay', '0']);
  const run = (command: string, ...args: string[]) => rookery([command, '--data', data, ...args]);
  const docs = await site({
    '/docs/': html('larch', 'app', 'one', 'two', 'three', '/blog/', '/shop/'),
    '/docs/app': '<div id="root"></div><script src="app.js"></script>',
    ...Object.fromEntries(['one', 'two', 'three'].map((word) => [`/docs/${word}`, html(word)])),
  });

  const wrong = await run('crawl', `https://${docs.host}/docs/`);
  expect(wrong).toMatchObject({ code: 1, stdout: 'The job failed, with 0 pages (0 fetched, 0 skipped, 1 failed).\n' });
  expect(wrong.stderr).toMatch(new RegExp(`does not speak https.*crawl ${docs.url('/docs/')}`));
  expect((await run('status', '--wait', '--timeout', '60')).code).toBe(0);

  const right = await run('crawl', '--max-pages', '2', `${docs.host}/docs/`);
  expect(right.code, right.stderr).toBe(0);
  expect(right.stdout).toContain('The job stopped at its limit of 2 pages (--max-pages).');
  expect(right.stdout).toMatch(new RegExp(`2 outside the scope \\(--scope host\\) +${docs.url('/blog/')}`));
  expect(right.stdout).toMatch(/1 empty without scripts \(--render\) +http\S+\/docs\/app/);

  const { jobs } = await rookeryJson<{ jobs: JobStatus[] }>(['jobs', '--data', data]);
  expect(jobs).toMatchObject([
    { state: 'finished', failure: { reason: 'handshake' } },
    { state: 'finished', account: expect.arrayContaining([expect.objectContaining({ reason: 'scope', count: 2 })]) },
  ]);
  expect((await run('jobs')).stdout).toMatch(
    new RegExp(`${jobs[0].id} +failed .*\n${jobs[1].id} +finished .*--max-pages`),
  );
  expect((await run('jobs', 'list', jobs[1].id)).stdout).toContain(right.stdout.slice(right.stdout.indexOf('\n')));
  expect((await run('jobs', 'clear', jobs[0].id)).stdout).toContain(`rookery jobs restart ${jobs[0].id}`);
  await run('block', docs.host);
  expect((await run('jobs')).stdout).toMatch(new RegExp(`^JOB.*\n${jobs[1].id} +blocked +\\S+ +\\w+ +0 `));
  const hidden = await site({ '/': `<meta name="robots" content="noindex">${html('front')}` });
  hidden.routes['/robots.txt'] = plain(`Sitemap: ${hidden.url('/map.txt')}`);
  hidden.routes['/map.txt'] = plain(`${hidden.url('/a')}\n${hidden.url('/b')}`);
  expect(await run('crawl', hidden.url('/'))).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^The job failed.*2 not found.*1 marked noindex/s),
  });
  const barren = await site({ '/': `<meta name="robots" content="noindex">${html('front', '/missing')}` });
  expect(await run('crawl', barren.url('/'))).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/it is marked noindex; only the site's owner/),
  });
  expectFailure(await run('crawl', 'http://127.0.0.1:99999/'), 2, /has the port 99999/);
});

test('a password in the address appears in no output and no log', async () => {
  const node = await daemon(['--crawl-delay', '0', '--log-level', 'debug']);
  const { data } = node;
  const wiki = await site({});
  const pages: Record<string, string> = { '/': html('wiki', wiki.url('/far'), '/lost'), '/far': html('medlar') };
  wiki.routes['*'] = ({ headers, url = '' }) =>
    headers.authorization ? (pages[url] ?? { status: 404 }) : { status: 401 };
  const locked = await rookery(['crawl', '--data', data, wiki.url('/')]);
  expect(locked).toMatchObject({ code: 1, stderr: expect.stringMatching(/wants a password.*--credentials/) });

  const seed = `http://ann:plum@${wiki.host}/`;
  const outputs = [];
  for (const [command, ...args] of [['crawl', seed], ['jobs', '--json'], ['why', `${seed}far`], ['export']])
    outputs.push(await rookery([command, '--data', data, ...args]));
  expect(outputs.map(({ code }) => code)).toEqual([0, 0, 0, 0]);
  expect(await found(data, 'medlar')).toEqual([wiki.url('/far')]);
  expect(JSON.stringify([outputs, await node.stop()])).not.toMatch(new RegExp(`plum|${btoa('ann:plum')}`));
});
