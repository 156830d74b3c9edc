import fc from 'fast-check';
import { expect, test } from 'vitest';
import { PARTITIONS, PartitionSet } from '../../index/mod.js';
import { AbsenceRecord, MemberRecord, Placement, RecordSigner, Roster } from '../../protocol/mod.js';
import { cheapSigner } from '../sim/signer.js';
import { placementOf } from '../support/placement.js';

const recordSigner = (id: string, swarm = 'swarm') => new RecordSigner(cheapSigner(id), swarm);
const record = (sequence: number, serves = true) =>
  MemberRecord.encode({ sequence, serves, pages: PartitionSet.of([sequence]).encode() });
const member = (id: string, sequence: number, serves = true) =>
  recordSigner(id).sign('member', record(sequence, serves));
const absence = (peer: string, sequence: number) =>
  recordSigner('judge').sign('absence', AbsenceRecord.encode({ peer, sequence }));
const roster = () => new Roster(recordSigner('me'), 3);

test('rosters that hear the same records in any order are equal', () => {
  const records = fc.array(fc.tuple(fc.constantFrom('a', 'b', 'c'), fc.nat(4), fc.boolean()));
  fc.assert(
    fc.property(records, (list) => {
      const notices = list.map((fields) => member(...fields));
      const [forward, backward] = [roster(), roster()];
      for (const notice of notices) forward.merge({ members: [notice], absences: [] });
      backward.merge({ members: notices.toReversed(), absences: [] });
      expect(backward.digest).toBe(forward.digest);
      expect(backward.placement.members).toEqual(forward.placement.members);
    }),
  );
});

test.each([
  ['under another name', { ...member('b', 1), signer: 'a' }],
  ['altered', { ...member('a', 1), payload: record(2) }],
  ['from another swarm', recordSigner('a', 'other').sign('member', record(1))],
  ['signed as another kind of record', recordSigner('a').sign('job', record(1))],
  ['malformed', recordSigner('a').sign('member', Uint8Array.of(0xff, 0xff))],
])('a record %s is refused', (_, notice) => {
  const known = roster();
  expect(known.merge({ members: [notice], absences: [] })).toMatchObject({ valid: false, changed: [] });
  expect(known.all()).toEqual([]);
});

test("an absence of a known member counts only once confirmed, and until the member's next record", () => {
  const known = roster();
  known.merge({ members: [member('a', 1)], absences: [] });
  const [accusation] = known.merge({ members: [], absences: [absence('a', 1)] }).suspicions;
  expect(known.placement.members).toEqual(['a']);
  known.markAbsent(accusation.member, accusation.absence);
  expect(known.placement.members).toEqual([]);

  const joiner = roster();
  joiner.merge(known.records());
  expect(joiner.placement.members).toEqual([]);

  known.merge({ members: [member('a', 2)], absences: [absence('a', 1)] });
  expect(known.markAbsent(accusation.member, accusation.absence)).toBe(false);
  expect(known.holders('pages', 2)).toEqual(['a']);
});

test('placement is even, and a joiner takes from the others without moving anything else', () => {
  const members = Array.from({ length: 8 }, (_, i) => `member${i}`);
  const before = placementOf(members, 3);
  const after = placementOf(['joiner', ...members.toReversed()], 3);
  for (const one of members) expect(Math.abs(before.partitionsOf(one).size - 96)).toBeLessThan(30);
  for (let partition = 0; partition < PARTITIONS; partition++) {
    const stayed = after.replicasOf(partition).filter((one) => one !== 'joiner');
    expect(stayed).toEqual(before.replicasOf(partition).slice(0, stayed.length));
    const host = `host${partition}.test`;
    expect(after.crawlersOf(host, 9).filter((one) => one !== 'joiner')).toEqual(before.crawlersOf(host, 9));
    expect(after.crawlerOf(host)).toBe(after.crawlersOf(host, 9)[0]);
  }
});

test('a declined partition goes to the willing first, keeps its replicas, and moves nothing else', () => {
  const declines = fc.array(fc.uniqueArray(fc.nat(5)), { minLength: 1, maxLength: 6 });
  fc.assert(
    fc.property(declines, fc.integer({ min: 1, max: 3 }), (lists, replicas) => {
      const candidates = lists.map((list, i) => ({ id: `member${i}`, declined: PartitionSet.of(list) }));
      const ids = candidates.map(({ id }) => id);
      const placement = new Placement(candidates, replicas);
      const ranking = placementOf(ids, ids.length);
      for (let partition = 0; partition < 8; partition++) {
        const declining = (id: string) => Number(lists[ids.indexOf(id)].includes(partition));
        const expected = ranking
          .replicasOf(partition)
          .toSorted((a, b) => declining(a) - declining(b))
          .slice(0, replicas);
        expect(placement.replicasOf(partition)).toEqual(expected);
        expect(ids.filter((id) => placement.partitionsOf(id).has(partition))).toEqual(expected.toSorted());
      }
      expect(placement.digest === ranking.digest).toBe(lists.flat().length === 0);
    }),
  );
});
