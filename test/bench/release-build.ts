import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { BENCH_CACHE } from './web.js';

/** The commit of the last release. */
export const RELEASE = 'c4537e5';
/** Holds the release's build, and what the benchmarks have made with it. */
export const RELEASE_CACHE = join(BENCH_CACHE, RELEASE);

const REPOSITORY = fileURLToPath(new URL('../..', import.meta.url));

/** The release's `main.js`, in the given built checkout or else in one that is built from git history on first use. */
export function releaseCommand(checkout?: string): string {
  const folder = checkout ?? join(RELEASE_CACHE, 'build');
  if (checkout === undefined && !existsSync(folder)) build(folder);
  const command = resolve(folder, 'dist', 'cli', 'main.js');
  if (!existsSync(command)) throw new Error(`${folder} holds no built rookery`);
  return command;
}

function build(folder: string): void {
  console.error(`building ${RELEASE} in ${folder}`);
  const draft = `${folder}.draft`;
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { recursive: true });
  const input = execFileSync('git', ['archive', RELEASE], { cwd: REPOSITORY, maxBuffer: Infinity });
  execFileSync('tar', ['-x'], { cwd: draft, input });
  execFileSync('npm', ['ci', '--ignore-scripts'], { cwd: draft, stdio: ['ignore', 2, 2] });
  execFileSync('npm', ['run', 'build'], { cwd: draft, stdio: ['ignore', 2, 2] });
  renameSync(draft, folder);
}
