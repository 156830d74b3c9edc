import {
  chooseSplit,
  type Clause,
  type CompiledQuery,
  type CompileOptions,
  compileQuery,
  type CompoundSplit,
  type CompoundSource,
  compoundsWith,
  correctable,
  type Evidence,
  formsOf,
  gatherStatistics,
  type Hit,
  homeOf,
  idfFrequency,
  inCompoundingLanguages,
  isOnSite,
  lastWord,
  lightWords,
  type PageId,
  type PageShard,
  type ParsedQuery,
  parseQuery,
  PartitionSet,
  passageWords,
  type PlanName,
  type PlanResult,
  type Query,
  QUERY_LIMITS,
  runPlan,
  type Scatter,
  snippetWords,
  splitCandidates,
  splittable,
  sumTotals,
  type SwarmStatistics,
  type SynonymList,
  type SynonymSet,
  termKey,
  toImageQuery,
  type VocabularyEntry,
  weigh,
  type WeightedQuery,
  type Word,
  wordFrequency,
  wordOf,
} from '../../../index/mod.js';
import type { SearchRequest } from './answer.js';
import { linkedPages } from './graph.js';
import { askHomes, type HomeShard, resolve, type ShownPage } from './homes.js';
import { readsMuch } from './pace.js';
import type { Corpus } from './scatter-gather.js';
import { sitePrefixes, withinSite } from './site-scope.js';
import { chooseSynonyms } from './synonyms.js';
import { lookUp, RARE } from './vocabulary.js';

/** Stemming this many new words in every language takes about a millisecond. */
const STEMS_PER_STEP = 4;
/** An unfinished word that is shorter than this stands for too much to mean anything. */
const MIN_UNFINISHED_LENGTH = 2;

export type MatchMode = CompileOptions['match'];

export interface RetrievalQuery extends Pick<SearchRequest, 'site' | 'typing' | 'sections'> {
  parsed: ParsedQuery;
  /** This is true if the words must occur in the text of a page's pictures. */
  pictures: boolean;
  /** This is true if a passage must keep all its words, and not only the weightiest. */
  everyWord?: boolean;
  synonymList?: SynonymList;
}

/** Runs the first stage of ranking for one query over one corpus: the swarm's pages, or some that only this node has. */
export class Retrieval {
  /** Multiplying by this factor makes the scores of this corpus comparable with those of the other. */
  scale = 1;
  private readonly compiled: Partial<Record<MatchMode, CompiledQuery>> = {};
  private readonly weighed: Partial<Record<MatchMode, WeightedQuery>> = {};

  private constructor(
    readonly corpus: Corpus,
    private readonly plan: PlanName,
    private readonly question: RetrievalQuery,
    private readonly options: Omit<CompileOptions, 'match'>,
    private statistics: SwarmStatistics,
    private readonly frequencies: ReadonlyMap<string, number>,
    /** Each `link:` and `related:` operator has one map, from its pages to their similarity. */
    private readonly linked: Map<PageId, number>[],
  ) {}

  /** Expands the query's prefixes and compounds, and gathers the statistics that every shard will score by. */
  static async prepare(corpus: Corpus, plan: PlanName, question: RetrievalQuery): Promise<Retrieval> {
    const { parsed, site } = question;
    const linked = await Promise.all(
      parsed.links.map(async (link) =>
        site && !isOnSite(site, link.url) ? new Map<PageId, number>() : linkedPages(corpus, plan, link),
      ),
    );
    const startingWith = async (prefix: string): Promise<VocabularyEntry[]> => {
      const found = await (site ? sitePrefixes(corpus, site, prefix) : lookUp([corpus], 'prefixes', { prefix }));
      return found.slice(0, QUERY_LIMITS.expansions);
    };
    const expand = async (prefix: string): Promise<[string, string[]]> => [
      prefix,
      (await startingWith(prefix)).map(({ word }) => word),
    ];
    const expansions = new Map(await Promise.all(parsed.prefixes.map(expand)));
    const last = question.typing ? lastWord(parsed.text) : undefined;
    const unfinished =
      last && last.word.length >= MIN_UNFINISHED_LENGTH ? { ...last, words: await startingWith(last.word) } : undefined;
    // Stemming is most of the work of compiling, and its results are cached.
    const forms = [...formsOf(parsed), ...[...expansions.values()].flat()];
    await corpus.pace.inSteps(forms, STEMS_PER_STEP, (some) => some.map(wordOf));
    const passage = question.everyWord ? undefined : await weighPassage(corpus, plan, parsed);
    const omitted = passage?.omitted;
    const chosen = await chooseSynonyms(corpus, plan, parsed, question.synonymList);
    const synonyms = chosen.filter((set) => !set.typed.every((word) => omitted?.has(word)));
    const { words } = await corpus.pace.step(() =>
      compile(question, { match: 'all', expansions, unfinished, omitted, synonyms }),
    );
    await corpus.pace.pause();
    const shards = corpus.shards('statistics');
    const frequencies = new Map<string, number>();
    const gather = async (asked: Word[]): Promise<SwarmStatistics> => {
      const gathered = await gatherStatistics(plan, asked, shards);
      asked.forEach(({ text }, i) => frequencies.set(text, gathered.frequencies[i]));
      return gathered;
    };
    // The typed words add no terms, but compiling may have merged some under one name.
    const typed = [...splittable(parsed), ...correctable(parsed).map(({ word }) => word)].map(wordOf);
    const bare = question.pictures ? [] : splittable(parsed);
    const named = parsed.hostName ? [parsed.hostName] : [];
    let statistics = await gather([...bare.flatMap(inCompoundingLanguages), ...words, ...typed, ...named]);
    if (passage) statistics = extended(statistics, passage.statistics);

    const source: CompoundSource = {
      totals: statistics.totals,
      pagesWith: (word) => wordFrequency(statistics, word),
      startingWith: (prefix) => lookUp([corpus], 'compounds', { prefix }),
      count: async (asked) => {
        const gathered = await gatherStatistics(plan, asked, shards);
        statistics = extended(statistics, gathered);
      },
    };
    const compounds = await compoundsWith(bare, source);
    for (const [word, found] of compounds) {
      // A word that finds pages through its compounds is not misspelt.
      if (frequencies.get(word) === 0) frequencies.set(word, found.length);
    }

    const rare = bare.filter((word) => (frequencies.get(word) ?? 0) < RARE);
    const candidates = rare.map((word) => ({ word, choices: splitCandidates(word) }));
    const halves = candidates.flatMap(({ choices }) => choices.flat());
    if (halves.length > 0) statistics = extended(statistics, await gather(halves));
    const splits = new Map<string, CompoundSplit>();
    for (const { word, choices } of candidates) {
      const split = chooseSplit(choices, ({ text }) => frequencies.get(text) ?? 0);
      if (split !== undefined) splits.set(word, split);
    }
    // A word that finds pages through its synonyms is not misspelt.
    for (const {
      forms: [form],
    } of synonyms.flatMap((set) => set.typed)) {
      frequencies.set(form, Math.max(RARE, frequencies.get(form) ?? 0));
    }
    const options = {
      expansions,
      unfinished,
      omitted,
      synonyms,
      splits,
      compounds,
      linked: linked.map((pages) => [...pages.keys()]),
    };
    return new Retrieval(corpus, plan, question, options, statistics, frequencies, linked);
  }

  /**
   * Puts the scores of this node's own corpora and the swarm's on one scale. The own ones are scored under the sum of
   * all statistics. The swarm's cannot be, since those would have to be sent, so they are scaled by one factor.
   */
  static align([swarm, ...own]: Retrieval[]): void {
    if (own.length === 0) return;
    const all = [...own, swarm].map(({ statistics }) => statistics);
    const terms = new Map<string, { frequency: number; restOnly: number }>();
    for (const [key, { frequency, restOnly }] of all.flatMap((statistics) => [...statistics.terms])) {
      const sum = terms.get(key) ?? { frequency: 0, restOnly: 0 };
      terms.set(key, { frequency: sum.frequency + frequency, restOnly: sum.restOnly + restOnly });
    }
    const totals = sumTotals(all.map((statistics) => statistics.totals));
    for (const retrieval of own) retrieval.statistics = { ...retrieval.statistics, terms, totals };
    const alone = swarm.weighted('all').words;
    const joint = weigh(swarm.query('all'), own[0].statistics).words;
    const sum = (words: typeof alone): number =>
      words.reduce((total, { multiplier }, i) => total + (alone[i].multiplier > 0 ? multiplier : 0), 0);
    swarm.scale = sum(alone) === 0 ? 1 : sum(joint) / sum(alone);
  }

  query(match: MatchMode): CompiledQuery {
    return (this.compiled[match] ??= compile(this.question, { ...this.options, match }));
  }

  weighted(match: MatchMode): WeightedQuery {
    return (this.weighed[match] ??= weigh(this.query(match), this.statistics));
  }

  /** Tells whether the first stage is costly for a member that holds this share of the corpus. */
  readsMuch(share: number): boolean {
    // The weights are not kept, since `align` may still change the statistics.
    const query = weigh(this.query(this.question.everyWord ? 'all' : 'any'), this.statistics);
    return readsMuch(query, this.statistics, share);
  }

  get synonyms(): readonly SynonymSet[] {
    return this.options.synonyms ?? [];
  }

  pagesWith(word: string): number {
    return this.frequencies.get(word) ?? 0;
  }

  /** Returns a page's similarity, from 0 to 1, to the pages that `related:` names. */
  similarity(id: PageId): number {
    return Math.max(0, ...this.linked.map((pages) => pages.get(id) ?? 0));
  }

  async top(match: MatchMode, k: number, phase = 'top-k'): Promise<PlanResult> {
    await this.corpus.pace.step(() => this.query(match));
    const query = await this.corpus.pace.step(() => this.weighted(match));
    return runPlan(this.plan, query, this.statistics, k, this.corpus.shards(phase));
  }

  /** Tells whether any page matches. It may be asked before `align`, since it keeps no weights. */
  async findsAny(match: MatchMode): Promise<boolean> {
    const query = weigh(this.query(match), this.statistics);
    return (await runPlan(this.plan, query, this.statistics, 1, this.corpus.shards('quotes'))).ranking.hits.length > 0;
  }

  /** Returns the best `k` matches that are on none of these hosts. */
  async topElsewhere(match: MatchMode, hosts: string[], k: number): Promise<Hit[]> {
    const shards = this.corpus.shards('other hosts');
    const { query, sites } = withSites(this.query(match), hosts, 'off');
    // The sites only filter, and each has a page. Only the plans that read term partitions need to know more.
    const ofSites = this.plan === 'broadcast' ? assumed(sites) : await gatherStatistics(this.plan, sites, shards);
    const statistics = extended(this.statistics, ofSites);
    return (await runPlan(this.plan, weigh(query, statistics), statistics, k, shards)).ranking.hits;
  }

  /** Returns the best `k` matches among these pages that are on one of the hosts. */
  async topOn(match: MatchMode, hosts: string[], k: number, pages: Scatter<PageShard>): Promise<Hit[]> {
    const { query, sites } = withSites(this.query(match), hosts, 'on');
    const statistics = extended(this.statistics, assumed(sites));
    return (await runPlan('broadcast', weigh(query, statistics), statistics, k, { pages })).ranking.hits;
  }

  /** Finds the target of a navigational query: the page at that URL, or the home page of the site of that name. */
  async named(): Promise<Hit | undefined> {
    const { url, hostName } = this.question.parsed;
    const shards = this.corpus.shards('named page');
    const id = url === undefined ? undefined : await resolve(this.corpus.homes('named page'), url);
    if (id !== undefined) {
      const query: WeightedQuery = { ...this.weighted('all'), clause: { kind: 'and', clauses: [] } };
      return (await shards.pages(PartitionSet.of([homeOf(id)]), (shard) => shard.probe([id], query))).flat().at(0);
    }
    if (hostName === undefined || this.pagesWith(hostName.text) === 0) return undefined;
    const { words, order } = this.query('all');
    const query: Query = { words: [...words, hostName], clause: { kind: 'word', word: words.length }, order };
    return (await runPlan(this.plan, weigh(query, this.statistics), this.statistics, 1, shards)).ranking.hits.at(0);
  }

  /** Returns what a page that is found by meaning must match, unless that is nothing. */
  constraints(match: MatchMode): WeightedQuery | undefined {
    const clause = match === 'all' ? this.query('all').clause : this.query('any').strict;
    return clause.kind === 'and' && clause.clauses.length === 0 ? undefined : { ...this.weighted(match), clause };
  }

  /** Scores those of these pages that meet the constraints, whether or not they have any of the words. */
  scoresOf(ids: PageId[], match: MatchMode, phase = 'meaning'): Promise<Hit[]> {
    const query = this.constraints(match) ?? { ...this.weighted(match), clause: { kind: 'and', clauses: [] } };
    return askHomes(this.corpus.shards(phase).pages, ids, (shard, mine) => shard.probe(mine, query));
  }

  /** Scores those of these pages that match the query as they would have to without meaning. */
  scoresOfMatching(ids: PageId[], match: MatchMode): Promise<Hit[]> {
    return askHomes(this.corpus.shards('meaning').pages, ids, (shard, mine) => shard.probe(mine, this.weighted(match)));
  }

  async evidence(ids: PageId[], phase = 'window'): Promise<Map<PageId, Evidence>> {
    const words = this.weighted('all').words.map(({ terms }) => terms);
    const found = await askHomes(this.corpus.shards(phase).pages, ids, async (shard, mine) => {
      const pages = await shard.evidence(mine, words);
      return pages.flatMap((page, i) => (page ? [[mine[i], page] as const] : []));
    });
    return new Map(found);
  }

  show(ids: PageId[]): Promise<ShownPage[]> {
    const words = snippetWords(this.query('all'), this.weighted('all'));
    return askHomes(this.corpus.homes('snippets'), ids, (home, mine) => home.show(mine, words, this.question.sections));
  }

  pictures(ids: PageId[]): ReturnType<HomeShard['pictures']> {
    return askHomes(this.corpus.homes('pictures'), ids, (home, mine) => home.pictures(mine, this.scoringWords()));
  }

  private scoringWords(): Word[] {
    const weighted = this.weighted('all').words;
    const words = this.query('all').words.map((word, i): Word => ({ ...word, terms: weighted[i].terms }));
    return words.filter(({ weight, terms }) => weight > 0 && terms.length > 0);
  }
}

/** Chooses the words of a pasted passage by the statistics of the whole corpus, so that every node chooses alike. */
async function weighPassage(
  corpus: Corpus,
  plan: PlanName,
  parsed: ParsedQuery,
): Promise<{ omitted: CompileOptions['omitted']; statistics: SwarmStatistics } | undefined> {
  const passage = passageWords(parsed);
  if (passage.length === 0) return undefined;
  const forms = new Set(passage.flatMap((word) => word.forms));
  const statistics = await gatherStatistics(plan, [...forms].map(wordOf), corpus.shards('passage'));
  const omitted = lightWords(passage, statistics.totals.pages, (form) => idfFrequency(statistics, wordOf(form)));
  return { omitted, statistics };
}

function compile({ parsed, pictures, site }: RetrievalQuery, options: CompileOptions): CompiledQuery {
  const typed = compileQuery(parsed, options);
  const query = pictures ? { ...typed, ...toImageQuery(typed) } : typed;
  if (site === undefined) return query;
  return { ...query, ...withinSite(query, site), strict: withinSite({ ...query, clause: query.strict }, site).clause };
}

/** Narrows a query to the pages on one of the hosts, or to those on none. `sites` are the words that this adds. */
function withSites(query: Query, hosts: string[], where: 'on' | 'off'): { query: Query; sites: Word[] } {
  const { words, clause, order } = query;
  const sites: Word[] = [];
  const onHosts = hosts.map((host): Clause => ({
    kind: 'and',
    clauses: compileQuery(parseQuery(`site:${host || 'file:///'}`), { match: 'all' }).words.map((word) => ({
      kind: 'word',
      word: words.length + sites.push({ ...word, weight: 0 }) - 1,
    })),
  }));
  const filters =
    where === 'on'
      ? [{ kind: 'or', clauses: onHosts } as const]
      : onHosts.map((on) => ({ kind: 'not', clause: on }) as const);
  return {
    query: { words: [...words, ...sites], clause: { kind: 'and', clauses: [clause, ...filters] }, order },
    sites,
  };
}

function assumed(words: Word[]): Pick<SwarmStatistics, 'terms'> {
  const keys = words.flatMap(({ terms }) => terms.map(termKey));
  return { terms: new Map(keys.map((key) => [key, { frequency: 1, restOnly: 0 }])) };
}

function extended(statistics: SwarmStatistics, more: Pick<SwarmStatistics, 'terms'>): SwarmStatistics {
  return { ...statistics, terms: new Map([...more.terms, ...statistics.terms]) };
}
