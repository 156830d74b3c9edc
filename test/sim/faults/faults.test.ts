import { test } from 'vitest';
import { Scenario } from './scenario.js';

// `npm run bench:faults -- --from N --to N --story` tells what happened in a seed.
test.each([1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 52, 175, 211])(
  'the swarm keeps its promises under the faults of seed %i',
  (seed) => new Scenario(seed).run(),
);
