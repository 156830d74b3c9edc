import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { KeyedSemaphore } from '../../../crawl/crawler/politeness/keyed-semaphore.js';

test('each key admits its tasks in order and up to the limit, also after a task fails', async () => {
  const semaphore = new KeyedSemaphore(2);
  const started: string[] = [];
  const fail = new Map<string, () => void>();
  const task = (name: string) =>
    new Promise((_, reject) => {
      started.push(name);
      fail.set(name, () => reject(new Error(name)));
    });
  const runs = ['a1', 'a2', 'a3', 'a4', 'b1'].map((name) => semaphore.run(name[0], () => task(name)));
  await nextTurn();
  expect(started).toEqual(['a1', 'a2', 'b1']);
  fail.get('a1')?.();
  await expect(runs[0]).rejects.toThrow('a1');
  void semaphore.run('a', () => task('a5'));
  await nextTurn();
  expect(started).toEqual(['a1', 'a2', 'b1', 'a3']);
});
