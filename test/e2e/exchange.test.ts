import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { bookmarkFile, response } from '../node/import/support.js';
import { rookery } from '../support/cli.js';
import { html } from '../support/site.js';
import { ANY_PEER_PORT, expectFailure, file, scratch, site } from './harness.js';

test('one command imports a cut-off archive and bookmarks whatever their names, and export gives the pages back', async () => {
  const data = scratch();
  const web = await site({ '/a': html('alder') });
  const archive = Buffer.concat([
    gzipSync(response('https://example.org/', html('walnut'))),
    gzipSync(response('https://example.org/odd', 'x', { headers: { 'Content-Encoding': 'zstd \x1b[2J' } })),
    gzipSync(response('https://example.org/lost', html('lost'))).subarray(0, 60),
  ]);
  const bookmarks = await file(bookmarkFile(web.url('/a'), web.url('/gone'), 'place:recent'));
  const flags = ['--data', data, ...ANY_PEER_PORT, '--crawl-delay', '0'];
  const { code, stdout, stderr } = await rookery(['import', ...flags, '-', bookmarks], { input: archive });
  expect({ code, stdout }).toEqual({
    code: 1,
    stdout: expect.stringMatching(
      /Imported 1 page: 0 shared.*1 bookmarked page, all private.*Skipped 1.*Refused 2 records/,
    ),
  });
  expect(stderr).toMatch(/stdin, record 2: .*zstd[^]*stdin, record 3: .*cut off[^]*cannot fetch .*\/gone: .*404/);
  expect(stderr).not.toContain('\x1b');

  const exported = await rookery(['export', '--data', data]);
  const pages = exported.stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(pages.map((page) => `${page.title} ${page.private}`).sort()).toEqual(['alder true', 'walnut true']);
  expect(exported).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/holds 2 private pages[^]*Exported 2 lines/),
  });
  expectFailure(await rookery(['import', '--data', data, '--private', '--publish', bookmarks]), 2, /--publish/);
});
