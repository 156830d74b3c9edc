import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { type Client, type Daemon, findNode, hasConfig, isUnused, NodeError, startDaemon } from '../node/mod.js';
import { interrupted } from './interruption.js';
import { createLog } from './log.js';
import { note } from './terminal.js';

/** How long a command waits for a folder that a starting node or another command has locked. */
const LOCK_PATIENCE_MS = 15_000;
const LOCK_RETRY_MS = 200;

/** What every command is told. */
export interface Invocation {
  folder: string;
  json: boolean;
  /** The settings that were given as flags, by name. */
  settings: Record<string, unknown>;
  forget: string[];
  /** For a node that is started on a folder that is in no swarm yet. */
  invite?: string;
}

/**
 * - `read` changes nothing.
 * - `change` is over in a moment.
 * - `work` takes long, so it cannot lean on a node that ends with another command, and lets others use its own.
 */
type Need = 'read' | 'change' | 'work';

type Running = NonNullable<Awaited<ReturnType<typeof findNode>>>;

export async function runningNode({ folder }: Invocation): Promise<Running> {
  const running = await findNode(folder);
  if (running !== undefined) return running;
  await isUnused(folder);
  throw new NodeError('not-running', `no node is running on ${folder}; start one with "rookery start"`);
}

/** Does something with the node that runs on the folder, or else with one that is started for the purpose. */
export async function withNode(
  invocation: Invocation,
  need: Need,
  use: (client: Client) => Promise<void>,
): Promise<void> {
  const hasFlags = Object.keys(invocation.settings).length + invocation.forget.length > 0;
  const deadline = Date.now() + LOCK_PATIENCE_MS;
  for (;;) {
    const running = await findNode(invocation.folder);
    if (running !== undefined && !(running.visitor && need === 'work')) {
      if (hasFlags)
        note('warning: the running node keeps its settings; to change them, start it again with those flags');
      return use(running.client);
    }
    const unset = !hasFlags && !hasConfig(invocation.folder);
    if (need === 'read' && unset && (await isUnused(invocation.folder))) return withEmptyNode(invocation, use);
    const daemon = await visit(invocation, need).catch((error: unknown) => {
      if (!(error instanceof NodeError) || error.code !== 'folder-locked' || Date.now() > deadline) throw error;
    });
    if (daemon !== undefined) return use(daemon.client).finally(() => daemon.stop());
    await delay(LOCK_RETRY_MS);
    interrupted().throwIfAborted();
  }
}

/** A first look must not make the folder a swarm of its own, which could then join no other. */
async function withEmptyNode(invocation: Invocation, use: (client: Client) => Promise<void>): Promise<void> {
  interrupted();
  const folder = await mkdtemp(join(tmpdir(), 'rookery-'));
  try {
    const daemon = await visit({ ...invocation, folder }, 'read');
    await use(daemon.client).finally(() => daemon.stop());
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function visit({ folder, settings, forget, invite, json }: Invocation, need: Need): Promise<Daemon> {
  const visitor = need === 'work' ? 'listed' : 'unlisted';
  return startDaemon({ folder, settings, forget, invite, visitor, signal: interrupted(), log: await createLog(json) });
}
