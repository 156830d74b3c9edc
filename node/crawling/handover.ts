import { LRUCache } from 'lru-cache';
import { type Crawler, hostOf } from '../../crawl/mod.js';
import { OFFER_HOSTS, type PeerId, Refusal, sleep, TAKE_HOST, unanswered } from '../../protocol/mod.js';
import type { Departure } from '../membership/departure.js';
import type { Swarm } from '../membership/swarm.js';
import type { Publisher } from '../replication/publisher.js';
import { BackgroundTask, Backoff } from '../runtime/background-task.js';
import { groupBy } from '../runtime/grouping.js';
import type { World } from '../runtime/world.js';
import type { JobRegistry } from './job-registry.js';
import { candidatesFor } from './routing.js';

const HOSTS_AT_ONCE = 256;
const MAX_JOBS_IN_BATCH = 256;
/** For this long after the membership changes, another member may hold state for a host that it has not offered yet. */
const TRANSITION_MS = 10 * 60_000;
/** The timeout is long because the former crawler waits for its running fetch before it answers. */
const TAKE_TIMEOUT_MS = 60_000;
/** A handover waits this long for the host's last pages to reach their replicas. */
const UNSENT_WAIT_MS = 5000;
const UNSENT_POLL_MS = 50;

/**
 * Moves a host's frontier, history and politeness state to its new crawler when the membership changes. The former
 * crawler stops and offers the host. The new one pulls the state in batches before its first fetch, so the two never
 * overlap.
 */
export class Handover {
  private readonly offers = new LRUCache<string, PeerId>({ max: 16 * HOSTS_AT_ONCE });
  /** The URLs in the last batch that was sent for each host. */
  private readonly sent = new LRUCache<string, string[]>({ max: HOSTS_AT_ONCE });
  private readonly backoff = new Backoff();
  private offering?: BackgroundTask;
  private placementDigest = 0;
  private changedAt = 0;
  private handingOver = false;

  constructor(
    private readonly world: Pick<World, 'clock' | 'log'>,
    private readonly swarm: Swarm,
    private readonly publisher: Pick<Publisher, 'onRefusal' | 'unsent'>,
    private readonly registry: JobRegistry,
  ) {}

  /** It is true while this node still has hosts to hand to a reachable member. */
  get busy(): boolean {
    return this.handingOver;
  }

  serve(crawler: Crawler, departure: Departure): void {
    const { rpc, roster, membership, self } = this.swarm;
    this.offering = new BackgroundTask(this.world, 'handing hosts over', () => this.offer(crawler));
    departure.track('hosts', async () => (await this.reassigned(crawler)).length);
    departure.track('leads', async () => {
      const jobs = await Promise.all(this.registry.all().map(({ id }) => crawler.progress(id)));
      return jobs.reduce((sum, { busy }) => sum + busy, 0);
    });
    // The replicas refuse an update from a crawler whose host has moved on, so its successor must fetch the page again.
    this.publisher.onRefusal((url) => {
      const host = hostOf(url);
      if (roster.placement.crawlerOf(host) === self) return;
      this.handingOver = true;
      void crawler
        .requeue(host, async () => [url])
        .catch((err: unknown) => this.world.log.warn({ err }, 'a refused page could not be queued again'))
        .then(() => this.offering?.wake());
    });
    rpc.handle(OFFER_HOSTS, async ({ hosts }, from) => {
      if (!roster.get(from) || hosts.some((host) => roster.placement.crawlerOf(host) !== self)) {
        await membership.syncWith(from);
      }
      for (const host of hosts.filter((each) => /^[^\s/]{1,300}$/.test(each))) {
        if (!roster.get(from) || roster.placement.crawlerOf(host) !== self) continue;
        this.offers.set(host, from);
        crawler.expectHandover(host);
      }
      return {};
    });
    rpc.handle(TAKE_HOST, async ({ host, acknowledged }, from) => {
      if (roster.placement.crawlerOf(host) !== from) await membership.syncWith(from);
      if (roster.placement.crawlerOf(host) !== from) throw new Refusal('forbidden', 'that host is not yours');
      if (!acknowledged) await crawler.requeue(host, () => this.unsent(host));
      const batch = await crawler.handOver(host, (acknowledged && this.sent.get(host)) || []);
      this.sent.set(host, batch?.urls);
      const jobs = batch?.jobs.flatMap((id) => this.registry.get(id)?.bytes ?? []).slice(0, MAX_JOBS_IN_BATCH) ?? [];
      return { contents: Uint8Array.from(batch?.contents ?? []), jobs };
    });
  }

  start(): void {
    const { membership, roster } = this.swarm;
    const check = (): void => {
      if (roster.placement.digest === this.placementDigest) return;
      this.placementDigest = roster.placement.digest;
      this.changedAt = this.world.clock.now();
      this.handingOver = true;
      this.backoff.reset();
      this.offering?.wake();
    };
    membership.onChange(check);
    check();
  }

  async stop(): Promise<void> {
    await this.offering?.stop();
  }

  async *takeOver(host: string): AsyncGenerator<Uint8Array> {
    try {
      yield* this.pull(host);
    } finally {
      // The host may have been reassigned during the pull, after `offer` last looked for such hosts.
      if (this.swarm.roster.placement.crawlerOf(host) !== this.swarm.self) {
        this.handingOver = true;
        this.offering?.wake();
      }
    }
  }

  private async *pull(host: string): AsyncGenerator<Uint8Array> {
    const { swarm, world } = this;
    const { rpc, roster, self } = swarm;
    if (roster.placement.crawlerOf(host) !== self) return;
    const leavers = roster.active().flatMap(({ id, serves }) => (serves ? [] : id));
    const formerCrawlers =
      world.clock.now() - this.changedAt < TRANSITION_MS ? [...candidatesFor(swarm, host), ...leavers] : [];
    const peers = new Set([
      this.offers.get(host) ?? self,
      ...formerCrawlers.filter((peer) => !rpc.health.isFailing(peer)),
    ]);
    this.offers.delete(host);
    peers.delete(self);
    const take = async (peer: PeerId, acknowledged: boolean): Promise<Uint8Array | undefined> => {
      const options = { timeoutMs: TAKE_TIMEOUT_MS };
      const batch = await rpc.call(peer, TAKE_HOST, { host, acknowledged }, options).catch(unanswered);
      for (const job of batch?.jobs ?? []) this.registry.tryToLearn(job);
      return batch?.contents.length ? batch.contents : undefined;
    };
    const firsts = await Promise.all([...peers].map(async (peer) => ({ peer, first: await take(peer, false) })));
    for (const { peer, first } of firsts) {
      for (let batch = first; batch; batch = await take(peer, true)) yield batch;
    }
  }

  private async unsent(host: string): Promise<string[]> {
    const { publisher, world } = this;
    for (let waited = 0; ; waited += UNSENT_POLL_MS) {
      const urls = publisher.unsent(host);
      if (urls.length === 0 || waited >= UNSENT_WAIT_MS || this.offering?.stopped) return urls;
      await sleep(world.clock, UNSENT_POLL_MS);
    }
  }

  /** Lists some of the hosts whose state is stored here although another member is their crawler. */
  private async reassigned(crawler: Crawler): Promise<string[]> {
    const { roster, self } = this.swarm;
    const reassigned: string[] = [];
    for await (const host of crawler.ownedHosts()) {
      if (this.offering?.stopped) return [];
      const owner = roster.placement.crawlerOf(host) ?? self;
      if (owner !== self && reassigned.length < HOSTS_AT_ONCE) reassigned.push(host);
    }
    return reassigned;
  }

  private async offer(crawler: Crawler): Promise<number | undefined> {
    const { rpc, roster, self } = this.swarm;
    const placement = this.placementDigest;
    const reassigned = await this.reassigned(crawler);
    const answers = await Promise.all(
      [...groupBy(reassigned, (host) => roster.placement.crawlerOf(host) ?? self)].map(async ([peer, hosts]) => {
        return peer === self ? undefined : rpc.call(peer, OFFER_HOSTS, { hosts }).catch(unanswered);
      }),
    );
    this.handingOver = answers.some(Boolean) || placement !== this.placementDigest;
    if (reassigned.length === HOSTS_AT_ONCE && this.handingOver) this.backoff.reset();
    return reassigned.length > 0 ? this.backoff.next() : undefined;
  }
}
