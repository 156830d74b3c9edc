import { randomBytes } from 'node:crypto';
import { resolve } from 'node:path';
import { createSigner, isLoopbackAddress, systemClock } from '../../protocol/mod.js';
import { createApp } from '../http/app.js';
import { Client } from '../http/client.js';
import { listenHttp } from '../http/server.js';
import { type Node, startNode } from '../node.js';
import type { NodeSettings } from '../settings.js';
import { createWorkPool } from '../work/pool.js';
import type { Log, World } from '../world.js';
import { prepareFolder } from './folder.js';
import { openMemory } from './memory.js';
import { checkAllowNet, interruptible, openNetwork } from './network.js';
import { removeRunFile, writeRunFile } from './run-file.js';
import { openFetcher, readSwarmKey } from './setting-files.js';
import { LOG_LEVELS, mergeSettings, nodeSettings, parseSettings, type Settings, settingsNamed } from './settings.js';
import { diskGauge, openStore } from './store.js';

export interface DaemonOptions {
  folder: string;
  /** Checked here. They go before the remembered ones, and are remembered once the node runs. */
  settings: object;
  /** Names of flags whose remembered values are dropped. */
  forget?: string[];
  /** Runs for one command. Other commands can find a `listed` one meanwhile, and wait for an `unlisted` one to end. */
  visitor?: 'listed' | 'unlisted';
  /** Hears what the log level lets through. */
  log: Log;
  /** Gives up starting. */
  signal?: AbortSignal;
}

export interface Daemon {
  peerId: string;
  addresses: string[];
  /** Whether only this machine can connect to it. */
  loopbackOnly: boolean;
  http: string;
  settings: Settings;
  /** The settings in force that came from the folder, by name. */
  remembered: string[];
  client: Client;
  stop(): Promise<void>;
  /** Resolves once it has stopped, whoever asked for that. */
  stopped: Promise<void>;
}

/** Runs a node on a data folder, in the real world and behind its HTTP API. Expected failures are `NodeError`s. */
export async function startDaemon(options: DaemonOptions): Promise<Daemon> {
  const closers: (() => Promise<void>)[] = [];
  let stopping: Promise<void> | undefined;
  let announceStop: (outcome: Promise<void>) => void;
  const stopped = new Promise<void>((settle) => (announceStop = settle));
  // Whoever calls `stop` hears of a failure, so nobody need wait for `stopped`.
  stopped.catch(() => {});
  const stop = (): Promise<void> => {
    announceStop((stopping ??= closeAll(closers)));
    return stopping;
  };
  try {
    return { ...(await assemble(options, closers, () => void stop().catch(() => {}))), stop, stopped };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function assemble(
  options: DaemonOptions,
  closers: (() => Promise<void>)[],
  stop: () => void,
): Promise<Omit<Daemon, 'stop' | 'stopped'>> {
  const { visitor, signal } = options;
  const folder = resolve(options.folder);
  // Wrong usage is found before anything is written.
  parseSettings(options.settings);
  const forgotten = settingsNamed(options.forget ?? []);
  await prepareFolder(folder);
  const store = await openStore(folder);
  // The file goes last, since `rookery stop` takes that as the sign that the folder is free.
  closers.push(() => store.close().finally(() => removeRunFile(folder)));
  await removeRunFile(folder);

  const memory = await openMemory(store);
  const { settings, kept } = mergeSettings(memory.settings, options.settings, forgotten);
  const log = fromLevel(visitor && settings.logLevel === 'info' ? 'warn' : settings.logLevel, options.log);
  checkAllowNet(settings, []);
  const swarmKey = await readSwarmKey(settings);
  const fetcher = await openFetcher(settings);
  closers.push(() => fetcher.close());
  const work = createWorkPool();
  closers.push(() => work.close());
  // The port is taken first, so that a start which fails on it has not joined any swarm.
  const server = await listenHttp(visitor ? '127.0.0.1:0' : settings.http, settings.publicHttp);
  closers.push(() => server.close());

  signal?.throwIfAborted();
  const { transport, port } = await openNetwork(settings, memory, swarmKey, log);
  closers.push(() => transport.close());
  checkAllowNet(settings, transport.addresses());
  const signer = createSigner(memory.key);
  const world = {
    clock: systemClock,
    random: Math.random,
    store,
    signer,
    transport,
    fetcher,
    work,
    log,
    disk: diskGauge(folder),
  };
  const node = await join(world, { ...nodeSettings(settings, visitor !== undefined), swarmKey }, signal);
  closers.push(() => node.stop());
  await memory.save({ settings: kept, port });

  const token = randomBytes(32).toString('base64url');
  server.serve(createApp({ node, token, anyHost: settings.publicHttp, stop }));
  closers.push(() => server.close());
  const [peerId, http, addresses] = [signer.id, server.url, transport.addresses()];
  if (visitor !== 'unlisted') await writeRunFile(folder, { pid: process.pid, peerId, http, token, visitor: !!visitor });
  return {
    peerId,
    addresses,
    loopbackOnly: addresses.every(isLoopbackAddress),
    http,
    settings,
    remembered: Object.keys(kept).filter((name) => !(name in options.settings)),
    client: new Client(http, token),
  };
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
    return await startNode({ ...world, transport: interruptible(world.transport, joining.signal) }, settings);
  } finally {
    signal?.removeEventListener('abort', interrupt);
  }
}

/** Last opened, first closed. One that fails keeps no other open. */
async function closeAll(closers: (() => Promise<void>)[]): Promise<void> {
  const failures: unknown[] = [];
  for (const close of closers.toReversed()) await close().catch((error: unknown) => failures.push(error));
  if (failures.length > 0) throw failures[0];
}

function fromLevel(least: keyof Log, log: Log): Log {
  const at = (level: keyof Log): Log['info'] =>
    LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(least) ? () => {} : (fields, message) => log[level](fields, message);
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}
