// Speed, size and memory up to a million pages, beside Lucene, tantivy, Scrapy and the last release.
import { parseArgs } from 'node:util';
import { QUERIED_PAGES } from './million/corpus-files.js';
import { benchCrawl, benchTrafilatura } from './million/crawl.js';
import { indexWithPeers } from './million/engines.js';
import { benchFirstStage } from './million/first-stage.js';
import { imported, importedByRelease } from './million/import.js';
import { benchRepair } from './million/repair.js';
import { attempt, isMade, Run } from './million/run.js';
import { benchSearches } from './million/searches.js';
import { printFigures } from './million/table.js';
import { benchWrites } from './million/writes.js';
import { scratchFolder } from './processes.js';

const { values, positionals } = parseArgs({
  options: {
    pages: { type: 'string', default: 'large,100000,1000000' },
    keep: { type: 'string' },
    release: { type: 'string' },
    sites: { type: 'string' },
  },
  allowPositionals: true,
});
const corpora = values.pages.split(',');
const [made, real] = [corpora.filter(isMade), corpora.filter((corpus) => !isMade(corpus))];

async function forEach(some: string[], measure: (corpus: string) => Promise<unknown>): Promise<void> {
  for (const corpus of some) await attempt(corpus, () => measure(corpus));
}

const PARTS: Record<string, (run: Run) => Promise<unknown>> = {
  import: (run) => forEach(corpora, (corpus) => imported(run, corpus)),
  peers: (run) => forEach(corpora, (corpus) => indexWithPeers(run, corpus)),
  release: () => forEach(real, (corpus) => importedByRelease(corpus, values.release)),
  'first-stage': (run) => forEach(corpora, (corpus) => benchFirstStage(run, corpus)),
  search: (run) => benchSearches(run, corpora, values.release),
  write: (run) => forEach(made, (corpus) => benchWrites(run, corpus)),
  repair: (run) => forEach(made, (corpus) => benchRepair(run, corpus)),
  crawl: (run) => benchCrawl(run, values.sites),
  trafilatura: (run) => benchTrafilatura(run, values.sites),
  table: async () => {},
};
const isCorpus = (name: string) => (isMade(name) ? Number(name) >= QUERIED_PAGES : /^(small|large)$/.test(name));
if (!positionals.every((part) => Object.hasOwn(PARTS, part)) || !corpora.every(isCorpus)) {
  console.error(`usage: npm run bench:million -- [PART...] [--pages LIST] [--keep FOLDER] [--release BUILT-CHECKOUT] [--sites LIST]
The parts are ${Object.keys(PARTS).join(', ')}. --pages takes small, large and numbers from ${QUERIED_PAGES} up.`);
  process.exit(2);
}

const run = new Run(values.keep ?? scratchFolder());
for (const part of positionals.length > 0 ? positionals : Object.keys(PARTS))
  await attempt(part, () => PARTS[part](run));
printFigures(run.figures());
// A part that failed may have left its daemons running.
process.exit();
