import type { FetchOutcome, FetchRequest } from '../fetch/fetcher.js';
import { hostOf } from '../url.js';
import type { Job } from './job.js';
import { afterRequest, holdOff, obeyCrawlDelay } from './politeness.js';
import { type CrawlerWorld, type CrawlSettings, pause } from './ports.js';
import type { Records } from './records.js';
import { originOf } from './url-parts.js';
import { Slots } from './slots.js';

const MAX_REQUESTS = 64;
const MAX_REQUESTS_PER_ADDRESS = 4;

/** `interrupted` means that the crawler is stopping, and nothing was learnt. */
export type Answer = FetchOutcome | { kind: 'interrupted' };

const NOT_SHAREABLE = 'its address is not public, or it needs credentials: name it as a seed, or use --allow-net';

/** The one way to the network: a request at a time for each host, with the pauses and caps that politeness asks. */
export class Requests {
  private readonly hosts = new Slots(1);
  private readonly addresses = new Slots(MAX_REQUESTS_PER_ADDRESS);
  private readonly all = new Slots(MAX_REQUESTS);
  private readonly openedAt: number;
  /** When the bytes fetched so far are paid for, at the bandwidth limit. */
  private paidAt = 0;

  constructor(
    private readonly records: Records,
    private readonly world: CrawlerWorld,
    private readonly settings: CrawlSettings,
    private readonly signal: AbortSignal,
  ) {
    this.openedAt = world.clock.now();
  }

  /** Milliseconds until the host may be asked. */
  waitFor(host: string): number {
    const record = this.records.host(host);
    if (record.readyAt > 0 && record.readyAt < this.openedAt) {
      // The last requests before a crash may not be on record.
      holdOff(record, this.openedAt, this.settings.delayMs, 'the delay between requests');
      obeyCrawlDelay(record, this.openedAt);
    }
    return record.readyAt - this.world.clock.now();
  }

  /** Resolves once no request to the host is under way. */
  quiet(host: string): Promise<void> {
    return this.hosts.run(host, () => Promise.resolve());
  }

  send(job: Job, request: Omit<FetchRequest, 'trust' | 'signal'>): Promise<Answer> {
    const host = hostOf(request.url);
    const { clock, fetcher } = this.world;
    return this.hosts.run(host, async () => {
      for (let wait; (wait = Math.max(this.waitFor(host), this.paidAt - clock.now())) > 0 && !this.signal.aborted;) {
        await pause(clock, Math.ceil(wait), this.signal);
      }
      const place = await fetcher.resolve(request.url);
      if (place.kind === 'failed') return this.record(job, host, place, clock.now());
      if (!place.shareable && !job.private) return { kind: 'refused', reason: NOT_SHAREABLE };
      const trust = job.typed.includes(originOf(request.url)) ? 'typed' : job.own ? 'own' : 'peer';
      return this.addresses.run(place.address, () =>
        this.all.run('', async () => {
          if (this.signal.aborted) return { kind: 'interrupted' };
          const start = clock.now();
          return this.record(job, host, await fetcher.fetch({ ...request, trust, signal: this.signal }), start);
        }),
      );
    });
  }

  private record(job: Job, host: string, outcome: FetchOutcome, start: number): Answer {
    if (outcome.kind === 'refused') return outcome;
    if (outcome.kind === 'failed' && this.signal.aborted) return { kind: 'interrupted' };
    const { records, settings } = this;
    const end = this.world.clock.now();
    const record = records.host(host);
    afterRequest(record, outcome, { start, end }, settings.delayMs);
    if (!job.private) records.countRequest(host, record);
    records.saveHost(host, record);
    const bytes = outcome.kind === 'response' ? outcome.body.length : 0;
    this.paidAt = Math.max(this.paidAt, start) + (1000 * bytes) / settings.bytesPerSecond;
    records.count(job, host, 'fetched');
    records.count(job, host, 'bytes', bytes);
    this.world.policy.spent(job);
    const leaked = outcome.kind === 'response' && outcome.private && !job.private;
    return leaked ? { kind: 'refused', reason: NOT_SHAREABLE } : outcome;
  }
}
