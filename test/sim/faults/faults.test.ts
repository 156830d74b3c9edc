import { expect, test } from 'vitest';
import { Scenario } from './scenario.js';

// `npm run bench:faults -- --from N --to N --story` tells what happened in a seed.
test.each([
  1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 52, 99, 175, 211, 288, 566, 714, 779, 871, 1276, 2336, 2878, 2946, 3296, 4385, 4527,
])('the swarm keeps its promises under the faults of seed %i', (seed) => new Scenario(seed).run());

test('a seed gives the same story each time', async () => {
  const scenarios = [new Scenario(38), new Scenario(38)];
  for (const scenario of scenarios) await scenario.run();
  expect(scenarios[1].machines.story).toEqual(scenarios[0].machines.story);
});
