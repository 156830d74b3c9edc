import {
  type Candidate,
  closeness,
  compareHits,
  embeddedQueryText,
  type Hit,
  leastCloseness,
  meaningScores,
  type PageId,
  type PageSimilarity,
  type ParsedQuery,
  PartitionSet,
  proseShare,
  roundQuery,
  SCORE_UNIT,
} from '../../../index/mod.js';
import type { EmbeddedQuery, SimilarPage } from '../../../protocol/mod.js';
import { modelId } from '../../inference/pins.js';
import type { PageRepository } from '../../pages/repository.js';
import { figure } from '../../runtime/figures.js';
import { groupBy } from '../../runtime/grouping.js';
import type { MeaningUse, SearchRequest } from './answer.js';
import { askHomes } from './homes.js';
import type { MatchMode, Retrieval } from './retrieval.js';
import type { LocalShards } from './scatter-gather.js';

/** The scan finds this many pages by their own vector, and their passages then decide which join the window. */
export const SCANNED = 200;
const CANDIDATES = 20;

const BY_WORDS = 'this search went by words alone';

/** Says why a search went by words alone, if its user has reason to expect more. */
export function withoutModel(
  { world, swarm, shared }: LocalShards,
  own: PageRepository,
  request: SearchRequest,
): MeaningUse | undefined {
  const state = world.models?.states.embedder ?? 'missing';
  if (state === 'ready' || request.meaning === false || (request.view ?? 'pages') !== 'pages') return undefined;
  const isExpected =
    state === 'damaged' ||
    request.meaning === true ||
    (request.private ? [shared, own] : [shared]).some(({ vectors }) => (vectors?.embedded ?? 0) > 0) ||
    swarm.roster.active().some(({ model }) => model > 0);
  const cause = state === 'missing' ? 'has no model' : 'has a model that is damaged or is not the pinned one';
  const notice = `${BY_WORDS}, since this node ${cause}; "rookery model install" fetches it`;
  return isExpected ? { used: false, notice } : undefined;
}

/** Finds the pages that are close to one query in meaning, and learns how close the other candidates are. */
export class MeaningSearch {
  private readonly known = new Map<Retrieval, Map<PageId, PageSimilarity | undefined>>();
  private readonly pages = { done: 0, total: 0 };
  private otherModel = false;

  private constructor(
    private readonly query: EmbeddedQuery,
    private readonly proseShare: number,
  ) {}

  /** Makes the query's vector, if the search is to go by meaning and this node's model is ready. */
  static async start(
    { models }: LocalShards['world'],
    parsed: ParsedQuery,
    { meaning = true, view = 'pages' }: SearchRequest,
  ): Promise<MeaningSearch | undefined> {
    if (!meaning || view !== 'pages' || models?.states.embedder !== 'ready') return undefined;
    const text = embeddedQueryText(parsed);
    if (text === undefined) return undefined;
    const vector = await models.embed(text, 'query');
    return (
      vector &&
      new MeaningSearch({ model: modelId(models.pins.embedder), vector: roundQuery(vector) }, proseShare(text))
    );
  }

  /** Vectors of two models cannot be compared, and a ranking by those of some partitions alone would be skewed. */
  get isUsed(): boolean {
    return !this.otherModel && this.pages.done > 0;
  }

  get use(): MeaningUse {
    const { done, total } = this.pages;
    if (this.otherModel) {
      const notice = `${BY_WORDS}, since a member keeps the vectors of another model; all must pin the same one`;
      return { used: false, notice };
    }
    const sofar = `${figure(done)} of ${figure(total)} pages have vectors so far, and the others are found by their words`;
    return { used: this.isUsed, embedded: { done, total }, ...(done < total && { notice: sofar }) };
  }

  /** Returns for each corpus the nearest pages that meet the query's strict parts, with the scores of their words. */
  async nearest(retrievals: Retrieval[], match: MatchMode): Promise<Hit[][]> {
    const hits = await Promise.all(retrievals.map((from) => this.nearestIn(from, match)));
    return this.isUsed ? hits : [];
  }

  /** Fetches the similarities of those of these pages that have not been asked about. */
  async learn(pages: { id: PageId; from: Retrieval }[]): Promise<void> {
    if (!this.isUsed) return;
    const asking = [...groupBy(pages, ({ from }) => from)].map(async ([from, some]) => {
      const known = this.remember(from, []);
      const lacking = [...new Set(some.map(({ id }) => id))].filter((id) => !known.has(id));
      for (const id of lacking) known.set(id, undefined);
      const homes = from.corpus.homes('meaning');
      this.remember(from, await askHomes(homes, lacking, (home, mine) => home.vectors.similarities(mine, this.query)));
    });
    await Promise.all(asking);
  }

  /** Gives each page of the window the evidence that the signal of meaning reads. */
  async addEvidence(window: (Candidate & { from: Retrieval })[]): Promise<void> {
    if (!this.isUsed) return;
    await this.learn(window);
    const best = Math.max(SCORE_UNIT, ...window.map(({ score }) => score));
    const similarities = window.map(({ from, id }) => this.similarity(from, id));
    meaningScores(similarities, best, this.proseShare).forEach((score, i) => (window[i].evidence.meaning = score));
  }

  private async nearestIn(from: Retrieval, match: MatchMode): Promise<Hit[]> {
    const filter = from.constraints(match);
    const answers = await from.corpus.homes('meaning')(PartitionSet.ALL, (home, share) =>
      home.vectors.nearest(share, this.query, SCANNED, filter),
    );
    for (const { embedded, total, otherModel } of answers) {
      // The pages in the outbox are counted when they have reached a replica.
      if (from.corpus.supersedes !== undefined) break;
      this.pages.done += Math.min(embedded, total);
      this.pages.total += total;
      this.otherModel ||= otherModel;
    }
    const scanned = answers
      .flatMap(({ pages }) => pages)
      .sort((a, b) => b.score - a.score || a.id - b.id)
      .slice(0, SCANNED);
    this.remember(from, scanned);
    const closest = scanned.sort((a, b) => closeness(b) - closeness(a) || a.id - b.id).slice(0, CANDIDATES);
    const least = leastCloseness(answers.reduce((sum, { embedded }) => sum + embedded, 0));
    const idsWhere = (isClose: boolean): PageId[] =>
      closest.flatMap((page) => (closeness(page) >= least === isClose ? page.id : []));
    const hits = await Promise.all([
      from.scoresOf(idsWhere(true), match),
      from.scoresOfMatching(idsWhere(false), match),
    ]);
    return hits.flat().sort(compareHits);
  }

  private similarity(from: Retrieval, id: PageId): PageSimilarity | undefined {
    return this.known.get(from)?.get(id);
  }

  private remember(from: Retrieval, pages: SimilarPage[]): Map<PageId, PageSimilarity | undefined> {
    const known = this.known.get(from) ?? new Map<PageId, PageSimilarity | undefined>();
    for (const page of pages) known.set(page.id, page);
    this.known.set(from, known);
    return known;
  }
}
