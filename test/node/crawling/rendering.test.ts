import { expect, test } from 'vitest';
import type { Renderer } from '../../../crawl/mod.js';
import type { NodeSettings } from '../../../node/runtime/settings.js';
import { servedText } from '../../../node/spot-checks/comparison.js';
import { app } from '../../support/apps.js';
import { html } from '../../support/site.js';
import { settle, startTestNode } from '../../support/swarm.js';
import { crawl, serve, shared } from './support.js';

const SHELL = app('');

/** Starts a client, which crawls nothing, and the member that crawls for it. Their renderer shows one fixed page. */
async function startPair(settings: Partial<NodeSettings>) {
  const rendered: string[] = [];
  const renderer: Renderer = {
    fault: async () => undefined,
    render: async ({ url }) => (rendered.push(url), { kind: 'document', html: html('Shown by a script') }),
    close: async () => {},
  };
  const member = await startTestNode({ ...settings, world: (world) => ({ ...world, renderer }) });
  const bootstrap = [member.address];
  const asker = await startTestNode({ bootstrap, role: 'client', world: (world) => ({ ...world, renderer }) });
  await settle(asker);
  return { member, asker, rendered, url: (await serve({ '/': SHELL })).url('/') };
}

test("by default a member renders its own jobs' pages, and says that it will not render another's", async () => {
  const { member, asker, rendered, url } = await startPair({});
  const job = await crawl(asker, { seeds: [url], render: true });
  expect(JSON.stringify(job)).toContain('renders only for itself');
  expect((await asker.crawling.why(url)).reason).toContain('renders only for itself');
  expect(rendered).toEqual([]);
  expect((await crawl(member, { seeds: [url], render: true })).pages).toBe(1);
});

test('a member that allows it renders for others, and a spot check draws nothing from the empty page', async () => {
  const { member, asker, url } = await startPair({ renderFor: 'all' });
  await crawl(asker, { seeds: [url], render: true });
  expect(await shared(member)).toEqual({ [url]: 'Shown by a script' });
  const sample = await member.crawling.fetchSample(url);
  expect(sample?.status).toBe(200);
  expect(await servedText(member.world, url, sample!)).toBeUndefined();
});

test('a job is the same with render false as without it, and a node with no browser refuses render', async () => {
  const node = await startTestNode();
  const seeds = [(await serve({ '/': SHELL })).url('/')];
  expect((await crawl(node, { seeds, render: false })).id).toBe((await crawl(node, { seeds })).id);
  await expect(node.crawling.crawl({ seeds, render: true })).rejects.toMatchObject({ code: 'no-browser' });
});
