import type { Page } from '../../read/page.js';
import { hostOf } from '../../url/url.js';
import type { Job } from '../model/job.js';
import type { CrawlerWorld } from '../model/ports.js';
import type { Lookahead } from './lookahead.js';
import { pageIn } from './observation.js';

const MAX_HOSTS = 3;

export type ExampleAccess = Pick<Job, 'typed' | 'credentials' | 'selectors'>;

/** Fetches the operator's example pages from this node, under the crawler's robots.txt rules, delays and address guard. */
export class ExampleReader {
  private readings = 0;

  constructor(
    private readonly lookahead: Pick<Lookahead, 'follow'>,
    private readonly world: Pick<CrawlerWorld, 'policy'>,
  ) {}

  /** Resolves with the page at the end of the URL's redirects, or with the reason why there is none. */
  async read(start: string, access: ExampleAccess): Promise<Page | string> {
    const bounds = { scope: 'web' as const, roots: [], include: [], exclude: [] };
    // A new round keeps the answers of an earlier reading from being used again.
    const turn = { id: 'example', round: ++this.readings, pass: 1, state: 'running' as const };
    const job: Job = { ...bounds, ...turn, ...access, private: true, own: true };
    let url = start;
    for (let hosts = 0; hosts < MAX_HOSTS; hosts++) {
      const refusal = this.world.policy.refusal(job, hostOf(url));
      if (refusal !== undefined) return refusal;
      const { url: landing, observation, isPutOff } = await this.lookahead.follow(job, hostOf(url), url);
      if (observation) return pageIn(observation) ?? ('reason' in observation ? observation.reason : 'it is no page');
      if (isPutOff) return 'its host must be left alone for a while';
      if (hostOf(landing) === hostOf(url)) return 'its host does not answer, or its robots.txt forbids it';
      url = landing;
    }
    return 'its redirects never end';
  }
}
