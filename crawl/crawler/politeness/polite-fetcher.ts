import { Semaphore } from 'async-mutex';
import type { FetchOutcome, FetchRequest } from '../../fetch/fetcher.js';
import { hostOf, originOf } from '../../url/url.js';
import type { Job } from '../model/job.js';
import { type CrawlerWorld, type CrawlSettings, pause } from '../model/ports.js';
import type { CrawlRecords } from '../state/records.js';
import { delayNext, obeyCrawlDelay, postpone } from './delays.js';
import { KeyedSemaphore } from './keyed-semaphore.js';

const MAX_REQUESTS = 64;
const MAX_REQUESTS_PER_ADDRESS = 4;

/** `interrupted` means that the crawler is stopping, and nothing was learnt. */
export type RequestOutcome = FetchOutcome | { kind: 'interrupted' };

type PoliteRequest = Omit<FetchRequest, 'trust' | 'authorization' | 'signal'>;

const NOT_SHAREABLE = 'its address is not public, or it needs credentials: name it as a seed, or use --allow-net';

/** Sends all the crawler's requests, one at a time for each host, with the delays and limits of politeness. */
export class PoliteFetcher {
  private readonly hosts = new KeyedSemaphore(1);
  private readonly addresses = new KeyedSemaphore(MAX_REQUESTS_PER_ADDRESS);
  private readonly all = new Semaphore(MAX_REQUESTS);
  private readonly openedAt: number;
  /** The time at which the bytes fetched so far would have arrived at the bandwidth limit. */
  private bandwidthFreeAt = 0;

  constructor(
    private readonly records: CrawlRecords,
    private readonly world: Pick<CrawlerWorld, 'clock' | 'fetcher' | 'policy'>,
    private readonly settings: Pick<CrawlSettings, 'delayMs' | 'bytesPerSecond'>,
    private readonly signal: AbortSignal,
  ) {
    this.openedAt = world.clock.now();
  }

  /** Returns the milliseconds until the next request to the host may start. */
  delayFor(host: string): number {
    const record = this.records.host(host);
    if (record.readyAt > 0 && record.readyAt < this.openedAt) {
      // The last requests before a crash may not be on record.
      postpone(record, this.openedAt, this.settings.delayMs, 'the delay between requests');
      obeyCrawlDelay(record, this.openedAt);
    }
    return record.readyAt - this.world.clock.now();
  }

  /** Resolves once no request to the host is under way. */
  whenIdle(host: string): Promise<void> {
    return this.hosts.run(host, () => Promise.resolve());
  }

  send(job: Job, request: PoliteRequest): Promise<RequestOutcome> {
    return this.request(job, request, true);
  }

  /** Sends a request that is no part of a crawl. It obeys the same limits, and appears in no count. */
  sendUncounted(job: Job, request: PoliteRequest): Promise<RequestOutcome> {
    return this.request(job, request, false);
  }

  private request(job: Job, request: PoliteRequest, counted: boolean): Promise<RequestOutcome> {
    const host = hostOf(request.url);
    const { clock, fetcher } = this.world;
    return this.hosts.run(host, async () => {
      const waitMs = (): number => Math.max(this.delayFor(host), this.bandwidthFreeAt - clock.now());
      while (waitMs() > 0 && !this.signal.aborted) await pause(clock, Math.ceil(Math.max(1, waitMs())), this.signal);
      const place = await fetcher.resolve(request.url);
      if (place.kind === 'failed') return this.record(job, host, place, clock.now(), counted);
      if (!place.shareable && !job.private) return { kind: 'refused', reason: NOT_SHAREABLE };
      const trust = job.typed.includes(originOf(request.url)) ? 'typed' : job.own ? 'own' : 'peer';
      const authorization = job.credentials?.[originOf(request.url)];
      return this.addresses.run(place.address, () =>
        this.all.runExclusive(async (): Promise<RequestOutcome> => {
          if (this.signal.aborted) return { kind: 'interrupted' };
          const start = clock.now();
          return this.record(
            job,
            host,
            await fetcher.fetch({ ...request, trust, authorization, signal: this.signal }),
            start,
            counted,
          );
        }),
      );
    });
  }

  private record(job: Job, host: string, outcome: FetchOutcome, start: number, counted: boolean): RequestOutcome {
    if (outcome.kind === 'refused') return outcome;
    if (outcome.kind === 'failed' && this.signal.aborted) return { kind: 'interrupted' };
    const { records, settings } = this;
    const end = this.world.clock.now();
    const record = records.updateHost(host);
    delayNext(record, outcome, start, end, settings.delayMs);
    const bytes = outcome.kind === 'response' ? outcome.body.length : 0;
    this.bandwidthFreeAt = Math.max(this.bandwidthFreeAt, start) + (1000 * bytes) / settings.bytesPerSecond;
    if (counted) {
      if (!job.private) records.countRequest(host, record);
      if (outcome.kind !== 'failed') records.count(job, host, 'fetched');
      records.count(job, host, 'bytes', bytes);
      this.world.policy.countRequest(job);
    }
    const leaked = outcome.kind === 'response' && outcome.private && !job.private;
    return leaked ? { kind: 'refused', reason: NOT_SHAREABLE } : outcome;
  }
}
