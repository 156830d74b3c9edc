import { expect, test } from 'vitest';
import { DEBOUNCE_MS, EpochScheduler } from '../../../node/links/epoch-scheduler.js';
import { sleep } from '../../../protocol/mod.js';
import { SimClock } from '../../sim/clock.js';

test('a crawl that never ends gets an epoch after an hour, however it is hurried', async () => {
  const clock = new SimClock();
  const scheduler = new EpochScheduler(clock);
  const start = clock.now();
  for (let digest = 1, wait = 1; wait > 0; digest++) {
    await clock.advance(wait);
    scheduler.expedite();
    wait = scheduler.wait(digest, false);
  }
  expect(Math.floor((clock.now() - start) / 60_000)).toBe(60);
});

test('epochs wait for changes to stop and pause in between, unless a caller waits', async () => {
  const clock = new SimClock();
  const scheduler = new EpochScheduler(clock);
  expect(scheduler.wait(1, true)).toBe(DEBOUNCE_MS);
  await clock.advance(DEBOUNCE_MS);
  expect(scheduler.wait(1, true)).toBe(0);
  await clock.run(scheduler.run(() => sleep(clock, 10_000)));
  expect(scheduler.wait(2, true)).toBe(90_000);
  scheduler.expedite();
  expect(scheduler.wait(2, true)).toBe(0);
});
