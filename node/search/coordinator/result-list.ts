import { LRUCache } from 'lru-cache';
import { compareVersions, hostOf, type UrlVersion, versionOf } from '../../../crawl/mod.js';
import {
  adjusted,
  type Candidate,
  compareCandidates,
  counted,
  diversifyHosts,
  foldForms,
  type Hit,
  isStuffedFor,
  MAX_HITS,
  type PageId,
  type ParsedQuery,
  type PlanResult,
  preferNewest,
  preferredAmong,
  rerank,
  RERANK_WINDOW,
  SCORE_UNIT,
  surplusFactor,
  surplusVersions,
  typedWordsOf,
  withoutDuplicates,
} from '../../../index/mod.js';
import type { PeerId } from '../../../protocol/mod.js';
import type { SearchRequest } from './answer.js';
import { crowdedOut } from './crowding.js';
import { neighbourhood } from './graph.js';
import { askHomes } from './homes.js';
import type { MeaningSearch } from './meaning.js';
import type { Pace } from './pace.js';
import { type RaisedHosts, raisedHits } from './raised-hosts.js';
import type { MatchMode, Retrieval } from './retrieval.js';

/** HITS scores outside the leading community approach 0 without reaching it, so lower ones are dropped. */
const MIN_HITS_SCORE = SCORE_UNIT / 1000;
/** If this many pages of a full window are further versions, the newest is looked for among `VERSION_DEPTH` hits. */
const MANY_VERSIONS = 10;
const VERSION_DEPTH = 5 * RERANK_WINDOW;
/** Each of these results is compared with all those before it. */
const DEDUPLICATED_PER_STEP = 20;
/** A window is grouped by version more than once. */
const recentVersions = new LRUCache<string, UrlVersion>({ max: 2 * VERSION_DEPTH, memoMethod: versionOf });
const URL_VERSIONS = { versionOf: (url: string): UrlVersion => recentVersions.memo(url), compareVersions };
export const NAMED = 0;
const [STRICT, RELAXED] = [1, 2];

interface RetrievedPage extends Hit {
  tier: number;
  from: Retrieval;
}

export type RankedPage = RetrievedPage & Candidate;

export interface ResultList {
  /** There are at least as many results as were wanted, unless no more exist. */
  results: RankedPage[];
  complete: boolean;
  /** This estimates how many more results there are. */
  beyond: number;
  /** This estimates how many pages the words match. */
  matches: number;
  runs: PlanResult[];
}

interface FirstStage {
  found: RetrievedPage[];
  exhausted: boolean;
  matches: number;
  match: MatchMode;
}

/** Holds the operator's choices, which affect this node's results only. */
export interface LocalPreferences extends RaisedHosts {
  hides(url: string): boolean;
  /** Pages that these peers have signed are left out. */
  banned: ReadonlySet<PeerId>;
}

/** Builds as much of a query's result list as is wanted. The start of the list never depends on that length. */
export class ResultLister {
  readonly pace: Pace;
  private readonly runs: PlanResult[] = [];
  private readonly match: MatchMode | 'auto';
  /** This is the factor for the scores of one host's surplus results. */
  private readonly surplus: number;
  /** Caches evidence by corpus and page id. A page that is hidden here or gone has null. */
  private readonly seen = new Map<Retrieval, Map<number, Pick<Candidate, 'evidence' | 'host'> | null>>();

  constructor(
    private readonly retrievals: Retrieval[],
    private readonly parsed: ParsedQuery,
    private readonly request: Pick<SearchRequest, 'match' | 'signals'>,
    private readonly preferences: LocalPreferences,
    private readonly meaning?: MeaningSearch,
  ) {
    this.pace = retrievals[0].corpus.pace;
    this.match = request.match ?? 'auto';
    this.surplus = surplusFactor(typedWordsOf(parsed).length);
    for (const retrieval of retrievals) this.seen.set(retrieval, new Map());
  }

  async list(wanted: number): Promise<ResultList> {
    // Some of the window will drop out as duplicates.
    let depth = wanted <= RERANK_WINDOW / 2 ? RERANK_WINDOW : Math.min(MAX_HITS, wanted + RERANK_WINDOW / 2);
    const [first, named, near] = await Promise.all([this.firstStage(depth), this.named(), this.byMeaning()]);
    const head = await this.window(first, named, near);
    for (let stage = first; ; stage = await this.firstStage(depth)) {
      const results = [...head];
      await this.pace.inSteps(
        await this.candidates(stage.found.slice(RERANK_WINDOW)),
        DEDUPLICATED_PER_STEP,
        (some) => {
          results.push(...withoutDuplicates(some, results));
          return [];
        },
      );
      if (results.length >= wanted || stage.exhausted || depth === MAX_HITS) {
        const joined = head.filter((result) => !isAmong(stage.found, result)).length;
        const beyond = stage.exhausted ? 0 : Math.max(0, stage.matches - stage.found.length - joined);
        const matches = stage.exhausted ? stage.found.length : stage.matches;
        return { results, complete: stage.exhausted, beyond, matches, runs: this.runs };
      }
      depth = Math.min(MAX_HITS, depth * 3);
    }
  }

  /** Lists the hubs or authorities around the top results, best first. They need not have the query's words. */
  async around(role: 'hubs' | 'authorities'): Promise<ResultList> {
    const window = await this.window(await this.firstStage(RERANK_WINDOW), []);
    // A link farm would dominate HITS, so stuffed pages are roots only when there are no others.
    const unstuffed = window.filter((result) => !isStuffed(result));
    const roots = (unstuffed.length > 0 ? unstuffed : window).slice(0, RERANK_WINDOW);
    const scored = await Promise.all(
      this.retrievals.map(async (from) => {
        const graph = await neighbourhood(from.corpus, idsFrom(from, roots), (ids) =>
          from.scoresOf(ids, 'any', 'links'),
        );
        return [...graph[role]].map(([id, score]) => ({
          id,
          score: Math.round(score * SCORE_UNIT),
          day: 0,
          tier: STRICT,
          from,
        }));
      }),
    );
    const best = scored
      .flat()
      .filter(({ score }) => score >= MIN_HITS_SCORE)
      .sort(compareCandidates)
      .slice(0, 2 * RERANK_WINDOW);
    const results = withoutDuplicates(await this.candidates(best));
    return { results, complete: true, beyond: 0, matches: results.length, runs: this.runs };
  }

  /** An order by date cannot rank a page lower for a word that it lacks, so under `auto` those with all words come first. */
  private async firstStage(depth: number): Promise<FirstStage> {
    if (this.match !== 'auto' || this.parsed.order === 'score' || !this.canRelax()) {
      return this.top(this.match === 'all' ? 'all' : 'any', depth, STRICT);
    }
    const strict = await this.top('all', depth, STRICT);
    const loose = await this.top('any', depth, RELAXED);
    const rest = loose.found.filter((hit) => !isAmong(strict.found, hit));
    return { ...loose, found: [...strict.found, ...rest].slice(0, depth) };
  }

  private canRelax(): boolean {
    return this.retrievals.some((from) => JSON.stringify(from.query('all')) !== JSON.stringify(from.query('any')));
  }

  private async top(match: MatchMode, depth: number, tier: number): Promise<FirstStage> {
    const runs = await Promise.all(this.retrievals.map((from) => from.top(match, depth)));
    const aim = `for the best ${depth} pages with ${match} of the words`;
    this.runs.push({ ...runs[0], steps: stepsOf(this.retrievals, runs).map((step) => `${aim}, ${step}`) });
    const found = runs.flatMap(({ ranking }, i) => ranking.hits.map((hit) => foundIn(this.retrievals[i], hit, tier)));
    return {
      found: found.sort(compareCandidates).slice(0, depth),
      exhausted: found.length < depth,
      matches: runs.reduce((sum, { ranking }) => sum + ranking.matches, 0),
      match,
    };
  }

  private async named(): Promise<RetrievedPage[]> {
    const hits = await Promise.all(this.retrievals.map((from) => from.named()));
    const found = hits.flatMap((hit, i) => (hit ? foundIn(this.retrievals[i], hit, NAMED) : []));
    return found.sort(compareCandidates).slice(0, 1);
  }

  private async byMeaning(): Promise<RetrievedPage[]> {
    const hits = await this.meaning?.nearest(this.retrievals, this.match === 'all' ? 'all' : 'any');
    return (hits ?? []).flatMap((some, i) => some.map((hit) => foundIn(this.retrievals[i], hit, STRICT)));
  }

  private async window(stage: FirstStage, named: RetrievedPage[], near: RetrievedPage[] = []): Promise<RankedPage[]> {
    const byWords = [...named, ...stage.found.slice(0, RERANK_WINDOW)];
    const fused = [...byWords, ...near.filter((hit) => !isAmong(byWords, hit))];
    let [window] = await Promise.all([this.candidates(fused), this.meaning?.learn(fused)]);
    window = [...window, ...(await this.newerVersions(stage, window))];
    const spreads = this.parsed.order === 'score' && !this.parsed.sites;
    if (spreads && stage.found.length >= RERANK_WINDOW) window = [...window, ...(await this.otherHosts(stage, window))];
    window = [...window, ...(await this.onRaisedHosts(stage, window))];
    await this.meaning?.addEvidence(window);
    const rescored = await this.pace.step(() => this.rescored(window));
    await this.pace.pause();
    const distinct = withoutDuplicates(this.byVersion(rescored).sort(compareCandidates));
    const arranged = spreads ? diversifyHosts(distinct, this.surplus) : distinct;
    const best = Math.max(...arranged.map(({ score }) => score));
    return arranged.map((result) => (result.tier === NAMED ? adjusted(result, 'named by the query', best) : result));
  }

  private rescored(window: RankedPage[]): RankedPage[] {
    if (this.parsed.order === 'date') return window;
    const best = Math.max(SCORE_UNIT, ...window.map(({ score }) => score));
    return this.retrievals.flatMap((from) => {
      const weighted = from.weighted('all').words;
      const words = from.query('all').words.map((word, i) => ({ ...word, ...weighted[i] }));
      const own = window
        .filter((result) => result.from === from)
        .map((result) => adjusted(result, 'related', result.score + Math.round(best * from.similarity(result.id))));
      const multipliers = weighted.map(({ multiplier }) => multiplier);
      return foldForms(rerank(own, { words, signals: this.request.signals }), multipliers, NAMED).map((result) =>
        adjusted(result, 'your host weight', result.score * this.preferences.weightOf(result.host)),
      );
    });
  }

  private byVersion(window: RankedPage[]): RankedPage[] {
    return this.parsed.order === 'date' ? window : preferNewest(window, this.parsed.text, URL_VERSIONS);
  }

  /** Fetches the versions to show that a crowd of other versions has pushed out of the window. */
  private async newerVersions(stage: FirstStage, window: RankedPage[]): Promise<RankedPage[]> {
    if (this.parsed.order === 'date' || stage.found.length < RERANK_WINDOW) return [];
    if (surplusVersions(window, URL_VERSIONS) < MANY_VERSIONS) return [];
    const { found } = await this.firstStage(VERSION_DEPTH);
    const further = await this.candidates(found.slice(RERANK_WINDOW), 'other versions');
    return preferredAmong(window, further, this.parsed.text, URL_VERSIONS);
  }

  private otherHosts({ match, found }: FirstStage, window: RankedPage[]): Promise<RankedPage[]> {
    const { tier } = found[RERANK_WINDOW - 1];
    return crowdedOut(window, {
      spreadsHosts: this.surplus < 1,
      isUnwanted: (result) => this.preferences.weightOf(result.host) < 1 || isStuffed(result),
      elsewhere: async (hosts, k) => {
        const hits = await Promise.all(
          this.retrievals.map((from) => from.topElsewhere(match, this.knownTo(from, hosts), k)),
        );
        const others = hits.flatMap((some, i) => some.map((hit) => foundIn(this.retrievals[i], hit, tier)));
        return this.candidates(others.sort(compareCandidates), 'other hosts');
      },
    });
  }

  /** Keeps the hosts that a corpus has itself given, so that no peer hears the host of a private page. */
  private knownTo(from: Retrieval, hosts: string[]): string[] {
    if (from.corpus.private || this.retrievals.length === 1) return hosts;
    const known = new Set(Array.from(this.seen.get(from)?.values() ?? [], (page) => page?.host));
    return hosts.filter((host) => known.has(host));
  }

  /** Fetches the pages below the window that the operator's weights would lift into it. */
  private async onRaisedHosts({ match, found }: FirstStage, window: RankedPage[]): Promise<RankedPage[]> {
    if (this.parsed.order === 'date' || found.length < RERANK_WINDOW) return [];
    const { tier, score: floor } = found[RERANK_WINDOW - 1];
    const hits = await Promise.all(
      this.retrievals.map(async (from) =>
        (await raisedHits(from, match, this.preferences, floor / from.scale)).map((hit) => foundIn(from, hit, tier)),
      ),
    );
    const pages = await this.candidates(
      hits.flat().filter((hit) => !isAmong(window, hit)),
      'further hits',
    );
    return pages.filter(({ score, host }) => score * this.preferences.weightOf(host) > floor);
  }

  /** Fetches each page's evidence from its home, and leaves out the pages that this node hides. */
  private async candidates(found: RetrievedPage[], phase?: string): Promise<RankedPage[]> {
    await Promise.all(
      [...this.seen].map(async ([from, seen]) => {
        const ids = [...new Set(idsFrom(from, found))].filter((id) => !seen.has(id));
        const [answers, banned] = await Promise.all([from.evidence(ids, phase), this.signedByBanned(from, ids)]);
        for (const id of ids) {
          const evidence = this.isSuperseded(from, id) ? undefined : answers.get(id);
          const shown = evidence !== undefined && !banned.includes(id) && !this.preferences.hides(evidence.summary.url);
          seen.set(id, shown ? { evidence, host: hostOf(evidence.summary.url) } : null);
        }
      }),
    );
    return found.flatMap(({ id, score, day, tier, from }) => {
      const page = this.seen.get(from)?.get(id);
      // The fields are listed because V8 gives each spread and extended object its own shape, which is slow.
      return page ? { id, score, day, tier, from, evidence: page.evidence, host: page.host, adjustments: [] } : [];
    });
  }

  private isSuperseded(from: Retrieval, id: PageId): boolean {
    return !from.corpus.private && this.retrievals.some((other) => other !== from && other.corpus.supersedes?.(id));
  }

  private async signedByBanned({ corpus }: Retrieval, ids: PageId[]): Promise<PageId[]> {
    const { banned } = this.preferences;
    return banned.size === 0 ? [] : askHomes(corpus.homes('window'), ids, (home, mine) => home.signedBy(mine, banned));
  }
}

/** Returns the ids of those pages that came from one retrieval. */
export function idsFrom(retrieval: Retrieval, pages: RetrievedPage[]): PageId[] {
  return pages.flatMap(({ id, from }) => (from === retrieval ? id : []));
}

/** Describes the first stage over every corpus. The swarm's comes first, and the others are this node's alone. */
function stepsOf(retrievals: Retrieval[], [shared, ...own]: PlanResult[]): string[] {
  const ownSteps = own.flatMap(({ ranking: { hits } }, i) => {
    const pages = retrievals[i + 1].corpus.private ? "this node's private pages" : 'the pages that wait to be sent';
    return hits.length === 0 ? [] : `searched ${pages}: ${counted(hits.length, 'candidate')}`;
  });
  const hasOnlyOwn = ownSteps.length > 0 && shared.ranking.hits.length === 0;
  return [...(hasOnlyOwn ? ['searched the shared pages: none matches'] : shared.steps), ...ownSteps];
}

function isStuffed({ from, evidence }: RankedPage): boolean {
  return isStuffedFor(evidence, from.query('all').words);
}

function isAmong(found: RetrievedPage[], hit: RetrievedPage): boolean {
  return found.some(({ id, from }) => id === hit.id && from === hit.from);
}

function foundIn(from: Retrieval, { id, score, day }: Hit, tier: number): RetrievedPage {
  return { id, score: score * from.scale, day, tier, from };
}
