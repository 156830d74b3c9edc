import { mix, spread } from '../../index/mod.js';
import {
  type Caller,
  FINISH_EPOCH,
  GET_ACTIVITY,
  type PeerId,
  REQUEST_EPOCH,
  RUN_STEP,
  unanswered,
} from '../../protocol/mod.js';
import { driverOf, hasten, linkState, type Poll, poll } from '../membership/settling.js';
import type { Swarm } from '../membership/swarm.js';
import { BackgroundTask, Backoff } from '../runtime/background-task.js';
import type { World } from '../runtime/world.js';
import { type EpochResult, runEpoch } from './epoch.js';
import { Pace, STILL_MS } from './pace.js';

/** In case the news of a change never came. */
const CHECK_EVERY_MS = 15 * 60_000;
/** Members often come several at once, and each look costs a request to all of them. */
const AFTER_MEMBERS_CHANGE_MS = 10_000;
const SHORT_CALL_MS = 3000;
const NOT_QUIET = ['crawling', 'publishing', 'replication'];

/** Starts the swarm's epochs while this node is the reachable holder of lowest id, and else passes news to that one. */
export class Driver {
  /** The last epoch that this node drove. */
  last: EpochResult | undefined;
  /** Whether it is driving one now. */
  busy = false;
  /** The epochs in a row that were cut short. */
  failures = 0;
  private readonly task: BackgroundTask;
  private readonly pace: Pace;
  private readonly backoff = new Backoff();
  /** Whether something may have changed that the driver has not seen. */
  private news = false;
  /** Whether it knows that something is left to do, and so looks again by itself, however many members report it. */
  private watching = false;

  constructor(
    private readonly world: World,
    private readonly swarm: Swarm,
    private readonly caller: (peer: PeerId, patienceMs?: number) => Caller,
  ) {
    this.task = new BackgroundTask(world, 'ranking', () => this.step());
    this.pace = new Pace(world.clock);
    swarm.membership.onChange(() => this.task.wake(AFTER_MEMBERS_CHANGE_MS));
    swarm.rpc.handle(REQUEST_EPOCH, ({ urgent }) => {
      if (urgent) this.pace.hurry();
      if (urgent && this.failures === 0) this.task.wake();
      this.notice();
      return {};
    });
  }

  /** The links or profiles here may have changed. */
  notice(): void {
    this.news = true;
    if (!this.watching) this.task.wake(STILL_MS);
  }

  stop(): Promise<void> {
    return this.task.stop();
  }

  private async step(): Promise<number | undefined> {
    const { roster, self } = this.swarm;
    const { news } = this;
    this.news = this.watching = false;
    const holders = roster.active().flatMap(({ id, pages }) => (pages.size > 0 ? id : []));
    for (const peer of holders.filter((id) => id < self).sort()) {
      // With no news of its own, a member leaves it to those before it even if they are away, until they are gone.
      if (!news || (await this.caller(peer, SHORT_CALL_MS)(REQUEST_EPOCH, { urgent: false }).catch(unanswered)))
        return undefined;
    }
    if (!holders.includes(self)) return undefined;
    this.watching = true;
    const wait = await this.drive();
    this.news ||= wait !== undefined;
    this.watching = this.news;
    return wait ?? (this.news ? STILL_MS : CHECK_EVERY_MS);
  }

  /** Returns when to look again, if anything is left to do. */
  private async drive(): Promise<number | undefined> {
    const { swarm, world } = this;
    const found = await poll(swarm, (peer) => this.caller(peer, SHORT_CALL_MS)(GET_ACTIVITY, {}));
    const state = linkState(swarm, found);
    if (state === undefined || driverOf(found) !== swarm.self) return this.backoff.next();
    if (state.sealed && !found.outstanding.has('replication')) {
      await this.announce(found, state.digest);
      this.pace.clear();
      this.failures = 0;
      this.backoff.reset();
      return undefined;
    }
    const hindrances = NOT_QUIET.filter((kind) => found.outstanding.has(kind));
    if (hindrances.join() === 'replication') await hasten(swarm, found);
    const wait = this.pace.wait(state.digest, hindrances.length === 0);
    if (wait > 0) return wait;
    this.busy = true;
    try {
      const epoch = (): Promise<EpochResult> =>
        runEpoch(workersOf(found), world.random, (worker, step) => this.caller(worker)(RUN_STEP, step));
      this.last = await this.pace.run(epoch);
      await this.announce(found, this.last.graphDigest);
      this.failures = 0;
      this.backoff.reset();
      return STILL_MS;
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
    const unaware = [...activities].filter(([, { graphDigest }]) => graphDigest !== digest);
    await Promise.all(
      unaware.map(([peer]) => this.caller(peer, SHORT_CALL_MS)(FINISH_EPOCH, { digest }).catch(unanswered)),
    );
  }
}

/** By rendezvous among the holders that answered, so that the work spreads and a partition's extract is used again. */
function workersOf({ activities, partitions }: Poll): PeerId[] {
  const best = partitions.map(() => ({ peer: '', weight: -1 }));
  for (const [peer, { held }] of activities) {
    const seed = spread(peer);
    for (const { partition } of held.filter((state) => state.partition < best.length)) {
      const weight = mix(seed + partition);
      if (weight > best[partition].weight) best[partition] = { peer, weight };
    }
  }
  return best.map(({ peer }) => peer);
}
