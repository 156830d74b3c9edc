import type { FetchPolicy, Job } from '../../crawl/mod.js';
import type { PeerId } from '../../protocol/mod.js';
import type { Blocklist } from '../blocklist/blocklist.js';
import type { NodeSettings } from '../runtime/settings.js';
import type { Store, World } from '../runtime/world.js';
import type { JobRegistry } from './job-registry.js';

const DAY_MS = 86_400_000;
const DISK_CHECK_MS = 5000;
const MIN_FREE_BYTES = 256 * 1024 * 1024;
const SAVE_EVERY = 500;
const USAGE_KEY = Buffer.from('use');

/** Applies the operator's limits on crawling: for which members, at which hosts, and with how much disk. */
export class CrawlPolicy implements FetchPolicy {
  requests = 0;
  /** Counts the requests made today for each other member's jobs. */
  private usage: { day: number; by: Record<PeerId, number> } = { day: 0, by: {} };
  private diskFull?: string;
  private diskCheckedAt = 0;

  constructor(
    private readonly world: Pick<World, 'clock' | 'disk' | 'log'>,
    private readonly settings: NodeSettings,
    private readonly banned: ReadonlySet<PeerId>,
    private readonly store: Store,
    private readonly registry: JobRegistry,
    private readonly blocklist: Blocklist,
  ) {}

  async load(): Promise<void> {
    const stored = await this.store.get(USAGE_KEY);
    if (stored) this.usage = JSON.parse(stored.toString()) as typeof this.usage;
    await this.checkDisk();
  }

  async save(): Promise<void> {
    if (this.requests > 0) await this.store.put(USAGE_KEY, Buffer.from(JSON.stringify(this.usage)));
  }

  refusal(job: Job, host: string): string | undefined {
    const { role, crawlFor, peerPagesPerDay } = this.settings;
    if (this.blocklist.isBlocked(host)) return 'the host is blocked';
    if (role === 'client' && !job.private) return 'no member would crawl the host, and a client crawls nothing';
    if (job.own) return undefined;
    if (this.banned.has(this.ownerOf(job))) return "the node has banned the job's owner";
    if (crawlFor === 'self') return 'the node crawls only for itself';
    return (this.today()[this.ownerOf(job)] ?? 0) >= peerPagesPerDay ? "the day's quota is used up" : undefined;
  }

  mayRender(job: Job): boolean {
    return job.own || (this.settings.renderFor === 'all' && !this.banned.has(this.ownerOf(job)));
  }

  pauseReason(): string | undefined {
    if (this.world.clock.now() - this.diskCheckedAt >= DISK_CHECK_MS) this.checkDisk().catch(this.logDiskError);
    return this.diskFull;
  }

  countRequest(job: Job): void {
    const usage = this.today();
    if (!job.own) usage[this.ownerOf(job)] = (usage[this.ownerOf(job)] ?? 0) + 1;
    if (++this.requests % SAVE_EVERY === 0) this.save().catch(this.logDiskError);
  }

  private readonly logDiskError = (err: unknown): void => this.world.log.warn({ err }, 'the disk could not be used');

  private ownerOf(job: Job): PeerId {
    return this.registry.get(job.id)?.owner ?? '';
  }

  private today(): Record<PeerId, number> {
    const day = Math.floor(this.world.clock.now() / DAY_MS);
    if (day !== this.usage.day) this.usage = { day, by: {} };
    return this.usage.by;
  }

  private async checkDisk(): Promise<void> {
    const { world, settings } = this;
    this.diskCheckedAt = world.clock.now();
    const { used, free } = await world.disk();
    this.diskFull = undefined;
    if (used >= settings.maxDiskBytes) this.diskFull = 'the disk quota is reached; raise it or remove pages';
    else if (free < MIN_FREE_BYTES) this.diskFull = 'the disk is nearly full; free some space';
  }
}
