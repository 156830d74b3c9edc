import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { normaliseUrl, type Page } from '../../../crawl/mod.js';
import { seededRandom } from '../../sim/random.js';
import { page } from '../../support/corpus.js';
import { derivedFile, type SiteSet } from '../web.js';

/** A set's pages as an import gives them: address, title and text, with no links and no declared language. */
export async function* pagesOf(set: SiteSet): AsyncGenerator<Page> {
  for await (const line of createInterface({ input: createReadStream(derivedFile('text', set)) })) {
    const record = JSON.parse(line) as Pick<Page, 'url' | 'title' | 'text'>;
    const url = normaliseUrl(record.url);
    if (url !== undefined) yield page(url, record.text, { title: record.title, language: '' });
  }
}

/** The pages of `large` that `small` lacks: `count` of them, by a seeded draw. */
export async function* furtherPages(small: readonly Page[], count: number): AsyncGenerator<Page> {
  const known = new Set(small.map(({ url }) => url));
  let left = 0;
  for await (const { url } of pagesOf('large')) if (!known.has(url)) left++;
  if (left < count) throw new Error(`large has ${left} further pages, and ${count} are needed`);
  const random = seededRandom(1);
  for await (const one of pagesOf('large')) {
    if (known.has(one.url) || random() * left-- >= count) continue;
    count--;
    yield one;
  }
}
