import { expect, test } from 'vitest';
import { Pace, STILL_MS } from '../../../node/links/pace.js';
import { sleep } from '../../../protocol/mod.js';
import { SimClock } from '../../sim/clock.js';

test('a crawl that never ends gets an epoch after an hour, however it is hurried', async () => {
  const clock = new SimClock();
  const pace = new Pace(clock);
  const start = clock.now();
  for (let digest = 1, wait = 1; wait > 0; digest++) {
    await clock.advance(wait);
    pace.hurry();
    wait = pace.wait(digest, false);
  }
  expect(Math.floor((clock.now() - start) / 60_000)).toBe(60);
});

test('epochs wait for stillness and rest between, unless somebody waits', async () => {
  const clock = new SimClock();
  const pace = new Pace(clock);
  expect(pace.wait(1, true)).toBe(STILL_MS);
  await clock.advance(STILL_MS);
  expect(pace.wait(1, true)).toBe(0);
  await clock.run(pace.run(() => sleep(clock, 10_000)));
  expect(pace.wait(2, true)).toBe(90_000);
  pace.hurry();
  expect(pace.wait(2, true)).toBe(0);
});
