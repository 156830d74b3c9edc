import { Client, type VersionNegotiationMode } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, onTestFinished, test } from 'vitest';
import { COMMAND, rookery, rookeryJson } from '../support/cli.js';
import { copyOf, MANUAL } from '../support/copies.js';
import { html } from '../support/site.js';
import { daemon, pageLine, scratch, site } from './harness.js';

const LONG = `${'a'.repeat(19_999)}🐦 the end`;
const PAGES =
  pageLine('walnut') +
  pageLine('diary', { private: true }) +
  pageLine('long', { text: LONG }) +
  `${JSON.stringify(copyOf(MANUAL))}\n`;

/** The current revision starts with `server/discover`, and the client fails if the server does not offer it. */
const CURRENT = { pin: '2026-07-28' };

async function connect(mode: VersionNegotiationMode, data: string, ...flags: string[]) {
  const client = new Client({ name: 'test', version: '0' }, { versionNegotiation: { mode } });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [COMMAND, 'mcp', '--data', data, ...flags] }),
  );
  onTestFinished(() => client.close());
  const { tools } = await client.listTools();
  // This validator knows only JSON Schema 2020-12, and refuses a schema with an unknown or misplaced keyword.
  const ajv = new Ajv2020({ strict: true, allowUnionTypes: true });
  for (const { name, inputSchema, outputSchema } of tools) {
    ajv.compile(inputSchema);
    ajv.addSchema(outputSchema!, name).getSchema(name);
  }
  const call = async (name: string, input: Record<string, unknown>) => {
    const { isError, content, structuredContent } = await client.callTool({ name, arguments: input });
    const [{ text }] = content as { text: string }[];
    if (isError) return { failure: text };
    expect(ajv.validate(name, structuredContent), ajv.errorsText()).toBe(true);
    return JSON.parse(text);
  };
  return { tools: tools.map(({ name }) => name), call };
}

test("the SDK's client searches and reads shared pages, with the node running or not", async () => {
  const node = await daemon();
  await rookeryJson(['import', '--data', node.data, '-'], { input: PAGES });
  const { tools, call } = await connect(CURRENT, node.data);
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
  ] as const) {
    expect(await call(name, input)).toHaveProperty('failure');
  }
  await expect(call('crawl', { url: node.http })).rejects.toThrow(/crawl not found/);
  await node.stop();
  const answers = await Promise.all(['walnut', 'diary'].map((query) => call('search', { query })));
  expect(answers).toMatchObject([walnut, { results: [] }]);
});

test('in the earlier revision too, flags allow private pages, and crawling of what the node may publish', async () => {
  const web = await site({ '/': html('cedar') });
  const node = await daemon(['--allow-net', '127.0.0.0/8', '--crawl-delay', '0']);
  await rookeryJson(['import', '--data', node.data, '-'], { input: PAGES });
  const { call } = await connect('legacy', node.data, '--allow-private', '--allow-crawl');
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

test('a call that is in progress when the input ends is still answered', async () => {
  const clientInfo = { name: 'test', version: '0' };
  const input = [
    { id: 1, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo } },
    { method: 'notifications/initialized' },
    { id: 2, method: 'tools/call', params: { name: 'search', arguments: { query: 'walnut' } } },
  ].map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const { code, stdout } = await rookery(['mcp', '--data', scratch()], { input: input.join('') });
  expect([code, ...stdout.split(/(?<=\n)/).map((line) => JSON.parse(line))]).toMatchObject([
    0,
    { id: 1, result: { protocolVersion: '2025-06-18' } },
    { id: 2, result: { structuredContent: { total: 0 } } },
  ]);
});
