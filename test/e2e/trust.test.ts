import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { pageId } from '../../index/mod.js';
import { createSigner, digestOf, generateKey, GET_RECORD, WRITE_RECORDS } from '../../protocol/mod.js';
import { seededRandom } from '../sim/random.js';
import { rookery, rookeryJson } from '../support/cli.js';
import { startTestNode } from '../support/swarm.js';
import { daemon, expectFailure, file, found, pageLine, scratch } from './harness.js';

test('ban, unban and search --verify work from the command line', async () => {
  const data = scratch();
  await daemon([], data);
  const at = ['--data', data];
  const peer = createSigner(await generateKey()).id;
  expect(await rookeryJson(['ban', ...at, `/ip4/127.0.0.1/tcp/1/p2p/${peer}`])).toEqual({ banned: [peer] });
  expect((await rookery(['ban', ...at])).stdout).toBe(`1 peer banned:\n${peer}\n`);
  expectFailure(await rookery(['ban', ...at, 'nobody']), 2, /not a peer id/);

  await rookery(['import', ...at, await file(pageLine('walnut'))]);
  await rookery(['status', ...at, '--wait']);
  const { stdout } = await rookery(['search', ...at, '--verify', 'walnut']);
  expect(stdout).toMatch(/Verified against 1 signed record; no second replica for any of \d answers\./);
  expect(await rookeryJson(['unban', ...at, peer])).toEqual({ banned: [] });
});

test.runIf(process.platform === 'linux')(
  'a flood of requests, forgeries and garbage costs a daemon little memory',
  async () => {
    const victim = await daemon();
    const random = seededRandom(1);
    const text = Array.from({ length: 100_000 }, () => random().toString(36).slice(2, 4)).join('!');
    await rookery(['import', '--data', victim.data, await file(pageLine('walnut') + pageLine('big', { text }))]);
    await rookery(['status', '--data', victim.data, '--wait']);
    const node = await startTestNode({ role: 'client', bootstrap: victim.addresses });
    const requestOf = ({ id }: { id: number }, body: Uint8Array) => {
      const head = Buffer.alloc(5, id);
      head.writeUInt32BE(digestOf(node.swarm.manifest.id) % 2 ** 32, 1);
      return Buffer.concat([head, body]);
    };
    const noise = Uint8Array.from({ length: 3 * 2 ** 20 }, () => 256 * random());
    const floods: [number, Buffer][] = [
      [4000, requestOf(GET_RECORD, GET_RECORD.request.encode({ id: pageId('https://example.org/big') }))],
      [16, requestOf(WRITE_RECORDS, WRITE_RECORDS.request.encode({ records: [noise], profiles: [], ranks: [] }))],
      [16, requestOf(WRITE_RECORDS, noise)],
    ];

    const megabytes = () =>
      Number(/RssAnon:\s+(\d+)/.exec(readFileSync(`/proc/${victim.process.pid}/status`, 'utf8'))?.[1]) / 1024;
    const samples = [megabytes()];
    const sampling = setInterval(() => samples.push(megabytes()), 20);
    onTestFinished(() => clearInterval(sampling));
    let traffic = 0;
    for (const [count, request] of [...floods, ...floods.slice(1), ...floods.slice(1)]) {
      const send = async () => {
        const { length } = await node.world.transport.request(victim.peerId, request, AbortSignal.timeout(100_000));
        traffic += request.length + length;
      };
      await Promise.allSettled(Array.from({ length: count }, send));
    }
    expect(traffic / 2 ** 20).toBeGreaterThan(256);
    expect(Math.max(...samples) - samples[0]).toBeLessThan(160);
    expect(await found(victim.data, 'walnut')).toEqual(['https://example.org/walnut']);
  },
);
