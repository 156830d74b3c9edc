import { systemClock } from '../../protocol/mod.js';
import { describeRepair } from '../admin/doctor/repair-report.js';
import { isReplicated, repairStore } from '../admin/repair-store.js';
import { BackgroundTask } from '../runtime/background-task.js';
import { NodeError } from '../runtime/errors.js';
import type { Log, Store } from '../runtime/world.js';
import { openStore } from '../storage/level-store.js';
import { monitorOf } from '../storage/store-monitor.js';

const IDENTITY_EVERY_MS = 2000;
/** Each check reads the logs, the new tables and one old table. */
const CHECK_EVERY_MS = 30_000;
/** The request that found the damage gets this long to send its answer. */
const ANSWER_MS = 250;

/** Opens a daemon's store. A damaged one is repaired unasked only if other members hold all its shared pages. */
export async function openOrHeal(folder: string, log: Log): Promise<Store> {
  try {
    return await openStore(folder);
  } catch (error) {
    if (!(error instanceof NodeError && error.code === 'damaged-store' && (await isReplicated(folder)))) throw error;
    log.warn({}, 'the store is damaged, and is being repaired');
    const report = await repairStore(folder);
    if (report !== undefined) log.warn({ keptIn: report.keptIn }, describeRepair(report));
    return openStore(folder);
  }
}

/** Checks a running node's store in the background, and returns the function that ends that. */
export async function watchStore(store: Store, log: Log, onDamage?: () => void): Promise<() => Promise<void>> {
  const monitor = monitorOf(store)!;
  const world = { clock: systemClock, log };
  const repeating = (name: string, everyMs: number, step: () => Promise<unknown>): BackgroundTask => {
    const task = new BackgroundTask(world, name, () => step().then(() => everyMs));
    task.wake(everyMs);
    return task;
  };
  await monitor.saveIdentity();
  const reporting = new BackgroundTask(world, 'reporting damage', () => Promise.resolve(onDamage?.()));
  monitor.onDamage = () => reporting.wake(ANSWER_MS);
  const tasks = [
    reporting,
    repeating("copying the node's identity", IDENTITY_EVERY_MS, () => monitor.saveIdentity()),
    repeating("checking the store's files", CHECK_EVERY_MS, () => monitor.check('next')),
  ];
  return async () => {
    await Promise.all(tasks.map((task) => task.stop()));
  };
}
