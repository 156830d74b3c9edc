import { addDigests, type EpochStep, type PeerId, Phase, Refusal, type StepResult } from '../../protocol/mod.js';
import { MAX_ALIAS_HOPS } from './resolve.js';

/**
 * The rank left to propagate shrinks by a factor of 0.85 each round, and is below one unit by this one. Only a rounding
 * can still be travelling then, one link a round along a chain of like pages, which may be as long as the graph.
 */
const MAX_ROUNDS = 128;

export type AskWorker = (worker: PeerId, step: EpochStep) => Promise<StepResult>;

/** Takes the workers through one epoch in lockstep. Each method rejects if any worker fails. */
export class Epoch {
  private readonly members: PeerId[];
  private steps = 0;
  private failed = false;

  /** `id` is random and not 0. `workers` has one for each partition. */
  constructor(
    private readonly id: number,
    private readonly workers: PeerId[],
    private readonly ranks: boolean,
    private readonly ask: AskWorker,
    private readonly isHurried: () => boolean,
  ) {
    this.members = [...new Set(workers)].filter((worker) => worker !== '');
  }

  /** Returns the digest of the records that the workers read and of the profiles that they left. */
  async updateAnchors(): Promise<number> {
    // The tables of the workers fit together only if one epoch reset them all, for these same workers.
    const generations = await this.run(Phase.open);
    const fit = generations.every((generation) => generation !== 0 && generation === generations[0]);
    if (!fit || !(await this.exchange())) {
      await this.run(Phase.reset);
      if (!(await this.exchange())) throw new Refusal('failed', 'the workers did not get the links that were sent');
    }
    const digest = (await this.run(Phase.profile)).reduce(addDigests, 0);
    if (this.ranks) await this.run(Phase.prepare);
    return digest;
  }

  /** The digest is that of the stored ranks. There is none if a later epoch began before the links were read. */
  async rankPages(): Promise<{ digest: number | undefined; rounds: number }> {
    const current = (await this.run(Phase.scan)).every((isCurrent) => isCurrent === 1);
    await this.run(Phase.count);
    let rounds = 1;
    // After a round in which no worker sent any shares, the ranks are final.
    while ((await this.run(Phase.iterate)).some((sent) => sent > 0) && rounds < MAX_ROUNDS) rounds++;
    const digest = (await this.run(Phase.commit)).reduce(addDigests, 0);
    return { digest: current ? digest : undefined, rounds };
  }

  /** Brings every changed link to its target. Returns false if a worker has lost some, as when its folder is an old copy. */
  private async exchange(): Promise<boolean> {
    let queued = await this.run(Phase.read);
    for (let hops = 0; queued.some((some) => some > 0); hops++) {
      if (hops > MAX_ALIAS_HOPS) return false;
      await this.run(Phase.send);
      queued = await this.run(Phase.merge);
    }
    return (await this.run(Phase.check)).reduce(addDigests, 0) === 0;
  }

  private run(phase: Phase): Promise<number[]> {
    const opens = phase === Phase.open;
    const step = { epoch: this.id, number: this.steps++, phase, workers: opens ? this.workers : [], ranks: this.ranks };
    return Promise.all(
      this.members.map(async (worker) => {
        let value: number | undefined;
        try {
          while (value === undefined && !this.failed) {
            ({ value } = await this.ask(worker, { ...step, hurried: this.isHurried() }));
          }
        } catch (error) {
          this.failed = true;
          throw error;
        }
        return value ?? 0;
      }),
    );
  }
}
