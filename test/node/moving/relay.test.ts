import { expect, onTestFinished, test } from 'vitest';
import { createSigner, createTransport, generateKey } from '../../../protocol/mod.js';
import { settle, startTestNode } from '../../support/swarm.js';
import { openDaemon, urlsOf } from './daemons.js';

/** It listens nowhere, so only a relay leads to it. */
async function startHiddenNode(bootstrap: string[]) {
  const key = await generateKey();
  const transport = await createTransport({ key, listen: [] });
  onTestFinished(() => transport.close());
  return startTestNode({ bootstrap, world: (world) => ({ ...world, transport, signer: createSigner(key) }) });
}

test('members that cannot be dialled hold partitions and answer each other through a relay', async () => {
  const relay = await openDaemon({ relay: true, replicas: 1 });
  const pages = urlsOf('a.example', 40);
  await relay.add(pages);
  const hidden = [await startHiddenNode(relay.addresses), await startHiddenNode(relay.addresses)];
  for (const node of hidden) await settle(node);
  for (const member of hidden) {
    expect(member.world.transport.addresses()).toEqual([`${relay.addresses[0]}/p2p-circuit/p2p/${member.swarm.self}`]);
    // With one replica, full coverage needs an answer from each member that holds anything.
    expect(member.holdings.whole.size).toBeGreaterThan(0);
    const { results, coverage } = await member.searcher.search({ query: 'rook', limit: 100 });
    expect(coverage).toEqual({ answered: 256, of: 256 });
    expect(results.map(({ url }) => url).sort()).toEqual(pages.toSorted());
  }
  expect(await relay.settled()).toMatchObject({ members: 3, partitions: { lacking: 0 } });
});
