import { decodeBody } from '../../read/charset.js';
import { mediaTypeOf } from '../../read/media-type.js';
import type { Page } from '../../read/page.js';
import type { FetchedResource } from '../../read/resource.js';
import { normaliseUrl } from '../../url/url.js';
import type { Job } from '../model/job.js';
import type { CrawlerWorld } from '../model/ports.js';
import type { SampleResponse } from '../politeness/sample-fetcher.js';
import type { LoadingPage, SubresourceLoader } from '../rendering/subresource-loader.js';
import type { CrawlRecords } from '../state/records.js';
import type { UrlRecord } from '../state/url-record.js';
import { cookiesFor } from './cookies.js';
import { interpretResponse, pageIn, type UrlObservation } from './observation.js';

const NOT_RENDERED = 'it needs scripts, and was not rendered';
const RENDERING_FAILED = 'it could not be rendered';

type Unusable = Extract<UrlObservation, { kind: 'unusable' }>;

/** A response that has no text until its scripts have run. */
export interface ScriptedPage {
  request: Pick<FetchedResource, 'url' | 'selectors' | 'extras'>;
  response: SampleResponse;
  record: Pick<UrlRecord, 'claims' | 'outcome' | 'attempts' | 'chain'>;
}

/** Has a page's scripts run, if a job asks for that, and reads the document that they make like any other. */
export class PageRenderer {
  constructor(
    private readonly records: CrawlRecords,
    private readonly loader: SubresourceLoader,
    private readonly world: Pick<CrawlerWorld, 'clock' | 'read' | 'policy' | 'renderer'>,
  ) {}

  /**
   * Resolves with undefined if no job wants the page rendered. Each job that has reached the URL counts, or else a
   * refresh for one job would remove the page of another. The result means nothing if the signal has fired.
   */
  async observe(
    fetching: Job,
    page: ScriptedPage,
    shell: Unusable,
    signal: AbortSignal,
  ): Promise<UrlObservation | undefined> {
    const { policy } = this.world;
    const others = page.record.claims.flatMap(({ job, removed }) => (removed ? [] : (this.records.job(job) ?? [])));
    const asking = [fetching, ...others].filter(({ render, state }) => render && state !== 'cancelled');
    if (asking.length === 0) return undefined;
    // Such a page is either not to be indexed or a challenge, whose script must not be run.
    if (shell.noindex) return { ...shell, reason: 'it is marked noindex, so its scripts were not run' };
    const job = asking.find((each) => policy.mayRender?.(each));
    const declined = `${NOT_RENDERED}: the member that crawls its host renders only for itself`;
    const seen = job ? await this.render(job, page, signal) : ({ kind: 'unusable', reason: declined } as const);
    // The links that the page has without its scripts are followed in any case.
    return seen.kind === 'unusable' ? { links: shell.links, ...seen } : seen;
  }

  /** Renders the answer to a URL that cannot exist, since an app's server gives the same file for every URL. */
  async probe(
    job: Job,
    url: string,
    response: SampleResponse,
    signal: AbortSignal,
  ): Promise<{ page?: Page; to?: string }> {
    if (!this.world.policy.mayRender?.(job)) return {};
    const request = { url, selectors: job.selectors };
    const seen = await this.render(job, { request, response, record: { claims: [] } }, signal);
    return { page: pageIn(seen), to: seen.kind === 'redirect' ? seen.to : undefined };
  }

  private async render(job: Job, scripted: ScriptedPage, signal: AbortSignal): Promise<UrlObservation> {
    const { request, response, record } = scripted;
    const { renderer, read, clock } = this.world;
    const fault = renderer ? await renderer.fault() : 'this node has no browser';
    if (!renderer || fault !== undefined) return { kind: 'unusable', reason: `${NOT_RENDERED}: ${fault}` };
    const { url } = request;
    const { origin, pathname, search } = new URL(url);
    const page: LoadingPage = { job, url, private: response.private };
    const xhtml = mediaTypeOf(response.headers) === 'application/xhtml+xml';
    const carried = cookiesFor(record.chain?.cookies, url).split('; ').filter(Boolean);
    const outcome = await renderer.render({
      url: origin + pathname + search,
      html: decodeBody(response.body, 'markup', response.headers['content-type']),
      xhtml,
      cookies: [...carried.map((pair) => `${pair}; Path=/`), ...(response.headers['set-cookie']?.split('\n') ?? [])],
      load: (subresource, closed) => this.loader.load(page, subresource, closed),
      signal,
    });
    if (outcome.kind === 'failed') return { ...outcome, reason: `${RENDERING_FAILED}: ${outcome.reason}` };

    // What an app shows while its server fails must not replace a page. A new page is taken so at the second attempt.
    if (page.incomplete !== undefined && (record.outcome?.kind === 'page' || !record.attempts)) {
      return { kind: 'failed', reason: `${RENDERING_FAILED} without ${page.incomplete}`, retry: true };
    }
    if (outcome.kind === 'redirect') return scriptRedirect(url, outcome.to);
    const headers = {
      ...response.headers,
      'content-type': `${xhtml ? 'application/xhtml+xml' : 'text/html'}; charset=utf-8`,
    };
    // The file's date is that of the app, and not of what it shows.
    Reflect.deleteProperty(headers, 'last-modified');
    const body = new TextEncoder().encode(outcome.html);
    const seen = await interpretResponse(request, { ...response, headers, body }, read, clock.now());
    if (seen.kind !== 'unusable' || seen.links === undefined || seen.noindex) return seen;
    let reason = `${RENDERING_FAILED}: it has no text even after its scripts have run`;
    if (page.missed) reason += `; it could not load ${page.missed.what}`;
    if (outcome.unsent !== undefined) reason += `; it asked for ${outcome.unsent}, and only GET requests are sent`;
    if (page.incomplete !== undefined) return { kind: 'failed', reason, retry: true };
    return { ...seen, reason };
  }
}

/** A script may decide otherwise next time, so its redirect is temporary. A password stays within its origin. */
function scriptRedirect(from: string, target: string): UrlObservation {
  const [source, url] = [new URL(from), new URL(target)];
  const { username = '', password = '' } = url.origin === source.origin ? source : {};
  const to = normaliseUrl(Object.assign(url, { username, password }).href);
  if (to === undefined) return { kind: 'unusable', reason: 'it redirects to an address that is not crawled' };
  return { kind: 'redirect', to, temporary: true };
}
