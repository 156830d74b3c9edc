import {
  applyCorrections,
  describeQuery,
  lastWord,
  parseQuery,
  PARTITIONS,
  type PlanName,
  QueryLimitError,
} from '../../index/mod.js';
import type { Manifest } from '../../protocol/mod.js';
import type { Core } from '../core.js';
import { NodeError } from '../errors.js';
import { section } from '../world.js';
import { MAX_LIMIT, MAX_RESULTS, type PageCopy, type SearchAnswer, type SearchRequest } from './answer.js';
import { storedCopy } from './copy.js';
import { type Standing, standing } from './graph.js';
import { HostWeights } from './host-weights.js';
import { type Corpus, Inquiry, privateCorpus } from './inquiry.js';
import { ResultLister } from './result-list.js';
import { RARE, Retrieval } from './retrieval.js';
import { noLists, serveShelf } from './shelf-server.js';
import { showView } from './views.js';
import { didYouMean, lookUp } from './vocabulary.js';

const COMPLETIONS = 10;

/** Answers this node's users, and serves its shards to the members that answer theirs. */
export class Searcher {
  private constructor(
    private readonly core: Core,
    private readonly hides: (url: string) => boolean,
    readonly weights: HostWeights,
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
    return new Searcher(core, hides, await HostWeights.open(await section(world.store, 'w')));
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
    // The private pages come first, so that no peer is asked about one.
    const corpora = this.corpora(new Inquiry(this.core, 'swarm'), options).toReversed();
    return storedCopy(corpora, url, ({ header }) => this.hides(header.url));
  }

  private async answer(request: SearchRequest): Promise<SearchAnswer> {
    const { clock } = this.core.world;
    const started = clock.now();
    const { query, limit = 10, offset = 0, match = 'auto' } = request;
    checkRange(limit, offset);
    const plan = choosePlan(this.core.swarm.manifest, request);
    const parsed = parseQuery(query);
    const question = { parsed, pictures: request.view === 'images' };

    const inquiry = new Inquiry(this.core, request.local ? 'local' : 'swarm');
    const corpora = this.corpora(inquiry, request);
    const retrievals = await Promise.all(
      corpora.map((corpus) => Retrieval.prepare(corpus, corpus.private ? 'broadcast' : plan, question)),
    );
    if (retrievals.length > 1) Retrieval.align(retrievals[1], retrievals[0]);
    const isRare = (word: string): boolean => retrievals.every((retrieval) => retrieval.pagesWith(word) < RARE);
    const spelling = offset === 0 ? didYouMean(corpora, parsed, isRare) : undefined;
    const taste = { hides: this.hides, weightOf: (host: string) => this.weights.of(host) };
    const lister = new ResultLister(retrievals, parsed, request, taste);
    const range = { start: offset, end: Math.min(MAX_RESULTS, offset + limit) };
    const [{ list, results, total }, suggestion] = await Promise.all([
      showView(lister, request, range, this.hides),
      spelling,
    ]);

    const { rounds, peers, bytes } = inquiry.total;
    return {
      query,
      total,
      totalIsExact: list.complete,
      relaxed: list.relaxed,
      ...(suggestion !== undefined && { suggestion }),
      results,
      coverage: { answered: PARTITIONS - inquiry.unanswered.size, of: PARTITIONS },
      cost: {
        plan: list.runs.every((run) => run.plan === plan) ? plan : 'broadcast',
        rounds,
        peers: peers.size,
        bytes,
        ms: Math.round((clock.now() - started) * 10) / 10,
      },
      ...(request.explain && {
        explain: {
          query: describeQuery(retrievals[0].query(match === 'any' ? 'any' : 'all')),
          steps: list.runs.flatMap(({ steps }) => steps),
          phases: [...inquiry.phases].map(([name, tally]) => ({
            name,
            rounds: tally.rounds,
            peers: tally.peers.size,
            bytes: tally.bytes,
          })),
        },
      }),
    };
  }

  private corpora(inquiry: Inquiry, request: Pick<SearchRequest, 'private'>): Corpus[] {
    return request.private && this.core.own.pages.pages > 0 ? [inquiry, privateCorpus(this.core)] : [inquiry];
  }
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

function choosePlan({ layout, routing }: Manifest, { plan, local }: SearchRequest): PlanName {
  const swarmPlans: PlanName[] = layout === 'ifg' ? ['threshold', 'fagin'] : routing ? ['routed'] : [];
  const plans: PlanName[] = [...(local ? [] : swarmPlans), 'broadcast'];
  if (plan === undefined || plans.includes(plan)) return plan ?? plans[0];
  const needs = plan === 'routed' ? 'a swarm made with --routing' : 'a swarm made with --layout ifg';
  const cause = swarmPlans.includes(plan) ? 'peers, so it cannot be local' : needs;
  throw new NodeError('plan-unavailable', `the ${plan} plan needs ${cause}; use ${plans.join(' or ')}`);
}
