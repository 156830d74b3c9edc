import { describeQuery, isOnSite, PARTITIONS, PartitionSet, type PlanName, QueryLimitError } from '../../index/mod.js';
import { isTooCostly, type Manifest, type OpenRecord, type Server } from '../../protocol/mod.js';
import type { Blocklist } from '../blocklist/blocklist.js';
import type { Folders } from '../folders/folders.js';
import type { Isolation } from '../membership/isolation.js';
import type { OutboxIndex } from '../pages/outbox-index.js';
import { type PageRepository, reindexingProgress } from '../pages/repository.js';
import { NodeError } from '../runtime/errors.js';
import { readFileAddress } from '../runtime/file-url.js';
import { type QueueBounds, RequestQueue } from '../runtime/request-queue.js';
import type { SearchPriority } from '../runtime/search-priority.js';
import type { Store } from '../runtime/world.js';
import { section } from '../storage/sections.js';
import {
  MAX_LIMIT,
  MAX_RESULTS,
  type PageCopy,
  type QueryReading,
  type SearchAnswer,
  type SearchRequest,
} from './coordinator/answer.js';
import { completions } from './coordinator/completion.js';
import { storedCopy } from './coordinator/copy.js';
import { CrossEncoderStep, wantsCrossEncoder } from './coordinator/cross-encoder.js';
import { linkInfo, type PageLinkInfo } from './coordinator/graph.js';
import { HostWeights } from './coordinator/host-weights.js';
import { MeaningSearch, withoutModel } from './coordinator/meaning.js';
import { OwnSynonyms } from './coordinator/own-synonyms.js';
import { correctsMany, FoundCostly, isCostly, Pace } from './coordinator/pace.js';
import { prepareQuery } from './coordinator/reading.js';
import { ResultLister } from './coordinator/result-list.js';
import { Retrieval } from './coordinator/retrieval.js';
import {
  type Corpus,
  type LocalShards,
  outboxCorpus,
  privateCorpus,
  ScatterGather,
  tooCostly,
  type Traffic,
} from './coordinator/scatter-gather.js';
import { hasPagesOf, siteCompletions, siteSpelling } from './coordinator/site-scope.js';
import { type ResultRange, showView, type ViewPage } from './coordinator/views.js';
import { didYouMean } from './coordinator/vocabulary.js';
import { serveRepository } from './shard-server/server.js';
import { Verifier } from './verify/verifier.js';

/** Costly searches have a queue of their own, so that they never take an ordinary one's place. */
export const SEARCH_QUEUES: Record<'ordinary' | 'costly', QueueBounds> = {
  ordinary: { what: 'searches', running: 32, waiting: 512 },
  costly: { what: 'costly searches', running: 4, waiting: 256 },
};

/** Says whether the one who asks may see private pages, and signals when they have gone. */
export type Asker = Pick<SearchRequest, 'private' | 'signal'>;

/** These parts of a node affect its own answers, and no other member's. */
interface AskerParts {
  own: PageRepository;
  outboxIndex: OutboxIndex;
  isolation: Pick<Isolation, 'check' | 'staleness'>;
  priority: SearchPriority;
  folders: Pick<Folders, 'beforeAnswering' | 'readQuery'>;
}

/** Coordinates the searches of this node's users, and serves its shards to the searches of other members. */
export class Searcher {
  private readonly verifier: Verifier;
  readonly queues: Record<keyof typeof SEARCH_QUEUES, RequestQueue>;

  private constructor(
    private readonly node: LocalShards,
    private readonly asker: AskerParts,
    private readonly hides: (url: string) => boolean,
    readonly weights: HostWeights,
    readonly synonyms: OwnSynonyms,
    scratch: Store,
  ) {
    this.verifier = new Verifier(node, scratch, hides);
    const { clock } = node.world;
    const { ordinary, costly } = SEARCH_QUEUES;
    this.queues = { ordinary: new RequestQueue(clock, ordinary), costly: new RequestQueue(clock, costly) };
    const server: Server = {
      handle: (method, handler) =>
        node.swarm.rpc.handle(method, async (request, from) => {
          try {
            return await handler(request, from);
          } finally {
            asker.priority.noteSearch();
          }
        }),
    };
    serveRepository(server, node.shared, node.holdings, node.terms);
  }

  static async open(store: Store, node: LocalShards, asker: AskerParts, blocklist: Blocklist): Promise<Searcher> {
    const weights = await HostWeights.open(await section(store, 'hostWeights'));
    const synonyms = await OwnSynonyms.open(await section(store, 'synonyms'));
    return new Searcher(
      node,
      asker,
      (url) => blocklist.hides(url),
      weights,
      synonyms,
      await section(store, 'verifierScratch'),
    );
  }

  /** The operator's query stays on this node if it holds the path of a file. */
  async search(request: SearchRequest): Promise<SearchAnswer> {
    if (!request.private) return this.searchAsGiven(request);
    await this.asker.folders.beforeAnswering(request.signal);
    const ofFiles = this.asker.folders.readQuery(request.query);
    if (ofFiles === undefined) return this.searchAsGiven(request);
    const answer = await this.searchAsGiven({
      ...request,
      query: ofFiles.query,
      local: true,
      plan: undefined,
      verify: false,
    });
    const coverage = { answered: PARTITIONS - this.asker.own.unindexed.size, of: PARTITIONS };
    const { asTyped } = ofFiles;
    const [excluded, flags] = [answer.excluded, answer.flags].map((alternatives) =>
      alternatives?.map(({ text, instead }) => ({ text: asTyped(text), instead: asTyped(instead) })),
    );
    return {
      ...answer,
      query: request.query,
      suggestion: answer.suggestion && asTyped(answer.suggestion),
      excluded,
      flags,
      ...(ofFiles.filesOnly && { coverage, stale: undefined }),
    };
  }

  private searchAsGiven(request: SearchRequest): Promise<SearchAnswer> {
    const run = (costly: boolean): Promise<SearchAnswer> =>
      this.queued(costly, request, (pace) => this.answer(request, pace));
    return run(isCostly(request) || wantsCrossEncoder(this.node.world.models, request)).catch((error: unknown) => {
      if (error instanceof FoundCostly) return run(true);
      throw error;
    });
  }

  /** Completes the last word of the text with the most frequent words that start with it. No peer is asked. */
  complete(text: string, options: Asker = {}): Promise<string[]> {
    return this.queued(false, options, (pace) => {
      const corpora = this.corpora(options, new ScatterGather(this.node, 'local', pace));
      return completions(corpora, text, (record) => this.hidesRecord(record));
    });
  }

  /** Completes the last word of the text with the words that a site's shared pages have. */
  completeOnSite(site: URL, text: string, signal?: AbortSignal): Promise<string[]> {
    return this.queued(true, { signal }, (pace) =>
      siteCompletions(new ScatterGather(this.node, 'swarm', pace), site, text, (record) => this.hidesRecord(record)),
    );
  }

  /** Tells whether the members that answer have any shared page of a site. */
  sharesPagesOf(site: URL): Promise<boolean> {
    return this.queued(false, {}, async (pace) => {
      const corpora = this.corpora({}, new ScatterGather(this.node, 'swarm', pace));
      return (await Promise.all(corpora.map((corpus) => hasPagesOf(corpus, site)))).includes(true);
    });
  }

  /** Returns a page's rank and best in-links, or undefined if it is not indexed. No peer hears of a private page. */
  linkInfo(url: string, among: 'shared' | 'private' = 'shared'): Promise<PageLinkInfo | undefined> {
    const { node } = this;
    const pace = new Pace();
    const corpus =
      among === 'private' ? privateCorpus(node.swarm, this.asker.own, pace) : new ScatterGather(node, 'swarm', pace);
    return linkInfo(corpus, url, this.hides);
  }

  /** Returns the stored copy of a page, following redirects. It rejects with `not-found` if there is none to show. */
  page(url: string, options: Asker = {}): Promise<PageCopy> {
    return this.queued(false, options, (pace) => {
      // The private pages come first, so that no peer is asked about one.
      const corpora = this.corpora(options, new ScatterGather(this.node, 'swarm', pace)).toReversed();
      const file = readFileAddress(url);
      const asked = corpora.filter((corpus) => file === undefined || corpus.private);
      return storedCopy(asked, file ?? url, (record) => this.hidesRecord(record));
    });
  }

  private hidesRecord({ header, signer }: OpenRecord): boolean {
    return this.hides(header.url) || this.node.swarm.rpc.health.banned.has(signer);
  }

  /** Runs a request when its turn has come, and words the refusal of one that is past a limit. */
  private async queued<Answer>(
    costly: boolean,
    { signal }: Asker,
    task: (pace: Pace) => Promise<Answer>,
  ): Promise<Answer> {
    try {
      return await this.queues[costly ? 'costly' : 'ordinary'].run(() => task(new Pace(costly, signal)), signal);
    } catch (error) {
      if (isTooCostly(error)) throw tooCostly('this node');
      throw error instanceof QueryLimitError ? new NodeError('query-limit', error.message, { cause: error }) : error;
    } finally {
      this.asker.priority.noteSearch();
    }
  }

  private async answer(request: SearchRequest, pace: Pace): Promise<SearchAnswer> {
    const { clock } = this.node.world;
    const started = clock.now();
    const { query, limit = 10, offset = 0, match = 'auto' } = request;
    checkRange(limit, offset);
    const plan = choosePlan(this.node.swarm.manifest, request);
    const range = { start: offset, end: Math.min(MAX_RESULTS, offset + limit) };
    const { own } = this.asker;
    const reindexing = reindexingProgress(request.private ? [this.node.shared, own] : [this.node.shared]);
    const privateGaps = request.private ? own.unindexed : PartitionSet.NONE;
    const { outcome, runs, verification } = await this.verifier.run(request, pace, (scatterGather) =>
      this.find(scatterGather, request, { plan, range }),
    );
    const { list, results, total, suggestion, retrieval, rerankedBy } = outcome;
    const meaning = outcome.meaning ?? withoutModel(this.node, own, request);
    const { unanswered, answered } = runs[runs.length - 1];
    const stale = request.local ? this.asker.isolation.staleness() : await this.asker.isolation.check();
    const phases = new Set(runs.flatMap((run) => [...run.phases.keys()]));
    return {
      query,
      total,
      totalIsExact: list.complete,
      relaxed: results.some(({ lacks }) => lacks !== undefined),
      ...(suggestion !== undefined && { suggestion }),
      ...outcome.reading,
      results,
      ...(outcome.topics && { topics: outcome.topics }),
      coverage: { answered: PARTITIONS - unanswered.union(privateGaps).size, of: PARTITIONS },
      ...(stale && { stale }),
      ...(reindexing && { reindexing }),
      ...(meaning && { meaning }),
      ...(rerankedBy !== undefined && { rerankedBy }),
      cost: {
        plan: list.runs.every((run) => run.plan === plan) ? plan : 'broadcast',
        ...trafficOf(runs.map((run) => run.total)),
        ms: Math.round((clock.now() - started) * 10) / 10,
      },
      ...(verification && { verification }),
      ...(request.explain && {
        explain: {
          query: describeQuery(retrieval.query(match === 'all' ? 'all' : 'any')),
          peersAnswered: answered.size,
          matches: list.matches,
          steps: list.runs.flatMap(({ steps }) => steps),
          phases: [...phases].map((name) => ({
            name,
            ...trafficOf(runs.flatMap((run) => run.phases.get(name) ?? [])),
          })),
        },
      }),
    };
  }

  /** Runs the search once. The verifier repeats it if a peer lied or replicas disagreed. */
  private async find(
    scatterGather: ScatterGather,
    request: SearchRequest,
    { plan, range }: { plan: PlanName; range: ResultRange },
  ): Promise<
    ViewPage &
      Pick<SearchAnswer, 'suggestion' | 'meaning' | 'rerankedBy'> & { retrieval: Retrieval; reading: QueryReading }
  > {
    const corpora = this.corpora(request, scatterGather);
    // A replica that is back lacks the outbox's writes for a moment, and until it has them the scores are estimates.
    scatterGather.unanswered = scatterGather.unanswered.union(this.asker.outboxIndex.homes);
    const { parsed, retrievals, reading } = await prepareQuery(corpora, plan, request, this.synonyms.list);
    const { manifest, roster } = this.node.swarm;
    const held = request.local ? 1 : Math.min(1, manifest.replicas / roster.placement.members.length);
    const pagesWith = (word: string): number => Math.max(...retrievals.map((from) => from.pagesWith(word)));
    if (!scatterGather.pace.costly) {
      const readsMuch = retrievals.some((from, i) => from.readsMuch(i === 0 ? held : 1));
      if (readsMuch || correctsMany(parsed, pagesWith)) throw new FoundCostly();
    }
    Retrieval.align(retrievals);
    const meaning = await MeaningSearch.start(this.node.world, parsed, request);
    const { site } = request;
    const spelling = range.start === 0 && !site ? didYouMean(corpora, parsed, pagesWith) : undefined;
    const { banned } = this.node.swarm.rpc.health;
    const preferences = {
      // A query can name a page directly, and a peer can send any, so the clause on the site is not enough.
      hides: site ? (url: string) => this.hides(url) || !isOnSite(site, url) : this.hides,
      weightOf: (host: string) => this.weights.of(host),
      raised: this.weights.raised(),
      banned,
    };
    const { models } = this.node.world;
    const crossEncoder =
      models && wantsCrossEncoder(models, request) ? new CrossEncoderStep(models, parsed, request.signal) : undefined;
    const lister = new ResultLister(retrievals, parsed, request, preferences, meaning);
    const [view, suggestion] = await Promise.all([
      showView(lister, request, range, preferences, crossEncoder),
      spelling,
    ]);
    return {
      ...view,
      suggestion:
        site && range.start === 0
          ? await siteSpelling(scatterGather, site, parsed, view.results, (record) => this.hidesRecord(record))
          : suggestion,
      reading,
      retrieval: retrievals[0],
      meaning: meaning?.use,
      rerankedBy: crossEncoder?.usedModel,
    };
  }

  private corpora(request: Asker, shared: ScatterGather): Corpus[] {
    const { swarm } = this.node;
    const { own, outboxIndex } = this.asker;
    const privatePages = request.private && own.pages.pages > 0 ? privateCorpus(swarm, own, shared.pace) : undefined;
    return [shared, outboxCorpus(swarm, outboxIndex, shared.pace), privatePages].filter(
      (corpus) => corpus !== undefined,
    );
  }
}

/** Adds up the traffic of consecutive runs of one search. */
function trafficOf(runs: Traffic[]): { rounds: number; peers: number; bytes: number } {
  return {
    rounds: runs.reduce((sum, { rounds }) => sum + rounds, 0),
    peers: new Set(runs.flatMap(({ peers }) => [...peers])).size,
    bytes: runs.reduce((sum, { bytes }) => sum + bytes, 0),
  };
}

function checkRange(limit: number, offset: number): void {
  if (!Number.isInteger(limit) || limit < 1 || limit > MAX_LIMIT) {
    throw new NodeError('query-limit', `the limit must be 1 to ${MAX_LIMIT}; use the offset for further results`);
  }
  if (!Number.isInteger(offset) || offset < 0 || offset > MAX_RESULTS) {
    throw new NodeError('query-limit', `the offset must be 0 to ${MAX_RESULTS}; narrow the query to see more`);
  }
}

function choosePlan({ layout, routing }: Manifest, { plan, local, verify }: SearchRequest): PlanName {
  const swarmPlans: PlanName[] = layout === 'ifg' ? ['threshold', 'fagin'] : routing ? ['routed'] : [];
  const plans: PlanName[] = [...(local ? [] : swarmPlans), 'broadcast'];
  // Routes are score bounds, which no record can prove, so a verified search uses them only on request.
  if (verify && plan === undefined && plans[0] === 'routed') return 'broadcast';
  if (plan === undefined || plans.includes(plan)) return plan ?? plans[0];
  const needs = plan === 'routed' ? 'a swarm made with --routing' : 'a swarm made with --layout ifg';
  const cause = swarmPlans.includes(plan) ? 'peers, so it cannot be local' : needs;
  throw new NodeError('plan-unavailable', `the ${plan} plan needs ${cause}; use ${plans.join(' or ')}`);
}
