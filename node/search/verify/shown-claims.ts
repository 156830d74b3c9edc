import type { PageId } from '../../../index/mod.js';
import { type MatchedPicture, type OpenRecord, RecordKind, unpackContent } from '../../../protocol/mod.js';
import type { ShownPage } from '../coordinator/homes.js';
import { dateOf } from '../shard-server/server.js';
import type { Claim } from './claim.js';

type Content = NonNullable<ReturnType<typeof unpackContent>>;

export function showClaim(ids: PageId[], pages: ShownPage[]): Claim {
  return shownClaim(ids, pages, ({ snippet, date }, content) => {
    const sources = content.nosnippet ? [''] : [content.text, content.description];
    return date === dateOf(content) && sources.some((source) => quotes(snippet.text, source));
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
  matchesRecord: (page: Page, content: Content) => boolean,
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
      return content === undefined || matchesRecord(page, content) ? undefined : 'forged';
    },
    pagesToCheck: () => Promise.resolve(ids),
  };
}

/** Any part of the text is accepted, so that a release which cuts its snippets differently is not accused. */
function quotes(passage: string, text: string): boolean {
  const bare = (some: string): string => some.toWellFormed().replace(/[\s\p{Cc}\p{Cf}…\ufffd]+/gu, '');
  return bare(text).includes(bare(passage));
}
