import { hash } from 'node:crypto';
import { EXTRACTOR_VERSION } from '../../read/extraction.js';
import type { Page } from '../../read/page.js';
import type { UrlRecord } from '../state/url-record.js';

/** Hashes what makes a page worth checking often. Its rest and its links are left out, since furniture rotates them. */
export function contentDigestOf({ title, description, text, images }: Page): string {
  return hash('sha256', JSON.stringify([title, description, text, images]), 'base64url').slice(0, 11);
}

/** Such a page must be read again even if its bytes are the same, so no request for it is conditional. */
export function isOfOlderExtractor({ outcome, extractor = 0 }: UrlRecord): boolean {
  return outcome?.kind === 'page' && extractor < EXTRACTOR_VERSION;
}
