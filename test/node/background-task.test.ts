import { expect, test } from 'vitest';
import { BackgroundTask } from '../../node/runtime/background-task.js';
import { sleep } from '../../protocol/mod.js';
import { SimClock } from '../sim/clock.js';
import { failingLog } from '../support/log.js';

test('a step that wakes its own task at once is followed by the next step, and not overlapped', async () => {
  const clock = new SimClock();
  const events: string[] = [];
  const task: BackgroundTask = new BackgroundTask({ clock, log: failingLog().log }, 'testing', async () => {
    if (events.push('start') === 1) task.wake(10);
    await sleep(clock, 100);
    events.push('end');
  });
  task.wake();
  await clock.advance(1000);
  expect(events).toEqual(['start', 'end', 'start', 'end']);
});
