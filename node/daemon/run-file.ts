import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Client } from '../http/client.js';
import { NodeError } from '../runtime/errors.js';
import { unusable, writePrivately } from '../storage/folder.js';

const RUN_FILE = 'node.json';
const ANSWER_MS = 20_000;

/** How commands reach the node that runs on a folder. */
export interface RunFile {
  pid: number;
  peerId: string;
  http: string;
  /** New at each start, so it does no harm when a stale file sends it to whoever has the port now. */
  token: string;
  /** The node ends with the command that started it. */
  visitor: boolean;
}

export function writeRunFile(folder: string, run: RunFile): Promise<void> {
  return writePrivately(join(folder, RUN_FILE), run);
}

export function removeRunFile(folder: string): Promise<void> {
  return rm(join(folder, RUN_FILE), { force: true });
}

/** The node that runs on a folder. A killed one leaves its file behind, so the file alone proves nothing. */
export async function findNode(folder: string): Promise<(RunFile & { client: Client }) | undefined> {
  const run = await readRunFile(folder);
  if (run === undefined || !isAlive(run.pid)) return undefined;
  const client = new Client(run.http, run.token);
  const patience = AbortSignal.timeout(ANSWER_MS);
  const health = await client.health(patience).catch(() => undefined);
  if (health?.peerId === run.peerId) return { ...run, client };
  if (!patience.aborted) return undefined;
  throw new NodeError('no-answer', `the node at ${run.http} does not answer; resume or end process ${run.pid}`);
}

/** Whether that run of the node has let go of its folder. */
export async function hasStopped(folder: string, run: RunFile): Promise<boolean> {
  return (await readRunFile(folder))?.token !== run.token || !isAlive(run.pid);
}

async function readRunFile(folder: string): Promise<RunFile | undefined> {
  try {
    const run = JSON.parse(await readFile(join(folder, RUN_FILE), 'utf8')) as RunFile | null;
    return typeof run?.token === 'string' && URL.canParse(run.http) ? run : undefined;
  } catch (error) {
    const failure = error as NodeJS.ErrnoException;
    if (failure.code === 'ENOENT' || error instanceof SyntaxError) return undefined;
    throw unusable(folder, failure);
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
