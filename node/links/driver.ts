import { hashString, mixBits } from '../../index/mod.js';
import {
  type Caller,
  FINISH_EPOCH,
  GET_ACTIVITY,
  type PeerId,
  REQUEST_EPOCH,
  RUN_STEP,
  unanswered,
} from '../../protocol/mod.js';
import { driverOf, linkState, type Poll, poll, requestRepair } from '../membership/settling.js';
import type { Swarm } from '../membership/swarm.js';
import { BackgroundTask, Backoff } from '../runtime/background-task.js';
import type { World } from '../runtime/world.js';
import { DEBOUNCE_MS, EpochScheduler } from './epoch-scheduler.js';
import { type EpochResult, runEpoch } from './epoch.js';

/** The driver polls this often, in case a notice of a change was lost. */
const CHECK_EVERY_MS = 15 * 60_000;
/** The driver waits this long because members often join together, and each poll costs a request to all of them. */
const AFTER_MEMBERS_CHANGE_MS = 10_000;
const SHORT_CALL_MS = 3000;
const WORK_THAT_DELAYS = ['crawling', 'publishing', 'replication'];

/** Runs the swarm's epochs if this node is the reachable holder with the lowest id, or else notifies that member. */
export class Driver {
  last: EpochResult | undefined;
  /** This is true while this node is driving an epoch. */
  busy = false;
  /** Counts the epochs in a row that were cut short. */
  failures = 0;
  private readonly task: BackgroundTask;
  private readonly scheduler: EpochScheduler;
  private readonly backoff = new Backoff();
  /** This is true if the links may have changed since the driver last polled. */
  private dirty = false;
  /** This is true while the next poll is already scheduled, so that further notices need not wake the task. */
  private polling = false;

  constructor(
    private readonly world: World,
    private readonly swarm: Swarm,
    private readonly caller: (peer: PeerId, timeoutMs?: number) => Caller,
  ) {
    this.task = new BackgroundTask(world, 'ranking', () => this.step());
    this.scheduler = new EpochScheduler(world.clock);
    swarm.membership.onChange(() => this.task.wake(AFTER_MEMBERS_CHANGE_MS));
    swarm.rpc.handle(REQUEST_EPOCH, ({ urgent }) => {
      if (urgent) this.scheduler.expedite();
      if (urgent && this.failures === 0) this.task.wake();
      this.notify();
      return {};
    });
  }

  /** Call this when the links or link profiles on this node may have changed. */
  notify(): void {
    this.dirty = true;
    if (!this.polling) this.task.wake(DEBOUNCE_MS);
  }

  stop(): Promise<void> {
    return this.task.stop();
  }

  private async step(): Promise<number | undefined> {
    const { roster, self } = this.swarm;
    const { dirty } = this;
    this.dirty = this.polling = false;
    const holders = roster.active().flatMap(({ id, pages }) => (pages.size > 0 ? id : []));
    for (const peer of holders.filter((id) => id < self).sort()) {
      // A member that has no change to report leaves the work to those with lower ids, even if they are unreachable.
      if (!dirty || (await this.caller(peer, SHORT_CALL_MS)(REQUEST_EPOCH, { urgent: false }).catch(unanswered)))
        return undefined;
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
    const { swarm, world } = this;
    const found = await poll(swarm, (peer) => this.caller(peer, SHORT_CALL_MS)(GET_ACTIVITY, {}));
    const state = linkState(swarm, found);
    if (state === undefined || driverOf(found) !== swarm.self) return this.backoff.next();
    if (state.upToDate && !found.outstanding.has('replication')) {
      await this.announce(found, state.digest);
      this.scheduler.clear();
      this.failures = 0;
      this.backoff.reset();
      return undefined;
    }
    const otherWork = WORK_THAT_DELAYS.filter((kind) => found.outstanding.has(kind));
    if (otherWork.join() === 'replication') await requestRepair(swarm, found);
    const wait = this.scheduler.wait(state.digest, otherWork.length === 0);
    if (wait > 0) return wait;
    this.busy = true;
    try {
      const epoch = (): Promise<EpochResult> =>
        runEpoch(workersOf(found), world.random, (worker, step) => this.caller(worker)(RUN_STEP, step));
      this.last = await this.scheduler.run(epoch);
      await this.announce(found, this.last.graphDigest);
      this.failures = 0;
      this.backoff.reset();
      return DEBOUNCE_MS;
    } catch (error) {
      this.failures++;
      unanswered(error);
      if (!this.task.stopped) world.log.info({ err: error }, 'link analysis was cut short and will be tried again');
      return this.backoff.next();
    } finally {
      this.busy = false;
    }
  }

  private async announce({ activities }: Poll, digest: number): Promise<void> {
    const outdated = [...activities].filter(([, { graphDigest }]) => graphDigest !== digest);
    await Promise.all(
      outdated.map(([peer]) => this.caller(peer, SHORT_CALL_MS)(FINISH_EPOCH, { digest }).catch(unanswered)),
    );
  }
}

/** Picks each partition's worker by rendezvous hashing, which spreads the work and lets cached extracts be reused. */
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
