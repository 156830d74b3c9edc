import { mkdtemp, open, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ZimArchive } from '../../../node/admin/zim/archive.js';
import type { ContentEntry, ZimEntry } from '../../../node/admin/zim/entry.js';
import { RandomAccessFile } from '../../../node/admin/zim/file.js';
import { aliasesIn, archive, faultsIn, pagesIn, read, urlsIn } from './support.js';
import { cluster, zim, zimOf, zstdBomb } from './zim-writer.js';

const WIKI = 'https://en.wikipedia.org/wiki/';
const TITLES = ['Eichelh%C3%A4her', 'Jackdaw', 'Magpie', 'Raven', 'Rook', 'coast/Chough'];
const ARTICLES = TITLES.map((title) => WIKI + title);
const baseUrl = 'https://example.org/';
const page = (text: string) => `<!doctype html><title>${text}</title><p>${text}</p>`;

describe('addresses', () => {
  test.each(['wikipedia.zim', 'wikipedia-old.zim'])(
    "%s gives the wiki's addresses to pages, redirects and links",
    async (name) => {
      const entries = await read(archive(name));
      expect(faultsIn(entries)).toEqual([]);
      expect(urlsIn(entries)).toEqual(ARTICLES);
      expect(aliasesIn(entries)).toEqual({
        [`${WIKI}Corvus_frugilegus`]: `${WIKI}Rook`,
        [`${WIKI}Daw`]: `${WIKI}Jackdaw`,
        [`${WIKI}Who%27s_a_crow%3F_%26_why`]: `${WIKI}Raven`,
      });
      const chough = pagesIn(entries).find(({ title }) => title === 'Chough')!;
      expect(chough.links.slice(0, 2).map(({ url }) => url)).toEqual([`${WIKI}Corvus_frugilegus`, `${WIKI}Daw`]);
      expect(chough.text).toContain('sea caves');
      expect(chough.text).not.toContain('issued from');
      expect(chough.rest).toContain('issued from');
    },
  );

  test("Stack Exchange's pages get the site that the archive is named after", async () => {
    const entries = await read(archive('stack-exchange.zim'));
    const site = 'https://birding.stackexchange.com';
    const question = `${site}/questions/12/why-do-rooks-gather`;
    expect(urlsIn(entries)).toEqual([`${site}/questions`, question]);
    expect(aliasesIn(entries)).toEqual({ [`${site}/a/31`]: question, [`${site}/questions/12`]: question });
    const { links } = pagesIn(entries).find(({ url }) => url === question)!;
    expect(links.map(({ url }) => url)).toEqual([`${site}/a/31`, `${site}/questions/tagged/c%23`]);
  });

  test('a page of DevDocs gets the address of its origin, unless another page has it', async () => {
    const entries = await read(archive('devdocs.zim'));
    const [docs, origin] = ['https://devdocs.io/corvid~3.1', 'https://docs.example.org/3.1/library/nest.html'];
    expect(urlsIn(entries)).toEqual([`${docs}/index`, `${docs}/library/roost`, origin]);
    expect(aliasesIn(entries)).toEqual({ [`${docs}/library/nest`]: origin });
  });

  test("zimit's pages and links get back their scheme, port and query", async () => {
    const entries = await read(archive('zimit.zim'));
    const urls = [
      'http://birds.example.org:8080/',
      'http://birds.example.org:8080/find?q=red+bill',
      'https://trees.example.org/oak',
    ];
    expect(urlsIn(entries)).toEqual(urls);
    expect(pagesIn(entries)[0].links.map(({ url }) => url)).toEqual(urls.slice(1));
  });

  test('pages without an address get a placeholder, with one warning, and are never shared', async () => {
    const entries = await read(archive('no-address.zim'), { publish: true });
    expect(urlsIn(entries)).toContain('https://birds-en-all.zim.invalid/Rook');
    expect(entries.flatMap((entry) => ('warning' in entry ? entry.warning : []))).toEqual([
      expect.stringContaining('--base-url'),
    ]);
    expect(entries.filter((entry) => 'private' in entry && !entry.private)).toEqual([]);
  });

  test.each(['no-address.zim', 'site-old.zim', 'wikipedia.zim'])('a base URL overrules %s', async (name) => {
    const entries = await read(archive(name), { baseUrl: 'https://example.org/birds' });
    expect(urlsIn(entries)).toEqual(
      expect.arrayContaining(TITLES.map((title) => `https://example.org/birds/${title}`)),
    );
  });

  test('a base URL is refused for another format', async () => {
    expect(faultsIn(await read(archive('site.wacz'), { baseUrl }))).toEqual([
      expect.stringContaining('no ZIM archive'),
    ]);
  });

  test("canonical links show what precedes an unknown scraper's paths", async () => {
    const texts = ['0', '1'].map((path) => `<link rel=canonical href="https://example.org/wiki/${path}"><p>Text`);
    expect(urlsIn(await read(zimOf([...texts, '<p>No link'], 2)))).toEqual(
      [0, 1, 2].map((path) => `https://example.org/wiki/${path}`),
    );
  });

  test('pages are private unless they are published', async () => {
    const flags = async (publish: boolean) =>
      new Set((await read(archive('wikipedia.zim'), { publish })).map((entry) => 'private' in entry && entry.private));
    expect([await flags(false), await flags(true)]).toEqual([new Set([true]), new Set([false])]);
  });
});

test('an extended cluster is read', async () => {
  const entries = [0, 1].map((blob) => ({ path: `p${blob}`, cluster: 0, blob }));
  const found = await read(zim([cluster([page('first'), page('second')], true)], entries), { baseUrl });
  expect(pagesIn(found).map(({ text }) => text)).toEqual(['first', 'second']);
});

test('clusters may lie in any order', async () => {
  const file = zimOf([page('first'), page('second')], 1);
  const table = Number(file.readBigUInt64LE(48));
  file
    .subarray(table, table + 16)
    .reverse()
    .swap64();
  expect(pagesIn(await read(file, { baseUrl })).map(({ text }) => text)).toEqual(['second', 'first']);
});

test('chains of redirects, shared blobs and refreshing pages become aliases, and a loop becomes nothing', async () => {
  const refresh = `<meta http-equiv="refresh" content="0;URL='./page#part'"><a href="./page#part">Part</a>`;
  const file = zim(
    [cluster([page('text'), refresh])],
    [
      { path: 'page', cluster: 0, blob: 0 },
      { path: 'twin', cluster: 0, blob: 0 },
      { path: 'section', cluster: 0, blob: 1 },
      ...[0, 3, 6, 5].map((target, i) => ({ path: `redirect${i}`, target })),
    ],
  );
  const entries = await read(file, { baseUrl });
  const aliases = ['twin', 'section', 'redirect0', 'redirect1'].map((path) => [baseUrl + path, `${baseUrl}page`]);
  expect([urlsIn(entries), aliasesIn(entries), faultsIn(entries)]).toEqual([
    [`${baseUrl}page`],
    Object.fromEntries(aliases),
    [],
  ]);
});

test('several passes over the directory find each entry once, with its cluster', async () => {
  const handle = await open(new URL('../../fixtures/archives/site-zstd.zim', import.meta.url));
  onTestFinished(() => handle.close());
  const opened = await ZimArchive.open(new RandomAccessFile(handle, (await handle.stat()).size));
  const expected = Array.from({ length: opened.clusterCount }, (): number[] => []);
  const hasContent = (entry: ZimEntry): entry is ContentEntry => entry.kind === 'content';
  for (let index = 0; index < opened.entryCount; index++) {
    const entry = (await opened.entry(index)) as ZimEntry;
    if (hasContent(entry)) expected[entry.cluster].push(index);
  }
  expect(expected.length).toBeGreaterThan(3);
  for (const perPass of [1, 5, 1000]) {
    const found: number[][] = [];
    const counts = Uint32Array.from(expected, ({ length }) => length);
    for await (const [, indexes] of opened.byCluster(counts, hasContent, perPass)) found.push([...indexes]);
    expect(found).toEqual(expected);
  }
});

test('scattered reads of a file larger than the cache give its bytes, in a fixed set of buffers', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'rookery-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  const bytes = Buffer.from(Uint32Array.from({ length: 700_001 }, (_, i) => i).buffer);
  await writeFile(join(folder, 'numbers'), bytes);
  const handle = await open(join(folder, 'numbers'));
  onTestFinished(() => handle.close());
  const file = new RandomAccessFile(handle, bytes.length);
  const buffers = new Set<ArrayBufferLike>();
  // The file's last page is short, and its buffer must serve a whole page afterwards.
  for (const number of Array.from({ length: 600 }, (_, i) => 700_000 - ((i * 123_457) % 700_000))) {
    const found = await file.readCached(4 * number, 4);
    expect(found).toEqual(bytes.subarray(4 * number, 4 * number + 4));
    buffers.add(found.buffer);
  }
  expect(buffers.size).toBeLessThanOrEqual(64);
  const pieces: Buffer[] = [];
  for await (const piece of file.pieces(3, Infinity)) pieces.push(Buffer.from(piece));
  expect(Buffer.concat(pieces).equals(bytes.subarray(3))).toBe(true);
});

describe('damage', () => {
  test.each(['wikipedia.zim', 'wikipedia-old.zim'])(
    '%s, cut anywhere, keeps whole pages and says where it ends',
    async (name) => {
      const file = archive(name);
      const whole = new Map(pagesIn(await read(file)).map(({ url, text }) => [url, text]));
      const counts: number[] = [];
      for (
        let length = file.length - 1;
        length > 1000;
        length -= length < 6000 || length > file.length - 1000 ? 67 : 4001
      ) {
        const entries = await read(file.subarray(0, length));
        expect(faultsIn(entries)).toEqual([
          expect.stringMatching(`^byte ${length.toLocaleString('en')}: the archive is cut off here`),
        ]);
        for (const { url, text } of pagesIn(entries)) expect(text, url).toBe(whole.get(url));
        counts.push(pagesIn(entries).length);
      }
      expect(counts).toEqual(counts.toSorted((a, b) => b - a));
      expect(counts[0]).toBe(ARTICLES.length);
      expect(new Set(counts).size).toBeGreaterThan(2);
    },
  );

  test.each(['site-xz.zim', 'site-uncompressed.zim'])('%s without its tables loses nothing', async (name) => {
    const file = archive(name);
    const [whole, cut] = [await read(file), await read(file.subarray(0, Number(file.readBigUInt64LE(32))))];
    expect(cut.slice(0, -1)).toEqual(whole);
  });

  test.each(['stack-exchange.zim', 'devdocs.zim', 'zimit.zim'])(
    '%s without its directory keeps the addresses in its pages',
    async (name) => {
      const file = archive(name);
      const directory = Number(file.readBigUInt64LE(Number(file.readBigUInt64LE(32))));
      const [whole, cut] = [urlsIn(await read(file)), urlsIn(await read(file.subarray(0, directory)))];
      const stating = whole.filter((url) => !/devdocs\.io|questions$/.test(url));
      expect(cut.filter((url) => !url.includes('.zim.invalid/recovered/'))).toEqual(stating);
      expect(cut.length).toBeGreaterThanOrEqual(whole.length);
    },
  );

  test('an archive whose end was never written keeps its pages', async () => {
    const file = archive('wikipedia.zim');
    const entries = await read(file.fill(0, Number(file.readBigUInt64LE(32)) - 300));
    expect([urlsIn(entries), faultsIn(entries)]).toEqual([ARTICLES, [expect.stringContaining('damaged from here on')]]);
  });

  test.each(['site-zstd.zim', 'site-xz.zim'])('a damaged cluster of %s costs only its own pages', async (name) => {
    const file = archive(name);
    const start = Number(file.readBigUInt64LE(Number(file.readBigUInt64LE(48)) + 8));
    const entries = await read(file.fill(0xff, start + 1, start + 60));
    const [fault, ...others] = faultsIn(entries);
    const lost = Number(
      new RegExp(`^byte ${start.toLocaleString('en')}: .*, so (\\d) pages? (?:is|are) left out`).exec(fault)?.[1],
    );
    expect([pagesIn(entries).length + lost, others]).toEqual([7, []]);
  });

  test('no changed byte passes in silence, or throws', async () => {
    const files = ['site-zstd.zim', 'site-xz.zim', 'site-uncompressed.zim'].map(archive);
    const changes = fc.tuple(
      fc.constantFrom(...files),
      fc.oneof(fc.integer({ min: 4, max: 79 }), fc.nat()),
      fc.integer({ min: 1, max: 255 }),
    );
    await fc.assert(
      fc.asyncProperty(changes, async ([file, at, bits]) => {
        const changed = Buffer.from(file);
        changed[at % file.length] ^= bits;
        expect(faultsIn(await read(changed))).not.toEqual([]);
      }),
      { numRuns: 100 },
    );
  });

  test.each([
    ['entries', 24, 4],
    ['clusters', 28, 4],
    ['table of entries', 32, 8],
    ['table of clusters', 48, 8],
    ['list of media types', 56, 8],
  ])('a header with an absurd figure for its %s is refused', async (_, at, length) => {
    const entries = await read(archive('site-zstd.zim').fill(0xff, at, at + length));
    expect(entries).toEqual([{ place: { byte: 24 }, fault: expect.stringContaining('header is damaged') }]);
  });

  test('a bomb is refused, and many of them end the import', async () => {
    const clusters = [cluster([page('text')]), ...Array.from({ length: 100 }, () => zstdBomb(1024))];
    const entries = await read(
      zim(
        clusters,
        clusters.map((_, i) => ({ path: `p${i}`, cluster: i, blob: 0 })),
      ),
      { baseUrl },
    );
    expect(urlsIn(entries)).toEqual([`${baseUrl}p0`]);
    expect(faultsIn(entries)).toEqual([
      ...Array.from({ length: 10 }, () => expect.stringContaining('larger than the limit of 64 MiB')),
      expect.stringContaining('the rest of the archive was not read'),
    ]);
  });

  test('many clusters that are each within the limit, and together a bomb, end the import', async () => {
    const clusters = Array.from({ length: 100 }, () => zstdBomb(60));
    const entries = await read(
      zim(
        clusters,
        clusters.map((_, i) => ({ path: `p${i}`, cluster: i, blob: 0 })),
      ),
      { baseUrl },
    );
    expect(faultsIn(entries).slice(-2)).toEqual([
      expect.stringContaining('more than 2000 times its size'),
      expect.stringContaining('the rest of the archive was not read'),
    ]);
  });

  test('a gzipped archive gets advice', async () => {
    expect(faultsIn(await read(gzipSync(archive('site-xz.zim'))))).toEqual([expect.stringContaining('gunzip')]);
  });
});
