import { shownAddress } from '../runtime/file-url.js';
import type { FileIndexer } from './file-indexer.js';
import type { FollowedFolder } from './followed-folder.js';

export const FOLDER_STATES = ['reading', 'current', 'missing'] as const;
const MAX_PROBLEMS_LISTED = 100;

export interface FolderStatus {
  path: string;
  state: (typeof FOLDER_STATES)[number];
  /** This says what is wrong with a missing folder. */
  reason?: string;
  /** These count the files that have a page, and those that are due to be read. */
  pages: number;
  waiting: number;
  /** This counts the files and directories that could not be read. `problems` lists the first hundred. */
  unread: number;
  problems: { path: string; reason: string }[];
  /** If changes are found only by scanning, this says why. */
  unwatched?: string;
}

export interface FolderRemoval {
  path: string;
  /** This counts the pages that went. Those stay that belong to the followed folder `within` which this one lies. */
  removed: number;
  within?: string;
}

export function folderStatus({ root, scanner, busy }: FollowedFolder, indexer: FileIndexer): FolderStatus {
  const problems = [...scanner.problems];
  let [pages, waiting] = [0, 0];
  for (const row of scanner.rows()) {
    pages += Number(row.hasPage);
    if (indexer.isDue(row)) waiting++;
    else if (row.problem !== undefined) problems.push([row.url, row.problem]);
  }
  return {
    path: shownAddress(root),
    state: scanner.missing !== undefined ? 'missing' : busy || waiting > 0 ? 'reading' : 'current',
    reason: scanner.missing,
    pages,
    waiting,
    unread: problems.length,
    problems: problems
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .slice(0, MAX_PROBLEMS_LISTED)
      .map(([url, reason]) => ({ path: shownAddress(url), reason })),
    unwatched: scanner.watches?.failure,
  };
}
