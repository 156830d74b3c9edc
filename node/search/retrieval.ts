import { normaliseUrl } from '../../crawl/mod.js';
import {
  chooseSplit,
  type CompileOptions,
  compileQuery,
  correctable,
  type Evidence,
  gatherStatistics,
  type Hit,
  homeOf,
  type PageId,
  pageId,
  type ParsedQuery,
  parseQuery,
  PartitionSet,
  type PlanName,
  type PlanResult,
  type Query,
  QUERY_LIMITS,
  runPlan,
  type Scatter,
  type Split,
  splitCandidates,
  splittable,
  sumTotals,
  type SwarmStatistics,
  weigh,
  type WeightedQuery,
  type Word,
  wordOf,
} from '../../index/mod.js';
import { RecordKind } from '../../protocol/mod.js';
import type { Showing } from './homes.js';
import type { Corpus } from './inquiry.js';
import { lookUp } from './vocabulary.js';

/** A word that fewer pages have may be a compound, or a slip. */
export const RARE = 10;
const MAX_ALIAS_HOPS = 5;

export type Match = CompileOptions['match'];

/** The first stage of one query over one corpus: the swarm's pages, or this node's private ones. */
export class Retrieval {
  /** What brings this corpus's scores to the scale of the other's. */
  scale = 1;
  private readonly compiled: Partial<Record<Match, Query>> = {};

  private constructor(
    readonly corpus: Corpus,
    private readonly plan: PlanName,
    private readonly parsed: ParsedQuery,
    private readonly options: Omit<CompileOptions, 'match'>,
    private statistics: SwarmStatistics,
    private readonly frequencies: ReadonlyMap<string, number>,
  ) {}

  /** Expands the query's prefixes and compounds, and gathers the statistics that every shard will score by. */
  static async prepare(corpus: Corpus, plan: PlanName, parsed: ParsedQuery): Promise<Retrieval> {
    const expansions = new Map(
      await Promise.all(
        parsed.prefixes.map(async (prefix) => {
          const words = await lookUp([corpus], 'prefixes', { prefix });
          return [prefix, words.slice(0, QUERY_LIMITS.expansions).map(({ word }) => word)] as const;
        }),
      ),
    );
    const { words } = compileQuery(parsed, { match: 'all', expansions });
    const shards = corpus.shards('statistics');
    const frequencies = new Map<string, number>();
    const gather = async (asked: Word[]): Promise<SwarmStatistics> => {
      const gathered = await gatherStatistics(plan, asked, shards);
      asked.forEach(({ text }, i) => frequencies.set(text, gathered.frequencies[i]));
      return gathered;
    };
    // The typed words add no terms, but compiling may have merged some under one name.
    const typed = [...splittable(parsed), ...correctable(parsed).map(({ word }) => word)].map(wordOf);
    let statistics = await gather([...words, ...typed, ...(parsed.hostName ? [parsed.hostName] : [])]);

    const rare = splittable(parsed).filter((word) => (frequencies.get(word) ?? 0) < RARE);
    const candidates = rare.map((word) => ({ word, choices: splitCandidates(word) }));
    const halves = candidates.flatMap(({ choices }) => choices.flat());
    if (halves.length > 0) statistics = extended(statistics, await gather(halves));
    const splits = new Map<string, Split>();
    for (const { word, choices } of candidates) {
      const split = chooseSplit(choices, ({ text }) => frequencies.get(text) ?? 0);
      if (split !== undefined) splits.set(word, split);
    }
    return new Retrieval(corpus, plan, parsed, { expansions, splits }, statistics, frequencies);
  }

  /**
   * Puts the scores of the private pages and the swarm's on one scale. The private ones are scored under the sum of
   * both statistics. The swarm's cannot be, since those would have to be sent, so they are scaled by one factor.
   */
  static align(own: Retrieval, swarm: Retrieval): void {
    const terms = new Map(own.statistics.terms);
    for (const [key, { frequency }] of swarm.statistics.terms) {
      terms.set(key, { frequency: frequency + (terms.get(key)?.frequency ?? 0) });
    }
    own.statistics = { ...own.statistics, terms, totals: sumTotals([own.statistics.totals, swarm.statistics.totals]) };
    const alone = swarm.weighted('all').words;
    const joint = weigh(swarm.query('all'), own.statistics).words;
    const sum = (words: typeof alone): number =>
      words.reduce((total, { multiplier }, i) => total + (alone[i].multiplier > 0 ? multiplier : 0), 0);
    swarm.scale = sum(alone) === 0 ? 1 : sum(joint) / sum(alone);
  }

  query(match: Match): Query {
    return (this.compiled[match] ??= compileQuery(this.parsed, { ...this.options, match }));
  }

  weighted(match: Match): WeightedQuery {
    return weigh(this.query(match), this.statistics);
  }

  pagesWith(word: string): number {
    return this.frequencies.get(word) ?? 0;
  }

  top(match: Match, k: number): Promise<PlanResult> {
    return runPlan(this.plan, this.weighted(match), this.statistics, k, this.corpus.shards('top-k'));
  }

  /** The best matches that are not on this host. */
  async topElsewhere(match: Match, host: string, k: number): Promise<Hit[]> {
    const shards = this.corpus.shards('other hosts');
    const site = compileQuery(parseQuery(`site:${host}`), { match: 'all' }).words.map((word) => ({
      ...word,
      weight: 0,
    }));
    const statistics = extended(this.statistics, await gatherStatistics(this.plan, site, shards));
    const { words, clause, order } = this.query(match);
    const onSite = site.map((_, i) => ({ kind: 'word' as const, word: words.length + i }));
    const query: Query = {
      words: [...words, ...site],
      clause: { kind: 'and', clauses: [clause, { kind: 'not', clause: { kind: 'and', clauses: onSite } }] },
      order,
    };
    return (await runPlan(this.plan, weigh(query, statistics), statistics, k, shards)).ranking.hits;
  }

  /** The page whose address the query is, or the home page of the site whose name it is. */
  async named(): Promise<Hit | undefined> {
    const { url, hostName } = this.parsed;
    const shards = this.corpus.shards('named page');
    const id = url === undefined ? undefined : await this.resolve(url);
    if (id !== undefined) {
      const query: WeightedQuery = { ...this.weighted('all'), clause: { kind: 'and', clauses: [] } };
      return (await shards.pages(PartitionSet.of([homeOf(id)]), (shard) => shard.probe([id], query))).flat().at(0);
    }
    if (hostName === undefined || this.pagesWith(hostName.text) === 0) return undefined;
    const { words, order } = this.query('all');
    const query: Query = { words: [...words, hostName], clause: { kind: 'word', word: words.length }, order };
    return (await runPlan(this.plan, weigh(query, this.statistics), this.statistics, 1, shards)).ranking.hits.at(0);
  }

  async evidence(ids: PageId[]): Promise<Map<PageId, Evidence>> {
    const words = this.weighted('all').words.map(({ terms }) => terms);
    const found = await askHomes(this.corpus.shards('window').pages, ids, async (shard, mine) => {
      const pages = await shard.evidence(mine, words);
      return pages.flatMap((page, i) =>
        page && isAddressOf(page.summary.url, mine[i]) ? [[mine[i], page] as const] : [],
      );
    });
    return new Map(found);
  }

  show(ids: PageId[]): Promise<Showing[]> {
    const weighted = this.weighted('all').words;
    const words = this.query('all').words.map((word, i): Word => ({ ...word, terms: weighted[i].terms }));
    const shown = words.filter(({ weight, terms }) => weight > 0 && terms.length > 0);
    return askHomes(this.corpus.homes('snippets'), ids, (home, mine) => home.show(mine, shown));
  }

  /** The page at an address, or the one that it redirects to or is a copy of. */
  private async resolve(address: string): Promise<PageId | undefined> {
    let url = normaliseUrl(address);
    for (let hops = 0; url !== undefined && hops <= MAX_ALIAS_HOPS; hops++) {
      const found = await askHomes(this.corpus.homes('named page'), [pageId(url)], (home, ids) => home.show(ids, []));
      const record = found.at(0)?.record;
      if (record?.header.kind === RecordKind.page) return record.id;
      url = record?.header.kind === RecordKind.alias ? record.header.target : undefined;
    }
    return undefined;
  }
}

function extended(statistics: SwarmStatistics, more: SwarmStatistics): SwarmStatistics {
  return { ...statistics, terms: new Map([...more.terms, ...statistics.terms]) };
}

function isAddressOf(url: string, id: PageId): boolean {
  return pageId(url) === id && normaliseUrl(url) === url;
}

/** One round, in which each page's home is asked about it. */
export async function askHomes<Shard, Item>(
  scatter: Scatter<Shard>,
  ids: PageId[],
  ask: (shard: Shard, ids: PageId[]) => Promise<Item[]>,
): Promise<Item[]> {
  if (ids.length === 0) return [];
  const answers = await scatter(PartitionSet.of(ids.map(homeOf)), (shard, share) =>
    ask(
      shard,
      ids.filter((id) => share.has(homeOf(id))),
    ),
  );
  return answers.flat();
}
