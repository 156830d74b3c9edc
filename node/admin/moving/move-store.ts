import { hostOf } from '../../../crawl/mod.js';
import { type PageId, PARTITIONS } from '../../../index/mod.js';
import {
  isAuthentic,
  JobState,
  type Manifest,
  openRecord,
  Part,
  RecordSigner,
  type Signer,
  signRecord,
} from '../../../protocol/mod.js';
import { Blocklist } from '../../blocklist/blocklist.js';
import { HiddenPages } from '../../blocklist/hidden-pages.js';
import { nextRound, type OwnJob, privateScope } from '../../crawling/own-job.js';
import { rootsOf } from '../../crawling/request.js';
import { pinSwarm } from '../../membership/join.js';
import { checkRecord, recordEntry } from '../../pages/entry.js';
import { Outbox } from '../../pages/outbox.js';
import { PageStore } from '../../pages/page-store.js';
import type { Visibility } from '../../pages/repository.js';
import { DURABLY, type Store } from '../../runtime/world.js';
import { eraseSections, section, sectionsWhere } from '../../storage/sections.js';
import { inBatches, type PendingPage, PendingPages, sharedItems } from './pending-pages.js';
import type { Sharing } from './supervisor.js';

/** A change of swarm. Once it is on disk it will be finished, by the next start if need be. */
export interface Move {
  manifest: Manifest;
  /** It is true if this node starts a new swarm as its only member. */
  founding: boolean;
  sharing: Sharing;
  /** It is set once `copyKeptPages` has ended, so `eraseOldSwarm` may have begun. */
  packed?: true;
}

/**
 * Copies what the node takes along. The pages of blocked hosts stay hidden, and are private once unblocked. It deletes no
 * page that it has not copied, and can be run again at any point.
 */
export async function copyKeptPages(store: Store, signer: Signer, { manifest, sharing }: Move): Promise<void> {
  const recordSigner = new RecordSigner(signer, manifest.id);
  const hosts = new Set(sharing === 'all' ? [] : sharing);
  const shares = (url: string): boolean => sharing === 'all' || hosts.has(hostOf(url));
  const blocklist = await Blocklist.open(store);
  const isBlocked = ({ header }: PendingPage): boolean => blocklist.isBlocked(hostOf(header.url));
  const shared = await PageStore.open(await section(store, 'sharedPages'));
  const own = await PageStore.open(await section(store, 'privatePages'));
  const pending = await PendingPages.open(store);
  const keepPrivate = (items: PendingPage[]): Promise<void> =>
    own.write(
      items.map(({ id, header, body }) => {
        const counter = (own.version(id, Part.record)?.counter ?? 0) + 1;
        const bytes = signRecord(recordSigner, { ...header, counter }, body);
        return recordEntry(openRecord(bytes), bytes);
      }),
    );
  const isFree = (id: PageId): boolean => own.version(id, Part.record)?.live !== true;

  for await (const items of inBatches(signedForOtherSwarms(own, recordSigner))) await keepPrivate(items);
  const hidden = await HiddenPages.open(store, 'private');
  const keepHidden = (items: PendingPage[]): Promise<void> => hidden.add(items.filter((item) => !hidden.has(item)));
  const withheld = await HiddenPages.open(store, 'shared');
  for await (const items of withheld.where(() => true)) {
    await keepHidden(items);
    await withheld.remove(items);
  }
  const outbox = await Outbox.open(await section(store, 'outbox'));
  for await (const items of inBatches(sharedItems(shared, outbox, pending))) {
    const wanted = items.filter((item) => !isBlocked(item));
    const staying = wanted.filter(({ header }) => !shares(header.url));
    await keepPrivate(staying.filter(({ id }) => isFree(id)));
    await keepHidden(items.filter(isBlocked));
    await pending.remove([...staying, ...items.filter(isBlocked)]);
    await pending.add(wanted.filter(({ header }) => shares(header.url)));
  }
  await pauseJobs(await section(store, 'ownJobs'), shares);
}

/**
 * Checks every record first: an unreadable one would stop a move half way, and an altered one must not be signed anew.
 */
export async function canBeMoved(
  pages: PageStore,
  visibility: Visibility,
  recordSigner: RecordSigner,
): Promise<boolean> {
  for (let partition = 0; partition < PARTITIONS; partition++) {
    for (const { id, part } of await pages.versions(partition)) {
      if (part !== Part.record || pages.version(id, part) === undefined) continue;
      const bytes = pages.bytes(id, part);
      if (bytes === undefined || checkRecord(recordSigner, bytes, visibility) === undefined) return false;
    }
  }
  return true;
}

/** Deletes all that belongs to the old swarm, and pins the new one's manifest. It can be run again at any point. */
export async function eraseOldSwarm(store: Store, { manifest, founding }: Move): Promise<void> {
  const swarmSections = sectionsWhere(({ owner }) => owner === 'swarm');
  await eraseSections(store, swarmSections);
  await pinSwarm(await section(store, 'membership'), manifest, founding);
}

async function* signedForOtherSwarms(pages: PageStore, recordSigner: RecordSigner): AsyncGenerator<PendingPage> {
  for await (const record of pages.records()) {
    if (!isAuthentic(recordSigner, record)) yield { id: record.id, header: record.header, body: record };
  }
}

/**
 * Pauses this node's jobs in a new round, since the frontier is not moved. A job with a seed that is not shared becomes
 * private, since a shared job tells its scope to every member.
 */
async function pauseJobs(store: Store, shares: (url: string) => boolean): Promise<void> {
  for (const [key, bytes] of await store.iterator().all()) {
    const job = JSON.parse(bytes.toString()) as OwnJob;
    if (job.state === JobState.cancelled) {
      await store.del(key, DURABLY);
      continue;
    }
    if (!job.shared.seeds.every(shares)) {
      const seeds = [...job.private.seeds, ...job.shared.seeds];
      const roots = rootsOf({ ...job.request, scope: privateScope(job.request) }, seeds);
      job.private = { ...job.private, seeds, roots };
      job.shared = { seeds: [], roots: [] };
    }
    const paused: OwnJob = { ...job, ...nextRound(job), state: JobState.paused, version: job.version + 1 };
    await store.put(key, Buffer.from(JSON.stringify(paused)), DURABLY);
  }
}
