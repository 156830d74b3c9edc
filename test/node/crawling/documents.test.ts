import { expect, test } from 'vitest';
import { officeFilesOf } from '../../crawl/read/office-files.js';
import { pdfOf, pdfOfPages } from '../../crawl/read/pdf.js';
import { html } from '../../support/site.js';
import { startTestNode } from '../../support/swarm.js';
import { crawl, serve } from './support.js';

const JAPANESE_FONT = `<</Type/Font/Subtype/Type0/BaseFont/M/Encoding/UniJIS-UCS2-H/DescendantFonts[<</Type/Font
  /Subtype/CIDFontType0/BaseFont/M/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>
  /FontDescriptor<</Type/FontDescriptor/FontName/M/Flags 6>>>>]>>`;

function sent(type: string, body: string | Buffer) {
  return { headers: { 'content-type': type }, body: typeof body === 'string' ? Buffer.from(body, 'latin1') : body };
}

test('a search finds the words of documents, whatever their type, charset, font or line ends', async () => {
  const slides = '/F 28 Tf (Coastal birds) Tj /F 12 Tf 0 -40 Td (Turnstones feed along the line of the tide.) Tj';
  const routes = {
    '/get?id=4': sent('application/octet-stream', pdfOf(['Lapwings tumble in spring'], '')),
    '/get?id=5': sent('application/octet-stream', officeFilesOf('Sandpipers bob').docx),
    '/source': sent('text/plain', '<!doctype html><html><title>Terns</title><p>They dive. <a href="/next">More</a>'),
    '/alt': sent('text/html', '<title>Wald</title><p>Die Krähen nisten in hohen Bäumen.'),
    '/ja.pdf': sent('application/pdf', pdfOfPages(['<68ee306e56f366f89928> Tj'], '', JAPANESE_FONT)),
    '/ends.pdf': sent('application/pdf', pdfOf(['A shrub that is frost-', 'hardy grows on the penin-', 'sula.'], '')),
    '/talk.pdf': sent('application/pdf', pdfOfPages([slides], 'PowerPoint Presentation')),
  };
  const site = await serve({ ...routes, '/': html('Home', ...Object.keys(routes)), '/next': html('Skuas') });
  const node = await startTestNode();
  await crawl(node, { seeds: [site.url('/')] });
  const search = async (query: string) => (await node.searcher.search({ query })).results;

  for (const [query, path] of Object.entries({
    lapwings: '/get?id=4',
    'sandpipers filetype:docx': '/get?id=5',
    skuas: '/next',
    krähen: '/alt',
    図書館: '/ja.pdf',
    hardy: '/ends.pdf',
    '"frost hardy"': '/ends.pdf',
    peninsula: '/ends.pdf',
  })) {
    expect(await search(query), query).toMatchObject([{ url: site.url(path) }]);
  }
  expect(await search('dive')).toMatchObject([{ title: 'Terns' }]);
  expect(await search('turnstones')).toMatchObject([{ title: 'Coastal birds' }]);
});
