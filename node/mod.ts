// A command that only asks a running node must start fast, so whatever is heavy is loaded on first use.
import type { Daemon, DaemonOptions } from './daemon/daemon.js';
import type { SettingFlag } from './daemon/settings.js';

export { type CrawlRequest, type JobStatus, SCOPES, type WorkReport } from './crawling/contract.js';
export { hasConfig } from './daemon/config-file.js';
export { defaultFolder, isUnused } from './daemon/folder.js';
export { findNode, hasStopped } from './daemon/run-file.js';
export { VERSION } from './daemon/version.js';
export { NodeError } from './errors.js';
export { count, figure } from './figures.js';
export { Client } from './http/client.js';
export { describePlace, type ImportCounts, type ImportOptions, type Place } from './import/events.js';
export type { Joined, Joining, Leaving } from './moving/membership.js';
export type { PageCopy, SearchAnswer, SearchRequest, SearchResult } from './search/answer.js';
export type { Standing } from './search/graph.js';
export type { Terms } from './settings.js';
export type { PeerStatus, Status } from './status.js';
export type { Diagnosis } from './storage/findings.js';
export type { Merged } from './storage/merge-backup.js';
export type { Invitation } from './swarm/invite.js';
export type { Log } from './world.js';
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

export function storageTools(): Promise<typeof import('./storage/mod.js')> {
  return import('./storage/mod.js');
}

export async function generateSwarmKey(): Promise<string> {
  return (await import('../protocol/mod.js')).generateSwarmKey();
}
