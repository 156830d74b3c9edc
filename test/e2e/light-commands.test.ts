import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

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
