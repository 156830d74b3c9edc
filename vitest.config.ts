import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

/** These run the built command or load files from dist/. */
const E2E = ['test/{e2e,browser}/**/*.test.ts'];
/** These run whole nodes, crawlers or swarms of shards inside the test's process. */
const SIM = [
  'test/index/plans/**/*.test.ts',
  'test/{sim,node}/**/*.test.ts',
  'test/protocol/libp2p/**/*.test.ts',
  'test/crawl/{crawler,render}/**/*.test.ts',
];

export default defineConfig({
  test: {
    setupFiles: ['test/support/setup.ts'],
    // Many tests wait for daemons, so even two cores can take two files at once.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    // No test measures speed; these only end a hung one.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    projects: [
      { extends: true, test: { name: 'unit', include: ['test/**/*.test.ts'], exclude: [...SIM, ...E2E] } },
      { extends: true, test: { name: 'sim', include: SIM } },
      { extends: true, test: { name: 'e2e', include: E2E } },
    ],
  },
});
