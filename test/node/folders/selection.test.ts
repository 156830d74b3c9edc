import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { PAGE_TYPES } from '../../../crawl/mod.js';
import { explainUrl } from '../../../node/api/explain-url.js';
import { readOrdinaryFile } from '../../../node/folders/disk.js';
import { fileUrlOf, pathOfFileUrl, readFileAddress } from '../../../node/runtime/file-url.js';
import { officeFilesOf } from '../../crawl/read/office-files.js';
import { pdfOf } from '../../crawl/read/pdf.js';
import { page, publish } from '../../support/corpus.js';
import { startTestNode } from '../../support/swarm.js';
import { expectFound, folderOf, follow, following, found, write } from './support.js';

const isLinux = process.platform === 'linux';
const walnuts = (...names: string[]) => Object.fromEntries(names.map((name) => [name, 'walnut']));

test('every format is read, and filetype: tells them apart', async () => {
  const bodies = {
    html: '<p>walnut',
    txt: 'walnut',
    md: '# walnut',
    pdf: pdfOf(['walnut'], 'A'),
    ...officeFilesOf('walnut'),
  };
  const files = Object.fromEntries(Object.entries(bodies).map(([type, body]) => [`a.${type}`, body]));
  const { node, folder } = await following({ ...files, ...walnuts('b.TXT', 'c.png', 'd.svg', 'README') });
  for (const type of PAGE_TYPES) {
    expect(await found(node, folder, `walnut filetype:${type}`)).toEqual([
      `a.${type}`,
      ...(type === 'txt' ? ['b.TXT'] : []),
    ]);
  }
  expect(node.folders.status()).toMatchObject([{ state: 'current', pages: PAGE_TYPES.length + 1, unread: 0 }]);
});

test("what would keep a page of the web out does not keep out one's own file", async () => {
  const { node, folder } = await following({
    'denied.txt': 'Access denied',
    'saved.html': '<meta name="robots" content="noindex, nosnippet, noarchive"><p>Access to walnuts',
    'access plan.md': '',
  });
  expect(await found(node, folder, 'access')).toEqual(['access plan.md', 'denied.txt', 'saved.html']);
  expect((await node.searcher.page(join(folder, 'saved.html'), { private: true })).text).toBe('Access to walnuts');
});

test('any bytes make a URL that leads back to them, and that parsing leaves alone', () => {
  const name = fc.uint8Array({ min: 1, minLength: 1, maxLength: 12 }).filter((bytes) => !bytes.includes(0x2f));
  fc.assert(
    fc.property(name, (bytes) => {
      const path = Buffer.concat([Buffer.from('/a/x'), bytes]);
      const url = fileUrlOf(path);
      expect([pathOfFileUrl(url), readFileAddress(url), new URL(url).href]).toEqual([path, url, url]);
    }),
  );
});

test.runIf(isLinux)('odd names are indexed, followed and shown so that they can be used', async () => {
  const names = ['#1 ?.md', '100%.txt', '%41.txt', 'a b/ü 日本.txt', 'back\\slash.txt'];
  const { node, folder } = await following(walnuts(...names, 'line\nbreak.txt'));
  const latin = Buffer.from(`${folder}/caf\xe9`, 'latin1');
  mkdirSync(latin);
  writeFileSync(Buffer.concat([latin, Buffer.from('/\xff.txt', 'latin1')]), 'walnut');
  const asUrls = ['caf%E9/%FF.txt', 'line%0Abreak.txt'].map((name) => `file://${folder}/${name}`);
  await expectFound(node, folder, [...names, ...asUrls].sort());
  expect((await node.folders.readFile(asUrls[0])).toString()).toBe('walnut');
  expect(await found(node, folder, `walnut site:"${folder}/a b"`)).toEqual(['a b/ü 日本.txt']);
});

test.runIf(isLinux)('hidden files, links, pipes and the data folder are left out, and why says so', async () => {
  const folder = folderOf(walnuts('a.txt', '.b.txt', '.c/d.txt', '~$e.txt', 'data/f.txt', '../out/g.txt'));
  symlinkSync('../out/g.txt', join(folder, 'link.txt'));
  symlinkSync('../out', join(folder, 'out'));
  symlinkSync('.', join(folder, 'loop'));
  execFileSync('mkfifo', [join(folder, 'pipe.txt'), join(folder, '.gitignore')]);
  const node = await startTestNode({ dataFolder: join(folder, 'data') });
  await follow(node, folder);
  expect(await found(node, folder)).toEqual(['a.txt']);
  const why = async (name: string) => (await explainUrl(node, join(folder, name))).reason.replaceAll(folder, '');
  expect(
    await Promise.all(['a.txt', '.c/d.txt', 'out/g.txt', 'pipe.txt', 'data/f.txt', 'x.txt', '../out/g.txt'].map(why)),
  ).toEqual([
    'It is in the followed folder .',
    '/.c is hidden.',
    '/out is a link, and links are not followed.',
    'It is not an ordinary file.',
    "/data is the node's own data folder.",
    'It cannot be read: it does not exist.',
    expect.stringContaining('no followed folder'),
  ]);
  await expect(node.folders.add(join(folder, 'data'))).rejects.toThrow('own data folder');
  await expect(node.folders.add(join(folder, 'a.txt'))).rejects.toThrow('not a folder');
  await expect(node.folders.add('notes')).rejects.toThrow('not a whole path');

  // A name may change its kind between the listing and the read.
  for (const name of ['link.txt', 'out/g.txt', 'pipe.txt']) {
    await expect(readOrdinaryFile(fileUrlOf(join(folder, name)), 100)).rejects.toThrow(/link|ordinary/);
  }
  rmSync(join(folder, 'a.txt'));
  symlinkSync('../out/g.txt', join(folder, 'a.txt'));
  await expect(node.folders.readFile(fileUrlOf(join(folder, 'a.txt')))).rejects.toThrow('link');
  await expectFound(node, folder, []);
});

const IGNORING = {
  '.gitignore': '\ufeff# made\r\nbuild/\r\n*.txt\r\n!keep.txt\r\n/top.md\r\ndeep/**/x.md\r\nsp ace.md\r\n\\#a.md\r\n',
  'a/.gitignore': '!build/\n!b.txt\n/c.md\n',
  'b/.gitignore': '*\n!*/\n!*.html\n',
  ...walnuts(
    'keep.txt',
    'b.txt',
    'top.md',
    'TOP.md',
    'build/keep.txt',
    'deep/1/2/x.md',
    'deep/y.md',
    'sp ace.md',
    '#a.md',
  ),
  ...walnuts('a/top.md', 'a/b.txt', 'a/c.md', 'a/d/c.md', 'a/build/e.md', 'a/build/e.txt', 'a/build/f/g.md'),
  ...walnuts('b/a.md', 'b/c/d.html', 'b/build/d.html'),
};

test.runIf(isLinux && spawnSync('git').status !== null).each(['', 'a'])(
  'the folder "%s" of a repository gives the files that git does not ignore',
  async (inner) => {
    const repository = folderOf(IGNORING);
    const folder = join(repository, inner);
    execFileSync('git', ['init', '-q', repository]);
    const listed = execFileSync('git', ['ls-files', '-z', '--others', '--exclude-per-directory=.gitignore'], {
      cwd: folder,
    });
    const expected = listed
      .toString()
      .split('\0')
      .filter((name) => name !== '' && !name.endsWith('.gitignore'));
    const node = await startTestNode();
    await follow(node, folder);
    expect(expected).toContainEqual(expect.stringContaining('build/f/g.md'));
    expect(await found(node, folder)).toEqual(expected.sort());
  },
);

test('a change to a .gitignore takes effect, and one that cannot be read lets nothing in', async () => {
  const { node, folder } = await following(walnuts('a.txt', 'x/b.txt', 'x/y/c.txt'));
  write(folder, { 'x/.gitignore': 'c.txt' });
  await expectFound(node, folder, ['a.txt', 'x/b.txt']);
  write(folder, { '.gitignore': 'x/' });
  await expectFound(node, folder, ['a.txt']);
  expect((await explainUrl(node, join(folder, 'x/b.txt'))).reason).toContain(`excluded by ${folder}/.gitignore`);
  for (const name of ['.gitignore', 'x/.gitignore']) rmSync(join(folder, name));
  await expectFound(node, folder, ['a.txt', 'x/b.txt', 'x/y/c.txt']);
  write(folder, { 'z/.gitignore': '#'.repeat(2 ** 21), 'z/d.txt': 'walnut' });
  await follow(node, folder);
  expect(node.folders.status()).toMatchObject([
    { pages: 3, problems: [{ reason: expect.stringContaining('.gitignore cannot') }] },
  ]);
});

test('huge and damaged files are reported with their cause, and not parsed again until they change', async () => {
  const folder = folderOf({
    'a.pdf': '%PDF-1.4 cut',
    'b.docx': 'PK\x03\x04',
    'c.txt': '',
    'd.txt': Buffer.alloc(99),
    'e.md': 'walnut',
  });
  truncateSync(join(folder, 'c.txt'), 2 ** 33);
  let node = await startTestNode();
  await follow(node, folder);
  const [status] = node.folders.status();
  expect(status.problems.map(({ reason }) => reason)).toEqual(
    [/PDF/, /zip|archive|damaged/, /10 MiB/, /binary/].map((cause) => expect.stringMatching(cause)),
  );
  node = await node.restart();
  await node.folders.upToDate();
  expect([node.folders.parsed, node.folders.status()]).toEqual([0, [status]]);
  write(folder, { 'a.pdf': pdfOf(['walnut'], 'A'), 'e.md': Buffer.alloc(99) });
  await expectFound(node, folder, ['a.pdf']);
});

test('files are never folded or lowered for being alike, and the words of their common path find none', async () => {
  const text =
    'the walnut harvest of this week was weighed, dried in the barn and put into sacks for the market '.repeat(3);
  const names = Array.from({ length: 60 }, (_, i) => `log/autumn/${10 + i}.txt`);
  const { node, folder } = await following({
    ...Object.fromEntries(names.map((name) => [name, text])),
    'log/autumn/10.html': text,
  });
  await publish(node, [page('https://example.org/a', text)]);
  await node.shared.indexed();
  expect(await found(node, folder)).toEqual(['https://example.org/a', 'log/autumn/10.html', ...names]);
  const { results } = await node.searcher.search({ query: 'walnut', private: true, explain: true });
  expect(results.flatMap(({ explain }) => explain!.adjustments.map(({ name }) => name))).not.toContain('same host');
  expect(await found(node, folder, 'shelf')).toEqual([]);
  expect(await found(node, folder, 'log')).toHaveLength(61);
  expect(await found(node, folder, `walnut -site:${folder}`)).toEqual(['https://example.org/a']);
  expect(await found(node, folder, 'walnut site:example.org')).toEqual(['https://example.org/a']);
});
