import { expect, test } from 'vitest';
import { describeReachability, invitationAddresses } from '../../../node/membership/reachability.js';
import type { Swarm } from '../../../node/membership/swarm.js';
import { createSigner, generateKey } from '../../../protocol/mod.js';

const { id } = createSigner(await generateKey());
const [here, lan, far] = ['/ip4/127.0.0.1/tcp/1', '/ip4/192.168.1.2/tcp/1', '/dns4/node.example/tcp/1'];
const through = (relay: string) => `${relay}/p2p/${id}/p2p-circuit/p2p/${id}`;
const alone = { roster: { active: () => [] } } as unknown as Swarm;

test('an invitation prefers a direct address to a relay, and is never empty', () => {
  const own = [here, lan, through(here), through(far), far];
  expect(invitationAddresses(alone, own)).toEqual({ addresses: [far, through(far), lan] });
  expect(invitationAddresses(alone, [here, through(here)]).hint).toMatch(/Only this machine/);
  expect(invitationAddresses(alone, [lan, through(lan)]).hint).toMatch(/Only the local network.*--port-mapping/);
  expect(invitationAddresses(alone, [lan, '/ip6/2a00::1/tcp/1']).hint).toMatch(/only over IPv6/);
  expect(() => invitationAddresses(alone, [])).toThrow(/no address.*--listen/);
});

test('the advice at the start never names a flag that was given', () => {
  const advice = (addresses: string[], given: object) =>
    describeReachability(addresses, { listen: ['/ip4/0.0.0.0/tcp/1'], announce: [], portMapping: false, ...given });
  expect(advice([here], { listen: [] })).toMatch(/Only this machine.*--listen/);
  expect(advice([here], {})).toMatch(/on no network/);
  expect(advice([here], { announce: [here] })).toMatch(/--forget announce/);
  expect(advice([here, lan], {})).toMatch(/local network.*--port-mapping/);
  expect(advice([here, lan], { portMapping: true })).toMatch(/router is being asked/);
  expect(advice([far, here], {})).toMatch(/from the internet, unless/);
});
