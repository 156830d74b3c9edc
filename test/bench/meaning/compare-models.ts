import { join } from 'node:path';
import { embeddedPassages } from '../../../index/mod.js';
import { SentenceEncoder } from '../../../node/inference/models.js';
import { seededRandom } from '../../sim/random.js';
import { judgedQueries, ndcg10 } from '../eval/collections.js';
import { questions } from '../eval/questions.js';
import { pageOf, pagesOf, reciprocalRank } from '../eval/sites.js';
import { mean, printTable } from '../figures.js';
import { linesOf } from '../web.js';

const TOKENS = 96;
const JUDGED_QUERIES = 25;
/** Each sample has the pages that answer its queries, and others drawn at random up to this many. */
const PAGES = 200;

interface Sample {
  name: string;
  pages: { id: string; text: string }[];
  queries: { query: string; score(found: string[]): number }[];
}

function drawn(pages: Sample['pages'], wanted: Set<string>): Sample['pages'] {
  const random = seededRandom(1);
  const keyed = pages.map((page) => ({ page, key: wanted.has(page.id) ? -1 : random() }));
  return keyed
    .sort((a, b) => a.key - b.key)
    .slice(0, PAGES)
    .map(({ page }) => page);
}

function samples(data: string, crawl: string): Sample[] {
  const opening = (line: string) =>
    embeddedPassages({ title: '', description: '', text: '', ...JSON.parse(line) })[0].text;
  const asked = questions('small').filter(({ source }) => source === 'test data');
  const crawled = linesOf(crawl).map((line) => ({ id: pageOf(/"url":"(.*?)"/.exec(line)![1]), text: line }));
  const folder = join(data, 'data', 'judged', 'cranfield');
  const judged = judgedQueries(folder).slice(0, JUDGED_QUERIES);
  const abstracts = linesOf(join(folder, 'corpus.jsonl')).map((line) => ({ id: JSON.parse(line)._id, text: line }));
  const openings = (pages: Sample['pages'], wanted: string[]) =>
    drawn(pages, new Set(wanted)).map(({ id, text }) => ({ id, text: opening(text) }));
  return [
    {
      name: 'questions, MRR@10',
      pages: openings(
        crawled.filter(({ text }) => text.includes('"text":')),
        asked.flatMap(pagesOf),
      ),
      queries: asked.map((each) => ({ query: each.query, score: (found) => reciprocalRank(each, found) })),
    },
    {
      name: 'Cranfield, nDCG@10',
      pages: openings(
        abstracts,
        judged.flatMap(({ grades }) => [...grades.keys()]),
      ),
      queries: judged.map((each) => ({ query: each.query, score: (found) => ndcg10(each, found) })),
    },
  ];
}

/** Ranks two small samples by each model alone. Each folder holds one model, as Hugging Face has it. */
export function compareModels(data: string, crawl: string, folders: string[]): void {
  const all = samples(data, crawl);
  const rows = folders.map((folder) => {
    const encoder = new SentenceEncoder(folder);
    // The E5 models were trained with these prefixes.
    const [asQuery, asPassage] = /\be5-/.test(folder) ? ['query: ', 'passage: '] : ['', ''];
    const started = process.cpuUsage();
    const vectors = all.map(({ pages }) => pages.map(({ text }) => encoder.embed(asPassage + text, TOKENS)));
    const { user, system } = process.cpuUsage(started);
    const figures = all.map(({ pages, queries }, sample) =>
      mean(
        queries.map((each) => {
          const query = encoder.embed(asQuery + each.query, TOKENS);
          const cosines = vectors[sample].map((vector) => vector.reduce((sum, value, i) => sum + value * query[i], 0));
          return each.score([...pages.keys()].sort((a, b) => cosines[b] - cosines[a]).map((i) => pages[i].id));
        }),
      ),
    );
    const perSecond = (vectors.flat().length * 1e6) / (user + system);
    return {
      model: folder.split('/').at(-1)!,
      ...Object.fromEntries(all.map(({ name }, i) => [name, figures[i]])),
      'passages a CPU-second': perSecond,
      'mean quality times that': mean(figures) * perSecond,
    };
  });
  printTable(rows, 3);
}
