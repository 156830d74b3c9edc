import { hash } from 'node:crypto';
import type { Page } from '../page.js';
import { normaliseUrl } from '../url.js';
import { type Job, realmOf } from './job.js';
import type { CrawlerWorld } from './ports.js';
import { KEYS, type Records } from './records.js';
import { DAY_MS } from './refresh-policy.js';
import type { Requests } from './requests.js';
import { rootFor } from './scope.js';
import type { SiteRules } from './site-rules.js';
import { originOf, pathOf } from './url-parts.js';

export const PROBE_NAME = 'rookery-checks-for-soft-404';
const PROBE_LIFE_MS = 7 * DAY_MS;

/** How a folder answers for a page that cannot exist. With an honest 404, it has neither field. */
interface Probe {
  at: number;
  fingerprint?: string;
  redirect?: string;
}

/** What a page says, less any mention of its own address: error pages like to repeat it. */
function fingerprint({ url, title, text }: Page): string {
  const path = pathOf(url);
  const bare = path.split('?', 1)[0];
  const name = bare.split('/').findLast(Boolean);
  const words = `${title} ${text}`.split(/\s+/).filter((word) => {
    const core = word.replace(/^["'“‘(<]+|["'”’)>.,:;!]+$/g, '');
    return core !== name && core !== bare.slice(1) && !word.includes(bare);
  });
  return hash('sha256', words.join(' '), 'base64url');
}

/** Finds error pages that are served with status 200, by asking once for a page that cannot exist. */
export class Soft404s {
  constructor(
    private readonly records: Records,
    private readonly requests: Requests,
    private readonly rules: SiteRules,
    private readonly world: CrawlerWorld,
  ) {}

  needsProbe(job: Job, url: string): boolean {
    const probe = this.records.journal.get<Probe>(this.key(job, url));
    return !probe || this.world.clock.now() - probe.at >= PROBE_LIFE_MS;
  }

  async probe(job: Job, near: string): Promise<void> {
    const url = this.folder(job, near) + PROBE_NAME;
    const probe: Probe = { at: this.world.clock.now() };
    const answer =
      this.rules.permission(job, url).kind === 'allowed' ? await this.requests.send(job, { url }) : undefined;
    if (answer?.kind === 'interrupted') return;
    if (answer?.kind === 'response' && answer.location !== undefined) {
      probe.redirect = normaliseUrl(answer.location);
    } else if (answer?.kind === 'response' && answer.status === 200) {
      const reading = await this.world.read({
        url,
        headers: answer.headers,
        body: answer.body,
        selectors: job.selectors,
      });
      if (reading.kind === 'page' && reading.page.text !== '') probe.fingerprint = fingerprint(reading.page);
    }
    this.records.journal.set(this.key(job, near), probe);
  }

  /** Many sites answer every wrong address with their front page, so that is never taken for an error. */
  matches(job: Job, page: Page): boolean {
    const probe = this.records.journal.get<Probe>(this.key(job, page.url));
    if (!probe || page.url === this.folder(job, page.url)) return false;
    if (probe.redirect === page.url) return /404|error|not.?found|missing/i.test(`${pathOf(page.url)} ${page.title}`);
    return probe.fingerprint !== undefined && probe.fingerprint === fingerprint(page);
  }

  /** The probe stays inside the job's scope. */
  private folder(job: Job, url: string): string {
    const root = job.scope === 'path' ? rootFor(job, url) : undefined;
    return originOf(url) + (root?.slice(root.indexOf('/')) ?? '/');
  }

  private key(job: Job, url: string): string {
    return KEYS.missing(realmOf(job), this.folder(job, url));
  }
}
