import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test } from 'vitest';
import { COMMAND, rookeryJson } from '../support/cli.js';
import { copyOf, MANUAL } from '../support/copies.js';
import { html } from '../support/site.js';
import { daemon, pageLine, site } from './harness.js';

const LONG = `${'a'.repeat(19_999)}🐦 the end`;
const PAGES =
  pageLine('walnut') +
  pageLine('diary', { private: true }) +
  pageLine('long', { text: LONG }) +
  `${JSON.stringify(copyOf(MANUAL))}\n`;

async function connect(data: string, ...flags: string[]) {
  const client = new Client({ name: 'test', version: '0' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [COMMAND, 'mcp', '--data', data, ...flags] }),
  );
  onTestFinished(() => client.close());
  // Listing also makes the client check each answer against its tool's schema.
  const tools = (await client.listTools()).tools.map(({ name }) => name);
  const call = async (name: string, input: Record<string, unknown>) => {
    const { isError, content } = await client.callTool({ name, arguments: input });
    const [{ text }] = content as { text: string }[];
    return isError ? { failure: text } : JSON.parse(text);
  };
  return { tools, call };
}

test("the SDK's client searches and reads shared pages, with the node running or not", async () => {
  const node = await daemon();
  await rookeryJson(['import', '--data', node.data, '-'], { input: PAGES });
  const { tools, call } = await connect(node.data);
  expect(tools).toEqual(['search', 'read_page']);
  const walnut = {
    total: 1,
    partial: false,
    results: [{ url: 'https://example.org/walnut', snippet: 'all about walnut' }],
  };
  expect(await call('search', { query: 'walnut' })).toMatchObject(walnut);
  expect(await call('search', { query: 'walnut shell -oil' })).toMatchObject({
    excluded: [{ text: 'oil', instead: 'walnut shell oil' }],
    results: [{ lacks: ['shell'] }],
  });
  const start = await call('read_page', { url: 'https://example.org/long' });
  const rest = await call('read_page', { url: start.url, offset: start.nextOffset });
  expect([start.text, rest.text, rest.nextOffset]).toEqual(['a'.repeat(19_999), '🐦 the end', undefined]);
  const kilns = { url: 'https://example.org/kilns' };
  expect((await call('read_page', kilns)).sections).toContainEqual({ id: 'load', title: 'Loading', level: 2 });
  expect((await call('read_page', { ...kilns, section: 'Cones' })).text).toMatch(/^### Cones\n[^#]*$/);
  expect(await call('read_page', { ...kilns, section: 7 })).toEqual({ failure: expect.stringMatching(/no section/) });

  expect(await call('search', { query: 'diary' })).toMatchObject({ results: [] });
  for (const [name, input] of [
    ['read_page', { url: 'https://example.org/diary' }],
    ['search', { query: 'walnut', limit: 0 }],
    ['crawl', { url: node.http }],
  ] as const) {
    expect(await call(name, input)).toHaveProperty('failure');
  }
  await node.stop();
  const answers = await Promise.all(['walnut', 'diary'].map((query) => call('search', { query })));
  expect(answers).toMatchObject([walnut, { results: [] }]);
});

test('flags allow private pages and crawling, but only of what the node may publish', async () => {
  const web = await site({ '/': html('cedar') });
  const node = await daemon(['--allow-net', '127.0.0.0/8', '--crawl-delay', '0']);
  await rookeryJson(['import', '--data', node.data, '-'], { input: PAGES });
  const { call } = await connect(node.data, '--allow-private', '--allow-crawl');
  expect(await call('read_page', { url: 'https://example.org/diary' })).toMatchObject({ text: 'all about diary' });
  const { id } = await call('crawl', { url: web.url('/') });
  await rookeryJson(['status', '--data', node.data, '--wait']);
  expect(await call('crawl_status', { id })).toMatchObject({ state: 'finished', pages: 1 });
  expect(await call('search', { query: 'cedar' })).toMatchObject({ results: [{ url: web.url('/') }] });

  await node.stop();
  expect(await call('crawl', { url: web.url('/') })).toEqual({ failure: expect.stringMatching(/rookery start/) });
  const intranet = await site({ '/': html('payroll') });
  await daemon(['--forget', 'allow-net'], node.data);
  expect(await call('crawl', { url: intranet.url('/') })).toEqual({ failure: expect.stringMatching(/public address/) });
  expect(intranet.log).toEqual([]);
});
