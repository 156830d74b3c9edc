import { DomUtils, parseDocument } from 'htmlparser2';
import { expect, test } from 'vitest';
import { KEY_HEADER } from '../../../node/web/sign-in.js';
import { signInLink } from '../../../node/web/sign-in-link.js';
import { catalogue, itemsOf, SEARCH_BOX } from '../../crawl/crawler/catalogues.js';
import { aboutBees, aboutTides } from '../../crawl/crawler/topic-sites.js';
import { servePages, TOKEN } from '../../support/pages.js';
import { html, plain } from '../../support/site.js';
import { startSwarm, startTestNode, type TestNodeOptions } from '../../support/swarm.js';
import { crawl, finished, serve, tree } from '../crawling/support.js';

/** Signs in, and adds sites through the form as an operator does. */
async function operator(options?: TestNodeOptions) {
  const node = await startTestNode(options);
  const { call } = await servePages(node);
  const signIn = await call(signInLink('', TOKEN));
  const cookie = String(signIn.headers['set-cookie']).split(';')[0];
  const [, token] = /data-key="([^"]+)"/.exec(signIn.text)!;
  const submit = (seeds: string, limit = '', more: Record<string, string> = {}) =>
    call('/operator/crawl', { cookie, origin: 'null' }, String(new URLSearchParams({ token, seeds, limit, ...more })));
  const page = async () => (await call('/operator', { cookie, [KEY_HEADER]: token })).text;
  /** Returns the text of the new job's row, once the job has ended. */
  const add = async (seeds: string, limit?: string, more?: Record<string, string>) => {
    const before = new Set((await node.crawling.jobs()).map(({ id }) => id));
    expect((await submit(seeds, limit, more)).status).toBe(303);
    const { id } = (await node.crawling.jobs()).find((job) => !before.has(job.id))!;
    await finished(node, id);
    const row = DomUtils.getElementById(`job-${id}`, parseDocument(await page()).children)!;
    return DomUtils.textContent(row).replace(/\s+/g, ' ');
  };
  return { submit, page, add };
}

test('a failed job is shown as failed, with its cause and what to do', async () => {
  const { add } = await operator({ fetcher: { timeoutMs: 2000 } });
  const [closed, silent, locked, forbidding] = await Promise.all([
    serve({}),
    serve({ '*': () => {} }),
    serve({ '*': { status: 401 } }),
    serve({ '/robots.txt': plain('User-agent: *\nDisallow: /') }),
  ]);
  await closed.close();
  closed.close = async () => {};
  expect(await add(closed.url('/'))).toMatch(/ failed 0 pages, 1 failed .*nothing listens.*Check the port/);
  expect(await add(silent.url('/'))).toMatch(/ failed 0 pages.*the site did not answer/);
  expect(await add(locked.url('/'))).toMatch(/ failed 0 pages.*wants a password.*--credentials/);
  expect(await add(forbidding.url('/'))).toMatch(/ failed 0 pages.*robots\.txt forbids.*site's owner/);
});

test('the wrong scheme is named, and the address without one is then crawled up to the limit', async () => {
  const { add } = await operator();
  const site = await serve(tree('hazel', 20));
  expect(await add(`https://${site.host}/`)).toContain(`crawl ${site.url('/')}`);
  expect(await add(`${site.host}/`, '3')).toMatch(/finished 3 pages.*stopped at its limit of 3 pages \(--max-pages\)/);
});

test('a row lists what was left out, and never shows the password of its address', async () => {
  const { add, page } = await operator();
  const pages: Record<string, string> = { '/wiki/': html('wiki', 'far', 'lost', '/shop'), '/wiki/far': html('far') };
  const site = await serve({
    '*': ({ headers, url = '' }) => (headers.authorization ? (pages[url] ?? { status: 404 }) : { status: 401 }),
  });
  const row = await add(`http://ann:damson@${site.host}/wiki/`);
  expect(row).toMatch(/finished 2 pages.*private to this node/);
  expect(row).toContain(`1 outside the scope (--scope host) ${site.url('/shop')}`);
  expect(row).toContain(`1 not found ${site.url('/wiki/lost')}`);
  expect(await page()).not.toContain('damson');
});

test('a failed job that met more than its seed lists the rest', async () => {
  const { add } = await operator();
  const site = await serve({ '/': `<meta name="robots" content="noindex">${html('front')}` });
  site.routes['/robots.txt'] = plain(`Sitemap: ${site.url('/map.txt')}`);
  site.routes['/map.txt'] = plain(`${site.url('/a')}\n${site.url('/b')}`);
  expect(await add(site.url('/'))).toMatch(/ failed 0 pages.*marked noindex.*2 not found/);
});

test.each([false, true])('a job is removed with as many pages as were named first (private: %s)', async (kept) => {
  const [node] = await startSwarm(2);
  const { call } = await servePages(node);
  const named = async (job: string) => {
    const { text } = await call(`/operator/remove?job=${job}`, { authorization: `Bearer ${TOKEN}` });
    return /Remove ([\w ]+ pages?)</.exec(text)?.[1];
  };
  const [hazel, alder] = [await serve(tree('hazel', 7)), await serve(tree('alder', 3))];
  const whole = await crawl(node, { seeds: [hazel.url('/'), alder.url('/')], private: kept });
  const front = await crawl(node, { seeds: [hazel.url('/')], maxPages: 3, private: kept });
  // The smaller job covers these pages, but has only queued them.
  await node.crawling.remove({ urls: ['/p5', '/p6'].map((path) => hazel.url(path)) });
  expect(await named(front.id)).toBe('3 pages');
  // A block only hides its pages, and a removal takes those too.
  await node.crawling.block([alder.host]);
  expect(await named(whole.id)).toBe('8 pages');
  await node.crawling.unblock([alder.host]);
  expect(await node.crawling.remove({ job: front.id })).toMatchObject({ deleted: 0, hidden: 3 });
  expect(await named(whole.id)).toBe('5 pages');

  // A later round that reaches fewer pages leaves the earlier ones in the index.
  const birch = await serve(tree('birch', 5));
  const { id } = await crawl(node, { seeds: [birch.url('/')], private: kept });
  birch.routes['/'] = html('birch without links');
  await node.crawling.control(id, 'restart');
  await finished(node, id);
  expect(await named(id)).toBe('5 pages');
  expect(await node.crawling.remove({ job: id })).toMatchObject({ deleted: 5, hidden: 0 });
});

test('the form names a port that is out of range', async () => {
  const { submit } = await operator();
  expect(await submit('127.0.0.1:70000/docs')).toMatchObject({
    status: 400,
    text: expect.stringContaining('has the port 70000'),
  });
});

test('the form starts jobs with a topic, with examples and with forms', async () => {
  const { add } = await operator();
  const site = await serve({ '/': aboutTides(1, '<a href=/b>more</a>'), '/b': aboutBees(1, '<a href=/>more</a>') });
  expect(await add(site.url('/'), '', { topic: '<i> beekeeping' })).toContain(
    '“<i> beekeeping”: 50%, or 1 of 2 fetched pages',
  );
  expect(await add(site.url('/b'), '', { like: 'on' })).toMatch(/On the topic “beekeeping.*50%/);
  const library = await serve(catalogue(itemsOf(5), { inputs: SEARCH_BOX, pageSize: 5 }));
  expect(await add(library.url('/'), '', { forms: 'on' })).toMatch(/7 pages.*read as the result list of a form/);
});
