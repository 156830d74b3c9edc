import { homeOf, type PageId, PartitionSet } from '../model/partition.js';
import type { WeightedQuery } from '../model/query.js';
import { compareHits } from '../model/scoring.js';
import type { PageShard, Ranking, Scatter } from '../model/shard.js';
import { scatterByTerm } from './by-term.js';
import { findCover, matchRange, MAYBE, NO, YES } from './formula.js';
import { ListState, type SortedAccess, WordLists } from './list-state.js';
import { counted, type PlanOutcome, type TopKTask } from './plan.js';
import { SeenPage } from './seen-page.js';
import { termFrequency, wordFrequency } from './statistics.js';
import type { PostingListAnswer, PostingListRequest, TermShard } from './term-shard.js';
import { MAX_ACCESSES, readsList } from './term-shard.js';

/** Past these limits `broadcast` is cheaper. They also bound the coordinator's memory. */
const MAX_LISTS = 128;
const MAX_CELLS = 2 ** 21;

/** A random access asks for the impacts of some words in one page. */
export interface RandomAccess {
  page: SeenPage;
  words: WordLists[];
}

/** Lists the accesses of one round. The pages in `checks` are sent to their homes, to be matched and scored there. */
export interface AccessRound {
  reads: SortedAccess[];
  probes: RandomAccess[];
  checks: SeenPage[];
}

interface PlannedAccess extends PostingListRequest {
  list: ListState;
}

/** Holds the state of `fagin` and `threshold`: how far each list has been read, and what is known of the pages seen. */
export class ListScan {
  readonly query: WeightedQuery;
  readonly k: number;
  readonly words: WordLists[];
  /** This is the k-th best score that is certain, or -1 while fewer than k pages are known to match. */
  threshold = -1;
  /** These are the unresolved pages that may still be among the top k, by falling upper bound. */
  pending: SeenPage[] = [];
  private readonly lists: ListState[] = [];
  private readonly seen = new Map<PageId, SeenPage>();
  private readonly steps: string[] = [];

  constructor(
    private readonly terms: Scatter<TermShard>,
    private readonly pages: Scatter<PageShard>,
    private readonly task: TopKTask,
  ) {
    this.query = task.query;
    this.k = task.k;
    this.words = task.query.words.map(({ terms: ofWord, multiplier }) => {
      const first = this.lists.length;
      const lists = ofWord.map((term, i) => new ListState(first + i, term, termFrequency(task.statistics, term)));
      this.lists.push(...lists);
      return new WordLists(lists, multiplier);
    });
  }

  get rounds(): number {
    return this.steps.length;
  }

  get postingsRead(): number {
    return this.lists.reduce((sum, list) => sum + list.depth, 0);
  }

  /** Returns the reason why posting lists cannot serve this query, or undefined if they can. */
  get unsupportedReason(): string | undefined {
    if (this.query.order === 'date') return 'term lists hold no dates to sort by';
    if (this.lists.length > MAX_LISTS) return `the query has over ${MAX_LISTS} terms`;
    if (!findCover(this.query.clause, () => 0)) return 'a page can match with none of the words';
    if (this.words.every((word) => word.multiplier === 0) && !this.allMatchesSeen) return 'the query only filters';
    return undefined;
  }

  /** Returns the cheapest set of words whose lists, read to the end, contain every matching page. */
  get cover(): WordLists[] {
    const words = findCover(this.query.clause, (word) => this.words[word].unread) ?? [];
    return words.map((word) => this.words[word]);
  }

  /** Returns the highest score that an unseen page can have. */
  get unseenBound(): number {
    return this.words.reduce((sum, word) => sum + word.multiplier * word.next, 0);
  }

  get allMatchesSeen(): boolean {
    return this.cover.every((word) => word.next === 0);
  }

  /** Tells whether the top k have all been seen. The test is strict, as an unseen page could win a tie by its id. */
  get topKSeen(): boolean {
    return this.allMatchesSeen || this.unseenBound < this.threshold;
  }

  count(test: (page: SeenPage) => boolean): number {
    let count = 0;
    for (const page of this.seen.values()) if (test(page)) count++;
    return count;
  }

  /** Returns the words for which random access would tell more about a page. If there are none, only its home can. */
  unknownWords(page: SeenPage): WordLists[] {
    const matters = (word: WordLists): boolean => word.multiplier > 0 || page.matches === MAYBE;
    return this.words.filter((word) => matters(word) && page.openLists(word).length > 0);
  }

  /** Runs one round. Returns why the scan cannot go on, if it cannot. */
  async run(label: string, round: AccessRound): Promise<string | undefined> {
    const accesses = this.accessesOf(round);
    const probes = accesses.reduce((sum, access) => sum + access.probes.length, 0);
    const wanted = accesses.reduce((sum, access) => sum + access.count, 0);
    const cells = (this.seen.size + wanted) * this.lists.length;
    if (probes + wanted + round.checks.length > MAX_ACCESSES || cells > MAX_CELLS) return 'the lists are too long';

    const before = this.postingsRead;
    const [answers] = await Promise.all([
      scatterByTerm(this.terms, accesses, (shard, mine) => shard.access(this.query.averages, mine)),
      this.check(round.checks),
    ]);
    answers?.forEach((answer, i) => this.applyAnswer(accesses[i], answer));
    this.updateBounds();

    const parts = [
      wanted > 0 && `read ${counted(this.postingsRead - before, 'posting')} in score order`,
      probes > 0 && `made ${counted(probes, 'random access', 'random accesses')}`,
      round.checks.length > 0 && `checked ${counted(round.checks.length, 'page')} at their homes`,
    ];
    this.steps.push(`${label}: ${parts.filter(Boolean).join(', ')}; ${counted(this.pending.length, 'page')} undecided`);
    return answers ? undefined : "a term's partition did not answer";
  }

  handover(reason: string): PlanOutcome {
    return { kind: 'handover', reason, steps: this.steps };
  }

  /** Call this only once the top k have been seen and no page is pending. */
  finish(): PlanOutcome {
    return { kind: 'ranked', ranking: this.ranking(), steps: this.steps };
  }

  private ranking(): Ranking {
    const matching = [...this.seen.values()].filter((page) => page.matches === YES);
    const hits = matching
      .map(({ id, lower }) => ({ id, score: lower, day: 0 }))
      .sort(compareHits)
      .slice(0, this.k);
    const decided = this.allMatchesSeen && this.count((page) => page.matches === MAYBE) === 0;
    if (hits.length < this.k || decided) return { hits, matches: matching.length, exact: true };

    const { statistics } = this.task;
    const frequencies = this.query.words.map((word) => wordFrequency(statistics, word));
    const [least, most] = matchRange(this.query.clause, frequencies, statistics.totals.pages);
    return { hits, matches: Math.max(least, matching.length), exact: least === most && least >= matching.length };
  }

  private accessesOf({ reads, probes }: AccessRound): PlannedAccess[] {
    const probed = this.lists.map((): PageId[] => []);
    for (const { page, words } of probes) {
      for (const word of words) for (const list of page.openLists(word)) probed[list.index].push(page.id);
    }
    return this.lists.flatMap((list) => {
      let read = reads.find((planned) => planned.list === list);
      let ids = probed[list.index];
      // A posting costs about as much as a probe, so a list that is shorter than its probes is read to the end instead.
      if (ids.length > 0 && list.unread <= ids.length) read = list.readDownTo(0);
      if (read && read.floor === 0 && read.count > list.unread) ids = [];
      if (!read && ids.length === 0) return [];
      const { count = 0, floor = 0, outline = false } = read ?? {};
      return [{ list, term: list.term, from: read ? list.depth : 0, count, floor, outline, probes: ids }];
    });
  }

  private applyAnswer(access: PlannedAccess, { postings, next, probed, outline }: PostingListAnswer): void {
    const { list } = access;
    access.probes.forEach((id, i) => this.seen.get(id)?.recordImpact(list, probed[i]));
    if (!readsList(access)) return;
    postings.ids.forEach((id, i) => {
      const page = this.seen.get(id) ?? new SeenPage(id, this.lists.length);
      this.seen.set(id, page);
      page.recordImpact(list, postings.impacts[i]);
    });
    list.depth += postings.ids.length;
    list.next = Math.min(list.next, next);
    if (access.outline) list.outline = outline;
  }

  /** A page whose home does not answer counts as no match. */
  private async check(candidates: SeenPage[]): Promise<void> {
    if (candidates.length === 0) return;
    const ids = candidates.map((page) => page.id);
    const homes = PartitionSet.of(ids.map(homeOf));
    const within = (share: PartitionSet): PageId[] => ids.filter((id) => share.has(homeOf(id)));
    const answers = await this.pages(homes, (shard, share) => shard.probe(within(share), this.query));
    const scores = new Map(answers.flat().map((hit) => [hit.id, hit.score]));
    for (const page of candidates) page.recordScore(scores.get(page.id));
  }

  private updateBounds(): void {
    const certain: number[] = [];
    const unresolved: SeenPage[] = [];
    for (const page of this.seen.values()) {
      page.updateBounds(this.words, this.query.clause);
      if (page.matches === NO) continue;
      if (page.matches === YES) certain.push(page.lower);
      if (!page.resolved) unresolved.push(page);
    }
    this.threshold = certain.length < this.k ? -1 : Float64Array.from(certain).sort()[certain.length - this.k];
    this.pending = unresolved
      .filter((page) => page.upper >= this.threshold)
      .sort((a, b) => b.upper - a.upper || a.id - b.id);
  }
}
