import { FIRST, LAST, placeInQueue } from './order.js';
import { type Claim, emptyTally, KEYS, type Records, sortable, type UrlRecord } from './records.js';

const HEAD_SIZE = 128;
const PLACE_DIGITS = 3;

/** The front of one queue, in memory. It holds every entry up to `boundary`, or the whole queue if there is none. */
interface Head {
  entries: string[];
  boundary?: string;
}

function entryOf(place: number, url: string): string {
  return sortable(place, PLACE_DIGITS) + url;
}

function indexFor(entries: string[], entry: string): number {
  let low = 0;
  for (let high = entries.length; low < high;) {
    const middle = (low + high) >> 1;
    if (entries[middle] < entry) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * A priority queue on disk for each job at each host, so that pausing a job moves nothing. A URL stays queued until
 * its result is recorded, so a crash loses none. Callers save the URL records that they pass in.
 */
export class Frontier {
  /** By host, then job. Only hosts that are being visited have any. */
  private readonly heads = new Map<string, Map<string, Head>>();
  /** Told when a job's queue at a host is no longer empty. */
  onWork: (host: string) => void = () => {};

  constructor(private readonly records: Records) {}

  /**
   * Queues the claim, or moves it to where it now belongs. A URL that has just failed goes last. One that the job
   * has already counted goes first, so that a used-up `maxPages` does not hold back its refresh.
   */
  put(host: string, url: string, record: UrlRecord, claim: Claim): void {
    const counted = claim.counted === this.records.jobs.get(claim.job)?.job.round;
    const place = record.attempts ? LAST : counted ? FIRST : placeInQueue(record, claim.depth);
    const before = claim.place;
    if (place === before) return;
    if (before !== undefined) this.drop(host, claim.job, entryOf(before, url));
    claim.place = place;
    this.insert(host, claim.job, entryOf(place, url));
    if (before === undefined) this.resize(host, claim.job, 1);
  }

  /** Moves a URL whose standing has changed, in every queue that holds it. */
  reorder(host: string, url: string, record: UrlRecord): void {
    for (const claim of record.claims) if (claim.place !== undefined) this.put(host, url, record, claim);
  }

  remove(host: string, url: string, claim: Claim): void {
    if (claim.place === undefined) return;
    this.drop(host, claim.job, entryOf(claim.place, url));
    claim.place = undefined;
    this.resize(host, claim.job, -1);
  }

  /** The job's most important URL at the host. Only the host's one visit may ask. */
  async first(host: string, job: string): Promise<string | undefined> {
    let heads = this.heads.get(host);
    if (!heads) this.heads.set(host, (heads = new Map<string, Head>()));
    let head = heads.get(job);
    if (!head) heads.set(job, (head = { entries: [], boundary: '' }));
    while (head.entries.length === 0 && head.boundary !== undefined) await this.refill(host, job, head, head.boundary);
    return head.entries[0]?.slice(PLACE_DIGITS);
  }

  /** Frees the memory of a host whose visit has ended. */
  release(host: string): void {
    this.heads.delete(host);
  }

  private async refill(host: string, job: string, head: Head, after: string): Promise<void> {
    const { journal } = this.records;
    // While the disk is read, the head takes whatever is queued, as the read may miss it.
    head.boundary = undefined;
    let stored: string[];
    try {
      stored = await journal.keys(KEYS.queue(host, job, ''), HEAD_SIZE, after);
    } catch (error) {
      this.release(host);
      throw error;
    }
    const ends = [head.boundary, stored.length === HEAD_SIZE ? stored.at(-1) : undefined];
    const boundary = ends.filter((end) => end !== undefined).sort()[0] as string | undefined;
    const live = stored.filter((entry) => journal.getText(KEYS.queue(host, job, entry)) !== undefined);
    head.entries = [...new Set([...live, ...head.entries])]
      .filter((entry) => boundary === undefined || entry <= boundary)
      .sort();
    head.boundary = boundary;
  }

  private insert(host: string, job: string, entry: string): void {
    this.records.journal.setRaw(KEYS.queue(host, job, entry), '');
    const head = this.heads.get(host)?.get(job);
    if (!head || (head.boundary !== undefined && entry > head.boundary)) return;
    head.entries.splice(indexFor(head.entries, entry), 0, entry);
    if (head.entries.length > 2 * HEAD_SIZE) {
      head.entries.length = HEAD_SIZE;
      head.boundary = head.entries[HEAD_SIZE - 1];
    }
  }

  private drop(host: string, job: string, entry: string): void {
    this.records.journal.delete(KEYS.queue(host, job, entry));
    const entries = this.heads.get(host)?.get(job)?.entries;
    if (!entries) return;
    const at = indexFor(entries, entry);
    if (entries[at] === entry) entries.splice(at, 1);
  }

  private resize(host: string, job: string, change: number): void {
    const { records } = this;
    const site = records.host(host);
    const before = site.queued[job] ?? 0;
    site.queued[job] = before + change;
    records.saveHost(host, site);
    const totals = records.jobs.get(job);
    if (totals) {
      totals.queued += change;
      if (site.resting) totals.resting += change;
      records.saveJob(totals);
    }
    if (before > 0) return;
    // The job's list of hosts is how a resumed job finds its queues.
    if (!records.journal.get(KEYS.work(job, host))) records.journal.set(KEYS.work(job, host), emptyTally(0));
    this.onWork(host);
  }
}
