import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { type Client, type Daemon, findNode, hasConfig, isUnused, NodeError, startDaemon } from '../../node/mod.js';
import { interruptSignal } from '../terminal/interruption.js';
import { createLog } from '../terminal/log.js';
import { note } from '../terminal/output.js';

/** How long a command waits for a folder that a starting node or another command has locked. */
const LOCK_TIMEOUT_MS = 15_000;
const LOCK_RETRY_MS = 200;

/** The options that every command receives. */
export interface Invocation {
  folder: string;
  json: boolean;
  /** The settings that were given as flags, by name. */
  settings: Record<string, unknown>;
  forget: string[];
  /** A node that is started on a folder without a swarm joins with this invitation. */
  invite?: string;
}

/**
 * How a command uses the node. `read` changes nothing, and `change` makes a quick change. `work` runs for long, so it
 * does not borrow another command's temporary node, which may stop at any time, and it lets others borrow its own.
 */
type AccessMode = 'read' | 'change' | 'work';

type RunningNode = NonNullable<Awaited<ReturnType<typeof findNode>>>;

export async function runningNode({ folder }: Invocation): Promise<RunningNode> {
  const running = await findNode(folder);
  if (running !== undefined) return running;
  await isUnused(folder);
  throw new NodeError('not-running', `no node is running on ${folder}; start one with "rookery start"`);
}

/** Calls `use` with the node that runs on the folder, or else with a temporary node that is stopped afterwards. */
export async function withNode<T>(
  invocation: Invocation,
  mode: AccessMode,
  use: (client: Client) => Promise<T>,
): Promise<T> {
  const hasFlags = Object.keys(invocation.settings).length + invocation.forget.length > 0;
  const deadline = Date.now() + LOCK_TIMEOUT_MS;
  for (;;) {
    const running = await findNode(invocation.folder);
    if (running !== undefined && !(running.visitor && mode === 'work')) {
      if (hasFlags)
        note('warning: the running node keeps its settings; to change them, start it again with those flags');
      return use(running.client);
    }
    const unset = !hasFlags && !hasConfig(invocation.folder);
    if (mode === 'read' && unset && (await isUnused(invocation.folder))) return withEmptyNode(invocation, use);
    const daemon = await startTemporaryNode(invocation, mode).catch((error: unknown) => {
      if (!(error instanceof NodeError) || error.code !== 'folder-locked' || Date.now() > deadline) throw error;
    });
    if (daemon !== undefined) return use(daemon.client).finally(() => daemon.stop());
    await delay(LOCK_RETRY_MS);
    interruptSignal().throwIfAborted();
  }
}

/** Reads from a node in a scratch folder. A node on the unused data folder would found a swarm there. */
async function withEmptyNode<T>(invocation: Invocation, use: (client: Client) => Promise<T>): Promise<T> {
  interruptSignal();
  const folder = await mkdtemp(join(tmpdir(), 'rookery-'));
  try {
    const daemon = await startTemporaryNode({ ...invocation, folder }, 'read');
    return await use(daemon.client).finally(() => daemon.stop());
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function startTemporaryNode(
  { folder, settings, forget, invite, json }: Invocation,
  mode: AccessMode,
): Promise<Daemon> {
  const visitor = mode === 'work' ? 'listed' : 'unlisted';
  return startDaemon({
    folder,
    settings,
    forget,
    invite,
    visitor,
    signal: interruptSignal(),
    log: await createLog(json),
  });
}
