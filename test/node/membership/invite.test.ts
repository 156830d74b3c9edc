import { expect, test } from 'vitest';
import { invitation, readInvite, writeInvite } from '../../../node/membership/invite.js';
import type { Swarm } from '../../../node/membership/swarm.js';
import { generateSwarmKey } from '../../../protocol/mod.js';

const ticket = { inviter: 'inviter', secret: 'cd'.repeat(16) };
const invite = { swarm: 'ab'.repeat(12), key: generateSwarmKey(), ticket, addresses: ['/dns4/node.example/tcp/4747'] };
const line = writeInvite(invite);

test.each([
  ['as it is', line],
  ['wrapped by a mail program', line.replace(/.{60}/g, '$&\r\n')],
  ['with its command, in quotes', `rookery join "${line}"`],
  ['with a BOM and invisible breaks', `\ufeff${line.replace(/.{30}/g, '$&\u200b')}\n`],
])('an invitation is read %s', (_, text) => {
  expect(readInvite(text)).toEqual(invite);
});

test('an invitation that is cut anywhere is refused', () => {
  for (let end = 0; end < line.length; end++) expect(() => readInvite(line.slice(0, end))).toThrow(/copy the whole/);
});

test.each([
  [line.replace('rookery2_', 'rookery3_'), /newer rookery/],
  ['/ip4/192.0.2.7/tcp/4747', /--bootstrap/],
  [line.repeat(100), /too long/],
  [writeInvite({ ...invite, addresses: ['\x1b[31m'] }), /altered/],
])('text %# is refused with its cause', (text, cause) => {
  expect(() => readInvite(text)).toThrow(cause);
});

test('an invitation names the addresses that reach farthest, and says who cannot use it', () => {
  const [here, lan, far] = ['/ip4/127.0.0.1/tcp/1', '/ip4/192.168.1.2/tcp/1', '/dns4/node.example/tcp/1'];
  const given = (own: string[], others: string[] = []) => {
    const roster = { active: () => others.map((address) => ({ id: address, serves: true, addresses: [address] })) };
    const swarm = { roster, manifest: { id: invite.swarm } } as unknown as Swarm;
    const { invite: text, hint } = invitation(swarm, own, undefined);
    return [readInvite(text).addresses, hint];
  };
  expect(given([here])).toEqual([[here], expect.stringMatching(/Only this machine.*--listen/)]);
  expect(given([here, lan])).toEqual([[lan], expect.stringMatching(/Only the local network.*--announce/)]);
  expect(given([here, lan, far])).toEqual([[far, lan], undefined]);
  expect(given([here], [far])).toEqual([[far], undefined]);
});
