import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Client } from '../http/client.js';
import { NodeError } from '../runtime/errors.js';
import { unusable, writePrivately } from '../storage/folder.js';

const RUN_FILE = 'node.json';
const ANSWER_MS = 20_000;

/** The run file tells commands how to reach the node that runs on a folder. */
export interface RunFile {
  pid: number;
  peerId: string;
  http: string;
  /** The token is new at each start, so a stale file that sends it to another program on the port does no harm. */
  token: string;
  /** It is true if the node ends with the command that started it. */
  visitor: boolean;
}

export function writeRunFile(folder: string, run: RunFile): Promise<void> {
  return writePrivately(join(folder, RUN_FILE), run);
}

export function removeRunFile(folder: string): Promise<void> {
  return rm(join(folder, RUN_FILE), { force: true });
}

/** Finds the node that runs on a folder. A killed node leaves its run file behind, so the node must also answer. */
export async function findNode(folder: string): Promise<(RunFile & { client: Client }) | undefined> {
  const run = await readRunFile(folder);
  if (run === undefined || !isAlive(run.pid)) return undefined;
  const client = new Client(run.http, run.token);
  const timeout = AbortSignal.timeout(ANSWER_MS);
  const health = await client.health(timeout).catch(() => undefined);
  if (health?.peerId === run.peerId) return { ...run, client };
  if (!timeout.aborted) return undefined;
  throw new NodeError('no-answer', `the node at ${run.http} does not answer; resume or end process ${run.pid}`);
}

/** Says whether that run of the node has released its folder. */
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
