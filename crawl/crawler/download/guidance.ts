import type { Page } from '../../read/page.js';
import { evidenceOf, type LinkEvidence } from '../../topic/link-cue.js';
import { relevanceOf } from '../../topic/relevance.js';
import { ON_TOPIC, type Topic } from '../../topic/topic.js';
import type { FormFiller } from '../forms/form-filler.js';
import type { OutLinks } from '../frontier/link-store.js';
import { isGuided, type Job, keyspaceOf } from '../model/job.js';
import { UNKEPT_REASONS } from '../model/skip-reasons.js';
import type { CrawlRecords } from '../state/records.js';
import { claimOf, keepsPage, type UrlClaim } from '../state/url-record.js';
import type { LinkScorer } from '../topic/link-scorer.js';
import { pageIn, type UrlObservation } from './observation.js';
import type { FollowedLinks } from './outcome-recorder.js';

/** A page off the topic whose links name the topic is worth this much of a page on it. */
const HUB_REWARD = 0.3;
/** A page of this relevance earns the full reward. One that barely passes earns little, so better ones are sought. */
const CLEARLY_ON_TOPIC = 0.8;

interface GuidedObservation {
  recorded: UrlObservation;
  followed?: FollowedLinks;
}

/** Decides what a job with a topic or with forms keeps of a page, and which of its links it follows. */
export class Guidance {
  constructor(
    private readonly records: CrawlRecords,
    private readonly scorer: Pick<LinkScorer, 'learn'>,
    private readonly forms: Pick<FormFiller, 'readPage' | 'readRedirect' | 'readError'>,
  ) {}

  /** Notes its verdict in the job's claim. The caller must record the result before its next `await`. */
  review(job: Job, url: string, seen: UrlObservation): GuidedObservation {
    const record = this.records.url(keyspaceOf(job), url);
    const claim = claimOf(record, job.id);
    if (!isGuided(job) || claim?.place === undefined) return { recorded: seen };
    const page = pageIn(seen);
    if (seen.kind === 'unusable' || seen.kind === 'failed') this.forms.readError(job, url);
    if (seen.kind === 'redirect') this.forms.readRedirect(job, url, seen.to);
    else if (!page && seen.kind !== 'unchanged' && seen.kind !== 'listing') this.learn(job, url, claim, 0);
    if (!page || (seen.kind !== 'page' && seen.kind !== 'gone')) return { recorded: seen };

    const all: OutLinks = seen.links ?? new Map();
    const { links, isResultList } = this.forms.readPage(job, claim, { page, links: all, forms: seen.extras?.forms });
    claim.unkept = isResultList ? 'result-list' : undefined;
    const evidence = job.topic && this.judge(job, job.topic, claim, page, seen.extras?.linkContexts);
    // A page that is marked noindex is left out for that reason, whatever it is about.
    if (seen.kind === 'gone' && !isResultList) claim.unkept = undefined;
    this.records.saveUrl(keyspaceOf(job), url, record);

    const followed = { links, evidence };
    const isKeptByOther = (other: UrlClaim): boolean => other.counted !== undefined && keepsPage(other);
    if (claim.unkept === undefined || (record.outcome?.kind === 'page' && record.claims.some(isKeptByOther))) {
      return { recorded: seen, followed };
    }
    const reason = UNKEPT_REASONS[claim.unkept];
    const confirmed = seen.kind === 'gone' && seen.confirmed;
    return { recorded: { kind: 'gone', reason, links, page, unkept: true, confirmed }, followed };
  }

  private judge(
    job: Job,
    topic: Topic,
    claim: UrlClaim,
    page: Page,
    contexts?: Map<string, string>,
  ): Map<string, LinkEvidence> {
    const relevance = (claim.relevance = relevanceOf(topic, page));
    if (relevance < ON_TOPIC) claim.unkept ??= 'off-topic';
    const evidence = evidenceOf(topic, page.links, contexts);
    // Menus name the topic on every page, so only links that are new to the job show that this page was worth its fetch.
    const isNew = (to: string): boolean => !claimOf(this.records.url(keyspaceOf(job), to), job.id);
    const leadsOn = [...evidence].some(([to, { anchor }]) => anchor >= CLEARLY_ON_TOPIC && isNew(to));
    this.learn(
      job,
      page.url,
      claim,
      Math.max(Math.min(1, relevance / CLEARLY_ON_TOPIC) ** 3, leadsOn ? HUB_REWARD : 0),
    );
    return evidence;
  }

  private learn(job: Job, url: string, { cue, counted }: UrlClaim, reward: number): void {
    if (counted !== job.round) this.scorer.learn(job, url, cue, reward);
  }
}
