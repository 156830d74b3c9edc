import { deepStrictEqual } from 'node:assert';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { SearchAnswer } from '../../node/search/coordinator/answer.js';
import { seededRandom } from '../sim/random.js';
import { rookeryJson, type RunningDaemon } from './cli.js';
import { randomPages, randomWords } from './corpus.js';

const QUERIES = Array.from({ length: 6 }, (_, i) => randomWords(seededRandom(i), 1 + (i % 3)));

export async function importPages({ data }: RunningDaemon, count: number): Promise<void> {
  const file = join(data, 'pages.jsonl');
  const lines = randomPages(seededRandom(1), count, 100).map(({ url, title, text }) => ({ url, title, text }));
  await writeFile(file, lines.map((line) => JSON.stringify(line)).join('\n'));
  await rookeryJson(['import', '--data', data, file]);
  await rookeryJson(['status', '--data', data, '--wait']);
}

async function ask({ http }: RunningDaemon, q: string) {
  const started = performance.now();
  const response = await fetch(`${http}/api/v1/search?${new URLSearchParams({ q, match: 'any' }).toString()}`);
  const { results, coverage } = (await response.json()) as SearchAnswer;
  return { answer: { results, coverage }, ms: performance.now() - started };
}

/**
 * Notes a healthy swarm's answers. The function that it returns throws unless each of some nodes still gives those,
 * ten results with full coverage, and returns how long each node took for each query.
 */
export async function noteAnswers(node: RunningDaemon): Promise<(nodes: RunningDaemon[]) => Promise<number[][]>> {
  const expected: Awaited<ReturnType<typeof ask>>['answer'][] = [];
  for (const query of QUERIES) expected.push((await ask(node, query)).answer);
  for (const { results, coverage } of expected) deepStrictEqual([results.length, coverage.answered], [10, coverage.of]);
  const check = async (asked: RunningDaemon) => {
    const times = [];
    for (const [i, query] of QUERIES.entries()) {
      const { answer, ms } = await ask(asked, query);
      deepStrictEqual(answer, expected[i]);
      times.push(ms);
    }
    return times;
  };
  return (nodes) => Promise.all(nodes.map(check));
}
