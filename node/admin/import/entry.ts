import type { Page } from '../../../crawl/mod.js';
import type { Place } from './events.js';

/** What one line, record or bookmark turned out to be. */
export type Item =
  | { page: Page; private: boolean }
  | { alias: { url: string; target: string }; private: boolean }
  /** A page that is still to be fetched. */
  | { seed: string; private: boolean }
  | { skipped: true }
  | { fault: string };

export type Entry = Item & { place: Place };

export const SKIPPED: Item = { skipped: true };
export const GET_WHOLE_COPY = 'get a whole copy and import it again';
