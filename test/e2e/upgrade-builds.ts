import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { COMMAND, type RunOptions } from '../support/cli.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** This stemmer returns every word unchanged. On a worker thread it first waits while the file `hold` exists. */
const STEMMER = `
const hold = require('node:path').join(__dirname, '../../hold');
const isHeld = () => !require('node:worker_threads').isMainThread && require('node:fs').existsSync(hold);
function stem(word) {
  while (isHeld()) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  return word;
}
exports.newStemmer = () => ({ stem });
`;

/** Keeps a build with a raised analyser from indexing any page, until the returned function is called. */
export function holdIndexing(command: string): () => void {
  const hold = join(command, '../../hold');
  writeFileSync(hold, '');
  return () => rmSync(hold, { force: true });
}

/** Options under which the functions of `support/cli.ts` run another build's `main.js` in place of this one's. */
export function runningAs(command: string, env?: NodeJS.ProcessEnv): RunOptions {
  return { env, wrapper: ['sh', '-c', 'node=$1; shift 2; exec "$node" "$0" "$@"', command] };
}

/**
 * Copies this build into an empty folder with one of its versions raised, and returns the copy's `main.js`. A raised
 * analyser also stems nothing, so an index that was not built again gives wrong answers.
 */
export function raisedBuild(folder: string, version: 'ANALYSER_VERSION' | 'SCORING_VERSION'): string {
  const dist = join(folder, 'dist');
  cpSync(join(ROOT, 'dist'), dist, { recursive: true, filter: (path) => !/\.(d\.ts|map)$/.test(path) });
  // The build reads its packages, package.json and the web page's assets from beside `dist`.
  for (const name of readdirSync(ROOT)) {
    if (name !== 'dist' && !name.startsWith('.')) symlinkSync(join(ROOT, name), join(folder, name));
  }
  raise(dist, version);
  if (version === 'ANALYSER_VERSION') switchOffStemming(dist);
  return join(folder, relative(ROOT, COMMAND));
}

function raise(dist: string, version: string): void {
  const line = new RegExp(`^export const ${version} = (\\d+);$`, 'gm');
  const declarations = readdirSync(dist, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.js'))
    .flatMap((name) => {
      const text = readFileSync(join(dist, name), 'utf8');
      return [...text.matchAll(line)].map(([, value]) => ({ name, text, value: Number(value) }));
    });
  if (declarations.length !== 1) throw new Error(`dist/ declares ${version} ${declarations.length} times, not once`);
  const [{ name, text, value }] = declarations;
  writeFileSync(join(dist, name), text.replace(line, `export const ${version} = ${value + 1};`));
}

/** Node finds a package in `dist/node_modules` before the real one. */
function switchOffStemming(dist: string): void {
  const folder = join(dist, 'node_modules', 'snowball-stemmers');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'index.js'), STEMMER);
}
