import { hostOf } from '../../crawl/mod.js';
import { type PageId, PARTITIONS } from '../../index/mod.js';
import {
  isAuthentic,
  JobState,
  type Manifest,
  Notary,
  openRecord,
  Part,
  type Signer,
  signRecord,
} from '../../protocol/mod.js';
import { Hidden } from '../crawling/hidden.js';
import { type OrderRecord, privateScope } from '../crawling/order-record.js';
import { rootsOf } from '../crawling/request.js';
import type { Sharing } from '../keeper.js';
import { checkRecord, recordEntry } from '../pages/entry.js';
import { Outbox } from '../pages/outbox.js';
import { PageStore } from '../pages/page-store.js';
import { pinSwarm } from '../swarm/join.js';
import { DURABLY, section, type Store } from '../world.js';
import { inBatches, type Item, Luggage, sharedItems } from './luggage.js';

/** The operator's sections: the daemon's memory, luggage, private pages, host weights, blocks, bans, jobs and sign-ins. */
const KEPT_SECTIONS = new Set(['d', 'dm', 'o', 'w', 'ch', 'b', 'co', 'sessions']);

/** A change of swarm. Once it is on disk it will be finished, by the next start if need be. */
export interface Move {
  manifest: Manifest;
  /** The swarm is new, and this node is all of it. */
  founding: boolean;
  sharing: Sharing;
  /** `pack` has ended, and `vacate` may have begun. */
  packed?: true;
}

/**
 * Copies what the node takes along, which is all but the shared pages of blocked hosts. It deletes no other page that
 * it has not copied, and can be run again at any point.
 */
export async function pack(store: Store, signer: Signer, { manifest, sharing }: Move): Promise<void> {
  const notary = new Notary(signer, manifest.id);
  const hosts = new Set(sharing === 'all' ? [] : sharing);
  const shares = (url: string): boolean => sharing === 'all' || hosts.has(hostOf(url));
  const hidden = new Hidden(await section(store, 'ch'));
  await hidden.load();
  const isBlocked = ({ header }: Item): boolean => hidden.isBlocked(hostOf(header.url));
  const [shared, own] = [await pagesIn(store, 's'), await pagesIn(store, 'o')];
  const luggage = await Luggage.open(store);
  const keepPrivate = (items: Item[]): Promise<void> =>
    own.write(
      items.map(({ id, header, body }) => {
        const counter = (own.version(id, Part.record)?.counter ?? 0) + 1;
        const bytes = signRecord(notary, { ...header, counter }, body);
        return recordEntry(openRecord(bytes), bytes);
      }),
    );
  const isFree = (id: PageId): boolean => own.version(id, Part.record)?.live !== true;

  for await (const items of inBatches(signedForOthers(own, notary))) await keepPrivate(items);
  for await (const items of inBatches(sharedItems(shared, await Outbox.open(await section(store, 'x')), luggage))) {
    const wanted = items.filter((item) => !isBlocked(item));
    const staying = wanted.filter(({ header }) => !shares(header.url));
    await keepPrivate(staying.filter(({ id }) => isFree(id)));
    await luggage.remove([...staying, ...items.filter(isBlocked)]);
    await luggage.add(wanted.filter(({ header }) => shares(header.url)));
  }
  await pauseOrders(await section(store, 'co'), shares);
}

/** A record that cannot be read would stop a move half way, and one that is altered must not be signed anew. */
export async function isFitToPack(pages: PageStore, notary: Notary): Promise<boolean> {
  for (let partition = 0; partition < PARTITIONS; partition++) {
    for (const { id, part } of await pages.versions(partition)) {
      const bytes = part === Part.record ? pages.bytes(id, part) : undefined;
      if (bytes !== undefined && checkRecord(notary, bytes) === undefined) return false;
    }
  }
  return true;
}

/** Deletes all that belongs to the old swarm, and makes the folder the new one's. It too can be run again. */
export async function vacate(store: Store, { manifest, founding }: Move): Promise<void> {
  // A section's keys start with its name between two '!', and '"' is the next character.
  for (let from = Buffer.from('!'); ;) {
    const [key] = await store.keys({ gte: from, lt: Buffer.from('"'), limit: 1 }).all();
    if (key === undefined) break;
    const name = key.toString('latin1', 1, key.indexOf('!', 1));
    from = Buffer.from(`!${name}"`);
    if (!KEPT_SECTIONS.has(name)) await store.clear({ gte: Buffer.from(`!${name}!`), lt: from });
  }
  await pinSwarm(await section(store, 'm'), manifest, founding);
}

async function pagesIn(store: Store, shelf: string): Promise<PageStore> {
  return PageStore.open(await section(await section(store, shelf), 'p'));
}

async function* signedForOthers(pages: PageStore, notary: Notary): AsyncGenerator<Item> {
  for (let partition = 0; partition < PARTITIONS; partition++) {
    for (const { id, part } of await pages.versions(partition)) {
      const record = part === Part.record ? pages.record(id) : undefined;
      if (record && !isAuthentic(notary, record)) yield { id, header: record.header, body: record };
    }
  }
}

/**
 * The frontier stays behind, so a job that is resumed starts a new round. One with a seed that is not shared becomes
 * private, since a shared job tells its scope to every member.
 */
async function pauseOrders(store: Store, shares: (url: string) => boolean): Promise<void> {
  for (const [key, bytes] of await store.iterator().all()) {
    const order = JSON.parse(bytes.toString()) as OrderRecord;
    if (order.state === JobState.cancelled) {
      await store.del(key, DURABLY);
      continue;
    }
    if (!order.shared.seeds.every(shares)) {
      const seeds = [...order.private.seeds, ...order.shared.seeds];
      const roots = rootsOf({ ...order.request, scope: privateScope(order.request) }, seeds);
      order.private = { ...order.private, seeds, roots };
      order.shared = { seeds: [], roots: [] };
    }
    const paused: OrderRecord = {
      ...order,
      state: JobState.paused,
      version: order.version + 1,
      round: order.round + 1,
      pass: order.pass + 1,
      leases: {},
      totals: {},
      unfetched: undefined,
      waiting: undefined,
      removed: undefined,
    };
    await store.put(key, Buffer.from(JSON.stringify(paused)), DURABLY);
  }
}
