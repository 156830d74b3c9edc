import type { FrontierEntry, Job } from '../model/job.js';
import { type CrawlerWorld, pause } from '../model/ports.js';
import { type CrawlRecords, KEYS, sortable } from '../state/records.js';

const BATCH_ENTRIES = 500;
const MAX_ENTRIES = 200_000;
/** Entries are collected for this long before they are sent. */
const GATHER_MS = 50;
const RETRY_MS = 2000;
const BATCHES_AT_ONCE = 8;

/** Holds entries for other crawlers. They are stored with the page that gave them, until their owner has them. */
export class ForwardQueue {
  private readonly gathered = new Map<string, FrontierEntry[]>();
  private readonly counts = new Map<string, number>();
  private total = 0;
  private sequence = 0;
  private sending?: Promise<void>;

  constructor(
    private readonly records: CrawlRecords,
    private readonly world: Pick<CrawlerWorld, 'clock' | 'peers' | 'onError'>,
    private readonly signal: AbortSignal,
  ) {
    records.store.beforeFlush = () => this.storeBatches();
  }

  async load(): Promise<void> {
    for await (const batch of this.records.store.scan(KEYS.forwards(''))) {
      const [sequence, job] = batch.split(' ');
      this.sequence = parseInt(sequence, 16);
      this.count(job, this.read(batch).length);
    }
  }

  add(job: Job, entry: FrontierEntry): void {
    const entries = this.gathered.get(job.id);
    if (entries) entries.push(entry);
    else this.gathered.set(job.id, [entry]);
    this.count(job.id, 1);
    this.send();
  }

  pendingFor(job: string): number {
    return this.counts.get(job) ?? 0;
  }

  isFull(): boolean {
    return this.total >= MAX_ENTRIES;
  }

  async stopped(): Promise<void> {
    await this.sending;
  }

  private count(job: string, change: number): void {
    this.counts.set(job, this.pendingFor(job) + change);
    this.total += change;
  }

  private read(batch: string): FrontierEntry[] {
    return JSON.parse(this.records.store.getText(KEYS.forwards(batch)) ?? '[]') as FrontierEntry[];
  }

  private storeBatches(): void {
    for (const [job, entries] of this.gathered) {
      for (let from = 0; from < entries.length; from += BATCH_ENTRIES) {
        const key = KEYS.forwards(`${sortable(++this.sequence)} ${job}`);
        this.records.store.setRaw(key, JSON.stringify(entries.slice(from, from + BATCH_ENTRIES)));
      }
    }
    this.gathered.clear();
  }

  send(): void {
    if (this.total > 0 && !this.signal.aborted) this.sending ??= this.drain();
  }

  private async drain(): Promise<void> {
    for (let wait = GATHER_MS; this.total > 0 && !this.signal.aborted;) {
      await pause(this.world.clock, wait, this.signal);
      wait = GATHER_MS;
      try {
        let after = '';
        for (let more = true; more && !this.signal.aborted;) {
          const batches = await this.records.store.keys(KEYS.forwards(''), BATCHES_AT_ONCE, after);
          const delivered = await Promise.all(batches.map((batch) => this.deliver(batch)));
          if (delivered.includes(false)) wait = RETRY_MS;
          more = batches.length === BATCHES_AT_ONCE;
          after = batches.at(-1) ?? '';
        }
      } catch (error) {
        if (!this.signal.aborted) this.world.onError(error);
        wait = RETRY_MS;
      }
    }
    this.sending = undefined;
  }

  private async deliver(batch: string): Promise<boolean> {
    const id = batch.split(' ')[1];
    const job = this.records.job(id);
    const entries = this.read(batch);
    const left = job && job.state !== 'cancelled' ? await this.world.peers.forward(job, entries) : [];
    if (left.length === 0) this.records.store.delete(KEYS.forwards(batch));
    else this.records.store.setRaw(KEYS.forwards(batch), JSON.stringify(left));
    this.count(id, left.length - entries.length);
    return left.length === 0;
  }
}
