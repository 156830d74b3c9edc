import { count, figure } from '../runtime/figures.js';
import type { FolderRemoval, FolderStatus } from './folder-status.js';

/** Says in a few words how a folder stands, for the terminal and the operator's page. */
export function folderSummary({ state, reason, pages, waiting, unread, unwatched }: FolderStatus): string {
  if (state === 'missing') return `missing, with ${count(pages, 'page')} kept: ${reason}`;
  const parts = [
    `${count(pages, 'file')} indexed`,
    waiting > 0 ? `${figure(waiting)} still to read` : state === 'reading' && 'looking for changes',
    unread > 0 && `${figure(unread)} not read`,
    unwatched !== undefined && `changes are found only by scanning, since ${unwatched}`,
  ];
  return parts.filter(Boolean).join(', ');
}

export function describeRemoval({ path, removed, within }: FolderRemoval): string {
  const kept = within === undefined ? '' : ` It lies in ${within}, which is still followed.`;
  return `Stopped following ${path}, and removed ${count(removed, 'page')}. No file was touched.${kept}`;
}
