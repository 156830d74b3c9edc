import { Readable } from 'node:stream';
import { expect, expectTypeOf, test } from 'vitest';
import type { JobStatus } from '../../../node/crawling/contract.js';
import { serveApi } from '../../support/api.js';
import { startTestNode } from '../../support/swarm.js';

test('a call that the node would refuse fails the type check', async () => {
  const { client } = await serveApi(await startTestNode());
  const refused = (call: Promise<unknown>, code: string) => expect(call).rejects.toMatchObject({ code });
  // @ts-expect-error There is no such path.
  await refused(client.get('/nothing'), 'not-found');
  // @ts-expect-error The path has another method.
  await refused(client.post('/peers'), 'not-found');
  // @ts-expect-error The input is missing.
  await refused(client.get('/page'), 'bad-request');
  // @ts-expect-error A field is misspelt.
  await refused(client.post('/leave', { forse: true }), 'bad-request');
  // @ts-expect-error A field has the wrong type.
  await refused(client.post('/weights', { host: 'example.org', weight: 'two' }), 'bad-request');
  // @ts-expect-error A download's field is misspelt.
  await refused(client.download('/export', { swam: true }).next(), 'bad-request');
  // @ts-expect-error An upload's field is misspelt.
  await refused(client.upload('/import', Readable.from([]), { privat: true }).next(), 'bad-request');

  const { jobs } = await client.get('/jobs');
  expectTypeOf(jobs).toEqualTypeOf<JobStatus[]>();
  expect(jobs).toEqual([]);
});

test("a path's parameters are taken from the input, and escaped", async () => {
  const { client } = await serveApi(await startTestNode());
  const id = 'a/b?c';
  const failure = { code: 'no-such-job', message: expect.stringContaining(id) };
  await expect(client.get('/jobs/:id', { id })).rejects.toMatchObject(failure);
  await expect(client.post('/jobs/:id/:action', { id, action: 'pause' })).rejects.toMatchObject(failure);
});
