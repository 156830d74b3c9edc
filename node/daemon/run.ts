import { createRenderer } from '../../crawl/mod.js';
import { createSigner, sleep, systemClock } from '../../protocol/mod.js';
import { readPins } from '../admin/models/read-pins.js';
import { publishPending } from '../admin/moving/publish-pending.js';
import { prepareAndStart } from '../admin/start.js';
import { followReindexing } from '../admin/upgrade/derived-data.js';
import { migrate } from '../admin/upgrade/migrate.js';
import type { Node } from '../assembly/node.js';
import { ModelRunner } from '../inference/model-runner.js';
import type { Invite } from '../membership/invite.js';
import { pinnedManifest } from '../membership/join.js';
import type { NodeSettings } from '../runtime/settings.js';
import { VERSION } from '../runtime/version.js';
import type { Log, World } from '../runtime/world.js';
import { diskGauge, openStore } from '../storage/level-store.js';
import { section } from '../storage/sections.js';
import { createWorkPool } from '../workers/pool.js';
import { type Config, readConfig } from './config.js';
import { checkConfigAllows, finishMove, settingsFor } from './moves.js';
import { checkAllowNet, interruptible, openNetwork } from './network.js';
import { openSavedState, type SavedState } from './saved-state.js';
import { openFetcher, readSwarmKey } from './setting-files.js';
import { LOG_LEVELS, mergeSettings, nodeSettings, type Settings } from './settings.js';
import { openOrHeal, watchStore } from './store-watch.js';

/** A daemon waits this long for reindexing, so that a small index is complete when it starts to serve. */
const REINDEXING_WAIT_MS = 1000;

export interface RunOptions {
  folder: string;
  given: object;
  forgotten: string[];
  /** The invite is used only if the folder is in no swarm yet. */
  invite?: Invite;
  visitor: boolean;
  log: Log;
  signal?: AbortSignal;
  onLock?: () => Promise<void>;
  /** It is called when the running node's store is found damaged. The next run repairs or refuses it. */
  onDamage?: () => void;
  /** It is called before any swarm is joined, so that a failure in it leaves the node in none. */
  onSettings?: (settings: Settings) => Promise<void>;
}

/** A run lasts from opening the store to closing it. A daemon has a new one after each restart. */
export interface Run {
  node: Node;
  saved: SavedState;
  settings: Settings;
  config?: Config;
  /** Resolves when no index is being built again, or when the run ends. */
  reindexed: Promise<void>;
  close(): Promise<void>;
}

type Closer = () => Promise<void>;

export async function openRun(options: RunOptions): Promise<Run> {
  const closers: Closer[] = [];
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= closeAll(closers));
  try {
    return { ...(await assemble(options, closers)), close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function assemble(options: RunOptions, closers: Closer[]): Promise<Omit<Run, 'close'>> {
  const { folder, forgotten, visitor, signal } = options;
  const store = await (visitor ? openStore(folder) : openOrHeal(folder, options.log));
  closers.push(() => store.close());
  await options.onLock?.();
  const disk = diskGauge(folder);
  await migrate(folder, { store, disk, log: options.log }, signal);
  const saved = await openSavedState(store);
  await finishMove(store, saved);

  const invite = (await pinnedManifest(await section(store, 'membership'))) ? undefined : options.invite;
  const given = invite ? settingsFor(options.given, invite) : options.given;
  const config = await readConfig(folder, mergeSettings(saved.settings, given, forgotten).settings.config);
  if (invite) await checkConfigAllows(config, invite);
  const { settings, kept } = mergeSettings(saved.settings, given, forgotten, config?.settings);
  const log = fromLevel(visitor && settings.logLevel === 'info' ? 'warn' : settings.logLevel, options.log);
  const keptKey = invite ? invite.key : forgotten.includes('swarmKey') ? undefined : saved.swarmKey;
  const swarmKey = (await readSwarmKey(settings)) ?? keptKey;
  checkAllowNet(settings, swarmKey, []);
  const fetcher = await openFetcher(settings);
  closers.push(() => fetcher.close());
  const renderer = createRenderer({ version: VERSION, contact: settings.contact, executable: settings.browser });
  closers.push(() => renderer.close());
  const work = createWorkPool();
  closers.push(() => work.close());
  const models = new ModelRunner(folder, await readPins(folder), (err) =>
    log.warn({ err }, 'a model could not be run'),
  );
  closers.push(() => models.close());
  await models.reload();
  await options.onSettings?.(settings);

  signal?.throwIfAborted();
  const { transport, port } = await openNetwork(settings, saved, swarmKey, log);
  closers.push(() => transport.close());
  checkAllowNet(settings, swarmKey, transport.addresses());
  const world: World = {
    clock: systemClock,
    random: Math.random,
    store,
    signer: createSigner(saved.key),
    transport,
    fetcher,
    renderer,
    work,
    models,
    log,
    disk,
    scratchFolder: folder,
  };
  const { bootstrap } = settings;
  const bootstrapIsOld = bootstrap.join() === saved.bootstrap?.join();
  const ownSettings = {
    ...nodeSettings(settings, visitor),
    dataFolder: folder,
    swarmKey,
    invitedTo: invite?.swarm,
    ticket: invite?.ticket,
    bootstrapIsOld,
  };
  const node = await join(world, ownSettings, signal);
  const stopPublishing = publishPending(node);
  const closing = new AbortController();
  closers.push(async () => {
    closing.abort();
    await Promise.all([stopPublishing(), node.stop()]);
  });
  await saved.save({ settings: kept, port, bootstrap, swarmKey: keptKey });
  // One open member lets strangers into the whole swarm.
  checkAllowNet(
    { ...settings, open: node.swarm.roster.active().some(({ open }) => open) },
    swarmKey,
    transport.addresses(),
  );
  closers.push(await watchStore(store, log, options.onDamage));

  const over = signal === undefined ? closing.signal : AbortSignal.any([signal, closing.signal]);
  const reindexed = followReindexing(node, fromLevel(settings.logLevel, options.log), over);
  await Promise.race([reindexed, sleep(systemClock, REINDEXING_WAIT_MS, over)]);
  signal?.throwIfAborted();
  return { node, saved, settings, config, reindexed };
}

/** Starts the node. If the signal fires meanwhile, the network is cut, which ends whatever joining waits for. */
async function join(world: World, settings: NodeSettings, signal: AbortSignal | undefined): Promise<Node> {
  signal?.throwIfAborted();
  const joining = new AbortController();
  const interrupt = (): void => {
    joining.abort(signal?.reason);
    // Closing again while stopping reports a failure.
    world.transport.close().catch(() => {});
  };
  signal?.addEventListener('abort', interrupt);
  try {
    return await prepareAndStart({ ...world, transport: interruptible(world.transport, joining.signal) }, settings);
  } finally {
    signal?.removeEventListener('abort', interrupt);
  }
}

/** Closes in the reverse order of opening, and goes on after a failure. */
async function closeAll(closers: Closer[]): Promise<void> {
  const failures: unknown[] = [];
  for (const close of closers.toReversed()) await close().catch((error: unknown) => failures.push(error));
  if (failures.length > 0) throw failures[0];
}

function fromLevel(least: keyof Log, log: Log): Log {
  const at = (level: keyof Log): Log['info'] =>
    LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(least) ? () => {} : (fields, message) => log[level](fields, message);
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}
