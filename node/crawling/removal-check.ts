import type { Job, UrlRemoval } from '../../crawl/mod.js';
import { CHECK_REMOVED, RecordKind, Refusal, unanswered } from '../../protocol/mod.js';
import type { Blocklist } from '../blocklist/blocklist.js';
import type { Swarm } from '../membership/swarm.js';
import type { HeaderLookup } from './headers.js';
import type { JobRegistry } from './job-registry.js';
import type { Jobs } from './jobs.js';
import { isShareable } from './routing.js';

const TIMEOUT_MS = 5000;

/**
 * Tells a crawler whether a job's owner has removed a URL. The owner's blocklist is the authority, since it has no limit
 * and outlives every crawler, round and swarm. While the owner is away, the replicated deletions stand in for it.
 */
export class RemovalCheck {
  constructor(
    private readonly swarm: Pick<Swarm, 'rpc' | 'roster'>,
    private readonly registry: Pick<JobRegistry, 'get'>,
    private readonly headers: Pick<HeaderLookup, 'shared' | 'private'>,
    private readonly blocklist: Pick<Blocklist, 'isRemoved'>,
    jobs: Pick<Jobs, 'isInternal'>,
  ) {
    swarm.rpc.handle(CHECK_REMOVED, async ({ url }, from) => {
      if (!swarm.roster.get(from)) throw new Refusal('not-ready', 'this node does not know that member');
      if (!isShareable(url) || !blocklist.isRemoved(url)) return { removed: false };
      // A member must not be able to confirm its guess of a URL that only a private job knew.
      const wasPrivate = jobs.isInternal(url) || headers.private(url) !== undefined;
      return { removed: !wasPrivate || (await headers.shared(url)) !== undefined };
    });
  }

  /** A crawler that `hasHistory` of the URL would have been told of its removal. */
  async check(job: Job, url: string, hasHistory: boolean): Promise<UrlRemoval | undefined> {
    if (job.own) return this.blocklist.isRemoved(url) ? 'removed' : undefined;
    const entry = this.registry.get(job.id);
    if (!entry?.record.hasRemovals) return undefined;
    const { rpc } = this.swarm;
    const answer = rpc.health.isFailing(entry.owner)
      ? undefined
      : await rpc.call(entry.owner, CHECK_REMOVED, { url }, { timeoutMs: TIMEOUT_MS }).catch(unanswered);
    if (answer) return answer.removed ? 'removed' : undefined;
    if (hasHistory) return undefined;
    return (await this.headers.shared(url))?.header.kind === RecordKind.removed ? 'deleted' : undefined;
  }
}
