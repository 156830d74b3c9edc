import { execFileSync } from 'node:child_process';
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, renameSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export type SiteSet = 'small' | 'large';

export const OFFLINE_WEB = fileURLToPath(new URL('offline-web/offline-web.mjs', import.meta.url));
/** Holds what the benchmarks make and use again. */
export const BENCH_CACHE = process.env.ROOKERY_BENCH_CACHE ?? join(homedir(), '.cache', 'rookery-bench');
const CACHE = process.env.OFFLINE_WEB_CACHE ?? join(homedir(), '.cache', 'offline-web');

/** The file that holds a command's output for a set of sites. It is made on first use, after fetching the sites. */
export function derivedFile(command: 'text' | 'queries' | 'known-items', set: SiteSet): string {
  const file = join(CACHE, 'derived', `${set}.${command}`);
  if (existsSync(file)) return file;
  mkdirSync(join(CACHE, 'derived'), { recursive: true });
  execFileSync(process.execPath, [OFFLINE_WEB, 'fetch', set], { stdio: ['ignore', 2, 2] });
  const partial = `${file}.${process.pid}`;
  const output = openSync(partial, 'w');
  execFileSync(process.execPath, [OFFLINE_WEB, command, set], { stdio: ['ignore', output, 2] });
  closeSync(output);
  renameSync(partial, file);
  return file;
}

export function linesOf(file: string): string[] {
  return readFileSync(file, 'utf8').split('\n').filter(Boolean);
}

export function speedQueries(set: SiteSet = 'small'): string[] {
  return linesOf(derivedFile('queries', set));
}

/** The fixed sample if the test data is at hand. A sample made anew drifts as Debian updates its packages. */
export function knownItemsFile(): string {
  const fixed = join(process.env.ROOKERY_TEST_DATA ?? '', 'offline-web', 'known-items.jsonl');
  return process.env.ROOKERY_TEST_DATA && existsSync(fixed) ? fixed : derivedFile('known-items', 'small');
}

export function knownItems(): { query: string; site: string; paths: string[] }[] {
  return linesOf(knownItemsFile()).map((line) => JSON.parse(line));
}
