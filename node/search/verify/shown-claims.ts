import type { PageId } from '../../../index/mod.js';
import {
  type MatchedPicture,
  type OpenRecord,
  type PageContent,
  peekBlocks,
  peekContent,
  peekUnquotable,
  RecordKind,
  unpackContent,
} from '../../../protocol/mod.js';
import type { ShownPage } from '../coordinator/homes.js';
import { QuotableText } from '../shard-server/quotable-text.js';
import { dateOf } from '../shard-server/server.js';
import type { Claim } from './claim.js';

type Content = NonNullable<ReturnType<typeof unpackContent>>;

export function showClaim(ids: PageId[], pages: ShownPage[]): Claim {
  return shownClaim(ids, pages, ({ snippet, date }, content, record) => {
    const stored = peekContent(record)!;
    const text = new QuotableText(stored, peekUnquotable(stored)).read({ start: 0, end: stored.textBytes });
    const { heading = '', anchor = '', page } = snippet.section ?? {};
    const hasAnchor = anchor === '' || anchor === `page=${page}` || hasBlockWith(stored, anchor);
    if (!hasAnchor || !quotes(heading, text)) return false;
    const sources = content.nosnippet ? [''] : [text, content.description];
    const isShortEnough = snippet.text.length <= (content.maxSnippet ?? Infinity);
    return date === dateOf(content) && isShortEnough && sources.some((source) => quotes(snippet.text, source));
  });
}

export function picturesClaim(ids: PageId[], pages: { record: OpenRecord; pictures: MatchedPicture[] }[]): Claim {
  return shownClaim(ids, pages, ({ pictures }, content) =>
    pictures.every(({ url, alt, caption }) =>
      content.images.some((image) => image.url === url && quotes(alt, image.alt) && quotes(caption, image.caption)),
    ),
  );
}

function shownClaim<Page extends { record: OpenRecord }>(
  ids: PageId[],
  pages: Page[],
  matchesRecord: (page: Page, content: Content, record: OpenRecord) => boolean,
): Claim {
  return {
    faultFor({ id, record }) {
      if (!ids.includes(id)) return undefined;
      const page = pages.find((shown) => shown.record.id === id);
      if (page === undefined) return record && 'omitted';
      // A header with a good signature may still be an old version, or one that the peer has signed itself.
      const current = record !== undefined && Buffer.compare(record.wire.signature, page.record.wire.signature) === 0;
      if (!current) return 'forged';
      if (record.header.kind !== RecordKind.page) return undefined;
      // A signer can make a body of which only the start can be unpacked, and an honest home may have quoted that.
      const content = unpackContent(record);
      return content === undefined || matchesRecord(page, content, record) ? undefined : 'forged';
    },
    pagesToCheck: () => Promise.resolve(ids),
  };
}

/** A signer can make a table of which only the start can be read, and an honest home may have named a block of that. */
function hasBlockWith(content: PageContent, anchor: string): boolean {
  const blocks = peekBlocks(content);
  return blocks.some((block) => block.anchor === anchor) || (blocks.length === 0 && content.blocks.length > 0);
}

/** Any part of the text is accepted, so that a release which cuts its snippets differently is not accused. */
function quotes(passage: string, text: string): boolean {
  const bare = (some: string): string => some.toWellFormed().replace(/[\s\p{Cc}\p{Cf}…\ufffd]+/gu, '');
  return bare(text).includes(bare(passage));
}
