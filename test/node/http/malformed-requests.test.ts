import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { serveApi } from '../../support/api.js';
import { startTestNode } from '../../support/swarm.js';

test.each([300_000, 1_000_000, 8_000_000])("a query of %i characters gets the API's error", async (length) => {
  const { url, client } = await serveApi(await startTestNode());
  const query = 'a'.repeat(length);
  const error = { code: 'query-limit', message: expect.stringContaining('256 KiB') };
  const response = await fetch(`${url}/api/v1/search?q=${query}`);
  expect([response.status, await response.json()]).toEqual([400, { error }]);
  await expect(client.search({ query })).rejects.toMatchObject(error);
  expect(await client.search({ query: 'wren' })).toMatchObject({ total: 0 });
});

test("a request that is no valid HTTP gets the API's error", async () => {
  const { url } = await serveApi(await startTestNode());
  const socket = connect(Number(new URL(url).port), '127.0.0.1');
  socket.write('GET /api/v1/search?q=two words HTTP/1.1\r\nHost: localhost\r\n\r\n');
  const [head, body] = (await text(socket)).split('\r\n\r\n');
  expect(head).toMatch(/^HTTP\/1.1 400 /);
  expect(JSON.parse(body)).toEqual({
    error: { code: 'bad-request', message: expect.stringContaining('percent-encode') },
  });
});
