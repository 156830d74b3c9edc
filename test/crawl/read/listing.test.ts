import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { H, readServed } from './served.js';

const DATA = process.env.ROOKERY_TEST_DATA;
const urlset = (...locs: string[]) => `<urlset>${locs.map((loc) => `<url><loc>${loc}</loc></url>`).join('')}</urlset>`;
const entriesOf = (...paths: string[]) => paths.map((path) => ({ url: H + path, listing: false }));
const TWO = urlset(`${H}/a`, `${H}/b?x=1&amp;y=2`);

test.each([
  ['CDATA', urlset(`<![CDATA[${H}/a]]>`, `\n <![CDATA[${H}/b?x=1&y=2]]>\n`), '/s.xml'],
  ['a bare &', urlset(`${H}/a`, `${H}/b?x=1&y=2`), '/s.xml'],
  ['a .gz name but plain', TWO, '/s.xml.gz'],
  ['gzip but no such name', gzipSync(TWO), '/s.xml'],
  ['a prolog', `\ufeff\n<?xml version="1.0"?><?xml-stylesheet href="s"?><!-- <html> -->${TWO}`, '/s'],
  ['UTF-16', Buffer.from(`\ufeff${TWO}`, 'utf16le'), '/s'],
  ['prefixes and capitals', TWO.replace(/<(\/?)(\w+)/g, (_, end, name) => `<${end}s:${name.toUpperCase()}`), '/s'],
  ['images', TWO.replace('<loc>', `<i:image><i:loc>${H}/i.png</i:loc></i:image><loc>`), '/s'],
  ['bad and repeated entries', urlset('http://[x', '', '/a', '/a', '//u:p@site.test/', '/b?x=1&y=2'), '/s'],
  ['a warning from its script', `<br />\n<b>Warning</b>: no such index<br />\n${TWO}`, '/s'],
  ['text', `\ufeff# pages\r\n${H}/a \r\r${H}/b?x=1&y=2`, '/s.txt'],
  ['gzipped text', gzipSync(`${H}/a\n${H}/b?x=1&y=2\n`), '/s.gz'],
])('a sitemap with %s', async (_, body, path) => {
  expect(await readServed(body, { path, listing: true, type: 'application/octet-stream' })).toEqual({
    kind: 'listing',
    format: 'sitemap',
    entries: entriesOf('/a', '/b?x=1&y=2'),
  });
});

test.each(['text/xml', 'text/html', ''])('an index that was only linked to, as %j', async (type) => {
  const xml = `<sitemapindex><sitemap><lastmod>2024-01-02</lastmod><loc>${H}/1.xml</loc></sitemap></sitemapindex>`;
  expect(await readServed(xml, { type })).toMatchObject({
    entries: [{ url: `${H}/1.xml`, listing: true, modified: Date.UTC(2024, 0, 2) }],
  });
});

test.each([
  `<rss><channel><link>${H}/</link><item><atom:link href="/no"/><link>${H}/a</link>
   <pubDate>Tue, 02 Jan 2024 00:00:00 GMT</pubDate></item><item><guid>${H}/p/b</guid></item>
   <item><guid isPermaLink="false">7bd204c6</guid></item></channel></rss>`,
  `<rdf:RDF><item><link>${H}/a</link><dc:date>2024-01-02</dc:date></item><item><link>/p/b</link></item></rdf:RDF>`,
  `<feed xml:base="/p/"><link href="/no"/><entry><link rel="edit" href="/no"/><link href="/a"/>
   <updated>2024-01-02T00:00:00Z</updated></entry>
   <entry><source><link href="/no"/></source><link rel="alternate" href="b"/></entry></feed>`,
])('feed %#', async (xml) => {
  const [a, b] = entriesOf('/a', '/p/b');
  const entries = [{ ...a, modified: Date.UTC(2024, 0, 2) }, b];
  expect(await readServed(xml, { type: 'application/xml' })).toEqual({ kind: 'listing', format: 'feed', entries });
});

test('a listing that is broken off, giant or deep gives what it can, and says so', async () => {
  const read = (body: string) => readServed(body, { listing: true });
  expect(await read(TWO.slice(0, -30))).toMatchObject({ entries: entriesOf('/a'), cut: expect.stringMatching(/ends/) });
  const giant = await read(urlset(...Array.from({ length: 60_000 }, (_, i) => `/${i}`)));
  expect(giant).toMatchObject({ entries: { length: 50_000 }, cut: 'only the first 50000 entries were read' });
  expect(await read(`<urlset>${'<a>'.repeat(100_000)}`)).toMatchObject({ cut: expect.stringMatching(/nested/) });
});

test.each([
  [Buffer.concat(Array(200).fill(gzipSync(Buffer.alloc(2 ** 20)))), /limit of 50 MiB/],
  [gzipSync(TWO).subarray(0, 40), /gzip/],
  ['<!doctype html><html><p>Not found', /neither/],
  ['Not found', /neither/],
])('what is no listing is unreadable: %#', async (body, reason) => {
  expect(await readServed(body, { listing: true })).toEqual({
    kind: 'unreadable',
    reason: expect.stringMatching(reason),
  });
});

test.skipIf(DATA === undefined).each([
  ['sitemaps/sitemap-images.xml', 1],
  ['sitemaps/sitemap-links.xml', 3],
  ['sitemaps/sitemap-news.xml', 2],
  ['sitemaps/sitemap-videos.xml', 3],
  ['sitemaps/sitemap-with-bom.txt', 2],
  ['sitemaps/sitemap.badns.xml', 2],
  ['sitemaps/sitemap.index.xml', 15],
  ['sitemaps/sitemap.ns.xml', 2],
  ['sitemaps/sitemap.txt', 2],
  ['sitemaps/sitemap.txt.gz', 5],
  ['sitemaps/xmlSitemap.gz', 5],
  ['feeds/atom.xml', 1],
  ['feeds/feed.rss', 4],
  ['feeds/xmlRss_pubDate.xml', 7],
])("crawler-commons' %s has %i entries", async (file, length) => {
  expect(await readServed(readFileSync(`${DATA}/data/${file}`), { listing: true })).toMatchObject({
    entries: { length },
  });
});
