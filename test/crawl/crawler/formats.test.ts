import { expect, test } from 'vitest';
import { html } from '../../support/site.js';
import { officeFilesOf, withStatedSize } from '../read/office-files.js';
import { pdfOf } from '../read/pdf.js';
import { serve, startCrawler } from './harness.js';

test('a crawl refuses broken and oversized files of each format with a reason, and reads the sound ones', async () => {
  const huge = Buffer.alloc(33 * 2 ** 20);
  const refused: [path: string, body: Buffer, reason: RegExp][] = [];
  const sound: [path: string, body: Buffer][] = [];
  for (const [type, file] of Object.entries({ ...officeFilesOf('Rooks'), pdf: Buffer.from(pdfOf(['Rooks'], '')) })) {
    refused.push([`/cut.${type}`, file.subarray(0, 200), /is broken/], [`/huge.${type}`, huge, /limit of 32 MiB/]);
    if (type === 'pdf') sound.push(['/sound.pdf', Buffer.from(pdfOf(['About pdf'], ''))]);
    else {
      refused.push([`/bomb.${type}`, withStatedSize(file, 2 ** 31), /when unpacked/]);
      refused.push([`/liar.${type}`, withStatedSize(file, 10), /too many bytes/]);
      sound.push([`/sound.${type}`, officeFilesOf(`About ${type}`)[type as 'docx']]);
    }
  }
  const files = [...refused, ...sound];
  const routes = files.map(([path, body]) => {
    const headers = { 'content-type': 'application/octet-stream', 'content-length': String(body.length) };
    return [path, { headers, body }] as const;
  });
  const site = await serve({ '/': html('home', ...files.map(([path]) => path)), ...Object.fromEntries(routes) });
  const { crawl, pages, why } = await startCrawler();
  await crawl([site.url('/')]);
  expect(pages()).toEqual(['/', ...sound.map(([path]) => path)].sort());
  for (const [path, , reason] of refused) expect(JSON.stringify(why(site.url(path))), path).toMatch(reason);
});
