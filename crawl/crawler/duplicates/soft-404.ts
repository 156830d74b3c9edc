import { hash } from 'node:crypto';
import type { Page } from '../../read/page.js';
import { normaliseUrl, originOf, pathOf } from '../../url/url.js';
import { type Job, keyspaceOf } from '../model/job.js';
import type { CrawlerWorld } from '../model/ports.js';
import type { PoliteFetcher } from '../politeness/polite-fetcher.js';
import type { RobotsCache } from '../politeness/robots-cache.js';
import type { SampleResponse } from '../politeness/sample-fetcher.js';
import { rootFor } from '../scope/scope.js';
import { type CrawlRecords, DAY_MS, KEYS } from '../state/records.js';

export const PROBE_NAME = 'rookery-checks-for-soft-404';
const PROBE_LIFE_MS = 7 * DAY_MS;

/** Records how a folder answers for a page that cannot exist. After a real 404, neither optional field is set. */
interface Soft404Probe {
  at: number;
  fingerprint?: string;
  redirect?: string;
  /** The answer needs scripts, and its job did not ask for them to be run. */
  unrendered?: boolean;
}

/** Finds what an answer shows once its scripts have run: a page, or the URL that it moves on to. */
interface ProbeRendering {
  render: (url: string, response: SampleResponse) => Promise<{ page?: Page; to?: string }>;
  signal: AbortSignal;
}

/** Hashes a page's words without any mention of its own address, which error pages often repeat. */
export function fingerprint({ url, title, text }: Page): string {
  const path = pathOf(url);
  const bare = path.split('?', 1)[0];
  const name = bare.split('/').findLast(Boolean);
  const words = `${title} ${text}`.split(/\s+/).filter((word) => {
    const core = word.replace(/^["'“‘(<]+|["'”’)>.,:;!]+$/g, '');
    return core !== name && core !== bare.slice(1) && !word.includes(bare);
  });
  return hash('sha256', words.join(' '), 'base64url');
}

/**
 * Finds error pages that are served with status 200, by asking once for a page that cannot exist. A page with the same
 * text is left out, unless it is a seed or its folder's own page.
 */
export class Soft404Detector {
  constructor(
    private readonly records: CrawlRecords,
    private readonly requests: Pick<PoliteFetcher, 'send'>,
    private readonly robots: Pick<RobotsCache, 'permission'>,
    private readonly world: Pick<CrawlerWorld, 'clock' | 'read'>,
  ) {}

  needsProbe(job: Job, url: string): boolean {
    const probe = this.records.store.get<Soft404Probe>(this.key(job, url));
    return (
      !probe || (probe.unrendered === true && job.render === true) || this.world.clock.now() - probe.at >= PROBE_LIFE_MS
    );
  }

  async probe(job: Job, near: string, rendering: ProbeRendering): Promise<void> {
    const url = this.folder(job, near) + PROBE_NAME;
    const probe: Soft404Probe = { at: this.world.clock.now() };
    const answer =
      this.robots.permission(job, url).kind === 'allowed' ? await this.requests.send(job, { url }) : undefined;
    if (answer?.kind === 'interrupted') return;
    if (answer?.kind === 'response' && answer.location !== undefined) {
      probe.redirect = normaliseUrl(answer.location);
    } else if (answer?.kind === 'response' && answer.status === 200) {
      const { headers, body } = answer;
      const parsed = await this.world.read({ url, headers, body, selectors: job.selectors });
      let page = parsed.kind === 'page' ? parsed.page : undefined;
      const isShell = parsed.kind === 'page' && parsed.needsScripts && !parsed.noindex;
      if (isShell && job.render) {
        ({ page, to: probe.redirect } = await rendering.render(url, answer));
        if (rendering.signal.aborted) return;
      } else if (isShell) probe.unrendered = true;
      if (page && page.text !== '') probe.fingerprint = fingerprint(page);
    }
    this.records.store.set(this.key(job, near), probe);
  }

  /** Many sites answer every wrong address with their front page, so the front page is never taken for an error. */
  matches(job: Job, page: Page): boolean {
    const probe = this.records.store.get<Soft404Probe>(this.key(job, page.url));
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
    return KEYS.missing(keyspaceOf(job), this.folder(job, url));
  }
}
