import { setImmediate } from 'node:timers/promises';
import { type PageId, PARTITIONS } from '../../../index/mod.js';
import { addDigests, Part, type RecordSigner } from '../../../protocol/mod.js';
import type { PageStore, StoredVersion } from '../../pages/page-store.js';
import type { Visibility } from '../../pages/repository.js';
import { checkStored } from '../../pages/stored-entry.js';
import { Cases, causeOf, type Finding, REBUILD } from './findings.js';

const ENTRIES_PER_TURN = 16;
const LOG_STEP = 1024;
/** A partition that is written to during each of these tries keeps its sums unchecked. */
const TRIES = 3;

export async function checkPages(
  recordSigner: RecordSigner,
  pages: PageStore,
  scope: Visibility,
  signal: AbortSignal,
): Promise<Finding[]> {
  const damaged = new Cases();
  const miscounted = new Cases();
  for (let partition = 0; partition < PARTITIONS; partition++) {
    signal.throwIfAborted();
    try {
      for (const id of await damagedPages(recordSigner, pages, partition)) damaged.add(nameOf(pages, id));
      if (!(await addsUp(pages, partition))) miscounted.add(`partition ${partition}`);
    } catch (error) {
      miscounted.add(`partition ${partition} (${causeOf(error)})`);
    }
  }
  const source = scope === 'shared' ? 'other replicas send them again, or else ' : '';
  return [
    ...damaged.findings(
      'pages',
      `${scope} pages that are damaged on disk`,
      `${REBUILD}, which sets them aside; ${source}restore a backup`,
    ),
    ...miscounted.findings('pages', `${scope} partitions whose digests or log disagree with their pages`, REBUILD),
  ];
}

/** The pages with an entry that is missing, fails its signature or hash, or is not the version that it is listed as. */
export async function damagedPages(
  recordSigner: RecordSigner,
  pages: PageStore,
  partition: number,
): Promise<Set<PageId>> {
  const damaged = new Set<PageId>();
  for (const [i, version] of (await pages.versions(partition)).entries()) {
    const { id, part } = version;
    const bytes = pages.bytes(id, part);
    const entry = bytes && checkStored(recordSigner, part, bytes);
    const sound = (['id', 'counter', 'stamp', 'live', 'graph'] as const).every((key) => entry?.[key] === version[key]);
    // It may have been replaced or handed over since the list was read.
    if (!sound && pages.version(id, part)?.stamp === version.stamp) damaged.add(id);
    if (i % ENTRIES_PER_TURN === 0) await setImmediate();
  }
  return damaged;
}

/** Whether a partition's ledger and log say what its versions do. */
export async function addsUp(pages: PageStore, partition: number): Promise<boolean> {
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
      summary.rankDigest === digest(Part.standing) &&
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
    if (part === Part.standing) continue;
    const logged = pages.changes(partition, position - 1, 1).changes.at(0);
    if (logged?.id !== id || logged.part !== part) return false;
    if (i % LOG_STEP === 0) await setImmediate();
  }
  return true;
}

/** A page's URL, if that much can be read. */
export function nameOf(pages: PageStore, id: PageId): string {
  try {
    return pages.record(id)?.header.url ?? `page ${id}`;
  } catch {
    return `page ${id}`;
  }
}
