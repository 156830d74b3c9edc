import { compareModels } from './meaning/compare-models.js';

const [crawl, ...models] = process.argv.slice(2);
const data = process.env.ROOKERY_TEST_DATA;
if (data !== undefined && models.length > 0) compareModels(data, crawl, models);
else {
  console.error('usage: ROOKERY_TEST_DATA=FOLDER npm run bench:meaning -- CRAWL.jsonl MODEL_FOLDER...');
  process.exitCode = 2;
}
