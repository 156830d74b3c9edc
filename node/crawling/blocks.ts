import { hostOf } from '../../crawl/mod.js';
import type { PageId } from '../../index/mod.js';
import { isActive, RecordKind } from '../../protocol/mod.js';
import { type Blocklist, isAmong } from '../blocklist/blocklist.js';
import type { DeclinedPartitions } from '../blocklist/declined-partitions.js';
import type { Swarm } from '../membership/swarm.js';
import type { PageStore } from '../pages/page-store.js';
import type { Visibility } from '../pages/repository.js';
import type { Publisher } from '../replication/publisher.js';
import { groupBy } from '../runtime/grouping.js';
import type { Removal } from './contract.js';
import { pages } from './descriptions.js';
import type { Remover } from './removal.js';
import { badRequest, parseHost } from './request.js';

/** The records of blocked hosts in one store. Each group holds those of one host in one partition. */
interface BlockedPages {
  groups: [host: string, entries: { id: PageId }[]][];
  pages: number;
}

/** Blocks and unblocks hosts. It deletes the pages that only this node has, and leaves the rest to other members. */
export class Blocks {
  constructor(
    private readonly swarm: Pick<Swarm, 'roster' | 'self' | 'manifest'>,
    private readonly stores: Record<Visibility, PageStore>,
    private readonly publisher: Pick<Publisher, 'sync'>,
    private readonly blocklist: Blocklist,
    private readonly remover: Remover,
    private readonly declined: DeclinedPartitions,
  ) {}

  async add(typed: string[]): Promise<Removal> {
    if (typed.length === 0) throw badRequest('name at least one host to block');
    const hosts = [...new Set(typed.map(parseHost))];
    const { swarm, publisher } = this;
    const { shared, private: own } = this.stores;
    await this.blocklist.setBlocked(hosts, true);
    // A member that was reported absent may return, and must not find its pages deleted.
    const alone = swarm.roster
      .all()
      .every((member) => member.id === swarm.self || !(isActive(member) || member.absence));
    const named = new Set(hosts);
    const [ownPages, sharedPages] = [await this.find(own, named), await this.find(shared, named)];
    const deleted = (await this.delete(own, ownPages)) + (alone ? await this.delete(shared, sharedPages) : 0);
    await publisher.sync();
    await this.declined.rescan();

    const hidden = Math.max(0, ownPages.pages + sharedPages.pages - deleted);
    const what = hosts.length === 1 ? hosts[0] : `these ${hosts.length} hosts`;
    const sentences = [`This node no longer shows or crawls ${what}${alone ? '' : '; other nodes still may'}.`];
    if (deleted > 0) sentences.push(`Deleted ${pages(deleted)} that no other node had.`);
    if (hidden > 0) sentences.push(this.describeHidden(hidden));
    return { deleted, hidden, message: sentences.join(' ') };
  }

  async remove(typed: string[]): Promise<void> {
    await this.blocklist.setBlocked(typed.map(parseHost), false);
    await this.declined.rescan();
  }

  private describeHidden(hidden: number): string {
    const { roster, manifest } = this.swarm;
    return roster.placement.members.length > manifest.replicas
      ? `It hands the ${pages(hidden)} that it holds for the swarm to members that do not block them, if there are enough.`
      : `It goes on storing ${pages(hidden)} for the swarm until that has more members than replicas. ` +
          '"rookery remove --site" deletes those that only this node brought.';
  }

  private async find(store: PageStore, hosts: ReadonlySet<string>): Promise<BlockedPages> {
    const found: BlockedPages = { groups: [], pages: 0 };
    for (const partition of store.occupied) {
      const entries: { host: string; id: PageId }[] = [];
      for await (const { id, header } of store.records([partition])) {
        const host = hostOf(header.url);
        if (header.kind === RecordKind.removed || !isAmong(hosts, host)) continue;
        entries.push({ host, id });
        found.pages += Number(header.kind === RecordKind.page);
      }
      found.groups.push(...groupBy(entries, ({ host }) => host));
    }
    return found;
  }

  private async delete(store: PageStore, { groups, pages: count }: BlockedPages): Promise<number> {
    let deleted = 0;
    for (const [host, entries] of groups) {
      const records = entries.flatMap(({ id }) => store.record(id) ?? []);
      deleted += await this.remover.deleteHost(host, records, store === this.stores.private);
    }
    // Deleting a host's first group also deletes its other crawled pages, which a later group may count again.
    return Math.min(deleted, count);
  }
}
