import { randomBytes } from 'node:crypto';
import { resolve } from 'node:path';
import { Mutex } from 'async-mutex';
import { Hono } from 'hono';
import { isLoopbackAddress } from '../../protocol/mod.js';
import type { Sharing, Supervisor } from '../admin/moving/supervisor.js';
import type { Node } from '../assembly/node.js';
import { type App, type AppEnvironment, createApp, type HttpAccess } from '../http/app.js';
import { Client } from '../http/client.js';
import { type HttpServer, listenHttp } from '../http/server.js';
import { parseSite } from '../http/site-access.js';
import { type Invite, readInvite } from '../membership/invite.js';
import { describeReachability } from '../membership/reachability.js';
import { reindexingProgress } from '../pages/repository.js';
import { NodeError } from '../runtime/errors.js';
import { type Quotas, quotasOf } from '../runtime/settings.js';
import type { Log } from '../runtime/world.js';
import { prepareFolder } from '../storage/folder.js';
import { readConfig } from './config.js';
import { checkLeaving, planJoining, planLeaving, SWARM_SETTINGS } from './moves.js';
import { removeRunFile, writeRunFile } from './run-file.js';
import { openRun, type Run } from './run.js';
import type { SavedFields } from './saved-state.js';
import { readMetricsToken } from './setting-files.js';
import { parseSettings, type Settings, settingsNamed, without } from './settings.js';

export interface DaemonOptions {
  folder: string;
  /** These settings override the config file and the remembered ones, and are remembered once the node runs. */
  settings: object;
  /** The remembered values of these flags are dropped. */
  forget?: string[];
  /** The node joins the swarm of this invitation, if it is in none yet. */
  invite?: string;
  /** A visitor runs for one command. Other commands can use a `listed` one, and wait for an `unlisted` one to end. */
  visitor?: 'listed' | 'unlisted';
  /** It receives the entries at or above the configured log level. */
  log: Log;
  signal?: AbortSignal;
}

export interface Daemon {
  peerId: string;
  addresses: string[];
  /** It is true if only this machine can connect to the node. */
  loopbackOnly: boolean;
  /** This sentence says who can connect, and what would let others do so. */
  reachability: string;
  http: string;
  settings: Settings;
  /** These are the names of the settings whose values were remembered from an earlier start. */
  remembered: string[];
  config?: string;
  quotas: Quotas;
  client: Client;
  stop(): Promise<void>;
  /** Resolves once the daemon has stopped, whoever asked for that. */
  stopped: Promise<void>;
}

/** Runs a node on a data folder, with a real network and its HTTP API. Expected failures are `NodeError`s. */
export async function startDaemon(options: DaemonOptions): Promise<Daemon> {
  const supervisor = new DaemonSupervisor(options);
  try {
    return await supervisor.start();
  } catch (error) {
    await supervisor.stop();
    throw error;
  }
}

/** Holds what outlives a restart of the node: the HTTP server, its token and the run file. */
class DaemonSupervisor implements Supervisor {
  private readonly folder: string;
  private readonly token = randomBytes(32).toString('base64url');
  private readonly restarts = new Mutex();
  private readonly stopped: Promise<void>;
  private resolveStopped!: (outcome: Promise<void>) => void;
  private stopping: Promise<void> | undefined;
  private failure: Error | undefined;
  private given: object;
  private locked = false;
  private server: HttpServer | undefined;
  private app: App | undefined;
  private access: HttpAccess = { anyHost: false };
  private run: Run | undefined;
  /** A restart repairs the store, or else stops the daemon with the error that names the damage. */
  private readonly onDamage = (): void => void this.restart().catch(() => {});

  constructor(private readonly options: DaemonOptions) {
    this.folder = resolve(options.folder);
    this.given = options.settings;
    this.stopped = new Promise((settle) => (this.resolveStopped = settle));
    // Whoever calls `stop` hears of a failure, so nobody need wait for `stopped`.
    this.stopped.catch(() => {});
  }

  async start(): Promise<Daemon> {
    const { folder, token, given, options } = this;
    const { visitor, signal, log } = options;
    // Wrong usage is found before anything is written.
    const { config: named } = parseSettings(given);
    if (named !== undefined) await readConfig(folder, named);
    const forgotten = settingsNamed(options.forget ?? []);
    const invite = options.invite === undefined ? undefined : readInvite(options.invite);
    await prepareFolder(folder);
    const onLock = (): Promise<void> => {
      this.locked = true;
      return removeRunFile(folder);
    };
    const onSettings = async (settings: Settings): Promise<void> => {
      const { http, publicHttp, siteSearch } = settings;
      const metricsToken = visitor ? undefined : await readMetricsToken(settings);
      this.access = { anyHost: publicHttp, sites: siteSearch.map((site) => parseSite(site)!), metricsToken };
      this.server = await listenHttp(visitor ? '127.0.0.1:0' : http, publicHttp);
    };
    const common = { folder, given, log, visitor: !!visitor, onDamage: this.onDamage };
    const run = await openRun({ ...common, forgotten, invite, signal, onLock, onSettings });
    const { swarm, world, shared, own } = this.serve(run);
    const [peerId, http, addresses] = [swarm.self, this.server!.url, world.transport.addresses()];
    // A rebuild may take hours, so other commands must be able to find the node meanwhile.
    if (visitor !== 'unlisted' || reindexingProgress([shared, own]) !== undefined)
      await writeRunFile(folder, { pid: process.pid, peerId, http, token, visitor: !!visitor });
    if (visitor) {
      // A node that runs for one command would otherwise never give a whole answer.
      await run.reindexed;
      signal?.throwIfAborted();
      if (this.stopping) throw new NodeError('stopping', 'the node was stopped; run this again, and it goes on');
    }
    const overridden = { ...run.config?.settings, ...given };
    return {
      peerId,
      addresses,
      loopbackOnly: addresses.every(isLoopbackAddress),
      reachability: describeReachability(addresses, run.settings),
      http,
      settings: run.settings,
      remembered: Object.keys(run.saved.settings).filter((name) => !(name in overridden)),
      config: run.config?.path,
      quotas: quotasOf(run.node.settings),
      client: new Client(http, token),
      stop: () => this.stop(),
      stopped: this.stopped,
    };
  }

  stop(): Promise<void> {
    this.resolveStopped((this.stopping ??= this.close()));
    return this.stopping;
  }

  restart(): Promise<Node> {
    return this.restartAfter(() => Promise.resolve(undefined));
  }

  async check(invite?: Invite): Promise<void> {
    await this.restarts.waitForUnlock();
    await (invite ? planJoining(this.folder, this.run!, invite) : checkLeaving(this.folder, this.run!));
  }

  join(invite: Invite, sharing: Sharing): Promise<Node> {
    return this.restartAfter((run) => planJoining(this.folder, run, invite, sharing));
  }

  leave(): Promise<Node> {
    return this.restartAfter((run) => planLeaving(this.folder, run));
  }

  /** A plan that fails changes nothing. What it returns is saved atomically, and the next run acts on it. */
  private restartAfter(plan: (run: Run) => Promise<Partial<SavedFields> | undefined>): Promise<Node> {
    const run = this.run!;
    return this.restarts.runExclusive(async () => {
      if (this.stopping) throw new NodeError('stopping', 'the node is stopping; start it and try again');
      if (run !== this.run) throw new NodeError('starting', 'the node has just restarted; try again');
      const changes = await plan(run);
      if (changes !== undefined) {
        await run.saved.save(changes);
        this.given = without(this.given, [
          ...SWARM_SETTINGS,
          ...(changes.move ? [changes.move.founding ? 'client' : 'open'] : []),
        ]);
      }
      this.server!.serve(restarting(this.app!, run.node.swarm.self));
      const { folder, given, options } = this;
      try {
        await run.close();
        const common = { folder, given, log: options.log, visitor: !!options.visitor, onDamage: this.onDamage };
        return this.serve(await openRun({ ...common, forgotten: [], signal: options.signal }));
      } catch (error) {
        if (!options.signal?.aborted) this.failure = error as Error;
        this.stop().catch(() => {});
        throw error;
      }
    });
  }

  private serve(run: Run): Node {
    const { node } = (this.run = run);
    this.app = createApp({ node, token: this.token, ...this.access, supervisor: this, folder: this.folder });
    this.server!.serve(this.app);
    return node;
  }

  private async close(): Promise<void> {
    await this.restarts.waitForUnlock();
    try {
      await (this.server?.close() ?? Promise.resolve()).finally(() => this.run?.close());
    } finally {
      // The file goes last, since `rookery stop` takes that as the sign that the folder is free.
      if (this.locked) await removeRunFile(this.folder);
    }
    if (this.failure !== undefined) throw this.failure;
  }
}

/** Serves requests during a restart. Commands must still find the node, or they would start another on its folder. */
function restarting({ history }: App, peerId: string): App {
  const app: App = Object.assign(new Hono<AppEnvironment>(), { history });
  const error = { code: 'starting', message: 'the node is restarting; try again in a moment' };
  app.get('/api/v1/health', (c) => c.json({ peerId }));
  app.notFound((c) => c.json({ error }, 503, { 'retry-after': '1' }));
  return app;
}
