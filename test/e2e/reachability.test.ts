import { expect, onTestFinished, test } from 'vitest';
import type { SearchAnswer } from '../../node/mod.js';
import { createSigner, createTransport, generateKey } from '../../protocol/mod.js';
import { silentAddresses } from '../protocol/libp2p/nodes.js';
import { rookery, rookeryJson } from '../support/cli.js';
import { settle, startTestNode } from '../support/swarm.js';
import { ANY_PEER_PORT, daemon, expectFailure, pageLine, scratch } from './harness.js';

test('a search reaches a member behind a relay that announces four silent addresses', async () => {
  const relay = await daemon(['--relay', '--relay-bandwidth', '1MB', '--replicas', '1']);
  const input = Array.from({ length: 20 }, (_, i) => pageLine(`elm${i}`)).join('');
  await rookeryJson(['import', '--data', relay.data, '-'], { input });

  // This member listens nowhere, and its record lists the silent addresses before the relay's.
  const key = await generateKey();
  const transport = await createTransport({ key, listen: [] });
  onTestFinished(() => transport.close());
  const silent = (await silentAddresses(4)).map((address) => `${address}/p2p/${transport.self}`);
  const circuits = transport.addresses.bind(transport);
  transport.addresses = () => [...silent, ...circuits()];
  const hidden = await startTestNode({
    bootstrap: relay.addresses,
    world: (world) => ({ ...world, transport, signer: createSigner(key) }),
  });
  await settle(hidden);
  expect(hidden.holdings.whole.size).toBeGreaterThan(0);

  const asker = ['--data', scratch(), ...ANY_PEER_PORT, '--client', '--bootstrap', relay.addresses[0]];
  const { results, coverage } = await rookeryJson<SearchAnswer>(['search', ...asker, '--limit', '20', 'about']);
  expect(coverage).toMatchObject({ answered: 256, of: 256 });
  expect(results).toHaveLength(20);
}, 240_000);

test('start refuses a port mapping that cannot work, and a bandwidth that is no size', async () => {
  const start = (...flags: string[]) => rookery(['start', '--data', scratch(), '--http', '127.0.0.1:0', ...flags]);
  expectFailure(await start('--port-mapping'), 2, /--port-mapping needs.*--listen/);
  expectFailure(await start('--relay-bandwidth', 'fast'), 2, /--relay-bandwidth.*write a size/);
});
