import {
  applyCorrections,
  describeQuery,
  explainScore,
  lastWord,
  parseQuery,
  PARTITIONS,
  type PlanName,
  QueryLimitError,
  SCORE_UNIT,
} from '../../index/mod.js';
import { type Manifest, RecordKind, Refusal, serveShards } from '../../protocol/mod.js';
import type { Core } from '../core.js';
import { NodeError } from '../errors.js';
import { MAX_LIMIT, MAX_RESULTS, type SearchAnswer, type SearchRequest, type SearchResult } from './answer.js';
import { serveHome, type Showing } from './homes.js';
import { type Corpus, Inquiry, privateCorpus } from './inquiry.js';
import { type Result, ResultLister } from './result-list.js';
import { RARE, Retrieval } from './retrieval.js';
import { didYouMean, lookUp } from './vocabulary.js';

const COMPLETIONS = 10;

/** Answers this node's users, and serves its shards to the members that answer theirs. */
export class Searcher {
  constructor(
    private readonly core: Core,
    private readonly hides: (url: string) => boolean,
  ) {
    const { swarm, shared, holdings, terms } = core;
    serveHome(core);
    serveShards(swarm.rpc, {
      pages: (homes) => {
        holdings.requireReady(homes);
        return shared.index;
      },
      terms: (partitions) => {
        terms?.follower.requireReady(partitions);
        return terms?.postings ?? absent();
      },
      routes: (partitions) => {
        terms?.follower.requireReady(partitions);
        return terms?.routes ?? absent();
      },
    });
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

  private async answer(request: SearchRequest): Promise<SearchAnswer> {
    const { clock } = this.core.world;
    const started = clock.now();
    const { query, limit = 10, offset = 0, match = 'auto' } = request;
    checkRange(limit, offset);
    const plan = choosePlan(this.core.swarm.manifest, request);
    const parsed = parseQuery(query);

    const inquiry = new Inquiry(this.core, request.local ? 'local' : 'swarm');
    const corpora = this.corpora(inquiry, request);
    const retrievals = await Promise.all(
      corpora.map((corpus) => Retrieval.prepare(corpus, corpus === inquiry ? plan : 'broadcast', parsed)),
    );
    if (retrievals.length > 1) Retrieval.align(retrievals[1], retrievals[0]);
    const isRare = (word: string): boolean => retrievals.every((retrieval) => retrieval.pagesWith(word) < RARE);
    const spelling = offset === 0 ? didYouMean(corpora, parsed, isRare) : undefined;
    const end = Math.min(MAX_RESULTS, offset + limit);
    const [list, suggestion] = await Promise.all([
      new ResultLister(retrievals, parsed, match, this.hides).list(end),
      spelling,
    ]);

    const page = list.results.slice(offset, end);
    const shown = await Promise.all(
      retrievals.map((retrieval) => retrieval.show(page.flatMap(({ id, from }) => (from === retrieval ? id : [])))),
    );
    const results = page.flatMap((result) => {
      const showing = shown[retrievals.indexOf(result.from)].find(({ record }) => record.id === result.id);
      if (showing?.record.header.kind !== RecordKind.page) return [];
      return present(result, showing, result.from.corpus !== inquiry, request.explain === true);
    });

    const { rounds, peers, bytes } = inquiry.total;
    return {
      query,
      total: list.results.length + list.beyond,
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

function absent(): never {
  throw new Refusal('not-ready', 'this swarm keeps no such lists');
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

function present(
  result: Result,
  { record, snippet, date }: Showing,
  isPrivate: boolean,
  explain: boolean,
): SearchResult {
  return {
    url: record.header.url,
    title: record.header.title,
    snippet: snippet.text,
    highlights: snippet.highlights,
    score: shownScore(result.score),
    ...(date !== undefined && { date: new Date(date).toISOString() }),
    ...(isPrivate && { private: true }),
    ...(explain && { explain: explanation(result) }),
  };
}

function explanation({ from, evidence, adjustments }: Result): SearchResult['explain'] {
  const { words } = from.query('all');
  return {
    words: explainScore(from.weighted('all'), evidence).map(({ word, score, fields }) => ({
      word: words[word].text,
      score: shownScore(score * from.scale),
      fields: Object.fromEntries(
        fields.map(({ field, count, score: part }) => [field, { count, score: shownScore(part * from.scale) }]),
      ),
    })),
    adjustments: adjustments.map(({ name, score }) => ({ name, score: shownScore(score) })),
  };
}

function shownScore(score: number): number {
  return Math.round((score / SCORE_UNIT) * 10_000) / 10_000;
}
