import fc from 'fast-check';

// Property tests are seeded, so a run repeats exactly. ROOKERY_TEST_SEED tries other cases.
fc.configureGlobal({ seed: Number(process.env.ROOKERY_TEST_SEED ?? 1) });
