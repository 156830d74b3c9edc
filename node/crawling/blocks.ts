import { Mutex } from 'async-mutex';
import { type Crawler, hostOf } from '../../crawl/mod.js';
import type { PageId } from '../../index/mod.js';
import { isActive, type OpenRecord, RecordKind } from '../../protocol/mod.js';
import { type Blocklist, isAmong } from '../blocklist/blocklist.js';
import type { DeclinedPartitions } from '../blocklist/declined-partitions.js';
import { type HiddenPages, inPageBatches } from '../blocklist/hidden-pages.js';
import type { Swarm } from '../membership/swarm.js';
import type { UnsignedRecord } from '../pages/outbox.js';
import type { PageStore } from '../pages/page-store.js';
import { VISIBILITIES, type Visibility } from '../pages/repository.js';
import { type Publisher, type Write, writeOf } from '../replication/publisher.js';
import { groupBy } from '../runtime/grouping.js';
import type { BlockOptions, Removal } from './contract.js';
import { pages } from './descriptions.js';
import type { JobRegistry } from './job-registry.js';
import type { Jobs } from './jobs.js';
import { parseHost, parseWholeHost } from './address.js';
import { badRequest } from './request.js';

interface BlockDependencies {
  swarm: Pick<Swarm, 'roster' | 'self' | 'manifest'>;
  stores: Record<Visibility, PageStore>;
  hidden: Record<Visibility, HiddenPages>;
  publisher: Pick<Publisher, 'publish' | 'sync' | 'unsent' | 'unshared' | 'screenWith' | 'screenOutbox'>;
  blocklist: Blocklist;
  declined: Pick<DeclinedPartitions, 'rescan'>;
  crawler: Pick<Crawler, 'forget' | 'requeue' | 'resumeRefresh'>;
  registry: Pick<JobRegistry, 'all'>;
  jobs: Pick<Jobs, 'privateIds' | 'revisit' | 'noteRemoved'>;
}

type UrlTest = (url: string) => boolean;

/**
 * Blocks and unblocks hosts. The pages that only this node has are moved out of its indexes and its outbox into the
 * hidden pages, and are published again when the block ends. The rest are left to other members.
 *
 * Those that only this node has are the host's private pages, those still in the outbox, those that it added while the
 * other members were away, and on a lone node its shared ones. For a page that the others may hold already, they get
 * the version that this node's replica stored before the block. Hidden pages go along in a `join` or `leave`, and are
 * then private. The last member of a swarm moves only the pages that it signed.
 */
export class Blocks {
  private readonly mutex = new Mutex();

  constructor(private readonly parts: BlockDependencies) {
    parts.publisher.screenWith((records) => this.withhold(records));
  }

  async add(typed: string[], options: BlockOptions = {}): Promise<Removal> {
    if (typed.length === 0) throw badRequest('name at least one host to block');
    const hosts = [...new Set(typed.map(parseWholeHost))];
    return this.mutex.runExclusive(() => this.block(hosts, options));
  }

  async remove(typed: string[]): Promise<void> {
    const { blocklist, publisher, declined, jobs, crawler } = this.parts;
    const hosts = typed.map(parseHost);
    await this.mutex.runExclusive(async () => {
      await blocklist.setBlocked(hosts, false);
      // A write that is being withheld at this moment must be among the hidden pages before they are read.
      await publisher.screenOutbox();
      await declined.rescan();
      await jobs.revisit(hosts);
      const named = new Set(hosts);
      await crawler.resumeRefresh((host) => isAmong(named, host));
    });
    await this.restore();
  }

  /** Publishes the hidden pages whose hosts are not blocked. A crash may have left some, so every start calls it. */
  restore(): Promise<void> {
    const { hidden, blocklist, publisher } = this.parts;
    return this.mutex.runExclusive(async () => {
      for (const visibility of VISIBILITIES) {
        for await (const batch of hidden[visibility].where((url) => !blocklist.isBlocked(hostOf(url)))) {
          const writes = batch
            .filter(({ header }) => !blocklist.isRemoved(header.url))
            .flatMap(({ header: { imported, time }, body }) =>
              writeOf(body).map((write) => ({ ...write, imported, time })),
            );
          const _outcomes = await publisher.publish(writes, visibility);
          await publisher.sync();
          await hidden[visibility].remove(batch);
        }
      }
    });
  }

  private async block(hosts: string[], options: BlockOptions): Promise<Removal> {
    const { swarm, publisher, blocklist, declined, hidden } = this.parts;
    const named = new Set(hosts);
    const isNamed: UrlTest = (url) => isAmong(named, hostOf(url));
    // Withholding a later version makes the outbox forget that the stored one is unshared.
    const unshared = new Set(publisher.unshared);
    await blocklist.setBlocked(hosts, true);
    await publisher.screenOutbox();
    // A member that was reported absent may return, and must not find its pages deleted.
    const members = swarm.roster.all();
    const alone = members.every((member) => member.id === swarm.self || !(isActive(member) || member.absence));
    await this.hide('private', isNamed, () => true);
    const held = await this.hide('shared', isNamed, ({ id, signer }) => {
      if (signer !== swarm.self) return alone && members.length === 1;
      return alone || unshared.has(id) || publisher.unshared.has(id);
    });
    let own = 0;
    for (const visibility of VISIBILITIES) {
      for await (const batch of hidden[visibility].where(isNamed)) {
        own += batch.filter(({ header }) => header.kind === RecordKind.page).length;
        for (const { id } of visibility === 'shared' ? batch : []) held.delete(id);
      }
      if (options.delete) await this.erase(visibility, isNamed, alone);
    }
    await publisher.sync();
    await declined.rescan();

    const what = hosts.length === 1 ? hosts[0] : `these ${hosts.length} hosts`;
    const sentences = [`This node no longer shows or crawls ${what}${alone ? '' : '; other nodes still may'}.`];
    if (own > 0 && options.delete) sentences.push(`Deleted ${pages(own)} that no other node had.`);
    else if (own > 0) {
      sentences.push(
        `Hid ${pages(own)} that no other node has. Unblock to undo that, or block with --delete to erase.`,
      );
    }
    if (held.size > 0) sentences.push(this.describeHeld(held.size));
    const deleted = options.delete ? own : 0;
    return { deleted, hidden: own - deleted + held.size, message: sentences.join(' ') };
  }

  /** Keeps the outbox's pages and aliases of blocked hosts, and returns them. Deletions still go out. */
  private async withhold(records: UnsignedRecord[]): Promise<UnsignedRecord[]> {
    const { blocklist, hidden } = this.parts;
    if (!blocklist.hasBlocks) return [];
    const blocked = records.filter(
      ({ header }) => header.kind !== RecordKind.removed && blocklist.isBlocked(hostOf(header.url)),
    );
    await hidden.shared.add(blocked);
    return blocked;
  }

  /** Moves the named records that `isOwn` accepts to the hidden pages, and returns the ids of the named pages that stay. */
  private async hide(
    visibility: Visibility,
    isNamed: UrlTest,
    isOwn: (record: OpenRecord) => boolean,
  ): Promise<Set<PageId>> {
    const { stores, hidden, publisher } = this.parts;
    const staying = new Set<PageId>();
    const isMoved = (url: string, record: OpenRecord): boolean => {
      if (record.header.kind === RecordKind.removed || !isNamed(url)) return false;
      if (!isOwn(record) && record.header.kind === RecordKind.page) staying.add(record.id);
      return isOwn(record);
    };
    for await (const batch of inPageBatches(stores[visibility].records(), isMoved)) {
      const hosts = visibility === 'shared' ? new Set(batch.map(({ header }) => hostOf(header.url))) : [];
      // The outbox has later news of a page than the store: a version that was withheld, or a deletion that is still there.
      const gone = new Set([...hosts].flatMap((host) => publisher.unsent(host)));
      await hidden[visibility].add(batch.filter((page) => !gone.has(page.header.url) && !hidden[visibility].has(page)));
      const writes = batch.map(({ header }): Write => ({ kind: 'removed', url: header.url }));
      const _outcomes = await publisher.publish(writes, visibility);
    }
    return staying;
  }

  /** The crawler is told first, since it would not publish a page again that it takes to be stored. */
  private async erase(visibility: Visibility, isNamed: UrlTest, alone: boolean): Promise<void> {
    const { hidden, crawler, jobs, registry } = this.parts;
    const ids = new Set(visibility === 'private' ? jobs.privateIds() : registry.all().map(({ id }) => id));
    const forgotten = new Set<string>();
    for await (const batch of hidden[visibility].where(isNamed)) {
      const all = batch.map(({ header }) => header.url);
      for (const [host, urls] of groupBy(all, hostOf)) {
        if (visibility === 'shared' && !alone) await crawler.requeue(host, async () => urls);
        else if (!forgotten.has(host)) await crawler.forget(host, ids);
        forgotten.add(host);
      }
      const erased = batch.flatMap(({ header }) => (header.kind === RecordKind.page ? header.url : []));
      await jobs.noteRemoved(erased, visibility);
      await hidden[visibility].remove(batch);
    }
  }

  private describeHeld(held: number): string {
    const { roster, manifest } = this.parts.swarm;
    return roster.placement.members.length > manifest.replicas
      ? `It hands the ${pages(held)} that it holds for the swarm to members that do not block them, if there are enough.`
      : `It goes on storing ${pages(held)} for the swarm until that has more members than replicas. ` +
          '"rookery remove --site" deletes those that only this node brought.';
  }
}
