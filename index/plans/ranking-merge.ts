import type { PageId, PartitionSet } from '../model/partition.js';
import type { WeightedQuery } from '../model/query.js';
import { compareHits, type Hit } from '../model/scoring.js';
import type { PageShard, Ranking, Scatter } from '../model/shard.js';

/** A peer is first asked for this many times its fair share of the top k, because a host's pages lie together. */
const SKEW = 4;
const SPARE_HITS = 8;

/** Marks where to go on reading in one peer's partitions, which have more matches after `last`. */
interface ShardCursor {
  share: PartitionSet;
  last: Hit;
}

/** Merges the homes' rankings, reading each only as deep as the top k needs. */
export class RankingMerge {
  private hits: Hit[] = [];
  private cursors: ShardCursor[] = [];
  private matches = 0;
  private exact = true;

  constructor(
    private readonly scatter: Scatter<PageShard>,
    private readonly query: WeightedQuery,
    private readonly k: number,
  ) {}

  /** Returns the k-th best hit so far, if there are that many. */
  get last(): Hit | undefined {
    return this.hits.at(this.k - 1);
  }

  /** Tells whether a peer that was already asked may still hold a hit of the top k. */
  get unfinished(): boolean {
    return this.cursors.some((cursor) => this.roomAfter(cursor.last) > 0);
  }

  /** Fetches the first hits of partitions that were not read before, in one round. Returns how many came. */
  async open(partitions: PartitionSet): Promise<number> {
    const answers = await this.scatter(partitions, async (shard, share) => {
      const depth = Math.min(this.k, Math.ceil((SKEW * this.k * share.size) / partitions.size) + SPARE_HITS);
      return { share, depth, ...(await shard.top(share, this.query, depth)) };
    });
    for (const { share, depth, hits, matches, exact } of answers) {
      const more = hits.length === depth && !(exact && matches === depth);
      if (more) this.cursors.push({ share, last: hits[depth - 1] });
      this.matches += more ? matches : hits.length;
      this.exact &&= exact || !more;
    }
    return this.add(answers);
  }

  /** Asks each unfinished peer, in one last round, for as many hits as could still enter the top k. */
  async deepen(): Promise<number> {
    const asks = this.cursors.flatMap(({ share, last }) => {
      const room = this.roomAfter(last);
      return room > 0 ? [this.scatter(share, (shard, part) => shard.top(part, this.query, room, last))] : [];
    });
    this.cursors = [];
    return this.add((await Promise.all(asks)).flat());
  }

  /** `complete` says that no partition with a match was left out. */
  ranking(complete: boolean): Ranking {
    const { hits } = this;
    if (hits.length < this.k) return { hits, matches: hits.length, exact: true };
    return { hits, matches: Math.max(this.matches, hits.length), exact: this.exact && complete };
  }

  private roomAfter(last: Hit): number {
    const firstAfter = this.hits.findIndex((hit) => compareHits(hit, last) > 0);
    return this.k - (firstAfter < 0 ? this.hits.length : firstAfter);
  }

  private add(answers: { hits: Hit[] }[]): number {
    const arrived = answers.flatMap((answer) => answer.hits);
    // A page that changes between two rounds can come twice.
    const byId = new Map<PageId, Hit>([...this.hits, ...arrived].map((hit) => [hit.id, hit]));
    this.hits = [...byId.values()].sort(compareHits).slice(0, this.k);
    return arrived.length;
  }
}
