import type { Page } from '../../../crawl/mod.js';
import type { Place } from './events.js';

/** The result of reading one line, WARC record or bookmark. */
export type ImportItem =
  /** A warning names a field that the page comes in without. */
  | { page: Page; private: boolean; warning?: string }
  /** An alias that comes from a temporary redirect does not replace a page. */
  | { alias: { url: string; target: string }; private: boolean; temporary?: true }
  /** A seed is the URL of a page that the crawler has yet to fetch. */
  | { seed: string; private: boolean }
  | { skipped: true }
  | { fault: string };

export type ImportEntry = ImportItem & { place: Place };

export const SKIPPED: ImportItem = { skipped: true };
export const GET_WHOLE_COPY = 'get a whole copy and import it again';
