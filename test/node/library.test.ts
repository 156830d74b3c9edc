import { execFile } from 'node:child_process';
import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { scratch } from '../e2e/harness.js';

const ROOT = fileURLToPath(new URL('../../', import.meta.url));
const run = promisify(execFile);

test("the manual's example type-checks and runs as written, and its process ends by itself", async ({ signal }) => {
  const [, example] = /```js\n([^]*?)```/.exec(await readFile(join(ROOT, 'docs/integrations.md'), 'utf8'))!;
  const cwd = scratch();
  await mkdir(join(cwd, 'node_modules'));
  await symlink(ROOT, join(cwd, 'node_modules/rookery'));
  await symlink(join(ROOT, 'node_modules/@types'), join(cwd, 'node_modules/@types'));
  await writeFile(join(cwd, 'example.mjs'), example);
  await writeFile(
    join(cwd, 'example.mts'),
    `${example}\n// @ts-expect-error\nawait node.search('nest', { limit: 'ten' });\n`,
  );

  const strictly = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', '--types', 'node'];
  await run(join(ROOT, 'node_modules/.bin/tsc'), [...strictly, 'example.mts'], { cwd, signal });
  const { stdout } = await run(process.execPath, ['example.mjs'], { cwd, signal });
  expect(stdout.trim().split('\n')).toEqual([
    '1 shared, 0 refused',
    'https://example.org/rooks',
    'Rooks nest together.',
    expect.stringMatching(/^\{"url":"https:\/\/example.org\/rooks"/),
  ]);
});
