import { hasCredentials, hostOf, type Page } from '../../../crawl/mod.js';
import { pageId } from '../../../index/mod.js';
import { RecordKind } from '../../../protocol/mod.js';
import type { Node } from '../../assembly/node.js';
import type { Visibility } from '../../pages/repository.js';
import type { Write, WriteOutcome } from '../../replication/publisher.js';
import { batches } from '../../runtime/grouping.js';
import { type PreparedPage, withoutPasswords } from '../../workers/prepared-page.js';
import type { ByteStream } from './bytes.js';
import { Checkpoints } from './checkpoints.js';
import type { ImportEntry, ImportItem } from './entry.js';
import { describePlace, type ImportCounts, type ImportEvent, type ImportOptions, type Place } from './events.js';
import { readFile } from './formats.js';
import type { LineReader } from './json-lines.js';
import { SPARE_DISK_BYTES } from './local-file.js';
import { pacedItems } from './pacing.js';

const BATCH_PAGES = 64;
const BATCH_CHARACTERS = 1024 * 1024;
/** Past this many pages that are stored but not indexed, the import waits, so that their analyses are still at hand. */
const MAX_UNINDEXED = 1024;
const PROGRESS_MS = 250;
/** Progress is repeated this often, since only a write shows that a client whose upload is held up has gone. */
const REPEAT_MS = 1000;
/** The import stops waiting when the replicas have accepted nothing for this long and a member is failing. */
const STALL_MS = 10_000;
/** While every member answers, the import waits for this many further timeouts. */
const MAX_STALLS = 6;
const MAX_MEMBERS_NAMED = 5;
/** Further refusals are only counted. */
const MAX_REPORTED = 1000;
const MAX_WARNINGS = 20;
/** A file that starts with this many bad entries is not read further. */
export const MAX_LEADING_FAULTS = 10_000;
/** A checkpoint costs a flush to disk, so they are made this far apart. */
const CHECKPOINT_MS = 1000;
/** The most seeds that a job takes. */
const JOB_SEEDS = 100_000;
/** The URLs of this many pages are remembered, as the latest ones may not have reached the store yet. */
const RECENT_PAGES = 10_000;
const SCOPES = ['private', 'shared'] as const;

type ImportTarget = Pick<
  Node,
  'world' | 'settings' | 'swarm' | 'publisher' | 'crawling' | 'blocklist' | 'own' | 'shared' | 'isolation'
>;

/** JSON Lines come from the worker threads prepared, and the pages of web archives do not. */
type ImportedPage = Page | PreparedPage;

interface ImportWrite {
  place: Place;
  write: Write<ImportedPage>;
  scope: Visibility;
}

/**
 * Publishes a file's pages in order, and returns when they are stored, or wait in the outbox for a replica. When `signal`
 * fires, it reads no further, and the next import of the file goes on from there.
 */
export async function importFile(
  node: ImportTarget,
  file: ByteStream,
  options: ImportOptions,
  emit: (event: ImportEvent) => void,
  signal?: AbortSignal,
): Promise<void> {
  const { publish = false, baseUrl, path, restart = false, keep = false } = options;
  const effects = JSON.stringify([options.private === true, publish, baseUrl]);
  const checkpoints = await Checkpoints.open(node.world, effects, restart);
  const run = new Import(node, options.private === true, checkpoints, emit);
  const readLines: LineReader<PreparedPage> = (lines) => {
    const homes = node.swarm.roster.placement.partitionsOf(node.swarm.self).encode();
    return node.world.work.readLines({ ...lines, allPrivate: options.private === true, homes });
  };
  try {
    const onProgress = (fraction: number): void => void (run.fraction = fraction);
    const reading = { world: node.world, publish, baseUrl, path, checkpoints, signal, onProgress };
    const stopped = await run.take(pacedItems(readFile(file, reading, readLines), signal));
    await node.publisher.sync();
    await (stopped === undefined ? checkpoints.finish(keep) : run.saveCheckpoint());
    const kept = keep ? { id: checkpoints.id!, unchanged: checkpoints.isUnchanged } : undefined;
    const jobs = stopped === undefined ? await run.crawlBookmarks() : [];
    const [withdrawn, warnings] = [run.withdrawn || undefined, run.warnings || undefined];
    emit({
      event: 'done',
      ...run.counts,
      jobs,
      withdrawn,
      warnings,
      resumed: checkpoints.passed || undefined,
      kept,
      stopped,
    });
  } catch (error) {
    // The store may be closing, and then the checkpoint before this one stands.
    await run.saveCheckpoint().catch(() => {});
    throw error;
  } finally {
    run.end();
  }
}

class Import {
  readonly counts: ImportCounts = { shared: 0, private: 0, aliases: 0, queued: 0, skipped: 0, refused: 0 };
  withdrawn = 0;
  warnings = 0;
  fraction?: number;
  /** Every line or record before this one has been published. */
  private reached = 0;
  private checkpointAt = 0;
  /** This says why the rest of the file was not read, if none of its start was of use. */
  private givenUp?: string;
  private readonly recentPages = new Set<string>();
  /** These sets can grow no larger than the bookmark file. */
  private readonly bookmarks = { private: new Set<string>(), shared: new Set<string>() };
  private onDelivered = (): void => {};
  private cancelReport = (): void => {};

  constructor(
    private readonly node: ImportTarget,
    private readonly allPrivate: boolean,
    private readonly checkpoints: Checkpoints,
    private emit: (event: ImportEvent) => void,
  ) {
    this.reportAfter({ ...this.counts });
  }

  /** Publishes the entries. Returns the reason if it stopped early. */
  async take(entries: AsyncIterable<ImportEntry<ImportedPage>>): Promise<string | undefined> {
    for await (const batch of batches(this.writes(entries), BATCH_PAGES, BATCH_CHARACTERS, charactersOf)) {
      const unread = `import the file again for the pages from ${describePlace(batch[0].place)} on`;
      const full = await this.diskShortage();
      if (full !== undefined) return `${full}, then ${unread}`;
      if (!(await this.unlessStalled(this.publish(batch))))
        return `${this.noReplica()}; bring a member back, then ${unread}`;
      this.reached = numberOf(batch.at(-1)!.place);
      if (this.node.world.clock.now() >= this.checkpointAt) await this.saveCheckpoint();
    }
    if (this.givenUp !== undefined) return this.givenUp;
    const delivered = new Promise<void>((resolve) =>
      this.counts.queued === 0 ? resolve() : (this.onDelivered = resolve),
    );
    if ((await this.unlessStalled(delivered)) || this.node.publisher.searchable) return undefined;
    return `${this.noReplica()}; keep this node running, and they are sent when a member is back`;
  }

  /** The last record may have a second write that is still to come, so it does not count yet. */
  async saveCheckpoint(): Promise<void> {
    if (!this.checkpoints.isDue(this.reached - 1)) return;
    await this.node.publisher.sync();
    await this.checkpoints.save(this.reached - 1);
    this.checkpointAt = this.node.world.clock.now() + CHECKPOINT_MS;
  }

  /** Returns the ids of the jobs that it started. */
  async crawlBookmarks(): Promise<string[]> {
    for (const url of this.bookmarks.private) this.bookmarks.shared.delete(url);
    const jobs: string[] = [];
    for (const scope of SCOPES) {
      for (const urls = [...this.bookmarks[scope]]; urls.length > 0;) {
        const request = {
          seeds: urls.splice(0, JOB_SEEDS),
          depth: 0,
          private: scope === 'private',
          keepShared: !this.allPrivate,
        };
        const job = await this.node.crawling.crawl(request);
        this.withdrawn += job.withdrawn?.pages ?? 0;
        jobs.push(job.id);
      }
    }
    return jobs;
  }

  end(): void {
    this.cancelReport();
    this.emit = () => {};
  }

  private async *writes(entries: AsyncIterable<ImportEntry<ImportedPage>>): AsyncGenerator<ImportWrite> {
    let isAllFaults = true;
    for await (const entry of entries) {
      const pending = this.admit(entry);
      if (pending !== undefined) yield pending;
      isAllFaults &&= 'fault' in entry;
      if (isAllFaults && this.counts.refused >= MAX_LEADING_FAULTS) {
        this.givenUp = `nothing up to ${describePlace(entry.place)} could be read as a page, so the rest was not read; check that it is the right file, or cut off its start`;
        return;
      }
    }
  }

  /** Returns the write that an entry needs. Faults, skipped entries and bookmarks need none, and are recorded here. */
  private admit(entry: ImportEntry<ImportedPage>): ImportWrite | undefined {
    const { place } = entry;
    if ('fault' in entry) this.refuse(place, entry.fault);
    else if ('skipped' in entry) this.counts.skipped++;
    else if (this.node.blocklist.isBlocked(hostOf(urlsOf(entry)[0]))) {
      this.refuse(place, "the page's host is blocked here; unblock it first");
    } else {
      const scope = this.allPrivate || entry.private || urlsOf(entry).some(hasCredentials) ? 'private' : 'shared';
      if ('seed' in entry) this.bookmarks[scope].add(entry.seed);
      else if ('alias' in entry && entry.temporary && this.isPage(entry.alias.url, scope)) this.counts.skipped++;
      else if ('alias' in entry) return { place, scope, write: { kind: 'alias', ...entry.alias, imported: true } };
      else {
        const page = scope === 'private' || 'hash' in entry.page ? entry.page : withoutPasswords(entry.page);
        if (entry.warning !== undefined && ++this.warnings <= MAX_WARNINGS)
          this.emit({ event: 'warning', ...place, reason: entry.warning });
        this.recentPages.add(page.url);
        if (this.recentPages.size > RECENT_PAGES) this.recentPages.delete(this.recentPages.values().next().value!);
        return { place, scope, write: { kind: 'page', page, imported: true } };
      }
    }
    return undefined;
  }

  private async publish(batch: ImportWrite[]): Promise<void> {
    for (const scope of SCOPES) {
      const chosen = batch.filter((pending) => pending.scope === scope);
      const writes = chosen.map(({ write }) => write);
      await this.node.blocklist.allow(writes.map((write) => (write.kind === 'page' ? write.page.url : write.url)));
      const outcomes = await this.node.publisher.publish(writes, scope, { syncsLater: true });
      outcomes.forEach((outcome, i) => void this.count(outcome, chosen[i]));
    }
    if (this.allPrivate)
      await this.withdrawShared(batch.map(({ write }) => (write.kind === 'page' ? write.page.url : write.url)));
    for (const repository of [this.node.shared, this.node.own]) {
      if (repository.backlog > MAX_UNINDEXED) await repository.indexed();
    }
  }

  /** Only this node's outbox and replicas are consulted, so that no peer hears of a private URL. */
  private async withdrawShared(urls: string[]): Promise<void> {
    const { shared, swarm, publisher } = this.node;
    const headers = [...new Set(urls)].flatMap((url) => {
      const waiting = publisher.waitingImports([pageId(url)]);
      if (waiting.length > 0) return waiting;
      const record = shared.pages.record(pageId(url));
      const isOwn = record?.signer === swarm.self && record.header.imported && record.header.url === url;
      return isOwn && record.header.kind !== RecordKind.removed ? [record.header] : [];
    });
    this.withdrawn += headers.filter(({ kind }) => kind === RecordKind.page).length;
    const _outcomes = await publisher.publish(
      headers.map(({ url }): Write => ({ kind: 'removed', url })),
      'shared',
    );
  }

  private isPage(url: string, scope: Visibility): boolean {
    const { pages } = scope === 'private' ? this.node.own : this.node.shared;
    return this.recentPages.has(url) || pages.record(pageId(url))?.header.kind === RecordKind.page;
  }

  private async count(outcome: WriteOutcome, { place, write, scope }: ImportWrite): Promise<void> {
    this.counts.queued++;
    const refusal = await outcome;
    if (refusal === undefined) this.counts[write.kind === 'page' ? scope : 'aliases']++;
    else this.refuse(place, refusal);
    if (--this.counts.queued === 0) this.onDelivered();
  }

  private refuse(place: Place, reason: string): void {
    if (++this.counts.refused > MAX_REPORTED) return;
    this.emit({ event: 'refused', ...place, reason });
    this.checkpoints.readAgain(numberOf(place));
  }

  /** Waits for the step, and returns false if the outbox stops draining first. Slowness is no reason to give up. */
  private unlessStalled(step: Promise<void>): Promise<boolean> {
    const { publisher, world } = this.node;
    return new Promise((resolve, reject) => {
      let cancel: () => void;
      const watch = (sent: number, stalls: number): void => {
        cancel = world.clock.after(STALL_MS, () => {
          if (publisher.changes !== sent || this.counts.queued === 0) watch(publisher.changes, 0);
          else if (stalls < MAX_STALLS && !(publisher.searchable && this.someMemberFails())) watch(sent, stalls + 1);
          else resolve(false);
        });
      };
      watch(publisher.changes, 0);
      step.finally(() => cancel()).then(() => resolve(true), reject);
    });
  }

  private someMemberFails(): boolean {
    const { roster, rpc } = this.node.swarm;
    const { members } = roster.placement;
    return members.length === 0 || members.some((member) => rpc.health.isFailing(member));
  }

  private noReplica(): string {
    const silent = this.node.isolation.silent();
    const whom = silent.length > 0 ? ` for ${silent.slice(0, MAX_MEMBERS_NAMED).join(', ')}` : '';
    return `no replica takes ${this.counts.queued} of the pages, which wait on this node's disk${whom}`;
  }

  private async diskShortage(): Promise<string | undefined> {
    const { world, settings } = this.node;
    const { used, free } = await world.disk();
    if (used > settings.maxDiskBytes) return 'the store has reached its limit; raise --max-disk or remove pages';
    return free < SPARE_DISK_BYTES ? 'the disk is full; free some space' : undefined;
  }

  private reportAfter(last: ImportCounts, silentMs = PROGRESS_MS): void {
    this.cancelReport = this.node.world.clock.after(PROGRESS_MS, () => {
      const isDue = silentMs >= REPEAT_MS || JSON.stringify(last) !== JSON.stringify(this.counts);
      const resumed = this.checkpoints.passed || undefined;
      if (isDue) this.emit({ event: 'progress', ...this.counts, resumed, fraction: this.fraction });
      // The rest is on disk and can be found here, and its replicas may be away for days.
      if (this.node.publisher.backlog > 0 && this.node.publisher.searchable) this.onDelivered();
      this.reportAfter({ ...this.counts }, isDue ? PROGRESS_MS : silentMs + PROGRESS_MS);
    });
  }
}

/** Damage at a byte belongs to no line or record. */
function numberOf(place: Place): number {
  return 'line' in place ? place.line : 'record' in place ? place.record : 0;
}

function charactersOf({ write }: ImportWrite): number {
  if (write.kind !== 'page') return 0;
  if ('hash' in write.page)
    return write.page.content.length + write.page.links.length + (write.page.analysis?.length ?? 0);
  return write.page.text.length + write.page.description.length + 100 * write.page.links.length;
}

/** The item's own URL comes first. */
function urlsOf(item: Extract<ImportItem<ImportedPage>, { private: boolean }>): string[] {
  if ('alias' in item) return [item.alias.url, item.alias.target];
  return ['page' in item ? item.page.url : item.seed];
}
