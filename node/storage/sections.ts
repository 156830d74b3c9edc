import type { Store } from '../runtime/world.js';
import { GuardedStore } from './guarded-store.js';

export type DataVersion = 'analyser' | 'scoring' | 'index';

/** Describes one part of the store to the code that migrates, rebuilds or moves the whole store. */
interface Section {
  /** These name the nested sublevels that hold the section's keys. They are on disk, so they never change. */
  prefix: readonly string[];
  /** Source data is migrated and never erased by a rebuild. Derived data is made again from the stored pages. */
  kind: 'source' | 'derived';
  /** When the node moves to another swarm, the swarm's sections are erased and the node's are kept. */
  owner: 'swarm' | 'node';
  /** Derived data is erased and made again when one of these versions is not the one that made it. */
  madeBy?: readonly DataVersion[];
  /** A small section that the node cannot do without is copied to the identity file, so that it outlives the store. */
  mirrored?: true;
  /** Backups leave the section out. */
  unsaved?: true;
}

const TABLE = {
  /** It holds the node's key and its remembered settings. */
  daemon: { prefix: ['d'], kind: 'source', owner: 'node', mirrored: true },
  /** It holds the manifest, the roster and the set of partitions of which this node has a complete copy. */
  membership: { prefix: ['m'], kind: 'source', owner: 'swarm', mirrored: true },
  bans: { prefix: ['b'], kind: 'source', owner: 'node', mirrored: true },

  sharedPages: { prefix: ['s', 'p'], kind: 'source', owner: 'swarm' },
  sharedIndex: { prefix: ['s', 'i'], kind: 'derived', owner: 'swarm', madeBy: ['analyser', 'index'] },
  /** Damaged entries stay here permanently. Valid ones are here only while their partition is rewritten. */
  sharedQuarantine: { prefix: ['s', 'a'], kind: 'source', owner: 'swarm' },
  /** It holds the digests of ranges of each partition's ids, for repair. */
  rangeDigests: { prefix: ['s', 'r'], kind: 'derived', owner: 'swarm' },
  /** Vectors are signed, and may have come from a member with a model, so they count as source data. */
  sharedVectors: { prefix: ['s', 'v'], kind: 'source', owner: 'swarm' },
  privateVectors: { prefix: ['o', 'v'], kind: 'source', owner: 'node' },
  /** These hold what a search by meaning scans, as it was when the node last stopped. */
  sharedVectorTables: { prefix: ['s', 'w'], kind: 'derived', owner: 'swarm' },
  privateVectorTables: { prefix: ['o', 'w'], kind: 'derived', owner: 'node' },
  privatePages: { prefix: ['o', 'p'], kind: 'source', owner: 'node' },
  privateIndex: { prefix: ['o', 'i'], kind: 'derived', owner: 'node', madeBy: ['analyser', 'index'] },
  privateQuarantine: { prefix: ['o', 'a'], kind: 'source', owner: 'node' },
  outbox: { prefix: ['x'], kind: 'source', owner: 'swarm' },
  /** It holds a searchable copy of the writes that wait for a replica, and is made again at every start. */
  outboxIndex: { prefix: ['xi'], kind: 'derived', owner: 'swarm' },
  /** It holds the members that this node expects to reach, and when it last reached most of them. */
  isolation: { prefix: ['mi'], kind: 'source', owner: 'swarm' },
  /** It holds the last version counter that this node signed for each URL. */
  counters: { prefix: ['xc'], kind: 'source', owner: 'swarm' },
  /** It holds the pages that the node brought into its swarm and has yet to publish. */
  pendingPages: { prefix: ['dm'], kind: 'source', owner: 'node' },
  /** It holds how far each interrupted import has come. Without it, an import starts at the beginning of its file. */
  importCheckpoints: { prefix: ['ic'], kind: 'derived', owner: 'swarm', unsaved: true },
  termPartitions: { prefix: ['t'], kind: 'derived', owner: 'swarm', madeBy: ['analyser', 'scoring', 'index'] },

  blocklist: { prefix: ['ch'], kind: 'source', owner: 'node' },
  /** These hold the pages of blocked hosts that no other node has, until the block ends. */
  sharedHidden: { prefix: ['chs'], kind: 'source', owner: 'node' },
  privateHidden: { prefix: ['cho'], kind: 'source', owner: 'node' },
  declinedPartitions: { prefix: ['cd'], kind: 'source', owner: 'swarm' },
  frontier: { prefix: ['c'], kind: 'source', owner: 'swarm' },
  signedJobs: { prefix: ['cj'], kind: 'source', owner: 'swarm' },
  ownJobs: { prefix: ['co'], kind: 'source', owner: 'node' },
  /** It counts the fetches that were made today for each other member. */
  crawlQuotas: { prefix: ['cq'], kind: 'source', owner: 'swarm' },
  /** These hold the spot checks of other members' pages: the finished ones, and those that await a second fetch. */
  spotChecks: { prefix: ['kf'], kind: 'source', owner: 'swarm' },
  openSpotChecks: { prefix: ['ko'], kind: 'source', owner: 'swarm' },
  linkAnalysis: { prefix: ['l'], kind: 'derived', owner: 'swarm', madeBy: ['index'] },
  /** It holds the digest of the link graph whose ranks the crawler was last given. */
  crawlerRanks: { prefix: ['lf'], kind: 'derived', owner: 'swarm' },

  /** It lists the folders that the node follows. */
  folders: { prefix: ['f'], kind: 'source', owner: 'node', mirrored: true },
  /** It records how each of their files was when it was read. The files of a missing folder could not give that again. */
  folderFiles: { prefix: ['ff'], kind: 'source', owner: 'node' },

  hostWeights: { prefix: ['w'], kind: 'source', owner: 'node', mirrored: true },
  synonyms: { prefix: ['y'], kind: 'source', owner: 'node' },
  /** It holds the other engines that a search can ask, with their passwords. */
  sources: { prefix: ['e'], kind: 'source', owner: 'node' },
  /** It holds the results that the operator chose, and whether the node learns from them. */
  clicks: { prefix: ['q'], kind: 'source', owner: 'node', unsaved: true },
  /** It stays empty. The verifier opens its one-page indexes on it and never flushes them. */
  verifierScratch: { prefix: ['v'], kind: 'derived', owner: 'node' },
  signIns: { prefix: ['sessions'], kind: 'source', owner: 'node' },
  pageCountHistory: { prefix: ['history'], kind: 'source', owner: 'node' },
  /** It holds a request from `doctor --rebuild`, a mark for each index being built again, and the last repair's report. */
  rebuild: { prefix: ['r'], kind: 'source', owner: 'node' },
  /** It records how far the store has been migrated, and the versions that made its derived data. */
  upgrade: { prefix: ['u'], kind: 'source', owner: 'node', mirrored: true },
} as const satisfies Record<string, Section>;

export type SectionName = keyof typeof TABLE;

/** This lists every part of the store. No code can open one that is not listed here. */
export const SECTIONS: Record<SectionName, Section> = TABLE;

export async function section(store: Store, name: SectionName): Promise<Store> {
  for (const step of SECTIONS[name].prefix) store = await subsection(store, step);
  return store;
}

/** Divides a section further. The parts share its row in the table. */
export async function subsection(store: Store, name: string): Promise<Store> {
  const part = store.sublevel<Buffer, Buffer>(name, { keyEncoding: 'buffer', valueEncoding: 'buffer' });
  await part.open();
  return part as unknown as Store;
}

/** Returns the bytes with which every key of a section starts in the whole store. */
export function prefixOf(name: SectionName): Buffer {
  return Buffer.from(SECTIONS[name].prefix.map((step) => `!${step}!`).join(''));
}

export function sectionsWhere(wanted: (row: Section) => boolean): SectionName[] {
  return (Object.keys(SECTIONS) as SectionName[]).filter((name) => wanted(SECTIONS[name]));
}

/** Rewrites the files that hold a section, which drops the bytes of its deleted rows. */
export async function compactSection(store: Store, name: SectionName): Promise<void> {
  const prefix = prefixOf(name);
  if (store instanceof GuardedStore) await store.compactRange(prefix, Buffer.concat([prefix, Buffer.of(0xff)]), {});
}

/** It is not atomic, so the caller must be able to run it again after a crash. */
export async function eraseSections(store: Store, names: SectionName[]): Promise<void> {
  for (const name of names) await (await section(store, name)).clear();
}
