import type { Job, Policy } from '../../crawl/mod.js';
import type { PeerId } from '../../protocol/mod.js';
import type { Core } from '../core.js';
import type { Store } from '../world.js';
import type { Hidden } from './hidden.js';
import type { JobBook } from './job-book.js';

const DAY_MS = 86_400_000;
const DISK_CHECK_MS = 5000;
const MIN_FREE_BYTES = 256 * 1024 * 1024;
const SAVE_EVERY = 500;
const USE_KEY = Buffer.from('use');

/** What the operator lets the crawler do: for whom, where, and with how much disk. */
export class Consent implements Policy {
  requests = 0;
  /** Today's requests for each other member. */
  private use: { day: number; by: Record<PeerId, number> } = { day: 0, by: {} };
  private diskFull?: string;
  private diskCheckedAt = 0;

  constructor(
    private readonly core: Core,
    private readonly store: Store,
    private readonly book: JobBook,
    private readonly hidden: Hidden,
  ) {}

  async load(): Promise<void> {
    const stored = await this.store.get(USE_KEY);
    if (stored) this.use = JSON.parse(stored.toString()) as typeof this.use;
    await this.checkDisk();
  }

  async save(): Promise<void> {
    if (this.requests > 0) await this.store.put(USE_KEY, Buffer.from(JSON.stringify(this.use)));
  }

  refusal(job: Job, host: string): string | undefined {
    const { role, crawlFor, peerPagesPerDay } = this.core.settings;
    if (this.hidden.isBlocked(host)) return 'the host is blocked';
    if (role === 'client' && !job.private) return 'no member would crawl the host, and a client crawls nothing';
    if (job.own) return undefined;
    if (this.core.swarm.rpc.health.banned.has(this.ownerOf(job))) return "the node has banned the job's owner";
    if (crawlFor === 'self') return 'the node crawls only for itself';
    return (this.today()[this.ownerOf(job)] ?? 0) >= peerPagesPerDay ? "the day's quota is used up" : undefined;
  }

  hold(): string | undefined {
    if (this.core.world.clock.now() - this.diskCheckedAt >= DISK_CHECK_MS) this.checkDisk().catch(this.complain);
    return this.diskFull;
  }

  spent(job: Job): void {
    const use = this.today();
    if (!job.own) use[this.ownerOf(job)] = (use[this.ownerOf(job)] ?? 0) + 1;
    if (++this.requests % SAVE_EVERY === 0) this.save().catch(this.complain);
  }

  private readonly complain = (err: unknown): void => this.core.world.log.warn({ err }, 'the disk could not be used');

  private ownerOf(job: Job): PeerId {
    return this.book.get(job.id)?.owner ?? '';
  }

  private today(): Record<PeerId, number> {
    const day = Math.floor(this.core.world.clock.now() / DAY_MS);
    if (day !== this.use.day) this.use = { day, by: {} };
    return this.use.by;
  }

  private async checkDisk(): Promise<void> {
    const { world, settings } = this.core;
    this.diskCheckedAt = world.clock.now();
    const { used, free } = await world.disk();
    this.diskFull = undefined;
    if (used >= settings.maxDiskBytes) this.diskFull = 'the disk quota is reached; raise it or remove pages';
    else if (free < MIN_FREE_BYTES) this.diskFull = 'the disk is nearly full; free some space';
  }
}
