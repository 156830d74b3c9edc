import { hashText } from '../../read/hash-text.js';
import type { Page } from '../../read/page.js';
import { hostOf, originOf, pathOf, withoutQuery } from '../../url/url.js';
import { isCopyOf, isFrontPage } from '../duplicates/canonical.js';
import { hasSameWords } from '../duplicates/text-fingerprint.js';
import type { Frontier } from '../frontier/frontier.js';
import { deferredPosition } from '../frontier/priority.js';
import { type Job, type Keyspace, keyspaceOf } from '../model/job.js';
import { countExcluded, uncountExcluded } from '../state/account.js';
import { MAX_PATTERNS, MAX_REPOSITORIES, type PatternRecord } from '../state/pattern-record.js';
import { type CrawlRecords, KEYS } from '../state/records.js';
import type { UrlClaim, UrlRecord } from '../state/url-record.js';
import { commitReferenceOf } from './history.js';
import { addLinks, addRedirect, addText, type PageFeatures } from './page-features.js';
import { patternId, PatternStore } from './pattern-store.js';
import { type FetchVerdict, isSuspect, PatternYields } from './pattern-yields.js';
import {
  combinedPatternOf,
  isCombination,
  isDocumentId,
  patternOf,
  type UrlPattern,
  type UrlVariable,
} from './url-pattern.js';

/** Of a barren pattern's URLs, the 8th, the 32nd, the 128th and so on are fetched all the same. */
const FIRST_TRIAL = 8;
const TRIAL_GROWTH = 4;
const SIGN_IN = /log[-_]?[io]n(?![a-z])|sign[-_]?in(?![a-z])/i;

/** What a fetch gave, as far as it tells whether such URLs are worth fetching. */
export type FetchedContent =
  | { kind: 'page'; page: Page; links: Iterable<string> }
  /** The page may not be indexed, so only its links are of use. */
  | { kind: 'links'; links: Iterable<string> }
  | { kind: 'redirect'; to: string }
  /** The site asks the visitor to sign in. */
  | { kind: 'wall' };

interface PatternedUrl {
  pattern: UrlPattern;
  id: string;
  store: PatternStore;
  /** It is undefined until a URL of the pattern has been fetched. */
  learnt?: PatternRecord;
}

function isTrial(skipped: number): boolean {
  let next = FIRST_TRIAL;
  while (next < skipped) next *= TRIAL_GROWTH;
  return next === skipped;
}

function describe({ template, combined }: UrlPattern, futile: UrlVariable[]): string {
  const names = [...new Set(futile.map(({ name }) => name))];
  const parameters = names.flatMap((name) => (name.startsWith('?') ? `${name.slice(1)}=` : []));
  let subject = `other addresses like ${template}`;
  if (combined) subject = `other combinations under ${template.slice(0, -'**'.length)}`;
  else if (parameters.length > 0) subject = `other addresses of ${template} with ${parameters.join(' or ')}`;
  return `a trap: ${subject.slice(0, 300)} brought no new text and no new links`;
}

/**
 * Learns which of a host's URL patterns bring nothing new. Their URLs are first put off, then skipped but for a few
 * trials, and queued again if a trial or a recheck finds something. Seeds and URLs that were fetched before are exempt.
 *
 * It needs no list of parameter names. A fetch is useful if it shows a word, sentence, picture or link that no other
 * page of its pattern has shown, and barren otherwise.
 * - Of a copy of a canonical page, or a `noindex` page, only the links count.
 * - Of a redirect, only the target counts.
 * - A login form shows nothing, and nor does a file at a commit where the forge also links to the main branch.
 * - An error, or another wall, is neither useful nor barren.
 *
 * The filtered lists and histories that were fetched while it learnt stay in the index. Which of a few real pages among
 * very many barren URLs are missed depends on the order of the crawl.
 */
export class TrapDetector {
  constructor(
    private readonly records: CrawlRecords,
    private readonly frontier: Pick<Frontier, 'put' | 'reorder' | 'remove'>,
  ) {}

  /** Puts off or skips the URL whose turn has come, if that is called for. Returns whether it did. */
  withholds(job: Job, url: string, record: UrlRecord, claim: UrlClaim): boolean {
    if (claim.seed || record.checked !== undefined || record.listing || record.attempts || record.chain) return false;
    const keyspace = keyspaceOf(job);
    const found = this.classify(keyspace, url);
    if (!found) return false;
    const { pattern, id, store, learnt } = found;
    const yields = this.yieldsOf(found, learnt?.yields ?? {});
    const suspicion = yields.suspicion();
    const hasList = new Set(pattern.variables.map(({ name }) => name)).size < pattern.variables.length;
    if (record.deferred === undefined && (suspicion || hasList || this.variesAnother(keyspace, url))) {
      // Shuffled URLs give a fair sample of a pattern. Where a whole family is in doubt, each pattern's stay together.
      // A calendar is walked outwards, in both directions alike.
      const order = pattern.dated ? claim.depth : suspicion === 'family' ? 0 : hashText(pathOf(url));
      record.deferred = deferredPosition(pattern.variables.length, order);
      this.frontier.reorder(hostOf(url), url, record);
      this.records.saveUrl(keyspace, url, record);
      return true;
    }
    const futile = yields.futileVariables();
    if (!learnt || futile.length === 0 || learnt.trial === url) return false;
    store.saveRecord(id, learnt);
    if (!isTrial(learnt.skipped + 1)) learnt.skipped++;
    // A sign-in address would waste the trial, which passes to the next URL.
    else if (!SIGN_IN.test(pathOf(url))) {
      learnt.skipped++;
      learnt.trial = url;
      return false;
    }
    this.frontier.remove(hostOf(url), url, claim);
    record.excluded = describe(pattern, futile);
    record.trap = id;
    countExcluded(this.records, job, url, record.excluded);
    this.records.store.setRaw(KEYS.trapped(keyspace, hostOf(url), id, url), '');
    this.records.saveUrl(keyspace, url, record);
    return true;
  }

  /** Learns from a fetch whose outcome is on record. A recheck can only speak for a pattern. The caller saves the record. */
  learn(keyspace: Keyspace, url: string, record: UrlRecord, content: FetchedContent, isRecheck: boolean): void {
    const found = this.classify(keyspace, url);
    record.deferred = record.trap = undefined;
    if (!found) return;
    const { pattern, id, store } = found;
    const learnt = found.learnt ?? { yields: {}, skipped: 0 };
    const isOldRevision = this.isOldRevision(keyspace, url, record, found);
    const copy = this.copyOf(keyspace, url, record);
    const common = store.common();
    store.saveCommon(common);
    const yields = this.yieldsOf(found, learnt.yields);
    const features: PageFeatures = new Map();
    const isEmpty = ({ template }: UrlPattern): boolean => isSuspect(store.record(patternId(template))?.yields ?? {});
    if (content.kind === 'page' && !copy) addText(features, content.page, pattern, yields.hasOnlyKnownValues());
    if (content.kind === 'redirect') addRedirect(features, content.to);
    else if (content.kind !== 'wall' && !isOldRevision) addLinks(features, { url, pattern }, content.links, isEmpty);
    const news = isOldRevision ? new Set<number>() : store.unseen(id, features.keys());
    if (!pattern.dated && [...news].some((each) => features.get(each))) record.substantial = true;

    // All that the first page of a pattern holds is new, so it proves nothing unless it is known for a copy.
    const isFirst = !found.learnt;
    // Documents are marked noindex one by one, so one that is says nothing about the next.
    const isWithheld = content.kind === 'links' && isDocumentId(pattern);
    if (news.size > 0 && !isFirst) {
      if (isRecheck) yields.forgetValues();
      if (yields.count('useful') && learnt.skipped > 0) {
        learnt.skipped = 0;
        common.revived = [...new Set([...common.revived, id])].slice(-MAX_PATTERNS);
      }
    } else if (!isRecheck && !isWithheld && (news.size === 0 || copy === 'exact')) {
      yields.count(this.barrenVerdict(keyspace, url, pattern, content));
    }
    // A link to the URL itself is nothing new from now on.
    const own: PageFeatures = new Map();
    addLinks(own, { url, pattern }, [url], isEmpty);
    store.save(id, learnt, new Set([...news, ...store.unseen(id, [...yields.hashes(), ...own.keys()])]));
  }

  /** Queues the skipped URLs of the host's patterns that have proved useful again. */
  async revive(keyspace: Keyspace, host: string): Promise<void> {
    const { records } = this;
    const store = new PatternStore(records.store, keyspace, host);
    for (const id of store.common().revived) {
      for await (const url of records.store.scan(KEYS.trapped(keyspace, host, id, ''))) {
        records.store.delete(KEYS.trapped(keyspace, host, id, url));
        const record = records.url(keyspace, url);
        if (record.trap !== id) continue;
        record.trap = record.excluded = undefined;
        for (const claim of record.claims) {
          const job = records.job(claim.job);
          if (!job || job.state === 'cancelled' || claim.removed !== undefined) continue;
          uncountExcluded(records, job, url);
          this.frontier.put(host, url, record, claim);
        }
        records.saveUrl(keyspace, url, record);
        await records.store.waitForCapacity();
      }
      const common = store.common();
      store.saveCommon({ ...common, revived: common.revived.filter((other) => other !== id) });
    }
  }

  private classify(keyspace: Keyspace, url: string): PatternedUrl | undefined {
    const store = new PatternStore(this.records.store, keyspace, hostOf(url));
    const lookUp = (pattern: UrlPattern): PatternedUrl => {
      const id = patternId(pattern.template);
      return { pattern, id, store, learnt: store.record(id) };
    };
    const own = patternOf(url);
    const isGenerated = own?.dated || own?.variables.some(({ kind }) => kind === 'token');
    const combined = isGenerated ? undefined : combinedPatternOf(url);
    if (combined) {
      const found = lookUp(combined);
      if (isCombination(url, (other) => this.isKnown(keyspace, other))) return found;
      // The URLs that it combines may not be known, if the pages that link to them were skipped.
      if (found.learnt && this.yieldsOf(found, {}).hasOnlyKnownValues()) return found;
    }
    return own && lookUp(own);
  }

  private yieldsOf({ pattern, id, store }: PatternedUrl, own: PatternRecord['yields']): PatternYields {
    return new PatternYields(pattern, own, store.common().yields, (hashes) => store.unseen(id, hashes));
  }

  private isKnown(keyspace: Keyspace, url: string): boolean {
    return this.records.url(keyspace, url).claims.length > 0;
  }

  /** A login form is at its own address if the URL says so, or if it names a page to go back to. */
  private barrenVerdict(keyspace: Keyspace, url: string, pattern: UrlPattern, content: FetchedContent): FetchVerdict {
    if (content.kind === 'redirect') return SIGN_IN.test(pathOf(content.to)) ? 'locked' : 'barren';
    if (SIGN_IN.test(pathOf(url))) return 'sign-in';
    if (content.kind !== 'wall') return 'barren';
    const ways = pattern.variables.map(({ value }) => `${originOf(url)}/${value}`);
    const leadsBack = ways.some((other) => other !== url && this.isKnown(keyspace, other));
    return leadsBack ? 'sign-in' : 'locked';
  }

  /** Tells whether the URL adds a parameter to a known one, which should be fetched first and get the credit. */
  private variesAnother(keyspace: Keyspace, url: string): boolean {
    const plain = withoutQuery(url);
    if (plain === url) return false;
    if (this.records.url(keyspace, plain).claims.some(({ place }) => place !== undefined)) return true;
    const pairs = url.slice(plain.length + 1).split('&');
    const lessOne = (left: number): string => `${plain}?${pairs.filter((_, i) => i !== left).join('&')}`;
    return pairs.length > 1 && pairs.some((_, i) => this.isKnown(keyspace, lessOne(i)));
  }

  /** Tells whether a page is a copy of a canonical page that was fetched, so that its text will not be indexed. */
  private copyOf(keyspace: Keyspace, url: string, { outcome, fingerprint }: UrlRecord): 'exact' | 'near' | undefined {
    if (outcome?.kind !== 'page' || outcome.canonical === undefined || !fingerprint) return undefined;
    const theirs = this.records.url(keyspace, outcome.canonical).fingerprint;
    if (!theirs || !isCopyOf({ url, fingerprint }, { url: outcome.canonical, fingerprint: theirs })) return undefined;
    return hasSameWords(fingerprint, theirs) ? 'exact' : 'near';
  }

  /** Tells whether a URL shows something as it was at one commit. Notes the repository, to know its other views. */
  private isOldRevision(keyspace: Keyspace, url: string, { fingerprint }: UrlRecord, found: PatternedUrl): boolean {
    const commit = commitReferenceOf(url, found.pattern);
    if (!commit) return false;
    const common = found.store.common();
    if (commit.onBranches.some((other) => this.isKnown(keyspace, other))) {
      common.repositories = [...new Set([...common.repositories, commit.repository])].slice(-MAX_REPOSITORIES);
      found.store.saveCommon(common);
      return true;
    }
    if (commit.hasSubject && common.repositories.includes(commit.repository)) return true;
    const plain = { url: withoutQuery(url), fingerprint: this.records.url(keyspace, withoutQuery(url)).fingerprint };
    if (plain.url === url || !fingerprint || !plain.fingerprint || isFrontPage(plain.url)) return false;
    return isCopyOf({ url, fingerprint }, plain);
  }
}
