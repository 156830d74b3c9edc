import { expect, test } from 'vitest';
import type { PeerStatus, Status } from '../../node/mod.js';
import { CheckLedger } from '../../node/spot-checks/ledger.js';
import { openStore } from '../../node/storage/level-store.js';
import { section } from '../../node/storage/sections.js';
import { rookery, rookeryJson } from '../support/cli.js';
import { daemon } from './harness.js';

// Real checks take hours, so their results are written into the store. The simulator tests how they come about.
test('a suspected crawler is shown to the operator alone, with its examples as plain text', async () => {
  const before = await daemon(['--spot-checks', '50']);
  const liar = await daemon(['--bootstrap', before.addresses[0], '--name', 'liar']);
  await before.stop('SIGTERM');
  const store = await openStore(before.data);
  const ledger = await CheckLedger.open(await section(store, 'spotChecks'));
  const at = new Date(0).toISOString();
  for (let i = 0; i < 12; i++) {
    const host = `site${i}.test`;
    const example = { url: `http://${host}/`, signedAt: at, fetchedAt: at, signed: '<b>casino\x1b', fetched: 'rooks' };
    await ledger.add(liar.peerId, { stamp: i, host, signedAt: 0, fresh: true, outcome: 'differed' }, example, 0);
  }
  await store.close();

  const { data, http } = await daemon([], before.data);
  const { suspects } = await rookeryJson<Status>(['status', '--data', data]);
  expect(suspects).toMatchObject([{ peerId: liar.peerId, checked: 12, differed: 12, examples: { length: 5 } }]);
  expect(suspects[0].label).toMatch(/^liar \(/);
  const { peers } = await rookeryJson<{ peers: PeerStatus[] }>(['peers', '--data', data]);
  expect(peers.find(({ peerId }) => peerId === liar.peerId)).toMatchObject({ state: 'up', suspected: suspects[0] });
  const [status, listed] = await Promise.all(['status', 'peers'].map((name) => rookery([name, '--data', data])));
  for (const { stdout } of [status, listed]) {
    expect(stdout).toContain(`${suspects[0].label} may be lying: 12 of 12 checked pages`);
    expect(stdout).toContain('http://site11.test/\n    signed:  <b>casino \n    fetched: rooks');
  }
  const anonymous: unknown = await (await fetch(`${http}/api/v1/status`)).json();
  expect(anonymous).toHaveProperty('members', 2);
  expect(anonymous).not.toHaveProperty('suspects');
  await rookeryJson(['expel', '--data', data, 'liar', '--yes']);
  expect(await rookeryJson(['status', '--data', data])).toMatchObject({ suspects: [] });
});
