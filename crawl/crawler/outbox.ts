import type { Job, Lead } from './job.js';
import { type CrawlerWorld, pause } from './ports.js';
import { KEYS, type Records, sortable } from './records.js';

const BATCH_LEADS = 500;
const MAX_LEADS = 200_000;
/** Leads gather this long before they are sent. */
const GATHER_MS = 50;
const RETRY_MS = 2000;
const BATCHES_AT_ONCE = 8;

/** Leads for other crawlers. They are on disk with the page that gave them, until their owner has them on disk. */
export class Outbox {
  private readonly gathered = new Map<string, Lead[]>();
  private readonly counts = new Map<string, number>();
  private total = 0;
  private sequence = 0;
  private sending?: Promise<void>;

  constructor(
    private readonly records: Records,
    private readonly world: CrawlerWorld,
    private readonly signal: AbortSignal,
  ) {
    records.journal.beforeFlush = () => this.store();
  }

  async load(): Promise<void> {
    for await (const entry of this.records.journal.scan(KEYS.outbox(''))) {
      const [sequence, job] = entry.split(' ');
      this.sequence = parseInt(sequence, 16);
      this.count(job, this.read(entry).length);
    }
  }

  add(job: Job, lead: Lead): void {
    const leads = this.gathered.get(job.id);
    if (leads) leads.push(lead);
    else this.gathered.set(job.id, [lead]);
    this.count(job.id, 1);
    this.send();
  }

  pendingFor(job: string): number {
    return this.counts.get(job) ?? 0;
  }

  isFull(): boolean {
    return this.total >= MAX_LEADS;
  }

  async stopped(): Promise<void> {
    await this.sending;
  }

  private count(job: string, change: number): void {
    this.counts.set(job, this.pendingFor(job) + change);
    this.total += change;
  }

  private read(entry: string): Lead[] {
    return JSON.parse(this.records.journal.getText(KEYS.outbox(entry)) ?? '[]') as Lead[];
  }

  private store(): void {
    for (const [job, leads] of this.gathered) {
      for (let from = 0; from < leads.length; from += BATCH_LEADS) {
        const key = KEYS.outbox(`${sortable(++this.sequence)} ${job}`);
        this.records.journal.setRaw(key, JSON.stringify(leads.slice(from, from + BATCH_LEADS)));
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
          const entries = await this.records.journal.keys(KEYS.outbox(''), BATCHES_AT_ONCE, after);
          const delivered = await Promise.all(entries.map((entry) => this.deliver(entry)));
          if (delivered.includes(false)) wait = RETRY_MS;
          more = entries.length === BATCHES_AT_ONCE;
          after = entries.at(-1) ?? '';
        }
      } catch (error) {
        if (!this.signal.aborted) this.world.onError(error);
        wait = RETRY_MS;
      }
    }
    this.sending = undefined;
  }

  private async deliver(entry: string): Promise<boolean> {
    const id = entry.split(' ')[1];
    const job = this.records.jobs.get(id)?.job;
    const leads = this.read(entry);
    const left = job && job.state !== 'cancelled' ? await this.world.peers.forward(job, leads) : [];
    if (left.length === 0) this.records.journal.delete(KEYS.outbox(entry));
    else this.records.journal.setRaw(KEYS.outbox(entry), JSON.stringify(left));
    this.count(id, left.length - leads.length);
    return left.length === 0;
  }
}
