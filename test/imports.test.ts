import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const MAY_IMPORT: Record<string, string[]> = {
  crawl: [],
  index: [],
  protocol: ['index'],
  node: ['crawl', 'index', 'protocol'],
  cli: ['node'],
};

function violations(file: string, source: string): string[] {
  const [folder] = file.split(sep);
  return [...source.matchAll(/(?:\bfrom |\bimport\(?\s*)'([^']+)'/g)].flatMap(([, specifier]) => {
    if (!specifier.startsWith('.')) {
      return /libp2p|multiformats/.test(specifier) && folder !== 'protocol'
        ? `${file}: only protocol/ imports ${specifier}`
        : [];
    }
    const [target, ...rest] = relative(ROOT, resolve(ROOT, dirname(file), specifier)).split(sep);
    if (target === folder) return [];
    if (!MAY_IMPORT[folder].includes(target)) return `${file}: ${folder}/ may not import ${target}/`;
    return rest.join('/') === 'mod.js' ? [] : `${file}: ${target}/ is entered through its mod.ts`;
  });
}

test.each(Object.keys(MAY_IMPORT))('%s/ imports only what it may', (folder) => {
  const files = readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.ts'))
    .map((name) => join(folder, name));
  expect(files.length).toBeGreaterThan(0);
  expect(files.flatMap((file) => violations(file, readFileSync(join(ROOT, file), 'utf8')))).toEqual([]);
});

test.each([
  ['crawl/a.ts', "import { x } from '../index/mod.js';"],
  ['node/a.ts', "import type { X } from '../index/scoring.js';"],
  ['node/b/a.ts', "await import('libp2p');"],
  ['cli/a.ts', "export * from '../protocol/mod.js';"],
])('%s may not say %s', (file, source) => {
  expect(violations(join(file), source)).toHaveLength(1);
});

/** The packages that loading a built file loads, leaving out `import()`. */
function packagesOf(entry: string): string[] {
  const files = new Set([join(ROOT, 'dist', entry)]);
  const packages = new Set<string>();
  for (const file of files) {
    for (const [, specifier] of readFileSync(file, 'utf8').matchAll(/(?:\bfrom |^import )'([^']+)'/gm)) {
      if (specifier.startsWith('.')) files.add(resolve(dirname(file), specifier));
      else if (!specifier.startsWith('node:')) packages.add(specifier);
    }
  }
  return [...packages];
}

test('a command that asks a running node loads no package but the parser of its flags', () => {
  const commands = readdirSync(join(ROOT, 'cli', 'commands')).filter((name) => name !== 'mcp.ts');
  const entries = ['cli/main.js', ...commands.map((name) => `cli/commands/${name.replace(/ts$/, 'js')}`)];
  expect([...new Set(entries.flatMap(packagesOf))]).toEqual(['commander']);
});
