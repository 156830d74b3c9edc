import fc from 'fast-check';
import { MemoryLevel } from 'memory-level';
import { expect, test } from 'vitest';
import { sleep } from '../../protocol/model/clock.js';
import { SimClock } from './clock.js';

test('timers fire by time, then in the order set, unless cancelled', async () => {
  const timers = fc.array(fc.record({ ms: fc.nat(20), cancel: fc.boolean() }), { maxLength: 60 });
  await fc.assert(
    fc.asyncProperty(timers, async (list) => {
      const clock = new SimClock();
      const start = clock.now();
      const fired: number[][] = [];
      list.forEach(({ ms, cancel }, i) => {
        const stop = clock.after(ms, () => fired.push([clock.now() - start, i]));
        if (cancel) stop();
      });
      await clock.advance(20);
      expect(fired).toEqual(list.flatMap(({ ms, cancel }, i) => (cancel ? [] : [[ms, i]])).sort((a, b) => a[0] - b[0]));
    }),
  );
});

test('a store and a chain of yields take no time, even beside another clock', async () => {
  const elapsed = async (clock: SimClock) => {
    const start = clock.now();
    clock.after(11, () => {});
    await sleep(clock, 10);
    const store = new MemoryLevel();
    for (let i = 0; i < 50; i++) {
      await store.put(`${i}`, 'x');
      await new Promise(setImmediate);
    }
    return [(await store.keys().all()).length, clock.now() - start];
  };
  for (const outcome of await Promise.all([new SimClock(), new SimClock()].map((c) => c.run(elapsed(c))))) {
    expect(outcome).toEqual([50, 10]);
  }
});

test('advance works inside run, and a skewed clock keeps its distance', async () => {
  const clock = new SimClock();
  const [start, behind] = [clock.now(), clock.skewed(-500)];
  await clock.run(clock.advance(30).then(() => sleep(behind, 70)));
  expect([clock.now() - start, behind.now() - start]).toEqual([100, -400]);
});

test('a rejection, a deadlock, a timer that throws and endless ticking each fail the run', async () => {
  const clock = new SimClock();
  const never = new Promise(() => {});
  await expect(clock.run(Promise.reject(new Error('own')))).rejects.toThrow('own');
  await expect(clock.run(never)).rejects.toThrow(/Deadlock/);
  clock.after(1, () => JSON.parse('{'));
  await expect(clock.run(never)).rejects.toThrow(SyntaxError);
  const tick = () => void clock.after(100, tick);
  tick();
  await expect(clock.run(never, 1000)).rejects.toThrow(/after 1000 ms/);
});
