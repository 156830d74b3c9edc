import type { Page } from '../../../crawl/mod.js';
import type { ReadItem } from '../../json-lines/batch.js';
import type { Place } from './events.js';

/** The result of reading one line, WARC record or bookmark. */
export type ImportItem<AnyPage = Page> =
  | ReadItem<AnyPage>
  /** A seed is the URL of a page that the crawler has yet to fetch. */
  | { seed: string; private: boolean }
  | { skipped: true };

export type ImportEntry<AnyPage = Page> = ImportItem<AnyPage> & { place: Place };

export const SKIPPED = { skipped: true } as const;
