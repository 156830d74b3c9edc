import { seededRandom } from '../../sim/random.js';
import { documentId, type JudgedQuery, ndcg10 } from '../eval/collections.js';
import { mean } from '../figures.js';
import { type Measurement, shownIds } from './measurement.js';

const QUERIES = 20;
const SESSIONS = 5;
/** A result that is looked at is clicked with the first chance if it is relevant, and otherwise with the second. */
const CLICK_CHANCES = [0.9, 0.1];

/** Repeats some queries for a user who looks at position p once in p searches, and then asks as many others. */
export const measureClicks: Measurement = async ({ node, queries }) => {
  const random = seededRandom(1);
  const step = Math.min(QUERIES, queries.length >> 1);
  const [repeated, others] = [queries.slice(0, step), queries.slice(-step)];
  const lists = async (some: JudgedQuery[]) => {
    const each = [];
    for (const { query } of some) each.push(await shownIds(node, query));
    return each;
  };
  const quality = async () => mean((await lists(repeated)).map((ids, i) => ndcg10(repeated[i], ids)));
  const [before, othersBefore] = [await quality(), await lists(others)];
  await node.clicks.history.setLearning(true);
  for (let session = 0; session < SESSIONS; session++) {
    for (const { query, grades } of repeated) {
      const { results } = await node.metasearch.search({ query, private: true });
      for (const [i, { url }] of results.entries()) {
        const chance = CLICK_CHANCES[grades.has(documentId(url)) ? 0 : 1] / (i + 1);
        if (random() < chance) await node.clicks.record({ query: query.slice(0, 1000), url, position: i + 1 });
      }
    }
  }
  const changed = (await lists(others)).filter((ids, i) => ids.join() !== othersBefore[i].join()).length;
  const figures = { 'nDCG@10 before': before, after: await quality(), 'other queries': step, changed };
  await node.clicks.history.setLearning(false);
  return figures;
};
