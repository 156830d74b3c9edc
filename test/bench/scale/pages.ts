import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { normaliseUrl, type Page } from '../../../crawl/mod.js';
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
