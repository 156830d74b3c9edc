import { compareModels } from './meaning/compare-models.js';
import { makeVectors, searchVectors } from './meaning/million-vectors.js';

const USAGE = `usage: npm run bench:meaning -- models CRAWL.jsonl MODEL_FOLDER...
       npm run bench:meaning -- million SCRATCH_FOLDER DATA_FOLDER_WITH_THE_MODEL`;
const MILLION = 1_000_000;

const [part, first, ...rest] = process.argv.slice(2);
const data = process.env.ROOKERY_TEST_DATA;
if (part === 'models' && data !== undefined && rest.length > 0) compareModels(data, first, rest);
else if (part === 'million' && rest.length === 1) {
  if (await makeVectors(first, MILLION))
    console.log('The vectors are made. Run this again, to measure a fresh process.');
  else {
    // Only the built code can start the model's thread.
    const built = new URL('../../dist/node/inference/model-runner.js', import.meta.url).href;
    const { ModelRunner }: typeof import('../../node/inference/model-runner.js') = await import(built);
    const { DEFAULT_PINS } = await import('../../node/inference/pins.js');
    const models = new ModelRunner(rest[0], DEFAULT_PINS, console.error);
    await models.reload();
    await searchVectors(first, MILLION, models).finally(() => models.close());
  }
} else {
  console.error(`${USAGE}\nThe first needs ROOKERY_TEST_DATA.`);
  process.exitCode = 2;
}
