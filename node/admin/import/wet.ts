import type { Page } from '../../../crawl/mod.js';
import { languageNamed } from '../../json-lines/language.js';
import type { WarcRecord } from './warc-records.js';

/** A first line that is longer than this belongs to a page that had no title. */
const MAX_TITLE_LENGTH = 300;

/**
 * Reads a `conversion` record, of which Common Crawl's WET files are made. It holds a page's title in its first line,
 * and then a line for each block of text. The result is undefined if it has no text.
 */
export function pageOfConversion(url: string, { fields, block }: WarcRecord): Page | undefined {
  const lines = block
    .toString()
    .split(/[\r\n]+/)
    .map((line) => line.replace(/\p{Cc}/gu, ' ').trim())
    .filter((line) => line !== '');
  if (lines.length === 0) return undefined;
  const title = lines.length > 1 && lines[0].length <= MAX_TITLE_LENGTH ? lines.shift()! : '';
  return {
    url,
    type: 'html',
    title,
    description: '',
    headings: [],
    text: lines.join('\n\n'),
    language: languageNamed(fields['warc-identified-content-language'] ?? '') ?? '',
    links: [],
    images: [],
    noarchive: false,
    nosnippet: false,
  };
}
