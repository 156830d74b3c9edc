// Speed, size and memory up to a million pages, beside Lucene, tantivy, Scrapy and the last release. docs/speed.md has
// the figures.
//
// It needs a build, Linux and about 25 GB of disk, and installs the tools of peers/ on first use. It prints each figure
// when it is measured, and the table at the end. It exits with 1 if a target is missed or a part fails, and the other
// parts still run. Arguments choose the parts. A part first makes whatever it needs and the folder lacks.
// - `--pages LIST` names the corpora: `small`, `large`, or numbers of made-up pages from 2,000 up.
// - `--keep FOLDER` keeps the imports, indexes and figures, so that parts can be run again. Two processes may share it
//   if they run different parts or corpora. Delete a corpus's folder there to have it imported again.
// - `--release FOLDER` is a built checkout of the last release, which is otherwise built from git's history.
// - `--models FOLDER` is a data folder with the embedding model, which the part `vectors` needs.
// - `--sites LIST` crawls only these sites of `small`.
// Corpora are cached in `$ROOKERY_BENCH_CACHE`, by default ~/.cache/rookery-bench. `npm run bench:corpus -- 20000
// FOLDER` only writes one. million/corpus.ts says how pages are made up, and million/queries.ts how queries are.
//
// The sides do different work:
// - rookery obeys robots.txt, extracts, detects the language, sketches for near copies, signs, compresses and stores
//   each page, syncs it to disk, indexes it and ranks links.
// - Lucene 8.8 indexes English text with positions in one field, on one thread, merged to one segment. It stores no
//   text and indexes no stop words or anchors, and its JSON parsing is not counted.
// - tantivy, the Python package 0.27, does the same, with stop words and its own merge policy.
// - Scrapy 2.8, tuned, fetches 16 pages at once and extracts links and all text, or with trafilatura 2.3 the main text.
//   It does not read robots.txt, store or index.
//
// CPU time is that of all a process's threads, and memory is `RssAnon`. The files are in the system's page cache for
// all engines. A process is asked each timed query once, so no cache of results can answer. The measures are these:
// - The first stage runs in process, on the index as the daemon left it, with anchors and with its merges finished. The
//   time runs from a query's text to ten ids, and includes compiling and statistics. Lucene and tantivy read the ids
//   from stored fields, and their times without that are printed too.
// - While writing, the same queries run in a new process, with one page put into the index before each and a flush
//   every 400 pages. That is a node at 20 pages and 20 searches a second.
// - A whole search is timed by an HTTP client, for 500 queries of each set after 500 that are not timed.
// - A search by meaning is the same, with the real model and four made-up vectors for each page. Its peak includes the
//   searches that are not timed.
// - An import is the daemon's CPU time until the pages can be found. The file goes in as its first tenth, the middle
//   and the last tenth, and each is indexed before the next.
// - Link analysis is the daemon's CPU time from then until it has settled. It includes indexing the anchors.
// - The index's size is that of its keys and values, without the stored pages.
// - One more page is the mean of up to ten imports of one page with 30 links, each until it can be found. The ranking
//   that follows is not waited for.
// - Start-up is the median of five starts, until the ready line.
// - For a repair, two copies of the folder become two members on loopback, and one is given a newer version of a page.
//   All requests and answers count until the other has it, without the transport's framing. It is the median of five
//   pages.
// - The costliest query is the worst of 1,000 common words, 300 pasted words, 500 ORs, a phrase of one word 500 times,
//   8 prefixes and 4 `related:` pages.
// - A crawl's pages are the server's answers with status 200. Both sides' start-up counts, and the server counts for
//   neither.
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
import { benchVectors } from './million/vectors.js';
import { benchWrites } from './million/writes.js';
import { scratchFolder } from './processes.js';

const { values, positionals } = parseArgs({
  options: {
    pages: { type: 'string', default: 'large,100000,1000000' },
    keep: { type: 'string' },
    release: { type: 'string' },
    models: { type: 'string' },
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
  vectors: (run) => forEach(made.slice(-1), (corpus) => benchVectors(run, corpus, values.models)),
  write: (run) => forEach(made, (corpus) => benchWrites(run, corpus)),
  repair: (run) => forEach(made, (corpus) => benchRepair(run, corpus)),
  crawl: (run) => benchCrawl(run, values.sites),
  trafilatura: (run) => benchTrafilatura(run, values.sites),
  table: async () => {},
};
const isCorpus = (name: string) => (isMade(name) ? Number(name) >= QUERIED_PAGES : /^(small|large)$/.test(name));
if (!positionals.every((part) => Object.hasOwn(PARTS, part)) || !corpora.every(isCorpus)) {
  console.error(`usage: npm run bench:million -- [PART...] [--pages LIST] [--keep FOLDER] [--release BUILT-CHECKOUT] [--models FOLDER] [--sites LIST]
The parts are ${Object.keys(PARTS).join(', ')}. --pages takes small, large and numbers from ${QUERIED_PAGES} up.`);
  process.exit(2);
}

const run = new Run(values.keep ?? scratchFolder());
for (const part of positionals.length > 0 ? positionals : Object.keys(PARTS))
  await attempt(part, () => PARTS[part](run));
printFigures(run.figures());
// A part that failed may have left its daemons running.
process.exit();
