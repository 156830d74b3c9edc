import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const ROOT = fileURLToPath(new URL('../../', import.meta.url));

const source = ['node', 'cli']
  .flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' }).map((name) => join(ROOT, folder, name)),
  )
  .filter((path) => path.endsWith('.ts'))
  .map((path) => readFileSync(path, 'utf8'))
  .join('\n');
const firstCells = readFileSync(join(ROOT, 'docs/errors.md'), 'utf8').match(/^\| `[^|]+/gm)!;
const documented = firstCells.flatMap((cell) => cell.match(/[a-z-]+/g)!);

test('no documented error code has been renamed or dropped', () => {
  expect(documented.filter((code) => !source.includes(`'${code}'`))).toEqual([]);
});

test('every error code has its row in docs/errors.md', () => {
  const thrown = new Set([...source.matchAll(/new NodeError\(\s*'([^']+)'/g)].map(([, code]) => code));
  expect(thrown).toContain('bad-request');
  expect([...thrown].filter((code) => !documented.includes(code))).toEqual([]);
});
