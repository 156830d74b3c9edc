import { join } from 'node:path';
import { analysePage, topicGroups } from '../../../index/mod.js';
import type { SearchRequest } from '../../../node/search/coordinator/answer.js';
import type { Random } from '../../../protocol/mod.js';
import { seededRandom } from '../../sim/random.js';
import { page } from '../../support/corpus.js';
import { judgedQueries } from '../eval/collections.js';
import { mean, printTable, sum, target } from '../figures.js';
import { linesOf } from '../web.js';
import { kMeans, tally } from './k-means.js';
import type { Measurement } from './measurement.js';

/** scifact has too few relevant documents for a query to make a subject. */
const WITH_SUBJECTS = ['cranfield', 'cisi', 'npl'];
const MIXTURES = 30;
const LEAST_PAGES = 8;
const TIMED_QUERIES = 20;

type Abstract = { title: string; text: string };

/** A subject is the documents that are relevant to one query. Constants were chosen on the queries that are left out. */
function subjectsOf(folder: string): Abstract[][] {
  const documents = new Map(
    linesOf(join(folder, 'corpus.jsonl'))
      .map((line) => JSON.parse(line))
      .map((one) => [one._id, one]),
  );
  return judgedQueries(folder)
    .filter(({ grades }, i) => i % 2 === 1 && grades.size >= LEAST_PAGES)
    .map(({ grades }) => [...grades.keys()].flatMap((id) => documents.get(id) ?? []));
}

/** Draws up to 100 documents of `k` subjects, in a random order. One that is relevant to two of them is left out. */
function mixture(subjects: Abstract[][], k: number, random: Random): { document: Abstract; subject: number }[] {
  const shuffled = <Item>(items: Item[]) =>
    items
      .map((item) => ({ item, key: random() }))
      .sort((a, b) => a.key - b.key)
      .map(({ item }) => item);
  for (;;) {
    const drawn = shuffled(subjects).slice(0, k);
    const uses = tally(drawn.flat());
    const own = drawn.map((some) => shuffled(some.filter((one) => uses.get(one) === 1)).slice(0, 100 / k));
    if (own.some(({ length }) => length < LEAST_PAGES)) continue;
    return shuffled(own.flatMap((some, subject) => some.map((document) => ({ document, subject }))));
  }
}

/** The mutual information is divided by the mean of the two entropies. */
function normalisedMutualInformation(a: number[], b: number[]): number {
  const entropy = (labels: (number | string)[]) =>
    -sum([...tally(labels).values()].map((count) => (count / a.length) * Math.log(count / a.length)));
  return 2 - (2 * entropy(a.map((label, i) => `${label} ${b[i]}`))) / (entropy(a) + entropy(b));
}

export function benchMixtures(judged: string): void {
  const random = seededRandom(1);
  const pools = WITH_SUBJECTS.map((name) => ({ name, subjects: subjectsOf(join(judged, name)) }));
  const rows = [...pools, { name: 'all three', subjects: pools.flatMap(({ subjects }) => subjects) }].map((pool) => {
    const trials = Array.from({ length: MIXTURES }, (_, trial) => {
      const k = 3 + (trial % 3);
      const mixed = mixture(pool.subjects, k, random);
      const truth = mixed.map(({ subject }) => subject);
      const groups = topicGroups(
        mixed.map(({ document: { title, text } }) => analysePage(page('http://a.test/', text, { title })).summary),
      );
      const ours = truth.map((_, i) => groups.findIndex((group) => group.includes(i)));
      const theirs = kMeans(
        mixed.map(({ document }) => `${document.title} ${document.text}`),
        k,
        random,
      );
      const [topics, baseline] = [ours, theirs].map((labels) => normalisedMutualInformation(truth, labels));
      return { topics, baseline, miss: Math.abs(groups.length - k) };
    });
    return {
      'subjects from': pool.name,
      topics: mean(trials.map(({ topics }) => topics)),
      'k-means': mean(trials.map(({ baseline }) => baseline)),
      [`better, of ${MIXTURES}`]: trials.filter(({ topics, baseline }) => topics > baseline).length,
      'number of groups is off by': mean(trials.map(({ miss }) => miss)),
    };
  });
  printTable(rows, 3);
  target(
    'the topics beat k-means',
    rows.every((row) => row.topics > row['k-means']),
  );
}

/** Measures the CPU time of the topics view, and of plain searches for as many results and for ten. */
export const measureTopicCost: Measurement = async ({ node, queries }) => {
  const requests: Partial<SearchRequest>[] = [{ view: 'topics' }, { limit: 100 }, {}];
  const spent = requests.map(() => 0);
  // The first round only warms the code and the caches up.
  for (const counts of [false, true, true]) {
    for (const { query } of queries.slice(0, TIMED_QUERIES)) {
      for (const [i, request] of requests.entries()) {
        const start = process.cpuUsage();
        await node.searcher.search({ query, ...request });
        const { user, system } = process.cpuUsage(start);
        if (counts) spent[i] += (user + system) / 1000 / (2 * TIMED_QUERIES);
      }
    }
  }
  return { 'CPU ms': spent[0], 'times a search for 100': spent[0] / spent[1], 'times one for 10': spent[0] / spent[2] };
};
