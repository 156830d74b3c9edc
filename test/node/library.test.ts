import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { scratch } from '../e2e/harness.js';

test("the manual's example runs, and its process ends by itself", async ({ signal }) => {
  const root = new URL('../../', import.meta.url);
  const [, example] = /```js\n([^]*?)```/.exec(await readFile(new URL('docs/api.md', root), 'utf8'))!;
  const script = example.replace("'./rookery-data'", JSON.stringify(scratch()));
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], {
    cwd: root,
    signal,
  });
  expect(stdout).toContain('https://example.org/rooks');
});
