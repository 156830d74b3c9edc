import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    setupFiles: ['test/support/setup.ts'],
    // No test measures speed; these only end a hung one.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
