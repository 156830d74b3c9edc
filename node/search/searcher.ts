import {
  applyCorrections,
  describeQuery,
  lastWord,
  type ParsedQuery,
  parseQuery,
  PARTITIONS,
  type PlanName,
  QueryLimitError,
} from '../../index/mod.js';
import type { Manifest } from '../../protocol/mod.js';
import type { Core } from '../core.js';
import { NodeError } from '../errors.js';
import { Bans } from '../trust/bans.js';
import { Scrutiny } from '../trust/scrutiny.js';
import { section } from '../world.js';
import { MAX_LIMIT, MAX_RESULTS, type PageCopy, type SearchAnswer, type SearchRequest } from './answer.js';
import { storedCopy } from './copy.js';
import { type Standing, standing } from './graph.js';
import { HostWeights } from './host-weights.js';
import { type Corpus, Inquiry, privateCorpus, type Tally } from './inquiry.js';
import { ResultLister } from './result-list.js';
import { Retrieval } from './retrieval.js';
import { noLists, serveShelf } from './shelf-server.js';
import { type Range, showView, type View } from './views.js';
import { didYouMean, lookUp } from './vocabulary.js';

const COMPLETIONS = 10;

/** Answers this node's users, and serves its shards to the members that answer theirs. */
export class Searcher {
  private constructor(
    private readonly core: Core,
    private readonly hides: (url: string) => boolean,
    private readonly scrutiny: Scrutiny,
    readonly weights: HostWeights,
    readonly bans: Bans,
  ) {}

  static async open(core: Core, hides: (url: string) => boolean): Promise<Searcher> {
    const { swarm, shared, holdings, terms, world } = core;
    serveShelf(swarm.rpc, shared, (homes) => holdings.requireReady(homes), {
      terms: (partitions) => {
        terms?.follower.requireReady(partitions);
        return terms?.postings ?? noLists();
      },
      routes: (partitions) => {
        terms?.follower.requireReady(partitions);
        return terms?.routes ?? noLists();
      },
    });
    const weights = await HostWeights.open(await section(world.store, 'w'));
    const bans = await Bans.open(swarm, await section(world.store, 'b'));
    return new Searcher(core, hides, await Scrutiny.open(core, hides), weights, bans);
  }

  search(request: SearchRequest): Promise<SearchAnswer> {
    return withinLimits(() => this.answer(request));
  }

  /** The text with its last word completed in the most frequent ways. */
  complete(text: string, options: Pick<SearchRequest, 'private'> = {}): Promise<string[]> {
    return withinLimits(async () => {
      const last = lastWord(text);
      if (last === undefined) return [];
      const corpora = this.corpora(new Inquiry(this.core, 'swarm'), options);
      const words = await lookUp(corpora, 'completion', { prefix: last.word });
      return words.slice(0, COMPLETIONS).map(({ word }) => applyCorrections(text, [{ ...last, word }]));
    });
  }

  /** A page's rank and best in-links, or undefined if it is not indexed. No peer hears of a private one. */
  standing(url: string, among: 'shared' | 'private' = 'shared'): Promise<Standing | undefined> {
    return standing(among === 'private' ? privateCorpus(this.core) : new Inquiry(this.core, 'swarm'), url, this.hides);
  }

  /** The stored copy of a page, through its redirects. Rejects with `not-found` if there is none to show. */
  page(url: string, options: Pick<SearchRequest, 'private'> = {}): Promise<PageCopy> {
    const { banned } = this.core.swarm.rpc.health;
    // The private pages come first, so that no peer is asked about one.
    const corpora = this.corpora(new Inquiry(this.core, 'swarm'), options).toReversed();
    return storedCopy(corpora, url, ({ header, signer }) => this.hides(header.url) || banned.has(signer));
  }

  private async answer(request: SearchRequest): Promise<SearchAnswer> {
    const { clock } = this.core.world;
    const started = clock.now();
    const { query, limit = 10, offset = 0, match = 'auto' } = request;
    checkRange(limit, offset);
    const plan = choosePlan(this.core.swarm.manifest, request);
    const parsed = parseQuery(query);
    const range = { start: offset, end: Math.min(MAX_RESULTS, offset + limit) };
    const { outcome, inquiries, verification } = await this.scrutiny.run(request, (inquiry) =>
      this.find(inquiry, request, { parsed, plan, range }),
    );
    const { list, results, total, suggestion, retrieval } = outcome;
    const { unanswered, answered } = inquiries[inquiries.length - 1];
    const phases = new Set(inquiries.flatMap((inquiry) => [...inquiry.phases.keys()]));
    return {
      query,
      total,
      totalIsExact: list.complete,
      relaxed: list.relaxed,
      ...(suggestion !== undefined && { suggestion }),
      results,
      coverage: { answered: PARTITIONS - unanswered.size, of: PARTITIONS },
      cost: {
        plan: list.runs.every((run) => run.plan === plan) ? plan : 'broadcast',
        ...trafficOf(inquiries.map((inquiry) => inquiry.total)),
        ms: Math.round((clock.now() - started) * 10) / 10,
      },
      ...(verification && { verification }),
      ...(request.explain && {
        explain: {
          query: describeQuery(retrieval.query(match === 'any' ? 'any' : 'all')),
          peersAnswered: answered.size,
          steps: list.runs.flatMap(({ steps }) => steps),
          phases: [...phases].map((name) => ({
            name,
            ...trafficOf(inquiries.flatMap((inquiry) => inquiry.phases.get(name) ?? [])),
          })),
        },
      }),
    };
  }

  /** One run of a search. */
  private async find(
    inquiry: Inquiry,
    request: SearchRequest,
    { parsed, plan, range }: { parsed: ParsedQuery; plan: PlanName; range: Range },
  ): Promise<View & { suggestion?: string; retrieval: Retrieval }> {
    const question = { parsed, pictures: request.view === 'images' };
    const corpora = this.corpora(inquiry, request);
    const retrievals = await Promise.all(
      corpora.map((corpus) => Retrieval.prepare(corpus, corpus.private ? 'broadcast' : plan, question)),
    );
    if (retrievals.length > 1) Retrieval.align(retrievals[1], retrievals[0]);
    const pagesWith = (word: string): number => Math.max(...retrievals.map((from) => from.pagesWith(word)));
    const spelling = range.start === 0 ? didYouMean(corpora, parsed, pagesWith) : undefined;
    const { banned } = this.core.swarm.rpc.health;
    const taste = { hides: this.hides, weightOf: (host: string) => this.weights.of(host), banned };
    const lister = new ResultLister(retrievals, parsed, request, taste);
    const [view, suggestion] = await Promise.all([showView(lister, request, range, taste), spelling]);
    return { ...view, suggestion, retrieval: retrievals[0] };
  }

  private corpora(inquiry: Inquiry, request: Pick<SearchRequest, 'private'>): Corpus[] {
    return request.private && this.core.own.pages.pages > 0 ? [inquiry, privateCorpus(this.core)] : [inquiry];
  }
}

/** Of runs that followed each other. */
function trafficOf(tallies: Tally[]): { rounds: number; peers: number; bytes: number } {
  return {
    rounds: tallies.reduce((sum, { rounds }) => sum + rounds, 0),
    peers: new Set(tallies.flatMap(({ peers }) => [...peers])).size,
    bytes: tallies.reduce((sum, { bytes }) => sum + bytes, 0),
  };
}

async function withinLimits<Answer>(task: () => Promise<Answer>): Promise<Answer> {
  try {
    return await task();
  } catch (error) {
    throw error instanceof QueryLimitError ? new NodeError('query-limit', error.message, { cause: error }) : error;
  }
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
  // Routes are bounds, which no record can bear out, so a verified search does not go by them unless it is told to.
  if (verify && plan === undefined && plans[0] === 'routed') return 'broadcast';
  if (plan === undefined || plans.includes(plan)) return plan ?? plans[0];
  const needs = plan === 'routed' ? 'a swarm made with --routing' : 'a swarm made with --layout ifg';
  const cause = swarmPlans.includes(plan) ? 'peers, so it cannot be local' : needs;
  throw new NodeError('plan-unavailable', `the ${plan} plan needs ${cause}; use ${plans.join(' or ')}`);
}
