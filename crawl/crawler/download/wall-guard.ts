import type { Page } from '../../read/page.js';
import { wallBehindRedirect, type WallKind, wallReason } from '../../read/wall-kinds.js';
import { hostOf } from '../../url/url.js';
import type { Soft404Detector } from '../duplicates/soft-404.js';
import { type Job, keyspaceOf } from '../model/job.js';
import type { CrawlerWorld } from '../model/ports.js';
import { backOffFromWall } from '../politeness/delays.js';
import type { CrawlRecords } from '../state/records.js';
import { withCookies } from './cookies.js';
import type { Landing, Lookahead } from './lookahead.js';
import type { NoticeDetector } from './notices.js';
import { outlineOf, pageIn, type UrlObservation } from './observation.js';

/** After this many walls in a row, a page that was served before is asked for, to see whether the whole site is closed. */
const WALLS_BEFORE_CHECK = 3;
/** Sites keep these in front of some pages for good, so waiting would not help, and would hold up the other pages. */
const LASTING_WALLS = new Set<WallKind>(['login', 'consent']);
const DOUBTED_NOINDEX = {
  kind: 'unusable',
  reason: `${wallReason('challenge')}, to judge by its few words, script and noindex`,
  noindex: true,
} as const;

type Redirect = Extract<UrlObservation, { kind: 'redirect' }>;
type Wall = Extract<UrlObservation, { kind: 'wall' }>;

/**
 * Keeps a stored page from giving way to a wall that one response does not reveal, and backs off from walls.
 *
 * Before a redirect replaces a stored page, it is followed on the same host, even outside the job's folder, and the
 * page stays if it ends at a wall or a failure. A target on another host is judged by what this crawler knows of it, or
 * else by its address, such as `/login`.
 *
 * A wall with no known words, markers or form still replaces a page that is no seed and of which this crawler has no
 * record. If it stands in front of one page alone, only `DOUBT_MS` in no-news.ts holds it off.
 */
export class WallGuard {
  constructor(
    private readonly records: CrawlRecords,
    readonly lookahead: Lookahead,
    private readonly notices: NoticeDetector,
    private readonly soft404s: Pick<Soft404Detector, 'matches'>,
    private readonly world: Pick<CrawlerWorld, 'clock' | 'peers'>,
  ) {}

  /** Returns the observation that is to be recorded. It may make further requests to the URL's host. */
  async review(job: Job, url: string, observation: UrlObservation): Promise<UrlObservation> {
    const page = pageIn(observation);
    let reviewed = observation;
    if (observation.kind === 'redirect') reviewed = await this.reviewRedirect(job, url, observation);
    else if (page && !this.hasSameBytes(job, url, observation) && (await this.isNotice(job, url, page)))
      reviewed = wallOf('notice');
    else if (this.mayBeChallenge(job, url, observation)) reviewed = DOUBTED_NOINDEX;

    const host = hostOf(url);
    if (reviewed.kind === 'wall') await this.backOff(job, url, reviewed);
    else if (reviewed.kind === 'unusable' && reviewed.reason === 'status 403')
      await this.backOff(job, url, wallOf('denial'));
    else if ((reviewed.kind === 'page' || reviewed.kind === 'unchanged') && this.records.host(host).walls) {
      this.records.updateHost(host, { walls: undefined });
    }
    return reviewed;
  }

  /** The stored bytes are no notice, even if a newer extractor finds less text or another title in them. */
  private hasSameBytes(job: Job, url: string, observation: UrlObservation): boolean {
    const { outcome } = this.records.url(keyspaceOf(job), url);
    return observation.kind === 'page' && outcome?.kind === 'page' && outcome.group === observation.group;
  }

  /** A page that is only taken out of search engines keeps its title. */
  private mayBeChallenge(job: Job, url: string, observation: UrlObservation): boolean {
    if (observation.kind !== 'gone' || !observation.isDoubtful || observation.page === undefined) return false;
    const { outcome, outline } = this.records.url(keyspaceOf(job), url);
    return outcome?.kind === 'page' && outline?.title !== outlineOf(observation.page).title;
  }

  private isNotice(job: Job, url: string, page: Page): Promise<boolean> {
    return this.notices.isNotice(job, url, page, this.soft404s.matches(job, page));
  }

  private async reviewRedirect(job: Job, url: string, redirect: Redirect): Promise<UrlObservation> {
    const { outcome, chain } = this.records.url(keyspaceOf(job), url);
    // The page may have been imported, or stored by a crawler whose records did not reach this one.
    if (outcome?.kind !== 'page' && (await this.world.peers.storedTitle(job, url)) === undefined) return redirect;
    const held = { ...redirect, temporary: true, overPage: true };
    if (redirect.to === url) return held;
    const jar = withCookies(chain?.cookies, url, redirect.setCookie);
    const landing = await this.lookahead.follow(job, hostOf(url), redirect.to, jar);
    const wall = await this.wallAt(job, url, landing);
    if (wall !== undefined) {
      const how = redirect.temporary ? 'redirects temporarily' : 'redirects';
      return { ...wall, reason: `${wall.reason}; it ${how} to ${landing.url.slice(0, 200)}`, links: undefined };
    }
    const isUnseen = landing.isPutOff === true && this.records.url(keyspaceOf(job), landing.url).outcome === undefined;
    return redirect.temporary || isUnseen || landing.observation?.kind === 'failed' ? held : redirect;
  }

  private async wallAt(job: Job, from: string, { url, observation }: Landing): Promise<Wall | undefined> {
    const { wall, outcome } = this.records.url(keyspaceOf(job), url);
    if (observation === undefined) {
      const known = wall ?? (outcome?.kind === 'page' ? undefined : wallBehindRedirect(from, url));
      return known && wallOf(known);
    }
    if (observation.kind === 'wall') return { ...observation, retry: false };
    const page = pageIn(observation);
    // Pages that are merged into one that was there before have really moved.
    if (page && outcome?.kind !== 'page' && (await this.isNotice(job, from, page))) return wallOf('notice');
    // A login form that scripts draw, or a bare 401 or 403, is known by its address.
    const guess = observation.kind === 'unusable' ? wallBehindRedirect(from, url) : undefined;
    return guess && wallOf(guess);
  }

  private async backOff(job: Job, url: string, { wall, reason, retry }: Wall): Promise<void> {
    const { records } = this;
    const host = hostOf(url);
    // A status such as 503 has begun a back-off of its own.
    if (retry) return void records.updateHost(host, { failure: reason });
    const isStored = records.url(keyspaceOf(job), url).outcome?.kind === 'page';
    if (LASTING_WALLS.has(wall) || (wall === 'denial' && !isStored)) return;
    let walls = (records.host(host).walls ?? 0) + 1;
    if (walls % WALLS_BEFORE_CHECK === 0 && (await this.isSiteOpen(job, url))) walls = 0;
    backOffFromWall(records.updateHost(host, { walls }), this.world.clock.now(), reason);
  }

  private async isSiteOpen(job: Job, url: string): Promise<boolean> {
    const witness = await this.witness(job, url);
    if (witness === undefined) return false;
    // An answer that was kept may be from before the walls began.
    this.lookahead.take(job, witness, '');
    const { observation } = await this.lookahead.follow(job, hostOf(url), witness);
    return observation?.kind === 'page' && !(await this.isNotice(job, witness, observation.page));
  }

  /** Returns a page of the URL's host that was served when it was last asked for. */
  private async witness(job: Job, url: string): Promise<string | undefined> {
    for await (const [other, { outcome, failure }] of this.notices.otherUrls(job, url, true)) {
      if (outcome?.kind === 'page' && failure === undefined) return other;
    }
    return undefined;
  }
}

function wallOf(wall: WallKind): Wall {
  return { kind: 'wall', wall, reason: wallReason(wall) };
}
