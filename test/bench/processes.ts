import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { RunFile } from '../../node/daemon/run-file.js';
import { Client } from '../../node/http/client.js';
import type { SearchAnswer } from '../../node/search/coordinator/answer.js';
import { rookeryJson, type RunningDaemon, startDaemon } from '../support/cli.js';
import { linesOf, OFFLINE_WEB, type SiteSet } from './web.js';

export const CRAWL_FLAGS = ['--allow-net', '127.0.0.0/8', '--crawl-delay', '0'];
const WAIT_MS = 30_000;
const TICKS_PER_SECOND = 100;

const scratch = mkdtempSync(join(tmpdir(), 'rookery-bench-'));
const children = new Set<{ kill(signal: NodeJS.Signals): unknown }>();
process.once('exit', () => {
  for (const child of children) child.kill('SIGKILL');
  rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
});
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));

/** A new folder that is deleted when the benchmark ends. */
export function scratchFolder(): string {
  return mkdtempSync(join(scratch, 'data-'));
}

export interface Web {
  seeds: string[];
  /** The requests since the last call. */
  takeLog(): { origin: string; path: string; status: number; userAgent: string }[];
  close(): void;
}

/** Serves a set of sites from a process of its own, so that its CPU time is no one else's. */
export async function serveSites(set: SiteSet, only?: string): Promise<Web> {
  const chosen = only ? ['--only', only] : [];
  execFileSync(process.execPath, [OFFLINE_WEB, 'fetch', set, ...chosen], { stdio: ['ignore', 2, 2] });
  const log = join(scratchFolder(), 'requests.jsonl');
  writeFileSync(log, '');
  const server = spawn(process.execPath, [OFFLINE_WEB, 'serve', set, '--port', '0', '--log', log, ...chosen], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  children.add(server);
  const [line] = await once(createInterface(server.stdout), 'line');
  return {
    seeds: JSON.parse(line).sites.map(({ seed }: { seed: string }) => seed),
    takeLog() {
      const requests = linesOf(log).map((entry) => JSON.parse(entry));
      truncateSync(log);
      return requests;
    },
    close: () => void server.kill(),
  };
}

export async function daemon(flags: string[] = [], data = scratchFolder(), command?: string): Promise<RunningDaemon> {
  const running = await startDaemon(data, flags, { command });
  children.add(running.process);
  // The log's warnings and errors say why a request failed.
  createInterface(running.process.stderr).on('line', (line) => /^\{"level":[123]0,/.test(line) || console.error(line));
  return running;
}

/** Daemons joined by the first one's address, and settled. `shape` is for the first. */
export async function daemons(count: number, flags: string[], shape: string[] = []): Promise<RunningDaemon[]> {
  const all = [await daemon([...flags, ...shape])];
  while (all.length < count) all.push(await daemon([...flags, '--bootstrap', all[0].addresses[0]]));
  await rookeryJson(['status', '--data', all[0].data, '--wait']);
  return all;
}

export async function clientOf({ data }: RunningDaemon): Promise<Client> {
  const { http, token } = JSON.parse(await readFile(join(data, 'node.json'), 'utf8')) as RunFile;
  return new Client(http, token);
}

export async function waitUntil(node: RunningDaemon, goal: 'settled' | 'searchable'): Promise<void> {
  const client = await clientOf(node);
  while (!(await client.wait(goal, WAIT_MS)).reached);
}

export async function crawlSites({ data }: RunningDaemon, { seeds }: Web): Promise<void> {
  await rookeryJson(['crawl', '--data', data, '--scope', 'host', ...seeds]);
}

/** One search through HTTP, and how long it took as the client saw it. */
export async function search(
  { http }: RunningDaemon,
  options: Record<string, string>,
): Promise<SearchAnswer & { ms: number }> {
  const started = performance.now();
  const response = await fetch(`${http}/api/v1/search?${new URLSearchParams(options).toString()}`);
  const answer = (await response.json()) as SearchAnswer;
  if (!response.ok) throw new Error(`searching ${options.q} failed: ${JSON.stringify(answer)}`);
  return { ...answer, ms: performance.now() - started };
}

/** User and system time of all the process's threads. */
export function cpuSeconds({ process: { pid } }: RunningDaemon): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND;
}

/** `RssAnon` in MB: LevelDB maps its files, which would swell the plain RSS. */
export function memory({ process: { pid } }: RunningDaemon): number {
  return Number(/RssAnon:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}

/** What the task costs these daemons together, and the most memory that one of them held meanwhile. */
export async function measure(nodes: RunningDaemon[], task: () => Promise<unknown>) {
  const cpu = () => nodes.reduce((sum, node) => sum + cpuSeconds(node), 0);
  const [cpuBefore, started] = [cpu(), performance.now()];
  let peakMb = Math.max(...nodes.map(memory));
  const running = () => nodes.filter(({ process }) => process.exitCode === null && process.signalCode === null);
  const sampling = setInterval(() => (peakMb = Math.max(peakMb, ...running().map(memory).filter(Boolean))), 50);
  await task().finally(() => clearInterval(sampling));
  return { cpuSeconds: cpu() - cpuBefore, wallSeconds: (performance.now() - started) / 1000, peakMb };
}

/** Runs one of the tools in `peers/`, and returns what it prints. */
export async function runPeer<Figures>(name: 'lucene' | 'tantivy' | 'scrapy', args: string[]): Promise<Figures> {
  const { stdout } = await promisify(execFile)(fileURLToPath(new URL(`peers/${name}`, import.meta.url)), args);
  return JSON.parse(stdout.trim().split('\n').at(-1)!);
}
