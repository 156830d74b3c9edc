import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  AdmissionRecord,
  AdmissionSet,
  ExpulsionRecord,
  memberLabel,
  RecordSigner,
  recordsOf,
  ResignationRecord,
  safeName,
  signConsent,
  SponsorshipRecord,
  type Statement,
  type StatementKind,
} from '../../protocol/mod.js';
import { cheapSigner } from '../sim/signer.js';

type Said = Pick<Statement, 'kind' | 'signed'>;

const PEERS = ['founder', 'ann', 'bob', 'cat', 'dan'];
const signerOf = (id: string, swarm = 'swarm') => new RecordSigner(cheapSigner(id), swarm);
const say = (by: string, kind: StatementKind, payload: Uint8Array): Said => ({
  kind,
  signed: signerOf(by).sign(kind, payload),
});
const admit = (by: string, peer: string, term = 0, consent = signConsent(signerOf(peer), by)) =>
  say(by, 'admission', AdmissionRecord.encode({ consent, term }));
const expel = (by: string, peer: string, dropPages = false) =>
  say(by, 'expulsion', ExpulsionRecord.encode({ peer, dropPages }));
const sponsor = (by: string, ...peers: string[]) => say(by, 'sponsorship', SponsorshipRecord.encode({ peers }));
const resign = (by: string) => say(by, 'resignation', ResignationRecord.encode({ term: 0 }));
const CHAIN = [admit('founder', 'ann'), admit('ann', 'bob'), admit('bob', 'cat'), admit('founder', 'dan')];

function setOf(said: Said[], firstMembers: string[] = []): AdmissionSet {
  const set = new AdmissionSet(signerOf('me'), { founder: 'founder', firstMembers });
  set.merge(recordsOf(said));
  return set;
}

const members = (set: AdmissionSet) => PEERS.filter((peer) => set.tree.isMember(peer));

test('only those above a member can expel it, and those below it go too', () => {
  expect(members(setOf([...CHAIN, expel('ann', 'bob')]))).toEqual(['founder', 'ann', 'dan']);
  expect(members(setOf([...CHAIN, expel('dan', 'bob'), expel('bob', 'ann'), expel('ann', 'founder')]))).toEqual(PEERS);
  expect([...setOf([...CHAIN, expel('ann', 'bob', true)]).tree.dropped]).toEqual(['bob', 'cat']);
});

test('a follower can be invited again, and nothing that the expelled member signs touches it', () => {
  const revenge = [expel('bob', 'cat', true), admit('cat', 'bob'), sponsor('bob', 'eve'), admit('bob', 'eve')];
  const set = setOf([...CHAIN, expel('ann', 'bob', true), admit('dan', 'cat'), ...revenge]);
  expect(members(set)).toEqual(['founder', 'ann', 'cat', 'dan']);
  expect([set.tree.isMember('eve'), set.tree.dropped.has('cat')]).toEqual([false, false]);
});

test('nobody gains the right to expel a member without its consent in this swarm', () => {
  for (const consent of [signConsent(signerOf('cat'), 'bob'), signConsent(signerOf('cat', 'other'), 'dan')]) {
    expect(setOf(CHAIN).merge(recordsOf([admit('dan', 'cat', 0, consent)]))).toEqual({ changed: false, valid: false });
  }
  expect(members(setOf([...CHAIN, sponsor('dan', 'cat'), expel('dan', 'cat')]))).toEqual(PEERS);
  expect(members(setOf([...CHAIN, sponsor('dan', 'cat'), expel('ann', 'bob')]))).not.toContain('cat');
});

test('a member that leaves needs a new admission, and those whom it admitted stay', () => {
  expect(members(setOf([...CHAIN, resign('ann')]))).toEqual(['founder', 'bob', 'cat', 'dan']);
  expect(members(setOf([...CHAIN, resign('ann'), admit('cat', 'ann', 1)]))).toEqual(PEERS);
});

test('a member that is invited back answers to its new inviter too, and goes with it', () => {
  const back = [...CHAIN, resign('bob'), admit('dan', 'bob', 1)];
  const expelled = (...said: Said[]) => [...setOf([...back, ...said]).tree.expelled.keys()].sort();
  const deeper = [admit('dan', 'eve'), resign('ann'), admit('eve', 'ann', 1)];
  expect(members(setOf(back))).toEqual(PEERS);
  for (const by of ['ann', 'dan']) expect(expelled(expel(by, 'bob'))).toEqual(['bob', 'cat']);
  expect(expelled(expel('founder', 'dan'))).toEqual(['bob', 'dan']);
  expect(expelled(expel('founder', 'dan'), admit('founder', 'bob', 1))).toEqual(['dan']);
  expect(setOf([...CHAIN, ...deeper, expel('eve', 'ann')]).tree.expelled.has('ann')).toBe(true);
  expect(members(setOf([...CHAIN, resign('ann'), admit('cat', 'ann', 1), expel('cat', 'ann')]))).toEqual(PEERS);
});

test('first members need no admission, and only the founder expels them', () => {
  const first = ['founder', 'ann', 'bob'];
  expect(members(setOf([expel('ann', 'bob'), sponsor('bob', 'cat')], first))).toEqual([...first, 'cat']);
  expect(members(setOf([expel('founder', 'bob'), sponsor('bob', 'cat')], first))).toEqual(['founder', 'ann']);
});

test("a stranger's records are not kept, and a flood cannot keep its own expulsion out", () => {
  expect(setOf([admit('eve', 'mallory')]).digest).toBe(0);
  const flood = Array.from({ length: 40 }, (_, i) => sponsor('cat', `${i}`.repeat(i < 10 ? 100_000 : 50_000)));
  const set = setOf([...CHAIN, ...flood]);
  expect(set.records().sponsorships.length).toBeLessThan(flood.length);
  set.merge(recordsOf([expel('bob', 'cat')]));
  expect(members(set)).toEqual(['founder', 'ann', 'bob', 'dan']);
});

test('the same records give the same members in any order', () => {
  const peer = fc.constantFrom(...PEERS);
  const statement = fc
    .tuple(fc.constantFrom(admit, admit, expel, sponsor), peer, peer)
    .filter(([, by, other]) => by !== other)
    .map(([make, by, other]) => make(by, other));
  fc.assert(
    fc.property(fc.array(statement, { maxLength: 12 }), (said) => {
      const [forward, backward] = [setOf(said), setOf(said.toReversed())];
      const outcome = (set: AdmissionSet) => [set.digest, members(set), [...set.tree.expelled.keys()].sort()];
      expect(outcome(forward)).toEqual(outcome(backward));
    }),
  );
});

test('a name cannot hide, imitate a peer id or steer a terminal', () => {
  expect(memberLabel('12D3KooWabcdefghijklmnop', safeName('Zoë\u202e\x1b\u3164 (…someoneElse1)'))).toBe(
    'Zoë someoneElse1 (…efghijklmnop)',
  );
  expect(safeName('x'.repeat(99))).toHaveLength(32);
});
