import { normaliseUrl } from '../../../crawl/mod.js';
import { type OpenRecord, RecordKind, unpackContent } from '../../../protocol/mod.js';
import { NodeError } from '../../runtime/errors.js';
import { isFileUrl } from '../../runtime/file-url.js';
import { dateOf } from '../shard-server/server.js';
import type { PageCopy } from './answer.js';
import { askHomes, resolve } from './homes.js';
import { sectionsOf } from './outline.js';
import type { Corpus } from './scatter-gather.js';

const DATES = ['date', 'published', 'modified'] as const;

/** Returns the stored text of the page at an address, from the first corpus that has it. */
export async function storedCopy(
  corpora: Corpus[],
  address: string,
  hides: (record: OpenRecord) => boolean,
): Promise<PageCopy> {
  if (!isFileUrl(address) && normaliseUrl(address) === undefined) {
    throw new NodeError('bad-request', 'that is not a web address; give a whole one, such as https://example.org/');
  }
  for (const corpus of corpora) {
    const homes = corpus.homes('stored copy');
    const id = await resolve(homes, address);
    const record = id === undefined ? undefined : (await askHomes(homes, [id], (home) => home.record(id))).at(0);
    const content = record?.header.kind === RecordKind.page && !hides(record) ? unpackContent(record) : undefined;
    if (content === undefined) continue;
    if (content.noarchive)
      throw new NodeError('not-found', 'the page asks that no copy be shown; open it at its address');
    const { url, title, text, blocks, language } = content;
    return {
      url,
      title,
      text,
      ...(blocks && { blocks, sections: sectionsOf(text, blocks) }),
      ...datesOf(content),
      ...(language !== '' && { language }),
      ...(corpus.private && { private: true }),
    };
  }
  throw new NodeError(
    'not-found',
    'no stored copy of that page was found; "rookery why URL" says whether it is indexed',
  );
}

function datesOf(page: Partial<Record<(typeof DATES)[number], number>>): Pick<PageCopy, (typeof DATES)[number]> {
  return Object.fromEntries(
    DATES.flatMap((name) => {
      const date = dateOf({ date: page[name] });
      return date === undefined ? [] : [[name, new Date(date).toISOString()]];
    }),
  );
}
