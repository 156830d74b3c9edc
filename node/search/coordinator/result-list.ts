import { hostOf } from '../../../crawl/mod.js';
import {
  adjusted,
  type Candidate,
  compareCandidates,
  type Hit,
  isStuffedFor,
  MAX_HITS,
  type PageId,
  type ParsedQuery,
  type PlanResult,
  rerank,
  SCORE_UNIT,
  spreadHosts,
  WINDOW,
  withoutDuplicates,
} from '../../../index/mod.js';
import type { PeerId } from '../../../protocol/mod.js';
import type { SearchRequest } from './answer.js';
import { crowdedOut } from './crowding.js';
import { neighbourhood } from './graph.js';
import { askHomes } from './homes.js';
import type { Match, Retrieval } from './retrieval.js';

/** Under `auto`, pages with any word follow if fewer than this have all. It is also the usual page of results. */
const FIRST_PAGE = 10;
/** Pages outside the leading community fade towards 0 without reaching it. */
const LEAST_IN_VIEW = SCORE_UNIT / 1000;
const [NAMED, STRICT, RELAXED] = [0, 1, 2];

interface RetrievedPage extends Hit {
  tier: number;
  from: Retrieval;
}

export type Result = RetrievedPage & Candidate;

export interface ResultList {
  /** At least as many as were wanted, unless that is all. */
  results: Result[];
  complete: boolean;
  /** About how many more there are. */
  beyond: number;
  relaxed: boolean;
  /** The runs of the plan, in order. */
  runs: PlanResult[];
}

interface FirstStage {
  found: RetrievedPage[];
  exhausted: boolean;
  matches: number;
  match: Match;
}

/** What only this node's operator has said. */
export interface LocalPreferences {
  hides(url: string): boolean;
  weightOf(host: string): number;
  /** What these peers have signed is not believed. */
  banned: ReadonlySet<PeerId>;
}

/** A query has one list of results. This makes as much of it as is wanted, and its start never depends on how much. */
export class ResultLister {
  private readonly runs: PlanResult[] = [];
  /** By corpus and id. Null for a page that is hidden here, or gone. */
  private readonly seen = new Map<Retrieval, Map<number, Pick<Candidate, 'evidence' | 'host'> | null>>();

  constructor(
    private readonly retrievals: Retrieval[],
    private readonly parsed: ParsedQuery,
    private readonly request: Pick<SearchRequest, 'match' | 'signals'>,
    private readonly preferences: LocalPreferences,
  ) {
    for (const retrieval of retrievals) this.seen.set(retrieval, new Map());
  }

  async list(wanted: number): Promise<ResultList> {
    // Some of the window will drop out as duplicates.
    let depth = wanted <= WINDOW / 2 ? WINDOW : Math.min(MAX_HITS, wanted + WINDOW / 2);
    const [first, named] = await Promise.all([this.firstStage(depth), this.named()]);
    const head = await this.window(first, named);
    for (let stage = first; ; stage = await this.firstStage(depth)) {
      const results = [...head, ...withoutDuplicates(await this.candidates(stage.found.slice(WINDOW)), head)];
      if (results.length >= wanted || stage.exhausted || depth === MAX_HITS) {
        const relaxed = this.match === 'auto' && stage.found.some(({ tier }) => tier === RELAXED);
        const joined = head.filter((result) => !isAmong(stage.found, result)).length;
        const beyond = stage.exhausted ? 0 : Math.max(0, stage.matches - stage.found.length - joined);
        return { results, complete: stage.exhausted, beyond, relaxed, runs: this.runs };
      }
      depth = Math.min(MAX_HITS, depth * 3);
    }
  }

  /** The hubs or authorities around the window, the best first. They need not have the query's words. */
  async around(role: 'hubs' | 'authorities'): Promise<ResultList> {
    const window = await this.window(await this.firstStage(WINDOW), []);
    // A farm is the densest community there is, so its pages are no roots while there are others.
    const honest = window.filter((result) => !isStuffed(result));
    const roots = (honest.length > 0 ? honest : window).slice(0, WINDOW);
    const scored = await Promise.all(
      this.retrievals.map(async (from) => {
        const graph = await neighbourhood(
          from.corpus,
          roots.flatMap((hit) => (hit.from === from ? hit.id : [])),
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
      .filter(({ score }) => score >= LEAST_IN_VIEW)
      .sort(compareCandidates)
      .slice(0, 2 * WINDOW);
    const results = withoutDuplicates(await this.candidates(best));
    return { results, complete: true, beyond: 0, relaxed: false, runs: this.runs };
  }

  private get match(): NonNullable<SearchRequest['match']> {
    return this.request.match ?? 'auto';
  }

  private async firstStage(depth: number): Promise<FirstStage> {
    const strict = await this.top(this.match === 'any' ? 'any' : 'all', depth, STRICT);
    if (this.match !== 'auto' || strict.found.length >= FIRST_PAGE || !this.canRelax()) return strict;
    const loose = await this.top('any', depth, RELAXED);
    const rest = loose.found.filter((hit) => !isAmong(strict.found, hit));
    return { ...loose, found: [...strict.found, ...rest].slice(0, depth) };
  }

  private canRelax(): boolean {
    return this.retrievals.some((from) => JSON.stringify(from.query('all')) !== JSON.stringify(from.query('any')));
  }

  private async top(match: Match, depth: number, tier: number): Promise<FirstStage> {
    const runs = await Promise.all(this.retrievals.map((from) => from.top(match, depth)));
    this.runs.push(runs[0]);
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

  private async window(stage: FirstStage, named: RetrievedPage[]): Promise<Result[]> {
    let window = await this.candidates([...named, ...stage.found.slice(0, WINDOW)]);
    const spreads = this.parsed.order === 'score' && !this.parsed.sites;
    if (spreads && stage.found.length >= WINDOW) window = [...window, ...(await this.otherHosts(stage, window))];
    const distinct = withoutDuplicates(this.rescored(window).sort(compareCandidates));
    const arranged = spreads ? spreadHosts(distinct) : distinct;
    const best = Math.max(...arranged.map(({ score }) => score));
    return arranged.map((result) => (result.tier === NAMED ? adjusted(result, 'named by the query', best) : result));
  }

  private rescored(window: Result[]): Result[] {
    if (this.parsed.order === 'date') return window;
    const best = Math.max(SCORE_UNIT, ...window.map(({ score }) => score));
    return this.retrievals.flatMap((from) => {
      const weighted = from.weighted('all').words;
      const words = from.query('all').words.map((word, i) => ({ ...word, ...weighted[i] }));
      const own = window
        .filter((result) => result.from === from)
        .map((result) => adjusted(result, 'related', result.score + Math.round(best * from.likeness(result.id))));
      return rerank(own, { words, signals: this.request.signals }).map((result) =>
        adjusted(result, 'your host weight', result.score * this.preferences.weightOf(result.host)),
      );
    });
  }

  private otherHosts({ match, found }: FirstStage, window: Result[]): Promise<Result[]> {
    const { tier } = found[WINDOW - 1];
    return crowdedOut(window, {
      isUnwanted: (result) => this.preferences.weightOf(result.host) < 1 || isStuffed(result),
      elsewhere: async (hosts, k) => {
        const hits = await Promise.all(this.retrievals.map((from) => from.topElsewhere(match, hosts, k)));
        const others = hits.flatMap((some, i) => some.map((hit) => foundIn(this.retrievals[i], hit, tier)));
        return this.candidates(others.sort(compareCandidates), 'other hosts');
      },
    });
  }

  /** Asks the homes what the pages are, and leaves out those that this node hides. */
  private async candidates(found: RetrievedPage[], phase?: string): Promise<Result[]> {
    await Promise.all(
      [...this.seen].map(async ([from, seen]) => {
        const ids = [...new Set(found.flatMap((hit) => (hit.from === from && !seen.has(hit.id) ? hit.id : [])))];
        const [answers, disbelieved] = await Promise.all([from.evidence(ids, phase), this.ofBanned(from, ids)]);
        for (const id of ids) {
          const evidence = answers.get(id);
          const shown =
            evidence !== undefined && !disbelieved.includes(id) && !this.preferences.hides(evidence.summary.url);
          seen.set(id, shown ? { evidence, host: hostOf(evidence.summary.url) } : null);
        }
      }),
    );
    return found.flatMap(({ id, score, day, tier, from }) => {
      const page = this.seen.get(from)?.get(id);
      // Spelled out, since V8 gives each object that is spread and extended a shape of its own, which slows every use.
      return page ? { id, score, day, tier, from, evidence: page.evidence, host: page.host, adjustments: [] } : [];
    });
  }

  private async ofBanned({ corpus }: Retrieval, ids: PageId[]): Promise<PageId[]> {
    const { banned } = this.preferences;
    return banned.size === 0 ? [] : askHomes(corpus.homes('window'), ids, (home, mine) => home.signedBy(mine, banned));
  }
}

function isStuffed({ from, evidence }: Result): boolean {
  return isStuffedFor(evidence, from.query('all').words);
}

function isAmong(found: RetrievedPage[], hit: RetrievedPage): boolean {
  return found.some(({ id, from }) => id === hit.id && from === hit.from);
}

function foundIn(from: Retrieval, { id, score, day }: Hit, tier: number): RetrievedPage {
  return { id, score: score * from.scale, day, tier, from };
}
