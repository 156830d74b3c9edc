import { hashString, mixBits } from '../../index/mod.js';
import {
  type Caller,
  type EpochDigests,
  FINISH_EPOCH,
  GET_ACTIVITY,
  type PeerId,
  REQUEST_EPOCH,
  RUN_STEP,
  unanswered,
} from '../../protocol/mod.js';
import { driverOf, holdersToUpgrade, linkState, type Poll, poll, requestRepair } from '../membership/settling.js';
import type { Swarm } from '../membership/swarm.js';
import { BackgroundTask, Backoff } from '../runtime/background-task.js';
import type { World } from '../runtime/world.js';
import { DEBOUNCE_MS } from './epoch-scheduler.js';
import { Epochs } from './epochs.js';

/** The driver polls this often, in case a notice of a change was lost. */
const CHECK_EVERY_MS = 15 * 60_000;
/** The driver waits this long because members often join together, and each poll costs a request to all of them. */
const AFTER_MEMBERS_CHANGE_MS = 10_000;
const SHORT_CALL_MS = 3000;
const WORK_THAT_DELAYS = ['crawling', 'publishing', 'replication', 'indexing'];

/**
 * Runs the swarm's epochs if this node is the reachable holder with the lowest id, or else notifies that member.
 *
 * It names one holder of each partition as its worker, and has all workers finish a phase before any begins the next.
 * Work is due when the partitions' digests add up to none that a member remembers from the last epoch. So a restart, a
 * join or an edit of text alone starts no epoch, while a healed split or a lost write does. Profiles and ranks each
 * start at these times:
 * - When nothing is being crawled, published, indexed or replicated, they start as `EpochScheduler` says, or at once if
 *   a command waits for them.
 * - During a long crawl they start hourly.
 * - While all copies of a partition are unreachable, they wait until one returns or the partition is given up.
 * - While a holder runs release 0.1.0, they wait for its upgrade.
 * - After an epoch that was cut short, they wait 0.5 s, doubling to 30 s.
 *
 * Pages count as searchable without their anchors during a long crawl, while a holder runs release 0.1.0, and after
 * three failed epochs in a row.
 */
export class Driver {
  readonly epochs: Epochs;
  /** This is true if this node would drive, but a holder's release cannot take part. */
  awaitsUpgrade = false;
  private readonly task: BackgroundTask;
  private readonly backoff = new Backoff();
  /** This is true if the links may have changed since the driver last polled. */
  private dirty = false;
  /** This is true while the next poll is already scheduled, so that further notices need not wake the task. */
  private polling = false;

  constructor(
    world: World,
    private readonly swarm: Swarm,
    private readonly caller: (peer: PeerId, timeoutMs?: number) => Caller,
  ) {
    this.task = new BackgroundTask(world, 'ranking', () => this.step());
    this.epochs = new Epochs(
      world,
      (worker, step) => caller(worker)(RUN_STEP, step),
      () => {
        this.dirty = true;
        this.task.wake();
      },
    );
    swarm.membership.onChange(() => this.task.wake(AFTER_MEMBERS_CHANGE_MS));
    swarm.rpc.handle(REQUEST_EPOCH, ({ urgent, ranks }) => {
      if (urgent) this.epochs.expedite(ranks);
      if (urgent && this.epochs.failure.count === 0) this.task.wake();
      this.notify();
      return {};
    });
  }

  /** Call this when the links or link profiles on this node may have changed. */
  notify(): void {
    this.dirty = true;
    if (!this.polling) this.task.wake(DEBOUNCE_MS);
  }

  async stop(): Promise<void> {
    await Promise.all([this.epochs.stop(), this.task.stop().then(() => this.epochs.stop())]);
  }

  private async step(): Promise<number | undefined> {
    const { roster, self } = this.swarm;
    const { dirty } = this;
    this.dirty = this.polling = false;
    const holders = roster.active().flatMap(({ id, pages }) => (pages.size > 0 ? id : []));
    for (const peer of holders.filter((id) => id < self).sort()) {
      // A member that has no change to report leaves the work to those with lower ids, even if they are unreachable.
      if (
        !dirty ||
        (await this.caller(peer, SHORT_CALL_MS)(REQUEST_EPOCH, { urgent: false, ranks: false }).catch(unanswered))
      ) {
        // Its failures no longer matter once another member drives.
        if (dirty) this.epochs.clear();
        this.awaitsUpgrade = false;
        return undefined;
      }
    }
    if (!holders.includes(self)) return undefined;
    this.polling = true;
    const wait = await this.drive();
    this.dirty ||= wait !== undefined;
    this.polling = this.dirty;
    return wait ?? (this.dirty ? DEBOUNCE_MS : CHECK_EVERY_MS);
  }

  /** Runs an epoch if one is due. Returns the delay until the next poll, or undefined if nothing is left to do. */
  private async drive(): Promise<number | undefined> {
    const { swarm, epochs } = this;
    const found = await poll(swarm, (peer) => this.caller(peer, SHORT_CALL_MS)(GET_ACTIVITY, {}));
    const state = linkState(swarm, found);
    this.awaitsUpgrade = holdersToUpgrade(found).length > 0;
    if (state === undefined || driverOf(found) !== swarm.self) return this.backoff.next();
    this.backoff.reset();
    const otherWork = WORK_THAT_DELAYS.filter((kind) => found.outstanding.has(kind));
    if (state.ranked && !otherWork.includes('replication')) {
      await this.announce(found, state);
      epochs.clear();
      return undefined;
    }
    if (otherWork.join() === 'replication') await requestRepair(swarm, found);
    const announce = (digests: EpochDigests): Promise<void> => this.announce(found, digests);
    return epochs.advance({ ...state, quiet: otherWork.length === 0, workers: workersOf(found), announce });
  }

  private async announce({ activities }: Poll, { graphDigest, anchorDigest }: EpochDigests): Promise<void> {
    const outdated = [...activities].filter(
      ([, known]) => known.graphDigest !== graphDigest || known.anchorDigest !== anchorDigest,
    );
    await Promise.all(
      outdated.map(([peer]) =>
        this.caller(peer, SHORT_CALL_MS)(FINISH_EPOCH, { graphDigest, anchorDigest }).catch(unanswered),
      ),
    );
  }
}

/** Picks each partition's worker by rendezvous hashing, which spreads the work and keeps a partition with one worker. */
function workersOf({ activities, partitions }: Poll): PeerId[] {
  const best = partitions.map(() => ({ peer: '', weight: -1 }));
  for (const [peer, { held }] of activities) {
    const seed = hashString(peer);
    for (const { partition } of held.filter((state) => state.partition < best.length)) {
      const weight = mixBits(seed + partition);
      if (weight > best[partition].weight) best[partition] = { peer, weight };
    }
  }
  return best.map(({ peer }) => peer);
}
