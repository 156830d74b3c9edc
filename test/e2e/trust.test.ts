import { expect, test } from 'vitest';
import { createSigner, generateKey } from '../../protocol/mod.js';
import { rookery, rookeryJson } from '../support/cli.js';
import { daemon, expectFailure, file, pageLine, scratch } from './harness.js';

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
