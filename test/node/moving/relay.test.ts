import { expect, onTestFinished, test } from 'vitest';
import { issueInvitation } from '../../../node/membership/invitations.js';
import { readInvite } from '../../../node/membership/invite.js';
import { createSigner, createTransport, generateKey } from '../../../protocol/mod.js';
import { eventually } from '../../protocol/libp2p/nodes.js';
import { settle, startTestNode, type TestNodeOptions } from '../../support/swarm.js';
import { openDaemon, urlsOf } from './daemons.js';

/** It listens nowhere, so only a relay leads to it. */
async function startHiddenNode(bootstrap: string[], options: TestNodeOptions = {}) {
  const key = await generateKey();
  const transport = await createTransport({ key, listen: [], gated: true });
  onTestFinished(() => transport.close());
  return startTestNode({
    ...options,
    bootstrap,
    world: (world) => ({ ...world, transport, signer: createSigner(key) }),
  });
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

test('a member behind a relay invites through it, but only while it runs', async () => {
  const relay = await openDaemon({ relay: true, inviteOnly: true, replicas: 1 });
  const joinBy = (line: string) => {
    const { addresses, swarm: invitedTo, ticket } = readInvite(line);
    return startHiddenNode(addresses, { access: 'invited', invitedTo, ticket });
  };
  const inviter = await joinBy(await relay.invite());
  await eventually(() => expect(inviter.world.transport.addresses()).toHaveLength(1));
  const { invite } = await issueInvitation(inviter, 2);
  const joiner = await joinBy(invite);
  await settle(joiner);
  expect(joiner.swarm.admissions.tree.places.get(joiner.swarm.self)?.superiors).toEqual([
    relay.peerId,
    inviter.swarm.self,
  ]);
  expect(await relay.settled()).toMatchObject({ members: 3, partitions: { lacking: 0 } });

  await inviter.stop();
  await inviter.world.transport.close();
  await expect(joinBy(invite)).rejects.toThrow(/gave the invitation is off/);
});
