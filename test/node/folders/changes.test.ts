import type * as fs from 'node:fs';
import { mkdirSync, renameSync, rmSync, statSync, utimesSync } from 'node:fs';
import type * as fsPromises from 'node:fs/promises';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { pageId } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import { fileUrlOf } from '../../../node/runtime/file-url.js';
import type { World } from '../../../node/runtime/world.js';
import { unpackContent, unpackLinks } from '../../../protocol/mod.js';
import { officeFilesOf } from '../../crawl/read/office-files.js';
import { pdfOf } from '../../crawl/read/pdf.js';
import { startTestNode } from '../../support/swarm.js';
import { expectFound, folderOf, follow, following, found, PATIENCE, write } from './support.js';

/** These stand in for what a test cannot cause without privileges: a system's limit, a refusal to root, and a mount. */
const system = vi.hoisted(() => ({ watchesLeft: true, forbidden: '', mounted: '' }));
afterEach(() => void Object.assign(system, { watchesLeft: true, forbidden: '', mounted: '' }));

vi.mock('node:fs', async (original) => {
  const real = await original<typeof fs>();
  const watch = (...args: Parameters<typeof fs.watch>) => {
    if (!system.watchesLeft) throw Object.assign(new Error('ENOSPC'), { code: 'ENOSPC' });
    return real.watch(...args);
  };
  return { ...real, watch };
});
vi.mock('node:fs/promises', async (original) => {
  const real = await original<typeof fsPromises>();
  const isUnder = (path: fs.PathLike, start: string) => start !== '' && path.toString().startsWith(start);
  const open = (...args: Parameters<typeof real.open>) =>
    isUnder(args[0], system.forbidden)
      ? Promise.reject(Object.assign(new Error('EACCES'), { code: 'EACCES' }))
      : real.open(...args);
  const lstat = async (path: fs.PathLike, options: { bigint: true }) => {
    const stats = await real.lstat(path, options);
    return isUnder(path, system.mounted) && stats.isDirectory() ? Object.assign(stats, { dev: stats.dev + 1n }) : stats;
  };
  return { ...real, open, lstat };
});

const NOTES = { 'a.txt': 'walnut', 'x/b.md': 'walnut', 'x/y/c.html': '<p>walnut' };
const ALL = Object.keys(NOTES);

test('edits, atomic saves, renames and deletions are followed', async () => {
  const { node, folder } = await following(NOTES);
  const at = (name: string) => join(folder, name);
  write(folder, { 'a.txt': 'almond' });
  await expectFound(node, folder, ['a.txt'], 'almond');
  for (const word of ['pecan', 'cashew']) {
    write(folder, { '.a.tmp': word });
    renameSync(at('.a.tmp'), at('a.txt'));
    await expectFound(node, folder, ['a.txt'], word);
  }
  renameSync(at('x'), at('z'));
  await expectFound(node, folder, ['z/b.md', 'z/y/c.html']);
  write(folder, { 'z/y/new/d.txt': 'walnut' });
  renameSync(at('z/b.md'), at('e.md'));
  await expectFound(node, folder, ['e.md', 'z/y/c.html', 'z/y/new/d.txt']);
  rmSync(at('z'), { recursive: true });
  write(folder, { 'z/y/f.txt': 'walnut' });
  await expectFound(node, folder, ['e.md', 'z/y/f.txt']);
  write(folder, { 'z/y/g.txt': 'walnut' });
  await expectFound(node, folder, ['e.md', 'z/y/f.txt', 'z/y/g.txt']);
  for (const name of ['a.txt', 'e.md', 'z']) rmSync(at(name), { recursive: true });
  await expect.poll(() => node.folders.status(), PATIENCE).toMatchObject([{ state: 'current', pages: 0 }]);
  await expect.poll(() => node.own.pages.pages, PATIENCE).toBe(0);
});

test('a restart parses only what changed while the node was off', async () => {
  const folder = folderOf({ ...NOTES, 'same.txt': 'walnut', 'x/y/z/gone.txt': 'walnut' });
  let node = await startTestNode();
  await follow(node, folder);
  let reads = 0;
  const counting = (world: World): World => ({
    ...world,
    work: { ...world.work, read: (file) => (reads++, world.work.read(file)) },
  });
  node = await node.restart({ world: counting });
  await node.folders.upToDate();
  expect([reads, (await found(node, folder)).length]).toEqual([0, 5]);

  await node.stop();
  const { atime, mtime } = statSync(join(folder, 'a.txt'));
  write(folder, { 'a.txt': 'almond' });
  utimesSync(join(folder, 'a.txt'), atime, mtime);
  renameSync(join(folder, 'x/b.md'), join(folder, 'b.md'));
  rmSync(join(folder, 'x/y'), { recursive: true });
  node = await node.restart({ world: counting, watchesFolders: false });
  expect([await found(node, folder), await found(node, folder, 'almond'), reads]).toEqual([
    ['b.md', 'same.txt'],
    ['a.txt'],
    2,
  ]);
});

test('a renamed document is not parsed again, and gets the page that parsing would give', async () => {
  const office = Object.entries(officeFilesOf('walnut')).map(([type, body]) => [`a.${type}`, body] as const);
  const documents = {
    ...Object.fromEntries(office),
    'b.pdf': pdfOf(['walnut'], 'Oil'),
    'c.pdf': pdfOf(['walnut '.repeat(40)], ''),
  };
  const folder = folderOf({ 'd.pdf': pdfOf(['almond'], 'Nut') });
  const at = (name: string) => join(folder, name);
  write(at('old'), documents);
  let node = await startTestNode();
  await follow(node, folder);
  const { parsed } = node.folders;
  const names = Object.keys(documents).sort();
  renameSync(at('old'), at('new'));
  await expectFound(
    node,
    folder,
    names.map((name) => `new/${name}`),
  );
  expect(node.folders.parsed).toBe(parsed);

  await node.stop();
  renameSync(at('new'), at('last'));
  renameSync(at('last/c.pdf'), at('e.pdf'));
  // A date in the name becomes the page's, so this file must be parsed. So must the one that takes its name.
  renameSync(at('d.pdf'), at('x-2020-03-04.pdf'));
  write(folder, { 'd.pdf': pdfOf(['hazel'], 'Nut') });
  node = await node.restart();
  await node.folders.upToDate();
  expect(node.folders.parsed).toBe(2);

  const fresh = await startTestNode();
  await follow(fresh, folder);
  const paths = await found(fresh, folder, 'walnut OR almond OR hazel');
  const pagesOf = ({ own }: Node) =>
    paths
      .map((path) => own.pages.record(pageId(fileUrlOf(at(path))))!)
      .map((record) => [unpackContent(record), unpackLinks(record)]);
  expect(paths).toHaveLength(names.length + 2);
  expect(pagesOf(node)).toEqual(pagesOf(fresh));
});

test('a file that is edited or deleted while it is parsed ends up as it is on disk', async () => {
  const held: (() => void)[] = [];
  let holds = true;
  const read =
    (world: World): World['work']['read'] =>
    async (file) => {
      if (holds) await new Promise<void>((resolve) => held.push(resolve));
      return world.work.read(file);
    };
  const node = await startTestNode({ world: (world) => ({ ...world, work: { ...world.work, read: read(world) } }) });
  const folder = folderOf({ 'a.txt': 'walnut', 'b.txt': 'walnut' });
  await node.folders.add(folder);
  await expect.poll(() => held.length, PATIENCE).toBe(2);
  holds = false;
  rmSync(join(folder, 'b.txt'));
  write(folder, { 'a.txt': 'almond', 'c.txt': 'almond' });
  await expectFound(node, folder, ['c.txt'], 'almond');
  for (const release of held) release();
  await node.folders.upToDate();
  expect([await found(node, folder), await found(node, folder, 'almond')]).toEqual([[], ['a.txt', 'c.txt']]);
});

test('a vanished folder is reported and keeps its pages, also as an empty mount point, until it returns', async () => {
  const folder = folderOf(NOTES);
  let node = await startTestNode();
  await follow(node, folder);
  const expectMissing = async (reason: string) => {
    const missing = { state: 'missing', pages: 3, reason: expect.stringContaining(reason) };
    await expect.poll(() => node.folders.status(), PATIENCE).toMatchObject([missing]);
    expect(await found(node, folder)).toEqual(ALL);
  };
  renameSync(folder, `${folder}-away`);
  await expectMissing('does not exist');
  write(folder, { '.keep': '' });
  await expectMissing('may not be mounted');
  node = await node.restart();
  await expectMissing('may not be mounted');
  rmSync(folder, { recursive: true });
  rmSync(`${folder}-away/a.txt`);
  renameSync(`${folder}-away`, folder);
  await expectFound(node, folder, ALL.slice(1));
  expect(node.folders.parsed).toBe(0);
  write(folder, { 'a.txt': 'walnut' });
  await expectFound(node, folder, ALL);
});

test.each(['empty', 'deleted'])(
  'a disk inside the folder keeps its pages while its mount point is %s',
  async (left) => {
    const folder = folderOf(NOTES);
    const [mount, away] = [join(folder, 'x'), `${folder}-away`];
    system.mounted = mount;
    let node = await startTestNode();
    await follow(node, folder);
    system.mounted = '';
    renameSync(mount, away);
    if (left === 'empty') mkdirSync(mount);
    const kept = [{ state: 'current', pages: 3, problems: [{ path: mount, reason: expect.stringContaining('disk') }] }];
    await expect.poll(() => node.folders.status(), PATIENCE).toMatchObject(kept);
    node = await node.restart();
    await node.folders.upToDate();
    expect(node.folders.status()).toMatchObject(kept);
    rmSync(join(away, 'y'), { recursive: true });
    system.mounted = mount;
    renameSync(away, mount);
    await expectFound(node, folder, ['a.txt', 'x/b.md']);
    expect(node.folders.status()).toMatchObject([{ unread: 0 }]);
  },
);

test('without watches it says so, and finds changes by scanning', async () => {
  system.watchesLeft = false;
  const { node, folder } = await following(NOTES);
  expect(node.folders.status()[0].unwatched).toContain('max_user_watches');
  rmSync(join(folder, 'a.txt'));
  write(folder, { 'x/y/c.html': 'almond' });
  await expectFound(node, folder, ['x/b.md']);
  system.watchesLeft = true;
  await expect.poll(() => node.folders.status()[0].unwatched, PATIENCE).toBeUndefined();
});

test('a file that may not be read, or finds the store full, is reported and tried again', async () => {
  const folder = folderOf(NOTES);
  system.forbidden = join(folder, 'a.txt');
  let node = await startTestNode({ maxDiskBytes: 0 });
  await follow(node, folder);
  expect(node.folders.status()[0].problems.map(({ reason }) => reason)).toEqual(
    ALL.map(() => expect.stringContaining('--max-disk')),
  );
  node = await node.restart({ maxDiskBytes: 1 });
  await node.folders.upToDate();
  expect(node.folders.status()).toMatchObject([{ pages: 2, problems: [{ reason: 'this user may not read it' }] }]);
  system.forbidden = '';
  await follow(node, folder);
  expect([await found(node, folder), node.folders.parsed]).toEqual([ALL, 3]);
});

test('folders may overlap, and each file is read once', async () => {
  const { node, folder } = await following({ ...NOTES, '.own/d.txt': 'walnut' });
  for (const inner of ['x', '.own']) await follow(node, join(folder, inner));
  expect([node.folders.status().map(({ pages }) => pages), node.folders.parsed]).toEqual([[1, 1, 2], 4]);
  write(folder, { 'x/y/e.txt': 'walnut' });
  await expectFound(node, folder, ['.own/d.txt', ...ALL, 'x/y/e.txt']);
  expect(await node.folders.remove(join(folder, '.own'))).toMatchObject({ removed: 1, within: folder });
  expect(await node.folders.remove(join(folder, 'x/'))).toMatchObject({ removed: 0, within: folder });
  await follow(node, join(folder, 'x/y'));
  expect(await node.folders.remove(folder)).toMatchObject({ removed: 2 });
  expect([await found(node, folder), node.folders.parsed]).toEqual([['x/y/c.html', 'x/y/e.txt'], 5]);
  await expect(node.folders.remove(folder)).rejects.toThrow('not a followed folder');
  expect((await node.restart()).folders.status()).toMatchObject([{ path: join(folder, 'x/y') }]);
});
