import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { COMMAND, type RunOptions } from '../support/cli.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** For each stemmer package, a statement that makes it return every word unchanged. */
const NO_STEMMING: Record<string, string> = {
  'multilingual-stemmer': 'real.Stemmer.prototype.stem = (word) => word;',
  'snowball-stemmers': 'real.newStemmer = () => ({ stem: (word) => word });',
};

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
  const { dependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const packages = Object.keys(NO_STEMMING).filter((name) => name in dependencies);
  if (packages.length === 0) throw new Error('NO_STEMMING has no row for the stemmer package of this build');
  for (const name of packages) {
    const real = `require(${JSON.stringify(createRequire(import.meta.url).resolve(name))})`;
    const folder = join(dist, 'node_modules', name);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'index.js'), `const real = ${real};\n${NO_STEMMING[name]}\nmodule.exports = ${real};\n`);
  }
}
