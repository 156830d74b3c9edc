import { renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import type { Diagnosis, SearchAnswer, Status } from '../../node/mod.js';
import { folderOf, write } from '../node/folders/support.js';
import { rookery, rookeryJson } from '../support/cli.js';
import { ANY_PEER_PORT, daemon, scratch } from './harness.js';

async function titles(data: string): Promise<string[]> {
  const { results } = await rookeryJson<SearchAnswer>(['search', '--data', data, 'walnut']);
  return results.map(({ title }) => title).sort();
}

test('with no node running, a search sees the edits made since the folder was added', async () => {
  const folder = folderOf({ 'a #1.md': '# Oil\n\nwalnut oil', 'b.txt': 'Cake\nwalnut', 'c.pdf': '%PDF-1.4' });
  const options = { cwd: dirname(folder), env: { ROOKERY_DATA: join(folder, 'data'), HOME: dirname(folder) } };
  const run = (...args: string[]) => rookery(args, options);
  const added = await run('folder', 'add', 'shelf', ...ANY_PEER_PORT);
  expect(added.stdout).toContain(`${folder}: 2 files indexed, 1 not read\n  ${folder}/c.pdf: `);
  rmSync(join(folder, 'b.txt'));
  write(folder, { 'a #1.md': '# Oil\n\nalmond oil', 'data/d.txt': 'almond' });
  const { stdout } = await run('search', 'almond OR walnut', 'site:~/shelf');
  expect(stdout.match(/^ +\/.*(?= \()/gm)?.map((line) => line.trim())).toEqual([`${folder}/a #1.md`]);
  expect((await run('why', 'shelf/data/d.txt')).stdout).toContain('own data folder');
  expect((await run('folder', 'remove', '~/shelf/')).stdout).toContain('removed 1 page');
});

test('the pages of a missing folder outlast a rebuild, a move to another swarm and a restore, and are never exported', async () => {
  const folder = folderOf({ 'a.txt': 'Oil\nwalnut', 'b.txt': 'Cake\nwalnut' });
  const [{ data }, other] = await Promise.all([daemon(), daemon()]);
  await rookeryJson(['folder', 'add', folder, '--data', data]);
  renameSync(folder, `${folder}-away`);
  expect((await rookeryJson<Diagnosis>(['doctor', '--data', data, '--rebuild'])).findings).toEqual([]);
  const { invite } = await rookeryJson<{ invite: string }>(['invite', '--data', other.data]);
  await rookeryJson(['join', '--data', data, '--share', 'all', invite]);
  expect((await rookery(['status', '--data', data, '--wait'])).stdout).toContain(
    `${folder}: missing, with 2 pages kept`,
  );
  expect([await titles(data), await titles(other.data)]).toEqual([['Cake', 'Oil'], []]);
  expect(await rookery(['export', '--data', data])).toMatchObject({ code: 0, stdout: '' });

  const backup = join(scratch(), 'backup');
  await rookeryJson(['backup', '--data', data, backup]);
  expect(await rookeryJson(['restore', '--data', other.data, backup])).toMatchObject({ restored: 2, private: 2 });
  expect(await titles(other.data)).toEqual(['Cake', 'Oil']);
  rmSync(`${folder}-away/a.txt`);
  renameSync(`${folder}-away`, folder);
  for (const node of [data, other.data]) {
    const folders = async () => (await rookeryJson<Status>(['status', '--data', node, '--wait'])).folders;
    await expect.poll(folders, { timeout: 60_000 }).toMatchObject([{ path: folder, state: 'current', pages: 1 }]);
    expect(await titles(node)).toEqual(['Cake']);
  }
});
