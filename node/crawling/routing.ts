import {
  type Crawler,
  type FrontierEntry,
  hasCredentials,
  hostOf,
  type Job,
  linkCueSchema,
  MAX_FORM_LENGTH,
  MAX_JAR_LENGTH,
  normaliseUrl,
  type RobotsAnswer,
} from '../../crawl/mod.js';
import { FETCH_ROBOTS, FORWARD_URLS, type PeerId, Refusal, unanswered } from '../../protocol/mod.js';
import type { Swarm } from '../membership/swarm.js';
import { groupBy } from '../runtime/grouping.js';
import type { JobRegistry } from './job-registry.js';
import { removedBy } from './removed-urls.js';

/** A host is offered to at most this many members. If all decline, the job's owner crawls it. */
const MAX_OFFERS = 8;
/** The timeout is long because the fetch must wait out the other host's crawl delay. */
const ROBOTS_TIMEOUT_MS = 60_000;

/** The members that may crawl a host, in the order in which it is offered to them. */
export function candidatesFor({ roster }: Pick<Swarm, 'roster'>, host: string): PeerId[] {
  return roster.placement.crawlersOf(host, MAX_OFFERS);
}

export function isShareable(url: string): boolean {
  return normaliseUrl(url) === url && !hasCredentials(url);
}

function isWellFormed({ url, cookies = '', form = '', cue }: FrontierEntry): boolean {
  const fits = cookies.length <= MAX_JAR_LENGTH && form.length <= MAX_FORM_LENGTH;
  return fits && isShareable(url) && (cue === undefined || linkCueSchema.safeParse(cue).success);
}

/**
 * Forwards each frontier entry to the one member that crawls its host. An entry is not signed, so a member can add URLs
 * to another's job, within the address guard.
 */
export class FrontierRouter {
  constructor(
    private readonly swarm: Swarm,
    private readonly registry: JobRegistry,
  ) {}

  serve(crawler: Crawler): void {
    const { rpc, self } = this.swarm;
    rpc.handle(FORWARD_URLS, async ({ job, entries }) => {
      const { id, record } = this.registry.learn(job);
      const isRemoved = removedBy(record.removed);
      const valid = entries.filter((entry) => isWellFormed(entry) && !isRemoved(entry.url));
      const mine = groupBy(valid, ({ url, passed }) => this.crawlerOf(id, hostOf(url), passed) === self);
      await crawler.accept(id, mine.get(true) ?? []);
      await this.registry.written();
      return { misrouted: [...new Set(mine.get(false)?.map(({ url }) => hostOf(url)))] };
    });
    rpc.handle(FETCH_ROBOTS, async ({ job, url }) => {
      const { id } = this.registry.learn(job);
      const asked = isShareable(url) && [...candidatesFor(this.swarm, hostOf(url)), this.registry.get(id)?.owner];
      if (!asked || !asked.includes(self)) throw new Refusal('forbidden', 'this node does not crawl that host');
      const answer = await crawler.fetchRobots(id, url);
      if (answer.kind === 'refused') throw new Refusal('forbidden', answer.reason);
      if (answer.kind === 'body') return { body: Uint8Array.from(answer.body) };
      const body = new Uint8Array();
      return answer.kind === 'redirect' ? { body, redirect: answer.to } : { body, failure: answer.reason };
    });
  }

  owns(job: Job, host: string, passed: number): boolean {
    return this.crawlerOf(job.id, host, passed) === this.swarm.self;
  }

  canPass(host: string, passed: number): boolean {
    return passed < candidatesFor(this.swarm, host).length;
  }

  async forward({ id }: Job, entries: FrontierEntry[]): Promise<FrontierEntry[]> {
    const shares = groupBy(entries, ({ url, passed }) => this.crawlerOf(id, hostOf(url), passed));
    return (await Promise.all([...shares].map(([peer, share]) => this.send(id, peer, share)))).flat();
  }

  async fetchRobots({ id }: Job, url: string): Promise<RobotsAnswer> {
    const entry = this.registry.get(id);
    let reason = 'no member would fetch it';
    for (const peer of entry && isShareable(url) ? [...candidatesFor(this.swarm, hostOf(url)), entry.owner] : []) {
      try {
        const request = { job: entry?.bytes ?? new Uint8Array(), url };
        const hop = await this.swarm.rpc.call(peer, FETCH_ROBOTS, request, { timeoutMs: ROBOTS_TIMEOUT_MS });
        if (hop.failure !== undefined) return { kind: 'failed', reason: hop.failure.slice(0, 200) };
        const to = hop.redirect === undefined ? undefined : normaliseUrl(hop.redirect);
        return to === undefined ? { kind: 'body', body: hop.body } : { kind: 'redirect', to };
      } catch (error) {
        reason = (error as Error).message;
        // A member that did not answer may still be fetching the file, so no other is asked.
        if (!(error instanceof Refusal)) break;
      }
    }
    return { kind: 'failed', reason: `it redirects to ${hostOf(url)}: ${reason}` };
  }

  private crawlerOf(id: string, host: string, passed: number): PeerId | undefined {
    const member =
      passed === 0 ? this.swarm.roster.placement.crawlerOf(host) : candidatesFor(this.swarm, host).at(passed);
    return member ?? this.registry.get(id)?.owner;
  }

  /** Resolves with the entries that are still to be delivered. */
  private async send(id: string, peer: PeerId | undefined, entries: FrontierEntry[]): Promise<FrontierEntry[]> {
    const { rpc, membership } = this.swarm;
    const job = this.registry.get(id)?.bytes;
    // Membership goes on probing a failing peer. Waiting for it here would hold up the entries for other peers.
    if (peer === undefined || job === undefined || rpc.health.isFailing(peer)) return entries;
    try {
      const misrouted = new Set((await rpc.call(peer, FORWARD_URLS, { job, entries })).misrouted);
      if (misrouted.size > 0) await membership.syncWith(peer);
      return entries.filter(({ url }) => misrouted.has(hostOf(url)));
    } catch (error) {
      unanswered(error);
      const declined = error instanceof Refusal && (error.code === 'over-limit' || error.code === 'forbidden');
      return declined ? entries.map((entry) => ({ ...entry, passed: entry.passed + 1 })) : entries;
    }
  }
}
