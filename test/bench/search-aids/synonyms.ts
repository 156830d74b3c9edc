import { mean } from '../figures.js';
import { type Measurement, shownIds } from './measurement.js';

/** Measures recall at 100, as the query stands and with `~` before each word. */
export const measureSynonyms: Measurement = async ({ node, queries }) => {
  const recalls = async (rewrite: (text: string) => string) => {
    const each = [];
    for (const { query, grades } of queries) {
      const ids = await shownIds(node, rewrite(query), { limit: 100 });
      each.push(ids.filter((id) => grades.has(id)).length / grades.size);
    }
    return each;
  };
  const plain = await recalls((text) => text);
  const widened = await recalls((text) => text.replace(/(?<=^|\s)(?=\p{L})/gu, '~'));
  return {
    queries: queries.length,
    plain: mean(plain),
    'with ~': mean(widened),
    better: widened.filter((recall, i) => recall > plain[i]).length,
    worse: widened.filter((recall, i) => recall < plain[i]).length,
  };
};
