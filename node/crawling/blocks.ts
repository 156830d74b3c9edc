import { hostOf } from '../../crawl/mod.js';
import type { PageId } from '../../index/mod.js';
import { isActive, RecordKind } from '../../protocol/mod.js';
import { type Blocklist, isAmong } from '../blocklist/blocklist.js';
import type { DeclinedPartitions } from '../blocklist/declined-partitions.js';
import type { Swarm } from '../membership/swarm.js';
import type { PageStore } from '../pages/page-store.js';
import type { Visibility } from '../pages/repository.js';
import type { Publisher } from '../replication/publisher.js';
import type { Removal } from './contract.js';
import type { Remover } from './removal.js';
import { badRequest, typedHost } from './request.js';
import { groupBy } from './routing.js';
import { pages } from './wording.js';

/** The pages and aliases of blocked hosts on one shelf. A group is of one host and one partition. */
interface BlockedPages {
  groups: [host: string, entries: { id: PageId }[]][];
  pages: number;
}

/** `block` and `unblock`. Pages that are this node's alone are deleted, and the swarm's are left to other members. */
export class Blocks {
  constructor(
    private readonly swarm: Swarm,
    private readonly stores: Record<Visibility, PageStore>,
    private readonly publisher: Pick<Publisher, 'sync'>,
    private readonly hidden: Blocklist,
    private readonly remover: Remover,
    private readonly declines: DeclinedPartitions,
  ) {}

  async add(typed: string[]): Promise<Removal> {
    if (typed.length === 0) throw badRequest('name at least one host to block');
    const hosts = [...new Set(typed.map(typedHost))];
    const { swarm, publisher } = this;
    const { shared, private: own } = this.stores;
    await this.hidden.setBlocked(hosts, true);
    // A member that was given up may return, and must not find its pages deleted.
    const alone = swarm.roster
      .all()
      .every((member) => member.id === swarm.self || !(isActive(member) || member.absence));
    const named = new Set(hosts);
    const [mine, swarms] = [await this.find(own, named), await this.find(shared, named)];
    const deleted = (await this.delete(own, mine)) + (alone ? await this.delete(shared, swarms) : 0);
    await publisher.sync();
    await this.declines.review();

    const hidden = Math.max(0, mine.pages + swarms.pages - deleted);
    const what = hosts.length === 1 ? hosts[0] : `these ${hosts.length} hosts`;
    const sentences = [`This node no longer shows or crawls ${what}${alone ? '' : '; other nodes still may'}.`];
    if (deleted > 0) sentences.push(`Deleted ${pages(deleted)} that no other node had.`);
    if (hidden > 0) sentences.push(this.fateOf(hidden));
    return { deleted, hidden, message: sentences.join(' ') };
  }

  async lift(typed: string[]): Promise<void> {
    await this.hidden.setBlocked(typed.map(typedHost), false);
    await this.declines.review();
  }

  private fateOf(hidden: number): string {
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

  private async delete(store: PageStore, { groups, pages: most }: BlockedPages): Promise<number> {
    let deleted = 0;
    for (const [host, entries] of groups) {
      const records = entries.flatMap(({ id }) => store.record(id) ?? []);
      deleted += await this.remover.deleteHost(host, records, store === this.stores.private);
    }
    // The first group of a host takes its other crawled pages along, which a later group may count again.
    return Math.min(deleted, most);
  }
}
