import { setImmediate } from 'node:timers/promises';
import { type PageId, PARTITIONS } from '../../../index/mod.js';
import { addDigests, Part, type RecordSigner } from '../../../protocol/mod.js';
import type { PageStore, StoredVersion } from '../../pages/page-store.js';
import type { Visibility } from '../../pages/repository.js';
import { checkStored } from '../../pages/stored-entry.js';
import { causeOf, type Finding, findingsFor, REBUILD } from './findings.js';

const ENTRIES_PER_YIELD = 16;
const LOG_STEP = 1024;
/** A partition that is written to during each of these tries keeps its sums unchecked. */
const TRIES = 3;

export async function checkPages(
  recordSigner: RecordSigner,
  pages: PageStore,
  visibility: Visibility,
  signal: AbortSignal,
): Promise<Finding[]> {
  const damaged: string[] = [];
  const miscounted: string[] = [];
  for (let partition = 0; partition < PARTITIONS; partition++) {
    signal.throwIfAborted();
    try {
      for (const id of await damagedPages(recordSigner, pages, visibility, partition)) damaged.push(nameOf(pages, id));
      if (!(await isConsistent(pages, partition))) miscounted.push(`partition ${partition}`);
    } catch (error) {
      miscounted.push(`partition ${partition} (${causeOf(error)})`);
    }
  }
  const source = visibility === 'shared' ? 'other replicas send them again by themselves; if they stay, ' : '';
  const advice = `${source}${REBUILD}, which sets them aside, and restore a backup`;
  const disagreeing = `${visibility} partitions whose digests or log disagree with their pages`;
  return [
    ...findingsFor('pages', `${visibility} pages that are damaged on disk`, damaged, advice),
    ...findingsFor('pages', disagreeing, miscounted, REBUILD),
  ];
}

/** Finds the pages with an entry that is missing, fails its signature or hash, or is not the listed version. */
export async function damagedPages(
  recordSigner: RecordSigner,
  pages: PageStore,
  visibility: Visibility,
  partition: number,
): Promise<Set<PageId>> {
  const damaged = new Set<PageId>();
  for (const [i, version] of (await pages.versions(partition)).entries()) {
    const { id, part } = version;
    const bytes = pages.bytes(id, part);
    const entry = bytes && checkStored(recordSigner, part, bytes, visibility);
    const valid = (['id', 'counter', 'stamp', 'live', 'graph'] as const).every((key) => entry?.[key] === version[key]);
    // It may have been replaced or handed over since the list was read.
    if (!valid && pages.version(id, part)?.stamp === version.stamp) damaged.add(id);
    if (i % ENTRIES_PER_YIELD === 0) await setImmediate();
  }
  return damaged;
}

/** Tells whether a partition's summary and log agree with the versions that it stores. */
export async function isConsistent(pages: PageStore, partition: number): Promise<boolean> {
  for (let tries = 0; tries < TRIES; tries++) {
    const summary = pages.summary(partition);
    const versions = await pages.versions(partition);
    const sum = (of: (version: StoredVersion) => number): number => versions.map(of).reduce(addDigests, 0);
    const digest = (part: Part): number => sum((version) => (version.part === part ? version.stamp : 0));
    const agrees =
      summary.entries === versions.length &&
      summary.pages === sum(({ live }) => Number(live)) &&
      summary.pageDigest === digest(Part.record) &&
      summary.linkDigest === digest(Part.profile) &&
      summary.rankDigest === digest(Part.rank) &&
      summary.graphDigest === sum(({ graph }) => graph) &&
      (await isLogged(pages, partition, versions));
    if (agrees) return true;
    await pages.written();
    if (pages.summary(partition) === summary) return false;
  }
  return true;
}

async function isLogged(pages: PageStore, partition: number, versions: StoredVersion[]): Promise<boolean> {
  for (const [i, { id, part, position }] of versions.entries()) {
    if (part === Part.rank) continue;
    const logged = pages.changes(partition, position - 1, 1).changes.at(0);
    if (logged?.id !== id || logged.part !== part) return false;
    if (i % LOG_STEP === 0) await setImmediate();
  }
  return true;
}

/** Returns a page's URL, or its id if the record cannot be read. */
export function nameOf(pages: PageStore, id: PageId): string {
  try {
    return pages.record(id)?.header.url ?? `page ${id}`;
  } catch {
    return `page ${id}`;
  }
}
