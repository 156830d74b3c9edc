import type { HostRanking } from '../topic/host-ranking.js';
import { type CrawlRecords, emptyCounts, KEYS, sortable } from '../state/records.js';
import type { UrlClaim, UrlRecord } from '../state/url-record.js';
import { FIRST, LAST, promiseAt, promisePosition, queuePosition } from './priority.js';

const HEAD_SIZE = 128;
const PLACE_DIGITS = 3;

/** The front of one queue, in memory. It holds every entry up to `boundary`, or the whole queue if that is unset. */
interface QueueHead {
  entries: string[];
  boundary?: string;
}

function entryOf(place: number, url: string): string {
  return sortable(place, PLACE_DIGITS) + url;
}

export function urlOfQueueEntry(entry: string): string {
  return entry.slice(PLACE_DIGITS);
}

/**
 * A priority queue on disk for each job at each host, so that pausing a job moves nothing. A URL stays queued until
 * its result is recorded, so a crash loses none. Callers save the URL records that they pass in.
 */
export class Frontier {
  /** The heads are keyed by host and then by job. Only hosts that are being visited have any. */
  private readonly heads = new Map<string, Map<string, QueueHead>>();

  constructor(
    private readonly records: CrawlRecords,
    private readonly ranking: Pick<HostRanking, 'raise'>,
    /** It is called when a job's queue at a host stops being empty. */
    readonly onWork: (host: string) => void,
  ) {}

  /**
   * Queues the claim, or moves it to where it now belongs. A URL that has just failed goes last. One that the job
   * has already counted goes first, so that a used-up `maxPages` does not hold back its refresh.
   */
  put(host: string, url: string, record: UrlRecord, claim: UrlClaim): void {
    const job = this.records.job(claim.job);
    const counted = claim.counted === job?.round;
    let place = record.attempts ? LAST : counted ? FIRST : queuePosition(record, claim.depth);
    if (job?.topic) place = counted ? FIRST : promisePosition(record, claim);
    const before = claim.place;
    if (place === before) return;
    if (before !== undefined) this.drop(host, claim.job, entryOf(before, url));
    claim.place = place;
    this.insert(host, claim.job, entryOf(place, url));
    if (job?.topic) this.ranking.raise(job, host, promiseAt(place));
    if (before === undefined) this.resize(host, claim.job, 1);
    // A host is not visited while its job's limit holds its other URLs back.
    if (counted && job?.maxPages !== undefined) this.onWork(host);
  }

  /** Moves a URL whose importance has changed, in every queue that holds it. */
  reorder(host: string, url: string, record: UrlRecord): void {
    for (const claim of record.claims) if (claim.place !== undefined) this.put(host, url, record, claim);
  }

  remove(host: string, url: string, claim: UrlClaim): void {
    if (claim.place === undefined) return;
    this.drop(host, claim.job, entryOf(claim.place, url));
    claim.place = undefined;
    this.resize(host, claim.job, -1);
  }

  /** Returns the job's most important URL at the host. Calls for one host must not overlap. */
  async first(host: string, job: string): Promise<string | undefined> {
    let heads = this.heads.get(host);
    if (!heads) this.heads.set(host, (heads = new Map<string, QueueHead>()));
    let head = heads.get(job);
    if (!head) heads.set(job, (head = { entries: [], boundary: '' }));
    while (head.entries.length === 0 && head.boundary !== undefined) await this.refill(host, job, head, head.boundary);
    return head.entries[0]?.slice(PLACE_DIGITS);
  }

  /** Frees the memory of a host whose visit has ended. */
  release(host: string): void {
    this.heads.delete(host);
  }

  private async refill(host: string, job: string, head: QueueHead, after: string): Promise<void> {
    const { store } = this.records;
    // The head accepts every new entry during the read from disk, because the read may miss it.
    head.boundary = undefined;
    const stored = await store.keys(KEYS.queue(host, job, ''), HEAD_SIZE, after).catch((error: unknown) => {
      this.release(host);
      throw error;
    });
    const ends = [head.boundary, stored.length === HEAD_SIZE ? stored.at(-1) : undefined];
    const boundary = ends.filter((end) => end !== undefined).sort()[0] as string | undefined;
    const live = stored.filter((entry) => store.getText(KEYS.queue(host, job, entry)) !== undefined);
    head.entries = [...new Set([...live, ...head.entries])]
      .filter((entry) => boundary === undefined || entry <= boundary)
      .sort();
    head.boundary = boundary;
  }

  private insert(host: string, job: string, entry: string): void {
    this.records.store.setRaw(KEYS.queue(host, job, entry), '');
    const head = this.heads.get(host)?.get(job);
    if (!head || (head.boundary !== undefined && entry > head.boundary)) return;
    head.entries.splice(head.entries.findLastIndex((other) => other < entry) + 1, 0, entry);
    if (head.entries.length > 2 * HEAD_SIZE) {
      head.entries.length = HEAD_SIZE;
      head.boundary = head.entries[HEAD_SIZE - 1];
    }
  }

  private drop(host: string, job: string, entry: string): void {
    this.records.store.delete(KEYS.queue(host, job, entry));
    const entries = this.heads.get(host)?.get(job)?.entries ?? [];
    const at = entries.indexOf(entry);
    if (at >= 0) entries.splice(at, 1);
  }

  private resize(host: string, job: string, change: number): void {
    const { records } = this;
    const hostState = records.updateHost(host);
    const before = hostState.queued[job] ?? 0;
    hostState.queued[job] = before + change;
    const totals = records.jobs.get(job);
    if (totals) {
      totals.queued += change;
      if (hostState.resting) totals.resting += change;
      records.saveJob(totals);
    }
    if (before > 0) return;
    // A resumed job finds its queues through these keys, one for each of its hosts.
    if (!records.store.get(KEYS.work(job, host))) records.store.set(KEYS.work(job, host), emptyCounts(0));
    this.onWork(host);
  }
}
