import { hash } from 'node:crypto';
import { Mutex } from 'async-mutex';
import { checkSelectors, type CrawlScope, type Job, topicSchema } from '../../crawl/mod.js';
import { JobRecord, JobState, LIST_JOBS, type PeerId, Refusal, Signed, unanswered } from '../../protocol/mod.js';
import type { Swarm } from '../membership/swarm.js';
import { DURABLY, type Store, type World } from '../runtime/world.js';
import { SCOPES } from './contract.js';
import { withMarker, withoutMarker } from './job-marker.js';
import { patternsOf } from './removed-urls.js';

/** A job of this size fits easily into one gossip message. */
export const MAX_JOB_BYTES: number = 96 * 1024;
const MAX_JOBS_OF_A_PEER = 1000;
const MAX_BYTES_OF_A_PEER: number = 4 * 1024 * 1024;
const MAX_BYTES_OF_PEERS: number = 32 * 1024 * 1024;
/** The memory that a job takes in addition to its encoded record. */
const ENTRY_BYTES = 2048;
const LIST_JOBS_AT_ONCE = 32;

export interface RegisteredJob {
  id: string;
  owner: PeerId;
  record: JobRecord;
  /** The signed record, encoded as a `Signed`. */
  bytes: Uint8Array<ArrayBuffer>;
}

export function jobId(owner: PeerId, key: string): string {
  return hash('sha256', `${owner} ${key}`).slice(0, 16);
}

/** Converts a job record to the form that the crawler takes. */
export function jobOf(id: string, record: JobRecord, own: boolean): Job {
  const { round, pass, state, roots, depth, maxPages, include, exclude, removed, keep, drop } = record;
  const selectors = keep.length + drop.length > 0 ? { keep, drop } : undefined;
  const scope = record.scope as CrawlScope;
  return {
    id,
    round,
    pass,
    state,
    scope,
    roots,
    depth,
    maxPages,
    include,
    exclude: [...exclude, ...patternsOf(removed)],
    selectors,
    topic: record.topic,
    formBudget: record.formBudget,
    render: record.render,
    widensToFolder: record.widensToFolder,
    own,
    private: false,
    typed: [],
  };
}

/** Stores and gossips the swarm's signed jobs, and fetches those that this node missed while it was away. */
export class JobRegistry {
  private readonly entries = new Map<string, RegisteredJob>();
  private readonly writes = new Mutex();
  private readonly topic: string;

  constructor(
    private readonly world: Pick<World, 'transport' | 'log'>,
    private readonly swarm: Swarm,
    private readonly store: Store,
    private readonly onJob: (job: Job) => void,
  ) {
    this.topic = `rookery/${swarm.manifest.id}/jobs`;
    swarm.rpc.handle(LIST_JOBS, ({ after }) => {
      const ids = [...this.entries.keys()].filter((id) => id > after).sort();
      return { jobs: ids.slice(0, LIST_JOBS_AT_ONCE).flatMap((id) => this.entries.get(id)?.bytes ?? []) };
    });
  }

  async load(): Promise<void> {
    for await (const bytes of this.store.values()) {
      const entry = decodeJob(bytes);
      if (entry) this.register(entry);
    }
  }

  listen(): void {
    this.world.transport.subscribe(this.topic, (bytes) => this.tryToLearn(bytes));
  }

  get(id: string): RegisteredJob | undefined {
    return this.entries.get(id);
  }

  all(): RegisteredJob[] {
    return [...this.entries.values()];
  }

  /** Treats the jobs of expelled members as cancelled. Their signed records stay as they are. */
  cancelExpelled(): void {
    for (const entry of this.all()) if (this.isOrphan(entry)) this.register(entry);
  }

  /** Signs a new version of one of this node's jobs, and tells the swarm. */
  issue(record: JobRecord): void {
    const bytes = Signed.encode(this.swarm.recordSigner.sign('job', JobRecord.encode(withMarker(record))));
    this.save({ id: jobId(this.swarm.self, record.key), owner: this.swarm.self, record, bytes });
    this.world.transport.publish(this.topic, bytes);
  }

  /** Stores a job that a peer sent, and returns its newest known version. Throws a `Refusal` if it is not accepted. */
  learn(bytes: Uint8Array): RegisteredJob {
    const entry = decodeJob(bytes);
    if (!entry) throw new Refusal('forbidden', 'the job is malformed');
    const known = this.entries.get(entry.id);
    if (known && known.record.version >= entry.record.version) return known;
    if (!this.swarm.recordSigner.verify('job', Signed.decode(bytes))) {
      throw new Refusal('forbidden', "the job's signature does not hold");
    }
    if (entry.owner !== this.swarm.self) this.checkQuotas(entry, known);
    const { keep, drop } = entry.record;
    if (keep.length + drop.length > 0 && checkSelectors({ keep, drop }) !== undefined) {
      throw new Refusal('over-limit', "this node cannot use the job's selectors");
    }
    this.save(entry);
    return entry;
  }

  /** Returns false only for a forged or malformed job, so that gossip penalises no peer for this node's limits. */
  tryToLearn(bytes: Uint8Array): boolean {
    try {
      this.learn(bytes);
      return true;
    } catch (error) {
      unanswered(error);
      return error instanceof Refusal && error.code !== 'forbidden';
    }
  }

  /** Fetches all the jobs that a peer knows. Returns false if the peer did not answer. */
  async catchUp(peer: PeerId): Promise<boolean> {
    let after = '';
    // No honest peer has more jobs than this to list.
    for (let listed = 0; listed < (2 * MAX_BYTES_OF_PEERS) / ENTRY_BYTES; listed += LIST_JOBS_AT_ONCE) {
      const answer = await this.swarm.rpc.call(peer, LIST_JOBS, { after }).catch(unanswered);
      if (!answer) return false;
      for (const bytes of answer.jobs) this.tryToLearn(bytes);
      // The cursor moves past jobs that this node refused, so that the later ones are still listed.
      const last = answer.jobs.length < LIST_JOBS_AT_ONCE ? undefined : decodeJob(answer.jobs[answer.jobs.length - 1]);
      if (!last || last.id <= after) break;
      after = last.id;
    }
    return true;
  }

  /** Resolves when every job known so far is on disk. */
  written(): Promise<void> {
    return this.writes.waitForUnlock();
  }

  private checkQuotas(entry: RegisteredJob, replaced: RegisteredJob | undefined): void {
    const { rpc, self } = this.swarm;
    if (!rpc.limits.hasLeft(entry.owner, 'jobVersions')) {
      throw new Refusal('busy', "the job's owner changes its jobs too often; try again later");
    }
    rpc.limits.charge(entry.owner, 'jobVersions', 1);
    const others = this.all().filter((other) => other !== replaced && other.owner !== self);
    const owned = others.filter(({ owner }) => owner === entry.owner);
    const sizeWith = (entries: RegisteredJob[]): number =>
      entries.reduce((sum, other) => sum + other.bytes.length + ENTRY_BYTES, entry.bytes.length);
    if (owned.length >= MAX_JOBS_OF_A_PEER || sizeWith(owned) > MAX_BYTES_OF_A_PEER) {
      throw new Refusal('over-limit', 'this node takes no more jobs of that peer');
    }
    if (sizeWith(others) > MAX_BYTES_OF_PEERS) throw new Refusal('over-limit', 'this node takes no more jobs');
  }

  private save(entry: RegisteredJob): void {
    this.register(entry);
    this.writes
      .runExclusive(() => this.store.put(Buffer.from(entry.id), Buffer.from(entry.bytes), DURABLY))
      .catch((err: unknown) => this.world.log.error({ err }, 'a crawl job could not be stored'));
  }

  private isOrphan({ owner, record }: RegisteredJob): boolean {
    return owner !== this.swarm.self && record.state !== JobState.cancelled && this.swarm.admissions.isExpelled(owner);
  }

  private register(entry: RegisteredJob): void {
    if (this.isOrphan(entry)) entry.record = { ...entry.record, state: JobState.cancelled };
    this.entries.set(entry.id, entry);
    this.onJob(jobOf(entry.id, entry.record, entry.owner === this.swarm.self));
  }
}

function decodeJob(bytes: Uint8Array): RegisteredJob | undefined {
  if (bytes.length > MAX_JOB_BYTES + 1024) return undefined;
  try {
    const { signer, payload } = Signed.decode(bytes);
    const record = withoutMarker(JobRecord.decode(payload));
    if (record.topic && !topicSchema.safeParse(record.topic).success) return undefined;
    if (!SCOPES.includes(record.scope as CrawlScope)) return undefined;
    return { id: jobId(signer, record.key), owner: signer, record, bytes: Uint8Array.from(bytes) };
  } catch {
    return undefined;
  }
}
