import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { LONGEST_WAIT_MS, RequestQueue } from '../../node/runtime/request-queue.js';
import { LONGEST_DEFERRAL_MS, SearchPriority } from '../../node/runtime/search-priority.js';
import { inlineWork } from '../../node/workers/work.js';
import { sleep } from '../../protocol/mod.js';
import { SimClock } from '../sim/clock.js';
import { page } from '../support/corpus.js';

test('requests start in order, a bounded number at once, and one that fails frees its place', async () => {
  const clock = new SimClock();
  const queue = new RequestQueue(clock, { what: 'errands', running: 2, waiting: 10 });
  const zero = clock.now();
  const starts: [request: number, ms: number][] = [];
  const requests = [0, 1, 2, 3, 4].map((i) =>
    queue.run(async () => {
      starts.push([i, clock.now() - zero]);
      await sleep(clock, 100);
      if (i < 2) throw new Error('failed');
    }),
  );
  await clock.run(Promise.allSettled(requests));
  expect(starts.join(' ')).toBe('0,0 1,0 2,100 3,100 4,200');
});

test('the event loop runs between requests that wait for nothing', async () => {
  const queue = new RequestQueue(new SimClock(), { what: 'errands', running: 8, waiting: 10 });
  let turn = 0;
  const turns = Promise.all([0, 1, 2, 3].map(() => queue.run(() => turn)));
  for (; turn < 10; turn++) await setImmediate();
  expect(new Set((await turns).slice(1)).size).toBe(3);
});

test('a request is refused when the queue is full, and when it has waited too long', async () => {
  const clock = new SimClock();
  const queue = new RequestQueue(clock, { what: 'errands', running: 1, waiting: 1 });
  const slow = queue.run(() => sleep(clock, LONGEST_WAIT_MS + 1));
  const late = queue.run(() => 'ran');
  await expect(queue.run(() => 'ran')).rejects.toMatchObject({
    code: 'busy',
    message: expect.stringContaining('1 errands are waiting'),
  });
  await expect(clock.run(late)).rejects.toMatchObject({
    code: 'busy',
    message: expect.stringContaining('waited 30 seconds'),
  });
  await clock.run(slow);
  expect(await clock.run(queue.run(() => 'ran'))).toBe('ran');
});

test('work on pages waits while searches follow each other, but not for ever', async () => {
  const clock = new SimClock();
  const priority = new SearchPriority(clock);
  const work = priority.behindSearches({ ...inlineWork, pack: async () => 'packed' });
  const waitOfTask = async (searchingMs: number) => {
    const started = clock.now();
    for (let ms = 1; ms < searchingMs; ms++) clock.after(ms, () => priority.noteSearch());
    if (searchingMs > 0) priority.noteSearch();
    await clock.run(work.pack(page('http://a.test/', 'text')));
    return clock.now() - started;
  };
  expect(await waitOfTask(0)).toBe(0);
  expect(await waitOfTask(20)).toBe(24);
  expect(await waitOfTask(1000)).toBe(LONGEST_DEFERRAL_MS + 1);
});
