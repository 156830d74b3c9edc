import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    setupFiles: ['test/support/setup.ts'],
    // Many tests wait for daemons, so even two cores can take two files at once.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    // No test measures speed; these only end a hung one.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
