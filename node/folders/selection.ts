import { MAX_URL_LENGTH, namedTypeOf, type PageType } from '../../crawl/mod.js';
import { shownAddress, splitFileUrl } from '../runtime/file-url.js';
import type { EntryKind } from './disk.js';
import type { IgnoreRules } from './ignore-rules.js';

/** Office keeps a lock file named `~$…` beside each open document, and hides it by an attribute. */
const HIDDEN = /^(?:\.|~%24)/;

export const PATH_TOO_LONG = `its path is longer than the limit of ${MAX_URL_LENGTH} characters as a URL`;

export function isHidden(name: string): boolean {
  return HIDDEN.test(name);
}

/** A file's extension decides whether it is read. */
export function typeOfFile(name: string): PageType | undefined {
  return namedTypeOf(name, {});
}

/** Says why an entry of a directory is left out, or returns undefined if it is not. A directory's URL ends in a slash. */
export function whyLeftOut(url: string, kind: EntryKind, rules: IgnoreRules, dataFolder?: string): string | undefined {
  const [, name] = splitFileUrl(url);
  if (isHidden(name)) return 'is hidden';
  if (kind === 'link') return 'is a link, and links are not followed';
  if (kind === 'special') return 'is not an ordinary file';
  if (kind === 'file' && typeOfFile(name) === undefined) return 'does not have the extension of a format that is read';
  if (url === dataFolder) return "is the node's own data folder";
  const ignoreFile = rules.excludedBy(url);
  return ignoreFile && `is excluded by ${shownAddress(ignoreFile)}`;
}
