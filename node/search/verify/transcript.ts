import type { PageId, PageShard, TermShard, Word } from '../../../index/mod.js';
import type { PeerId } from '../../../protocol/mod.js';
import type { HomeShard } from '../coordinator/homes.js';
import type { ShardInterceptor } from '../coordinator/scatter-gather.js';
import type { Claim } from './claim.js';
import { evidenceClaim, probeClaim, statisticsClaim, topClaim } from './page-claims.js';
import { picturesClaim, showClaim } from './shown-claims.js';
import { accessClaim, frequenciesClaim } from './term-claims.js';

/** Holds a claim together with the peer that made it and the index that it came from. */
export interface RecordedClaim {
  peer: PeerId;
  source: 'pages' | 'terms';
  claim: Claim;
  /** Puts the same question to the same peer once more. */
  again(): Promise<Claim>;
}

/** Records the answers that one search gets, so that they can be audited. */
export class Transcript implements ShardInterceptor {
  readonly statements: RecordedClaim[] = [];

  constructor(private readonly inner: ShardInterceptor) {}

  pages(unchecked: PageShard, peer: PeerId): PageShard {
    const shard = this.inner.pages(unchecked, peer);
    const from = { peer, source: 'pages' } as const;
    return {
      ...shard,
      statistics: (...asked) => this.record(from, () => shard.statistics(...asked), statisticsClaim, asked),
      top: (...asked) => this.record(from, () => shard.top(...asked), topClaim, asked),
      probe: (...asked) => this.record(from, () => shard.probe(...asked), probeClaim, asked),
      evidence: (...asked) => this.record(from, () => shard.evidence(...asked), evidenceClaim, asked),
    };
  }

  terms(unchecked: TermShard, peer: PeerId): TermShard {
    const shard = this.inner.terms(unchecked, peer);
    const from = { peer, source: 'terms' } as const;
    return {
      ...shard,
      statistics: (...asked) => this.record(from, () => shard.statistics(...asked), frequenciesClaim, asked),
      access: (...asked) => this.record(from, () => shard.access(...asked), accessClaim, asked),
    };
  }

  home(home: HomeShard, peer: PeerId): HomeShard {
    const from = { peer, source: 'pages' } as const;
    return Object.assign(Object.create(home) as HomeShard, {
      show: (ids: PageId[], words: Word[]) => this.record(from, () => home.show(ids, words), showClaim, ids),
      pictures: (ids: PageId[], words: Word[]) =>
        this.record(from, () => home.pictures(ids, words), picturesClaim, ids),
    });
  }

  private async record<Asked, Answer>(
    from: Pick<RecordedClaim, 'peer' | 'source'>,
    ask: () => Promise<Answer>,
    claimOf: (asked: Asked, answer: Answer) => Claim,
    asked: Asked,
  ): Promise<Answer> {
    const answer = await ask();
    this.statements.push({ ...from, claim: claimOf(asked, answer), again: async () => claimOf(asked, await ask()) });
    return answer;
  }
}
