import { PARTITIONS } from '../../index/mod.js';
import {
  type EpochDelivery,
  type EpochStep,
  type PeerId,
  Phase,
  Refusal,
  type StepResult,
} from '../../protocol/mod.js';
import { AnchorEpoch } from './anchor-epoch.js';
import { RankEpoch } from './rank-epoch.js';
import { StepRunner } from './step-runner.js';
import { Assignment, type DeliveryKind, type WorkerContext } from './worker-context.js';

const RANKING_PHASES = new Set([Phase.prepare, Phase.scan, Phase.count, Phase.iterate, Phase.commit]);

/** Runs the steps that a driver asks for. One epoch may rank while later ones update the anchors. */
export class EpochWorker {
  private readonly anchors: StepRunner<AnchorEpoch>;
  private readonly ranks: StepRunner<RankEpoch>;
  private assignment: Assignment | undefined;

  constructor(context: WorkerContext) {
    this.anchors = new StepRunner(context.clock, { first: Phase.open, last: Phase.profile }, (step) => {
      if (step.workers.length !== PARTITIONS) throw new Refusal('failed', 'an epoch names a worker for each partition');
      this.assignment = new Assignment(context, step.workers);
      return new AnchorEpoch(context, this.assignment, step);
    });
    this.ranks = new StepRunner(context.clock, { first: Phase.prepare, last: Phase.commit }, ({ epoch }) => {
      const isCurrent = (): boolean => this.anchors.epoch === epoch;
      if (this.assignment !== undefined && isCurrent())
        return new RankEpoch(context, epoch, this.assignment, isCurrent);
      throw new Refusal('not-ready', 'this node has not taken the step before that one');
    });
  }

  step(step: EpochStep): Promise<StepResult> {
    // Ranks that were worked out from half-built tables would be far off.
    if (step.phase === Phase.reset && this.anchors.stateOf(step.epoch)) this.ranks.forget();
    if (!RANKING_PHASES.has(step.phase)) return this.anchors.step(step);
    this.ranks.stateOf(step.epoch)?.hurry(step.hurried);
    return this.ranks.step(step);
  }

  take(from: PeerId, kind: DeliveryKind, delivery: EpochDelivery): Promise<void> {
    if (kind === 'links') return this.anchors.deliver(delivery.epoch, (state) => state.takeLinks(from, delivery));
    return this.ranks.deliver(delivery.epoch, (state) =>
      kind === 'sources' ? state.takeSources(from, delivery) : state.takeShares(from, delivery),
    );
  }

  async stop(): Promise<void> {
    await Promise.all([this.anchors.stop(), this.ranks.stop()]);
  }
}
