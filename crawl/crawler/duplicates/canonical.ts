import { pathOf, withoutQuery } from '../../url/url.js';
import type { Keyspace } from '../model/job.js';
import type { CrawlRecords } from '../state/records.js';
import type { TextFingerprint } from '../state/url-record.js';
import { containment, hasSameWords } from './text-fingerprint.js';

/** A shorter text gives nothing to compare. */
const MIN_WORDS = 3;
/** The canonical page must have this share of a page's text. Less will do if the two have the same title. */
const MIN_SHARE = { sameTitle: 0.5, otherTitle: 0.9 };
const FRONT_PAGE = /^\/(?:[a-z]{2}(?:[-_][a-z]{2,4})?(?:\/|$))?(?:(?:index|default|home)(?:\.\w+)?\/?)?$/i;

export interface FingerprintedUrl {
  url: string;
  fingerprint?: TextFingerprint;
}

/** Tells whether a URL is the front page of its site, or of one of the site's languages. */
export function isFrontPage(url: string): boolean {
  return FRONT_PAGE.test(pathOf(url));
}

/**
 * Tells whether a page's text bears out its claim to be a copy of `target`. Many templates name one URL on all pages,
 * so a front page must have the very same words, unless the page is a front page too and has its title.
 */
export function isCopyOf(page: FingerprintedUrl, target: FingerprintedUrl): boolean {
  const [ours, theirs] = [page.fingerprint, target.fingerprint];
  if (!ours || !theirs || hasSameWords(ours, theirs)) return true;
  const sameTitle = ours.title === theirs.title;
  if (isFrontPage(target.url) && !(sameTitle && isFrontPage(withoutQuery(page.url)))) return false;
  if (ours.words < MIN_WORDS) return true;
  return containment(ours, theirs) >= (sameTitle ? MIN_SHARE.sameTitle : MIN_SHARE.otherTitle);
}

/** Returns the address without its query, if that gave the same words. The query then only sorts them. */
export function plainAddressOf(records: CrawlRecords, keyspace: Keyspace, page: FingerprintedUrl): string | undefined {
  const plain = withoutQuery(page.url);
  if (plain === page.url || !page.fingerprint) return undefined;
  const { outcome, fingerprint } = records.url(keyspace, plain);
  return outcome?.kind === 'page' && fingerprint && hasSameWords(page.fingerprint, fingerprint) ? plain : undefined;
}
