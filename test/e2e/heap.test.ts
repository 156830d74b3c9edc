import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

const HEAP = new URL('../../dist/node/daemon/heap.js', import.meta.url).href;

test('a process at rest gives its garbage back, again and again', async () => {
  const program = `
    import { setTimeout as delay } from 'node:timers/promises';
    import { keepHeapSmall } from '${HEAP}';
    keepHeapSmall(200);
    const mb = () => process.memoryUsage().heapTotal / 2 ** 20;
    for (let round = 0; round < 2; round++) {
      globalThis.kept = Array.from({ length: 1_000_000 }, (_, i) => ({ i, text: String(i) }));
      const full = mb();
      globalThis.kept = undefined;
      while (mb() > full / 4) await delay(500);
      console.log(full);
    }`;
  // Without its memory reducer, V8 never collects while nothing is allocated.
  const flags = ['--no-memory-reducer', '--input-type=module', '-e', program];
  const { stdout } = await promisify(execFile)(process.execPath, flags, { timeout: 100_000 });
  const sizes = stdout.trim().split('\n').map(Number);
  expect(sizes.map((mb) => mb > 50)).toEqual([true, true]);
});
