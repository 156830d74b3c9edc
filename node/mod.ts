// A command that only asks a running node must start fast, so whatever is heavy is loaded on first use.
import type { Daemon, DaemonOptions } from './daemon/daemon.js';
import type { SettingFlag } from './daemon/settings.js';

export type { UrlExplanation } from './api/explain-url.js';
export {
  type CrawlRequest,
  JOB_ACTIONS,
  type JobAction,
  type JobStatus,
  SCOPES,
  type WorkReport,
} from './crawling/contract.js';
export { pagesNow, stateOf } from './crawling/job-state.js';
export { hasConfig } from './daemon/config-file.js';
export { defaultFolder, isUnused } from './storage/folder.js';
export { findNode, hasStopped } from './daemon/run-file.js';
export { VERSION } from './runtime/version.js';
export { NodeError } from './runtime/errors.js';
export { shellWord } from './runtime/shell-word.js';
export { count, figure } from './runtime/figures.js';
export { readFileAddress, shownAddress } from './runtime/file-url.js';
export type { FolderStatus } from './folders/folder-status.js';
export { describeRemoval, folderSummary } from './folders/folder-summary.js';
export { Client } from './http/client.js';
export {
  describePlace,
  isZim,
  type ImportCounts,
  type ImportEvent,
  type ImportOptions,
  type Place,
} from './admin/import/events.js';
export type { Joined, Joining, Leaving } from './admin/moving/join-leave.js';
export type { PageCopy, SearchAnswer, SearchRequest, SearchResult } from './search/coordinator/answer.js';
export {
  type BlockGroup,
  findSection,
  groupBlocks,
  type ListEntry,
  type PageSection,
} from './search/coordinator/outline.js';
export { describeTotal, phasePurpose, shownParts, whyRanked } from './search/coordinator/plain-explanation.js';
export type { PageLinkInfo } from './search/coordinator/graph.js';
export type { Quotas } from './runtime/settings.js';
export type { PeerStatus, Status } from './assembly/status.js';
export type { Diagnosis } from './admin/doctor/findings.js';
export type { Merged } from './admin/backup/merge-backup.js';
export type { Invitation } from './membership/invite.js';
export type { Expulsion } from './membership/expulsion.js';
export type { TicketStatus } from './membership/tickets.js';
export type { ModelSource } from './admin/models/install.js';
export type { ModelPin, ModelRole } from './inference/pins.js';
export type { MeaningStatus } from './vectors/meaning-status.js';
export type { Log } from './runtime/world.js';
export type { Daemon, DaemonOptions, SettingFlag };

export async function startDaemon(options: DaemonOptions): Promise<Daemon> {
  return (await import('./daemon/daemon.js')).startDaemon(options);
}

export async function keepHeapSmall(): Promise<void> {
  (await import('./daemon/heap.js')).keepHeapSmall();
}

export async function settingFlags(): Promise<SettingFlag[]> {
  return (await import('./daemon/settings.js')).settingFlags();
}

export async function startFlags(folder: string, given: object, forget: string[]): Promise<string[]> {
  return (await import('./daemon/start-flags.js')).startFlags(folder, given, forget);
}

export function storageTools(): Promise<typeof import('./daemon/storage-tools.js')> {
  return import('./daemon/storage-tools.js');
}

export function modelTools(): Promise<typeof import('./admin/models/mod.js')> {
  return import('./admin/models/mod.js');
}

export async function generateSwarmKey(): Promise<string> {
  return (await import('../protocol/mod.js')).generateSwarmKey();
}
export { sectionLabel, type SnippetPart, snippetParts } from './search/coordinator/result-parts.js';
export { isPlaceholder, PLACEHOLDER_DOMAIN } from './runtime/placeholder-url.js';
